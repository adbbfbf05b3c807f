// SPDX-License-Identifier: GPL-2.0
/* The commands behind `rdma statistic`. */
#include <linux/bitmap.h>

#include "netlink/nldev.h"
#include "restrack/table.h"
#include "sysfs/sysfs.h"

#define STATISTICS (RDMA_NLDEV_ATTR_STAT_HWCOUNTERS | NLA_F_NESTED)

/* For an attribute that is known to be there. */
static u32 number(const struct nldev_req *req, enum rdma_nldev_attr type)
{
	return nla_get_u32(req->attr[type]);
}

static struct rdma_hw_stats *port_stats(struct nldev_req *req)
{
	struct rdma_hw_stats *stats = ibsysfs_port_hw_stats(req->call.device, req->call.port);

	if (!stats)
		nldev_refuse(req, -EINVAL, "the driver keeps no statistics for this port");
	return stats;
}

static void put_bound_qps(struct nldev_msg *msg, const struct rdma_counter *counter)
{
	struct nlattr *list = nldev_nest_begin(msg, RDMA_NLDEV_ATTR_RES_QP | NLA_F_NESTED);
	struct rdma_restrack_entry *res;
	u64 id = 0;

	while (!msg->full &&
	       (res = restrack_get_next(counter->device, RDMA_RESTRACK_QP, &id, true))) {
		const struct ib_qp *qp = container_of(res, struct ib_qp, res);

		if (READ_ONCE(qp->counter) == counter) {
			struct nlattr *item;

			item = nldev_nest_begin(msg, RDMA_NLDEV_ATTR_RES_QP_ENTRY | NLA_F_NESTED);
			nldev_put_u32(msg, RDMA_NLDEV_ATTR_RES_LQPN, qp->qp_num);
			nldev_nest_end(msg, item);
		}
		rdma_restrack_put(res);
	}
	nldev_nest_end(msg, list);
}

static int describe_counter(struct nldev_req *req, struct rdma_restrack_entry *res)
{
	struct rdma_counter *counter = container_of(res, struct rdma_counter, res);
	const struct rdma_counter_mode *rule = &counter->mode;
	struct rdma_hw_stats *stats = counter->stats;
	struct nldev_msg *msg = &req->reply;
	struct nlattr *list;

	/* If the driver cannot read it now, the earlier values are shown. */
	rdma_counter_query_stats(counter);

	nldev_put_u32(msg, RDMA_NLDEV_ATTR_PORT_INDEX, counter->port);
	nldev_put_u32(msg, RDMA_NLDEV_ATTR_STAT_COUNTER_ID, counter->id);
	nldev_put_u32(msg, RDMA_NLDEV_ATTR_STAT_MODE, rule->mode);
	if (rule->mask & RDMA_COUNTER_MASK_QP_TYPE)
		nldev_put_u8(msg, RDMA_NLDEV_ATTR_RES_TYPE, rule->param.qp_type);
	if (rule->mask & RDMA_COUNTER_MASK_PID)
		nldev_put_owner(msg, res);
	put_bound_qps(msg, counter);

	guard(mutex)(&stats->lock);
	list = nldev_nest_begin(msg, STATISTICS);
	for (int i = 0; i < stats->num_counters; i++)
		if (!test_bit(i, stats->is_disabled))
			nldev_put_statistic(msg, stats->descs[i].name, stats->value[i]);
	nldev_nest_end(msg, list);
	return 0;
}

static int describe_mr_stats(struct nldev_req *req, struct rdma_restrack_entry *res)
{
	struct ib_mr *mr = container_of(res, struct ib_mr, res);

	nldev_put_u32(&req->reply, RDMA_NLDEV_ATTR_RES_MRN, res->id);
	return nldev_ask_driver(req, res, mr->device->ops.fill_stat_mr_entry, mr);
}

static const struct nldev_view counter_view = { RDMA_RESTRACK_COUNTER, describe_counter };
static const struct nldev_view mr_view = { RDMA_RESTRACK_MR, describe_mr_stats };

/* STAT_RES names a kind of object by the number of the attribute that would list it. */
static int choose_view(struct nldev_req *req)
{
	u32 kind = number(req, RDMA_NLDEV_ATTR_STAT_RES);

	if (kind == RDMA_NLDEV_ATTR_RES_QP)
		req->view = &counter_view;
	else if (kind == RDMA_NLDEV_ATTR_RES_MR)
		req->view = &mr_view;
	else
		return nldev_refuse(req, -EINVAL,
				    "STAT_RES is %u, but only QPs (%d) and MRs (%d) have statistics",
				    kind, RDMA_NLDEV_ATTR_RES_QP, RDMA_NLDEV_ATTR_RES_MR);
	return 0;
}

