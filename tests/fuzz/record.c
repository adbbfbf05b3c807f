// SPDX-License-Identifier: GPL-2.0
/* The SA's records, and ib_pack() with any table of fields, against a reader of single bits. */
#include <rdma/ib_pack.h>

#include "runtime/runtime.h"
#include "sa/internal.h"

enum { PATH, OPA_PATH, MEMBER, ANY_TABLE, NR_MODES };

union record {
	struct sa_path_rec path;
	struct ib_sa_mcmember_rec member;
	u8 bytes[256];
};

#define MEMBER_OF(name) ((*(union record *)0).name)
#define FIELD_AT(host, at, bits) { (size_t)&(host), sizeof(host), 0, at, bits }
/* A member, its first bit on the wire, and how many it has there. */
#define FIELD(name, at, bits) FIELD_AT(MEMBER_OF(name), at, bits)

/* IBA 15.2.5.16. */
static const struct ib_field path_fields[] = {
	FIELD(path.service_id, 0, 64),
	FIELD(path.dgid, 64, 128),
	FIELD(path.sgid, 192, 128),
	FIELD(path.ib.dlid, 320, 16),
	FIELD(path.ib.slid, 336, 16),
	FIELD(path.ib.raw_traffic, 352, 1),
	FIELD(path.flow_label, 356, 20),
	FIELD(path.hop_limit, 376, 8),
	FIELD(path.traffic_class, 384, 8),
	FIELD(path.reversible, 392, 1),
	FIELD(path.numb_path, 393, 7),
	FIELD(path.pkey, 400, 16),
	FIELD(path.qos_class, 416, 12),
	FIELD(path.sl, 428, 4),
	FIELD(path.mtu_selector, 432, 2),
	FIELD(path.mtu, 434, 6),
	FIELD(path.rate_selector, 440, 2),
	FIELD(path.rate, 442, 6),
	FIELD(path.packet_life_time_selector, 448, 2),
	FIELD(path.packet_life_time, 450, 6),
	FIELD(path.preference, 456, 8),
};

static const struct ib_field opa_path_fields[] = {
	FIELD(path.service_id, 0, 64),
	FIELD(path.dgid, 64, 128),
	FIELD(path.sgid, 192, 128),
	FIELD(path.opa.dlid, 320, 32),
	FIELD(path.opa.slid, 352, 32),
	FIELD(path.opa.raw_traffic, 384, 1),
	FIELD(path.flow_label, 388, 20),
	FIELD(path.hop_limit, 408, 8),
	FIELD(path.traffic_class, 416, 8),
	FIELD(path.reversible, 424, 1),
	FIELD(path.numb_path, 425, 7),
	FIELD(path.pkey, 432, 16),
	FIELD(path.opa.l2_8B, 448, 1),
	FIELD(path.opa.l2_10B, 449, 1),
	FIELD(path.opa.l2_9B, 450, 1),
	FIELD(path.opa.l2_16B, 451, 1),
	FIELD(path.opa.qos_type, 454, 2),
	FIELD(path.opa.qos_priority, 456, 8),
	FIELD(path.sl, 467, 5),
	FIELD(path.mtu_selector, 480, 2),
	FIELD(path.mtu, 482, 6),
	FIELD(path.rate_selector, 488, 2),
	FIELD(path.rate, 490, 6),
	FIELD(path.packet_life_time_selector, 496, 2),
	FIELD(path.packet_life_time, 498, 6),
	FIELD(path.preference, 504, 8),
};

/* IBA 15.2.5.17. */
static const struct ib_field member_fields[] = {
	FIELD(member.mgid, 0, 128),
	FIELD(member.port_gid, 128, 128),
	FIELD(member.qkey, 256, 32),
	FIELD(member.mlid, 288, 16),
	FIELD(member.mtu_selector, 304, 2),
	FIELD(member.mtu, 306, 6),
	FIELD(member.traffic_class, 312, 8),
	FIELD(member.pkey, 320, 16),
	FIELD(member.rate_selector, 336, 2),
	FIELD(member.rate, 338, 6),
	FIELD(member.packet_life_time_selector, 344, 2),
	FIELD(member.packet_life_time, 346, 6),
	FIELD(member.sl, 352, 4),
	FIELD(member.flow_label, 356, 20),
	FIELD(member.hop_limit, 376, 8),
	FIELD(member.scope, 384, 4),
	FIELD(member.join_state, 388, 4),
	FIELD(member.proxy_join, 392, 1),
};

