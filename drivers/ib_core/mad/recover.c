// SPDX-License-Identifier: GPL-2.0
/*
 * Brings a special QP up, and brings it back whenever it fails.
 *
 * After a fault nothing is posted until the device has returned the sends that it had. If only the
 * send queue stopped, it is then set going again. Otherwise the receives come back too, and the QP
 * is reset. A device that does not flush by itself is told to, and one that still does not is
 * reset regardless, so every send completes whatever the device does.
 *
 * The order matters to rdma_rxe. It loses its place in a send queue that is reset while not empty;
 * on 6.1 it can complete a send twice if it is moved to ERR while already flushing, and it accepts
 * a move from SQE that is really from ERR, after which it neither sends nor flushes.
 */
#include <rdma/ib_cache.h>

#include "mad/internal.h"
#include "mad/trace.h"

/* A QP that fails again by itself within this time is rested first, for up to as long. */
#define MAD_RELAPSE_MS 1000U
#define MAD_FIRST_REST_MS 8U

/* After this many relapses, a QP that fails even while it is being started is not believed. */
#define MAD_MAX_RELAPSES 2

/* A send that is first to fail this many times is taken for the cause. */
#define MAD_MAX_STRIKES 2

enum mad_step {
	MAD_STEP_NONE,
	MAD_STEP_PROBE,
	MAD_STEP_FORCE,
	MAD_STEP_RESET,
};

void mad_qp_set_state(struct mad_qp *qp, enum mad_qp_state state)
{
	lockdep_assert_held(&qp->lock);
	if (qp->state == MAD_QP_CLOSED)
		return;
	qp->state = state;
	trace_mad_qp_state(qp);
}

static bool mad_qp_is_failing(const struct mad_qp *qp)
{
	return qp->state == MAD_QP_FAULTED || qp->state == MAD_QP_FORCED;
}

static void mad_health_wake(struct mad_qp *qp)
{
	if (mad_qp_is_failing(qp))
		mod_delayed_work(mad_wq, &qp->health.work, 0);
}

/* Is it @ms past @since? If not, recovery is due to look again by then. */
static bool mad_health_waited(struct mad_qp *qp, unsigned long since, unsigned int ms)
{
	long left = since + msecs_to_jiffies(ms) - jiffies;

	if (left > 0)
		queue_delayed_work(mad_wq, &qp->health.work, left);
	return left <= 0;
}

void mad_qp_fault(struct mad_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	if (mad_qp_is_failing(qp))
		return;
	mad_qp_set_state(qp, MAD_QP_FAULTED);
	qp->health.faulted = jiffies;
	qp->health.probed = false;
	mad_health_wake(qp);
}

void mad_qp_send_posted(struct mad_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	if (qp->sq.posted > 1)
		return;
	qp->health.progress = jiffies;
	mad_health_waited(qp, qp->health.progress, qp->limits.stall_ms);
}

void mad_qp_slot_returned(struct mad_qp *qp, const struct mad_ring *ring)
{
	lockdep_assert_held(&qp->lock);
	if (ring == &qp->sq || mad_qp_is_failing(qp))
		qp->health.progress = jiffies;
	if (!ring->posted)
		mad_health_wake(qp);
}

static bool mad_link_is_down(struct mad_qp *qp, const struct ib_ah *ah)
{
	struct net_device *netdev;
	enum ib_port_state state;

	/* SMPs cross a link before its port is active, and no event says when they can. */
	if (qp->qp->qp_type == IB_QPT_SMI)
		return false;
	if (!ib_get_cached_port_state(qp->device, qp->port, &state) && state != IB_PORT_ACTIVE)
		return true;
	if (!rdma_protocol_roce(qp->device, qp->port) || !ah->sgid_attr)
		return false;

	/* A netdev loses its routes, and fails sends, before the cache hears of the port. */
	guard(rcu)();
	netdev = rcu_dereference(ah->sgid_attr->ndev);
	return netdev && !netif_running(netdev);
}

/*
 * Should the first send of the backlog be kept from the device? A link that is down may still carry
 * packets to this port itself, so it is tried now and then.
 */
bool mad_qp_is_muted(struct mad_qp *qp)
{
	unsigned long now = jiffies, until = qp->health.muted_until;
	const struct mad_send *next = list_first_entry(&qp->backlog, struct mad_send, queue_node);

	lockdep_assert_held(&qp->lock);
	return time_in_range_open(now, until - msecs_to_jiffies(qp->limits.mute_ms), until) &&
	       mad_link_is_down(qp, next->ah);
}

