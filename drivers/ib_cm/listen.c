// SPDX-License-Identifier: GPL-2.0
/* Listening on a service ID, alone or shared. */
#include "cm.h"

static atomic64_t cm_services_assigned;

/* Service IDs that begin with 0x02 are the operating system's to give out. */
static int cm_service_choose(struct cm_conn *conn, __be64 *service_id)
{
	if (*service_id == IB_CM_ASSIGN_SERVICE_ID)
		*service_id |= cpu_to_be64(atomic64_fetch_inc(&cm_services_assigned));
	else if ((*service_id & IB_SERVICE_ID_AGN_MASK) == IB_CM_ASSIGN_SERVICE_ID)
		return refuse(why_conn(conn), -EINVAL,
			      "listen: service ID %#llx is in the range that the CM assigns",
			      be64_to_cpu(*service_id));
	return 0;
}

/* Returns NULL if @conn now listens, the ID that does instead with a reference, or an error. */
static struct cm_conn *cm_listen(struct cm_conn *conn, __be64 service_id)
{
	struct cm_conn *holder;
	int err;

	guard(spinlock_irqsave)(&conn->lock);
	err = cm_conn_check(conn, CM_LISTEN) ?: cm_service_choose(conn, &service_id);
	if (err)
		return ERR_PTR(err);
	holder = cm_name_claim(conn, cm_key(SERVICE, be64_to_cpu(service_id),
					    conn->id.device->index));
	if (!holder) {
		conn->id.service_id = service_id;
		cm_conn_step(conn, CM_LISTEN);
	}
	return holder;
}

int ib_cm_listen(struct ib_cm_id *id, __be64 service_id)
{
	struct cm_conn *conn = to_cm_conn(id);
	struct cm_conn *holder __free(cm_conn) = cm_listen(conn, service_id);

	if (IS_ERR_OR_NULL(holder))
		return PTR_ERR_OR_ZERO(holder);
	return refuse(why_conn(conn), -EBUSY, "listen: ID %#x already listens on service ID %#llx",
		      cm_local_id(holder), be64_to_cpu(service_id));
}
EXPORT_SYMBOL(ib_cm_listen);

/* Returns -EAGAIN if the listener has just gone, and its service ID with it. */
static int cm_listener_share(struct cm_conn *listener, ib_cm_handler handler)
{
	guard(spinlock_irqsave)(&listener->lock);
	if (listener->dead)
		return -EAGAIN;
	if (listener->id.cm_handler != handler || listener->id.context)
		return refuse(why_conn(listener), -EINVAL,
			      "listen: service ID %#llx is taken, by another handler or context",
			      be64_to_cpu(listener->id.service_id));
	listener->sharers++;
	return 0;
}

struct ib_cm_id *ib_cm_insert_listen(struct ib_device *device, ib_cm_handler handler,
				     __be64 service_id)
{
	struct ib_cm_id *id = ib_create_cm_id(device, handler, NULL);
	struct ib_cm_id *shared = NULL;
	int err;

	if (IS_ERR(id))
		return id;
	do {
		struct cm_conn *holder __free(cm_conn) = cm_listen(to_cm_conn(id), service_id);

		if (!holder)
			return id;
		err = PTR_ERR_OR_ZERO(holder) ?: cm_listener_share(holder, handler);
		if (!err)
			shared = &holder->id;
	} while (err == -EAGAIN);

	ib_destroy_cm_id(id);
	return shared ?: ERR_PTR(err);
}
EXPORT_SYMBOL(ib_cm_insert_listen);
