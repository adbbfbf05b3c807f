// SPDX-License-Identifier: GPL-2.0
/* Counts, finds and lists tracked objects, whatever their kind. describe.c knows the kinds. */
#include <verbena/cm_res.h>

#include "netlink/nldev.h"
#include "restrack/table.h"
#include "why/witness.h"

static u32 qp_port(struct rdma_restrack_entry *res)
{
	return container_of(res, struct ib_qp, res)->port;
}

static u32 cm_id_port(struct rdma_restrack_entry *res)
{
	return container_of(res, struct verbena_cm_res, res)->id->port_num;
}

static u32 counter_port(struct rdma_restrack_entry *res)
{
	return container_of(res, struct rdma_counter, res)->port;
}

#define KIND(nest, id_attr, ...) { .list = RDMA_NLDEV_ATTR_##nest, \
	.item = RDMA_NLDEV_ATTR_##nest##_ENTRY, .id = RDMA_NLDEV_ATTR_##id_attr, __VA_ARGS__ }

/**
 * struct resource_kind - How one kind of object appears in messages
 * @list: the nest around all the objects in one part of a dump
 * @item: the nest around each
 * @id: the attribute by which a request names one
 * @port: tells an object's port; NULL if the kind belongs to the whole device
 */
struct resource_kind {
	enum rdma_nldev_attr list;
	enum rdma_nldev_attr item;
	enum rdma_nldev_attr id;
	u32 (*port)(struct rdma_restrack_entry *res);
};

static const struct resource_kind resource_kinds[RDMA_RESTRACK_MAX] = {
	[RDMA_RESTRACK_PD] = KIND(RES_PD, RES_PDN),
	[RDMA_RESTRACK_CQ] = KIND(RES_CQ, RES_CQN),
	[RDMA_RESTRACK_QP] = KIND(RES_QP, RES_LQPN, .port = qp_port),
	[RDMA_RESTRACK_CM_ID] = KIND(RES_CM_ID, RES_CM_IDN, .port = cm_id_port),
	[RDMA_RESTRACK_MR] = KIND(RES_MR, RES_MRN),
	[RDMA_RESTRACK_CTX] = KIND(RES_CTX, RES_CTXN),
	[RDMA_RESTRACK_COUNTER] = KIND(STAT_COUNTER, STAT_COUNTER_ID, .port = counter_port),
	[RDMA_RESTRACK_SRQ] = KIND(RES_SRQ, RES_SRQN),
};

static bool wants_details(const struct nldev_req *req)
{
	const struct nlattr *details = req->attr[RDMA_NLDEV_ATTR_DRIVER_DETAILS];

	return details && nla_get_u8(details);
}

int nldev_summary_get(struct nldev_req *req)
{
	struct nldev_msg *msg = &req->reply;
	struct nlattr *list, *item;

	nldev_put_device(msg, req->call.device);
	list = nldev_nest_begin(msg, RDMA_NLDEV_ATTR_RES_SUMMARY);
	for (unsigned int type = 0; type < RDMA_RESTRACK_MAX; type++) {
		/* Counters are the business of `rdma statistic`. */
		if (type == RDMA_RESTRACK_COUNTER)
			continue;
		item = nldev_nest_begin(msg, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY);
		nldev_put_string(msg, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME,
				 restrack_type_name(type));
		nldev_put_u64(msg, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR,
			      rdma_restrack_count(req->call.device, type, wants_details(req)));
		nldev_nest_end(msg, item);
	}
	nldev_nest_end(msg, list);
	return 0;
}

int nldev_summary_dump(struct nldev_req *req)
{
	return nldev_dump_each_device(req, nldev_summary_get);
}

static bool on_other_port(const struct nldev_req *req, struct rdma_restrack_entry *res)
{
	const struct resource_kind *kind = &resource_kinds[res->type];

	return req->call.port && kind->port && kind->port(res) != req->call.port;
}

/*
 * `rdma` tries an ID on every device, and falls back to a dump. It hides these errors, but would
 * print a text that came with one beside a good answer.
 */
#define resource_miss(req, ...) ({			\
	int err_ = nldev_refuse(req, __VA_ARGS__);	\
							\
	why_witness_forget();				\
	err_;						\
})

