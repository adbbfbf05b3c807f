// SPDX-License-Identifier: GPL-2.0
/* The headers of a UD packet, for drivers whose adapters leave them to software on QP0 and QP1. */
#include <linux/bitfield.h>
#include <linux/in.h>
#include <net/checksum.h>
#include <rdma/ib_pack.h>
#include <verbena/why.h>

/* Local route header, IBA volume 1, 7.7. Word 0, then word 1. */
#define LRH_VL			GENMASK(31, 28)
#define LRH_LVER		GENMASK(27, 24)
#define LRH_SL			GENMASK(23, 20)
#define LRH_LNH			GENMASK(17, 16)
#define LRH_DLID		GENMASK(15, 0)
#define LRH_PKTLEN		GENMASK(26, 16)
#define LRH_SLID		GENMASK(15, 0)

/* Global route header, 8.3, which is also the IPv6 header. Word 0, then word 1. */
#define GRH_IPVER		GENMASK(31, 28)
#define GRH_TCLASS		GENMASK(27, 20)
#define GRH_FLOWLABEL		GENMASK(19, 0)
#define GRH_PAYLEN		GENMASK(31, 16)
#define GRH_NXTHDR		GENMASK(15, 8)
#define GRH_HOPLMT		GENMASK(7, 0)
#define GRH_NXTHDR_IBA		0x1b

/* IPv4 header, RFC 791. Word 0, then word 2. */
#define IP4_VERSION		GENMASK(31, 28)
#define IP4_IHL			GENMASK(27, 24)
#define IP4_TOS			GENMASK(23, 16)
#define IP4_TOTAL_LENGTH	GENMASK(15, 0)
#define IP4_TTL			GENMASK(31, 24)
#define IP4_PROTOCOL		GENMASK(23, 16)
#define IP4_CHECKSUM		GENMASK(15, 0)

/* Base transport header, 9.2. Word 0, word 1, then word 2. */
#define BTH_OPCODE		GENMASK(31, 24)
#define BTH_SE			BIT(23)
#define BTH_M			BIT(22)
#define BTH_PADCNT		GENMASK(21, 20)
#define BTH_TVER		GENMASK(19, 16)
#define BTH_PKEY		GENMASK(15, 0)
#define BTH_DESTQP		GENMASK(23, 0)
#define BTH_A			BIT(31)
#define BTH_PSN			GENMASK(23, 0)

/* Datagram extended transport header, 9.3.2. Word 1. */
#define DETH_SRCQP		GENMASK(23, 0)

/* These headers are laid out in memory as they are on the wire. */
static_assert(sizeof(struct ib_unpacked_eth) == IB_ETH_BYTES);
static_assert(sizeof(struct ib_unpacked_vlan) == IB_VLAN_BYTES);
static_assert(sizeof(struct ib_unpacked_udp) == IB_UDP_BYTES);

/* The Ethernet header leaves all that follows it unaligned. */
static u8 *put_word(u8 *to, u32 word)
{
	put_unaligned_be32(word, to);
	return to + sizeof(word);
}

static u8 *put_bytes(u8 *to, const void *from, size_t length)
{
	memcpy(to, from, length);
	return to + length;
}

static u8 *lrh_put(u8 *to, const struct ib_unpacked_lrh *lrh)
{
	to = put_word(to, FIELD_PREP(LRH_VL, lrh->virtual_lane) |
			  FIELD_PREP(LRH_LVER, lrh->link_version) |
			  FIELD_PREP(LRH_SL, lrh->service_level) |
			  FIELD_PREP(LRH_LNH, lrh->link_next_header) |
			  FIELD_PREP(LRH_DLID, be16_to_cpu(lrh->destination_lid)));
	return put_word(to, FIELD_PREP(LRH_PKTLEN, be16_to_cpu(lrh->packet_length)) |
			    FIELD_PREP(LRH_SLID, be16_to_cpu(lrh->source_lid)));
}

static const u8 *lrh_get(const u8 *from, struct ib_unpacked_lrh *lrh)
{
	u32 word0 = get_unaligned_be32(from), word1 = get_unaligned_be32(from + 4);

	lrh->virtual_lane = FIELD_GET(LRH_VL, word0);
	lrh->link_version = FIELD_GET(LRH_LVER, word0);
	lrh->service_level = FIELD_GET(LRH_SL, word0);
	lrh->link_next_header = FIELD_GET(LRH_LNH, word0);
	lrh->destination_lid = cpu_to_be16(FIELD_GET(LRH_DLID, word0));
	lrh->packet_length = cpu_to_be16(FIELD_GET(LRH_PKTLEN, word1));
	lrh->source_lid = cpu_to_be16(FIELD_GET(LRH_SLID, word1));
	return from + IB_LRH_BYTES;
}

