// SPDX-License-Identifier: GPL-2.0
/* Seeded choices, and the damage that is done to a field now and then. */
#include "calls.h"

static __thread unsigned short state[3];

void dice_seed(uint64_t seed)
{
	/* Seeds that lie close together are spread over the generator's 48 bits. */
	seed = seed * 0x9e3779b97f4a7c15 >> 16;
	memcpy(state, &seed, sizeof(state));
}

uint32_t below(uint32_t limit)
{
	return (uint64_t)(uint32_t)jrand48(state) * limit >> 32;
}

/* Nearly always @value. */
uint32_t vary(uint32_t value)
{
	if (!one_in(60))
		return value;
	return one_of(0, -1, value - 1, value + 1, value ^ 1U << below(32), (1U << below(32)) - 1,
		      below(256), below(UINT32_MAX));
}

/* A wrong pointer is never one into this program's memory. */
uint64_t vary_pointer(void *pointer)
{
	return one_in(100) ? (uint64_t)one_of(0, 8, -4096) : (uintptr_t)pointer;
}

void fill_randomly(void *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++)
		((uint8_t *)bytes)[i] = below(256);
}
