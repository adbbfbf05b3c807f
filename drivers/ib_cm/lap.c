// SPDX-License-Identifier: GPL-2.0
/* The exchange that loads a new alternate path: a LAP from either end, and its APR. */
#include <verbena/ib_cm.h>

#include "cm.h"

#define CM_PKEY_BASE GENMASK(14, 0)

static bool cm_port_can_migrate(const struct cm_port *port)
{
	return !rdma_protocol_roce(port->dev->ibdev, port->number);
}

/* A LAP has no room for a P_Key or an MTU, so the peer goes on using the connection's. */
static int cm_lap_check(struct cm_conn *conn, const struct sa_path_rec *path)
{
	int err = cm_conn_check(conn, CM_TX_LAP);

	if (err)
		return err;
	if (!cm_port_can_migrate(conn->route.port))
		return refuse(why_conn(conn), -EINVAL,
			      "LAP: port %u is RoCE, and paths migrate only on InfiniBand",
			      conn->route.port->number);
	if ((be16_to_cpu(path->pkey) ^ conn->qp.pkey) & CM_PKEY_BASE)
		return refuse(why_conn(conn), -EINVAL,
			      "LAP: the path's P_Key is %#06x, but must be the connection's, %#06x",
			      be16_to_cpu(path->pkey), conn->qp.pkey);
	if (path->mtu < conn->qp.mtu)
		return refuse(why_conn(conn), -EINVAL,
			      "LAP: the path's MTU code is %u, but the connection needs at least %u",
			      path->mtu, conn->qp.mtu);
	return 0;
}

static int cm_lap_send(struct cm_conn *conn, struct cm_msg *msg, struct cm_route *route)
{
	int err;

	guard(spinlock_irqsave)(&conn->lock);
	conn->migration->laps_sent++;
	err = cm_send(conn, CM_TX_LAP, msg, true);
	if (err)
		return err;

	/* The passive end knows the peer's delay only as a part of the primary path's time-out. */
	if (conn->qp.passive)
		route->ack_timeout = max(route->ack_timeout, conn->route.ack_timeout);
	else
		route->ack_timeout = cm_time_sum(route->ack_timeout, conn->qp.peer_ack_delay);
	cm_route_move(&conn->migration->offered, route);
	return 0;
}

/**
 * verbena_send_cm_lap() - Offer the peer a new alternate path
 * @id: an established ID of either end, with no LAP under way
 * @path: from any InfiniBand port of the ID's device, in the connection's partition
 * @data: private data, or NULL
 * @len: at most %IB_CM_LAP_PRIVATE_DATA_SIZE
 *
 * %IB_CM_APR_RECEIVED or %IB_CM_LAP_ERROR follows, unless the connection ends first. Meanwhile
 * ib_cm_init_qp_attr() gives @path. Afterwards it does so only if the peer accepted.
 *
 * Context: May sleep.
 * Return: 0, or a negative errno with the ID unchanged: -EINVAL for its state or an argument.
 */
int verbena_send_cm_lap(struct ib_cm_id *id, struct sa_path_rec *path, const void *data, u8 len)
{
	struct cm_msg msg = { .type = CM_LAP };
	struct cm_conn *conn = to_cm_conn(id);
	struct cm_route route = {};
	int err = 0;

	if (!path)
		return refuse(why_conn(conn), -EINVAL, "LAP: there is no path");
	scoped_guard(spinlock_irqsave, &conn->lock)
		err = cm_lap_check(conn, path);
	err = err ?: cm_set_private(conn, &msg, data, len) ?:
	      cm_route_from_alternate(&route, conn, path) ?: cm_migration_reserve(conn);
	if (!err) {
		cm_path_to_msg(&msg.lap.path, path, id->device->attrs.local_ca_ack_delay);
		err = cm_lap_send(conn, &msg, &route);
	}
	cm_route_release(&route);
	return err;
}
EXPORT_SYMBOL_GPL(verbena_send_cm_lap);

/**
 * verbena_send_cm_apr() - Answer %IB_CM_LAP_RECEIVED
 * @id: the ID
 * @status: %IB_CM_APR_SUCCESS makes the LAP's path the alternate; any other keeps the old one
 * @info: additional information, or NULL
 * @info_len: at most %IB_CM_APR_INFO_LENGTH
 * @data: private data, or NULL
 * @len: at most %IB_CM_APR_PRIVATE_DATA_SIZE
 *
 * The CM repeats the answer if the peer repeats the LAP.
 *
 * Context: Does not sleep.
 * Return: 0, or a negative errno with the ID unchanged: -EINVAL for its state or an argument.
 */
int verbena_send_cm_apr(struct ib_cm_id *id, enum ib_cm_apr_status status, const void *info,
			u8 info_len, const void *data, u8 len)
{
	struct cm_conn *conn = to_cm_conn(id);
	struct cm_msg msg = {
		.type = CM_APR,
		.apr = { .status = status, .info_len = info ? info_len : 0 },
	};
	int err;

	if (msg.apr.status != status)
		return refuse(why_conn(conn), -EINVAL, "APR: status %u does not fit in 8 bits",
			      status);
	err = cm_set_info(conn, &msg, info, info_len) ?: cm_set_private(conn, &msg, data, len);
	if (err)
		return err;

	guard(spinlock_irqsave)(&conn->lock);
	err = cm_send(conn, CM_TX_APR, &msg, true);
	if (err)
		return err;
	conn->migration->apr = msg;
	if (status == IB_CM_APR_SUCCESS)
		cm_migration_agree(conn);
	return 0;
}
EXPORT_SYMBOL_GPL(verbena_send_cm_apr);

