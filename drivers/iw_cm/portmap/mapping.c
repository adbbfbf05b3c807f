// SPDX-License-Identifier: GPL-2.0
/* The mapping of each ID. The kernel keeps the list, so that the daemon can be restarted. */
#include <linux/slab.h>
#include <net/ipv6.h>
#include <net/net_namespace.h>
#include <net/netlink.h>

#include "id.h"
#include "portmap/daemon.h"

/* The daemon reads 4 KiB at a time, and would lose the end of a longer batch. */
#define PORTMAP_BATCH 12

struct portmap_mapping {
	struct list_head node;
	union portmap_addr local;
	union portmap_addr mapped_local;
	u32 flags;
};

/* Held while the list is replayed, so that the removal of a mapping cannot overtake its record. */
static DEFINE_MUTEX(portmap_mappings_mutex);
static LIST_HEAD(portmap_mappings);

/* Gives @addr the IP address of @host and keeps its port, if @wild is a wildcard. */
static void portmap_fill_wildcard(struct sockaddr_storage *addr, const union portmap_addr *wild,
				  const struct sockaddr_storage *host)
{
	if (wild->family != addr->ss_family || wild->family != host->ss_family)
		return;
	if (wild->family == AF_INET && !wild->v4.sin_addr.s_addr)
		((struct sockaddr_in *)addr)->sin_addr =
			((const struct sockaddr_in *)host)->sin_addr;
	if (wild->family == AF_INET6 && ipv6_addr_any(&wild->v6.sin6_addr))
		((struct sockaddr_in6 *)addr)->sin6_addr =
			((const struct sockaddr_in6 *)host)->sin6_addr;
}

static void portmap_note_failure(struct iw_cm_id *id, const struct portmap_msg *msg, int err)
{
	const char *reason = "the request could not be sent";

	if (!err || err == -EREMOTEIO)
		reason = portmap_error_name(msg->error);
	else if (err == -ETIMEDOUT)
		reason = "no answer came; the peer may have no port mapper";
	else if (err == -EPROTO)
		reason = "its answer was about other addresses";
	else if (err == -ECONNRESET)
		reason = "it has exited";

	refuse(why_iwcm(to_iwcm(id)), err, "%pISpc is used unmapped: the port mapper failed %s: %s",
	       &id->local_addr, portmap_op_name(msg->op), reason);
}

static int portmap_map(struct iw_cm_id *id, unsigned int op, struct portmap_mapping **result)
{
	struct portmap_mapping *mapping __free(kfree) = NULL;
	bool active = op == RDMA_NL_IWPM_QUERY_MAPPING;
	struct portmap_msg msg = { .op = op };
	struct portmap_daemon daemon;
	int err;

	id->m_remote_addr = id->remote_addr;
	id->m_local_addr = id->local_addr;

	/* Refusing another family is left to the driver. */
	if (!portmap_addr_load(&msg.local, &id->local_addr) ||
	    (active && !portmap_addr_load(&msg.remote, &id->remote_addr)))
		return 0;

	/* Ports on the host's own TCP are only advertised, which version 3 cannot do. */
	if (id->device->iw_driver_flags & IW_F_NO_PORT_MAP)
		msg.flags = IWPM_FLAGS_NO_PORT_MAP;
	daemon = portmap_daemon_find(id->device);
	if (!daemon.portid || (msg.flags && daemon.version < IWPM_UABI_VERSION))
		return 0;

	mapping = kmalloc(sizeof(*mapping), GFP_KERNEL);
	if (!mapping)
		return -ENOMEM;

	err = portmap_ask(daemon, &msg);
	if (err || msg.error) {
		portmap_note_failure(id, &msg, err);
		/* Only these may leave the daemon with a port that it must be told to give up. */
		if (err && err != -ETIMEDOUT && err != -EPROTO)
			return 0;
	} else {
		portmap_addr_store(&id->m_local_addr, &msg.mapped_local);
		if (active) {
			portmap_addr_store(&id->m_remote_addr, &msg.mapped_remote);
			portmap_fill_wildcard(&id->m_remote_addr, &msg.mapped_remote,
					      &id->remote_addr);
		}
	}

	mapping->flags = msg.flags;
	mapping->local = msg.local;
	portmap_addr_load(&mapping->mapped_local, &id->m_local_addr);
	id->mapped = true;

	guard(mutex)(&portmap_mappings_mutex);
	list_add_tail(&mapping->node, &portmap_mappings);
	*result = no_free_ptr(mapping);
	return 0;
}

