// SPDX-License-Identifier: GPL-2.0
/* Every cell of the state table, against what the rdma_cm calls promise. */
#include <kunit/test.h>

#include "cma.h"

/* The columns below, which are in the order of the numbers that netlink reports. */
static const char state_letters[] = "IaArRCDBLXZ";

static const char * const state_names[] = {
	"IDLE", "ADDR_QUERY", "ADDR_RESOLVED", "ROUTE_QUERY", "ROUTE_RESOLVED", "CONNECT",
	"DISCONNECT", "ADDR_BOUND", "LISTEN", "DEVICE_REMOVAL", "DESTROYING",
};

/* The state that follows each state, or a dot if the input is refused there. */
static const char * const next_states[CMA_NR_INPUTS] = {
	/*			   IaArRCDBLXZ */
	[CMA_BIND]		= "B..........",
	[CMA_RESOLVE_ADDR]	= ".......a...",
	[CMA_RESOLVE_ROUTE]	= "..r........",
	[CMA_SET_PATH]		= "..r........",
	[CMA_LISTEN]		= ".......L...",
	[CMA_CONNECT]		= "....C......",
	[CMA_ACCEPT]		= ".....C.....",
	[CMA_JOIN]		= "..A....B...",
	[CMA_SET_REUSE]		= "IaArRCDB.X.",
	[CMA_CLEAR_REUSE]	= "I..........",
	[CMA_SET_AFONLY]	= "I......B...",
	[CMA_DESTROY]		= "ZZZZZZZZZZ.",
	[CMA_BIND_FAILED]	= ".......I...",
	[CMA_ADDR_FOUND]	= ".A.........",
	[CMA_ADDR_FAILED]	= ".B.........",
	[CMA_ROUTE_FOUND]	= "...R.......",
	[CMA_ROUTE_FAILED]	= "...A.......",
	[CMA_LISTEN_FAILED]	= "........B..",
	[CMA_CONNECT_FAILED]	= ".....R.....",
	[CMA_REQUEST]		= "........L..",
	[CMA_SPAWN]		= "C..........",
	[CMA_PEER_EVENT]	= ".....C.....",
	[CMA_PEER_CLOSED]	= ".....D.....",
	[CMA_TIMEWAIT_OVER]	= "......D....",
	[CMA_NETWORK_EVENT]	= "IaArRCDBL..",
	[CMA_REMOVE_DEVICE]	= "XXXXXXXXX..",
};

/* A destroy stops whatever may be under way. Nothing else has an effect. */
static int expected_effects(enum cma_input input, char state)
{
	if (input != CMA_DESTROY)
		return 0;
	return (strchr("aX", state) ? CMA_STOP_ADDR : 0) |
	       (strchr("rX", state) ? CMA_STOP_ROUTE : 0) | (state == 'L' ? CMA_STOP_LISTEN : 0);
}

static void each_input_has_its_outcome_in_each_state(struct kunit *test)
{
	struct cma_id *id = kunit_kzalloc(test, sizeof(*id), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, id);
	KUNIT_ASSERT_EQ(test, strlen(state_letters), CMA_NR_STATES);
	spin_lock_init(&id->lock);

	for (int input = 0; input < CMA_NR_INPUTS; input++) {
		KUNIT_ASSERT_NOT_NULL(test, next_states[input]);
		KUNIT_ASSERT_NOT_NULL(test, cma_input_name(input));
		for (int state = 0; state < CMA_NR_STATES; state++) {
			char from = state_letters[state], to = next_states[input][state];

			id->res.state = state;
			KUNIT_EXPECT_EQ_MSG(test, cma_step(id, input),
					    to == '.' ? -EINVAL : expected_effects(input, from),
					    "%s in %s", cma_input_name(input), state_names[state]);
			KUNIT_EXPECT_EQ_MSG(test, state_letters[id->res.state],
					    to == '.' ? from : to,
					    "%s in %s", cma_input_name(input), state_names[state]);
		}
	}
}

static void states_have_the_numbers_that_netlink_reports(struct kunit *test)
{
	for (int state = 0; state < CMA_NR_STATES; state++)
		KUNIT_EXPECT_STREQ(test, cma_state_name(state), state_names[state]);
}

static struct kunit_case cma_state_cases[] = {
	KUNIT_CASE(each_input_has_its_outcome_in_each_state),
	KUNIT_CASE(states_have_the_numbers_that_netlink_reports),
	{}
};

static struct kunit_suite cma_state_suite = { .name = "cma_state", .test_cases = cma_state_cases };

kunit_test_suite(cma_state_suite);