static int get_port_totals(struct nldev_req *req)
{
	struct ib_device *device = req->call.device;
	struct rdma_hw_stats *stats = port_stats(req);
	struct nldev_msg *msg = &req->reply;
	u32 port = req->call.port;
	struct nlattr *list;
	int fresh;

	if (!stats)
		return -EINVAL;

	guard(mutex)(&stats->lock);
	fresh = -EOPNOTSUPP;
	if (device->ops.get_hw_stats)
		fresh = device->ops.get_hw_stats(device, stats, port, 0);
	if (fresh < 0)
		return nldev_refuse(req, -EINVAL, "the driver could not read the statistics: %pe",
				    ERR_PTR(fresh));

	nldev_put_port(msg, device, port);
	list = nldev_nest_begin(msg, STATISTICS);
	for (int i = 0; i < min(fresh, stats->num_counters); i++)
		if (!test_bit(i, stats->is_disabled))
			nldev_put_statistic(msg, stats->descs[i].name, stats->value[i] +
					    rdma_counter_get_hwstat_value(device, port, i));
	nldev_nest_end(msg, list);
	return 0;
}

static int get_port_mode(struct nldev_req *req)
{
	enum rdma_nl_counter_mask criteria;
	enum rdma_nl_counter_mode mode;

	rdma_counter_get_mode(req->call.device, req->call.port, &mode, &criteria);
	nldev_put_port(&req->reply, req->call.device, req->call.port);
	nldev_put_u32(&req->reply, RDMA_NLDEV_ATTR_STAT_MODE, mode);
	if (mode == RDMA_COUNTER_MODE_AUTO)
		nldev_put_u32(&req->reply, RDMA_NLDEV_ATTR_STAT_AUTO_MODE_MASK, criteria);
	return 0;
}

/* Four questions share this command: a port's totals, a port's mode, one counter, and one MR. */
int nldev_stat_get(struct nldev_req *req)
{
	int err;

	if (!req->attr[RDMA_NLDEV_ATTR_STAT_RES])
		return nldev_need(req, RDMA_NLDEV_ATTR_PORT_INDEX) ?: get_port_totals(req);

	err = choose_view(req);
	if (err)
		return err;
	if (req->view == &mr_view || req->attr[RDMA_NLDEV_ATTR_STAT_COUNTER_ID])
		return nldev_resource_get(req);
	return nldev_need(req, RDMA_NLDEV_ATTR_STAT_MODE) ?:
	       nldev_need(req, RDMA_NLDEV_ATTR_PORT_INDEX) ?: get_port_mode(req);
}

int nldev_stat_dump(struct nldev_req *req)
{
	return choose_view(req) ?: nldev_resource_dump(req);
}

/* Lists the port's statistics, and says of each optional one whether it is on. */
int nldev_stat_status(struct nldev_req *req)
{
	struct rdma_hw_stats *stats = port_stats(req);
	struct nldev_msg *msg = &req->reply;
	struct nlattr *list, *item;

	if (!stats)
		return -EINVAL;

	guard(mutex)(&stats->lock);
	nldev_put_port(msg, req->call.device, req->call.port);
	list = nldev_nest_begin(msg, STATISTICS);
	for (int i = 0; i < stats->num_counters; i++) {
		item = nldev_nest_begin(msg, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY | NLA_F_NESTED);
		nldev_put_string(msg, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME,
				 stats->descs[i].name);
		nldev_put_u32(msg, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_INDEX, i);
		if (counter_stat_is_optional(stats, i))
			nldev_put_u8(msg, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_DYNAMIC,
				     !test_bit(i, stats->is_disabled));
		nldev_nest_end(msg, item);
	}
	nldev_nest_end(msg, list);
	return 0;
}

static int check_binds_qps(struct nldev_req *req)
{
	int err = nldev_need(req, RDMA_NLDEV_ATTR_STAT_RES);

	if (err || number(req, RDMA_NLDEV_ATTR_STAT_RES) == RDMA_NLDEV_ATTR_RES_QP)
		return err;
	return nldev_refuse(req, -EINVAL, "STAT_RES is %u, but only QPs (%d) are bound to counters",
			    number(req, RDMA_NLDEV_ATTR_STAT_RES), RDMA_NLDEV_ATTR_RES_QP);
}

