// SPDX-License-Identifier: GPL-2.0
/*
 * RMPP between two ports that each run the whole MAD layer. The input is a script for their
 * clients, for a wire that loses, repeats and reorders, and for a third party that forges packets.
 *
 * The data of every segment, forged or not, is noise that depends on its sender, its transaction
 * and its number. So any transfer that is delivered can be checked, byte for byte.
 */
#include "runtime/port.h"

#define NR_TRANSACTIONS 8
#define MAX_TRACKED 256
#define TIMEOUT_MS 5000
#define STRANGER_LID 3

/* The first byte of an input. The second chooses the queues, and the third any lower limits. */
enum { CLASS_MASK = 3, OPA = 4, TIGHT = 8, LEAVE_EARLY = 16 };

/* The low bits of a command. With HURRY, no work runs before the next, and no send completes. */
enum { POST, RESPOND, DELIVER, REORDER, LOSE, REPEAT, FORGE, FLOOD, WAIT, STARVE, CANCEL, NR_OPS };
#define HURRY 0x80

/* A forged packet's second byte. */
enum { AS_RESPONSE = 1, AS_PEER = 2, AS_LAST = 4, AS_OTHER_SIZE = 8, TO_OWNER = 16 };
/* Its third. */
enum { SOUND, BAD_VERSION, BAD_TYPE, BAD_STATUS, BAD_FLAGS, HUGE_NUMBER, HUGE_LENGTH, CUT,
	OTHER_METHOD, OTHER_CLASS_VERSION, NR_FLAWS };

struct packet {
	struct list_head node;
	u32 slid, dlid, len;
	union {
		struct ib_rmpp_mad mad;
		u8 bytes[OPA_MGMT_MAD_SIZE];
	};
};

struct message {
	struct ib_mad_send_buf *buf;	/* until its completion */
	struct ib_mad_hdr hdr;
	u32 len;
	bool posted;
	enum ib_wc_status status;
	unsigned int deliveries;
	u32 granted;			/* the widest window that any ACK has offered */
	DECLARE_BITMAP(arrived[2], MAX_TRACKED);	/* by port: the segments that it may keep */
};

/* Port n % 2 makes the request of transaction n. */
struct transaction {
	struct message messages[2];	/* the request and the response */
	bool wants_response;
	bool forged;
};

static struct {
	struct fuzz_port ports[2];
	struct ib_mad_agent *agents[2];
	struct ib_ah *ahs[2];
	struct transaction transactions[NR_TRANSACTIONS];
	struct list_head wire;
	u8 class;
	u32 header_len;
	u32 window;
	unsigned int idle_allocations;
	unsigned int nr_sends;
	bool settled;
	bool unfair;		/* something was done that no retry need make up for */
	u8 last_abort;
} net;

static u32 mad_size(const struct ib_mad_hdr *hdr)
{
	return hdr->base_version == OPA_MGMT_BASE_VERSION ? 2048 : 256;
}

static u32 segment_room(const struct ib_mad_hdr *hdr)
{
	return mad_size(hdr) - net.header_len;
}

static const u8 *segment_data(u32 slid, const struct ib_mad_hdr *hdr, u32 number)
{
	return fuzz_noise(slid * 7919 + (u32)be64_to_cpu(hdr->tid) * 1009 + hdr->method * 101 +
			  hdr->class_version * 53 + hdr->base_version * 29 + number * 4099);
}

static struct transaction *transaction_of(const struct ib_mad_hdr *hdr)
{
	u32 index = be64_to_cpu(hdr->tid);

	CHECK(index < NR_TRANSACTIONS);
	return &net.transactions[index];
}

/* The message that a segment is part of, or that a control packet is about. */
static struct message *message_of(const struct ib_rmpp_mad *mad)
{
	bool response = mad->mad_hdr.method & IB_MGMT_METHOD_RESP;
	bool control = mad->rmpp_hdr.rmpp_type != IB_MGMT_RMPP_TYPE_DATA;

	return &transaction_of(&mad->mad_hdr)->messages[response ^ control];
}

