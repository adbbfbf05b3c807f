// SPDX-License-Identifier: GPL-2.0
/* What the rest of rdma_cm needs to know of an IPv4, IPv6 or InfiniBand address. */
#include <net/ipv6.h>

#include "address.h"

/* The bytes that name the host. */
static const u8 *cma_addr_host(const union cma_addr *addr, size_t *len)
{
	switch (cma_addr_family(addr)) {
	case AF_INET:
		*len = sizeof(addr->in.sin_addr);
		return (const u8 *)&addr->in.sin_addr;
	case AF_INET6:
		*len = sizeof(addr->in6.sin6_addr);
		return addr->in6.sin6_addr.s6_addr;
	default:
		*len = sizeof(addr->ib.sib_addr);
		return addr->ib.sib_addr.sib_raw;
	}
}

/**
 * cma_addr_import() - Copy an address that may be shorter than the union
 * @addr: the copy, padded with zeros
 * @sockaddr: a socket address of any family
 *
 * Return: false, with only the family copied, if that is not one of the three.
 */
bool cma_addr_import(union cma_addr *addr, const void *sockaddr)
{
	memset(addr, 0, sizeof(*addr));
	addr->sa.sa_family = *(const sa_family_t *)sockaddr;
	switch (cma_addr_family(addr)) {
	case AF_INET:
		memcpy(&addr->in, sockaddr, sizeof(addr->in));
		return true;
	case AF_INET6:
		memcpy(&addr->in6, sockaddr, sizeof(addr->in6));
		return true;
	case AF_IB:
		memcpy(&addr->ib, sockaddr, sizeof(addr->ib));
		return true;
	default:
		return false;
	}
}

bool cma_addr_is_zero(const union cma_addr *addr)
{
	size_t len;
	const u8 *host = cma_addr_host(addr, &len);

	if (cma_addr_family(addr) == AF_INET)
		return ipv4_is_zeronet(addr->in.sin_addr.s_addr);
	return !memchr_inv(host, 0, len);
}

/* No RDMA device has a loopback address, so that too stands for "whichever device". */
bool cma_addr_is_wild(const union cma_addr *addr)
{
	size_t len;
	const u8 *host = cma_addr_host(addr, &len);

	if (cma_addr_family(addr) == AF_INET)
		return cma_addr_is_zero(addr) || ipv4_is_loopback(addr->in.sin_addr.s_addr);
	return !memchr_inv(host, 0, len - 1) && host[len - 1] <= 1;
}

bool cma_addr_is_link_local(const union cma_addr *addr)
{
	return cma_addr_family(addr) == AF_INET6 &&
	       (ipv6_addr_type(&addr->in6.sin6_addr) & IPV6_ADDR_LINKLOCAL);
}

/* Ports and scopes are not compared. */
bool cma_addr_same_host(const union cma_addr *a, const union cma_addr *b)
{
	size_t len;
	const u8 *host_a = cma_addr_host(a, &len), *host_b = cma_addr_host(b, &len);

	return cma_addr_family(a) == cma_addr_family(b) && !memcmp(host_a, host_b, len);
}

/* Ports are not compared, but one link-local address on two links is two addresses. */
bool cma_addr_equal(const union cma_addr *a, const union cma_addr *b)
{
	return cma_addr_same_host(a, b) &&
	       (!cma_addr_is_link_local(a) || a->in6.sin6_scope_id == b->in6.sin6_scope_id);
}

void cma_addr_set_loopback(union cma_addr *addr)
{
	static const struct in6_addr one = IN6ADDR_LOOPBACK_INIT;

	if (cma_addr_family(addr) == AF_INET)
		addr->in.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	else if (cma_addr_family(addr) == AF_INET6)
		addr->in6.sin6_addr = one;
	else
		memcpy(&addr->ib.sib_addr, &one, sizeof(one));
}

/* An InfiniBand address has its port in the low 16 bits of the service ID. */
u16 cma_addr_port(const union cma_addr *addr)
{
	static_assert(offsetof(union cma_addr, in.sin_port) ==
		      offsetof(union cma_addr, in6.sin6_port));

	if (cma_addr_family(addr) == AF_IB)
		return be64_to_cpu(addr->ib.sib_sid & addr->ib.sib_sid_mask) & U16_MAX;
	return ntohs(addr->in.sin_port);
}

void cma_addr_set_port(union cma_addr *addr, u16 port)
{
	if (cma_addr_family(addr) == AF_IB) {
		addr->ib.sib_sid &= ~cpu_to_be64(U16_MAX);
		addr->ib.sib_sid |= cpu_to_be64(port);
		addr->ib.sib_sid_mask = cpu_to_be64(U64_MAX);
	} else {
		addr->in.sin_port = htons(port);
	}
}

const char *cma_addr_format(char text[CMA_ADDR_TEXT_MAX], const union cma_addr *addr)
{
	sa_family_t family = cma_addr_family(addr);

	if (family == AF_INET || family == AF_INET6)
		snprintf(text, CMA_ADDR_TEXT_MAX, "%pISpc", addr);
	else if (family == AF_IB)
		snprintf(text, CMA_ADDR_TEXT_MAX, "[%pI6c]:%#llx", &addr->ib.sib_addr,
			 be64_to_cpu(addr->ib.sib_sid));
	else
		strscpy(text, "(none)", CMA_ADDR_TEXT_MAX);
	return text;
}