/*
 * Decides the fate of a send that completed in error. Its owner never hears of a flush, which would
 * read as a cancellation. Sends complete in order, so only the first to fail can be the cause; but
 * rdma_rxe on 6.12 reports even that one as flushed.
 */
void mad_qp_send_failed(struct mad_qp *qp, struct mad_send *send, enum ib_wc_status status,
			u32 vendor_err)
{
	bool flushed = status == IB_WC_WR_FLUSH_ERR;
	bool suspect = !flushed || !qp->health.blamed;
	bool link_down = suspect && mad_link_is_down(qp, send->ah);

	mad_qp_fault(qp);
	qp->health.blamed = true;
	if (link_down)
		qp->health.muted_until = jiffies + msecs_to_jiffies(qp->limits.mute_ms);
	if (suspect) {
		mad_explain(&send->agent->why, &send->mad.mad_hdr, 0,
			    "failed with \"%s\" (vendor error %#x)%s; restarting QP%u",
			    ib_wc_status_msg(status), vendor_err,
			    link_down ? " on a link that is down" : "", qp->qp->qp_num);
		if (link_down || ++send->strikes > MAD_MAX_STRIKES)
			send->strikes = MAD_MAX_STRIKES;
	}

	if (send->phase != MAD_SEND_ACTIVE)
		return;
	if (!flushed && !link_down)
		mad_send_end(send, status, vendor_err);
	else if (send->strikes == MAD_MAX_STRIKES)
		mad_send_lose(send);
	else if (mad_send_rewind(send))
		list_move_tail(&send->queue_node, &qp->flushed);
}

static int mad_qp_move(struct mad_qp *qp, enum ib_qp_state state, int mask)
{
	struct ib_qp_attr attr = {
		.qp_state = state,
		.cur_qp_state = IB_QPS_SQE,
		.qkey = qp->qp->qp_type == IB_QPT_GSI ? IB_QP1_QKEY : 0,
	};

	/* Each send names its own P_Key, so any index will do if the default key is missing. */
	if ((mask & IB_QP_PKEY_INDEX) &&
	    ib_find_pkey(qp->device, qp->port, IB_DEFAULT_PKEY_FULL, &attr.pkey_index))
		attr.pkey_index = 0;
	return ib_modify_qp(qp->qp, &attr, IB_QP_STATE | mask);
}

static bool mad_qp_relapsed(const struct mad_qp *qp)
{
	const struct mad_health *health = &qp->health;

	return !health->blamed &&
	       time_before(health->faulted, health->started + msecs_to_jiffies(MAD_RELAPSE_MS));
}

static void mad_qp_begin(struct mad_qp *qp)
{
	struct mad_health *health = &qp->health;

	if (mad_qp_is_failing(qp)) {
		health->relapses = mad_qp_relapsed(qp) ? min(health->relapses + 1, 8U) : 0;
		health->restarts++;
	}
	health->started = jiffies;
	health->blamed = false;
	list_splice_init(&qp->flushed, &qp->backlog);
	mad_qp_set_state(qp, MAD_QP_STARTING);
}

/* A queued send has no timer running, so it must not be left to wait for a QP that cannot start. */
static void mad_qp_lose_backlog(struct mad_qp *qp)
{
	while (!list_empty(&qp->backlog))
		mad_send_lose(list_first_entry(&qp->backlog, struct mad_send, queue_node));
}

/* The QP is in RTS. Receives go first, so that an answer to the first send finds a buffer. */
static void mad_qp_resume(struct mad_qp *qp)
{
	bool more = true;

	scoped_guard(spinlock_irqsave, &qp->lock)
		mad_qp_begin(qp);
	while (more) {
		guard(spinlock_irqsave)(&qp->lock);
		more = mad_qp_post_receive(qp);
	}

	guard(spinlock_irqsave)(&qp->lock);
	if (qp->state == MAD_QP_STARTING) {
		mad_qp_set_state(qp, MAD_QP_RUNNING);
		mad_qp_transmit(qp);
	} else if (qp->health.relapses >= MAD_MAX_RELAPSES) {
		/* It may refuse receives and still report RTS. Only a reset can help then. */
		qp->health.probed = true;
		mad_qp_lose_backlog(qp);
	}
}

