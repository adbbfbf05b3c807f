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
#define STAY(state) [IWCM_##state] = GO(state, 0)
#define WAIT(state) [IWCM_##state] = GO(state, IWCM_FX_WAIT)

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
		WAIT(CONNECTING), WAIT(ACCEPTING),
		/* The peer closed first, or there never was a connection. */
		STAY(CLOSING), STAY(CLOSED), STAY(IDLE), STAY(REQUESTED),
	},
	[IWCM_DESTROY] = {
		[IWCM_IDLE]		= GO(DESTROYED, IWCM_FX_RELEASE),
		[IWCM_LISTENING]	= GO(DESTROYED, IWCM_FX_UNLISTEN | IWCM_FX_RELEASE),
		[IWCM_REQUESTED]	= GO(DESTROYED, IWCM_FX_REJECT | IWCM_FX_RELEASE),
		[IWCM_ESTABLISHED]	= GO(DESTROYED, IWCM_FX_ABORT_QP | IWCM_FX_RELEASE),
		[IWCM_CLOSING]		= GO(DESTROYED, IWCM_FX_RELEASE),
		[IWCM_CLOSED]		= GO(DESTROYED, IWCM_FX_RELEASE),
		WAIT(CONNECTING), WAIT(ACCEPTING),
	},
	[IWCM_QP_ATTR] = {
		STAY(IDLE), STAY(CONNECTING), STAY(REQUESTED), STAY(ACCEPTING), STAY(ESTABLISHED),
		STAY(CLOSED),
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
		STAY(DESTROYED),
	},
	[IWCM_RX_REQUEST] = {
		[IWCM_LISTENING]	= GO(LISTENING, IWCM_FX_QUEUE_REQUEST),
	},
	[IWCM_RX_ACCEPTED] = {
		[IWCM_CONNECTING]	= GO(ESTABLISHED, IWCM_FX_TELL_OUTCOME),
		STAY(DESTROYED),
	},
	[IWCM_RX_REFUSED] = {
		[IWCM_CONNECTING]	= GO(CLOSED, IWCM_FX_TELL_OUTCOME),
		STAY(DESTROYED),
	},
	[IWCM_RX_ESTABLISHED] = {
		[IWCM_ACCEPTING]	= GO(ESTABLISHED, IWCM_FX_TELL_OUTCOME),
		STAY(DESTROYED),
	},
	[IWCM_RX_DISCONNECT] = {
		[IWCM_ESTABLISHED]	= GO(CLOSING, 0),
		/* The CLOSE that follows says all there is to say. */
		STAY(CONNECTING), STAY(ACCEPTING), STAY(CLOSING), STAY(CLOSED), STAY(DESTROYED),
	},
	[IWCM_RX_CLOSE] = {
		[IWCM_ESTABLISHED]	= GO(CLOSED, IWCM_FX_TELL_CLOSE),
		[IWCM_CLOSING]		= GO(CLOSED, IWCM_FX_TELL_CLOSE),
		/* The peer left before its ready-to-receive message (RFC 6581). */
		[IWCM_ACCEPTING]	= GO(CLOSED, IWCM_FX_TELL_CLOSE),
		[IWCM_CONNECTING]	= GO(CLOSED, IWCM_FX_TELL_RESET),
		STAY(CLOSED), STAY(DESTROYED),
	},
};

const struct iwcm_rule *iwcm_rule(enum iwcm_state state, enum iwcm_input input)
{
	return &iwcm_rules[input][state];
}

#define IWCM_NAME(name) #name,

const char *iwcm_state_name(enum iwcm_state state)
{
	static const char * const names[] = { IWCM_STATES(IWCM_NAME) };

	return names[state];
}

const char *iwcm_input_name(enum iwcm_input input)
{
	static const char * const names[] = { IWCM_INPUTS(IWCM_NAME) };

	return names[input];
}
