/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the port mapper's files share.
 *
 * The list of mappings, the daemon's state and the table of peers each have a lock. No two of them
 * are held together.
 */
#ifndef IW_CM_PORTMAP_DAEMON_H
#define IW_CM_PORTMAP_DAEMON_H

#include "portmap/message.h"
#include "portmap/portmap.h"

/* Announced peers that have not connected yet. Beyond this, the oldest is forgotten. */
#define PORTMAP_PEERS_MAX 16384

/**
 * struct portmap_daemon - Whom to talk to
 * @portid: its netlink socket, or 0 if there is no daemon
 * @version: the version of the protocol that both sides speak
 */
struct portmap_daemon {
	u32 portid;
	u16 version;
};

/* daemon.c */
extern unsigned long portmap_timeout_jiffies;

struct portmap_daemon portmap_daemon_find(const struct ib_device *device);
int portmap_ask(struct portmap_daemon to, struct portmap_msg *msg);
void portmap_tell(struct portmap_msg *msg);

/* mapping.c */
int portmap_replay(struct portmap_daemon to, u32 *count);

/* peers.c */
int portmap_peer_add(const struct portmap_msg *info);
bool portmap_peer_take(const union portmap_addr *mapped_local,
		       const union portmap_addr *mapped_remote, union portmap_addr *remote);
void portmap_peers_clear(void);

#endif
