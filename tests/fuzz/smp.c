// SPDX-License-Identifier: GPL-2.0
/* Directed-route SMPs: any one step against IBA 14.2.2, and whole journeys there and back. */
#include <rdma/opa_smi.h>

#include "mad/smi.h"
#include "runtime/runtime.h"

enum { JOURNEY = 1, RECEIVED = 2, ON_SWITCH = 4, OPA_NODE = 8 };

#define AT_STATUS 4
#define AT_POINTER 6
#define AT_COUNT 7
#define AT_DR_SLID 32
#define RETURNING 0x80

static const struct form {
	u8 base_version, class_version, lid_bytes, outward, homeward;
	u32 permissive;
} ib = { 1, 1, 2, 128, 192, 0xffff }, opa = { 0x80, 0x80, 4, 40, 104, 0xffffffff };

static u32 dr_lid(const u8 *smp, const struct form *form, bool destination)
{
	const u8 *at = smp + AT_DR_SLID + destination * form->lid_bytes;

	return form == &opa ? get_unaligned_be32(at) : get_unaligned_be16(at);
}

static const struct form *form_of(const u8 *smp, const struct smi_node *node)
{
	return node->opa && smp[0] == 0x80 && smp[2] == 0x80 ? &opa : &ib;
}

/* What should become of @smp, which is changed as it should be unless it is to be discarded. */
static struct smi_hop expect(u8 *smp, const struct smi_node *node, bool received)
{
	const struct form *form = form_of(smp, node);
	int pointer = smp[AT_POINTER], count = smp[AT_COUNT];
	bool back = smp[AT_STATUS] & RETURNING;
	u32 from = dr_lid(smp, form, back), to = dr_lid(smp, form, !back);
	u32 requester = dr_lid(smp, form, false);
	struct smi_hop hop = { .way = SMI_BY_PORT, .lid = form->permissive };
	const struct smi_hop discard = { .way = SMI_DISCARD };
	int next = back ? pointer - 1 : pointer + 1;

	if (count > 63 || pointer > count + 1)
		return discard;
	if (!received && requester > 0xffff && requester != form->permissive)
		return discard;
	if (pointer == (back ? 0 : count + 1))
		return (struct smi_hop){ .way = SMI_LOCAL };
	if (!received && from != form->permissive)
		return (struct smi_hop){ .way = SMI_BY_LID };

	if (pointer == (back ? 1 : count)) {
		hop.way = to == form->permissive ? SMI_LOCAL : SMI_BY_LID;
		hop.lid = to;
		if (hop.way == SMI_BY_LID && !node->is_switch)
			return discard;
	} else {
		bool at_start = pointer == (back ? count + 1 : 0);

		hop.port = smp[(back ? form->homeward : form->outward) + next];
		if (!hop.port || hop.port > node->nr_ports)
			return discard;
		if (at_start && received && from == form->permissive)
			return discard;
		if (!node->is_switch && (received || !at_start || hop.port != node->port))
			return discard;
	}
	if (received && !back && pointer)
		smp[form->homeward + pointer] = node->port;
	smp[AT_POINTER] = next;
	return hop;
}

static struct smi_hop step(u8 *smp, const struct smi_node *node, bool received)
{
	u8 after[IB_MGMT_MAD_SIZE];
	struct smi_hop hop, expected;

	memcpy(after, smp, sizeof(after));
	expected = expect(after, node, received);
	hop = (received ? smi_receive : smi_send)((struct ib_mad_hdr *)smp, node);

	CHECK_EQ(hop.way, expected.way);
	CHECK_EQ(hop.port, expected.port);
	CHECK_BYTES(smp, after, sizeof(after));
	if (hop.way == SMI_DISCARD)
		CHECK(hop.fault && *hop.fault);
	else if (received && hop.way != SMI_LOCAL)
		CHECK_EQ(hop.lid, expected.lid);
	CHECK_EQ(smi_requester_lid((struct ib_mad_hdr *)smp, node),
		 (u16)dr_lid(smp, form_of(smp, node), false));
	return hop;
}

static void make_request(u8 *smp, const struct form *form, u8 hops)
{
	smp[0] = form->base_version;
	smp[2] = form->class_version;
	smp[AT_STATUS] = 0;
	smp[AT_POINTER] = 0;
	smp[AT_COUNT] = hops;
	memset(smp + AT_DR_SLID, 0xff, 2 * form->lid_bytes);
	for (int i = 1; i <= hops; i++)
		smp[form->outward + i] = smp[form->outward + i] % 254 + 1;
}

/* Along a row of switches, a request gets to the end, and its response back by the same ports. */
static void travel(u8 *smp, u8 flags)
{
	const struct form *form = flags & OPA_NODE ? &opa : &ib;
	int hops = smp[AT_COUNT] % 64;
	u8 in[65], out[65];

	make_request(smp, form, hops);
	for (int i = 0; i <= hops; i++) {
		in[i] = fuzz_u8() % 254 + 1;
		out[i] = i < hops ? smp[form->outward + i + 1] : in[i];
	}

	for (int back = 0; back < 2; back++) {
		for (int steps = 0; steps <= hops; steps++) {
			int i = back ? hops - steps : steps;
			u8 entry = back ? out[i] : in[i], leave = back ? in[i] : out[i];
			struct smi_node node = {
				.is_switch = (i && i < hops) || flags & ON_SWITCH,
				.opa = form == &opa,
				.nr_ports = 254,
				.port = steps ? entry : leave,
			};
			struct smi_hop hop = step(smp, &node, steps);

			CHECK_EQ(hop.way, steps < hops ? SMI_BY_PORT : SMI_LOCAL);
			CHECK_EQ(hop.port, steps < hops ? leave : 0);
		}
		CHECK_EQ(smp[AT_POINTER], back ? 0 : hops + 1);
		smp[AT_STATUS] = RETURNING;
	}
}

void fuzz_run(void)
{
	u8 flags = fuzz_u8(), *smp = fuzz_copy(fuzz_noise(0), IB_MGMT_MAD_SIZE);
	struct smi_node node = { .is_switch = flags & ON_SWITCH, .opa = flags & OPA_NODE };

	node.nr_ports = fuzz_u8();
	node.port = fuzz_u8();
	fuzz_take(smp, IB_MGMT_MAD_SIZE);
	if (flags & JOURNEY)
		travel(smp, flags);
	else
		step(smp, &node, flags & RECEIVED);
	fuzz_free(smp);
}

void fuzz_make_seeds(void)
{
	static const u8 lengths[] = { 0, 1, 3, 63 };

	for (int flags = 0; flags < 2 * OPA_NODE; flags++) {
		for (int i = 0; i < ARRAY_SIZE(lengths); i++) {
			u8 smp[IB_MGMT_MAD_SIZE] = {};

			make_request(smp, flags & OPA_NODE ? &opa : &ib, lengths[i]);
			smp[AT_POINTER] = flags & RECEIVED ? lengths[i] : 0;
			FUZZ_PUT(flags, 2, 1);
			fuzz_put(smp, sizeof(smp));
			fuzz_seed();
		}
	}
}
