// SPDX-License-Identifier: GPL-2.0
/*
 * The conversation with iwpmd.
 *
 * A daemon that starts says HELLO, and then asks for the mappings in use with MAPINFO. It serves
 * no request until the kernel has registered. That is multicast, so it also finds a daemon that
 * was there before this module.
 */
#include <linux/xarray.h>
#include <net/net_namespace.h>
#include <net/netlink.h>

#include "portmap/daemon.h"
#include "trace.h"

/* Anyone may listen to the multicast. After silence, do not hold up every connect for a while. */
#define PORTMAP_HOLD_OFF_JIFFIES (60 * HZ)

/* The daemon itself tries to reach a peer for this long. */
unsigned long portmap_timeout_jiffies = 10 * HZ;

/* A request that waits for its answer, on the stack of the task that asked. */
struct portmap_request {
	struct portmap_msg *msg;
	struct completion done;
	int err;
};

/* The requests, by sequence number. Its lock also protects all of portmap_state. */
static DEFINE_XARRAY(portmap_requests);
#define portmap_lock (&portmap_requests.xa_lock)

static struct {
	struct portmap_daemon daemon;
	bool registered;
	u64 hold_off_until;
	u32 last_sent;
	u32 last_received;
} portmap_state;

static void portmap_request_end(struct portmap_request *request, int err)
{
	lockdep_assert_held(portmap_lock);
	__xa_erase(&portmap_requests, request->msg->seq);
	request->err = err;
	complete(&request->done);
}

/* What was asked of the previous daemon will never be answered. */
static void portmap_daemon_set(u32 portid, u16 version, bool registered)
{
	struct portmap_request *request;
	unsigned long seq;

	lockdep_assert_held(portmap_lock);
	if (portmap_state.daemon.portid && portmap_state.daemon.portid != portid)
		xa_for_each(&portmap_requests, seq, request)
			portmap_request_end(request, -ECONNRESET);

	portmap_state.daemon.portid = portid;
	portmap_state.daemon.version = min_t(u16, version, IWPM_UABI_VERSION);
	portmap_state.registered = registered;
	portmap_state.hold_off_until = 0;
}

static void portmap_number(struct portmap_msg *msg)
{
	lockdep_assert_held(portmap_lock);
	/* The daemon puts 0 in a complaint that is about no request. */
	msg->seq = ++portmap_state.last_sent ?: ++portmap_state.last_sent;
	msg->answers = portmap_state.last_received;
}

static int portmap_send(struct portmap_daemon to, const struct portmap_msg *msg)
{
	struct sk_buff *skb = alloc_skb(PORTMAP_MSG_MAX, GFP_KERNEL);
	int err = skb ? portmap_encode(skb, msg, to.version) : -ENOMEM;

	if (err) {
		kfree_skb(skb);
		return err;
	}

	trace_verbena_iw_cm_portmap(msg, true);
	switch (msg->op) {
	case RDMA_NL_IWPM_REG_PID:
		return rdma_nl_multicast(&init_net, skb, RDMA_NL_GROUP_IWPM, GFP_KERNEL);
	case RDMA_NL_IWPM_HELLO:
	case RDMA_NL_IWPM_MAPINFO_NUM:
		/* These are sent from within the daemon's own call, so it cannot make room. */
		return rdma_nl_unicast(&init_net, skb, to.portid);
	default:
		return rdma_nl_unicast_wait(&init_net, skb, to.portid);
	}
}

/* Sends a message that needs no answer to the present daemon, if there is one. Sleeps. */
void portmap_tell(struct portmap_msg *msg)
{
	struct portmap_daemon to;
	int err;

	scoped_guard(spinlock, portmap_lock) {
		to = portmap_state.daemon;
		portmap_number(msg);
	}
	err = to.portid ? portmap_send(to, msg) : 0;
	if (err)
		refuse(why_portmap(msg->op), err, "%s could not be sent to the port mapper at %u",
		       portmap_op_name(msg->op), to.portid);
}

/**
 * portmap_ask() - Send a request, and wait for the answer
 * @to: the daemon
 * @msg: the request, which the answer replaces
 *
 * Context: Process.
 * Return: 0 for an answer, which may hold an error; -EREMOTEIO if the daemon did nothing, with its
 * reason in @msg->error; -EPROTO if it answered some other question; -ETIMEDOUT; -ECONNRESET if
 * it went away; or the error from sending.
 */
int portmap_ask(struct portmap_daemon to, struct portmap_msg *msg)
{
	struct portmap_request request = { .msg = msg };
	struct portmap_msg question;
	int err;

	init_completion(&request.done);
	scoped_guard(spinlock, portmap_lock) {
		portmap_number(msg);
		question = *msg;
		err = __xa_insert(&portmap_requests, msg->seq, &request, GFP_KERNEL);
	}
	if (err)
		return err;

	err = portmap_send(to, &question);
	if (!err)
		wait_for_completion_timeout(&request.done, portmap_timeout_jiffies);

	/* Whoever ends a request takes it out, under the lock, and is done with it after that. */
	if (xa_erase(&portmap_requests, question.seq))
		return err ?: -ETIMEDOUT;
	return request.err;
}