static void check_segment(const struct fuzz_port *port, const struct ib_rmpp_mad *mad, u32 len)
{
	const struct message *message = message_of(mad);
	u32 room = segment_room(&message->hdr), count = DIV_ROUND_UP(message->len, room) ?: 1;
	u32 number = be32_to_cpu(mad->rmpp_hdr.seg_num), payload = 0;
	u32 class_header = net.header_len - IB_MGMT_RMPP_HDR;
	u32 data = min(room, message->len - (number - 1) * room);

	CHECK(message->buf && number >= 1 && number <= count);
	CHECK(number <= max(message->granted, 1U));
	CHECK_BYTES(&mad->mad_hdr, &message->hdr, sizeof(message->hdr));
	CHECK_EQ(mad->rmpp_hdr.rmpp_rtime_flags & 7,
		 1 | (number == 1) << 1 | (number == count) << 2);
	if (number == 1)
		payload = message->len + count * class_header;
	else if (number == count)
		payload = data + class_header;
	CHECK_EQ(be32_to_cpu(mad->rmpp_hdr.paylen_newwin), payload);
	CHECK(len >= net.header_len + data);
	CHECK_BYTES((u8 *)mad + net.header_len, segment_data(port->lid, &message->hdr, number),
		    data);
	CHECK(!memchr_inv((u8 *)mad + net.header_len + data, 0, len - net.header_len - data));
}

/* An ACK claims only what has come within a window, and offers no more than the stated window. */
static void check_ack(const struct fuzz_port *port, const struct ib_rmpp_mad *mad)
{
	u32 window = be32_to_cpu(mad->rmpp_hdr.paylen_newwin);
	u32 number = be32_to_cpu(mad->rmpp_hdr.seg_num);

	CHECK(window >= number && window - number <= net.window);
	for (u32 i = 1; i <= number && i < MAX_TRACKED; i++)
		CHECK(test_bit(i, message_of(mad)->arrived[port - net.ports]));
}

static void wire_add(const struct packet *packet)
{
	struct packet *copy = fuzz_copy(packet, offsetof(struct packet, bytes) + packet->len);

	list_add_tail(&copy->node, &net.wire);
}

static void on_transmit(struct fuzz_port *port, u32 dlid, const void *bytes, unsigned int len)
{
	const struct ib_rmpp_mad *mad = bytes;
	static struct packet packet;

	/* A status means that no agent took a forged request. */
	if (mad->mad_hdr.status)
		return;
	CHECK(len >= net.header_len && mad->rmpp_hdr.rmpp_version == 1);
	if (mad->rmpp_hdr.rmpp_type == IB_MGMT_RMPP_TYPE_DATA)
		check_segment(port, mad, len);
	else if (mad->rmpp_hdr.rmpp_type == IB_MGMT_RMPP_TYPE_ACK)
		check_ack(port, mad);
	else
		CHECK(net.unfair);
	if (mad->rmpp_hdr.rmpp_type == IB_MGMT_RMPP_TYPE_ABORT)
		net.last_abort = mad->rmpp_hdr.rmpp_status;

	if (dlid == STRANGER_LID)
		return;
	packet.slid = port->lid;
	packet.dlid = dlid;
	packet.len = len;
	memcpy(packet.bytes, bytes, len);
	wire_add(&packet);
}

/* Returns the length of the data. */
static u32 check_transfer(struct ib_mad_recv_wc *wc)
{
	const struct ib_mad_hdr *first = &wc->recv_buf.mad->mad_hdr;
	u32 class_header = net.header_len - IB_MGMT_RMPP_HDR, number = 0, total = 0;
	struct ib_mad_recv_buf *segment;

	CHECK_EQ(wc->mad_seg_size, mad_size(first));
	list_for_each_entry(segment, &wc->rmpp_list, list) {
		const struct ib_rmpp_mad *mad = (struct ib_rmpp_mad *)segment->mad;
		bool last = list_is_last(&segment->list, &wc->rmpp_list);
		u32 data = segment_room(first);

		CHECK_EQ(be32_to_cpu(mad->rmpp_hdr.seg_num), ++number);
		CHECK_EQ(!!(mad->rmpp_hdr.rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_LAST), last);
		if (last) {
			CHECK(be32_to_cpu(mad->rmpp_hdr.paylen_newwin) >= class_header);
			data = min(data, be32_to_cpu(mad->rmpp_hdr.paylen_newwin) - class_header);
		}
		CHECK_BYTES((u8 *)mad + net.header_len, segment_data(wc->wc->slid, first, number),
			    data);
		total += data;
	}
	CHECK_EQ(wc->mad_len, net.header_len + total);
	return total;
}

