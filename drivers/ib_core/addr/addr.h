/* SPDX-License-Identifier: GPL-2.0 */
/* Address resolution, as the rest of ib_core sees it. */
#ifndef IB_CORE_ADDR_H
#define IB_CORE_ADDR_H

#include <private/core.h>

struct sa_path_rec;

int addr_init(void);
void addr_exit(void);

/* Finds the MAC address and hop limit that lead from @source to @dgid. Sleeps, for up to 1 s. */
int addr_resolve_gid(const struct ib_gid_attr *source, const union ib_gid *dgid,
		     u8 dmac[ETH_ALEN], int *hop_limit);
/* Checks that a RoCE path has a route from @source's netdev that its GID type can take. */
int addr_resolve_roce_path(struct sa_path_rec *path, const struct ib_gid_attr *source);

#endif