int portmap_map_listener(struct iw_cm_id *id, struct portmap_mapping **mapping)
{
	return portmap_map(id, RDMA_NL_IWPM_ADD_MAPPING, mapping);
}

int portmap_map_connection(struct iw_cm_id *id, struct portmap_mapping **mapping)
{
	return portmap_map(id, RDMA_NL_IWPM_QUERY_MAPPING, mapping);
}

void portmap_unmap(struct iw_cm_id *id, struct portmap_mapping *mapping)
{
	struct portmap_msg msg = { .op = RDMA_NL_IWPM_REMOVE_MAPPING };

	if (!mapping)
		return;

	scoped_guard(mutex, &portmap_mappings_mutex)
		list_del(&mapping->node);
	msg.local = mapping->local;
	portmap_tell(&msg);
	id->mapped = false;
	kfree(mapping);
}

void portmap_translate_request(const struct iw_cm_id *listener, struct iw_cm_id *id,
			       struct iw_cm_event *request)
{
	union portmap_addr listening, wire, peer;

	id->local_addr = listener->local_addr;
	if (portmap_addr_load(&listening, &listener->m_local_addr) &&
	    portmap_addr_load(&wire, &request->remote_addr) &&
	    portmap_peer_take(&listening, &wire, &peer)) {
		portmap_fill_wildcard(&id->local_addr, &listening, &request->local_addr);
		request->local_addr = id->local_addr;
		portmap_addr_store(&request->remote_addr, &peer);
	}
	id->remote_addr = request->remote_addr;
}

/* Sends up to a batch, from *@next on, and moves that past them. Returns how many. */
static int portmap_replay_batch(struct portmap_daemon to, struct portmap_mapping **next)
{
	struct sk_buff *skb = alloc_skb(PORTMAP_BATCH * PORTMAP_MSG_MAX + NLMSG_HDRLEN, GFP_KERNEL);
	struct portmap_mapping *mapping = *next;
	int count = 0;

	lockdep_assert_held(&portmap_mappings_mutex);
	if (!skb)
		return -ENOMEM;

	list_for_each_entry_from(mapping, &portmap_mappings, node) {
		struct portmap_msg record = {
			.op = RDMA_NL_IWPM_MAPINFO,
			.flags = mapping->flags,
			.local = mapping->local,
			.mapped_local = mapping->mapped_local,
		};

		if (count == PORTMAP_BATCH || portmap_encode(skb, &record, to.version))
			break;
		count++;
	}
	*next = mapping;

	nlmsg_put(skb, 0, 0, NLMSG_DONE, 0, NLM_F_MULTI);
	return rdma_nl_unicast(&init_net, skb, to.portid) ?: count;
}

/* Tells a new daemon of every mapping, and counts them in *@count. Sleeps, but not for it. */
int portmap_replay(struct portmap_daemon to, u32 *count)
{
	struct portmap_mapping *next;

	*count = 0;
	guard(mutex)(&portmap_mappings_mutex);
	next = list_first_entry(&portmap_mappings, struct portmap_mapping, node);
	while (!list_entry_is_head(next, &portmap_mappings, node)) {
		int sent = portmap_replay_batch(to, &next);

		if (sent < 0)
			return refuse(why_portmap(RDMA_NL_IWPM_MAPINFO), sent,
				      "the new port mapper got only %u mappings; see nl_sock_rbuf_size in iwpmd.conf",
				      *count);
		*count += sent;
	}
	return 0;
}
