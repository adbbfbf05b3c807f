// SPDX-License-Identifier: GPL-2.0
/*
 * Replies to the SA client, which runs whole on the real MAD layer. The input is a script that
 * starts queries and answers them, as the SA or as ibacm, with replies that it spoils at will.
 */
#include <rdma/ib_user_sa.h>
#include <rdma/opa_smi.h>

#include "netlink/netlink.h"
#include "runtime/port.h"
#include "sa/internal.h"

#define MAX_QUERIES 16
#define NR_REQUESTS 8

/* The first byte of an input. */
enum { OPA = 1, IBACM = 2, IBACM_FULL = 4 };
enum { ASK, REPLY, IBACM_REPLY, IBACM_TIMEOUT, WAIT, EVENT, STARVE, CANCEL, NR_OPS };
enum kind { PATH, TWO_WAY_PATH, OPA_PATH, GUIDS, JOIN, NR_KINDS };

struct query {
	enum kind kind;
	int id;
	struct ib_sa_query *handle;
	struct ib_sa_multicast *member;
	u8 join_state;
	bool open;		/* it is owed its outcome */
	bool at_ibacm;
	u32 seq;
	bool at_sa;
	struct ib_mad_hdr asked;
	bool due;		/* a reply is on its way in, which must give it what follows */
	int status;
	struct sa_answer answer;
};

typedef int netlink_handler(struct sk_buff *skb, struct nlmsghdr *nlh,
			    struct netlink_ext_ack *extack);

static struct {
	u8 flags;
	struct fuzz_port port;
	struct ib_sa_client client;
	struct query queries[MAX_QUERIES];
	unsigned int nr_queries;
	struct query *starting;
	struct ib_sa_mad requests[NR_REQUESTS];	/* the latest, whoever made them */
	unsigned int nr_requests;
	netlink_handler *handlers[RDMA_NL_LS_NUM_OPS];
} sa;

static void on_transmit(struct fuzz_port *port, u32 dlid, const void *bytes, unsigned int len)
{
	const struct ib_sa_mad *mad = bytes;
	struct query *query = sa.starting;

	if (ib_response_mad(&mad->mad_hdr))
		return;
	CHECK(dlid == FUZZ_SM_LID && len == sizeof(*mad));
	sa.requests[sa.nr_requests++ % NR_REQUESTS] = *mad;

	/* A path's service ID is the number of its query. */
	if (be16_to_cpu(mad->mad_hdr.attr_id) == IB_SA_ATTR_PATH_REC)
		query = &sa.queries[get_unaligned_be64(mad->data)];
	if (query && !query->at_sa) {
		query->at_sa = true;
		query->at_ibacm = false;
		query->asked = mad->mad_hdr;
	}
}

void ibnl_set_ls_handler(unsigned int op, netlink_handler *handler)
{
	sa.handlers[op] = handler;
}

bool rdma_nl_chk_listeners(unsigned int group)
{
	return sa.flags & IBACM;
}

int rdma_nl_multicast(struct net *net, struct sk_buff *skb, unsigned int group, gfp_t gfp)
{
	CHECK_EQ(nlmsg_hdr(skb)->nlmsg_len, skb->len);
	sa.starting->seq = nlmsg_hdr(skb)->nlmsg_seq;
	sa.starting->at_ibacm = !(sa.flags & IBACM_FULL);
	nlmsg_free(skb);
	return sa.flags & IBACM_FULL ? -ENOBUFS : 0;
}

/* A query has one outcome. Without a reply, that is a time-out or a cancellation. */
static void check_outcome(struct query *query, int status, unsigned int count)
{
	CHECK(query->open);
	query->open = false;
	if (query->due)
		CHECK_EQ(status, query->status);
	else
		CHECK(status == -ETIMEDOUT || status == -EINTR);
	CHECK_EQ(count, query->due ? query->answer.count : 0);
}