/* Returns the daemon, after registering with it if need be. Its portid is 0 if there is none. */
struct portmap_daemon portmap_daemon_find(const struct ib_device *device)
{
	struct portmap_msg msg = { .op = RDMA_NL_IWPM_REG_PID, .library = PORTMAP_LIBRARY };
	const struct portmap_daemon none = {};
	int err;

	scoped_guard(spinlock, portmap_lock) {
		if (portmap_state.registered)
			return portmap_state.daemon;
		if (time_is_after_jiffies64(portmap_state.hold_off_until))
			return none;
	}
	if (!rdma_nl_chk_listeners(RDMA_NL_GROUP_IWPM))
		return none;

	/* The daemon only logs the names, so it does no harm if one is cut short. */
	strscpy(msg.device, dev_name(&device->dev), sizeof(msg.device));
	strscpy(msg.netdev, device->iw_ifname, sizeof(msg.netdev));
	err = portmap_ask(none, &msg);
	if (err)
		refuse(why_object(device, 0, WHY_IW_CM, 0), err,
		       "ports are not mapped: no port mapper accepted the kernel's registration");

	scoped_guard(spinlock, portmap_lock) {
		if (portmap_state.registered)
			return portmap_state.daemon;
		if (err == -ETIMEDOUT)
			portmap_state.hold_off_until = get_jiffies_64() + PORTMAP_HOLD_OFF_JIFFIES;
	}
	return none;
}

static int portmap_check_identity(const struct portmap_msg *msg)
{
	if (msg->op != RDMA_NL_IWPM_HELLO && strcmp(msg->library, PORTMAP_LIBRARY))
		return refuse(why_portmap(msg->op), -EINVAL,
			      "port mapper's %s ignored: its name is \"%s\", not " PORTMAP_LIBRARY,
			      portmap_op_name(msg->op), msg->library);
	if (msg->version < IWPM_UABI_VERSION_MIN)
		return refuse(why_portmap(msg->op), -EINVAL,
			      "port mapper's %s ignored: version %u is older than %d",
			      portmap_op_name(msg->op), msg->version, IWPM_UABI_VERSION_MIN);
	return 0;
}

/* HELLO, or MAPINFO, with which a daemon of version 3 begins. */
static int portmap_on_start(const struct portmap_msg *msg, u32 sender)
{
	struct portmap_msg reply = { .op = RDMA_NL_IWPM_HELLO };
	int err = portmap_check_identity(msg);
	struct portmap_daemon daemon;

	if (err)
		return err;

	scoped_guard(spinlock, portmap_lock) {
		portmap_daemon_set(sender, msg->version, false);
		portmap_state.last_received = msg->seq;
		daemon = portmap_state.daemon;
	}
	reply.version = daemon.version;

	if (msg->op == RDMA_NL_IWPM_MAPINFO) {
		reply.op = RDMA_NL_IWPM_MAPINFO_NUM;
		err = portmap_replay(daemon, &reply.sent);
		if (err || !reply.sent)
			return err;
	}
	portmap_tell(&reply);
	return 0;
}

/* Returns what portmap_ask() is to return. */
static int portmap_take_answer(struct portmap_msg *asked, const struct portmap_msg *answer)
{
	if (answer->op == RDMA_NL_IWPM_HANDLE_ERR) {
		asked->error = answer->error;
		return -EREMOTEIO;
	}

	if (answer->op == RDMA_NL_IWPM_REG_PID) {
		if (answer->error || portmap_check_identity(answer) ||
		    strcmp(answer->device, asked->device))
			return -EPROTO;
	} else if (!portmap_addr_equal(&answer->local, &asked->local) ||
		   !portmap_addr_equal(&answer->remote, &asked->remote)) {
		return -EPROTO;
	}

	asked->error = answer->error;
	asked->mapped_local = answer->mapped_local;
	asked->mapped_remote = answer->mapped_remote;
	return 0;
}

static int portmap_check_sender(const struct portmap_msg *msg, u32 sender)
{
	lockdep_assert_held(portmap_lock);
	if (sender != portmap_state.daemon.portid)
		return refuse(why_portmap(msg->op), -EINVAL,
			      "port mapper's %s ignored: socket %u is not the daemon's",
			      portmap_op_name(msg->op), sender);
	portmap_state.last_received = msg->seq;
	return 0;
}

