/* SPDX-License-Identifier: GPL-2.0 */
/* Addresses of the three families, in memory and on the wire. Everything here is pure. */
#ifndef RDMA_CM_ADDRESS_H
#define RDMA_CM_ADDRESS_H

#include <linux/in.h>
#include <linux/in6.h>
#include <rdma/ib.h>

union cma_addr {
	struct sockaddr sa;
	struct sockaddr_in in;
	struct sockaddr_in6 in6;
	struct sockaddr_ib ib;
};

static inline sa_family_t cma_addr_family(const union cma_addr *addr)
{
	return addr->sa.sa_family;
}

bool cma_addr_import(union cma_addr *addr, const void *sockaddr);
bool cma_addr_is_zero(const union cma_addr *addr);
bool cma_addr_is_wild(const union cma_addr *addr);
bool cma_addr_is_link_local(const union cma_addr *addr);
bool cma_addr_same_host(const union cma_addr *a, const union cma_addr *b);
bool cma_addr_equal(const union cma_addr *a, const union cma_addr *b);
void cma_addr_set_loopback(union cma_addr *addr);
u16 cma_addr_port(const union cma_addr *addr);
void cma_addr_set_port(union cma_addr *addr, u16 port);

#define CMA_ADDR_TEXT_MAX 64
const char *cma_addr_format(char text[CMA_ADDR_TEXT_MAX], const union cma_addr *addr);
/* The text lasts until the end of the enclosing block. */
#define cma_addr_text(addr) cma_addr_format((char [CMA_ADDR_TEXT_MAX]) {}, addr)

/* The RDMA IP CM Service puts this many bytes ahead of a request's private data. */
#define CMA_HEADER_SIZE 36

void cma_header_encode(u8 wire[CMA_HEADER_SIZE], const union cma_addr *src,
		       const union cma_addr *dst);
int cma_header_decode(const u8 *wire, size_t len, union cma_addr *src, union cma_addr *dst);

#endif
