// SPDX-License-Identifier: GPL-2.0
/* The private-data header of the RDMA IP CM Service (IBA volume 1, annex A11). */
#include <linux/bitfield.h>

#include "address.h"

/* Byte offsets. An IPv4 address takes the last four bytes of its field. */
enum {
	HEADER_VERSION	= 0,	/* major and minor, both 0 */
	HEADER_IPV	= 1,
	HEADER_SRC_PORT	= 2,
	HEADER_SRC_IP	= 4,
	HEADER_DST_IP	= 20,
};

#define HEADER_IPV_MASK	GENMASK(7, 4)
#define HEADER_IP_SIZE	16
#define HEADER_IPV4_AT	12

static_assert(HEADER_DST_IP + HEADER_IP_SIZE == CMA_HEADER_SIZE);

static void header_put_ip(u8 *field, const union cma_addr *addr)
{
	if (cma_addr_family(addr) == AF_INET)
		memcpy(field + HEADER_IPV4_AT, &addr->in.sin_addr, sizeof(addr->in.sin_addr));
	else
		memcpy(field, &addr->in6.sin6_addr, HEADER_IP_SIZE);
}

static void header_get_ip(union cma_addr *addr, const u8 *field, unsigned int ip_version)
{
	memset(addr, 0, sizeof(*addr));
	if (ip_version == 4) {
		addr->in.sin_family = AF_INET;
		memcpy(&addr->in.sin_addr, field + HEADER_IPV4_AT, sizeof(addr->in.sin_addr));
	} else {
		addr->in6.sin6_family = AF_INET6;
		memcpy(&addr->in6.sin6_addr, field, HEADER_IP_SIZE);
	}
}

/**
 * cma_header_encode() - Write the header of a request
 * @wire: where to
 * @src: the sender's address and port, IPv4 or IPv6
 * @dst: the receiver's address, of the same family; its port travels in the service ID
 */
void cma_header_encode(u8 wire[CMA_HEADER_SIZE], const union cma_addr *src,
		       const union cma_addr *dst)
{
	memset(wire, 0, CMA_HEADER_SIZE);
	wire[HEADER_IPV] = FIELD_PREP(HEADER_IPV_MASK, cma_addr_family(src) == AF_INET ? 4 : 6);
	put_unaligned_be16(cma_addr_port(src), wire + HEADER_SRC_PORT);
	header_put_ip(wire + HEADER_SRC_IP, src);
	header_put_ip(wire + HEADER_DST_IP, dst);
}

/**
 * cma_header_decode() - Read the header of a request
 * @wire: the request's private data
 * @len: its length
 * @src: receives the sender's address and port
 * @dst: receives the receiver's address, with port 0
 *
 * Return: 0, or with @src and @dst untouched: -EMSGSIZE if @len is too short, -EINVAL for an
 * unknown header version, -EAFNOSUPPORT if it names neither IPv4 nor IPv6.
 */
int cma_header_decode(const u8 *wire, size_t len, union cma_addr *src, union cma_addr *dst)
{
	unsigned int ip_version;

	if (len < CMA_HEADER_SIZE)
		return -EMSGSIZE;
	if (wire[HEADER_VERSION])
		return -EINVAL;
	ip_version = FIELD_GET(HEADER_IPV_MASK, wire[HEADER_IPV]);
	if (ip_version != 4 && ip_version != 6)
		return -EAFNOSUPPORT;

	header_get_ip(src, wire + HEADER_SRC_IP, ip_version);
	header_get_ip(dst, wire + HEADER_DST_IP, ip_version);
	cma_addr_set_port(src, get_unaligned_be16(wire + HEADER_SRC_PORT));
	return 0;
}
