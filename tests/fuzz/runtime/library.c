// SPDX-License-Identifier: GPL-2.0
/* The refusal log, and the kernel's helpers for text and bits. */
#include <linux/seq_file.h>
#include <verbena/why.h>

#include "runtime.h"

/* The C library takes %pV and the like for a plain pointer, but ASan sees it read each string. */
void verbena_why_record(const struct why_subject *subject, int err, const char *fmt, ...)
{
	char text[256];
	va_list args;

	CHECK(subject->kind < WHY_NR_KINDS && err <= 0);
	va_start(args, fmt);
	CHECK(vsnprintf(text, sizeof(text), fmt, args) > 0);
	va_end(args);
}

void __warn_printk(const char *fmt, ...)
{
	fuzz_fail(__FILE__, __LINE__, fmt, 0, 1);
}

void seq_printf(struct seq_file *file, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	file->count += vsnprintf(file->buf + file->count, file->size - file->count, fmt, args);
	va_end(args);
	CHECK(file->count < file->size);
}

int seq_write(struct seq_file *file, const void *text, size_t len)
{
	seq_printf(file, "%.*s", (int)len, (const char *)text);
	return 0;
}

ssize_t sized_strscpy(char *to, const char *from, size_t size)
{
	int len = snprintf(to, size, "%s", from);

	return len < size ? len : -E2BIG;
}

void *memchr_inv(const void *bytes, int value, size_t len)
{
	for (const u8 *byte = bytes; len; byte++, len--)
		if (*byte != (u8)value)
			return (void *)byte;
	return NULL;
}

unsigned long _find_first_and_bit(const unsigned long *a, const unsigned long *b,
				  unsigned long size)
{
	unsigned long bit = 0;

	while (bit < size && !(test_bit(bit, a) && test_bit(bit, b)))
		bit++;
	return bit;
}

unsigned long _find_first_bit(const unsigned long *bits, unsigned long size)
{
	return _find_first_and_bit(bits, bits, size);
}

/* An input must do the same whenever it is run. */
u32 get_random_u32(void)
{
	return U32_MAX - 2;
}
