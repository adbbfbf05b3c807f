/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An iWARP CM ID, as this module sees it.
 *
 * Lock order: a listener's lock, then the lock of an ID that is being made for it. Of a driver's
 * functions only iw_get_qp() and iw_add_ref() are called under one, and no callback is. The port
 * mapper's locks are never held with them. The lock of the list of IDs is a leaf.
 */
#ifndef IW_CM_ID_H
#define IW_CM_ID_H

#include <rdma/iw_cm.h>
#include <verbena/why.h>

#include "state.h"

struct portmap_mapping;
struct seq_file;

/**
 * struct iwcm_summary - What the list shows of an ID, even once its connection is over
 * @local: its address, IPv4 or IPv6, as the owner knows it; of family 0 until known
 * @peer: likewise
 * @port: the device's port, or 0
 * @qpn: the QP's number, or 0
 * @trouble: the last thing that went wrong, or NULL
 * @err: its errno, where that says more; or 0
 */
struct iwcm_summary {
	struct sockaddr_in6 local;
	struct sockaddr_in6 peer;
	u32 port;
	u32 qpn;
	const char *trouble;
	int err;
};

/**
 * struct iwcm_id - A listener, or one end of a connection
 * @id: what the owner and the driver see
 * @refs: held by the owner until it destroys the ID, by the driver through add_ref(), by @work
 *	while queued or running, and by a call during which a callback might destroy the ID
 * @number: names the ID in traces, refusals and the list
 * @owner: the process, held until the ID is freed; NULL for the kernel. Set once, under @lock.
 * @mapping: what the port mapper holds for it; set by listen or connect, before any event
 * @work: delivers its events, one at a time
 * @changed: woken when @state or @deliverer changes
 * @lock: protects the members below; drivers take it from any context
 * @state: written by iwcm_step() alone
 * @deliverer: the task that is delivering one of its events. For the request that made the ID,
 *	that is the listener's worker; during a connect, the caller. @work stands back meanwhile.
 * @qp: the connection's QP, with a reference from iw_add_ref()
 * @backlog: how many requests may wait for a listener's callback
 * @nr_requests: how many do
 * @requests: their IDs, which the listener owns until the callback takes them
 * @request_node: on the listener's @requests
 * @outcome: the request that made the ID, and later the result of connect or accept
 * @close: the end of the connection. In both, an event type of 0 means that none is waiting.
 * @summary: for the list
 * @private_data: what the peer sent with its request or its reply. An ID gets only one of them.
 */
struct iwcm_id {
	struct iw_cm_id id;
	refcount_t refs;
	u32 number;
	struct task_struct *owner;
	struct portmap_mapping *mapping;
	struct work_struct work;
	wait_queue_head_t changed;

	spinlock_t lock;	/* see above */
	enum iwcm_state state;
	struct task_struct *deliverer;
	struct ib_qp *qp;
	unsigned int backlog;
	unsigned int nr_requests;
	struct list_head requests;
	struct list_head request_node;
	struct iw_cm_event outcome;
	struct iw_cm_event close;
	struct iwcm_summary summary;
	u8 private_data[U8_MAX];
};

static inline struct iwcm_id *to_iwcm(struct iw_cm_id *id)
{
	return container_of(id, struct iwcm_id, id);
}

static inline struct why_subject *why_iwcm_fill(struct why_subject *why, const struct iwcm_id *cm)
{
	why->device = cm->id.device;
	why->id = cm->number;
	why->task = cm->owner;
	return why;
}

#define why_iwcm(cm) why_iwcm_fill(why_object(NULL, 0, WHY_IW_CM, 0), cm)

extern struct workqueue_struct *iwcm_wq;
extern int iwcm_default_backlog;
extern unsigned long iwcm_accept_patience_jiffies;
extern atomic_long_t iwcm_backlog_overflows;

/* id.c */
struct iwcm_id *iwcm_alloc(struct ib_device *device, gfp_t gfp);
struct iwcm_id *iwcm_get(struct iwcm_id *cm);
void iwcm_put(struct iwcm_id *cm);
DEFINE_FREE(iwcm_put, struct iwcm_id *, iwcm_put(_T))

void iwcm_set_owner(struct iwcm_id *cm, struct task_struct *task);
int iwcm_step(struct iwcm_id *cm, enum iwcm_input input);
int iwcm_apply(struct iwcm_id *cm, enum iwcm_input input, struct ib_qp **qp);
void iwcm_qp_put(struct iwcm_id *cm, struct ib_qp *qp);
void iwcm_qp_move(struct ib_qp *qp, enum ib_qp_state state);
void iwcm_release(struct iwcm_id *cm);

/* event.c */
int iwcm_report(struct iw_cm_id *id, struct iw_cm_event *event);
void iwcm_deliver(struct work_struct *work);
void iwcm_delivery_end(struct iwcm_id *cm);

/* list.c */
int iwcm_list_init(void);
void iwcm_list_exit(void);
int iwcm_list_add(struct iwcm_id *cm, gfp_t gfp);
void iwcm_list_del(struct iwcm_id *cm);
void iwcm_list_show(struct seq_file *file, struct iwcm_id *cm);
void iwcm_note_ends(struct iwcm_id *cm, const struct sockaddr_storage *local,
		    const struct sockaddr_storage *peer);
void iwcm_note_error(struct iwcm_id *cm, const char *what, int err);

#endif
