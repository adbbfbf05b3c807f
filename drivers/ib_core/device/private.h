/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of the device registry share.
 *
 * Lock order, outermost first:
 *
 *   ib_device.unregistration_lock   held for the whole of a registration, move or removal
 *   ibdev_core.config_lock          held while a client is added, and for a rename
 *   ib_device.client_data_rwsem     read while a bound client is called; written to unbind one
 *   ibdev_netns_lock
 *   the registry's lock, the client table's lock, ib_device.subdev_lock
 *   the netdev index, then ib_port_data.netdev_lock; ibdev_events.lock
 *
 * A client's add() and remove() may take the RTNL, and so may a sysfs read, which the removal of
 * its file waits for: the RTNL nests inside the first four. ib_device.event_handler_rwsem nests
 * inside the first two. A client's remove() can wait on user space for ever, so it runs under no
 * lock that another device, or another client, needs.
 */
#ifndef IB_CORE_DEVICE_PRIVATE_H
#define IB_CORE_DEVICE_PRIVATE_H

#include <verbena/why.h>

#include "device/device.h"

/* How long a removal waits before the refusal log says for whom. */
#define IBDEV_STALL_SECONDS 10
/* With this many events waiting, a new one takes the place of the oldest like it. */
#define IBDEV_EVENT_BACKLOG 1024

enum ibdev_event_flow {
	IBDEV_EVENTS_HELD,	/* the caches are not ready */
	IBDEV_EVENTS_FLOWING,
	IBDEV_EVENTS_ENDED,
};

struct queued_event {
	struct list_head node;
	struct ib_event event;
};

/**
 * struct ibdev_events - The events of one device that are still to be delivered
 * @lock: protects @queue, @count, @spare_taken and @flow
 * @queue: oldest first
 * @count: the length of @queue
 * @spare: for an event that finds no memory
 * @spare_taken: it has yet to be delivered
 * @flow: what becomes of a new event
 * @work: delivers them; being one work item, it never runs beside itself
 */
struct ibdev_events {
	spinlock_t lock;	/* taken in interrupts */
	struct list_head queue;
	unsigned int count;
	struct queued_event spare;
	bool spare_taken;
	enum ibdev_event_flow flow;
	struct work_struct work;
};

/**
 * struct ibdev_core - A device, with what the kernel's own structure has no room for
 * @name_node: in the table of names, from registration until the driver gives the device up
 * @registered: it has to be unregistered; under unregistration_lock
 * @config_lock: protects @takes_clients and @next_client, and keeps the name from changing
 * @takes_clients: new clients are to be offered the device
 * @next_client: every client with a lower ID has been offered it
 * @bound: the clients that accepted it, by ID; added under @config_lock, and claimed for removal
 *	under client_data_rwsem
 * @mirrored_node: on the list of devices that other namespaces see; under ibdev_netns_lock
 * @mirrors: its stand-ins in those namespaces; under ibdev_netns_lock
 * @subs_barred: how many callers need it to stay without sub-devices; under subdev_lock
 * @events: its asynchronous events
 * @device: what drivers and clients see; the driver's own structure goes on from here
 *
 * Two counts keep a device. That of @device.dev keeps the memory, and is held by the driver and
 * by whoever walks the registry. @device.refcount keeps it registered and in its namespace: it is
 * one while the device is published, plus one for each lookup and each sub-device.
 */
struct ibdev_core {
	struct hlist_node name_node;
	bool registered;
	struct mutex config_lock;	/* see above */
	bool takes_clients;
	unsigned long next_client;
	struct xarray bound;
	struct list_head mirrored_node;
	struct list_head mirrors;
	unsigned int subs_barred;
	struct ibdev_events events;
	struct ib_device device ____cacheline_aligned;
};

static inline struct ibdev_core *to_core(struct ib_device *device)
{
	return container_of(device, struct ibdev_core, device);
}

static inline struct net *ibdev_net(const struct ib_device *device)
{
	return read_pnet(&device->coredev.rdma_net);
}

/* As ib_device_try_get(), if the device is this driver's. RDMA_DRIVER_UNKNOWN stands for any. */
static inline bool ibdev_try_get_of(struct ib_device *device, enum rdma_driver_id driver)
{
	return (driver == RDMA_DRIVER_UNKNOWN || driver == device->ops.driver_id) &&
	       ib_device_try_get(device);
}

/* alloc.c */
int ibdev_ports_alloc(struct ib_device *device);

/* registry.c */
int ibdev_registry_add(struct ib_device *device, const char *pattern);
void ibdev_registry_del(struct ib_device *device);
void ibdev_set_listed(struct ib_device *device, bool listed);
bool ibdev_is_listed(struct ib_device *device);
struct ib_device *ibdev_pin_next(struct ib_device *previous);

/* lifecycle.c */
int ibdev_move(struct ib_device *device, struct net *from, struct net *to);
void ibdev_unregister_work(struct work_struct *work);

/* client.c */
int ibdev_clients_bind(struct ib_device *device);
void ibdev_clients_unbind(struct ib_device *device);
void ibdev_clients_renamed(struct ib_device *device);

/* event.c */
void ibdev_events_init(struct ib_device *device);
void ibdev_events_start(struct ib_device *device);
void ibdev_events_end(struct ib_device *device);

/* query.c */
int ibdev_check_port(const struct ib_device *device, u32 port, const char *action);

/* netdev.c */
void ibdev_netdevs_announce(struct ib_device *device);
void ibdev_netdevs_drop(struct ib_device *device);

/* netns.c */
extern struct mutex ibdev_netns_lock;
int ibdev_netns_init(void);
void ibdev_netns_exit(void);
int ibdev_mirrors_add(struct ib_device *device);
void ibdev_mirrors_del(struct ib_device *device);
void ibdev_mirrors_rename(struct ib_device *device);

/* cgroup.c */
#ifdef CONFIG_CGROUP_RDMA
void ibdev_cgroup_add(struct ib_device *device);
void ibdev_cgroup_del(struct ib_device *device);
#else
static inline void ibdev_cgroup_add(struct ib_device *device) { }
static inline void ibdev_cgroup_del(struct ib_device *device) { }
#endif

/* subdev.c */
#ifdef HAVE_IB_SUB_DEVICES
void ibdev_subs_init(struct ib_device *device);
bool ibdev_subs_bar(struct ib_device *device);
void ibdev_subs_unbar(struct ib_device *device);
void ibdev_subs_delete(struct ib_device *device);
#else
static inline void ibdev_subs_init(struct ib_device *device) { }
static inline bool ibdev_subs_bar(struct ib_device *device) { return false; }
static inline void ibdev_subs_unbar(struct ib_device *device) { }
static inline void ibdev_subs_delete(struct ib_device *device) { }
#endif

#endif