static void on_paths(int status, struct sa_path_rec *paths, sa_path_count count, void *context)
{
	struct query *query = context;

	if (query->kind == OPA_PATH)
		query->answer.count = min(query->answer.count, 1U);
	check_outcome(query, status, count);
	for (int i = 0; i < count; i++) {
		const struct sa_record *record = &query->answer.records[i];
		struct sa_path_rec expected, ib;

		memset(&expected, 0, sizeof(expected));
		memset(&ib, 0, sizeof(ib));
		ib.rec_type = SA_PATH_REC_TYPE_IB;
		sa_path_unpack(&ib, record->data);
		if (query->kind != OPA_PATH) {
			memcpy(&expected, &ib, sizeof(ib));
			expected.flags = record->flags;
		} else if (query->asked.base_version == OPA_MGMT_BASE_VERSION) {
			expected.rec_type = SA_PATH_REC_TYPE_OPA;
			sa_opa_path_unpack(&expected, record->data);
		} else {
			sa_convert_path_ib_to_opa(&expected, &ib);
		}
		CHECK_BYTES(&paths[i], &expected, sizeof(expected));
	}
}

static void on_guids(int status, struct ib_sa_guidinfo_rec *rec, void *context)
{
	struct query *query = context;

	check_outcome(query, status, !!rec);
	if (rec)
		CHECK_BYTES(rec, query->answer.records[0].data, sizeof(*rec));
}

/* A group asks again by itself, so only the reply to a join's first request is foreseen. */
static int on_join(int status, struct ib_sa_multicast *member)
{
	struct query *query = member->context;
	struct ib_sa_mcmember_rec expected;

	CHECK(query->open || status == -ENETRESET);
	query->open = false;
	if (!status)
		CHECK(member->rec.mgid.raw[0] == 0xff &&
		      member->rec.join_state == query->join_state);
	if (!query->due)
		return 0;

	query->due = false;
	CHECK_EQ(status, query->status);
	sa_member_unpack(&expected, query->answer.records[0].data);
	expected.join_state = query->join_state;
	if (!status)
		CHECK_BYTES(&member->rec, &expected, offsetofend(typeof(expected), proxy_join));
	return 0;
}

static int ask_path(struct query *query)
{
	struct sa_path_rec path = {
		.rec_type = query->kind == OPA_PATH ? SA_PATH_REC_TYPE_OPA : SA_PATH_REC_TYPE_IB,
		.service_id = cpu_to_be64(query - sa.queries),
		.reversible = query->kind == TWO_WAY_PATH,
	};

	return ib_sa_path_rec_get(&sa.client, &sa.port.device, 1, &path,
				  IB_SA_PATH_REC_SERVICE_ID | IB_SA_PATH_REC_DGID |
				  IB_SA_PATH_REC_REVERSIBLE, 3000, GFP_KERNEL, on_paths, query,
				  &query->handle);
}

static int ask_join(struct query *query, u8 how)
{
	struct ib_sa_mcmember_rec rec = {
		.mgid.raw = { 0xff, how >> 7 ? 0 : query - sa.queries },
		.join_state = 1 + how / NR_KINDS % 15,
	};
	struct ib_sa_multicast *member;

	query->join_state = rec.join_state;
	member = ib_sa_join_multicast(&sa.client, &sa.port.device, 1, &rec, IB_SA_MCMEMBER_REC_MGID,
				      GFP_KERNEL, on_join, query);
	query->member = IS_ERR(member) ? NULL : member;
	return PTR_ERR_OR_ZERO(member);
}

static void op_ask(u8 how)
{
	struct ib_sa_guidinfo_rec guids = {};
	struct query *query;

	if (sa.nr_queries == MAX_QUERIES)
		return;
	query = &sa.queries[sa.nr_queries++];
	query->kind = how % NR_KINDS;
	sa.starting = query;
	if (query->kind == JOIN)
		query->id = ask_join(query, how);
	else if (query->kind == GUIDS)
		query->id = ib_sa_guid_info_rec_query(&sa.client, &sa.port.device, 1, &guids, 0,
						      IB_MGMT_METHOD_GET, 3000, GFP_KERNEL,
						      on_guids, query, &query->handle);
	else
		query->id = ask_path(query);
	CHECK(query->id >= 0 || query->id == -ENOMEM || query->id == -EAGAIN);
	query->open = query->id >= 0;
	fuzz_run_work();
	sa.starting = NULL;
}

