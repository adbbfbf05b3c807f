// SPDX-License-Identifier: GPL-2.0
/*
 * A card, with the rules of tests/fabric/t3/offload/, and the wire between two of them.
 *
 * A segment that was ever sent may arrive at any time, or never. TCP takes only the one that is
 * next, so a repeated or early one does nothing. A card may lose its connection at any time, which
 * covers each RST and each of TCP's own time-outs.
 *
 * Messages reach the host in order and once, after any delay. Requests are carried out at once:
 * the host cannot tell a slow request from a slow answer.
 */
#include "world.h"

enum segment { SYN, HANDSHAKE_ACK, PART, FRAME, REFUSAL, FIN, FIN_ACK };
enum { GOT_NOTHING, GOT_PART, GOT_FRAME, GOT_JUNK };

const char *cpl_name(enum cpl cpl)
{
	static const char *const names[NR_CPLS] = {
		"nothing", "PASS_ACCEPT_REQ", "ACT_ESTABLISH", "ACT_OPEN_RPL", "PASS_ESTABLISH",
		"a part of an MPA frame", "an MPA frame", "an MPA frame that rejects",
		"stray bytes", "TX_DMA_ACK", "PEER_CLOSE", "CLOSE_CON_RPL", "ABORT_REQ_RSS",
		"ABORT_RPL_RSS",
	};

	return names[cpl];
}

static void card_tell(struct host *host, enum cpl cpl)
{
	unsigned int at = 0;

	say("%s's card reports %s", name_of(host), cpl_name(cpl));
	if (host->card.queue >> 60)
		die("a card's queue is full");
	while (host->card.queue >> at)
		at += 4;
	host->card.queue |= (u64)cpl << at;
}

enum cpl card_take(struct host *host)
{
	enum cpl cpl = host->card.queue & 15;

	host->card.queue >>= 4;
	return cpl;
}

/* For a card that keeps no rules. A second message that brings a TID would mean a second TID. */
enum cpl card_make_up(struct host *host)
{
	enum cpl cpl = choose(NR_CPLS);
	struct card *card = &host->card;

	if (cpl != PASS_ACCEPT_REQ && cpl != ACT_ESTABLISH)
		return cpl;
	if (cpl == ACT_ESTABLISH ? card->tcp != TCP_CONNECTING : is_initiator(host) || host->used)
		return NO_CPL;
	card->tcp = TCP_OPEN;
	card->tid_given = true;
	host->used = true;
	return cpl;
}

static void wire_send(struct host *host, enum segment segment)
{
	if (!peer_of(host)->forgotten)
		host->card.sent |= BIT(segment);
}

static bool wire_has(const struct host *host, enum segment segment)
{
	return limits.any_peer || peer_of(host)->card.sent & BIT(segment);
}

static void card_end(struct card *card)
{
	card->tcp = TCP_ENDED;
	card->acks_owed = 0;
}

static void card_insist(const struct host *host, bool kept, const char *complaint)
{
	if (!kept && !host->gave_up && !limits.any_card)
		violate(CONTRACT, complaint);
}

static void card_send(struct host *host, enum request request)
{
	static const enum segment segments[] = {
		[TX_PART] = PART, [TX_FRAME] = FRAME, [TX_REFUSAL] = REFUSAL, [CLOSE_CON_REQ] = FIN,
	};
	struct card *card = &host->card;

	card_insist(host, card->tcp >= TCP_OPEN, "the connection has not been established");
	card_insist(host, !card->host_closed && !card->host_aborted,
		    "the request follows a CLOSE_CON_REQ or an ABORT_REQ");
	card->host_closed |= request == CLOSE_CON_REQ;
	if (card->tcp != TCP_OPEN)
		return;
	if (request == RDMA_INIT || request == RDMA_INIT_ACKED)
		card->rdma = true;
	else
		wire_send(host, segments[request]);
	if (request == TX_FRAME || request == TX_REFUSAL || request == RDMA_INIT_ACKED)
		card->acks_owed++;
}

/* An abort gets one reply or two, and may get none if the connection has closed in order. */
static void card_abort(struct host *host)
{
	struct card *card = &host->card;

	card_insist(host, !card->host_aborted, "the connection is aborted twice");
	card->host_aborted = true;
	card->replies_owed = card->peer_closed && card->close_replied ? choose(3) : 1 + choose(2);
	card_end(card);
}

/* What is still on its way finds no client, and cxgb3 then answers an ABORT_REQ_RSS itself. */
static void card_release(struct host *host)
{
	struct card *card = &host->card;

	if (!card->tid_given)
		violate(RELEASE, "the TID is released twice");
	card_insist(host, card->tcp != TCP_ACCEPTING && card->tcp != TCP_OPEN,
		    "the TID of an open connection is released");
	while (card->queue)
		card->answered |= card_take(host) == ABORT_REQ_RSS;
	if (card->noticed && !card->answered)
		violate(RELEASE, "the card keeps the TID, as its ABORT_REQ_RSS is never answered");
	*card = (struct card){ .tcp = TCP_ENDED, .sent = card->sent };
}

