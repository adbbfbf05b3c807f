// SPDX-License-Identifier: GPL-2.0
/*
 * What each call and each driver event does to an ID. MPA itself is the driver's business.
 *
 * An event moves the state when the driver reports it, not when the owner hears of it. So no call
 * ever waits for a callback to run, and no path through the table queues more than one outcome
 * and one close.
 */
#include "state.h"

#define GO(state, fx) { .legal = true, .next = IWCM_##state, .effects = (fx) }

static const struct iwcm_rule iwcm_rules[IWCM_NR_INPUTS][IWCM_NR_STATES] = {
	[IWCM_LISTEN] = {
		[IWCM_IDLE]		= GO(LISTENING, 0),
	},
	[IWCM_CONNECT] = {
		[IWCM_IDLE]		= GO(CONNECTING, 0),
	},
	[IWCM_OFFER] = {
		[IWCM_IDLE]		= GO(REQUESTED, 0),
	},
	[IWCM_ACCEPT] = {
		[IWCM_REQUESTED]	= GO(ACCEPTING, 0),
	},
	[IWCM_REJECT] = {
		[IWCM_REQUESTED]	= GO(CLOSED, IWCM_FX_REJECT),
	},
	[IWCM_DISCONNECT] = {
		[IWCM_ESTABLISHED]	= GO(CLOSING, IWCM_FX_CLOSE_QP),
		/* Drivers have no way to call off a handshake. */
		[IWCM_CONNECTING]	= GO(CONNECTING, IWCM_FX_WAIT),
		[IWCM_ACCEPTING]	= GO(ACCEPTING, IWCM_FX_WAIT),
		/* The peer closed first, or there never was a connection. */
		[IWCM_CLOSING]		= GO(CLOSING, 0),
		[IWCM_CLOSED]		= GO(CLOSED, 0),
		[IWCM_IDLE]		= GO(IDLE, 0),
		[IWCM_REQUESTED]	= GO(REQUESTED, 0),
	},
	[IWCM_DESTROY] = {
		[IWCM_IDLE]		= GO(DESTROYED, IWCM_FX_RELEASE),
		[IWCM_LISTENING]	= GO(DESTROYED, IWCM_FX_UNLISTEN | IWCM_FX_RELEASE),
		[IWCM_REQUESTED]	= GO(DESTROYED, IWCM_FX_REJECT | IWCM_FX_RELEASE),
		[IWCM_ESTABLISHED]	= GO(DESTROYED, IWCM_FX_ABORT_QP | IWCM_FX_RELEASE),
		[IWCM_CLOSING]		= GO(DESTROYED, IWCM_FX_RELEASE),
		[IWCM_CLOSED]		= GO(DESTROYED, IWCM_FX_RELEASE),
		[IWCM_CONNECTING]	= GO(CONNECTING, IWCM_FX_WAIT),
		[IWCM_ACCEPTING]	= GO(ACCEPTING, IWCM_FX_WAIT),
	},
	[IWCM_QP_ATTR] = {
		[IWCM_IDLE]		= GO(IDLE, 0),
		[IWCM_CONNECTING]	= GO(CONNECTING, 0),
		[IWCM_REQUESTED]	= GO(REQUESTED, 0),
		[IWCM_ACCEPTING]	= GO(ACCEPTING, 0),
		[IWCM_ESTABLISHED]	= GO(ESTABLISHED, 0),
		[IWCM_CLOSED]		= GO(CLOSED, 0),
	},
	[IWCM_CALL_FAILED] = {
		[IWCM_LISTENING]	= GO(IDLE, IWCM_FX_RELEASE),
		[IWCM_CONNECTING]	= GO(IDLE, IWCM_FX_RELEASE),
		/* The driver has let go of the request, so it cannot be rejected any more. */
		[IWCM_ACCEPTING]	= GO(CLOSED, IWCM_FX_RELEASE),
		/* The driver reported an outcome, and then failed the call all the same. */
		[IWCM_ESTABLISHED]	= GO(CLOSED, IWCM_FX_RELEASE),
		[IWCM_CLOSING]		= GO(CLOSED, IWCM_FX_RELEASE),
		[IWCM_CLOSED]		= GO(CLOSED, IWCM_FX_RELEASE),
		[IWCM_DESTROYED]	= GO(DESTROYED, 0),
	},
	[IWCM_RX_REQUEST] = {
		[IWCM_LISTENING]	= GO(LISTENING, IWCM_FX_QUEUE_REQUEST),
	},
	[IWCM_RX_ACCEPTED] = {
		[IWCM_CONNECTING]	= GO(ESTABLISHED, IWCM_FX_TELL_OUTCOME),
		[IWCM_DESTROYED]	= GO(DESTROYED, 0),
	},
	[IWCM_RX_REFUSED] = {
		[IWCM_CONNECTING]	= GO(CLOSED, IWCM_FX_TELL_OUTCOME),
		[IWCM_DESTROYED]	= GO(DESTROYED, 0),
	},
	[IWCM_RX_ESTABLISHED] = {
		[IWCM_ACCEPTING]	= GO(ESTABLISHED, IWCM_FX_TELL_OUTCOME),
		[IWCM_DESTROYED]	= GO(DESTROYED, 0),
	},
	[IWCM_RX_DISCONNECT] = {
		[IWCM_ESTABLISHED]	= GO(CLOSING, 0),
		/* The CLOSE that follows says all there is to say. */
		[IWCM_CONNECTING]	= GO(CONNECTING, 0),
		[IWCM_ACCEPTING]	= GO(ACCEPTING, 0),
		[IWCM_CLOSING]		= GO(CLOSING, 0),
		[IWCM_CLOSED]		= GO(CLOSED, 0),
		[IWCM_DESTROYED]	= GO(DESTROYED, 0),
	},
	[IWCM_RX_CLOSE] = {
		[IWCM_ESTABLISHED]	= GO(CLOSED, IWCM_FX_TELL_CLOSE),
		[IWCM_CLOSING]		= GO(CLOSED, IWCM_FX_TELL_CLOSE),
		/* The peer left before its ready-to-receive message (RFC 6581). */
		[IWCM_ACCEPTING]	= GO(CLOSED, IWCM_FX_TELL_CLOSE),
		[IWCM_CONNECTING]	= GO(CLOSED, IWCM_FX_TELL_RESET),
		[IWCM_CLOSED]		= GO(CLOSED, 0),
		[IWCM_DESTROYED]	= GO(DESTROYED, 0),
	},
};

