// SPDX-License-Identifier: GPL-2.0
/*
 * The commands of /dev/infiniband/ucmN: two files on the adapter and one on rxe. Some service IDs
 * are rdma_cm's, so each interface gets requests from the other.
 */
#include "calls.h"
#include <rdma/rdma_user_cm.h>
#include "../../../../include/uapi/verbena/ib_user_cm.h"

enum stage {
	NEW = 1 << 0, ASKING = 1 << 1, ASKED = 1 << 2, REPLIED = 1 << 3, ANSWERED = 1 << 4,
	CONNECTED = 1 << 5, OFFERED_PATH = 1 << 6, MIGRATING = 1 << 7, CLOSING = 1 << 8,
	LOOKED_UP = 1 << 9, LISTENING = 1 << 10, OVER = 1 << 11,
};

#define EVENT(event, ...) \
	[IB_UCM_##event] = { .name = #event, __VA_ARGS__ }

static struct kind events[] = {
	EVENT(REQ_RECEIVED), EVENT(REP_RECEIVED), EVENT(RTU_RECEIVED), EVENT(USER_ESTABLISHED),
	EVENT(DREQ_RECEIVED), EVENT(DREP_RECEIVED), EVENT(MRA_RECEIVED), EVENT(REJ_RECEIVED),
	EVENT(LAP_RECEIVED), EVENT(APR_RECEIVED), EVENT(SIDR_REQ_RECEIVED),
	EVENT(SIDR_REP_RECEIVED), EVENT(REQ_ERROR),
	EVENT(REP_ERROR, .optional = true), EVENT(DREQ_ERROR, .optional = true),
	EVENT(LAP_ERROR, .optional = true), EVENT(SIDR_REQ_ERROR, .optional = true),
	EVENT(TIMEWAIT_EXIT, .optional = true),
};

static struct pool pool = {
	.paths = { "/dev/infiniband/ucm0", "/dev/infiniband/ucm0", "/dev/infiniband/ucm1" },
};

/* Private data and additional information, of any length that can be sent. */
static __thread uint8_t bytes[256];

#define SEND(file, code, args, out) \
	command(pool.fds[file], IB_USER_CM_CMD_##code, &(args), sizeof(args), out)

/* Sends the caller's "args" for an ID in one of @stages, which then is in stage @next. */
#define SEND_FOR_ID(stages, code, out, next) \
	send_for_id(stages, IB_USER_CM_CMD_##code, &args, sizeof(args), &args.id, out, next)

static int send_for_id(unsigned int stages, uint32_t code, void *args, size_t in, uint32_t *id,
		       size_t out, enum stage next)
{
	struct slot *slot = pool_pick(&pool, stages);
	int err;

	if (!slot)
		return SKIPPED;
	*id = vary(slot->number);
	err = command(pool.fds[slot->file], code, args, in, out);
	if (!err)
		slot_advance(slot, next);
	else if (next && (slot->stage & stages) && one_in(3))
		slot_advance(slot, OVER);
	return err;
}

static uint64_t some_service(void)
{
	uint32_t space = one_of(RDMA_PS_TCP, RDMA_PS_UDP, RDMA_PS_IB);

	return htobe64(one_in(6) ? space << 16 | some_port() : 0x20 + below(2));
}

/* Often with the header that rdma_cm looks for: IP version, port, source and destination. */
static uint64_t some_data(void)
{
	union address address;

	fill_randomly(bytes, 40);
	if (!one_in(4)) {
		bytes[0] = vary(0);
		bytes[1] = one_of(0x40, 0x40, 0x40, 0x60, 0);
		for (int at = 16; at <= 32; at += 16) {
			place_address(&address, one_in(4) ? below(NR_PLACES) : AT_IPOIB, 0, 0);
			memcpy(bytes + at, &address.in.sin_addr, 4);
		}
	}
	return vary_pointer(bytes);
}

static struct ib_user_path_rec some_path(void)
{
	return one_in(4) ? path_between(AT_GID_2, AT_GID_1) : path_between(AT_GID_1, AT_GID_2);
}

/* Now and then one that is in use, which makes a connection stale. */
static uint32_t some_qp(void)
{
	return vary(0x100000 + below(one_in(20) ? 2 : 0xe00000));
}

static int create_id(unsigned int stages)
{
	struct slot *slot = pool_pin_empty(&pool, one_in(10) ? 2 : below(2));
	struct ib_ucm_create_id_resp resp;
	struct ib_ucm_create_id args = { .uid = vary(1), .response = vary_pointer(&resp) };
	int err;

	if (!slot)
		return SKIPPED;
	err = SEND(slot->file, CREATE_ID, args, sizeof(resp));
	if (!err) {
		slot->number = resp.id;
		slot->stage = NEW;
	}
	pool_unpin(&pool, slot);
	return err;
}

static int destroy_number(unsigned int file, uint32_t number)
{
	struct ib_ucm_destroy_id_resp resp;
	struct ib_ucm_destroy_id args = { vary_pointer(&resp), vary(number), vary(0) };

	return SEND(file, DESTROY_ID, args, sizeof(resp));
}

static int destroy_id(unsigned int stages)
{
	return pool_destroy(&pool, stages, destroy_number, ENOENT);
}

static int attr_id(unsigned int stages)
{
	struct ib_ucm_attr_id_resp resp;
	struct ib_ucm_attr_id args = { .response = vary_pointer(&resp) };

	return SEND_FOR_ID(stages, ATTR_ID, sizeof(resp), 0);
}

static int listen_on(unsigned int stages)
{
	struct ib_ucm_listen args = { .service_id = some_service() };

	if (one_in(6))
		args.service_mask = htobe64(UINT64_MAX << below(8));
	return SEND_FOR_ID(stages, LISTEN, 0, LISTENING);
}

static int notify(unsigned int stages)
{
	struct ib_ucm_notify args = {
		.event = vary(stages & REPLIED ? IBV_EVENT_COMM_EST : IBV_EVENT_PATH_MIG),
	};

	return SEND_FOR_ID(stages, NOTIFY, 0, 0);
}

static int init_qp_attr(unsigned int stages)
{
	struct ib_uverbs_qp_attr resp;
	struct ib_ucm_init_qp_attr args = {
		.response = vary_pointer(&resp), .qp_state = vary(IBV_QPS_INIT + below(3)),
	};

	return SEND_FOR_ID(stages, INIT_QP_ATTR, sizeof(resp), 0);
}

/* Some peers are given 4 ms, so that resends and time-outs race with everything else. */
static int send_req(unsigned int stages)
{
	struct ib_user_path_rec primary = some_path(), alternate = some_path();
	uint8_t timeout = one_in(5) ? 10 : 19;
	struct ib_ucm_req args = {
		.qpn = some_qp(),
		.qp_type = vary(one_of(IBV_QPT_RC, IBV_QPT_RC, IBV_QPT_UC)),
		.psn = below(UINT32_MAX),
		.sid = some_service(),
		.data = some_data(),
		.primary_path = vary_pointer(&primary),
		.alternate_path = one_in(2) ? vary_pointer(&alternate) : 0,
		.len = vary(36 + below(57)),
		.responder_resources = vary(1),
		.initiator_depth = vary(1),
		.remote_cm_response_timeout = vary(timeout),
		.local_cm_response_timeout = vary(timeout),
		.retry_count = vary(7),
		.max_cm_retries = vary(below(4)),
	};

	return SEND_FOR_ID(stages, SEND_REQ, 0, ASKING);
}

static int send_rep(unsigned int stages)
{
	struct ib_ucm_rep args = {
		.uid = vary(1),
		.data = some_data(),
		.qpn = some_qp(),
		.len = vary(below(197)),
		.responder_resources = vary(1),
		.initiator_depth = vary(1),
		.failover_accepted = vary(0),
		.rnr_retry_count = vary(7),
	};

	return SEND_FOR_ID(stages, SEND_REP, 0, REPLIED);
}

static struct ib_ucm_private_data plain(void)
{
	return (struct ib_ucm_private_data){ .data = some_data(), .len = vary(below(221)) };
}

static int send_rtu(unsigned int stages)
{
	struct ib_ucm_private_data args = plain();

	return SEND_FOR_ID(stages, SEND_RTU, 0, CONNECTED);
}

static int send_dreq(unsigned int stages)
{
	struct ib_ucm_private_data args = plain();

	return SEND_FOR_ID(stages, SEND_DREQ, 0, MIGRATING);
}

static int send_drep(unsigned int stages)
{
	struct ib_ucm_private_data args = plain();

	return SEND_FOR_ID(stages, SEND_DREP, 0, OVER);
}

static struct ib_ucm_info verdict(uint32_t status)
{
	return (struct ib_ucm_info){
		.status = vary(status),
		.info = vary_pointer(bytes),
		.data = some_data(),
		.info_len = vary(below(73)),
		.data_len = vary(below(149)),
	};
}

static int send_rej(unsigned int stages)
{
	struct ib_ucm_info args = verdict(1 + below(33));

	return SEND_FOR_ID(stages, SEND_REJ, 0, OVER);
}

static int send_apr(unsigned int stages)
{
	struct ib_ucm_info args = verdict(one_in(3) ? below(14) : 0);

	return SEND_FOR_ID(stages, SEND_APR, 0, MIGRATING);
}

static int send_mra(unsigned int stages)
{
	struct ib_ucm_mra args = {
		.data = some_data(), .len = vary(below(223)), .timeout = vary(one_of(8, 18, 0x92)),
	};

	return SEND_FOR_ID(stages, SEND_MRA, 0, 0);
}

static int send_lap(unsigned int stages)
{
	struct ib_user_path_rec path = some_path();
	struct ib_ucm_lap args = {
		.path = vary_pointer(&path), .data = some_data(), .len = vary(below(169)),
	};

	return SEND_FOR_ID(stages, SEND_LAP, 0, 0);
}

static int send_sidr_req(unsigned int stages)
{
	struct ib_user_path_rec path = some_path();
	struct ib_ucm_sidr_req args = {
		.timeout = vary(one_of(4, 2000)),
		.sid = some_service(),
		.data = some_data(),
		.path = vary_pointer(&path),
		.len = vary(36 + below(181)),
		.max_cm_retries = vary(below(4)),
	};

	return SEND_FOR_ID(stages, SEND_SIDR_REQ, 0, ASKING);
}

static int send_sidr_rep(unsigned int stages)
{
	struct ib_ucm_sidr_rep args = {
		.qpn = some_qp(),
		.qkey = vary(0x01234567),
		.status = vary(one_in(3) ? below(6) : 0),
		.info = vary_pointer(bytes),
		.data = some_data(),
		.info_len = vary(below(73)),
		.data_len = vary(below(137)),
	};

	return SEND_FOR_ID(stages, SEND_SIDR_REP, 0, OVER);
}

static void take_event(unsigned int file, const struct ib_ucm_event_resp *resp)
{
	static const enum stage leads_to[COUNT_OF(events)] = {
		[IB_UCM_REQ_RECEIVED] = ASKED, [IB_UCM_SIDR_REQ_RECEIVED] = LOOKED_UP,
		[IB_UCM_MRA_RECEIVED] = ASKING, [IB_UCM_REP_RECEIVED] = ANSWERED,
		[IB_UCM_RTU_RECEIVED] = CONNECTED, [IB_UCM_USER_ESTABLISHED] = CONNECTED,
		[IB_UCM_LAP_RECEIVED] = OFFERED_PATH, [IB_UCM_APR_RECEIVED] = MIGRATING,
		[IB_UCM_DREQ_RECEIVED] = CLOSING,
	};
	struct slot *slot;

	if (resp->event >= COUNT_OF(events))
		errx(1, "ib_ucm gave event %u", resp->event);
	tally(&events[resp->event], 0);
	if (resp->event != IB_UCM_REQ_RECEIVED && resp->event != IB_UCM_SIDR_REQ_RECEIVED) {
		slot = pool_lookup(&pool, file, resp->id);
		if (slot)
			slot_advance(slot, leads_to[resp->event] ?: OVER);
		return;
	}

	slot = pool_pin_empty(&pool, file);
	if (!slot) {
		destroy_number(file, resp->id);
		return;
	}
	slot->number = resp->id;
	slot->stage = leads_to[resp->event];
	pool_unpin(&pool, slot);
}

static int get_event(unsigned int stages)
{
	unsigned int file = one_in(10) ? 2 : below(2);
	struct ib_ucm_event_resp resp;
	uint8_t data[256], info[256];
	struct ib_ucm_event_get args = {
		.response = vary_pointer(&resp),
		.data = vary_pointer(data),
		.info = vary_pointer(info),
		.data_len = vary(224),
		.info_len = vary(72),
	};
	int err = SEND(file, EVENT, args, sizeof(resp));

	if (!err)
		take_event(file, &resp);
	return err;
}

static int reopen(unsigned int stages)
{
	return pool_reopen(&pool);
}

static void start(void)
{
	pool_open(&pool);
}

static void finish(void)
{
	pool_close(&pool);
}

static struct call calls[] = {
	CALL("CREATE_ID", 45, create_id, 0),
	CALL("DESTROY_ID, at the end", 70, destroy_id, OVER),
	CALL("DESTROY_ID, at any time", 10, destroy_id, ANY_STAGE),
	CALL("ATTR_ID", 5, attr_id, ANY_STAGE),
	CALL("LISTEN", 14, listen_on, NEW),
	CALL("NOTIFY, established", 10, notify, REPLIED),
	CALL("NOTIFY, migrated", 12, notify, CONNECTED | MIGRATING),
	CALL("INIT_QP_ATTR", 8, init_qp_attr, ~NEW),
	CALL("SEND_REQ", 55, send_req, NEW),
	CALL("SEND_REP", 60, send_rep, ASKED),
	CALL("SEND_RTU", 50, send_rtu, ANSWERED),
	CALL("SEND_DREQ", 12, send_dreq, CONNECTED | MIGRATING),
	CALL("SEND_DREP", 40, send_drep, CLOSING),
	CALL("SEND_REJ", 6, send_rej, ASKING | ASKED | REPLIED | ANSWERED),
	CALL("SEND_MRA", 14, send_mra, ASKED | ANSWERED | OFFERED_PATH),
	CALL("SEND_LAP", 25, send_lap, CONNECTED),
	CALL("SEND_APR", 45, send_apr, OFFERED_PATH),
	CALL("SEND_SIDR_REQ", 12, send_sidr_req, NEW),
	CALL("SEND_SIDR_REP", 35, send_sidr_rep, LOOKED_UP),
	CALL("EVENT", 170, get_event, 0),
	CALL("close", 1, reopen, 0),
};

const struct target ib_ucm = {
	"ib_ucm", calls, COUNT_OF(calls), events, COUNT_OF(events), start, NULL, finish,
};
