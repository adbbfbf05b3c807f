// SPDX-License-Identifier: GPL-2.0
/*
 * Peers that are about to connect. The daemon announces each when it asks for a listener's port,
 * so that the request can be shown with the address that the peer's program has.
 */
#include <linux/hashtable.h>
#include <linux/once.h>
#include <linux/random.h>
#include <linux/siphash.h>
#include <linux/slab.h>

#include "portmap/daemon.h"

struct portmap_peer {
	struct hlist_node by_address;
	struct list_head by_age;
	union portmap_addr mapped_local;
	union portmap_addr mapped_remote;
	union portmap_addr remote;
};

static DEFINE_SPINLOCK(peers_lock);
static DEFINE_HASHTABLE(peers_by_address, 11);
static LIST_HEAD(peers_by_age);
static unsigned int peers_count;

/* Keyed, because peers choose their addresses. */
static u32 peer_hash(const union portmap_addr *remote)
{
	static siphash_key_t key;
	const __be64 *v6 = (const __be64 *)&remote->v6.sin6_addr;

	get_random_once(&key, sizeof(key));
	if (remote->family == AF_INET)
		return siphash_2u32(ntohl(remote->v4.sin_addr.s_addr), ntohs(remote->v4.sin_port),
				    &key);
	return siphash_3u64(get_unaligned_be64(v6), get_unaligned_be64(v6 + 1),
			    ntohs(remote->v6.sin6_port), &key);
}

static struct portmap_peer *peer_find(const union portmap_addr *mapped_local,
				      const union portmap_addr *mapped_remote, u32 hash)
{
	struct portmap_peer *peer;

	lockdep_assert_held(&peers_lock);
	hash_for_each_possible(peers_by_address, peer, by_address, hash)
		if (portmap_addr_equal(&peer->mapped_remote, mapped_remote) &&
		    portmap_addr_equal(&peer->mapped_local, mapped_local))
			return peer;
	return NULL;
}

static void peer_free(struct portmap_peer *peer)
{
	lockdep_assert_held(&peers_lock);
	hash_del(&peer->by_address);
	list_del(&peer->by_age);
	peers_count--;
	kfree(peer);
}

/* Records a REMOTE_INFO, in place of an earlier one for the same two ports. Sleeps. */
int portmap_peer_add(const struct portmap_msg *info)
{
	struct portmap_peer *peer = kmalloc(sizeof(*peer), GFP_KERNEL), *old;
	u32 hash = peer_hash(&info->mapped_remote);

	if (!peer)
		return -ENOMEM;
	peer->mapped_local = info->mapped_local;
	peer->mapped_remote = info->mapped_remote;
	peer->remote = info->remote;

	spin_lock(&peers_lock);
	old = peer_find(&info->mapped_local, &info->mapped_remote, hash);
	if (!old && peers_count == PORTMAP_PEERS_MAX) {
		old = list_first_entry(&peers_by_age, struct portmap_peer, by_age);
		refuse(why_portmap(info->op), 0,
		       "%d peers have asked for a port without connecting; the oldest is forgotten",
		       PORTMAP_PEERS_MAX);
	}
	if (old)
		peer_free(old);

	hash_add(peers_by_address, &peer->by_address, hash);
	list_add_tail(&peer->by_age, &peers_by_age);
	peers_count++;
	spin_unlock(&peers_lock);
	return 0;
}

/* Finds the address that a peer's program has. A record serves one request. */
bool portmap_peer_take(const union portmap_addr *mapped_local,
		       const union portmap_addr *mapped_remote, union portmap_addr *remote)
{
	u32 hash = peer_hash(mapped_remote);
	struct portmap_peer *peer;

	scoped_guard(spinlock, &peers_lock) {
		peer = peer_find(mapped_local, mapped_remote, hash);
		if (!peer)
			return false;

		*remote = peer->remote;
		peer_free(peer);
	}
	return true;
}

void portmap_peers_clear(void)
{
	struct portmap_peer *peer, *next;

	scoped_guard(spinlock, &peers_lock)
		list_for_each_entry_safe(peer, next, &peers_by_age, by_age)
			peer_free(peer);
}