const struct iwcm_rule *iwcm_rule(enum iwcm_state state, enum iwcm_input input)
{
	return &iwcm_rules[input][state];
}

const char *iwcm_state_name(enum iwcm_state state)
{
	static const char * const names[IWCM_NR_STATES] = {
		[IWCM_IDLE] = "idle",
		[IWCM_LISTENING] = "listening",
		[IWCM_CONNECTING] = "connecting",
		[IWCM_REQUESTED] = "requested",
		[IWCM_ACCEPTING] = "accepting",
		[IWCM_ESTABLISHED] = "established",
		[IWCM_CLOSING] = "closing",
		[IWCM_CLOSED] = "closed",
		[IWCM_DESTROYED] = "destroyed",
	};

	return names[state];
}

/* The driver's events are in capitals. */
const char *iwcm_input_name(enum iwcm_input input)
{
	static const char * const names[IWCM_NR_INPUTS] = {
		[IWCM_LISTEN] = "listen",
		[IWCM_CONNECT] = "connect",
		[IWCM_ACCEPT] = "accept",
		[IWCM_REJECT] = "reject",
		[IWCM_DISCONNECT] = "disconnect",
		[IWCM_DESTROY] = "destroy",
		[IWCM_QP_ATTR] = "init QP attr",
		[IWCM_OFFER] = "offer",
		[IWCM_CALL_FAILED] = "failed call",
		[IWCM_RX_REQUEST] = "CONNECT_REQUEST",
		[IWCM_RX_ACCEPTED] = "CONNECT_REPLY",
		[IWCM_RX_REFUSED] = "failed REPLY",
		[IWCM_RX_ESTABLISHED] = "ESTABLISHED",
		[IWCM_RX_DISCONNECT] = "DISCONNECT",
		[IWCM_RX_CLOSE] = "CLOSE",
	};

	return names[input];
}
