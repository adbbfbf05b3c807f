// SPDX-License-Identifier: GPL-2.0
/* Reads what the kernel shows: its memory, the port's counters, the IDs and the refusals. */
#include <time.h>

#include "flood.h"

double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

/* Returns the number after @label in a short file. */
static long number_in(const char *path, const char *label)
{
	int fd = open(path, O_RDONLY);
	char text[4096], *found;
	ssize_t len = fd < 0 ? -1 : read(fd, text, sizeof(text) - 1);

	if (len < 0)
		err(1, "%s", path);
	close(fd);
	text[len] = 0;
	found = strstr(text, label);
	if (!found)
		errx(1, "%s has no %s", path, label);
	return atol(found + strlen(label));
}

static long lines_with(const char *path, const char *words)
{
	FILE *file = fopen(path, "r");
	char line[1024];
	long count = 0;

	if (!file)
		err(1, "%s", path);
	while (fgets(line, sizeof(line), file))
		count += !!strstr(line, words);
	fclose(file);
	return count;
}

long slab_kib(void)
{
	return number_in("/proc/meminfo", "\nSlab:");
}

long counter(const char *name)
{
	char path[128];

	snprintf(path, sizeof(path), "/sys/class/infiniband/rxe0/ports/1/%s", name);
	return number_in(path, "");
}

/* @state may be the end of several states' names. */
long ids_in(const char *state)
{
	char field[32];

	snprintf(field, sizeof(field), "%s\t", state);
	return lines_with("/proc/driver/verbena/ib_cm", field);
}

void expect_refusal(const char *words)
{
	if (!lines_with("/proc/driver/verbena/why", words))
		errx(1, "no refusal says \"%s\"", words);
}
