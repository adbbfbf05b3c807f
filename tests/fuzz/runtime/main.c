// SPDX-License-Identifier: GPL-2.0
/* libFuzzer's entry points. With FUZZ_SEEDS=FOLDER, a target only writes its seeds there. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"

#define NOISE_STARTS 65521

int fuzz_initialize(int *argc, char ***argv) __asm__("LLVMFuzzerInitialize");
int fuzz_one_input(const unsigned char *data, size_t size) __asm__("LLVMFuzzerTestOneInput");

static const unsigned char *input;
static size_t input_left;
static unsigned char noise[NOISE_STARTS + FUZZ_NOISE_BYTES];

static const char *seed_folder;
static unsigned int nr_seeds;
static FILE *seed;

void fuzz_fail(const char *file, int line, const char *claim, long got, long expected)
{
	fprintf(stderr, "%s:%d: check failed: %s is %ld, not %ld\n", file, line, claim, got,
		expected);
	abort();
}

void fuzz_put(const void *bytes, unsigned long len)
{
	if (!seed) {
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%s/%04u", seed_folder, nr_seeds++);
		seed = fopen(path, "w");
		CHECK(seed);
	}
	CHECK_EQ(fwrite(bytes, 1, len, seed), len);
}

void fuzz_seed(void)
{
	CHECK(seed && !fclose(seed));
	seed = NULL;
}

unsigned long fuzz_left(void)
{
	return input_left;
}

void fuzz_take(void *to, unsigned long len)
{
	size_t have = len < input_left ? len : input_left;

	memcpy(to, input, have);
	memset((char *)to + have, 0, len - have);
	input += have;
	input_left -= have;
}

unsigned char fuzz_u8(void)
{
	if (!input_left)
		return 0;
	input_left--;
	return *input++;
}

unsigned short fuzz_u16(void)
{
	unsigned int high = fuzz_u8();

	return high << 8 | fuzz_u8();
}

void *fuzz_copy(const void *bytes, unsigned long len)
{
	void *copy = malloc(len);

	CHECK(copy);
	return memcpy(copy, bytes, len);
}

void fuzz_free(void *copy)
{
	free(copy);
}

const unsigned char *fuzz_noise(unsigned int salt)
{
	return noise + salt % NOISE_STARTS;
}

int fuzz_initialize(int *argc, char ***argv)
{
	unsigned int state = 1;

	for (size_t i = 0; i < sizeof(noise); i++)
		noise[i] = rand_r(&state) >> 8;

	seed_folder = getenv("FUZZ_SEEDS");
	if (seed_folder) {
		fuzz_make_seeds();
		exit(0);
	}
	return 0;
}

int fuzz_one_input(const unsigned char *data, size_t size)
{
	input = data;
	input_left = size;
	fuzz_run();
	return 0;
}