/* Takes the QP from RESET to running. */
int mad_qp_start(struct mad_qp *qp)
{
	int err = mad_qp_move(qp, IB_QPS_INIT, IB_QP_PKEY_INDEX | IB_QP_QKEY) ?:
		  mad_qp_move(qp, IB_QPS_RTR, 0) ?:
		  mad_qp_move(qp, IB_QPS_RTS, IB_QP_SQ_PSN);

	if (!err)
		mad_qp_resume(qp);
	return err;
}

/* Spares the QP a reset, and the MADs that would arrive during it, if it can still receive. */
static void mad_qp_probe(struct mad_qp *qp)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	if (ib_query_qp(qp->qp, &attr, IB_QP_STATE, &init))
		return;
	if (attr.qp_state == IB_QPS_RTS ||
	    (attr.qp_state == IB_QPS_SQE && !mad_qp_move(qp, IB_QPS_RTS, IB_QP_CUR_STATE)))
		mad_qp_resume(qp);
}

static void mad_qp_reset(struct mad_qp *qp)
{
	int err = mad_qp_move(qp, IB_QPS_RESET, 0);

	scoped_guard(spinlock_irqsave, &qp->lock)
		mad_qp_reclaim(qp);
	err = err ?: mad_qp_start(qp);
	if (!err)
		return;

	refuse(&qp->why, err, "the driver would not restart QP%u; trying again within %u ms",
	       qp->qp->qp_num, MAD_RELAPSE_MS);

	/* It counts as a start that failed at once. */
	guard(spinlock_irqsave)(&qp->lock);
	mad_qp_begin(qp);
	mad_qp_fault(qp);
	mad_qp_lose_backlog(qp);
}

static enum mad_step mad_health_force(struct mad_qp *qp)
{
	mad_qp_set_state(qp, MAD_QP_FORCED);
	qp->health.probed = true;
	qp->health.progress = jiffies;
	return MAD_STEP_FORCE;
}

static enum mad_step mad_health_next_step(struct mad_qp *qp)
{
	struct mad_health *health = &qp->health;

	guard(spinlock_irqsave)(&qp->lock);
	if (qp->state == MAD_QP_RUNNING && qp->sq.posted &&
	    mad_health_waited(qp, health->progress, qp->limits.stall_ms)) {
		refuse(&qp->why, 0, "none of %u sends on QP%u completed in %u ms; restarting it",
		       qp->sq.posted, qp->qp->qp_num, qp->limits.stall_ms);
		mad_qp_fault(qp);
		return mad_health_force(qp);
	}
	if (!mad_qp_is_failing(qp))
		return MAD_STEP_NONE;

	if (!qp->sq.posted) {
		unsigned int rest_ms = min(MAD_FIRST_REST_MS << health->relapses, MAD_RELAPSE_MS);

		if (mad_qp_relapsed(qp) && !mad_health_waited(qp, health->faulted, rest_ms))
			return MAD_STEP_NONE;
		if (!qp->rq.posted)
			return MAD_STEP_RESET;
		if (!health->probed) {
			health->probed = true;
			return MAD_STEP_PROBE;
		}
	}

	if (qp->state == MAD_QP_FAULTED)
		return mad_health_waited(qp, health->faulted, qp->limits.flush_ms) ?
		       mad_health_force(qp) : MAD_STEP_NONE;
	if (!mad_health_waited(qp, health->progress, qp->limits.stall_ms))
		return MAD_STEP_NONE;
	refuse(&qp->why, 0, "QP%u did not flush %u sends and %u receives; resetting it anyway",
	       qp->qp->qp_num, qp->sq.posted, qp->rq.posted);
	return MAD_STEP_RESET;
}

static void mad_health_work(struct work_struct *work)
{
	struct mad_qp *qp = container_of(to_delayed_work(work), struct mad_qp, health.work);

	switch (mad_health_next_step(qp)) {
	case MAD_STEP_NONE:
		return;
	case MAD_STEP_PROBE:
		mad_qp_probe(qp);
		break;
	case MAD_STEP_FORCE:
		mad_qp_move(qp, IB_QPS_ERR, 0);
		break;
	case MAD_STEP_RESET:
		mad_qp_reset(qp);
		break;
	}

	guard(spinlock_irqsave)(&qp->lock);
	mad_work_kick(qp);
	mad_health_wake(qp);
}

void mad_health_init(struct mad_qp *qp)
{
	INIT_DELAYED_WORK(&qp->health.work, mad_health_work);
	qp->health.muted_until = jiffies;
}