static void on_receive(struct ib_mad_agent *agent, struct ib_mad_send_buf *request,
		       struct ib_mad_recv_wc *wc)
{
	const struct ib_rmpp_mad *mad = (struct ib_rmpp_mad *)wc->recv_buf.mad;
	struct transaction *transaction = transaction_of(&mad->mad_hdr);
	struct message *message = message_of(mad);
	u32 len = check_transfer(wc);

	CHECK(request == (ib_response_mad(&mad->mad_hdr) ? transaction->messages[0].buf : NULL));
	if (!transaction->forged)
		CHECK_EQ(len, message->len);
	message->deliveries++;
	ib_free_recv_mad(wc);
}

static void on_send(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct message *message = wc->send_buf->context[0];
	struct transaction *transaction = transaction_of(&message->hdr);

	CHECK(message->buf == wc->send_buf);
	if (wc->status == IB_WC_SUCCESS && !transaction->forged) {
		CHECK(message->deliveries);
		CHECK(!transaction->wants_response || transaction->messages[1].deliveries);
	}
	message->status = wc->status;
	message->buf = NULL;
	net.nr_sends--;
	ib_free_send_mad(wc->send_buf);
}

static void write_headers(struct ib_rmpp_mad *mad, unsigned int index, bool response, bool large)
{
	mad->mad_hdr = (struct ib_mad_hdr){
		.base_version = large ? OPA_MGMT_BASE_VERSION : IB_MGMT_BASE_VERSION,
		.mgmt_class = net.class,
		.class_version = 1,
		.method = IB_MGMT_METHOD_SET | (response ? IB_MGMT_METHOD_RESP : 0),
		.tid = cpu_to_be64((u64)net.agents[index % 2]->hi_tid << 32 | index),
	};
	memset(mad->data, 1, net.header_len - IB_MGMT_RMPP_HDR);
}

/* @shape gives the number of full segments, and @rest the bytes beyond them. */
static void post(unsigned int index, bool response, bool large, u8 shape, u16 rest, u8 retries)
{
	struct transaction *transaction = &net.transactions[index];
	struct message *message = &transaction->messages[response];
	unsigned int side = (index + response) % 2;
	struct ib_mad_send_buf *buf;
	struct ib_rmpp_mad head;
	u32 room;

	if (message->posted)
		return;
	write_headers(&head, index, response, large && net.ports[side].opa);
	room = segment_room(&head.mad_hdr);
	message->hdr = head.mad_hdr;
	message->len = (shape < 248 ? shape % 8 : (shape - 247) * 18) * room + rest % room;
	buf = ib_create_send_mad(net.agents[side], 1, 0, true, net.header_len, message->len,
				 GFP_KERNEL, head.mad_hdr.base_version);
	if (IS_ERR(buf)) {
		CHECK_EQ(PTR_ERR(buf), -ENOMEM);
		return;
	}

	write_headers(buf->mad, index, response, large && net.ports[side].opa);
	for (u32 done = 0, number = 1; done < message->len; done += room, number++)
		memcpy(ib_get_rmpp_segment(buf, number),
		       segment_data(net.ports[side].lid, &message->hdr, number),
		       min(room, message->len - done));
	buf->ah = net.ahs[side];
	buf->context[0] = message;
	buf->retries = retries;
	buf->timeout_ms = !response && transaction->wants_response ? TIMEOUT_MS : 0;
	message->buf = buf;
	message->posted = true;
	net.nr_sends++;
	CHECK_EQ(ib_post_send_mad(buf, NULL), 0);
}

static bool is_owed_response(const struct transaction *transaction)
{
	return transaction->wants_response && transaction->messages[0].deliveries;
}

static void op_post(bool response)
{
	u8 how = fuzz_u8(), shape = fuzz_u8(), index = how % NR_TRANSACTIONS;
	struct transaction *transaction = &net.transactions[index];
	u16 rest = fuzz_u16();

	if (!response && !transaction->messages[0].posted)
		transaction->wants_response = how & 8;
	if (!response || is_owed_response(transaction))
		post(index, response, !(how & 16), shape, rest, 1 + (how >> 6));
}

