// SPDX-License-Identifier: GPL-2.0
/* The addresses that random-calls.sh gives the guest, and the paths between the adapter's ports. */
#include <arpa/inet.h>

#include "calls.h"

static struct {
	sa_family_t family;
	const char *text;
	uint8_t host[16];
	uint16_t lid;
} places[NR_PLACES] = {
	[AT_RXE]	= { .family = AF_INET, .text = "192.0.2.1" },
	[AT_RXE_IPV6]	= { .family = AF_INET6, .text = "2001:db8::1" },
	[AT_SIW]	= { .family = AF_INET, .text = "198.51.100.1" },
	[AT_SPARE]	= { .family = AF_INET, .text = "203.0.113.1" },
	[AT_IPOIB]	= { .family = AF_INET, .text = "198.18.0.1" },
	[AT_GID_1]	= { .family = AF_IB },
	[AT_GID_2]	= { .family = AF_IB },
	[AT_ANY]	= { .family = AF_INET },
	[AT_ANY_IPV6]	= { .family = AF_INET6 },
	[AT_ANY_GID]	= { .family = AF_IB },
	[AT_LOOPBACK]	= { .family = AF_INET, .text = "127.0.0.1" },
	[AT_NOBODY]	= { .family = AF_INET, .text = "192.0.2.99" },
	[AT_ROUTED]	= { .family = AF_INET, .text = "198.19.0.1" },
	[AT_GROUP_1]	= { .family = AF_INET, .text = "239.255.0.1" },
	[AT_GROUP_2]	= { .family = AF_INET, .text = "239.255.0.2" },
	[AT_GROUP_IPV6]	= { .family = AF_INET6, .text = "ff12::1234" },
	[AT_BAD_FAMILY]	= { .family = AF_APPLETALK },
};

static void read_port_file(int port, const char *name, char text[64])
{
	char path[128];
	FILE *file;

	snprintf(path, sizeof(path), "/sys/class/infiniband/mthca0/ports/%d/%s", port, name);
	file = fopen(path, "r");
	if (!file || fscanf(file, "%63s", text) != 1)
		err(1, "%s", path);
	fclose(file);
}

void places_find(void)
{
	char text[64];

	for (int i = 0; i < NR_PLACES; i++)
		if (places[i].text)
			inet_pton(places[i].family, places[i].text, places[i].host);
	for (int port = 1; port <= 2; port++) {
		read_port_file(port, "gids/0", text);
		inet_pton(AF_INET6, text, places[AT_GID_1 + port - 1].host);
		read_port_file(port, "lid", text);
		places[AT_GID_1 + port - 1].lid = strtoul(text, NULL, 0);
	}
}

/* Returns the length that the address's family has. */
size_t place_address(union address *address, enum place place, uint16_t space, uint16_t port)
{
	const uint8_t *host = places[place].host;

	memset(address, 0, sizeof(*address));
	address->any.sa_family = places[place].family;
	if (places[place].family == AF_IB) {
		address->ib.sib_pkey = htobe16(vary(0xffff));
		address->ib.sib_sid = htobe64((uint32_t)space << 16 | port);
		address->ib.sib_sid_mask = one_in(30) ? htobe64(0xffff) : UINT64_MAX;
		memcpy(&address->ib.sib_addr, host, 16);
		return sizeof(address->ib);
	}
	address->in.sin_port = htobe16(port);
	if (places[place].family == AF_INET6) {
		address->in6.sin6_flowinfo = vary(0);
		memcpy(&address->in6.sin6_addr, host, 16);
		return sizeof(address->in6);
	}
	memcpy(&address->in.sin_addr, host, 4);
	return sizeof(address->in);
}

/* Few, so that IDs meet and collide. Nothing else in the guest uses them. */
uint16_t some_port(void)
{
	return 7100 + below(6);
}

struct ib_user_path_rec path_between(enum place from, enum place to)
{
	struct ib_user_path_rec path = {
		.slid = htobe16(vary(places[from].lid)),
		.dlid = htobe16(one_in(40) ? 0 : places[to].lid),
		.pkey = htobe16(vary(0xffff)),
		.reversible = 1,
		.hop_limit = vary(0),
		.sl = vary(0),
		.mtu = vary(IBV_MTU_1024),
		.rate = vary(IBV_RATE_10_GBPS),
		.packet_life_time = vary(OUR_PACKET_LIFETIME),
	};

	memcpy(path.sgid, places[from].host, sizeof(path.sgid));
	memcpy(path.dgid, places[to].host, sizeof(path.dgid));
	return path;
}

/* The same, as a PathRecord (IBA volume 1, 15.2.5.16). */
struct ib_path_rec_data path_record(enum place from, enum place to, uint32_t flags)
{
	struct ib_user_path_rec path = path_between(from, to);
	struct ib_path_rec_data data = { .flags = flags };
	uint8_t *wire = (uint8_t *)data.path_rec;
	const uint8_t exactly = 2 << 6;

	memcpy(wire + 8, path.dgid, 16);
	memcpy(wire + 24, path.sgid, 16);
	memcpy(wire + 40, &path.dlid, 2);
	memcpy(wire + 42, &path.slid, 2);
	wire[47] = path.hop_limit;
	wire[49] = path.reversible << 7;
	memcpy(wire + 50, &path.pkey, 2);
	wire[53] = path.sl;
	wire[54] = exactly | path.mtu;
	wire[55] = exactly | path.rate;
	wire[56] = exactly | path.packet_life_time;
	return data;
}