static int portmap_on_answer(const struct portmap_msg *msg, u32 sender)
{
	bool complaint = msg->op == RDMA_NL_IWPM_HANDLE_ERR;
	struct portmap_request *request;
	bool registering;
	int err;

	lockdep_assert_held(portmap_lock);
	request = xa_load(&portmap_requests, msg->answers);
	if (!request && complaint)
		return refuse(why_portmap(msg->op), 0, "the port mapper reports error %u: %s",
			      msg->error, portmap_error_name(msg->error));
	if (!request || (!complaint && request->msg->op != msg->op))
		return refuse(why_portmap(msg->op), -EINVAL,
			      "port mapper's %s ignored: no such request has the number %u",
			      portmap_op_name(msg->op), msg->answers);

	registering = request->msg->op == RDMA_NL_IWPM_REG_PID;
	err = registering ? 0 : portmap_check_sender(msg, sender);
	if (err)
		return err;

	err = portmap_take_answer(request->msg, msg);
	portmap_request_end(request, err);
	if (registering && !err) {
		portmap_daemon_set(sender, msg->version, true);
		portmap_state.last_received = msg->seq;
	}
	return 0;
}

/* REMOTE_INFO or MAPINFO_NUM, which the daemon sends unasked. */
static int portmap_on_notice(const struct portmap_msg *msg, u32 sender)
{
	int err;

	scoped_guard(spinlock, portmap_lock)
		err = portmap_check_sender(msg, sender);
	if (err)
		return err;

	if (msg->op == RDMA_NL_IWPM_REMOTE_INFO)
		return portmap_peer_add(msg);
	if (msg->taken != msg->sent)
		refuse(why_portmap(msg->op), 0, "the new port mapper took over %u of %u mappings",
		       msg->taken, msg->sent);
	return 0;
}

/* ib_core runs every message of this family as a dump: the result goes back in NLMSG_DONE. */
static int portmap_receive(struct sk_buff *reply, struct netlink_callback *cb)
{
	u32 sender = NETLINK_CB(cb->skb).portid;
	struct portmap_msg msg;
	int err = portmap_decode(cb->nlh, &msg);

	if (err)
		return err;

	trace_verbena_iw_cm_portmap(&msg, false);
	switch (msg.op) {
	case RDMA_NL_IWPM_HELLO:
	case RDMA_NL_IWPM_MAPINFO:
		return portmap_on_start(&msg, sender);
	case RDMA_NL_IWPM_REMOTE_INFO:
	case RDMA_NL_IWPM_MAPINFO_NUM:
		return portmap_on_notice(&msg, sender);
	default:
		scoped_guard(spinlock, portmap_lock)
			err = portmap_on_answer(&msg, sender);
		return err;
	}
}

/* The daemon decides where connections go, so not just anyone may play it. */
#define FROM_DAEMON { .dump = portmap_receive, .flags = RDMA_NL_ADMIN_PERM }

static const struct rdma_nl_cbs portmap_handlers[RDMA_NL_IWPM_NUM_OPS] = {
	[RDMA_NL_IWPM_HELLO]		= FROM_DAEMON,
	[RDMA_NL_IWPM_MAPINFO]		= FROM_DAEMON,
	[RDMA_NL_IWPM_MAPINFO_NUM]	= FROM_DAEMON,
	[RDMA_NL_IWPM_REG_PID]		= FROM_DAEMON,
	[RDMA_NL_IWPM_ADD_MAPPING]	= FROM_DAEMON,
	[RDMA_NL_IWPM_QUERY_MAPPING]	= FROM_DAEMON,
	[RDMA_NL_IWPM_HANDLE_ERR]	= FROM_DAEMON,
	[RDMA_NL_IWPM_REMOTE_INFO]	= FROM_DAEMON,
};

/* Otherwise requests would wait for a dead daemon, or go to the next socket with its number. */
static int portmap_socket_closed(struct notifier_block *block, unsigned long event, void *data)
{
	const struct netlink_notify *closed = data;

	if (event != NETLINK_URELEASE || closed->protocol != NETLINK_RDMA ||
	    !net_eq(closed->net, &init_net))
		return NOTIFY_DONE;

	scoped_guard(spinlock, portmap_lock)
		if (closed->portid == portmap_state.daemon.portid)
			portmap_daemon_set(0, 0, false);
	return NOTIFY_OK;
}

static struct notifier_block portmap_notifier = { .notifier_call = portmap_socket_closed };

int portmap_init(void)
{
	int err = netlink_register_notifier(&portmap_notifier);

	if (!err)
		rdma_nl_register(RDMA_NL_IWCM, portmap_handlers);
	return err;
}

/* Every ID pins the module, so no mapping or request is left. */
void portmap_exit(void)
{
	rdma_nl_unregister(RDMA_NL_IWCM);
	netlink_unregister_notifier(&portmap_notifier);
	portmap_peers_clear();
}
