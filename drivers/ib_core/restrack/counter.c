// SPDX-License-Identifier: GPL-2.0
/*
 * Binds QPs to sets of hardware counters of their own: by rule in a port's automatic mode, or one
 * by one at an admin's request.
 *
 * A counter holds one reference for each QP bound to it, and ends with the last. What it counted
 * then moves into the port's history, so that the port's totals never go backwards.
 */
#include <verbena/why.h>

#include "restrack/table.h"
#include "sysfs/sysfs.h"

#define AUTO_CRITERIA (RDMA_COUNTER_MASK_QP_TYPE | RDMA_COUNTER_MASK_PID)

#define why_counters(device, port) why_object(device, port, WHY_COUNTER, 0)
#define why_bound_qp(device, port, qp_num) why_object(device, port, WHY_QP, qp_num)

static struct rdma_port_counter *port_counters(struct ib_device *device, u32 port)
{
	return &device->port_data[port].port_counter;
}

static struct mutex *counter_lock(struct ib_device *device)
{
	return &device->res->counter_lock;
}

/* With no criteria, the mode only tells whether any counter exists. */
static void port_set_mode(struct rdma_port_counter *counters, enum rdma_nl_counter_mask criteria)
{
	enum rdma_nl_counter_mode mode = RDMA_COUNTER_MODE_NONE;

	if (criteria)
		mode = RDMA_COUNTER_MODE_AUTO;
	else if (counters->num_counters)
		mode = RDMA_COUNTER_MODE_MANUAL;
	counters->mode.mask = criteria;
	WRITE_ONCE(counters->mode.mode, mode);
}

static void port_count(struct ib_device *device, u32 port, int change)
{
	struct rdma_port_counter *counters = port_counters(device, port);

	lockdep_assert_held(counter_lock(device));
	counters->num_counters += change;
	port_set_mode(counters, counters->mode.mask);
}

/* Returns the port's next counter. It needs no reference while the caller keeps the lock. */
static struct rdma_counter *port_next_counter(struct ib_device *device, u32 port, u64 *id)
{
	struct rdma_restrack_entry *res;

	lockdep_assert_held(counter_lock(device));
	while ((res = restrack_get_next(device, RDMA_RESTRACK_COUNTER, id, true))) {
		struct rdma_counter *counter = container_of(res, struct rdma_counter, res);

		rdma_restrack_put(res);
		if (counter->port == port)
			return counter;
	}
	return NULL;
}

/**
 * rdma_counter_init() - Give each port of a device that is being registered an empty history
 * @dev: the device
 *
 * A port for which the driver allocates no statistics cannot have counters.
 */
void rdma_counter_init(struct ib_device *dev)
{
	u32 port;

	if (!dev->ops.alloc_hw_port_stats)
		return;
	rdma_for_each_port(dev, port)
		port_counters(dev, port)->hstats = dev->ops.alloc_hw_port_stats(dev, port);
}

/**
 * rdma_counter_release() - Free the histories, whether or not rdma_counter_init() ran
 * @dev: the device, which is being freed
 */
void rdma_counter_release(struct ib_device *dev)
{
	u32 port;

	if (!dev->port_data)
		return;
	rdma_for_each_port(dev, port)
		rdma_free_hw_stats_struct(port_counters(dev, port)->hstats);
}

/**
 * rdma_counter_query_stats() - Have the driver bring a counter's values up to date
 * @counter: the counter
 *
 * Return: 0, -EINVAL if the driver cannot, or its error.
 */
int rdma_counter_query_stats(struct rdma_counter *counter)
{
	const struct ib_device_ops *ops = &counter->device->ops;
	int err = -EINVAL;

	guard(mutex)(&counter->lock);
	if (ops->counter_update_stats)
		err = ops->counter_update_stats(counter);
	if (err)
		refuse(why_object(counter->device, counter->port, WHY_COUNTER, counter->id), err,
		       "the driver could not read the counter");
	return err;
}

static void counter_free(struct rdma_counter *counter)
{
	rdma_free_hw_stats_struct(counter->stats);
	mutex_destroy(&counter->lock);
	kfree(counter);
}

