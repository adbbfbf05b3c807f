// SPDX-License-Identifier: GPL-2.0
/*
 * Binds clients to devices.
 *
 * Client IDs only go up, so they give the order of registration. A device remembers how far along
 * that order it has been offered; a new device and a new client both just bring it up to date.
 */
#include <linux/kmod.h>
#include <linux/wait_bit.h>

#include "device/private.h"
#include "device/trace.h"

/* On an entry of ibdev_core.bound: add() has returned, and nobody has begun to call remove(). */
#define BINDING_LIVE XA_MARK_1

#define for_each_live_client(device, id, client) \
	xa_for_each_marked(&to_core(device)->bound, id, client, BINDING_LIVE)

/* Protects changes to the table. A client found under a device's config_lock stays valid too. */
static DEFINE_MUTEX(clients_lock);
static DEFINE_XARRAY_ALLOC(clients);
static u32 next_client_id;

/* A client may decline. Only a lack of memory on our side is an error. */
static int client_offer(struct ib_device *device, struct ib_client *client)
{
	struct xarray *bound = &to_core(device)->bound;
	u32 id = client->client_id;
	int err, declined = 0;

	if (!device->kverbs_provider && !client->no_kverbs_req)
		return 0;

	err = xa_reserve(&device->client_data, id, GFP_KERNEL) ?: xa_reserve(bound, id, GFP_KERNEL);
	if (!err && client->add)
		declined = client->add(device);
	trace_ibdev_step(device, "offered to", client->name, err ?: declined);

	if (!err && !declined) {
		xa_store(bound, id, client, GFP_KERNEL);
		xa_set_mark(bound, id, BINDING_LIVE);
		return 0;
	}
	/* EOPNOTSUPP is how a client says that the device is not its kind. */
	if (declined && declined != -EOPNOTSUPP)
		refuse(why_device(device), declined, "client %s cannot use the device",
		       client->name);
	xa_erase(bound, id);
	xa_erase(&device->client_data, id);
	return err;
}

static int clients_catch_up(struct ib_device *device)
{
	struct ibdev_core *core = to_core(device);
	struct ib_client *client;
	unsigned long id;

	lockdep_assert_held(&core->config_lock);
	if (!core->takes_clients)
		return 0;
	xa_for_each_start(&clients, id, client, core->next_client) {
		int err = client_offer(device, client);

		if (err)
			return err;
		core->next_client = id + 1;
	}
	return 0;
}

/* Offers the device to every client, present and future, until ibdev_clients_unbind(). */
int ibdev_clients_bind(struct ib_device *device)
{
	struct ibdev_core *core = to_core(device);

	guard(mutex)(&core->config_lock);
	core->takes_clients = true;
	core->next_client = 0;
	return clients_catch_up(device);
}

struct stall_watch {
	struct delayed_work work;
	const struct ib_device *device;
	const struct ib_client *client;
};

static void stall_report(struct work_struct *work)
{
	struct stall_watch *watch = container_of(work, struct stall_watch, work.work);

	refuse(why_device(watch->device), 0,
	       "removal has waited %u s for client %s, whose users still hold the device",
	       IBDEV_STALL_SECONDS, watch->client->name);
}

static void client_call_remove(struct ib_device *device, struct ib_client *client)
{
	struct stall_watch watch = { .device = device, .client = client };

	INIT_DELAYED_WORK_ONSTACK(&watch.work, stall_report);
	schedule_delayed_work(&watch.work, IBDEV_STALL_SECONDS * HZ);
	client->remove(device, ib_get_client_data(device, client));
	cancel_delayed_work_sync(&watch.work);
	destroy_delayed_work_on_stack(&watch.work);
}

/* Returns the client if the caller is the one to remove it. No other callback is running then. */
static struct ib_client *binding_claim(struct ib_device *device, unsigned long id)
{
	struct xarray *bound = &to_core(device)->bound;

	guard(rwsem_write)(&device->client_data_rwsem);
	if (!xa_get_mark(bound, id, BINDING_LIVE))
		return NULL;
	xa_clear_mark(bound, id, BINDING_LIVE);
	return xa_load(bound, id);
}

/* The device and the client may be leaving at once. Both return only when remove() has. */
static void binding_end(struct ib_device *device, unsigned long id)
{
	struct ib_client *client = binding_claim(device, id);
	struct xarray *bound = &to_core(device)->bound;

	if (!client) {
		wait_var_event(bound, !xa_load(bound, id));
		return;
	}
	if (client->remove)
		client_call_remove(device, client);
	trace_ibdev_step(device, "let go by", client->name, 0);
	xa_erase(&device->client_data, id);
	xa_erase(bound, id);
	/* wake_up_var() looks for waiters without a lock, so the erasure must show first. */
	smp_mb();
	wake_up_var(bound);
}

static bool binding_newest(struct ibdev_core *core, unsigned long *newest)
{
	struct ib_client *client;
	bool found = false;
	unsigned long id;

	xa_for_each(&core->bound, id, client) {
		*newest = id;
		found = true;
	}
	return found;
}

/* Newest first, and strictly one after another: a client builds on those that came before it. */
void ibdev_clients_unbind(struct ib_device *device)
{
	struct ibdev_core *core = to_core(device);
	unsigned long id;

	scoped_guard(mutex, &core->config_lock)
		core->takes_clients = false;
	while (binding_newest(core, &id))
		binding_end(device, id);
}

/**
 * ib_register_client() - Have a client told of every device, present and future
 * @client: the client
 *
 * Each device is offered to the clients in the order of their registration, and taken from them
 * in reverse. A client whose add() fails hears no more of that device.
 *
 * Context: Process, and not from a client's add() or rename().
 * Return: 0 once add() has run for every present device, or -ENOMEM.
 */