/* A reply that was foreseen has had its effect, unless there was no memory to take it in. */
static void conclude(struct query *query, unsigned int nr_refused)
{
	fuzz_run_work();
	if (!query)
		return;
	CHECK(!query->open || fuzz_nr_refused != nr_refused);
	query->due = false;
}

/* Returns the query that the reply must end, with its outcome filled in; or NULL. */
static struct query *foresee_reply(const struct ib_sa_mad *mad, unsigned int len)
{
	static const u8 sizes[NR_KINDS] = { 64, 64, 64, 72, 52 };
	const struct ib_mad_hdr *hdr = &mad->mad_hdr;

	if (hdr->base_version == 0x80 ? !sa.port.opa || len < 24 || len > 2048 :
					hdr->base_version != 1 || len != 256)
		return NULL;
	if (hdr->mgmt_class != 3 || (hdr->method < 0x80 && hdr->method != 7))
		return NULL;

	for (struct query *query = sa.queries; query < sa.queries + sa.nr_queries; query++) {
		bool sound = !hdr->status && hdr->attr_id == query->asked.attr_id &&
			     len >= 56 + sizes[query->kind];

		if (!query->open || !query->at_sa || hdr->tid != query->asked.tid)
			continue;
		if (query->kind == JOIN)
			sound &= mad->data[0] == 0xff && !(query->join_state & ~mad->data[48]);
		query->due = true;
		query->status = sound ? 0 : -EINVAL;
		query->answer = (struct sa_answer){ .count = 1 };
		memcpy(query->answer.records[0].data, mad->data, clamp((int)len - 56, 0, 72));
		return query;
	}
	return NULL;
}

/* The reply starts as an echo of a request, or with noise for a record, and is then edited. */
static void op_reply(u8 how)
{
	unsigned int nr_refused = fuzz_nr_refused, len = 256;
	static union {
		struct ib_sa_mad mad;
		u8 bytes[2100];
	} reply __aligned(8);
	struct query *query;

	reply.mad = sa.requests[(sa.nr_requests - 1 - how % 8) % NR_REQUESTS];
	reply.mad.mad_hdr.method |= IB_MGMT_METHOD_RESP;
	if (how & 8)
		memcpy(reply.mad.data + 1, fuzz_noise(fuzz_u8()), sizeof(reply.mad.data) - 1);
	if (how & 16) {
		len = fuzz_u16() % sizeof(reply.bytes);
		reply.mad.mad_hdr.base_version = sa.port.opa ? 0x80 : 1;
	}
	for (int edits = how >> 5; edits; edits--) {
		u8 at = fuzz_u8() % 128;

		reply.bytes[at] = fuzz_u8();
	}
	query = foresee_reply(&reply.mad, len);
	fuzz_port_receive(&sa.port, FUZZ_SM_LID, reply.bytes, len);
	conclude(query, nr_refused);
}

/* True if the attributes hold a path of use to the query, and nothing that spoils the reply. */
static bool foresee_paths(struct query *query, const u8 *bytes, int len)
{
	u32 wanted = IB_PATH_PRIMARY | (query->kind == TWO_WAY_PATH ? 0 : IB_PATH_OUTBOUND);
	struct sa_answer *answer = &query->answer;
	u32 flags;

	*answer = (struct sa_answer){};
	for (int at = 0, size; at < len; at += round_up(size, 4)) {
		size = len - at < 4 ? 0 : get_unaligned((u16 *)(bytes + at));
		if (size < 4 || size > len - at)
			return false;
		if ((get_unaligned((u16 *)(bytes + at + 2)) & 0x1fff) != LS_NLA_TYPE_PATH_RECORD)
			continue;
		if (size != 4 + 72)
			return false;
		flags = get_unaligned((u32 *)(bytes + at + 4));
		if (answer->count < 3 && !(wanted & ~flags)) {
			answer->records[answer->count].flags = flags;
			memcpy(answer->records[answer->count++].data, bytes + at + 12, 64);
		}
	}
	return answer->count;
}

