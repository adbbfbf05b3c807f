/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A model of two hosts that run iw_cxgb3, each with its card: one connects, and the other listens.
 *
 * The table is the driver's own. The code around it is modelled, and a function here that follows
 * one of the driver's has that one's name.
 */
#ifndef EXPLORE_IW_CXGB3_WORLD_H
#define EXPLORE_IW_CXGB3_WORLD_H

#include "engine.h"
#include "state.h"

/* What a card tells its host. */
enum cpl {
	NO_CPL,
	PASS_ACCEPT_REQ,
	ACT_ESTABLISH,
	ACT_OPEN_RPL,
	/* The rest name a TID that the host has. */
	PASS_ESTABLISH,
	RX_PART,	/* of an MPA frame */
	RX_FRAME,	/* or the rest of one */
	RX_REFUSAL,	/* the same, with the reject bit */
	RX_JUNK,
	TX_DMA_ACK,
	PEER_CLOSE,
	CLOSE_CON_RPL,
	ABORT_REQ_RSS,
	ABORT_RPL_RSS,
	NR_CPLS
};

/* What a host asks of its card. */
enum request {
	ACT_OPEN_REQ,
	PASS_ACCEPT_RPL,
	TX_PART,
	TX_FRAME,
	TX_REFUSAL,
	RDMA_INIT,
	RDMA_INIT_ACKED,	/* one that names receives, and so gets a TX_DMA_ACK */
	CLOSE_CON_REQ,
	ABORT_REQ,
	ABORT_RPL,
	TID_RELEASE,
};

enum tcp { TCP_NONE, TCP_CONNECTING, TCP_HELD, TCP_ACCEPTING, TCP_OPEN, TCP_ENDED };

struct card {
	u64 queue;		/* of &enum cpl, four bits each, the oldest lowest */
	u32 tcp : 3;
	u32 sent : 7;		/* the segments that it has put on the wire */
	u32 received : 2;	/* nothing, a part of the frame, all of it, or more */
	u32 tid_given : 1;
	u32 rdma : 1;
	u32 host_closed : 1;
	u32 host_aborted : 1;
	u32 peer_closed : 1;
	u32 close_replied : 1;
	u32 acks_owed : 2;
	u32 replies_owed : 2;
	u32 notices_owed : 2;
	u32 noticed : 1;	/* it has sent an ABORT_REQ_RSS */
	u32 answered : 1;
};

struct conn {
	u32 exists : 1;
	u32 state : 5;
	u32 stray : 1;
	u32 revision_1 : 1;
	u32 atid : 1;
	u32 tid : 1;
	u32 id : 1;
	u32 qp : 1;
	u32 had_qp : 1;
	u32 started : 1;
	u32 up : 1;
	u32 failed : 1;		/* its status is not 0 */
	u32 fall_back : 1;
	u32 frame_begun : 1;
	u32 rejecting : 1;
	u32 peer_closed : 1;
	u32 close_confirmed : 1;
	u32 close_sent : 1;
	u32 abort_sent : 1;
	u32 answer_sent : 1;
	u32 acks_due : 2;
	u32 peer_aborts : 2;
};

/* What iw_cm has been told. */
enum phase { UNUSED, WAITING, UP, DISCONNECTED, OVER };
enum news { NEWS_UP, NEWS_FAILED, NEWS_DISCONNECT, NEWS_CLOSE };

struct host {
	struct card card;
	struct conn conn;
	u32 phase : 3;
	u32 id_refs : 2;
	u32 used : 1;		/* it has had its connect, or its SYN */
	u32 closed : 1;		/* no connection can start any more */
	u32 gave_up : 1;	/* on its card, whose rules it then cannot keep */
	u32 forgotten : 1;	/* see part() */
};

struct world {
	struct host initiator;
	struct host responder;
};

/**
 * struct limits - The bound
 * @any_peer: the peer is any program with a TCP socket, and not this driver
 * @any_card: the card sends any message at any time, but gives out each TID once
 */
struct limits {
	unsigned int any_peer;
	unsigned int any_card;
};

extern struct world world;
extern struct limits limits;

static inline bool is_initiator(const struct host *host)
{
	return host == &world.initiator;
}

static inline struct host *peer_of(const struct host *host)
{
	return is_initiator(host) ? &world.responder : &world.initiator;
}

static inline const char *name_of(const struct host *host)
{
	return is_initiator(host) ? "initiator" : "responder";
}

/* card.c */
const char *cpl_name(enum cpl cpl);
enum cpl card_take(struct host *host);
enum cpl card_make_up(struct host *host);
void card_request(struct host *host, enum request request);
void card_move(struct host *host);

/* conn.c */
bool t3_call_dial(struct host *host, bool revision_1);
void t3_call_accept(struct host *host);
void t3_call_reject(struct host *host);
void t3_receive(struct host *host, enum cpl cpl);
void t3_conn_retire(struct host *host);

/* step.c */
void t3_conn_step(struct host *host, enum t3_cm_event event);
void t3_conn_read(struct host *host, enum cpl data);
void list_unreached(void);

/* tell.c */
void t3_call_bind(struct host *host);
void id_put(struct host *host);
enum t3_cm_event t3_tell_up(struct host *host);
void t3_tell_peer_closed(struct host *host);
void t3_tell_failed(struct host *host);
void t3_tell_end(struct host *host);

#endif
