/* SPDX-License-Identifier: GPL-2.0 */
/* Between a target and libFuzzer. Plain C types only: main.c has the C library's headers. */
#ifndef FUZZ_H
#define FUZZ_H

/* A target defines these two. The first calls fuzz_seed(); the second runs one input. */
void fuzz_make_seeds(void);
void fuzz_run(void);

/* A seed is put together piece by piece, and fuzz_seed() writes it. */
void fuzz_put(const void *bytes, unsigned long len);
void fuzz_seed(void);
#define FUZZ_PUT(...) \
	fuzz_put((const unsigned char []){ __VA_ARGS__ }, sizeof((unsigned char []){ __VA_ARGS__ }))

/* These consume the input, which is followed by as many zeros as are wanted. */
unsigned long fuzz_left(void);
void fuzz_take(void *to, unsigned long len);
unsigned char fuzz_u8(void);
unsigned short fuzz_u16(void);

/* A copy with nothing addressable around it. It is outside the kernel's allocator. */
void *fuzz_copy(const void *bytes, unsigned long len);
void fuzz_free(void *copy);

/* FUZZ_NOISE_BYTES of constant noise, which differ with @salt. */
#define FUZZ_NOISE_BYTES 2048
const unsigned char *fuzz_noise(unsigned int salt);

/* Does not return. */
void fuzz_fail(const char *file, int line, const char *claim, long got, long expected);

#define CHECK(claim) ((claim) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #claim, 0, 1))
#define CHECK_EQ(got, expected) do {						\
	long got_ = (got), expected_ = (expected);				\
										\
	if (got_ != expected_)							\
		fuzz_fail(__FILE__, __LINE__, #got, got_, expected_);		\
} while (0)
#define CHECK_BYTES(got, expected, len) CHECK(!memcmp(got, expected, len))

#endif