static void counter_retire(struct kref *kref)
{
	struct rdma_counter *counter = container_of(kref, struct rdma_counter, kref);
	struct ib_device *device = counter->device;
	struct rdma_hw_stats *history = port_counters(device, counter->port)->hstats;

	lockdep_assert_held(counter_lock(device));
	rdma_restrack_del(&counter->res);
	/* If this fails, the last values that were read are the best there is. */
	rdma_counter_query_stats(counter);
	for (int i = 0; i < min(history->num_counters, counter->stats->num_counters); i++)
		history->value[i] += counter->stats->value[i];

	device->ops.counter_dealloc(counter);
	port_count(device, counter->port, -1);
	counter_free(counter);
}

/* The driver sets qp->counter, and gives a new counter its ID. */
static int counter_attach(struct rdma_counter *counter, struct ib_qp *qp)
{
	const struct why_subject *why = why_bound_qp(qp->device, counter->port, qp->qp_num);
	int err;

	lockdep_assert_held(counter_lock(qp->device));
	if (qp->counter)
		return refuse(why, -EINVAL, "the QP is bound to counter %u; unbind it first",
			      qp->counter->id);
	if (!qp->device->ops.counter_bind_qp)
		return refuse(why, -EOPNOTSUPP, "the driver cannot bind a QP to a counter");

	guard(mutex)(&counter->lock);
	err = qp->device->ops.counter_bind_qp(counter, qp);
	return err ? refuse(why, err, "the driver failed to bind the QP to a counter") : 0;
}

static int counter_join(struct rdma_counter *counter, struct ib_qp *qp)
{
	int err = counter_attach(counter, qp);

	if (!err)
		kref_get(&counter->kref);
	return err;
}

static int counter_leave(struct ib_qp *qp, bool force)
{
	struct rdma_counter *counter = qp->counter;
	struct ib_device *device = qp->device;
	int err = -EOPNOTSUPP;

	lockdep_assert_held(counter_lock(device));
	if (device->ops.counter_unbind_qp) {
		guard(mutex)(&counter->lock);
		err = device->ops.counter_unbind_qp(qp);
	}
	if (err && !force)
		return refuse(why_bound_qp(device, counter->port, qp->qp_num), err,
			      "the driver did not unbind the QP from counter %u", counter->id);

	WRITE_ONCE(qp->counter, NULL);
	kref_put(&counter->kref, counter_retire);
	return 0;
}

/* Makes a counter for @qp. Programs expect -ENOMEM whatever went wrong; the log has the cause. */
static int counter_create(struct ib_qp *qp, u32 port)
{
	struct ib_device *device = qp->device;
	enum rdma_nl_counter_mask criteria = port_counters(device, port)->mode.mask;
	struct rdma_counter *counter;

	if (!device->ops.counter_alloc_stats || !device->ops.counter_dealloc)
		return refuse(why_bound_qp(device, port, qp->qp_num), -ENOMEM,
			      "the driver counts for whole ports only, and has no counter for a QP");

	counter = kzalloc(sizeof(*counter), GFP_KERNEL);
	if (!counter)
		return -ENOMEM;
	counter->device = device;
	counter->port = port;
	counter->mode.mode = criteria ? RDMA_COUNTER_MODE_AUTO : RDMA_COUNTER_MODE_MANUAL;
	counter->mode.mask = criteria;
	counter->mode.param.qp_type = qp->qp_type;
	mutex_init(&counter->lock);
	kref_init(&counter->kref);
	rdma_restrack_new(&counter->res, RDMA_RESTRACK_COUNTER);

	counter->stats = device->ops.counter_alloc_stats(counter);
	if (!counter->stats || counter_attach(counter, qp)) {
		counter_free(counter);
		return -ENOMEM;
	}

	port_count(device, port, 1);
	rdma_restrack_parent_name(&counter->res, &qp->res);
	rdma_restrack_add(&counter->res);
	return 0;
}

static bool counter_suits(const struct rdma_counter *counter, const struct ib_qp *qp)
{
	const struct rdma_counter_mode *rule = &counter->mode;

	if (rule->mask & RDMA_COUNTER_MASK_QP_TYPE && rule->param.qp_type != qp->qp_type)
		return false;
	return !(rule->mask & RDMA_COUNTER_MASK_PID) || counter->res.task == qp->res.task;
}

