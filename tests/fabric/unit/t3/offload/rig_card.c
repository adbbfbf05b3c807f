// SPDX-License-Identifier: GPL-2.0
/* The mock network cards, and their cable. */
#include "unit/t3/offload/rig.h"

struct side client, server;

static struct side *side_of(const struct t3_card *card)
{
	return container_of(card, struct side, card);
}

bool t3_is_stopped(const struct t3_card *card)
{
	return false;
}

u16 t3_mtu(const struct t3_card *card, unsigned int index)
{
	static const u16 mtus[] = { 88, 88, 256, 512, 576, 1024, 1280, 1492, 1500, 2002, 2048, 4096,
				    4352, 8192, 9000, 9600 };

	return mtus[index];
}

u32 t3_nr_tids(const struct t3_card *card)
{
	return NR_TIDS;
}

bool t3_offload_is_enabled(const struct t3_card *card)
{
	return !side_of(card)->disabled;
}

bool t3_neighbour(const struct t3_card *card, unsigned int index, struct t3_neighbour *found)
{
	*found = (struct t3_neighbour){ .vlan = side_of(card)->vlan, .port = 1 };
	memcpy(found->mac, side_of(card)->peer->mac, T3_MAC_BYTES);
	return index == L2T_INDEX;
}

const u8 *t3_port_mac(const struct t3_card *card, unsigned int port)
{
	g_assert_cmpuint(port, ==, 1);
	return side_of(card)->mac;
}

void t3_cpl_send(struct t3_card *card, u32 tid, const u8 *cpl, size_t length)
{
	g_queue_push_tail(&side_of(card)->messages, g_bytes_new(cpl, length));
}

void t3_frame_send(struct t3_card *card, unsigned int port, const u8 *frame, size_t length)
{
	struct side *side = side_of(card);

	g_assert_cmpuint(port, ==, 1);
	g_assert_cmpmem(frame, T3_MAC_BYTES, side->peer->mac, T3_MAC_BYTES);
	g_assert_cmpmem(frame + T3_MAC_BYTES, T3_MAC_BYTES, side->mac, T3_MAC_BYTES);
	g_byte_array_append(g_byte_array_set_size(side->last_frame, 0), frame, length);
	side->longest_frame = MAX(side->longest_frame, length);
	side->frames_sent++;
	if (side->lose_every && side->frames_sent % side->lose_every == 0)
		return;
	g_queue_push_tail(&side->peer->arriving, g_bytes_new(frame, length));
	sim_soon(&side->peer->arrive);
}

static void arrive(struct sim_job *job)
{
	struct side *side = container_of(job, struct side, arrive);

	for (unsigned int left = side->arriving.length; left; left--) {
		g_autoptr(GBytes) frame = g_queue_pop_head(&side->arriving);

		side->host_frames += !t3_offload_frame(side->card.offload, 1,
						       g_bytes_get_data(frame, NULL),
						       g_bytes_get_size(frame));
	}
}

static void side_start(struct side *side, struct side *peer, u8 number, enum t3_revision revision)
{
	*side = (struct side){
		.card = { .name = side == &client ? "client" : "server", .revision = revision },
		.peer = peer,
		.mac = { 2, 0, 0, 0, 0, number },
		.ip = 0xc0000200 + number,
		.vlan = 0xfff,
		.mtu_index = 8,
		.window_kib = 256,
		.last_frame = g_byte_array_new(),
		.received = g_byte_array_new(),
	};
	sim_job_init(&side->arrive, arrive);
	side->card.offload = t3_offload_new(&side->card);
}

void rig_start(enum t3_revision revision)
{
	side_start(&client, &server, 1, revision);
	side_start(&server, &client, 2, revision);
}

static void side_stop(struct side *side)
{
	unsigned int frames_sent = side->frames_sent;

	t3_offload_free(side->card.offload);
	g_assert_cmpuint(side->frames_sent, ==, frames_sent);
	g_assert_null(side->conn);
	expect_nothing(side);
	g_bytes_unref(side->message);
	g_byte_array_unref(side->last_frame);
	g_byte_array_unref(side->received);
}

void rig_stop(void)
{
	unit_advance(0);
	side_stop(&client);
	side_stop(&server);
}