/* The reply is far smaller than its buffer, so a binding is never made and then not reported. */
static void put_binding(struct nldev_req *req, u32 counter_id, u32 qp_num)
{
	nldev_put_u32(&req->reply, RDMA_NLDEV_ATTR_STAT_COUNTER_ID, counter_id);
	nldev_put_u32(&req->reply, RDMA_NLDEV_ATTR_RES_LQPN, qp_num);
}

static int bind_qp(struct nldev_req *req)
{
	const struct nlattr *named = req->attr[RDMA_NLDEV_ATTR_STAT_COUNTER_ID];
	u32 qp_num = number(req, RDMA_NLDEV_ATTR_RES_LQPN);
	u32 id = named ? nla_get_u32(named) : 0;
	const struct ibnl_call *call = &req->call;
	int err;

	if (named)
		err = rdma_counter_bind_qpn(call->device, call->port, qp_num, id);
	else
		err = rdma_counter_bind_qpn_alloc(call->device, call->port, qp_num, &id);
	if (!err)
		put_binding(req, id, qp_num);
	return err;
}

/* Any mode but the automatic one means "bind this QP". */
static int set_mode(struct nldev_req *req)
{
	const struct nlattr *criteria = req->attr[RDMA_NLDEV_ATTR_STAT_AUTO_MODE_MASK];
	int err = check_binds_qps(req);

	if (err)
		return err;
	if (number(req, RDMA_NLDEV_ATTR_STAT_MODE) != RDMA_COUNTER_MODE_AUTO)
		return nldev_need(req, RDMA_NLDEV_ATTR_RES_LQPN) ?: bind_qp(req);
	return rdma_counter_set_auto_mode(req->call.device, req->call.port,
					  criteria ? nla_get_u32(criteria) : 0, req->call.extack);
}

/* The policy does not look inside the list, whose items are indexes, whatever their types. */
static int read_optional(struct nldev_req *req, const struct rdma_hw_stats *stats,
			 unsigned long *wanted)
{
	const struct nlattr *item;
	int left;

	nla_for_each_nested(item, req->attr[RDMA_NLDEV_ATTR_STAT_HWCOUNTERS], left) {
		if (nla_len(item) != sizeof(u32))
			return nldev_refuse(req, -EINVAL,
					    "an index in STAT_HWCOUNTERS has %d bytes, not 4",
					    nla_len(item));
		if (!counter_stat_is_optional(stats, nla_get_u32(item)))
			return nldev_refuse(req, -EINVAL, "the port has no optional statistic %u",
					    nla_get_u32(item));
		__set_bit(nla_get_u32(item), wanted);
	}
	return 0;
}

/* Switches the listed statistics on and the other optional ones off, after any change of mode. */
static int set_optional(struct nldev_req *req, const struct rdma_hw_stats *stats)
{
	unsigned long *wanted __free(kfree) = bitmap_zalloc(stats->num_counters, GFP_KERNEL);
	int err;

	if (!wanted)
		return -ENOMEM;
	/* The list is read first, so that a bad one changes nothing. */
	err = read_optional(req, stats, wanted);
	if (!err && req->attr[RDMA_NLDEV_ATTR_STAT_MODE])
		err = set_mode(req);
	for (int i = 0; !err && i < stats->num_counters; i++)
		if (counter_stat_is_optional(stats, i))
			err = rdma_counter_modify(req->call.device, req->call.port, i,
						  test_bit(i, wanted));
	return err;
}

int nldev_stat_set(struct nldev_req *req)
{
	nldev_put_port(&req->reply, req->call.device, req->call.port);
	if (req->attr[RDMA_NLDEV_ATTR_STAT_HWCOUNTERS]) {
		const struct rdma_hw_stats *stats = port_stats(req);

		return stats ? set_optional(req, stats) : -EINVAL;
	}
	if (!req->attr[RDMA_NLDEV_ATTR_STAT_MODE])
		return nldev_refuse(req, -EINVAL, "neither STAT_MODE nor STAT_HWCOUNTERS is given");
	return set_mode(req);
}

int nldev_stat_del(struct nldev_req *req)
{
	u32 id = number(req, RDMA_NLDEV_ATTR_STAT_COUNTER_ID);
	u32 qp_num = number(req, RDMA_NLDEV_ATTR_RES_LQPN);

	nldev_put_port(&req->reply, req->call.device, req->call.port);
	put_binding(req, id, qp_num);
	return check_binds_qps(req) ?:
	       rdma_counter_unbind_qpn(req->call.device, req->call.port, qp_num, id);
}