static int resource_get_by_id(struct nldev_req *req, u32 id)
{
	enum rdma_restrack_type type = req->view->type;
	struct rdma_restrack_entry *res __free(restrack_put) =
		rdma_restrack_get_byid(req->call.device, type, id);

	if (IS_ERR(res))
		return resource_miss(req, PTR_ERR(res), "the device has no %s %u",
				     restrack_type_name(type), id);
	if (on_other_port(req, res))
		return resource_miss(req, -EAGAIN, "%s %u is on port %u", restrack_type_name(type),
				     id, resource_kinds[type].port(res));

	req->show_keys = netlink_capable(req->call.skb, CAP_NET_ADMIN);
	nldev_put_device(&req->reply, req->call.device);
	return req->view->describe(req, res);
}

int nldev_resource_get(struct nldev_req *req)
{
	const struct resource_kind *kind = &resource_kinds[req->view->type];
	const char *name = restrack_type_name(req->view->type);
	int err = nldev_need(req, kind->id);

	if (err)
		return err;
	if (kind->port && !req->call.port)
		return resource_miss(req, -EINVAL, "a %s is asked for by port, and none is named",
				     name);
	if (!kind->port && req->call.port)
		return resource_miss(req, -EINVAL, "a %s belongs to no port, but one is named",
				     name);
	return resource_get_by_id(req, nla_get_u32(req->attr[kind->id]));
}

/* Adds one object to the list, whole or not at all. Returns -EMSGSIZE if there is no room. */
static int resource_append(struct nldev_req *req, struct rdma_restrack_entry *res)
{
	struct nldev_msg *msg = &req->reply;
	const void *start = skb_tail_pointer(msg->skb);
	struct nlattr *item;
	int err;

	if (on_other_port(req, res))
		return 0;

	item = nldev_nest_begin(msg, resource_kinds[res->type].item);
	err = req->view->describe(req, res);
	nldev_nest_end(msg, item);
	if (!err && msg->full)
		err = -EMSGSIZE;
	if (err) {
		nlmsg_trim(msg->skb, start);
		msg->full = false;
	}
	return err == -EAGAIN ? 0 : err;
}

/* Appends objects until the part is full. Returns how many it passed, or an error. */
static int resource_fill_part(struct nldev_req *req, struct rdma_restrack_entry *res, u64 after)
{
	struct nldev_cursor *cursor = req->cursor;
	enum rdma_restrack_type type = res->type;
	int passed = 0;

	do {
		int err = resource_append(req, res);

		rdma_restrack_put(res);
		if (err)
			return err == -EMSGSIZE ? passed : err;
		cursor->next = after;
		passed++;
		res = restrack_get_next(req->call.device, type, &after, wants_details(req));
	} while (res);
	return passed;
}

/*
 * A dump's first part is a page at most, and later ones are as large as the reader's buffer. So an
 * object that is too large for one empty part gets a second try, after which the dump fails rather
 * than send empty parts for ever.
 */
int nldev_resource_dump(struct nldev_req *req)
{
	enum rdma_restrack_type type = req->view->type;
	struct nldev_cursor *cursor = req->cursor;
	struct nldev_msg *msg = &req->reply;
	struct rdma_restrack_entry *first;
	u64 after = cursor->next;
	struct nlattr *list;
	int passed;

	first = restrack_get_next(req->call.device, type, &after, wants_details(req));
	if (!first)
		return 0;

	req->show_keys = netlink_capable(req->call.skb, CAP_NET_ADMIN);
	nldev_part_begin(req);
	nldev_put_device(msg, req->call.device);
	list = nldev_nest_begin(msg, resource_kinds[type].list);

	passed = resource_fill_part(req, first, after);
	if (!passed && cursor->stalled)
		passed = nldev_refuse(req, -EMSGSIZE,
				      "%s %llu does not fit into the reader's buffer of %u bytes",
				      restrack_type_name(type), after - 1,
				      msg->skb->len + skb_tailroom(msg->skb));
	if (passed < 0) {
		nlmsg_cancel(msg->skb, msg->nlh);
		return passed;
	}
	cursor->stalled = !passed;
	nldev_nest_end(msg, list);
	nldev_msg_end(msg);
	return 0;
}
