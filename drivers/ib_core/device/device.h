/* SPDX-License-Identifier: GPL-2.0 */
/* The device registry, as the rest of ib_core sees it. */
#ifndef IB_CORE_DEVICE_H
#define IB_CORE_DEVICE_H

#include <private/core.h>

int ibdev_init(void);
void ibdev_exit(void);

/* Both return a registered device that @net may see, to be let go with ib_device_put(). */
struct ib_device *ibdev_get_by_index(const struct net *net, u32 index);
/* Finds the first at or after *@index, and stores its index there. */
struct ib_device *ibdev_get_next(const struct net *net, unsigned long *index);

/* Returns 0, or -EINVAL with the reason logged, if no device may be called @name. */
int ibdev_check_name(const char *name);
int ibdev_rename(struct ib_device *device, const char *name);
int ibdev_set_dim(struct ib_device *device, u8 use_dim);

bool ibdev_netns_shared(void);
int ibdev_set_netns_shared(bool shared);
/* Consumes the caller's reference to @device. The caller has checked its rights over @net. */
int ibdev_move_and_put(struct ib_device *device, struct net *net);

/* Asks a client for its character device; a NULL @device asks for its global one. */
int ibdev_client_nl_info(struct ib_device *device, const char *client,
			 struct ib_client_nl_info *info);

#ifndef HAVE_IB_DEVICE_GET_NETDEV
struct net_device *ib_device_get_netdev(struct ib_device *device, u32 port);
#endif

#endif