void card_request(struct host *host, enum request request)
{
	static const char *const names[] = {
		"ACT_OPEN_REQ", "PASS_ACCEPT_RPL", "a part of its MPA frame", "its MPA frame",
		"an MPA frame that rejects", "RDMA_INIT", "RDMA_INIT with receives",
		"CLOSE_CON_REQ", "ABORT_REQ", "ABORT_RPL", "TID_RELEASE",
	};
	struct card *card = &host->card;

	say("sends %s", names[request]);
	if (request == ACT_OPEN_REQ) {
		card_insist(host, card->tcp == TCP_NONE, "the connection is opened twice");
		card->tcp = TCP_CONNECTING;
		wire_send(host, SYN);
	} else if (request == TID_RELEASE) {
		card_release(host);
	} else if (!card->tid_given) {
		violate(AFTER_DESTROY, "the request names a TID that the host does not hold");
	} else if (limits.any_card) {
		return;
	} else if (request == PASS_ACCEPT_RPL) {
		card_insist(host, card->tcp == TCP_HELD || card->tcp == TCP_ENDED,
			    "no SYN waits for an answer");
		if (card->tcp == TCP_HELD) {
			card->tcp = TCP_ACCEPTING;
			wire_send(host, SYN);
		}
	} else if (request == ABORT_REQ) {
		card_abort(host);
	} else if (request == ABORT_RPL) {
		card_insist(host, card->noticed, "no ABORT_REQ_RSS waits for an answer");
		card->answered = true;
	} else {
		card_send(host, request);
	}
}

static void card_receive_data(struct host *host)
{
	struct card *card = &host->card;
	enum segment segment = PART + choose(3);

	if (card->received < GOT_FRAME && segment != PART && wire_has(host, segment)) {
		card->received = GOT_FRAME;
		card_tell(host, segment == FRAME ? RX_FRAME : RX_REFUSAL);
	} else if (card->received == GOT_NOTHING && segment == PART &&
		   (wire_has(host, PART) || wire_has(host, FRAME) || wire_has(host, REFUSAL))) {
		card->received = GOT_PART;
		card_tell(host, RX_PART);
	} else if (card->received == GOT_FRAME && segment == PART && !card->rdma) {
		/* Such as an FPDU that comes before our RDMA_INIT. */
		card->received = GOT_JUNK;
		card_tell(host, RX_JUNK);
	}
}

static bool card_has_all_data(const struct host *host)
{
	return limits.any_peer || host->card.received >= GOT_FRAME ||
	       !(wire_has(host, FRAME) || wire_has(host, REFUSAL));
}

static void card_move_open(struct host *host)
{
	struct card *card = &host->card;

	switch (choose(4)) {
	case 0:
		if (!card->peer_closed)
			card_receive_data(host);
		break;
	case 1:
		if (!card->acks_owed)
			break;
		card->acks_owed--;
		card_tell(host, TX_DMA_ACK);
		break;
	case 2:
		if (card->peer_closed || !wire_has(host, FIN) || !card_has_all_data(host))
			break;
		card->peer_closed = true;
		wire_send(host, FIN_ACK);
		card_tell(host, PEER_CLOSE);
		break;
	case 3:
		if (!card->host_closed || card->close_replied || !wire_has(host, FIN_ACK))
			break;
		card->close_replied = true;
		card_tell(host, CLOSE_CON_RPL);
	}
	if (card->peer_closed && card->close_replied)
		card_end(card);
}

/* The notices of a reset and the replies to an abort may mix in any way. */
static void card_move_ended(struct host *host)
{
	struct card *card = &host->card;
	bool notice = maybe();

	if (notice && card->notices_owed) {
		card->notices_owed--;
		card->noticed = true;
		card_tell(host, ABORT_REQ_RSS);
	} else if (!notice && card->replies_owed) {
		card->replies_owed--;
		card_tell(host, ABORT_RPL_RSS);
	}
}

void card_move(struct host *host)
{
	struct card *card = &host->card;

	if (card->tcp != TCP_NONE && card->tcp != TCP_ENDED && maybe()) {
		say("%s's card gets a RST, or times out", name_of(host));
		if (card->tcp == TCP_CONNECTING)
			card_tell(host, ACT_OPEN_RPL);
		else
			card->notices_owed = 1 + maybe();
		card_end(card);
	} else if (card->tcp == TCP_NONE && !is_initiator(host) && wire_has(host, SYN)) {
		card->tcp = TCP_HELD;
		card->tid_given = true;
		card_tell(host, PASS_ACCEPT_REQ);
	} else if (card->tcp == TCP_CONNECTING && wire_has(host, SYN)) {
		card->tcp = TCP_OPEN;
		card->tid_given = true;
		wire_send(host, HANDSHAKE_ACK);
		card_tell(host, ACT_ESTABLISH);
	} else if (card->tcp == TCP_ACCEPTING && wire_has(host, HANDSHAKE_ACK)) {
		card->tcp = TCP_OPEN;
		card_tell(host, PASS_ESTABLISH);
	} else if (card->tcp == TCP_OPEN) {
		card_move_open(host);
	} else if (card->tcp == TCP_ENDED) {
		card_move_ended(host);
	}
}