static void arrive(const struct packet *packet)
{
	struct message *message = message_of(&packet->mad);
	const struct ib_rmpp_hdr *rmpp = &packet->mad.rmpp_hdr;
	unsigned long *arrived = message->arrived[packet->dlid - 1];
	u32 number = be32_to_cpu(rmpp->seg_num), gap = 1;

	while (gap < MAX_TRACKED && test_bit(gap, arrived))
		gap++;
	if (rmpp->rmpp_type == IB_MGMT_RMPP_TYPE_DATA && number < MAX_TRACKED &&
	    number < gap + (gap > 1 ? net.window : 1))
		__set_bit(number, arrived);
	if (rmpp->rmpp_type == IB_MGMT_RMPP_TYPE_ACK)
		message->granted = max(message->granted, be32_to_cpu(rmpp->paylen_newwin));
	fuzz_port_receive(&net.ports[packet->dlid - 1], packet->slid, packet->bytes, packet->len);
}

/* Acts on the packet at @place on the wire, or on the last. False if there is none. */
static bool wire_act(int op, unsigned int place)
{
	struct list_head *node = net.wire.next;
	struct packet *packet;

	if (list_empty(&net.wire))
		return false;
	while (place-- && !list_is_last(node, &net.wire))
		node = node->next;
	packet = list_entry(node, struct packet, node);
	list_del(node);
	if (op == REPEAT)
		wire_add(packet);
	if (op != LOSE)
		arrive(packet);
	fuzz_free(packet);
	return true;
}

/* Does the ACK reach a send, and claim a segment that this cannot have sent? */
static bool claims_too_much(const struct packet *ack)
{
	const struct message *message = message_of(&ack->mad);
	u32 count = DIV_ROUND_UP(message->len, segment_room(&message->hdr)) ?: 1;

	if (!message->buf || message->buf->mad_agent != net.agents[ack->dlid - 1])
		return false;
	if (ib_response_mad(&message->hdr) && ack->slid == STRANGER_LID)
		return false;
	return be32_to_cpu(ack->mad.rmpp_hdr.seg_num) > clamp(message->granted, 1U, count);
}

/* IBA 13.6.2.2, and the table in Documentation/mad.md. */
static u8 expected_abort(const struct packet *packet)
{
	const struct ib_rmpp_hdr *rmpp = &packet->mad.rmpp_hdr;
	u32 number = be32_to_cpu(rmpp->seg_num), length = be32_to_cpu(rmpp->paylen_newwin);
	u32 payload = mad_size(&packet->mad.mad_hdr) - IB_MGMT_RMPP_HDR;
	u8 status = rmpp->rmpp_status;

	if (rmpp->rmpp_version != 1)
		return 125;
	switch (rmpp->rmpp_type) {
	case IB_MGMT_RMPP_TYPE_DATA:
		break;
	case IB_MGMT_RMPP_TYPE_ACK:
		return status ? 124 : length < number ? 122 : claims_too_much(packet) ? 123 : 0;
	case IB_MGMT_RMPP_TYPE_STOP:
		return status == 1 ? 0 : 124;
	case IB_MGMT_RMPP_TYPE_ABORT:
		return status >= 118 && status <= 127 ? 0 : 124;
	default:
		return 121;
	}
	if (status)
		return 124;
	if (rmpp->rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_FIRST ? number != 1 : number == 1)
		return 120;
	if (rmpp->rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_LAST)
		payload = min(payload, length);
	return IB_MGMT_RMPP_HDR + payload < net.header_len ||
	       IB_MGMT_RMPP_HDR + payload > packet->len ? 119 : 0;
}

static bool reaches_agent(const struct packet *packet)
{
	const struct ib_mad_hdr *hdr = &packet->mad.mad_hdr;
	bool large = mad_size(hdr) > 256;

	if (large ? !net.ports[0].opa || packet->len <= 26 : packet->len != 256)
		return false;
	if (ib_response_mad(hdr))
		return be64_to_cpu(hdr->tid) >> 32 == net.agents[packet->dlid - 1]->hi_tid;
	/* A vendor's OUI ends the headers. */
	return hdr->class_version == 1 && (net.header_len != 40 || packet->len >= 40);
}

struct forgery {
	u8 index_type, as, flaw, value, number;
	__be16 length;
} __packed;

