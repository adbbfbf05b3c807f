// SPDX-License-Identifier: GPL-2.0
/*
 * Feeds RMPP transfers to an agent and finishes none, until it is killed.
 *
 *	rmpp-flood DEVICE LID CLASS
 *
 * It sends from a UD QP on the device's first port, which costs the sender's kernel nothing, and
 * keeps to each window, so that no packet is lost. It prints "full" when a transfer that was under
 * way is first stopped, and "beyond" when it has sent a quarter as much again.
 */
#include <err.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vendor-mad.h"

#define MAX_WINDOW 64
/* More than the receiver allows. There is a receive for the ABORT of each, and to spare. */
#define TRANSFERS 1100
#define RECEIVES 2048

struct segment {
	struct vendor_head head;
	uint8_t data[SEGMENT_BYTES];
};

static struct {
	struct segment out[MAX_WINDOW];
	struct {
		struct ibv_grh grh;
		struct segment answer;
	} in[RECEIVES];
} buffers;

/* A transfer's ID, modulo their number, is its index. It is open if anything is acknowledged. */
static struct transfer {
	uint32_t tid, acked, window;
} transfers[TRANSFERS];

static struct ibv_cq *cq;
static struct ibv_qp *qp;
static struct ibv_ah *ah;
static struct ibv_mr *mr;
static unsigned long nr_open, nr_held, nr_sent, sent_when_full;

static void *made(void *object, const char *what)
{
	if (!object)
		err(1, "%s", what);
	return object;
}

static void post_receive(unsigned int index)
{
	struct ibv_sge sge = { (uintptr_t)&buffers.in[index], sizeof(buffers.in[0]), mr->lkey };
	struct ibv_recv_wr *bad, wr = { .wr_id = index, .sg_list = &sge, .num_sge = 1 };

	if (ibv_post_recv(qp, &wr, &bad))
		errx(1, "cannot post a receive");
}

static void move_qp(enum ibv_qp_state state, int mask)
{
	struct ibv_qp_attr attr = { .qp_state = state, .port_num = 1, .qkey = GSI_QKEY };

	if (ibv_modify_qp(qp, &attr, IBV_QP_STATE | mask))
		errx(1, "cannot move the QP to state %d", state);
}

static void set_up(const char *name, uint16_t lid)
{
	struct ibv_device **device = made(ibv_get_device_list(NULL), "listing the devices");
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_UD, .cap = { MAX_WINDOW, RECEIVES, 1, 1, 0 }, .sq_sig_all = 1,
	};
	struct ibv_ah_attr to = { .dlid = lid, .port_num = 1 };
	struct ibv_comp_channel *channel;
	struct ibv_context *context;
	struct ibv_pd *pd;

	while (*device && strcmp(ibv_get_device_name(*device), name))
		device++;
	if (!*device)
		errx(1, "there is no device %s", name);
	context = made(ibv_open_device(*device), name);
	channel = made(ibv_create_comp_channel(context), "creating a channel");
	cq = made(ibv_create_cq(context, MAX_WINDOW + RECEIVES, NULL, channel, 0), "creating a CQ");
	pd = made(ibv_alloc_pd(context), "allocating a PD");
	mr = made(ibv_reg_mr(pd, &buffers, sizeof(buffers), IBV_ACCESS_LOCAL_WRITE), "registering");
	ah = made(ibv_create_ah(pd, &to), "creating an address handle");
	init.send_cq = cq;
	init.recv_cq = cq;
	qp = made(ibv_create_qp(pd, &init), "creating a QP");
	move_qp(IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY);
	move_qp(IBV_QPS_RTR, 0);
	move_qp(IBV_QPS_RTS, IBV_QP_SQ_PSN);
	for (unsigned int i = 0; i < RECEIVES; i++)
		post_receive(i);
}