/**
 * rdma_counter_bind_qp_auto() - Bind a user's QP by the port's rule, if the port has one
 * @qp: the QP, on its way from RESET to INIT
 * @port: the port that it is given
 *
 * Return: 0, also if there was nothing to do, or why the QP is left without a counter.
 */
int rdma_counter_bind_qp_auto(struct ib_qp *qp, u32 port)
{
	struct ib_device *device = qp->device;
	struct rdma_counter *counter;
	u64 id = 0;

	if (!qp->res.user || qp->res.no_track)
		return 0;
	if (!rdma_is_port_valid(device, port))
		return refuse(why_bound_qp(device, 0, qp->qp_num), -EINVAL,
			      "the device has no port %u to count for", port);
	/* Every QP comes this way, and hardly any port is in automatic mode. */
	if (READ_ONCE(port_counters(device, port)->mode.mode) != RDMA_COUNTER_MODE_AUTO)
		return 0;

	guard(mutex)(counter_lock(device));
	if (port_counters(device, port)->mode.mode != RDMA_COUNTER_MODE_AUTO)
		return 0;
	while ((counter = port_next_counter(device, port, &id)))
		if (counter_suits(counter, qp))
			return counter_join(counter, qp);
	return counter_create(qp, port);
}

/**
 * rdma_counter_unbind_qp() - Take a QP off its counter
 * @qp: the QP
 * @force: let go of the counter even if the driver objects, because the QP is being destroyed
 *
 * Return: 0, -EINVAL if the QP has no counter, or the driver's error.
 */
int rdma_counter_unbind_qp(struct ib_qp *qp, bool force)
{
	if (!READ_ONCE(qp->counter))
		return -EINVAL;

	guard(mutex)(counter_lock(qp->device));
	return qp->counter ? counter_leave(qp, force) : -EINVAL;
}

static int port_check_supported(struct ib_device *device, u32 port)
{
	if (!rdma_is_port_valid(device, port))
		return refuse(why_counters(device, 0), -EINVAL, "the device has no port %u", port);
	if (!port_counters(device, port)->hstats)
		return refuse(why_counters(device, port), -EOPNOTSUPP,
			      "the driver keeps no statistics for this port");
	return 0;
}

static int port_check_not_auto(struct ib_device *device, u32 port)
{
	lockdep_assert_held(counter_lock(device));
	if (port_counters(device, port)->mode.mode == RDMA_COUNTER_MODE_AUTO)
		return refuse(why_counters(device, port), -EINVAL,
			      "QPs cannot be bound by hand while the port is in automatic mode");
	return 0;
}

/* Finds the QP that an admin names. The result is an entry, for the sake of __free(). */
static struct rdma_restrack_entry *admin_get_qp(struct ib_device *device, u32 port, u32 qp_num)
{
	const struct why_subject *why = why_bound_qp(device, port, qp_num);
	struct rdma_restrack_entry *res = rdma_restrack_get_byid(device, RDMA_RESTRACK_QP, qp_num);

	if (IS_ERR(res))
		return refuse_ptr(why, -ENOENT, "the device has no QP %u", qp_num);
	if (container_of(res, struct ib_qp, res)->qp_type != IB_QPT_RAW_PACKET ||
	    capable(CAP_NET_RAW))
		return res;
	rdma_restrack_put(res);
	return refuse_ptr(why, -ENOENT, "the counter of a raw packet QP needs CAP_NET_RAW");
}

/* A QP that has no port yet goes with any. */
static int qp_check_port(struct ib_qp *qp, u32 port)
{
	u32 own = READ_ONCE(qp->port);

	if (own == port || !rdma_is_port_valid(qp->device, own))
		return 0;
	return refuse(why_bound_qp(qp->device, port, qp->qp_num), -EINVAL,
		      "the QP is on port %u, not on port %u", own, port);
}

