// SPDX-License-Identifier: GPL-2.0
/* The folder hw_counters, in which a device or a port shows the driver's own counters. */
#include <rdma/rdma_counter.h>

#include "sysfs/private.h"

#define LIFESPAN_MAX_MS 10000

/* @files is indexed as the driver's counters are. Optional ones are for netlink, and have none. */
struct counters_dir {
	struct ibsysfs_dir dir;
	struct rdma_hw_stats *stats;
	struct attribute lifespan;
	struct attribute files[];
};

/**
 * rdma_alloc_hw_stats_struct() - Allocate a set of counters, for a driver's alloc_hw_ ops
 * @descs: their names and flags, which must outlast the set
 * @count: how many there are
 * @lifespan_ms: for how long a reading may be shown again before the driver is asked anew
 *
 * Return: the set, to be freed with rdma_free_hw_stats_struct(), or NULL.
 */
struct rdma_hw_stats *rdma_alloc_hw_stats_struct(const struct rdma_stat_desc *descs, int count,
						 unsigned long lifespan_ms)
{
	struct rdma_hw_stats *stats;
	size_t bitmap_at;

	if (count < 0) {
		refuse(why_object(NULL, 0, WHY_COUNTER, 0), -EINVAL,
		       "a set cannot have %d hardware counters", count);
		return NULL;
	}
	/* The bitmap of disabled counters follows the values. */
	bitmap_at = struct_size(stats, value, count);
	stats = kzalloc(size_add(bitmap_at, BITS_TO_LONGS(count) * sizeof(long)), GFP_KERNEL);
	if (!stats)
		return NULL;
	mutex_init(&stats->lock);
	stats->num_counters = count;
	stats->descs = descs;
	stats->is_disabled = (void *)stats + bitmap_at;
	stats->lifespan = msecs_to_jiffies(lifespan_ms);
	return stats;
}
EXPORT_SYMBOL(rdma_alloc_hw_stats_struct);

/**
 * rdma_free_hw_stats_struct() - Free a set of counters
 * @stats: from rdma_alloc_hw_stats_struct(), or NULL
 */
void rdma_free_hw_stats_struct(struct rdma_hw_stats *stats)
{
	kfree(stats);
}
EXPORT_SYMBOL(rdma_free_hw_stats_struct);

static struct why_subject counters_subject(const struct ibsysfs_dir *dir)
{
	return *why_object(dir->device, dir->port, WHY_COUNTER, 0);
}

/*
 * Asks the driver for one counter. It may bring all of them up to date, and says so by returning
 * their number; only then does a new lifespan begin.
 */
static int counters_fetch(struct counters_dir *counters, int index)
{
	struct why_subject subject = counters_subject(&counters->dir);
	struct ib_device *device = counters->dir.device;
	struct rdma_hw_stats *stats = counters->stats;
	int fetched = device->ops.get_hw_stats(device, stats, counters->dir.port, index);

	if (fetched < 0)
		return refuse(&subject, fetched, "the driver cannot read its hardware counters");
	if (fetched == stats->num_counters)
		stats->timestamp = jiffies;
	return fetched;
}

static ssize_t counters_show(struct kobject *kobj, struct attribute *file, char *buf)
{
	struct counters_dir *counters = ibsysfs_dir_of(kobj, struct counters_dir);
	struct rdma_hw_stats *stats = counters->stats;
	u32 port = counters->dir.port;
	int index;
	u64 value;

	guard(mutex)(&stats->lock);
	if (file == &counters->lifespan)
		return sysfs_emit(buf, "%u\n", jiffies_to_msecs(stats->lifespan));

	index = file - counters->files;
	if (jiffies - stats->timestamp > stats->lifespan) {
		int fetched = counters_fetch(counters, index);

		if (fetched < 0)
			return fetched;
	}
	value = stats->value[index];
	/* A QP that is bound to a counter of its own no longer counts in the port's. */
	if (port)
		value += rdma_counter_get_hwstat_value(counters->dir.device, port, index);
	return sysfs_emit(buf, "%llu\n", value);
}