static u8 *grh_put(u8 *to, const struct ib_unpacked_grh *grh)
{
	to = put_word(to, FIELD_PREP(GRH_IPVER, grh->ip_version) |
			  FIELD_PREP(GRH_TCLASS, grh->traffic_class) |
			  FIELD_PREP(GRH_FLOWLABEL, be32_to_cpu(grh->flow_label)));
	to = put_word(to, FIELD_PREP(GRH_PAYLEN, be16_to_cpu(grh->payload_length)) |
			  FIELD_PREP(GRH_NXTHDR, grh->next_header) |
			  FIELD_PREP(GRH_HOPLMT, grh->hop_limit));
	to = put_bytes(to, &grh->source_gid, sizeof(union ib_gid));
	return put_bytes(to, &grh->destination_gid, sizeof(union ib_gid));
}

static const u8 *grh_get(const u8 *from, struct ib_unpacked_grh *grh)
{
	u32 word0 = get_unaligned_be32(from), word1 = get_unaligned_be32(from + 4);

	grh->ip_version = FIELD_GET(GRH_IPVER, word0);
	grh->traffic_class = FIELD_GET(GRH_TCLASS, word0);
	grh->flow_label = cpu_to_be32(FIELD_GET(GRH_FLOWLABEL, word0));
	grh->payload_length = cpu_to_be16(FIELD_GET(GRH_PAYLEN, word1));
	grh->next_header = FIELD_GET(GRH_NXTHDR, word1);
	grh->hop_limit = FIELD_GET(GRH_HOPLMT, word1);
	memcpy(&grh->source_gid, from + 8, sizeof(union ib_gid));
	memcpy(&grh->destination_gid, from + 24, sizeof(union ib_gid));
	return from + IB_GRH_BYTES;
}

static u8 *ip4_put(u8 *to, const struct ib_unpacked_ip4 *ip4)
{
	to = put_word(to, FIELD_PREP(IP4_VERSION, ip4->ver) | FIELD_PREP(IP4_IHL, ip4->hdr_len) |
			  FIELD_PREP(IP4_TOS, ip4->tos) |
			  FIELD_PREP(IP4_TOTAL_LENGTH, be16_to_cpu(ip4->tot_len)));
	to = put_bytes(to, &ip4->id, sizeof(ip4->id));
	to = put_bytes(to, &ip4->frag_off, sizeof(ip4->frag_off));
	to = put_word(to, FIELD_PREP(IP4_TTL, ip4->ttl) | FIELD_PREP(IP4_PROTOCOL, ip4->protocol) |
			  FIELD_PREP(IP4_CHECKSUM, be16_to_cpu((__force __be16)ip4->check)));
	to = put_bytes(to, &ip4->saddr, sizeof(ip4->saddr));
	return put_bytes(to, &ip4->daddr, sizeof(ip4->daddr));
}

static u8 *bth_put(u8 *to, const struct ib_unpacked_bth *bth)
{
	to = put_word(to, FIELD_PREP(BTH_OPCODE, bth->opcode) |
			  FIELD_PREP(BTH_SE, bth->solicited_event) |
			  FIELD_PREP(BTH_M, bth->mig_req) |
			  FIELD_PREP(BTH_PADCNT, bth->pad_count) |
			  FIELD_PREP(BTH_TVER, bth->transport_header_version) |
			  FIELD_PREP(BTH_PKEY, be16_to_cpu(bth->pkey)));
	to = put_word(to, FIELD_PREP(BTH_DESTQP, be32_to_cpu(bth->destination_qpn)));
	return put_word(to, FIELD_PREP(BTH_A, bth->ack_req) |
			    FIELD_PREP(BTH_PSN, be32_to_cpu(bth->psn)));
}

