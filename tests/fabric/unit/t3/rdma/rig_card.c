// SPDX-License-Identifier: GPL-2.0
/* What stands in for nic/ and offload/ around an RDMA engine. */
#include "unit/t3/rdma/rig.h"

static struct node *node_of(struct t3_card *card)
{
	return container_of(card, struct node, card);
}

bool t3_is_stopped(const struct t3_card *card)
{
	return false;
}

static u8 *bus(struct t3_card *card, u64 address, size_t length)
{
	g_assert_cmphex(address, >=, RING);
	g_assert_cmphex(address, <=, MEMORY_BYTES - length);
	return node_of(card)->memory + address;
}

bool t3_dma_read(struct t3_card *card, const char *what, u64 address, void *data, size_t length)
{
	if (!node_of(card)->dma_stopped)
		memcpy(data, bus(card, address, length), length);
	return !node_of(card)->dma_stopped;
}

bool t3_dma_write(struct t3_card *card, const char *what, u64 address, const void *data,
		  size_t length)
{
	if (!node_of(card)->dma_stopped)
		memcpy(bus(card, address, length), data, length);
	return !node_of(card)->dma_stopped;
}

u32 t3_register(const struct t3_card *card, u32 offset)
{
	static const u32 tables[][2] = {
		{ 0x58c, TPT_BASE }, { 0x534, RQT_BASE }, { 0x594, PBL_BASE },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
		if (offset == tables[i][0])
			return tables[i][1];
		if (offset == tables[i][0] + 4)
			return tables[i][1] + TABLE_BYTES - 1;
	}
	g_assert_not_reached();
}

void t3_cpl_send(struct t3_card *card, u32 tid, const u8 *cpl, size_t length)
{
	g_assert_cmpuint(tid, ==, TID);
	g_byte_array_append(node_of(card)->message, cpl, length);
}

void t3_notify(struct t3_card *card, const u8 notification[T3_NOTIFICATION_BYTES])
{
	g_queue_push_tail(&node_of(card)->notices, g_memdup2(notification, T3_NOTIFICATION_BYTES));
}

enum t3_attach_result t3_conn_attach(struct t3_offload *offload, u32 tid, u32 next_seq,
				     struct t3_stream *stream, struct t3_conn **conn)
{
	struct t3_conn *only = (struct t3_conn *)offload;

	g_assert_cmpuint(tid, ==, TID);
	g_assert_cmphex(next_seq, ==, 0x11223344);
	if (only->result == T3_ATTACHED || only->result == T3_ATTACHED_OUT_OF_STEP) {
		only->stream = stream;
		*conn = only;
	}
	return only->result;
}

size_t t3_conn_room(const struct t3_conn *conn)
{
	return conn->window - conn->out->len;
}

size_t t3_conn_mss(const struct t3_conn *conn)
{
	return conn->mss;
}

void t3_conn_write(struct t3_conn *conn, const u8 *data, size_t length)
{
	g_assert_cmpuint(length, <=, t3_conn_room(conn));
	g_assert_cmpuint(length, <=, conn->mss);
	g_byte_array_append(conn->out, data, length);
}

void t3_conn_acknowledge(struct t3_conn *conn)
{
	conn->acknowledgments++;
}

void node_start(struct node *node, enum t3_revision revision)
{
	*node = (struct node){
		.card = { .name = node == &a ? "a" : "b", .revision = revision },
		.conn = { .out = g_byte_array_new(), .window = 8192, .mss = 1460 },
		.memory = g_malloc0(MEMORY_BYTES),
		.message = g_byte_array_new(),
	};
	node->card.offload = (struct t3_offload *)&node->conn;
	node->card.rdma = t3_rdma_new(&node->card);
}

void node_end_connection(struct node *node)
{
	struct t3_stream *stream = g_steal_pointer(&node->conn.stream);

	if (stream)
		stream->ended(stream);
}

/* A notification that the test has not claimed fails it. */
void node_stop(struct node *node)
{
	g_assert_cmpuint(node->notices.length, ==, 0);
	node_end_connection(node);
	t3_rdma_free(node->card.rdma);
	g_byte_array_unref(node->conn.out);
	g_byte_array_unref(node->message);
	g_free(node->memory);
}