static void spoil(struct packet *packet, u8 flaw, u8 value)
{
	struct ib_rmpp_hdr *rmpp = &packet->mad.rmpp_hdr;

	switch (flaw) {
	case BAD_VERSION:
		rmpp->rmpp_version = value;
		break;
	case BAD_TYPE:
		rmpp->rmpp_type = value;
		break;
	case BAD_STATUS:
		rmpp->rmpp_status = value;
		break;
	case BAD_FLAGS:
		rmpp->rmpp_rtime_flags = value | IB_MGMT_RMPP_FLAG_ACTIVE;
		break;
	case HUGE_NUMBER:
		rmpp->seg_num ^= cpu_to_be32(U32_MAX << value % 32);
		break;
	case HUGE_LENGTH:
		rmpp->paylen_newwin ^= cpu_to_be32(U32_MAX << value % 32);
		break;
	case CUT:
		/* The Active flag stays. */
		packet->len = value < 128 ? 27 + value : packet->len - (value - 128);
		break;
	case OTHER_METHOD:
		packet->mad.mad_hdr.method ^= 0x10;
		break;
	case OTHER_CLASS_VERSION:
		packet->mad.mad_hdr.class_version = 2;
		break;
	}
}

static void forge(const struct forgery *how, bool hurry)
{
	static const u8 statuses[] = {
		[IB_MGMT_RMPP_TYPE_STOP] = 1, [IB_MGMT_RMPP_TYPE_ABORT] = 127,
	};
	u8 index = how->index_type % NR_TRANSACTIONS, type = 1 + how->index_type / 64, expected;
	bool watched = net.settled && !hurry && !fuzz_refusals;
	static struct packet packet;
	struct ib_rmpp_mad *mad = &packet.mad;

	write_headers(mad, index, how->as & AS_RESPONSE,
		      net.ports[0].opa ^ !!(how->as & AS_OTHER_SIZE));
	mad->rmpp_hdr = (struct ib_rmpp_hdr){
		.rmpp_version = 1,
		.rmpp_type = type,
		.rmpp_rtime_flags = 1 | (how->number == 1) << 1 | (how->as & AS_LAST),
		.rmpp_status = statuses[type],
		.seg_num = cpu_to_be32(how->number),
		.paylen_newwin = cpu_to_be32(be16_to_cpu(how->length)),
	};
	packet.dlid = 1 + (index + !(how->as & TO_OWNER)) % 2;
	packet.slid = how->as & AS_PEER ? 3 - packet.dlid : STRANGER_LID;
	packet.len = mad_size(&mad->mad_hdr);
	spoil(&packet, how->flaw % (2 * NR_FLAWS), how->value);
	memcpy(packet.bytes + net.header_len,
	       segment_data(packet.slid, &mad->mad_hdr, be32_to_cpu(mad->rmpp_hdr.seg_num)),
	       segment_room(&mad->mad_hdr));
	/* The receiver pads a short packet in the same way. */
	memset(packet.bytes + packet.len, 0, sizeof(packet.bytes) - packet.len);
	expected = reaches_agent(&packet) ? expected_abort(&packet) : 0;

	net.transactions[index].forged = true;
	net.unfair = true;
	net.last_abort = 0;
	arrive(&packet);
	if (!hurry)
		fuzz_run_work();
	net.settled = !hurry;

	/* The send may have been right to ignore the ACK that offered the widest window. */
	if (watched && (expected || net.last_abort != IB_MGMT_RMPP_STATUS_S2B))
		CHECK_EQ(net.last_abort, expected);
}

static void op_forge(unsigned int count, bool hurry)
{
	struct forgery how;
	u8 last;

	fuzz_take(&how, sizeof(how));
	last = how.as & AS_LAST;
	for (how.as &= ~AS_LAST; --count; how.number++)
		forge(&how, hurry);
	how.as |= last;
	forge(&how, hurry);
}

static void run_command(u8 command)
{
	unsigned int op = (command & ~HURRY) % NR_OPS;
	bool hurry = command & HURRY;
	struct message *message;
	u8 value;

	if (op == POST || op == RESPOND) {
		op_post(op == RESPOND);
		return;
	}
	value = op == FORGE ? 0 : fuzz_u8();
	switch (op) {
	case DELIVER:
		for (int i = 0; i <= value && wire_act(op, 0); i++)
			if (!hurry)
				fuzz_run_work();
		break;
	case REORDER:
	case LOSE:
	case REPEAT:
		wire_act(op, value);
		break;
	case FORGE:
	case FLOOD:
		op_forge(1 + value % 80, hurry);
		break;
	case WAIT:
		net.unfair = true;
		fuzz_pass_ms(value * value);
		break;
	case STARVE:
		fuzz_refusals = value;
		break;
	case CANCEL:
		net.unfair = true;
		message = &net.transactions[value % NR_TRANSACTIONS].messages[value >> 7];
		if (message->buf)
			ib_modify_mad(message->buf, value & 8 ? 0 : 100);
		break;
	}
}

