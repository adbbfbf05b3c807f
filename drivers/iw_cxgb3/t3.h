/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A Chelsio T3, as every layer of the driver sees it.
 *
 * The distribution's cxgb3 owns the PCI function, and this driver is its client. The layers are
 * lower.c (calls to cxgb3), res/ (IDs, the adapter's memory, the control QP), ring/ (work requests
 * and completions, which the provider shares), queue/ (CQs and QPs), cm/ (connections), verbs/
 * and device/. Each calls only those before it, except that a QP can ask its connection to end.
 *
 * Lock order: a connection's mutex -> CQ locks, the lower number first -> a QP's lock -> a
 * connection's inbox. The object tables' locks are leaves.
 */
#ifndef T3_H
#define T3_H

#include <linux/bitfield.h>
#include <linux/pci.h>
#include <linux/skbuff.h>
#include <linux/xarray.h>
#include <private/cxgb3.h>
#include <rdma/ib_verbs.h>

#include "ring/limits.h"

/* As &t3cdev.type gives it. */
enum t3_silicon {
	T3_SILICON_A,
	T3_SILICON_B,
	T3_SILICON_C,
};

/* cxgb3's two queues for work requests, which are not ordered against each other. */
enum t3_lane {
	T3_LANE_OFFLOAD,
	/* It overwrites the header's second word, and so the connection ID there. */
	T3_LANE_CONTROL,
};

/* cxgb3 drops or garbles a longer work request. */
#define T3_MAX_SKB_WR_BYTES 120

/**
 * struct t3_dev - An adapter, from cxgb3's add to its remove; a reset makes a new one
 * @ib: the RDMA device
 * @lower: cxgb3's side, or NULL once that is gone. No call to cxgb3 sleeps.
 * @pdev: the PCI device, held
 * @silicon: which chip it is
 * @nr_ports: how many of @ports there are
 * @ports: the netdevs, held. The adapter counts them from 0, the verbs from 1.
 * @layout: where the adapter's tables and doorbells are; @layout.kdb_addr goes with @lower
 * @fw_version: as cxgb3 gives it
 * @tp_version: the protocol engine's
 * @dead: set once, as the adapter fails or leaves. It makes no more DMA, and nothing waits for it.
 * @doorbells_paused: the adapter's doorbell FIFO is full
 * @log_limit: how often t3_notice() and t3_refuse() may write to the log
 * @qps: private to queue/
 * @cqs: private to queue/
 * @remains: private to queue/
 * @res: private to res/
 * @cm: private to cm/
 */
struct t3_dev {
	struct ib_device ib;
	struct t3cdev __rcu *lower;
	struct pci_dev *pdev;
	enum t3_silicon silicon;
	unsigned int nr_ports;
	struct net_device *ports[T3_MAX_PORTS];
	struct rdma_info layout;
	u32 fw_version;
	u32 tp_version;
	bool dead;
	bool doorbells_paused;
	struct ratelimit_state log_limit;
	struct xarray qps;
	struct xarray cqs;
	struct llist_head remains;
	struct t3_res *res;
	struct t3_cm *cm;
};

static inline struct t3_dev *to_t3_dev(struct ib_device *ibdev)
{
	return container_of(ibdev, struct t3_dev, ib);
}

static inline bool t3_is_dead(const struct t3_dev *dev)
{
	return READ_ONCE(dev->dead);
}

/* main.c. cxgb3 wants it with each ID. */
extern struct cxgb3_client t3_client;

/* report.c. Both are for any context, and give a rate-limited line and a tracepoint. */
__printf(2, 3) void t3_notice(struct t3_dev *dev, const char *fmt, ...);
/* Returns @err. */
__printf(3, 4) int t3_refuse(struct t3_dev *dev, int err, const char *fmt, ...);

/* lower.c. The calls that return an int give -EIO once cxgb3 is gone. */

/* The adapter of a message from cxgb3, or NULL. It stays until the RCU read section ends. */
struct t3_dev *t3_dev_of(struct t3cdev *lower);
int t3_ctl(struct t3_dev *dev, unsigned int request, void *parameter);
/* An skb whose data is @bytes zeros, with no handler for an ARP failure; or NULL. */
struct sk_buff *t3_wr_alloc(size_t bytes, enum t3_lane lane, gfp_t gfp);
/* Takes the skb in any case. Not with interrupts off. */
int t3_wr_send(struct t3_dev *dev, struct sk_buff *skb);
/* Rings after a write barrier, unless doorbells are paused or the adapter is gone. Any context. */
void t3_doorbell(struct t3_dev *dev, u32 qpid);

#endif