static int qp_join_by_id(struct ib_qp *qp, u32 port, u32 id)
{
	const struct why_subject *why = why_bound_qp(qp->device, port, qp->qp_num);
	struct rdma_restrack_entry *res __free(restrack_put) =
		rdma_restrack_get_byid(qp->device, RDMA_RESTRACK_COUNTER, id);
	struct rdma_counter *counter;

	if (IS_ERR(res))
		return refuse(why, -ENOENT, "the device has no counter %u", id);
	counter = container_of(res, struct rdma_counter, res);
	if (res->user != qp->res.user)
		return refuse(why, -EINVAL, "counter %u is for %s QPs, and this is not one", id,
			      res->user ? "user" : "kernel");
	if (counter->port != qp->port)
		return refuse(why, -EINVAL, "counter %u is on port %u, but the QP on port %u", id,
			      counter->port, qp->port);
	return counter_join(counter, qp);
}

/**
 * rdma_counter_bind_qpn() - Bind a QP to a counter that exists
 * @dev: the device
 * @port: a valid port, not in automatic mode
 * @qp_num: the QP
 * @counter_id: the counter
 *
 * Return: 0, -ENOENT if either is unknown, -EINVAL if they do not go together, or the driver's
 * error.
 */
int rdma_counter_bind_qpn(struct ib_device *dev, u32 port, u32 qp_num, u32 counter_id)
{
	struct rdma_restrack_entry *res;
	int err;

	guard(mutex)(counter_lock(dev));
	err = port_check_not_auto(dev, port);
	if (err)
		return err;
	res = admin_get_qp(dev, port, qp_num);
	if (IS_ERR(res))
		return PTR_ERR(res);
	err = qp_join_by_id(container_of(res, struct ib_qp, res), port, counter_id);
	rdma_restrack_put(res);
	return err;
}

/**
 * rdma_counter_bind_qpn_alloc() - Bind a QP to a new counter
 * @dev: the device
 * @port: the port, not in automatic mode
 * @qp_num: the QP
 * @counter_id: receives the counter's ID; may be NULL
 *
 * Return: 0, -EOPNOTSUPP if the port has no statistics, -ENOENT if the QP is unknown, -EINVAL
 * for a wrong port or mode, or -ENOMEM for any failure to make the counter.
 */
int rdma_counter_bind_qpn_alloc(struct ib_device *dev, u32 port, u32 qp_num, u32 *counter_id)
{
	struct rdma_restrack_entry *res;
	struct ib_qp *qp;
	int err;

	guard(mutex)(counter_lock(dev));
	err = port_check_supported(dev, port) ?: port_check_not_auto(dev, port);
	if (err)
		return err;
	res = admin_get_qp(dev, port, qp_num);
	if (IS_ERR(res))
		return PTR_ERR(res);
	qp = container_of(res, struct ib_qp, res);
	err = qp_check_port(qp, port) ?: counter_create(qp, port);
	if (!err && counter_id)
		*counter_id = qp->counter->id;
	rdma_restrack_put(res);
	return err;
}

static int qp_leave_by_id(struct ib_qp *qp, u32 port, u32 id)
{
	const struct why_subject *why = why_bound_qp(qp->device, port, qp->qp_num);

	guard(mutex)(counter_lock(qp->device));
	if (!qp->counter || qp->counter->id != id)
		return refuse(why, -EINVAL, "the QP is not bound to counter %u", id);
	if (port_counters(qp->device, port)->mode.mode != RDMA_COUNTER_MODE_MANUAL)
		return refuse(why, -EINVAL, "a QP can be unbound only on a port in manual mode");
	return counter_leave(qp, false);
}

/**
 * rdma_counter_unbind_qpn() - Take a QP off a counter at an admin's request
 * @dev: the device
 * @port: the port, in manual mode
 * @qp_num: the QP
 * @counter_id: its counter
 *
 * Return: 0, -ENOENT if the QP is unknown, -EINVAL for a wrong port, counter or mode, or the
 * driver's error.
 */
int rdma_counter_unbind_qpn(struct ib_device *dev, u32 port, u32 qp_num, u32 counter_id)
{
	struct rdma_restrack_entry *res;
	struct ib_qp *qp;
	int err;

	if (!rdma_is_port_valid(dev, port))
		return refuse(why_counters(dev, 0), -EINVAL, "the device has no port %u", port);
	res = admin_get_qp(dev, port, qp_num);
	if (IS_ERR(res))
		return PTR_ERR(res);
	qp = container_of(res, struct ib_qp, res);
	err = qp_check_port(qp, port) ?: qp_leave_by_id(qp, port, counter_id);
	rdma_restrack_put(res);
	return err;
}

