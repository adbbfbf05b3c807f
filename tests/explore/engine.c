// SPDX-License-Identifier: GPL-2.0
/*
 * Visits every state of a model, breadth first. States are kept whole, so no collision of hashes
 * hides one. Exits with 0 if all is well, 1 after a counterexample, and 2 if it cannot finish.
 */
#include <stdarg.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "engine.h"

#define MAX_CHOICES 32
#define NONE 0xffffffffU

/* One series of choices. They count up like the digits of a number. */
struct choices {
	u8 taken[MAX_CHOICES];
	u8 count[MAX_CHOICES];
	unsigned int length;
};

/* States are numbered in the order in which they were found. */
struct node {
	u32 parent;
	u32 last_edge;	/* the last due move that leads here, or NONE */
};

struct edge {
	u32 from;
	u32 previous;	/* to the same state */
};

struct slot {
	u32 hash;
	u32 state;	/* plus one */
};

static char *states;
static struct node *nodes;
static struct edge *edges;
static struct slot *slots;
static size_t nr_states, nr_edges, nr_slots;

static struct choices choices;
static unsigned int nr_chosen, nr_moves_told;
static bool move_is_due, move_has_line;
static u32 current;

bool narrating;

void die(const char *why)
{
	fprintf(stderr, "explore: %s\n", why);
	exit(2);
}

static void *got(void *memory)
{
	if (!memory)
		die("out of memory: choose a smaller bound");
	return memory;
}

/* Makes room for one more element. */
static void *extend(void *array, size_t used, size_t size)
{
	const size_t batch = 1 << 18;

	if (used == NONE - 1)
		die("too many states: choose a smaller bound");
	return used % batch ? array : got(realloc(array, (used + batch) * size));
}

static void *state_at(size_t state)
{
	return states + state * model.size;
}

static bool world_is(u32 state)
{
	return !memcmp(model.world, state_at(state), model.size);
}

static void world_load(u32 state)
{
	memcpy(model.world, state_at(state), model.size);
}

static u32 world_hash(void)
{
	u64 hash = 0, word;

	for (size_t at = 0; at < model.size; at += sizeof(word)) {
		memcpy(&word, (char *)model.world + at, sizeof(word));
		hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
		hash ^= hash >> 32;
	}
	return hash;
}

static void slots_grow(void)
{
	size_t count = nr_slots ? 2 * nr_slots : 1024;
	struct slot *grown = got(calloc(count, sizeof(*grown)));

	for (size_t i = 0; i < nr_slots; i++) {
		size_t at = slots[i].hash & (count - 1);

		if (!slots[i].state)
			continue;
		while (grown[at].state)
			at = (at + 1) & (count - 1);
		grown[at] = slots[i];
	}
	free(slots);
	slots = grown;
	nr_slots = count;
}

/* Returns the number of the world's state, which it adds if that is new. */
static u32 world_store(void)
{
	u32 hash = world_hash();
	size_t at;

	if (nr_states >= nr_slots / 4 * 3)
		slots_grow();
	for (at = hash & (nr_slots - 1); slots[at].state; at = (at + 1) & (nr_slots - 1))
		if (slots[at].hash == hash && world_is(slots[at].state - 1))
			return slots[at].state - 1;

	states = extend(states, nr_states, model.size);
	nodes = extend(nodes, nr_states, sizeof(*nodes));
	memcpy(state_at(nr_states), model.world, model.size);
	nodes[nr_states] = (struct node){ .parent = current, .last_edge = NONE };
	slots[at] = (struct slot){ .hash = hash, .state = nr_states + 1 };
	return nr_states++;
}

unsigned int choose(unsigned int count)
{
	if (nr_chosen == choices.length) {
		if (choices.length == MAX_CHOICES || !count || count > 255)
			die("a move has too many choices, or none");
		choices.taken[choices.length] = 0;
		choices.count[choices.length++] = count;
	}
	return choices.taken[nr_chosen++];
}

/* After the last series this returns false, and is ready for the first again. */
static bool choices_advance(void)
{
	for (; choices.length; choices.length--)
		if (++choices.taken[choices.length - 1] < choices.count[choices.length - 1])
			return true;
	return false;
}

void due(void)
{
	move_is_due = true;
}