/* Does the lookups for a LAP or an APR, which can sleep. Returns false if it is to be dropped. */
bool cm_lap_prepare(struct cm_conn *conn, const struct cm_rx *rx, struct cm_offer *offer)
{
	const struct cm_msg_path *path = &rx->msg.lap.path;
	int err;

	if (rx->port->dev != conn->dev || !cm_port_can_migrate(rx->port)) {
		cm_rx_explain(rx, conn,
			      "dropped: it came by %s, and paths migrate only within one InfiniBand adapter",
			      rx->port->dev != conn->dev ? "another adapter" : "RoCE");
		return false;
	}
	if (rx->msg.type == CM_APR)
		return true;

	err = cm_route_from_rx(&offer->back, rx);
	if (err) {
		cm_rx_explain(rx, conn, "dropped: there is no way back to it (%pe)", ERR_PTR(err));
		return false;
	}
	cm_path_from_msg(&offer->path, path, cm_path_type(rx->port, path), &conn->qp);
	offer->path.service_id = conn->id.service_id;
	offer->err = cm_route_from_alternate(&offer->route, conn, &offer->path);
	return !cm_migration_reserve(conn);
}

/*
 * Linux 4.19 gives every LAP of a connection the same transaction ID, so a copy must be the same in
 * all else too. Decoding clears the padding.
 */
enum cm_event cm_lap_event(const struct cm_conn *conn, const struct cm_msg *lap)
{
	lockdep_assert_held(&conn->lock);
	if (!memcmp(lap, &conn->migration->lap, sizeof(*lap)))
		return CM_RX_LAP_AGAIN;
	return conn->qp.passive ? CM_RX_LAP : CM_RX_LAP_PASSIVE;
}

/* Returns the status with which the CM itself refuses a new LAP, or 0 to ask the owner. */
enum ib_cm_apr_status cm_lap_vet(const struct cm_conn *conn, const struct cm_rx *rx,
				 const struct cm_offer *offer)
{
	enum ib_cm_apr_status status;

	lockdep_assert_held(&conn->lock);
	if (rx->msg.lap.remote_qpn != conn->qp.local_qpn) {
		cm_rx_explain(rx, conn,
			      "rejected, status 6: it is for QP %u, but the connection's is %u",
			      rx->msg.lap.remote_qpn, conn->qp.local_qpn);
		return IB_CM_APR_INVALID_QPN_EECN;
	}
	if (!offer->err)
		return IB_CM_APR_SUCCESS;
	status = offer->err == -EINVAL ? IB_CM_APR_INVALID_GID : IB_CM_APR_REJECT;
	cm_rx_explain(rx, conn,
		      "rejected, status %u: its path, to GID %pI6c with P_Key %#06x, cannot be used on this adapter",
		      status, &offer->path.sgid, conn->qp.pkey);
	return status;
}

/* Whether an APR or an MRA is for an earlier LAP than the one that is out, and so is dropped. */
bool cm_lap_answer_is_late(const struct cm_conn *conn, const struct cm_rx *rx)
{
	const struct cm_msg *lap = conn->clock.awaited;

	lockdep_assert_held(&conn->lock);
	if (!cm_lap_is_out(conn) || !lap || lap->tid == rx->msg.tid)
		return false;
	cm_rx_explain(rx, conn, "dropped: its transaction ID is %#llx, but our LAP's is %#llx",
		      rx->msg.tid, lap->tid);
	return true;
}

/* Records a new LAP, and takes over the routes of its offer. */
void cm_lap_accept(struct cm_conn *conn, const struct cm_rx *rx, struct cm_offer *offer)
{
	struct cm_migration *migration = conn->migration;

	conn->tid = rx->msg.tid;
	memcpy(&migration->lap, &rx->msg, sizeof(rx->msg));
	cm_route_move(&migration->offered, &offer->route);
	cm_migration_hear(conn, rx, &offer->back);
}

/* Acts on the APR for our LAP. */
void cm_lap_answered(struct cm_conn *conn, const struct cm_rx *rx)
{
	u8 status = rx->msg.apr.status;

	cm_migration_hear(conn, rx, NULL);
	if (status == IB_CM_APR_SUCCESS)
		cm_migration_agree(conn);
	else
		cm_rx_explain(rx, conn, "refuses the alternate path to %pI6c, status %u: %s",
			      &conn->migration->offered.peer_gid, status,
			      cm_refusal_words(CM_APR, status));
}

/*
 * After each step: if our LAP is over, puts a deferred one back at the head of the inbox. Either
 * the ID's worker took that step and looks there next, or the connection is ending.
 */
void cm_lap_resume(struct cm_conn *conn)
{
	struct cm_migration *migration = conn->migration;

	lockdep_assert_held(&conn->lock);
	if (!migration || !migration->deferred || cm_lap_is_out(conn))
		return;
	list_add(&migration->deferred->link, &conn->inbox);
	conn->inbox_len++;
	migration->deferred = NULL;
}
