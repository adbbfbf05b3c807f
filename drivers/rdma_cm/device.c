// SPDX-License-Identifier: GPL-2.0
/* The devices that IDs attach to, from their arrival to their removal. */
#include <linux/wait_bit.h>
#include <rdma/ib_cache.h>
#include <verbena/device.h>

#include "cma.h"

/* By device index, which is also the order in which they are tried. */
static DEFINE_XARRAY(cma_devices);
static struct ib_client cma_client;

/* Return: a counted reference, or NULL once the device's removal has begun. */
struct cma_device *cma_device_get(const struct ib_device *ibdev)
{
	struct cma_device *dev;

	guard(rcu)();
	dev = xa_load(&cma_devices, ibdev->index);
	return dev && refcount_inc_not_zero(&dev->users) ? dev : NULL;
}

void cma_device_put(struct cma_device *dev)
{
	if (refcount_dec_and_test(&dev->users)) {
		/* The remover must see the count. Waking it uses only the address of @dev. */
		smp_mb__after_atomic();
		wake_up_var(dev);
	}
}

/**
 * cma_device_next() - Hold each device in turn
 * @cursor: NULL before the first and after the last. Whoever stops in between keeps a reference.
 *
 * Return: false after the last.
 */
bool cma_device_next(struct cma_device **cursor)
{
	struct cma_device *dev = *cursor;
	unsigned long index = 0;

	if (dev) {
		index = dev->ibdev->index + 1UL;
		cma_device_put(dev);
	}

	guard(rcu)();
	xa_for_each_start(&cma_devices, index, dev, index)
		if (refcount_inc_not_zero(&dev->users))
			break;
	*cursor = dev;
	return dev;
}

/* Can a port connect at all, and may @id's namespace use it? */
bool cma_device_serves(const struct cma_device *dev, u32 port, const struct cma_id *id)
{
	return dev->ports[port].transport && rdma_dev_access_netns(dev->ibdev, cma_net(id));
}

/* Does the port in @source have @addr, on @id's link? If so, sets the GID in @source. */
bool cma_source_on_port(struct cma_source *source, struct cma_id *id, union cma_addr *addr)
{
	struct cma_device *dev = source->dev;
	u32 port = source->port;

	if (!cma_device_serves(dev, port, id))
		return false;
	source->gid = dev->ports[port].transport->find_gid(dev, port, addr, cma_link(id));
	return source->gid;
}

/* A ULP whose own remove() has run would keep a connection that it made or was offered now. */
int cma_check_staying(struct cma_id *id, const char *what)
{
	if (!verbena_device_is_leaving(id->pub.device))
		return 0;
	return cma_refuse(id, -ENODEV, "%s %s refused: the device is being removed", what,
			  cma_addr_text(cma_dst(id)));
}

void cma_source_put(struct cma_source *source)
{
	if (source->gid)
		rdma_put_gid_attr(source->gid);
	if (source->dev)
		cma_device_put(source->dev);
}

/**
 * cma_attach() - Tie an ID to a device for the rest of its life
 * @id: an ID that has none, with its addresses ready to be shown
 * @source: its references pass to @id
 *
 * This cannot fail: if the device is already leaving, @id is told like any other.
 */
void cma_attach(struct cma_id *id, const struct cma_source *source)
{
	struct cma_device *dev = source->dev;
	const struct cma_device_port *port = &dev->ports[source->port];

	id->dev = dev;
	id->transport = port->transport;
	id->cm = id->pub.qp_type == IB_QPT_UD ? id->transport->datagram : id->transport->connected;
	id->gid_type = READ_ONCE(port->default_gid_type);
	cma_link(id)->sgid_attr = source->gid;
	cma_link(id)->transport = rdma_node_get_transport(dev->ibdev->node_type);
	/* A proxy listens on all ports. */
	id->pub.port_num = id->principal ? 0 : source->port;
	/* rdma_ucm takes a device to mean that all of the above is there. */
	smp_store_release(&id->pub.device, dev->ibdev);
	verbena_restrack_add_cm_id(&id->res);

	spin_lock(&dev->lock);
	list_add_tail(&id->dev_node, &dev->ids);
	if (dev->leaving) {
		/* The remover must see the ID. */
		smp_mb();
		wake_up_var(dev);
	}
	spin_unlock(&dev->lock);
}