static void move_from(u32 state)
{
	world_load(state);
	nr_chosen = 0;
	move_is_due = false;
	model.move();
}

void narrate(const char *format, ...)
{
	va_list args;

	if (move_has_line)
		printf("       ");
	else
		printf("%3u. ", ++nr_moves_told);
	move_has_line = true;
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');
}

static void tell_move_from(u32 state)
{
	narrating = true;
	move_has_line = false;
	move_from(state);
	narrating = false;
}

/* Moves are not stored, so each is found again. */
static void tell_way_to(u32 state)
{
	u32 parent = nodes[state].parent;

	if (!state)
		return;
	tell_way_to(parent);
	choices.length = 0;
	for (move_from(parent); !world_is(state); move_from(parent))
		if (!choices_advance())
			die("the model keeps some state outside its world");
	tell_move_from(parent);
}

static noreturn void conclude(enum property property, const char *what)
{
	static const char *const names[] = {
		[STUCK] = "stuck", [SECOND_FINAL] = "second-final", [RELEASE] = "release",
		[AFTER_DESTROY] = "after-destroy", [ORDER] = "order", [CONTRACT] = "contract",
	};

	model.show();
	printf("violation %s: %s\n", names[property], what);
	exit(1);
}

void violate(enum property property, const char *what)
{
	struct choices last = choices;

	if (narrating)
		conclude(property, what);
	tell_way_to(current);
	choices = last;
	tell_move_from(current);
	die("the violation does not repeat");
}

/* Returns the number of transitions. */
static size_t search_forwards(void)
{
	size_t transitions = 0;

	world_store();
	for (current = 0; current < nr_states; current++) {
		do {
			u32 next;

			move_from(current);
			if (world_is(current))
				continue;
			transitions++;
			next = world_store();
			if (!move_is_due)
				continue;
			edges = extend(edges, nr_edges, sizeof(*edges));
			edges[nr_edges] = (struct edge){ current, nodes[next].last_edge };
			nodes[next].last_edge = nr_edges++;
		} while (choices_advance());
	}
	free(slots);
	return transitions;
}

/* Follows the due moves back from every end. What that misses is a dead end or a closed cycle. */
static void search_backwards(void)
{
	u32 *todo = got(calloc(nr_states, sizeof(*todo)));
	bool *can_end = got(calloc(nr_states, sizeof(*can_end)));
	size_t nr_todo = 0;

	for (u32 state = 0; state < nr_states; state++) {
		world_load(state);
		can_end[state] = model.at_end();
		if (can_end[state])
			todo[nr_todo++] = state;
	}
	while (nr_todo) {
		u32 state = todo[--nr_todo];

		for (u32 at = nodes[state].last_edge; at != NONE; at = edges[at].previous) {
			if (!can_end[edges[at].from])
				todo[nr_todo++] = edges[at].from;
			can_end[edges[at].from] = true;
		}
	}
	for (u32 state = 0; state < nr_states; state++) {
		if (!can_end[state]) {
			tell_way_to(state);
			conclude(STUCK, "from here, the moves that are due reach no end");
		}
	}
	free(can_end);
	free(todo);
}

static void bound_set(const char *argument)
{
	for (const struct bound *bound = model.bounds; bound->name; bound++) {
		for (unsigned int value = 0; value <= bound->most; value++) {
			char text[64];

			snprintf(text, sizeof(text), "%s=%u", bound->name, value);
			if (!strcmp(text, argument)) {
				*bound->value = value;
				return;
			}
		}
	}
	for (const struct bound *bound = model.bounds; bound->name; bound++)
		fprintf(stderr, "%s=0..%u\n", bound->name, bound->most);
	die("each argument must be one of those");
}

int main(int argc, char **argv)
{
	struct rusage usage;
	size_t transitions;

	for (int i = 1; i < argc; i++)
		bound_set(argv[i]);
	transitions = search_forwards();
	search_backwards();

	model.list_unreached();
	getrusage(RUSAGE_SELF, &usage);
	for (const struct bound *bound = model.bounds; bound->name; bound++)
		printf("%s=%u%s ", bound->name, *bound->value, bound[1].name ? "" : ":");
	printf("%zu states, %zu transitions, %ld MiB\n", nr_states, transitions,
	       usage.ru_maxrss / 1024);
	return 0;
}
