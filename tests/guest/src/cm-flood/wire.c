// SPDX-License-Identifier: GPL-2.0
/* Makes CM messages as RoCE v2 packets, and sends them from v1 to the other end of its veth. */
#include <net/ethernet.h>
#include <net/if.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <netpacket/packet.h>
#include <sys/socket.h>

#include "flood.h"

#define ROCE_PORT 4791
#define UD_SEND_ONLY 0x64
#define GSI_QKEY 0x80010000
#define MAD_SIZE 256

enum attribute { REQ = 0x10, REJ = 0x12, SIDR_REQ = 0x17 };

struct packet {
	struct iphdr ip;
	struct udphdr udp;
	uint8_t bth[12];
	uint8_t deth[8];
	uint8_t mad[MAD_SIZE];
	uint32_t icrc;
};

static struct sockaddr_ll cable = {
	.sll_family = AF_PACKET, .sll_halen = ETH_ALEN, .sll_addr = { 2, 0, 0, 0, 0, OUR_HOST },
};

static uint32_t crc_table[256];
static uint64_t guid;
static int wire;

void wire_open(void)
{
	cable.sll_protocol = htobe16(ETHERTYPE_IP);
	cable.sll_ifindex = if_nametoindex("v1");
	must(!cable.sll_ifindex);
	wire = socket(AF_PACKET, SOCK_DGRAM, 0);
	must(wire < 0);
	guid = getpid();
	for (uint32_t byte = 0; byte < 256; byte++) {
		crc_table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			crc_table[byte] = crc_table[byte] >> 1 ^ (crc_table[byte] & 1) * 0xedb88320;
	}
}

static uint32_t crc_add(uint32_t crc, const void *data, size_t len)
{
	for (const uint8_t *byte = data; len--; byte++)
		crc = crc >> 8 ^ crc_table[(crc ^ *byte) & 0xff];
	return crc;
}

/* Ones stand in for an LRH, and for the fields that a router may change. */
static uint32_t icrc_of(struct packet packet)
{
	const uint64_t lrh = UINT64_MAX;

	packet.ip.tos = 0xff;
	packet.ip.ttl = 0xff;
	packet.ip.check = 0xffff;
	packet.udp.check = 0xffff;
	packet.bth[4] = 0xff;
	return htole32(~crc_add(crc_add(UINT32_MAX, &lrh, sizeof(lrh)), &packet,
				sizeof(packet) - sizeof(packet.icrc)));
}

static uint16_t checksum_of(const struct iphdr *ip)
{
	uint16_t words[sizeof(*ip) / 2];
	uint32_t sum = 0;

	memcpy(words, ip, sizeof(words));
	for (size_t i = 0; i < sizeof(*ip) / 2; i++)
		sum += words[i];
	sum = (sum & 0xffff) + (sum >> 16);
	return ~(sum + (sum >> 16));
}

static void put(uint8_t *to, int bytes, uint64_t value)
{
	for (; bytes--; value >>= 8)
		to[bytes] = value;
}

static void put_gid(uint8_t *to, int host)
{
	put(to + 10, 2, 0xffff);
	put(to + 12, 4, be32toh(IP_OF(host)));
}

/* The caller has filled in all of the message that follows the communication ID. */
static void transmit(struct packet *packet, int host, enum attribute attribute, uint32_t serial)
{
	packet->ip = (struct iphdr){
		.version = 4, .ihl = 5, .tot_len = htobe16(sizeof(*packet)), .ttl = 64,
		.protocol = IPPROTO_UDP, .saddr = IP_OF(host), .daddr = IP_OF(OUR_HOST),
	};
	packet->ip.check = checksum_of(&packet->ip);
	packet->udp.source = htobe16(0xc000);
	packet->udp.dest = htobe16(ROCE_PORT);
	packet->udp.len = htobe16(sizeof(*packet) - sizeof(packet->ip));

	packet->bth[0] = UD_SEND_ONLY;
	put(packet->bth + 2, 2, 0xffff);	/* P_Key */
	put(packet->bth + 5, 3, 1);		/* destination QP */
	put(packet->deth, 4, GSI_QKEY);
	put(packet->deth + 5, 3, 1);		/* source QP */

	put(packet->mad, 4, 0x01070203);	/* version 1, class CM of version 2, Send */
	put(packet->mad + 8, 8, serial);	/* transaction ID */
	put(packet->mad + 16, 2, attribute);
	put(packet->mad + 24, 4, serial);
	packet->icrc = icrc_of(*packet);
	must(sendto(wire, packet, sizeof(*packet), 0, (void *)&cable, sizeof(cable)) < 0);
}

/* For RC, with no CM retries. */
void send_req(int host, uint32_t serial, uint64_t service)
{
	struct packet packet = {};
	uint8_t *mad = packet.mad;

	put(mad + 32, 8, service);
	put(mad + 40, 8, guid);
	put(mad + 56, 3, serial);		/* QP */
	mad[67] = 22 << 3;			/* the sender waits 17 s for the REP */
	mad[71] = RTU_TIMEOUT << 3;
	put(mad + 72, 2, 0xffff);		/* P_Key */
	mad[74] = 3 << 4;			/* an MTU of 1,024 */
	put_gid(mad + 80, host);
	put_gid(mad + 96, OUR_HOST);
	mad[117] = 64;				/* hop limit */
	mad[119] = 31 << 3;			/* timewait lasts for hours */
	transmit(&packet, host, REQ, serial);
}

void send_sidr_req(int host, uint32_t serial, uint64_t service)
{
	struct packet packet = {};

	put(packet.mad + 28, 2, 0xffff);	/* P_Key */
	put(packet.mad + 32, 8, service);
	transmit(&packet, host, SIDR_REQ, serial);
}

void send_withdrawal(int host, uint32_t serial)
{
	struct packet packet = {};

	packet.mad[32] = 2 << 6;		/* about no message of the receiver's */
	packet.mad[33] = sizeof(guid) << 1;
	put(packet.mad + 34, 2, 4);		/* the reason is "timeout" */
	put(packet.mad + 36, 8, guid);
	transmit(&packet, host, REJ, serial);
}
