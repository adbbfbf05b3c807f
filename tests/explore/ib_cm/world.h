/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A model of two hosts that run ib_cm: one connects, and the other listens.
 *
 * The table is the driver's own. The code around it is modelled, and a function here that follows
 * one of the driver's has that one's name.
 */
#ifndef EXPLORE_IB_CM_WORLD_H
#define EXPLORE_IB_CM_WORLD_H

#include "state.h"

#define MAX_IDS 4
#define MAX_MSGS 192

enum msg_type { REQ, MRA, REJ, REP, RTU, DREQ, DREP, SIDR_REQ, SIDR_REP, LAP, APR };
enum about { ABOUT_OTHER, ABOUT_REQ, ABOUT_REP };
enum reason { REASON_OTHER, REASON_STALE, REASON_WITHDRAWN, NR_REASONS };

/* IDs count from 1, as 0 means "not known". @lap stands for the transaction ID of a LAP. */
struct msg {
	u8 type;
	u8 about;
	u8 reason;
	u8 local_id;
	u8 remote_id;
	u8 lap;
};

/* A DEAD ID's destroyer waits for its handler. A FREED one's has returned. */
enum life { LIVE, DEAD, FREED };

/* How far an exchange has got, for all that its owner knows. It only goes forwards. */
enum phase { UNUSED, BEGUN, REPLIED, UP, LEAVING, OVER, OUT_OF_TIMEWAIT };

/* A name is the peer's ID, with this for a SIDR_REQ. */
#define NAME_SIDR 8

struct conn {
	u32 life : 2;
	u32 state : 4;
	u32 lap_state : 3;
	u32 remote_id : 3;
	u32 name : 4;
	u32 qp_name : 1;	/* all IDs of a host use one QP, so that they clash */
	u32 half_open : 1;
	u32 busy : 1;
	u32 unowned : 1;
	u32 clock_runs : 1;
	u32 tell_established : 1;
	u32 deferred : 1;
	u32 laps_sent : 2;
	u32 lap_heard : 2;
	u32 inbox : 8;		/* see cm_inbox_post() */

	/* The owner's view. */
	u32 phase : 3;
	u32 owes : 4;		/* the call that answers the last event, or 0 */
	u32 awaits_apr : 1;
};

struct world {
	u64 wire[MAX_MSGS / 64];
	struct conn conns[MAX_IDS];
	u32 nr_passives;
	u32 nr_tries;
};

/**
 * struct limits - The bound
 * @actives: IDs of the host that connects
 * @passives: IDs that requests can make on the other
 * @tries: REQs and SIDR_REQs that owners begin; an ID that is idle again may be reused
 * @laps: LAPs that each ID begins in a connection
 * @prune: see inert.c. It loses no behaviour, but cells that do nothing may go unreached.
 */
struct limits {
	unsigned int actives;
	unsigned int passives;
	unsigned int tries;
	unsigned int laps;
	unsigned int prune;
};

extern struct world world;
extern struct limits limits;

static inline unsigned int nr_ids(void)
{
	return limits.actives + world.nr_passives;
}

static inline struct conn *conn_of(unsigned int id)
{
	return &world.conns[id - 1];
}

static inline unsigned int id_of(const struct conn *conn)
{
	return conn - world.conns + 1;
}

static inline bool is_passive(const struct conn *conn)
{
	return id_of(conn) > limits.actives;
}

static inline bool cm_is_withdrawal(const struct msg *msg)
{
	return msg->type == REJ && msg->reason == REASON_WITHDRAWN;
}

static inline bool cm_lap_is_out(const struct conn *conn)
{
	return conn->lap_state == IB_CM_LAP_SENT || conn->lap_state == IB_CM_MRA_LAP_RCVD;
}

/* conn.c */
struct cm_step cm_conn_peek(const struct conn *conn, enum cm_event event);
struct cm_step cm_conn_step(struct conn *conn, enum cm_event event);
struct msg cm_compose(const struct conn *conn, enum cm_reply reply);
void cm_send(struct conn *conn, enum cm_event event, struct msg msg);
void cm_conn_close(struct conn *conn, bool quietly);
void cm_conn_dispose(struct conn *conn);
void cm_worker_leave(struct conn *conn, bool destroy, bool quietly);
void list_unreached(void);

/* inert.c */
bool msg_is_inert(const struct msg *msg);

/* owner.c */
void owner_hear(struct conn *conn, enum ib_cm_event_type event);
void owner_call(struct conn *conn);
void owner_return(struct conn *conn);

/* receive.c */
bool cm_is_from_peer(const struct conn *conn, const struct msg *msg);
enum cm_event cm_event_of(const struct conn *conn, const struct msg *msg);
void cm_dispatch(const struct msg *msg);
void cm_receive(struct conn *conn, const struct msg *msg);
void cm_request_offer(struct conn *conn);

/* wire.c. Messages are numbered from 1, in the order in which the search first meets them. */
unsigned int msg_number(const struct msg *msg);
const struct msg *msg_of(unsigned int number);
const char *msg_text(const struct msg *msg);
void wire_send(struct msg msg);
const struct msg *wire_choose(void);
void wire_tidy(void);

#endif
