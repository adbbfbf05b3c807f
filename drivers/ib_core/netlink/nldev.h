/* SPDX-License-Identifier: GPL-2.0 */
/* What the handlers of the RDMA_NL_NLDEV commands share. command.c has the table of them. */
#ifndef IB_CORE_NETLINK_NLDEV_H
#define IB_CORE_NETLINK_NLDEV_H

#include "netlink/call.h"

/**
 * struct nldev_msg - A message being written
 * @skb: where it goes
 * @nlh: its header
 * @full: something did not fit. Whatever is put after that is ignored, so a writer lists its
 *	attributes without checking each, and whoever ends the message checks once.
 */
struct nldev_msg {
	struct sk_buff *skb;
	struct nlmsghdr *nlh;
	bool full;
};

/**
 * struct nldev_cursor - Where a dump goes on
 * @next: the lowest device index, port or object ID that has not been sent. Whatever comes and
 *	goes between two parts, an object that lasts through the dump is sent exactly once.
 * @stalled: the last part had no room for even one object
 */
struct nldev_cursor {
	u64 next;
	bool stalled;
};

struct nldev_req;

/**
 * struct nldev_view - One way of showing one kind of tracked object
 * @type: the kind
 * @describe: writes an object's attributes. Returns 0, -EAGAIN to leave it out, or an error.
 */
struct nldev_view {
	enum rdma_restrack_type type;
	int (*describe)(struct nldev_req *req, struct rdma_restrack_entry *res);
};

/**
 * struct nldev_req - A request, checked as far as its row of the command table says
 * @call: the message, with the device and the port that it names
 * @net: the sender's network namespace
 * @reply: begun already if the row says that there is one; a dump begins its own messages
 * @cursor: a dump's position, or NULL
 * @view: what a resource command shows
 * @show_keys: the sender may see memory keys
 * @attr: the attributes, which have passed the policy
 */
struct nldev_req {
	struct ibnl_call call;
	struct net *net;
	struct nldev_msg reply;
	struct nldev_cursor *cursor;
	const struct nldev_view *view;
	bool show_keys;
	struct nlattr *attr[RDMA_NLDEV_ATTR_MAX];
};

#define nldev_refuse(req, ...) ibnl_refuse(&(req)->call, __VA_ARGS__)

/* For a callee that consumes the reference to the device. */
static inline struct ib_device *nldev_take_device(struct nldev_req *req)
{
	struct ib_device *device = req->call.device;

	req->call.device = NULL;
	return device;
}

/* For a text attribute that is known to be there. The policy has seen its terminator. */
static inline const char *nldev_text(const struct nldev_req *req, enum rdma_nldev_attr type)
{
	return nla_data(req->attr[type]);
}

/* policy.c */
int nldev_parse(struct nldev_req *req, bool strict);
int nldev_need(struct nldev_req *req, enum rdma_nldev_attr type);

/* message.c */
void nldev_msg_begin(struct nldev_msg *msg, u32 portid, u32 seq, unsigned int command, int flags);
bool nldev_msg_end(struct nldev_msg *msg);
void nldev_part_begin(struct nldev_req *req);
void nldev_put(struct nldev_msg *msg, int type, const void *data, int len);
void nldev_put_u8(struct nldev_msg *msg, int type, u8 value);
void nldev_put_u32(struct nldev_msg *msg, int type, u32 value);
void nldev_put_u64(struct nldev_msg *msg, int type, u64 value);
void nldev_put_string(struct nldev_msg *msg, int type, const char *text);
void nldev_put_name(struct nldev_msg *msg, int type, const struct ib_device *device);
void nldev_put_device(struct nldev_msg *msg, const struct ib_device *device);
void nldev_put_port(struct nldev_msg *msg, const struct ib_device *device, u32 port);
void nldev_put_netdev(struct nldev_msg *msg, const struct net_device *netdev);
void nldev_put_owner(struct nldev_msg *msg, const struct rdma_restrack_entry *res);
void nldev_put_statistic(struct nldev_msg *msg, const char *name, u64 value);
struct nlattr *nldev_nest_begin(struct nldev_msg *msg, int type);
void nldev_nest_end(struct nldev_msg *msg, struct nlattr *nest);
int nldev_driver_wrote(struct nldev_req *req, const struct rdma_restrack_entry *res, int err);

/* Lets the driver add attributes of its own, if it has the operation @fill. */
#define nldev_ask_driver(req, res, fill, object) ({					\
	struct nldev_req *req_ = (req);							\
	typeof(fill) fill_ = (fill);							\
											\
	fill_ && !req_->reply.full ?							\
		nldev_driver_wrote(req_, res, fill_(req_->reply.skb, object)) : 0;	\
})

/* device.c */
int nldev_dump_each_device(struct nldev_req *req, int (*describe)(struct nldev_req *req));
int nldev_device_get(struct nldev_req *req);
int nldev_device_dump(struct nldev_req *req);
int nldev_device_set(struct nldev_req *req);
int nldev_port_get(struct nldev_req *req);
int nldev_port_dump(struct nldev_req *req);
int nldev_chardev_get(struct nldev_req *req);

/* link.c */
int nldev_link_add(struct nldev_req *req);
int nldev_link_del(struct nldev_req *req);
int nldev_subdevice_add(struct nldev_req *req);
int nldev_subdevice_del(struct nldev_req *req);

/* system.c */
int nldev_system_get(struct nldev_req *req);
int nldev_system_set(struct nldev_req *req);

/* resource.c */
int nldev_summary_get(struct nldev_req *req);
int nldev_summary_dump(struct nldev_req *req);
int nldev_resource_get(struct nldev_req *req);
int nldev_resource_dump(struct nldev_req *req);

/* describe.c */
int nldev_describe_pd(struct nldev_req *req, struct rdma_restrack_entry *res);
int nldev_describe_cq(struct nldev_req *req, struct rdma_restrack_entry *res);
int nldev_describe_qp(struct nldev_req *req, struct rdma_restrack_entry *res);
int nldev_describe_cm_id(struct nldev_req *req, struct rdma_restrack_entry *res);
int nldev_describe_mr(struct nldev_req *req, struct rdma_restrack_entry *res);
int nldev_describe_ctx(struct nldev_req *req, struct rdma_restrack_entry *res);
int nldev_describe_srq(struct nldev_req *req, struct rdma_restrack_entry *res);
int nldev_describe_raw(struct nldev_req *req, struct rdma_restrack_entry *res);

/* stat.c */
int nldev_stat_get(struct nldev_req *req);
int nldev_stat_dump(struct nldev_req *req);
int nldev_stat_set(struct nldev_req *req);
int nldev_stat_del(struct nldev_req *req);
int nldev_stat_status(struct nldev_req *req);

#endif
