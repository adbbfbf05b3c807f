// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: sysfs-tree PREFIX FOLDER...
 * Prints "PREFIXpath: mode content" for everything in the folders, with each path starting at the
 * folder's own name. A file that cannot be read shows its error, and a link its target.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *prefix;
static int top;

static ssize_t read_file(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY);
	ssize_t len = fd < 0 ? -1 : read(fd, text, size);
	int error = errno;

	if (fd >= 0)
		close(fd);
	errno = error;
	return len;
}

static int show(const char *path, const struct stat *info, int kind, struct FTW *where)
{
	char text[4096];
	ssize_t len = 0;

	if (!where->level)
		top = where->base;
	printf("%s%s: %o ", prefix, path + top, info->st_mode);
	if (kind == FTW_SL)
		len = readlink(path, text, sizeof(text));
	else if (kind == FTW_F)
		len = read_file(path, text, sizeof(text));

	if (len < 0)
		printf("(%s)", strerrorname_np(errno));
	for (ssize_t i = 0; i < len; i++)
		printf(text[i] < ' ' ? "\\%03hho" : "%c", text[i]);
	putchar('\n');
	return 0;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: sysfs-tree PREFIX FOLDER...");
	prefix = argv[1];
	for (int i = 2; i < argc; i++) {
		char *folder = realpath(argv[i], NULL);

		if (!folder || nftw(folder, show, 16, FTW_PHYS))
			err(1, "%s", argv[i]);
		free(folder);
	}
	return 0;
}