/* Only the lifespan has a mode that lets it be written. */
static ssize_t counters_store(struct kobject *kobj, struct attribute *file, const char *buf,
			      size_t count)
{
	struct counters_dir *counters = ibsysfs_dir_of(kobj, struct counters_dir);
	struct why_subject subject = counters_subject(&counters->dir);
	int ms, err;

	if (file != &counters->lifespan)
		return refuse(&subject, -EIO, "counter %s cannot be written", file->name);
	err = kstrtoint(buf, 10, &ms);
	if (!err && (ms < 0 || ms > LIFESPAN_MAX_MS))
		err = -EINVAL;
	if (err)
		return refuse(&subject, err,
			      "lifespan \"%.*s\" is not a number of milliseconds from 0 to %u",
			      (int)min_t(size_t, strcspn(buf, "\n"), 32), buf, LIFESPAN_MAX_MS);

	guard(mutex)(&counters->stats->lock);
	counters->stats->lifespan = msecs_to_jiffies(ms);
	return count;
}

static void counters_release(struct kobject *kobj)
{
	rdma_free_hw_stats_struct(ibsysfs_dir_of(kobj, struct counters_dir)->stats);
	ibsysfs_dir_release(kobj);
}

static const struct sysfs_ops counters_ops = { .show = counters_show, .store = counters_store };
static const struct kobj_type counters_type = {
	.sysfs_ops = &counters_ops,
	.release = counters_release,
};

static int counters_fill(struct counters_dir *counters)
{
	struct why_subject subject = counters_subject(&counters->dir);
	const struct rdma_hw_stats *stats = counters->stats;
	int fetched, err;

	if (!stats->descs || !stats->num_counters || !counters->dir.device->ops.get_hw_stats)
		return refuse(&subject, -EINVAL,
			      "hardware counters need at least one name, and a get_hw_stats op");
	/* An index one past the last asks for all of them. */
	fetched = counters_fetch(counters, stats->num_counters);
	if (fetched < 0)
		return fetched;
	if (fetched != stats->num_counters)
		return refuse(&subject, -EINVAL, "the driver read %d of its %d hardware counters",
			      fetched, stats->num_counters);

	err = ibsysfs_file_add(&counters->dir, &counters->lifespan, "lifespan", 0644);
	for (int i = 0; !err && i < stats->num_counters; i++)
		if (!(stats->descs[i].flags & IB_STAT_FLAG_OPTIONAL))
			err = ibsysfs_file_add(&counters->dir, &counters->files[i],
					       stats->descs[i].name, 0444);
	return err;
}

/* Takes over @stats, which is NULL if the driver could not allocate it. */
static int counters_add(struct ib_device *device, u32 port, struct kobject *parent,
			struct rdma_hw_stats *stats)
{
	struct counters_dir *counters = NULL;

	if (stats)
		counters = kvzalloc(struct_size(counters, files, stats->num_counters), GFP_KERNEL);
	if (!counters) {
		rdma_free_hw_stats_struct(stats);
		return -ENOMEM;
	}
	counters->dir.port = port;
	counters->stats = stats;
	return ibsysfs_dir_add(&device->coredev, &counters->dir, &counters_type, parent,
			       "hw_counters") ?: counters_fill(counters);
}

int ibsysfs_device_counters_add(struct ib_device *device)
{
	if (!device->ops.alloc_hw_device_stats)
		return 0;
	return counters_add(device, 0, &device->dev.kobj,
			    device->ops.alloc_hw_device_stats(device));
}

int ibsysfs_port_counters_add(struct ib_port *port)
{
	struct ib_device *device = port->dir.device;
	u32 number = port->dir.port;

	/* To get_hw_stats, the port 0 of a switch would mean the whole device. */
	if (!number || !device->ops.alloc_hw_port_stats)
		return 0;
	port->stats = device->ops.alloc_hw_port_stats(device, number);
	return counters_add(device, number, &port->dir.kobj, port->stats);
}
