// SPDX-License-Identifier: GPL-2.0
/* Who listens on which service ID: alone, shared or by a mask, or nobody. */
#include <linux/moduleparam.h>
#include <verbena/ib_cm.h>

#include "cm.h"

static atomic64_t cm_services_assigned;

static const char *const cm_unmatched_words[] = { [false] = "reject", [true] = "ignore" };
static bool cm_unmatched_ignored;

static int cm_unmatched_set(const char *text, const struct kernel_param *param)
{
	int choice = sysfs_match_string(cm_unmatched_words, text);
	int len = min_t(size_t, strcspn(text, "\n"), 32);

	if (choice < 0) {
		pr_err_ratelimited("unmatched_req is \"%*pE\", but must be reject or ignore\n", len,
				   text);
		return refuse(why_object(NULL, 0, WHY_IB_CM, 0), -EINVAL,
			      "unmatched_req is \"%.*s\", but must be reject or ignore", len, text);
	}
	WRITE_ONCE(cm_unmatched_ignored, choice);
	return 0;
}

bool cm_unmatched_is_ignored(void)
{
	return READ_ONCE(cm_unmatched_ignored);
}

static int cm_unmatched_get(char *page, const struct kernel_param *param)
{
	return sprintf(page, "%s\n", cm_unmatched_words[cm_unmatched_is_ignored()]);
}

const struct kernel_param_ops cm_unmatched_ops = {
	.set = cm_unmatched_set,
	.get = cm_unmatched_get,
};

module_param_cb(unmatched_req, &cm_unmatched_ops, NULL, 0644);
MODULE_PARM_DESC(unmatched_req, "A request that nothing listens for: reject (default) or ignore");

/* Returns a range that has a service ID in common with the given one, or NULL. */
static struct cm_range *cm_range_overlapping(struct cm_device *dev, u64 service_id, u64 mask)
{
	lockdep_assert_held(&dev->ranges_lock);
	for (struct cm_range *range = dev->ranges; range < dev->ranges + CM_MAX_RANGES; range++)
		if (range->listener && !((range->service_id ^ service_id) & range->mask & mask))
			return range;
	return NULL;
}

static int cm_range_check(struct cm_conn *conn, u64 service_id, u64 mask)
{
	struct cm_range *range = cm_range_overlapping(conn->dev, service_id, mask);

	if (!range)
		return 0;
	return refuse(why_conn(conn), -EBUSY,
		      "listen: service ID %#llx overlaps %#llx with mask %#llx, on which ID %#x listens",
		      service_id, range->service_id, range->mask, cm_local_id(range->listener));
}

/* Returns the listener for a request with a reference, or NULL. */
struct cm_conn *cm_listener_find(struct cm_device *dev, u64 service_id)
{
	struct cm_conn *exact = cm_name_find(cm_key(SERVICE, service_id, dev->ibdev->index));
	struct cm_range *range;

	if (exact)
		return exact;
	guard(spinlock_irqsave)(&dev->ranges_lock);
	range = cm_range_overlapping(dev, service_id, U64_MAX);
	if (!range || !range->open)
		return NULL;
	kref_get(&range->listener->ref);
	return range->listener;
}

/* Frees the range of a locked ID that stops listening, if it has one. */
void cm_listener_end(struct cm_conn *conn)
{
	struct cm_device *dev = conn->dev;

	lockdep_assert_held(&conn->lock);
	guard(spinlock)(&dev->ranges_lock);
	for (struct cm_range *range = dev->ranges; range < dev->ranges + CM_MAX_RANGES; range++)
		if (range->listener == conn && range->open)
			*range = (struct cm_range){};
}

/* Service IDs that begin with 0x02 are the operating system's to give out. */
static int cm_service_choose(struct cm_conn *conn, __be64 *service_id)
{
	if (*service_id == IB_CM_ASSIGN_SERVICE_ID)
		*service_id |= cpu_to_be64(atomic64_fetch_inc(&cm_services_assigned));
	else if ((*service_id & IB_SERVICE_ID_AGN_MASK) == IB_CM_ASSIGN_SERVICE_ID)
		return refuse(why_conn(conn), -EINVAL,
			      "listen: service ID %#llx is in the range that the CM assigns",
			      be64_to_cpu(*service_id));
	return 0;
}

/* Returns NULL if @conn now listens, the ID that does instead with a reference, or an error. */
static struct cm_conn *cm_listen(struct cm_conn *conn, __be64 service_id)
{
	struct cm_conn *holder = NULL;
	int err;

	guard(spinlock_irqsave)(&conn->lock);
	err = cm_conn_check(conn, CM_LISTEN) ?: cm_service_choose(conn, &service_id);
	if (err)
		return ERR_PTR(err);
	scoped_guard(spinlock, &conn->dev->ranges_lock) {
		err = cm_range_check(conn, be64_to_cpu(service_id), U64_MAX);
		if (err)
			return ERR_PTR(err);
		holder = cm_name_claim(conn, cm_key(SERVICE, be64_to_cpu(service_id),
						    conn->id.device->index));
	}
	if (!holder) {
		conn->id.service_id = service_id;
		cm_conn_step(conn, CM_LISTEN);
	}
	return holder;
}

