// SPDX-License-Identifier: GPL-2.0
/* Every cell of the iWARP CM's table, against a grid written state by state. */
#include <kunit/test.h>

#include "state.h"

/*
 * A cell is "--" if the input is refused. Otherwise it has the next state's letter, then its
 * effects: w wait, q queue the request, o tell the outcome, z tell of a reset, c tell of the close,
 * d close the QP, a abort it, u unlisten, j reject, r release.
 */
static const char state_letters[] = {
	[IWCM_IDLE] = 'I', [IWCM_LISTENING] = 'L', [IWCM_CONNECTING] = 'N', [IWCM_REQUESTED] = 'Q',
	[IWCM_ACCEPTING] = 'A', [IWCM_ESTABLISHED] = 'E', [IWCM_CLOSING] = 'G', [IWCM_CLOSED] = 'C',
	[IWCM_DESTROYED] = 'D',
};

static const struct {
	enum iwcm_effect effect;
	char letter;
} effect_letters[] = {
	{ IWCM_FX_WAIT, 'w' }, { IWCM_FX_QUEUE_REQUEST, 'q' }, { IWCM_FX_TELL_OUTCOME, 'o' },
	{ IWCM_FX_TELL_RESET, 'z' }, { IWCM_FX_TELL_CLOSE, 'c' }, { IWCM_FX_CLOSE_QP, 'd' },
	{ IWCM_FX_ABORT_QP, 'a' }, { IWCM_FX_UNLISTEN, 'u' }, { IWCM_FX_REJECT, 'j' },
	{ IWCM_FX_RELEASE, 'r' },
};

static const enum iwcm_input columns[] = {
	IWCM_LISTEN, IWCM_CONNECT, IWCM_OFFER, IWCM_ACCEPT, IWCM_REJECT, IWCM_DISCONNECT,
	IWCM_DESTROY, IWCM_QP_ATTR, IWCM_CALL_FAILED, IWCM_RX_REQUEST, IWCM_RX_ACCEPTED,
	IWCM_RX_REFUSED, IWCM_RX_ESTABLISHED, IWCM_RX_DISCONNECT, IWCM_RX_CLOSE,
};

static const char * const grid[] = {
	/*                    lis con off acc rej dis des att fai req ack nak est dis clo */
	[IWCM_IDLE] =        "L   N   Q   --  --  I   Dr  I   --  --  --  --  --  --  --  ",
	[IWCM_LISTENING] =   "--  --  --  --  --  --  Dur --  Ir  Lq  --  --  --  --  --  ",
	[IWCM_CONNECTING] =  "--  --  --  --  --  Nw  Nw  N   Ir  --  Eo  Co  --  N   Cz  ",
	[IWCM_REQUESTED] =   "--  --  --  A   Cj  Q   Djr Q   --  --  --  --  --  --  --  ",
	[IWCM_ACCEPTING] =   "--  --  --  --  --  Aw  Aw  A   Cr  --  --  --  Eo  A   Cc  ",
	[IWCM_ESTABLISHED] = "--  --  --  --  --  Gd  Dar E   Cr  --  --  --  --  G   Cc  ",
	[IWCM_CLOSING] =     "--  --  --  --  --  G   Dr  --  Cr  --  --  --  --  G   Cc  ",
	[IWCM_CLOSED] =      "--  --  --  --  --  C   Dr  C   Cr  --  --  --  --  C   C   ",
	[IWCM_DESTROYED] =   "--  --  --  --  --  --  --  --  D   --  D   D   D   D   D   ",
};

static_assert(ARRAY_SIZE(grid) == IWCM_NR_STATES);
static_assert(ARRAY_SIZE(columns) == IWCM_NR_INPUTS);

static void iwcm_every_cell_is_as_written(struct kunit *test)
{
	for (int state = 0; state < IWCM_NR_STATES; state++) {
		for (int column = 0; column < IWCM_NR_INPUTS; column++) {
			const struct iwcm_rule *rule = iwcm_rule(state, columns[column]);
			char expected[5] = {}, actual[16] = "--", *end = actual;

			if (rule->legal) {
				*end++ = state_letters[rule->next];
				for (int i = 0; i < ARRAY_SIZE(effect_letters); i++)
					if (rule->effects & effect_letters[i].effect)
						*end++ = effect_letters[i].letter;
				*end = 0;
			}
			memcpy(expected, grid[state] + 4 * column, 4);
			strim(expected);
			KUNIT_EXPECT_STREQ_MSG(test, actual, expected, "%s while %s",
					       iwcm_input_name(columns[column]),
					       iwcm_state_name(state));
		}
	}
}

/* An ID has one slot for an outcome and one for a close. Walks every path from @state. */
static void walk(struct kunit *test, enum iwcm_state state, unsigned int visited, int outcomes,
		 int closes)
{
	KUNIT_EXPECT_LE(test, outcomes, 1);
	KUNIT_EXPECT_LE(test, closes, 1);
	for (int input = 0; input < IWCM_NR_INPUTS; input++) {
		const struct iwcm_rule *rule = iwcm_rule(state, input);
		bool outcome = rule->effects & (IWCM_FX_TELL_OUTCOME | IWCM_FX_TELL_RESET);
		bool close = rule->effects & IWCM_FX_TELL_CLOSE;

		if (!rule->legal)
			continue;
		if (visited & BIT(rule->next))
			KUNIT_EXPECT_EQ_MSG(test, outcome + close, 0, "a loop queues events");
		else
			walk(test, rule->next, visited | BIT(rule->next), outcomes + outcome,
			     closes + close);
	}
}

static void iwcm_no_path_queues_two_events_of_a_kind(struct kunit *test)
{
	walk(test, IWCM_IDLE, BIT(IWCM_IDLE), 0, 0);
}

static struct kunit_case iwcm_state_cases[] = {
	KUNIT_CASE(iwcm_every_cell_is_as_written),
	KUNIT_CASE(iwcm_no_path_queues_two_events_of_a_kind),
	{}
};

static struct kunit_suite iwcm_state_suite = {
	.name = "iwcm_state",
	.test_cases = iwcm_state_cases,
};

kunit_test_suite(iwcm_state_suite);