/* Copies a big-endian number between fields of any two widths. */
static void copy_bits(u8 *to, int to_at, int to_bits, const u8 *from, int from_at, int from_bits)
{
	for (int i = 1; i <= to_bits; i++) {
		int source = from_at + from_bits - i, target = to_at + to_bits - i;

		to[target / 8] &= ~(0x80 >> target % 8);
		if (i <= from_bits && from[source / 8] & 0x80 >> source % 8)
			to[target / 8] |= 0x80 >> target % 8;
	}
}

static void convert(const struct ib_field *fields, int count, union record *host, u8 *wire,
		    bool to_wire)
{
	for (const struct ib_field *field = fields; field < fields + count; field++) {
		int at = 32 * field->offset_words + field->offset_bits;
		u8 *member = host->bytes + field->struct_offset_bytes;

		if (to_wire)
			copy_bits(wire, at, field->size_bits, member, 0,
				  8 * field->struct_size_bytes);
		else
			copy_bits(member, 0, 8 * field->struct_size_bytes, wire, at,
				  field->size_bits);
	}
}

/* The same bytes serve as a record from the wire, and as a structure with values of any width. */
static void check_record(int mode, const struct ib_field *fields, int count, size_t size)
{
	union record given = {}, host = {}, expected = {};
	u8 packed[SA_RECORD_MAX] = {}, *wire;

	fuzz_take(&given, max(sizeof(given.path), sizeof(given.member)));
	wire = fuzz_copy(&given, size);

	convert(fields, count, &expected, wire, false);
	if (mode == PATH)
		ib_sa_unpack_path(wire, &host.path);
	else if (mode == OPA_PATH)
		sa_opa_path_unpack(&host.path, wire);
	else
		sa_member_unpack(&host.member, wire);
	CHECK_BYTES(&host, &expected, sizeof(host));

	convert(fields, count, &given, packed, true);
	if (mode == PATH)
		ib_sa_pack_path(&given.path, wire);
	else if (mode == OPA_PATH)
		sa_opa_path_pack(wire, &given.path);
	else
		sa_member_pack(wire, &given.member);
	CHECK_BYTES(wire, packed, size);
	fuzz_free(wire);
}

/* Fields may overlap, and may be wider or narrower than their members. */
static void check_table(void)
{
	int count = 1 + fuzz_u8() % 6, wire_size = 0, host_size = 0;
	u8 expected_wire[128], *wire, *host;
	struct ib_field fields[6];
	union record expected;

	for (struct ib_field *field = fields; field < fields + count; field++) {
		u8 width = fuzz_u8(), at = fuzz_u8(), member = fuzz_u8();

		*field = (struct ib_field){ member >> 4, (member & 15) % 9, at >> 5, at & 31,
					    1 + width % 64, "any" };
		if (width >= 224) {
			field->offset_bits &= ~7;
			field->size_bits = 8 * (9 + width % 32);
			if (field->struct_size_bytes)
				field->struct_size_bytes = field->size_bits / 8;
		}
		wire_size = max(wire_size, 4 * field->offset_words +
					   (field->offset_bits + field->size_bits + 7) / 8);
		host_size = max_t(int, host_size,
				  field->struct_offset_bytes + field->struct_size_bytes);
	}
	memcpy(expected_wire, fuzz_noise(fuzz_u16()), wire_size);
	memcpy(&expected, fuzz_noise(fuzz_u16()), host_size);
	wire = fuzz_copy(expected_wire, wire_size);
	host = fuzz_copy(&expected, host_size);

	for (int to_wire = fuzz_u8() & 1, turns = 0; turns < 2; turns++, to_wire = !to_wire) {
		convert(fields, count, &expected, expected_wire, to_wire);
		if (to_wire)
			ib_pack(fields, count, host, wire);
		else
			ib_unpack(fields, count, wire, host);
		CHECK_BYTES(wire, expected_wire, wire_size);
		CHECK_BYTES(host, &expected, host_size);
	}
	fuzz_free(host);
	fuzz_free(wire);
}

void fuzz_run(void)
{
	int mode = fuzz_u8() % NR_MODES;

	if (mode == PATH)
		check_record(mode, path_fields, ARRAY_SIZE(path_fields), 64);
	else if (mode == OPA_PATH)
		check_record(mode, opa_path_fields, ARRAY_SIZE(opa_path_fields), 64);
	else if (mode == MEMBER)
		check_record(mode, member_fields, ARRAY_SIZE(member_fields), 52);
	else
		check_table();
}

void fuzz_make_seeds(void)
{
	for (int i = 0; i < 8 * NR_MODES; i++) {
		FUZZ_PUT(i);
		fuzz_put(fuzz_noise(1000 * i), sizeof(struct sa_path_rec));
		fuzz_seed();
	}
}