void cma_detach(struct cma_id *id)
{
	struct cma_source source = { .dev = id->dev, .gid = cma_link(id)->sgid_attr };

	if (!id->dev)
		return;
	scoped_guard(spinlock, &id->dev->lock)
		list_del(&id->dev_node);
	cma_source_put(&source);
}

static const struct cma_transport *cma_transport_of(const struct ib_device *ibdev, u32 port)
{
	if (rdma_cap_ib_cm(ibdev, port))
		return rdma_protocol_roce(ibdev, port) ? &cma_roce : &cma_infiniband;
	return rdma_cap_iw_cm(ibdev, port) ? &cma_iwarp : NULL;
}

static int cma_device_add(struct ib_device *ibdev)
{
	size_t ports = rdma_end_port(ibdev) + 1;
	struct cma_device *dev __free(kfree) = kzalloc(struct_size(dev, ports, ports), GFP_KERNEL);
	bool usable = false;
	u32 port;
	int err;

	if (!dev)
		return -ENOMEM;

	rdma_for_each_port(ibdev, port) {
		unsigned long gid_types = roce_gid_type_mask_support(ibdev, port);

		dev->ports[port].transport = cma_transport_of(ibdev, port);
		/* The types are numbered by age, and the newest is the one that can be routed. */
		dev->ports[port].default_gid_type = gid_types ? __fls(gid_types) : IB_GID_TYPE_IB;
		usable |= !!dev->ports[port].transport;
	}
	if (!usable)
		return -EOPNOTSUPP;

	dev->ibdev = ibdev;
	refcount_set(&dev->users, 1);
	spin_lock_init(&dev->lock);
	INIT_LIST_HEAD(&dev->ids);
	err = xa_insert(&cma_devices, ibdev->index, dev, GFP_KERNEL);
	if (err)
		return err;

	ib_set_client_data(ibdev, &cma_client, dev);
	cma_wildcards_add_device(no_free_ptr(dev));
	return 0;
}

/* Return: a counted reference to an ID that has yet to hear of the removal, or NULL. */
static struct cma_id *cma_device_take_id(struct cma_device *dev)
{
	struct cma_id *id;

	spin_lock(&dev->lock);
	dev->leaving = true;
	id = list_first_entry_or_null(&dev->ids, struct cma_id, dev_node);
	if (id)
		list_del_init(&cma_id_get(id)->dev_node);
	spin_unlock(&dev->lock);
	return id;
}

static void cma_report_removal(struct cma_id *id)
{
	struct rdma_cm_event event = { .event = RDMA_CM_EVENT_DEVICE_REMOVAL };
	int verdict = 0;

	mutex_lock(&id->handler_mutex);
	if (!cma_step(id, CMA_REMOVE_DEVICE)) {
		cma_refuse(id, 0, "the device is being removed, and waits for the ID on %s to go",
			   cma_addr_text(cma_src(id)));
		verdict = cma_promise_fail(id) ?: cma_deliver(id, &event);
	}
	if (verdict)
		cma_id_unlock_and_destroy(id);
	else
		mutex_unlock(&id->handler_mutex);
}

/* Tells each ID, then waits for as long as their owners take to destroy them. */
static void cma_device_remove(struct ib_device *ibdev, void *data)
{
	struct cma_device *dev = data;
	struct cma_id *id;

	xa_erase(&cma_devices, ibdev->index);
	cma_device_put(dev);
	for (;;) {
		wait_var_event(dev, (id = cma_device_take_id(dev)) || !refcount_read(&dev->users));
		if (!id)
			break;
		if (id->principal)
			cma_proxy_close(id);
		else
			cma_report_removal(id);
		cma_id_put(id);
	}
	kfree_rcu(dev, rcu);
}

static struct ib_client cma_client = {
	.add = cma_device_add,
	.remove = cma_device_remove,
	.name = "cma",
};

int cma_devices_init(void)
{
	return ib_register_client(&cma_client);
}

void cma_devices_exit(void)
{
	ib_unregister_client(&cma_client);
}
