// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: random-calls SEED CALLS STALL-SECONDS [any]
 *
 * Sends mostly valid calls to the stack from several threads, in the guest that random-calls.sh has
 * set up. SEED fixes each thread's choices, but not how the threads interleave. So a run goes on
 * past CALLS, for up to OVERTIME more, until every kind of call has succeeded and every event has
 * come. It fails if one has not, or if a thread stays in one call for STALL-SECONDS.
 * With "any", it ends at CALLS, whatever has succeeded.
 */
#include <time.h>

#include "calls.h"

#define CALLERS 6
#define OVERTIME 100000

static const struct target * const targets[] = {
	&rdma_ucm, &ib_ucm, &nldev, &resolver, &port_mapper,
};

/* The body has each as "target". */
#define for_each_target() \
	for (const struct target * const *at = targets, *target; \
	     at < targets + COUNT_OF(targets) && (target = *at); at++)

/* The callers, and then a server for each target that has one. */
static struct thread {
	pthread_t handle;
	uint64_t seed;
	const struct target *_Atomic target;
	const char *_Atomic doing;
	_Atomic time_t since;
	atomic_bool busy;
} threads[CALLERS + COUNT_OF(targets)];

static unsigned int total_weight;
static unsigned long wanted;
static bool any_will_do;
static atomic_ulong made;
static atomic_bool enough;

static time_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
	return time.tv_sec;
}

static struct call *draw(struct thread *thread)
{
	unsigned int lot = below(total_weight);

	for_each_target() {
		for (size_t i = 0; i < target->nr_calls; i++) {
			if (lot < target->calls[i].weight) {
				thread->target = target;
				return &target->calls[i];
			}
			lot -= target->calls[i].weight;
		}
	}
	abort();
}

static bool is_missing(const struct kind *kind)
{
	return kind->name && !kind->optional && !kind->good;
}

static bool all_seen(void)
{
	for_each_target() {
		for (size_t i = 0; i < target->nr_calls; i++)
			if (is_missing(&target->calls[i].kind))
				return false;
		for (size_t i = 0; i < target->nr_events; i++)
			if (is_missing(&target->events[i]))
				return false;
	}
	return true;
}

static void *caller(void *arg)
{
	struct thread *thread = arg;

	dice_seed(thread->seed);
	while (!enough) {
		struct call *call = draw(thread);
		int result;

		thread->doing = call->kind.name;
		thread->since = now();
		result = call->run(call->stages);
		if (result >= 0)
			tally(&call->kind, result);
		if (result != SKIPPED && ++made >= wanted &&
		    (any_will_do || all_seen() || made >= wanted + OVERTIME))
			enough = true;
	}
	thread->busy = false;
	return NULL;
}

static void *server(void *arg)
{
	struct thread *thread = arg;

	dice_seed(thread->seed);
	for (;;) {
		thread->since = now();
		thread->target->serve();
	}
	return NULL;
}

static void launch(uint64_t seed, const struct target *target, void *(*run)(void *))
{
	static unsigned int count;
	struct thread *thread = &threads[count];

	thread->seed = seed * COUNT_OF(threads) + count++;
	thread->target = target;
	thread->doing = "its server";
	thread->since = now();
	thread->busy = true;
	if (pthread_create(&thread->handle, NULL, run, thread))
		errx(1, "cannot start a thread");
}

static void report(void)
{
	for_each_target() {
		printf("%-40s %9s %9s\n", target->name, "succeeded", "failed");
		for (size_t i = 0; i < target->nr_calls; i++) {
			const struct kind *kind = &target->calls[i].kind;

			if (kind->name)
				printf("  %-38s %9lu %9lu%s\n", kind->name, kind->good, kind->bad,
				       is_missing(kind) ? "  NEVER" : "");
		}
		for (size_t i = 0; i < target->nr_events; i++) {
			const struct kind *kind = &target->events[i];

			if (kind->name)
				printf("  saw %-34s %9lu%s\n", kind->name, kind->good,
				       is_missing(kind) ? "            NEVER" : "");
		}
	}
	printf("%lu calls\n", made);
}

/* Returns once the callers have ended. */
static void watch(time_t stall)
{
	for (bool calling = true; calling; usleep(200000)) {
		calling = false;
		for (size_t i = 0; i < COUNT_OF(threads); i++) {
			const struct thread *thread = &threads[i];

			calling |= thread->busy && i < CALLERS;
			if (!thread->busy || now() - thread->since < stall)
				continue;
			report();
			printf("no progress for %ld s in %s: %s\n", stall, thread->target->name,
			       thread->doing);
			exit(1);
		}
	}
}

int main(int argc, char **argv)
{
	uint64_t seed;

	any_will_do = argc == 5 && !strcmp(argv[4], "any");
	if (argc != 4 + any_will_do)
		errx(2, "usage: random-calls SEED CALLS STALL-SECONDS [any]");
	seed = strtoull(argv[1], NULL, 0);
	wanted = strtoul(argv[2], NULL, 0);
	setlinebuf(stdout);

	places_find();
	for_each_target() {
		target->open();
		for (size_t i = 0; i < target->nr_calls; i++)
			total_weight += target->calls[i].weight;
	}
	for (int i = 0; i < CALLERS; i++)
		launch(seed, targets[0], caller);
	for_each_target()
		if (target->serve)
			launch(seed, target, server);

	watch(strtol(argv[3], NULL, 0));
	report();
	for_each_target()
		if (target->close)
			target->close();
	return !any_will_do && !all_seen();
}