/* The handler gets a message that ends where its header says, as the netlink core makes sure. */
static int netlink_send(unsigned int op, u16 flags, u32 seq, const void *payload, size_t len)
{
	struct nlmsghdr *nlh = fuzz_copy(fuzz_noise(0), NLMSG_HDRLEN + len);
	struct sk_buff skb = {};
	int err;

	*nlh = (struct nlmsghdr){
		NLMSG_HDRLEN + len, RDMA_NL_GET_TYPE(RDMA_NL_LS, op), flags, seq,
	};
	memcpy(nlmsg_data(nlh), payload, len);
	NETLINK_CB(&skb).sk = (struct sock *)&sa;
	err = sa.handlers[op](&skb, nlh, NULL);
	fuzz_free(nlh);
	return err;
}

/* The reply starts as up to seven path records, and is then edited and cut. */
static void op_ibacm_reply(u8 which)
{
	u8 how = fuzz_u8(), bytes[7 * 76] __aligned(4);
	struct query *query = &sa.queries[which % MAX_QUERIES];
	u16 flags = (which & 0x80 ? RDMA_NL_LS_F_ERR : 0) | (which & 0x40 ? NLM_F_REQUEST : 0);
	bool taken = query->open && query->at_ibacm && !(flags & NLM_F_REQUEST);
	int len = how % 8 * 76;

	memcpy(bytes, fuzz_noise(how), sizeof(bytes));
	for (int at = 0; at < len; at += 76) {
		*(struct nlattr *)(bytes + at) = (struct nlattr){ 76, LS_NLA_TYPE_PATH_RECORD };
		*(u32 *)(bytes + at + 4) = fuzz_u8();
	}
	for (int edits = how >> 6; edits; edits--) {
		u8 at = fuzz_u8();

		bytes[at / 8 % 7 * 76 + at % 8] = fuzz_u8();
	}
	if (how & 8)
		len = max(len - fuzz_u8(), 0);

	query->status = 0;
	query->due = taken && !flags && foresee_paths(query, bytes, len);
	CHECK_EQ(netlink_send(RDMA_NL_LS_OP_RESOLVE, flags, query->at_ibacm ? query->seq : U32_MAX,
			      bytes, len), flags & NLM_F_REQUEST ? -EPERM : 0);
	conclude(query->due ? query : NULL, fuzz_nr_refused);
	/* After a reply that is of no use, the SA is asked. */
	CHECK(!taken || !query->open || query->at_sa);
}

static void set_ibacm_timeout(const void *payload, size_t len)
{
	CHECK_EQ(netlink_send(RDMA_NL_LS_OP_SET_TIMEOUT, NLM_F_REQUEST, 0, payload, len), 0);
}

static void op_cancel(struct query *query)
{
	if (query->kind != JOIN) {
		ib_sa_cancel_query(query->id, query->handle);
	} else if (query->member) {
		ib_sa_free_multicast(query->member);
		query->member = NULL;
		query->open = false;
	}
}

static void forget_joins_requests(void)
{
	for (struct query *query = sa.queries; query < sa.queries + sa.nr_queries; query++)
		if (query->kind == JOIN)
			query->at_sa = false;
}

