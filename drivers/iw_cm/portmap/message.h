/* SPDX-License-Identifier: GPL-2.0 */
/* The netlink messages that pass between iwpmd and the kernel, in decoded form. */
#ifndef IW_CM_PORTMAP_MESSAGE_H
#define IW_CM_PORTMAP_MESSAGE_H

#include <linux/in.h>
#include <linux/in6.h>
#include <linux/skbuff.h>
#include <rdma/iw_portmap.h>
#include <rdma/rdma_netlink.h>
#include <verbena/why.h>

/* The name by which the two sides know each other. */
#define PORTMAP_LIBRARY "iWarpPortMapperUser"
/* No message from the kernel is longer. */
#define PORTMAP_MSG_MAX 304

#define why_portmap(op) why_object(NULL, 0, WHY_NETLINK, RDMA_NL_GET_TYPE(RDMA_NL_IWCM, (op)))

union portmap_addr {
	sa_family_t family;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/**
 * struct portmap_msg - Any message; those members that its type lacks are zero
 * @op: its type, an RDMA_NL_IWPM_ value
 * @seq: its own sequence number
 * @answers: the number of the request that it answers. The kernel puts the last that it saw.
 * @flags: IWPM_FLAGS_ bits; version 3 has none
 * @sent: how many mappings the kernel has told a new daemon of
 * @taken: how many of them the daemon took
 * @version: of the protocol
 * @error: 0, or an IWPM_ code
 * @netdev: the name of a device's interface
 * @device: the name of the device
 * @library: %PORTMAP_LIBRARY
 * @local: this end, as its owner knows it
 * @remote: the other end, likewise
 * @mapped_local: this end on the wire
 * @mapped_remote: the other end on the wire
 */
struct portmap_msg {
	unsigned int op;
	u32 seq;
	u32 answers;
	u32 flags;
	u32 sent;
	u32 taken;
	u16 version;
	u16 error;
	char netdev[IWPM_IFNAME_SIZE];
	char device[IWPM_DEVNAME_SIZE];
	char library[IWPM_ULIBNAME_SIZE];
	union portmap_addr local;
	union portmap_addr remote;
	union portmap_addr mapped_local;
	union portmap_addr mapped_remote;
};

int portmap_decode(const struct nlmsghdr *header, struct portmap_msg *msg);
int portmap_encode(struct sk_buff *skb, const struct portmap_msg *msg, u16 version);
const char *portmap_op_name(unsigned int op);
const char *portmap_error_name(u16 error);

/* False, leaving @addr zero, if @from is neither IPv4 nor IPv6. @from need not be aligned. */
bool portmap_addr_load(union portmap_addr *addr, const void *from);
void portmap_addr_store(struct sockaddr_storage *to, const union portmap_addr *addr);
/* Compares the family, the IP address and the port. */
bool portmap_addr_equal(const union portmap_addr *a, const union portmap_addr *b);

#endif