static const u8 *bth_get(const u8 *from, struct ib_unpacked_bth *bth)
{
	u32 word0 = get_unaligned_be32(from), word2 = get_unaligned_be32(from + 8);

	bth->opcode = FIELD_GET(BTH_OPCODE, word0);
	bth->solicited_event = FIELD_GET(BTH_SE, word0);
	bth->mig_req = FIELD_GET(BTH_M, word0);
	bth->pad_count = FIELD_GET(BTH_PADCNT, word0);
	bth->transport_header_version = FIELD_GET(BTH_TVER, word0);
	bth->pkey = cpu_to_be16(FIELD_GET(BTH_PKEY, word0));
	bth->destination_qpn = cpu_to_be32(FIELD_GET(BTH_DESTQP, get_unaligned_be32(from + 4)));
	bth->ack_req = FIELD_GET(BTH_A, word2);
	bth->psn = cpu_to_be32(FIELD_GET(BTH_PSN, word2));
	return from + IB_BTH_BYTES;
}

static u8 *deth_put(u8 *to, const struct ib_unpacked_deth *deth)
{
	to = put_bytes(to, &deth->qkey, sizeof(deth->qkey));
	return put_word(to, FIELD_PREP(DETH_SRCQP, be32_to_cpu(deth->source_qpn)));
}

static const u8 *deth_get(const u8 *from, struct ib_unpacked_deth *deth)
{
	memcpy(&deth->qkey, from, sizeof(deth->qkey));
	deth->source_qpn = cpu_to_be32(FIELD_GET(DETH_SRCQP, get_unaligned_be32(from + 4)));
	return from + IB_DETH_BYTES;
}

/**
 * ib_ud_ip4_csum() - Work out the checksum of the IPv4 header
 * @header: the headers; the IPv4 one is taken to have no options
 *
 * Return: the value for @header->ip4.check, whatever that holds now.
 */
__sum16 ib_ud_ip4_csum(struct ib_ud_header *header)
{
	struct ib_unpacked_ip4 ip4 = header->ip4;
	u32 words[IB_IP4_BYTES / 4];

	ip4.ver = 4;
	ip4.hdr_len = ARRAY_SIZE(words);
	ip4.check = 0;
	ip4_put((u8 *)words, &ip4);
	return ip_fast_csum(words, ARRAY_SIZE(words));
}
EXPORT_SYMBOL(ib_ud_ip4_csum);

#define why_packet why_object(NULL, 0, WHY_QP, 0)

/**
 * ib_ud_header_init() - Choose a packet's headers, and fill in their lengths and types
 * @payload_bytes: the length of the payload
 * @lrh_present: whether it has an LRH
 * @eth_present: whether it has an Ethernet header
 * @vlan_present: whether that has a VLAN tag
 * @grh_present: whether it has a GRH; an IP header takes its place
 * @ip_version: 4, 6, or 0 for no IP header
 * @udp_present: whether it has a UDP header
 * @immediate_present: whether it has immediate data, which the lengths do not count
 * @header: the result; all else in it is zero
 *
 * Context: Any.
 * Return: 0, or -EINVAL for UDP without IP.
 */
int ib_ud_header_init(int payload_bytes, int lrh_present, int eth_present, int vlan_present,
		      int grh_present, int ip_version, int udp_present, int immediate_present,
		      struct ib_ud_header *header)
{
	unsigned int transport = IB_BTH_BYTES + IB_DETH_BYTES + payload_bytes + IB_ICRC_BYTES;
	unsigned int datagram = transport + (udp_present ? IB_UDP_BYTES : 0);
	unsigned int pad = -payload_bytes & 3;
	bool global = grh_present && !ip_version;

	memset(header, 0, sizeof(*header));
	if (udp_present && !(ip_version == 4 || ip_version == 6))
		return refuse(why_packet, -EINVAL, "UD header: UDP needs IP version 4 or 6, not %d",
			      ip_version);

	header->lrh_present = lrh_present;
	if (lrh_present) {
		unsigned int packet = IB_LRH_BYTES + (global ? IB_GRH_BYTES : 0) + transport + pad;

		header->lrh.packet_length = cpu_to_be16(packet / 4);
		header->lrh.link_next_header = global ? IB_LNH_IBA_GLOBAL : IB_LNH_IBA_LOCAL;
	}

	header->eth_present = eth_present;
	header->vlan_present = vlan_present;
	header->eth.type = vlan_present ? cpu_to_be16(ETH_P_8021Q) : 0;

	header->grh_present = global || ip_version == 6;
	if (header->grh_present)
		header->grh = (struct ib_unpacked_grh){
			.ip_version = 6,
			.payload_length = cpu_to_be16(datagram + pad),
			.next_header = udp_present ? IPPROTO_UDP : GRH_NXTHDR_IBA,
		};