static void run_command(u8 op, u8 value)
{
	static const enum ib_event_type events[] = {
		IB_EVENT_SM_CHANGE, IB_EVENT_CLIENT_REREGISTER, IB_EVENT_PKEY_CHANGE,
	};
	u8 bytes[16];

	switch (op) {
	case ASK:
		op_ask(value);
		break;
	case REPLY:
		op_reply(value);
		break;
	case IBACM_REPLY:
		op_ibacm_reply(value);
		break;
	case IBACM_TIMEOUT:
		fuzz_take(bytes, value % sizeof(bytes));
		set_ibacm_timeout(bytes, value % sizeof(bytes));
		break;
	case WAIT:
		forget_joins_requests();
		fuzz_pass_ms(value * 20);
		break;
	case EVENT:
		forget_joins_requests();
		fuzz_port_event(&sa.port, events[value % ARRAY_SIZE(events)]);
		break;
	case STARVE:
		fuzz_refusals = value;
		break;
	case CANCEL:
		op_cancel(&sa.queries[value % MAX_QUERIES]);
		break;
	}
	fuzz_run_work();
}

void fuzz_run(void)
{
	static const struct {
		struct nlattr attr;
		s32 ms;
	} usual = { { sizeof(usual), LS_NLA_TYPE_TIMEOUT }, 2000 };

	memset(&sa, 0, sizeof(sa));
	sa.flags = fuzz_u8();
	sa.port.lid = 1;
	sa.port.opa = sa.flags & OPA;
	sa.port.send_slots = 2;
	sa.port.recv_slots = 2;
	sa.port.transmit = on_transmit;
	fuzz_port_open(&sa.port);
	CHECK_EQ(sa_init(), 0);
	ib_sa_register_client(&sa.client);
	set_ibacm_timeout(&usual, sizeof(usual));

	while (fuzz_left()) {
		u8 op = fuzz_u8() % NR_OPS;

		run_command(op, fuzz_u8());
	}

	for (struct query *query = sa.queries; query < sa.queries + sa.nr_queries; query++)
		if (query->kind == JOIN)
			op_cancel(query);
	sa_exit();
	for (struct query *query = sa.queries; query < sa.queries + sa.nr_queries; query++)
		CHECK(!query->open);
	ib_sa_unregister_client(&sa.client);
	fuzz_port_close(&sa.port);
	fuzz_kernel_reset();
}

void fuzz_make_seeds(void)
{
	for (int flags = 0; flags <= (OPA | IBACM); flags++) {
		for (int kind = 0; kind < NR_KINDS; kind++) {
			/* Replies that are sound, refuse, are short, and never come. */
			FUZZ_PUT(flags, ASK, kind, IBACM_REPLY, 0, 2, 2, 10, REPLY, 0,
				 ASK, kind, IBACM_REPLY, 0x81, 0, REPLY, 32, 4, 3,
				 ASK, kind, IBACM_REPLY, 2, 9, 10, 1, REPLY, 16 | 8, 0, 0, 120,
				 ASK, kind, WAIT, 255);
			fuzz_seed();
		}
	}

	/* Another attribute, and each side of the shortest reply. */
	FUZZ_PUT(OPA, ASK, PATH, REPLY, 32, 17, 0x36, ASK, GUIDS, REPLY, 16, 0, 127,
		 ASK, GUIDS, REPLY, 16, 0, 128);
	fuzz_seed();
	/* The SA says that it has Omni-Path's records. */
	FUZZ_PUT(OPA, EVENT, 0, WAIT, 51, REPLY, 32, 56 + 4, 0x80, ASK, OPA_PATH, REPLY, 8, 0);
	fuzz_seed();
	/* A membership is renewed with another MLID, and given up. */
	FUZZ_PUT(0, ASK, JOIN, REPLY, 0, EVENT, 0, REPLY, 32, 56 + 36, 0xc1, CANCEL, 0, REPLY, 0);
	fuzz_seed();
	FUZZ_PUT(IBACM, ASK, PATH, IBACM_TIMEOUT, 8, 8, 0, LS_NLA_TYPE_TIMEOUT, 0, 200, 0, 0, 0,
		 WAIT, 20, STARVE, 1, REPLY, 0, CANCEL, 0);
	fuzz_seed();
}