/**
 * rdma_counter_set_auto_mode() - Set the rule by which a port's QPs share counters
 * @dev: the device
 * @port: the port
 * @mask: what QPs must have in common to share one, or 0 to end automatic mode
 * @extack: unused: netlink sends the logged reason by itself
 *
 * Return: 0, -EOPNOTSUPP if the port has no statistics, -EINVAL for an unknown criterion, or
 * -EBUSY if there are counters that another rule made.
 */
int rdma_counter_set_auto_mode(struct ib_device *dev, u32 port, enum rdma_nl_counter_mask mask,
			       struct netlink_ext_ack *extack)
{
	struct rdma_port_counter *counters;
	int err = port_check_supported(dev, port);

	if (err)
		return err;
	if (mask & ~AUTO_CRITERIA)
		return refuse(why_counters(dev, port), -EINVAL,
			      "automatic mode %#x: only QP type (1) and process (2) are criteria",
			      mask);

	guard(mutex)(counter_lock(dev));
	counters = port_counters(dev, port);
	if (mask && mask != counters->mode.mask && counters->num_counters)
		return refuse(why_counters(dev, port), -EBUSY,
			      "automatic mode %#x cannot be set while %u counters have QPs bound; unbind them first",
			      mask, counters->num_counters);
	port_set_mode(counters, mask);
	return 0;
}

/**
 * rdma_counter_get_mode() - Read a port's mode
 * @dev: the device
 * @port: a valid port
 * @mode: receives the mode
 * @mask: receives the criteria, which are 0 unless the mode is automatic
 *
 * Return: 0.
 */
int rdma_counter_get_mode(struct ib_device *dev, u32 port, enum rdma_nl_counter_mode *mode,
			  enum rdma_nl_counter_mask *mask)
{
	const struct rdma_counter_mode *now = &port_counters(dev, port)->mode;

	guard(mutex)(counter_lock(dev));
	*mode = now->mode;
	*mask = now->mask;
	return 0;
}

/**
 * rdma_counter_get_hwstat_value() - Add up what the port's counters, past and present, have seen
 * @dev: the device
 * @port: a valid port, or 0 for the device's own statistics, which have no counters
 * @index: which of the port's statistics
 *
 * Return: what must be added to the port's own value, since a bound QP counts only here.
 */
u64 rdma_counter_get_hwstat_value(struct ib_device *dev, u32 port, u32 index)
{
	const struct rdma_hw_stats *history = port_counters(dev, port)->hstats;
	struct rdma_counter *counter;
	u64 id = 0, total;

	if (!history || index >= history->num_counters)
		return 0;

	guard(mutex)(counter_lock(dev));
	total = history->value[index];
	while ((counter = port_next_counter(dev, port, &id)))
		if (index < counter->stats->num_counters && !rdma_counter_query_stats(counter))
			total += counter->stats->value[index];
	return total;
}

/**
 * rdma_counter_modify() - Switch one of a port's optional statistics on or off
 * @dev: the device
 * @port: the port
 * @index: the statistic
 * @enable: which
 *
 * Return: 0, -EOPNOTSUPP if the driver has no such switch, -EINVAL if the statistic is not
 * optional, or the driver's error.
 */
int rdma_counter_modify(struct ib_device *dev, u32 port, unsigned int index, bool enable)
{
	struct rdma_hw_stats *stats = ibsysfs_port_hw_stats(dev, port);
	const struct why_subject *why = why_counters(dev, port);
	int err;

	if (!dev->ops.modify_hw_stat)
		return refuse(why, -EOPNOTSUPP, "the driver cannot switch statistics on and off");
	if (!counter_stat_is_optional(stats, index))
		return refuse(why, -EINVAL, "the port has no optional statistic %u", index);

	guard(mutex)(&stats->lock);
	if (test_bit(index, stats->is_disabled) == !enable)
		return 0;
	err = dev->ops.modify_hw_stat(dev, port, index, enable);
	if (err)
		return refuse(why, err, "the driver failed to switch %s %s",
			      stats->descs[index].name, enable ? "on" : "off");
	change_bit(index, stats->is_disabled);
	return 0;
}