int ib_register_client(struct ib_client *client)
{
	struct ib_device *device = NULL;
	int err = 0;

	scoped_guard(mutex, &clients_lock) {
		err = xa_alloc(&clients, &client->client_id, client,
			       XA_LIMIT(next_client_id, INT_MAX), GFP_KERNEL);
		if (err)
			return err;
		next_client_id = client->client_id + 1;
	}

	while ((device = ibdev_pin_next(device))) {
		guard(mutex)(&to_core(device)->config_lock);
		err = err ?: clients_catch_up(device);
	}
	if (err)
		ib_unregister_client(client);
	return err;
}
EXPORT_SYMBOL(ib_register_client);

/**
 * ib_unregister_client() - Take every device from a client
 * @client: a registered client, none of whose callbacks is running or will run on return
 *
 * Context: Process, and not from a client's add() or rename().
 */
void ib_unregister_client(struct ib_client *client)
{
	struct ib_device *device = NULL;

	scoped_guard(mutex, &clients_lock)
		xa_erase(&clients, client->client_id);

	while ((device = ibdev_pin_next(device))) {
		/* Waits out a thread that found the client while it was still in the table. */
		mutex_lock(&to_core(device)->config_lock);
		mutex_unlock(&to_core(device)->config_lock);
		binding_end(device, client->client_id);
	}
}
EXPORT_SYMBOL(ib_unregister_client);

/**
 * ib_set_client_data() - Store what ib_get_client_data() and the callbacks will be given
 * @device: the device
 * @client: the client, at some time from the start of its add() to the end of its remove()
 * @data: any pointer but an error pointer
 */
void ib_set_client_data(struct ib_device *device, struct ib_client *client, void *data)
{
	if (IS_ERR(data)) {
		refuse(why_device(device), 0, "client %s: its data cannot be the error %pe",
		       client->name, data);
		data = NULL;
	}
	/* The slot was reserved before add(). */
	xa_store(&device->client_data, client->client_id, data, GFP_KERNEL);
}
EXPORT_SYMBOL(ib_set_client_data);

void ibdev_clients_renamed(struct ib_device *device)
{
	struct ib_client *client;
	unsigned long id;

	guard(rwsem_read)(&device->client_data_rwsem);
	for_each_live_client(device, id, client)
		if (client->rename)
			client->rename(device, ib_get_client_data(device, client));
}

/**
 * ib_get_net_dev_by_params() - Ask the clients which netdev a connect request is meant for
 * @device: the device that received it
 * @port: the port
 * @pkey: the P_Key that it came with
 * @gid: the GID that it was sent to
 * @addr: the IP address that it names as its destination
 *
 * Context: Process.
 * Return: the first answer, for the caller to dev_put(), or NULL; always so off InfiniBand.
 */
struct net_device *ib_get_net_dev_by_params(struct ib_device *device, u32 port, u16 pkey,
					    const union ib_gid *gid, const struct sockaddr *addr)
{
	struct ib_client *client;
	unsigned long id;

	if (!rdma_is_port_valid(device, port) || !rdma_protocol_ib(device, port))
		return NULL;

	guard(rwsem_read)(&device->client_data_rwsem);
	for_each_live_client(device, id, client) {
		void *data = ib_get_client_data(device, client);
		struct net_device *netdev = NULL;

		if (client->get_net_dev_by_params)
			netdev = client->get_net_dev_by_params(device, port, pkey, gid, addr, data);
		if (netdev)
			return netdev;
	}
	return NULL;
}
EXPORT_SYMBOL(ib_get_net_dev_by_params);

/* The caller keeps @client from leaving, until which its character device cannot go either. */
static int chardev_ask(struct ib_device *device, struct ib_client *client,
		       struct ib_client_nl_info *info)
{
	int err;

	if (device && client->get_nl_info)
		err = client->get_nl_info(device, ib_get_client_data(device, client), info);
	else if (!device && client->get_global_nl_info)
		err = client->get_global_nl_info(info);
	else
		return refuse(why_device(device), -EOPNOTSUPP,
			      "client %s has no %s character device", client->name,
			      device ? "per-device" : "global");

	/* ENOENT is kept to mean that there is no such client. */
	if (err == -ENOENT || (!err && !info->cdev))
		err = -EINVAL;
	if (err)
		return refuse(why_device(device), err, "client %s cannot name its character device",
			      client->name);
	get_device(info->cdev);
	return 0;
}

static int chardev_find(struct ib_device *device, const char *name, struct ib_client_nl_info *info)
{
	struct ib_client *client;
	unsigned long id;

	if (device) {
		guard(rwsem_read)(&device->client_data_rwsem);
		for_each_live_client(device, id, client)
			if (!strcmp(client->name, name))
				return chardev_ask(device, client, info);
	} else {
		guard(mutex)(&clients_lock);
		xa_for_each(&clients, id, client)
			if (!strcmp(client->name, name))
				return chardev_ask(NULL, client, info);
	}
	return -ENOENT;
}

/* On success the caller has a reference to @info->cdev, to drop with put_device(). */
int ibdev_client_nl_info(struct ib_device *device, const char *client,
			 struct ib_client_nl_info *info)
{
	int err = chardev_find(device, client, info);

	if (err == -ENOENT) {
		request_module("rdma-client-%s", client);
		err = chardev_find(device, client, info);
	}
	if (err == -ENOENT)
		return refuse(why_device(device), -EOPNOTSUPP,
			      "no client called \"%s\" %s, even after a request for its module",
			      client, device ? "uses the device" : "is registered");
	return err;
}
