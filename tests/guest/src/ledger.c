// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a disk busy, and proves that it loses no acknowledged write.
 *
 *   ledger run BOOK PATTERN SEED   for ever: reads some blocks, checks them, and writes them anew
 *   ledger count BOOK              prints how many writes have been acknowledged
 *   ledger audit BOOK FILE         checks every block of the target's own store
 *
 * BOOK records, for each block, the last version that was sent and the last that was acknowledged.
 * It outlives a kill -9. A block must hold a version between the two, whole. The disk is whatever
 * matches PATTERN, and is opened again after each error. A wrong block ends the run with status 1.
 */
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BLOCK_WORDS 512
#define BLOCK_BYTES (BLOCK_WORDS * sizeof(uint64_t))
#define BLOCKS 256
#define MAX_RUN 8
/* Without a rest, an emulated processor would have little time for anything else. */
#define MAX_REST_US 20000

static struct book {
	uint64_t writes;
	uint64_t sent[BLOCKS], acknowledged[BLOCKS];
} *book;

static uint64_t buffer[MAX_RUN][BLOCK_WORDS] __attribute__((aligned(4096)));

/* Version 0 is the empty disk. */
static void block_fill(uint64_t *words, unsigned int block, uint64_t version)
{
	for (unsigned int i = 0; i < BLOCK_WORDS; i++)
		words[i] = i ? version * 0x9e3779b97f4a7c15 * (2 * (block * BLOCK_WORDS + i) + 1) :
			       version;
}

static void block_check(const uint64_t *words, unsigned int block)
{
	uint64_t expected[BLOCK_WORDS], version = words[0];

	if (version < book->acknowledged[block] || version > book->sent[block])
		errx(1, "block %u has version %" PRIu64 ", but %" PRIu64 " was acknowledged", block,
		     version, book->acknowledged[block]);
	block_fill(expected, block, version);
	if (memcmp(words, expected, BLOCK_BYTES))
		errx(1, "block %u is not what its version %" PRIu64 " was", block, version);
}

/* Returns 0 after an I/O error. */
static int rewrite(int disk, unsigned int first, unsigned int count)
{
	ssize_t bytes = count * BLOCK_BYTES;

	if (pread(disk, buffer, bytes, first * BLOCK_BYTES) != bytes)
		return 0;
	for (unsigned int i = 0; i < count; i++) {
		block_check(buffer[i], first + i);
		block_fill(buffer[i], first + i, ++book->sent[first + i]);
	}
	if (pwrite(disk, buffer, bytes, first * BLOCK_BYTES) != bytes)
		return 0;
	for (unsigned int i = first; i < first + count; i++)
		book->acknowledged[i] = book->sent[i];
	book->writes++;
	return 1;
}

static int disk_open(const char *pattern)
{
	glob_t found;
	int disk;

	if (glob(pattern, 0, NULL, &found))
		return -1;
	disk = open(found.gl_pathv[0], O_RDWR | O_DIRECT);
	globfree(&found);
	return disk;
}

static void run(const char *pattern)
{
	for (;; usleep(200000)) {
		int disk = disk_open(pattern);

		if (disk < 0)
			continue;
		while (rewrite(disk, random() % (BLOCKS - MAX_RUN + 1), 1 + random() % MAX_RUN))
			usleep(random() % MAX_REST_US);
		close(disk);
	}
}

static void audit(const char *path)
{
	int store = open(path, O_RDONLY);

	for (unsigned int block = 0; block < BLOCKS; block++) {
		if (read(store, buffer[0], BLOCK_BYTES) != BLOCK_BYTES)
			err(2, "%s", path);
		block_check(buffer[0], block);
	}
}

int main(int argc, char **argv)
{
	int file = argc > 2 ? open(argv[2], O_RDWR | O_CREAT, 0600) : -1;

	if (file < 0 || ftruncate(file, sizeof(*book)))
		errx(2, "usage: ledger run|count|audit BOOK ...");
	book = mmap(NULL, sizeof(*book), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	if (book == MAP_FAILED)
		err(2, "%s", argv[2]);

	if (argc == 5 && !strcmp(argv[1], "run")) {
		srandom(atoi(argv[4]));
		run(argv[3]);
	} else if (argc == 4 && !strcmp(argv[1], "audit")) {
		audit(argv[3]);
	} else if (argc == 3 && !strcmp(argv[1], "count")) {
		printf("%" PRIu64 "\n", book->writes);
	} else {
		errx(2, "usage: ledger run|count|audit BOOK ...");
	}
	return 0;
}