/* The counts keep to the limits, and account for all the memory that is held. */
static void check_limits(void)
{
	unsigned int allowed = net.idle_allocations + 2 * net.nr_sends;

	for (int i = 0; i < 2; i++) {
		const struct mad_agent *agent = to_mad_agent(net.agents[i]);
		const struct mad_qp *qp = net.ports[i].mad;

		CHECK(agent->nr_transfers <= qp->limits.rmpp_transfers);
		CHECK(agent->nr_segments <= qp->limits.rmpp_segments);
		CHECK(qp->nr_replies <= qp->limits.replies);
		allowed += agent->nr_transfers + agent->nr_segments;
	}
	CHECK(!net.settled || fuzz_nr_allocated <= allowed);
}

static void set_up(u8 flags, u8 queues, u8 limits)
{
	static const u8 classes[][2] = { { 0x03, 56 }, { 0x06, 64 }, { 0x12, 64 }, { 0x30, 40 } };
	static const u16 depths[] = { 8, 16, 16, 24, 32, 64, 64, 520 };
	struct ib_mad_reg_req route = { .mgmt_class_version = 1, .oui = { 1, 1, 1 } };

	memset(&net, 0, sizeof(net));
	INIT_LIST_HEAD(&net.wire);
	net.class = classes[flags & CLASS_MASK][0];
	net.header_len = classes[flags & CLASS_MASK][1];
	net.window = min(depths[queues % 8] / 8, 64);
	net.unfair = flags & TIGHT;
	net.settled = true;
	route.mgmt_class = net.class;
	bitmap_fill(route.method_mask, IB_MGMT_MAX_METHODS);

	for (int i = 0; i < 2; i++) {
		struct rdma_ah_attr peer = { .type = RDMA_AH_ATTR_TYPE_IB, .ib.dlid = 2 - i };
		struct fuzz_port *port = &net.ports[i];
		struct mad_limits *limit;

		port->lid = 1 + i;
		port->opa = flags & OPA;
		port->send_slots = 1 + queues / 64;
		port->recv_slots = depths[queues % 8];
		port->transmit = on_transmit;
		fuzz_port_open(port);

		limit = &port->mad->limits;
		CHECK(limit->rmpp_transfers == 1024 && limit->replies == 1024);
		CHECK_EQ(limit->rmpp_segments, port->opa ? 16384 : 131072);
		if (flags & TIGHT) {
			limit->rmpp_transfers = 1 + limits % 4;
			limit->rmpp_segments = 1 + limits / 4 % 16;
			limit->replies = 1 + limits / 64;
		}
		net.ahs[i] = rdma_create_ah(&port->pd, &peer, 0);
		net.agents[i] = ib_register_mad_agent(&port->device, 1, IB_QPT_GSI, &route, 1,
						      on_send, on_receive, NULL, 0);
		CHECK(!IS_ERR(net.agents[i]));
	}
	net.idle_allocations = fuzz_nr_allocated;
}

/* From here on the wire is perfect, and the clients answer at once. */
static void run_to_end(void)
{
	for (int seconds = 0; seconds == 0 || net.nr_sends; seconds++) {
		CHECK(seconds < 100);
		do {
			fuzz_run_work();
			for (int i = 0; i < NR_TRANSACTIONS; i++)
				if (is_owed_response(&net.transactions[i]))
					post(i, true, true, 1, 1, 1);
		} while (wire_act(DELIVER, 0));
		if (net.nr_sends)
			fuzz_pass_ms(1000);
	}

	for (int i = 0; i < 2 * NR_TRANSACTIONS && !net.unfair; i++) {
		const struct message *message = &net.transactions[i / 2].messages[i % 2];

		CHECK_EQ(message->status, IB_WC_SUCCESS);
		CHECK_EQ(message->deliveries, message->posted);
	}

	/* No transfer, finished or not, is kept for more than 40 s. */
	fuzz_pass_ms(40000);
	CHECK_EQ(fuzz_nr_allocated, net.idle_allocations);
}

