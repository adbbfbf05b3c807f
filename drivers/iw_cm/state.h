/* SPDX-License-Identifier: GPL-2.0 */
/* The life of an iWARP CM ID, as a table. */
#ifndef IW_CM_STATE_H
#define IW_CM_STATE_H

#include <linux/bits.h>
#include <linux/types.h>

enum iwcm_state {
	IWCM_IDLE,		/* new, or its listen or connect failed at once */
	IWCM_LISTENING,
	IWCM_CONNECTING,	/* the driver owes a CONNECT_REPLY */
	IWCM_REQUESTED,		/* made for a peer's request, which awaits an answer */
	IWCM_ACCEPTING,		/* the driver owes an ESTABLISHED */
	IWCM_ESTABLISHED,
	IWCM_CLOSING,		/* one side has disconnected; the driver owes a CLOSE */
	IWCM_CLOSED,		/* its one connection is over, or never came about */
	IWCM_DESTROYED,		/* its owner is done; the driver may still hold it */
	IWCM_NR_STATES
};

enum iwcm_input {
	/* What the owner calls. */
	IWCM_LISTEN,
	IWCM_CONNECT,
	IWCM_ACCEPT,
	IWCM_REJECT,
	IWCM_DISCONNECT,
	IWCM_DESTROY,
	IWCM_QP_ATTR,
	/* What this module does: makes a request's ID, or backs out of a call. */
	IWCM_OFFER,
	IWCM_CALL_FAILED,
	/* What the driver reports. A CONNECT_REPLY is ACCEPTED or REFUSED, by its status. */
	IWCM_RX_REQUEST,
	IWCM_RX_ACCEPTED,
	IWCM_RX_REFUSED,
	IWCM_RX_ESTABLISHED,
	IWCM_RX_DISCONNECT,
	IWCM_RX_CLOSE,
	IWCM_NR_INPUTS
};

enum iwcm_effect {
	IWCM_FX_WAIT		= BIT(0),	/* sleep until the state changes, and try again */
	IWCM_FX_QUEUE_REQUEST	= BIT(1),	/* make an ID, and queue it for the listener */
	IWCM_FX_TELL_OUTCOME	= BIT(2),	/* tell the owner how connect or accept went */
	IWCM_FX_TELL_RESET	= BIT(3),	/* tell it that connect ended in a reset */
	IWCM_FX_TELL_CLOSE	= BIT(4),	/* tell it that the connection is over */
	IWCM_FX_CLOSE_QP	= BIT(5),	/* close the connection as the owner asks */
	IWCM_FX_ABORT_QP	= BIT(6),	/* reset the connection */
	IWCM_FX_UNLISTEN	= BIT(7),	/* have the driver stop listening */
	IWCM_FX_REJECT		= BIT(8),	/* have the driver reject the request */
	IWCM_FX_RELEASE		= BIT(9),	/* give up the QP, the port and the queue */
};

/**
 * struct iwcm_rule - What an input does in a state
 * @legal: false if it is refused, and changes nothing
 * @next: the new state
 * @effects: the &enum iwcm_effect bits that the caller must carry out
 */
struct iwcm_rule {
	bool legal;
	enum iwcm_state next;
	unsigned int effects;
};

const struct iwcm_rule *iwcm_rule(enum iwcm_state state, enum iwcm_input input);
const char *iwcm_state_name(enum iwcm_state state);
const char *iwcm_input_name(enum iwcm_input input);

#endif
