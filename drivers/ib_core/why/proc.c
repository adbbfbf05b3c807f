// SPDX-License-Identifier: GPL-2.0
/*
 * Shows the refusal log to root as /proc/driver/verbena/why. It is not in debugfs, which a
 * locked-down kernel closes. Documentation/refusals.md gives the format.
 */
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#include "why/log.h"

static struct proc_dir_entry *why_dir;

/* The position is a sequence number, so a slow reader skips what was overwritten, and no more. */
static void *why_seq_start(struct seq_file *file, loff_t *pos)
{
	struct why_entry *entry = file->private;

	if (!why_log_read(*pos, entry))
		return NULL;
	*pos = entry->seq;
	return entry;
}

static void *why_seq_next(struct seq_file *file, void *entry, loff_t *pos)
{
	++*pos;
	return why_seq_start(file, pos);
}

static void why_seq_stop(struct seq_file *file, void *entry)
{
}

static void why_put_text(struct seq_file *file, const char *text)
{
	seq_escape_str(file, text, WHY_ESCAPE, "\\");
}

static int why_seq_show(struct seq_file *file, void *item)
{
	const struct why_entry *entry = item;
	struct timespec64 time = ns_to_timespec64(entry->time_ns);

	seq_printf(file, "%llu\t%lld.%06ld\t%u\t", entry->seq, time.tv_sec,
		   time.tv_nsec / NSEC_PER_USEC, entry->count);
	why_put_text(file, entry->device);
	seq_printf(file, "\t%u\t%d\t", entry->port, entry->pid);
	why_put_text(file, entry->comm);
	seq_printf(file, "\t%s\t%u\t%d\t", why_kind_name(entry->kind), entry->id, entry->err);
	why_put_text(file, entry->sentence);
	seq_putc(file, '\n');
	return 0;
}

static const struct seq_operations why_seq_ops = {
	.start = why_seq_start,
	.next = why_seq_next,
	.stop = why_seq_stop,
	.show = why_seq_show,
};

int why_init(void)
{
	why_dir = proc_mkdir("driver/verbena", NULL);
	if (!why_dir)
		return -ENOMEM;
	if (!proc_create_seq_private("why", 0400, why_dir, &why_seq_ops, sizeof(struct why_entry),
				     NULL)) {
		proc_remove(why_dir);
		return -ENOMEM;
	}
	return 0;
}

void why_exit(void)
{
	proc_remove(why_dir);
}
