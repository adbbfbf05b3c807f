// SPDX-License-Identifier: GPL-2.0
/*
 * The wire is the set of all messages that were ever sent. Any of them may arrive at any time, any
 * number of times, or never. That covers every loss, repeat and reordering, and it makes a resend,
 * a send that fails and a delayed MRA no different from a first send.
 */
#include "world.h"

static struct msg msgs[MAX_MSGS];
static unsigned int nr_msgs;

unsigned int msg_number(const struct msg *msg)
{
	static u8 numbers[APR + 1][ABOUT_REP + 1][NR_REASONS][MAX_IDS + 1][MAX_IDS + 1][4];
	u8 *number = &numbers[msg->type][msg->about][msg->reason][msg->local_id][msg->remote_id]
			     [msg->lap];

	if (!*number) {
		if (++nr_msgs == MAX_MSGS)
			die("too many different messages: choose a smaller bound");
		msgs[nr_msgs] = *msg;
		*number = nr_msgs;
	}
	return *number;
}

const struct msg *msg_of(unsigned int number)
{
	return &msgs[number];
}

const char *msg_text(const struct msg *msg)
{
	static const char *const types[] = {
		"REQ", "MRA", "REJ", "REP", "RTU", "DREQ", "DREP", "SIDR_REQ", "SIDR_REP",
		"LAP", "APR",
	};
	static const char *const abouts[] = { "", " of a REQ", " of a REP" };
	static const char *const reasons[] = { "", ", stale", ", withdrawn" };
	static const char *const laps[] = { "", ", LAP 1", ", LAP 2", ", LAP 3" };
	static char text[80];

	snprintf(text, sizeof(text), "%s%s (ID %u to %u%s%s)", types[msg->type], abouts[msg->about],
		 msg->local_id, msg->remote_id, reasons[msg->reason], laps[msg->lap]);
	return text;
}

void wire_send(struct msg msg)
{
	unsigned int number = msg_number(&msg);

	say("sends %s", msg_text(&msg));
	world.wire[number / 64] |= 1ULL << number % 64;
}

/* Returns each message in turn, or NULL if there is none. */
const struct msg *wire_choose(void)
{
	unsigned int count = 0;
	u8 numbers[MAX_MSGS];

	for (size_t i = 0; i < ARRAY_SIZE(world.wire); i++)
		for (u64 left = world.wire[i]; left; left &= left - 1)
			numbers[count++] = 64 * i + __builtin_ctzll(left);
	return count ? &msgs[numbers[choose(count)]] : NULL;
}

/* States that differ only in inert messages are one. */
void wire_tidy(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(world.wire); i++)
		for (u64 left = world.wire[i]; left; left &= left - 1)
			if (msg_is_inert(&msgs[64 * i + __builtin_ctzll(left)]))
				world.wire[i] &= ~(left & -left);
}