void fuzz_run(void)
{
	u8 flags = fuzz_u8(), queues = fuzz_u8();

	set_up(flags, queues, fuzz_u8());
	while (fuzz_left()) {
		u8 command = fuzz_u8();

		run_command(command);
		net.settled = !(command & HURRY);
		if (net.settled)
			fuzz_run_work();
		check_limits();
	}
	fuzz_refusals = 0;
	if (!(flags & LEAVE_EARLY))
		run_to_end();

	for (int i = 0; i < 2; i++) {
		ib_unregister_mad_agent(net.agents[i]);
		rdma_destroy_ah(net.ahs[i], 0);
		fuzz_port_close(&net.ports[i]);
	}
	CHECK_EQ(net.nr_sends, 0);
	while (wire_act(LOSE, 0))
		;
	fuzz_kernel_reset();
}

static void seed_scripts(u8 flags, u8 queues)
{
	const u8 start[] = { flags, queues, 0x4d };

	/* A request and its response, over a bad wire. */
	fuzz_put(start, sizeof(start));
	FUZZ_PUT(POST, 8, 5, 0, 7, DELIVER, 1, REORDER, 1, REPEAT, 0, DELIVER, 20,
		 RESPOND, 0, 3, 0, 0, DELIVER, 1, LOSE, 0, STARVE, 5, DELIVER | HURRY, 9);
	fuzz_seed();

	/* Transfers in both directions, one of them long, that are left to time out. */
	fuzz_put(start, sizeof(start));
	FUZZ_PUT(POST, 0, 251, 0, 0, POST, 1, 0, 0, 0, POST, 2, 4, 0, 9, DELIVER, 90, WAIT, 50,
		 CANCEL, 10, WAIT, 210);
	fuzz_seed();

	/* A stranger's transfer, its turn-round, and one that comes early and stays unfinished. */
	fuzz_put(start, sizeof(start));
	FUZZ_PUT(FLOOD, 4, 0, AS_LAST, SOUND, 0, 1, 0, 99, FORGE, 64, 0, SOUND, 0, 0, 0, 9,
		 FORGE, 1, 0, SOUND, 0, 1, 0, 0, FORGE, 1, AS_LAST, SOUND, 0, 3, 0, 99);
	fuzz_seed();

	/* An ACK, a STOP and an ABORT for a send, and a response for a request. */
	fuzz_put(start, sizeof(start));
	for (int type = 0; type < 4; type++)
		FUZZ_PUT(POST, 8 + type, 3, 0, 0, FORGE, 64 * type + type,
			 AS_RESPONSE | AS_PEER | TO_OWNER, SOUND, 0, 1, 0, 3);
	fuzz_seed();
}

void fuzz_make_seeds(void)
{
	seed_scripts(0, 1);
	seed_scripts(3 | OPA, 0x45);
	seed_scripts(1 | TIGHT, 0xc4);
	seed_scripts(2 | LEAVE_EARLY, 7);

	/* Segment 4 comes before the window has reached it, and never again. */
	FUZZ_PUT(0, 1, 0, FORGE, 0, 0, SOUND, 0, 1, 0, 0, FORGE, 0, 0, SOUND, 0, 4, 0, 0,
		 FLOOD, 1, 0, 0, SOUND, 0, 2, 0, 0, FORGE, 0, 0, SOUND, 0, 5, 0, 0);
	fuzz_seed();

	/* Each side of the bounds on a last segment's length, and on what an ACK may claim. */
	for (int beyond = 0; beyond < 2; beyond++) {
		FUZZ_PUT(0, 1, 0, FORGE, 0, AS_LAST, SOUND, 0, 1, 0, 20 - beyond);
		fuzz_seed();
		FUZZ_PUT(0, 1, 0, POST, 0, 3, 0, 0,
			 FORGE, 64, AS_RESPONSE | AS_PEER | TO_OWNER, SOUND, 0, 1 + beyond, 0, 3);
		fuzz_seed();
	}

	for (int flaw = 0; flaw < NR_FLAWS; flaw++) {
		FUZZ_PUT(flaw == CUT ? OPA : 0, 1, 0, FORGE, 0, 0, SOUND, 0, 1, 0, 0,
			 FORGE, 0, AS_LAST, flaw, 6, 2, 0, 99);
		fuzz_seed();
	}
}