/* Sends all that the window allows, and returns how many segments that is. */
static unsigned int send_window(const struct transfer *transfer, uint8_t class)
{
	unsigned int count = transfer->window - transfer->acked;
	struct ibv_send_wr *bad, wrs[MAX_WINDOW];
	struct ibv_sge sges[MAX_WINDOW];

	if (!count || count > MAX_WINDOW)
		errx(1, "transfer %u has a window of %u segments", transfer->tid, count);
	for (unsigned int i = 0; i < count; i++) {
		buffers.out[i].head = vendor_head(class, SET, transfer->tid);
		vendor_make_segment(&buffers.out[i].head, transfer->acked ? 0 : FIRST,
				    transfer->acked + 1 + i);
		sges[i] = (struct ibv_sge){
			(uintptr_t)&buffers.out[i], sizeof(buffers.out[i]), mr->lkey,
		};
		wrs[i] = (struct ibv_send_wr){
			.next = i + 1 < count ? &wrs[i + 1] : NULL, .opcode = IBV_WR_SEND,
			.sg_list = &sges[i], .num_sge = 1, .wr.ud = { ah, 1, GSI_QKEY },
		};
	}
	if (ibv_post_send(qp, wrs, &bad))
		errx(1, "cannot post a window");
	nr_sent += count;
	return count;
}

static struct ibv_wc next_completion(void)
{
	struct ibv_wc wc;
	void *context;

	while (!ibv_poll_cq(cq, 1, &wc)) {
		if (ibv_req_notify_cq(cq, 0))
			errx(1, "cannot arm the CQ");
		if (ibv_poll_cq(cq, 1, &wc))
			break;
		if (ibv_get_cq_event(cq->channel, &cq, &context))
			err(1, "waiting for a completion");
		ibv_ack_cq_events(cq, 1);
	}
	if (wc.status != IBV_WC_SUCCESS)
		errx(1, "a work request ended with \"%s\"", ibv_wc_status_str(wc.status));
	return wc;
}

/* Returns the transfer that the answer is about, or NULL if that is over already. */
static struct transfer *take_answer(const struct vendor_head *answer)
{
	struct transfer *transfer = &transfers[be32toh(answer->tid) % TRANSFERS];

	if (transfer->tid != be32toh(answer->tid))
		return NULL;
	if (answer->rmpp_type == STOP && transfer->acked && !sent_when_full) {
		sent_when_full = nr_sent;
		printf("full: %lu segments in %lu transfers\n", nr_held, nr_open);
	}

	nr_open -= !!transfer->acked;
	nr_held -= transfer->acked;
	if (answer->rmpp_type == ACK) {
		transfer->acked = be32toh(answer->segment);
		transfer->window = be32toh(answer->length);
		nr_open++;
		nr_held += transfer->acked;
	} else {
		*transfer = (struct transfer){ .tid = transfer->tid + TRANSFERS, .window = 1 };
	}
	return transfer;
}

static void feed(struct transfer *transfer, uint8_t class)
{
	unsigned int sending = send_window(transfer, class);
	bool answered = false;

	while (sending || !answered) {
		struct ibv_wc wc = next_completion();

		if (wc.opcode == IBV_WC_SEND) {
			sending--;
			continue;
		}
		answered |= take_answer(&buffers.in[wc.wr_id].answer.head) == transfer;
		post_receive(wc.wr_id);
	}
}

int main(int argc, char **argv)
{
	bool beyond = false;
	uint8_t class;

	if (argc != 4)
		errx(2, "usage: rmpp-flood DEVICE LID CLASS");
	class = strtoul(argv[3], NULL, 0);
	setlinebuf(stdout);
	set_up(argv[1], atoi(argv[2]));
	for (unsigned int i = 0; i < TRANSFERS; i++)
		transfers[i] = (struct transfer){ .tid = i, .window = 1 };

	for (unsigned int i = 0;; i = (i + 1) % TRANSFERS) {
		feed(&transfers[i], class);
		if (!beyond && sent_when_full && nr_sent >= sent_when_full + sent_when_full / 4) {
			beyond = true;
			printf("beyond: %lu segments sent\n", nr_sent);
		}
	}
}