	header->ipv4_present = ip_version == 4;
	if (header->ipv4_present)
		header->ip4 = (struct ib_unpacked_ip4){
			.ver = 4,
			.hdr_len = IB_IP4_BYTES / 4,
			.tot_len = cpu_to_be16(IB_IP4_BYTES + datagram),
			.protocol = IPPROTO_UDP,
		};

	header->udp_present = udp_present;
	header->udp.length = udp_present ? cpu_to_be16(datagram) : 0;

	header->immediate_present = immediate_present;
	header->bth.opcode = immediate_present ? IB_OPCODE_UD_SEND_ONLY_WITH_IMMEDIATE :
						 IB_OPCODE_UD_SEND_ONLY;
	header->bth.pad_count = pad;
	return 0;
}
EXPORT_SYMBOL(ib_ud_header_init);

/**
 * ib_ud_header_pack() - Write the headers that are present
 * @header: the headers
 * @buf: room for them
 *
 * Context: Any.
 * Return: the bytes written.
 */
int ib_ud_header_pack(struct ib_ud_header *header, void *buf)
{
	u8 *to = buf;

	if (header->lrh_present)
		to = lrh_put(to, &header->lrh);
	if (header->eth_present)
		to = put_bytes(to, &header->eth, IB_ETH_BYTES);
	if (header->vlan_present)
		to = put_bytes(to, &header->vlan, IB_VLAN_BYTES);
	if (header->grh_present)
		to = grh_put(to, &header->grh);
	if (header->ipv4_present)
		to = ip4_put(to, &header->ip4);
	if (header->udp_present)
		to = put_bytes(to, &header->udp, IB_UDP_BYTES);
	to = bth_put(to, &header->bth);
	to = deth_put(to, &header->deth);
	if (header->immediate_present)
		to = put_word(to, be32_to_cpu(header->immediate_data));
	return to - (u8 *)buf;
}
EXPORT_SYMBOL(ib_ud_header_pack);

static int ud_refuse_field(const char *field, u8 value, const char *allowed)
{
	return refuse(why_packet, -EINVAL, "UD header: %s is %#x, and must be %s", field, value,
		      allowed);
}

/**
 * ib_ud_header_unpack() - Read the headers of an InfiniBand UD packet
 * @buf: the packet, from its LRH; it must be as long as the headers that it announces
 * @header: the result
 *
 * Context: Any.
 * Return: 0, or -EINVAL if it is not a UD send in a version that is known.
 */
int ib_ud_header_unpack(void *buf, struct ib_ud_header *header)
{
	const struct ib_unpacked_lrh *lrh = &header->lrh;
	const struct ib_unpacked_grh *grh = &header->grh;
	const struct ib_unpacked_bth *bth = &header->bth;
	const u8 *from = lrh_get(buf, &header->lrh);

	if (lrh->link_version)
		return ud_refuse_field("LRH:LVer", lrh->link_version, "0");
	if (lrh->link_next_header < IB_LNH_IBA_LOCAL)
		return ud_refuse_field("LRH:LNH", lrh->link_next_header, "2 or 3");

	header->grh_present = lrh->link_next_header == IB_LNH_IBA_GLOBAL;
	if (header->grh_present) {
		from = grh_get(from, &header->grh);
		if (grh->ip_version != 6)
			return ud_refuse_field("GRH:IPVer", grh->ip_version, "6");
		if (grh->next_header != GRH_NXTHDR_IBA)
			return ud_refuse_field("GRH:NxtHdr", grh->next_header, "0x1b");
	}

	from = bth_get(from, &header->bth);
	header->immediate_present = bth->opcode == IB_OPCODE_UD_SEND_ONLY_WITH_IMMEDIATE;
	if (bth->opcode != IB_OPCODE_UD_SEND_ONLY && !header->immediate_present)
		return ud_refuse_field("BTH:OpCode", bth->opcode, "0x64 or 0x65");
	if (bth->transport_header_version)
		return ud_refuse_field("BTH:TVer", bth->transport_header_version, "0");

	from = deth_get(from, &header->deth);
	if (header->immediate_present)
		header->immediate_data = cpu_to_be32(get_unaligned_be32(from));
	return 0;
}
EXPORT_SYMBOL(ib_ud_header_unpack);
