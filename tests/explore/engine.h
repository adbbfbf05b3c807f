/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a model and the engine know of each other.
 *
 * A model keeps all of its state in one struct, and has one function that makes one move. Wherever
 * more than one thing could happen, that function calls choose(). The engine runs it from each
 * state once for every series of choices.
 */
#ifndef EXPLORE_ENGINE_H
#define EXPLORE_ENGINE_H

#include <linux/types.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdnoreturn.h>
#include <string.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

enum property {
	STUCK,		/* the moves that are due lead to no end */
	SECOND_FINAL,	/* an owner hears twice that it is over */
	AFTER_DESTROY,	/* something is used that has been given back */
	RELEASE,	/* something is given back twice, or never */
	ORDER,		/* an owner hears of something that cannot follow what it knows */
	CONTRACT,	/* the table asks for what the driver or the card does not allow */
};

/* An argument NAME=VALUE. */
struct bound {
	const char *name;
	unsigned int *value;
	unsigned int most;
};

/**
 * struct model - What is explored
 * @world: the state, which starts as all zeros. Its bytes are compared, padding included.
 * @size: of @world; a multiple of 8
 * @bounds: ends with an empty one
 * @move: changes @world, or leaves it alone if the move that was chosen is not possible
 * @at_end: whether nobody waits for anything in @world
 * @show: prints @world
 * @list_unreached: prints the table's legal cells that no move has used
 */
struct model {
	void *world;
	size_t size;
	const struct bound *bounds;
	void (*move)(void);
	bool (*at_end)(void);
	void (*show)(void);
	void (*list_unreached)(void);
};

extern const struct model model;
extern bool narrating;

/* Returns each number below @count in turn. */
unsigned int choose(unsigned int count);
/* Marks this move as one that is sure to come. Only such moves count as a way out of a state. */
void due(void);
/* Prints a shortest trace that ends with this move, and exits. */
noreturn void violate(enum property property, const char *what);
noreturn void die(const char *why);
void narrate(const char *format, ...);

/* A line of the trace. */
#define say(...) (narrating ? narrate(__VA_ARGS__) : (void)0)

static inline bool maybe(void)
{
	return choose(2);
}

#endif