int ib_cm_listen(struct ib_cm_id *id, __be64 service_id)
{
	struct cm_conn *conn = to_cm_conn(id);
	struct cm_conn *holder __free(cm_conn) = cm_listen(conn, service_id);

	if (IS_ERR_OR_NULL(holder))
		return PTR_ERR_OR_ZERO(holder);
	return refuse(why_conn(conn), -EBUSY, "listen: ID %#x already listens on service ID %#llx",
		      cm_local_id(holder), be64_to_cpu(service_id));
}
EXPORT_SYMBOL(ib_cm_listen);

/* Once a range is reserved, no new listener can overlap it, so the old can be searched at ease. */
static struct cm_range *cm_range_reserve(struct cm_conn *conn, __be64 service_id, u64 mask)
{
	struct cm_device *dev = conn->dev;
	int err;

	guard(spinlock_irqsave)(&conn->lock);
	guard(spinlock)(&dev->ranges_lock);
	err = cm_conn_check(conn, CM_LISTEN) ?: cm_service_choose(conn, &service_id) ?:
	      cm_range_check(conn, be64_to_cpu(service_id), mask);
	if (err)
		return ERR_PTR(err);
	for (struct cm_range *range = dev->ranges; range < dev->ranges + CM_MAX_RANGES; range++) {
		if (!range->listener) {
			*range = (struct cm_range){
				.listener = conn,
				.service_id = be64_to_cpu(service_id),
				.mask = mask,
			};
			return range;
		}
	}
	return refuse_ptr(why_conn(conn), -ENOSPC,
			  "listen: the device already has %d listeners with a mask, the limit",
			  CM_MAX_RANGES);
}

/* Starts listening on a reserved range, or frees it if there is an error. */
static int cm_range_open(struct cm_conn *conn, struct cm_range *range, int err)
{
	guard(spinlock_irqsave)(&conn->lock);
	err = err ?: cm_conn_check(conn, CM_LISTEN);
	if (!err) {
		conn->id.service_id = cpu_to_be64(range->service_id);
		cm_conn_step(conn, CM_LISTEN);
	}

	guard(spinlock)(&conn->dev->ranges_lock);
	if (err)
		*range = (struct cm_range){};
	else
		range->open = true;
	return err;
}

/**
 * verbena_cm_listen_masked() - Listen on a set of service IDs, on every port of the ID's device
 * @id: an idle ID
 * @service_id: the value that a request's must have in the bits of @service_mask. If those bits
 *	are %IB_CM_ASSIGN_SERVICE_ID, the CM chooses one service ID, and stores it in @id.
 * @service_mask: the bits that count; 0 stands for all
 *
 * The ID made for a request has the service ID that was asked for.
 *
 * Context: May sleep.
 * Return: 0, -EBUSY if another listener has any of the service IDs, -ENOSPC at %CM_MAX_RANGES, or
 * -EINVAL if @id is not idle or @service_id is one that the CM assigns.
 */
int verbena_cm_listen_masked(struct ib_cm_id *id, __be64 service_id, __be64 service_mask)
{
	u64 mask = be64_to_cpu(service_mask) ?: U64_MAX, taken;
	struct cm_conn *conn = to_cm_conn(id);
	struct cm_range *range;
	int err = 0;

	might_sleep();
	service_id &= cpu_to_be64(mask);
	if (mask == U64_MAX || service_id == IB_CM_ASSIGN_SERVICE_ID)
		return ib_cm_listen(id, service_id);

	range = cm_range_reserve(conn, service_id, mask);
	if (IS_ERR(range))
		return PTR_ERR(range);
	taken = be64_to_cpu(service_id);
	if (cm_name_find_service(id->device->index, mask, &taken))
		err = refuse(why_conn(conn), -EBUSY,
			     "listen: service ID %#llx with mask %#llx covers %#llx, which has a listener",
			     be64_to_cpu(service_id), mask, taken);
	return cm_range_open(conn, range, err);
}
EXPORT_SYMBOL_GPL(verbena_cm_listen_masked);

/* Returns -EAGAIN if the listener has just gone, and its service ID with it. */
static int cm_listener_share(struct cm_conn *listener, ib_cm_handler handler)
{
	guard(spinlock_irqsave)(&listener->lock);
	if (listener->dead)
		return -EAGAIN;
	if (listener->id.cm_handler != handler || listener->id.context)
		return refuse(why_conn(listener), -EINVAL,
			      "listen: service ID %#llx is taken, by another handler or context",
			      be64_to_cpu(listener->id.service_id));
	listener->sharers++;
	return 0;
}

struct ib_cm_id *ib_cm_insert_listen(struct ib_device *device, ib_cm_handler handler,
				     __be64 service_id)
{
	struct ib_cm_id *id = ib_create_cm_id(device, handler, NULL);
	struct ib_cm_id *shared = NULL;
	int err;

	if (IS_ERR(id))
		return id;
	do {
		struct cm_conn *holder __free(cm_conn) = cm_listen(to_cm_conn(id), service_id);

		if (!holder)
			return id;
		err = PTR_ERR_OR_ZERO(holder) ?: cm_listener_share(holder, handler);
		if (!err)
			shared = &holder->id;
	} while (err == -EAGAIN);

	ib_destroy_cm_id(id);
	return shared ?: ERR_PTR(err);
}
EXPORT_SYMBOL(ib_cm_insert_listen);
