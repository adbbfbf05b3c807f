/* SPDX-License-Identifier: GPL-2.0 */
/* Exports of ib_core that no public header declares, beyond those in private/uverbs.h. */
#ifndef VERBENA_PRIVATE_CORE_H
#define VERBENA_PRIVATE_CORE_H

#include <private/uverbs.h>

struct rdma_dev_addr;

void rdma_restrack_add(struct rdma_restrack_entry *res);
void rdma_restrack_parent_name(struct rdma_restrack_entry *res,
			       const struct rdma_restrack_entry *parent);
void rdma_restrack_begin_del(struct rdma_restrack_entry *res);
void rdma_restrack_abort_del(struct rdma_restrack_entry *res);
void rdma_restrack_commit_del(struct rdma_restrack_entry *res);
void rdma_restrack_del(struct rdma_restrack_entry *res);

void ib_qp_usecnt_dec(struct ib_qp *qp);
#ifdef CONFIG_SECURITY_INFINIBAND
int ib_create_qp_security(struct ib_qp *qp, struct ib_device *dev);
#endif

const char *ib_cache_gid_type_str(enum ib_gid_type gid_type);
int ib_cache_gid_parse_type_str(const char *text);
unsigned long roce_gid_type_mask_support(struct ib_device *device, u32 port);
void ib_get_cached_subnet_prefix(struct ib_device *device, u32 port, u64 *prefix);

void rdma_copy_src_l2_addr(struct rdma_dev_addr *dev_addr, const struct net_device *dev);

int ib_port_register_client_groups(struct ib_device *device, u32 port,
				   const struct attribute_group **groups);
void ib_port_unregister_client_groups(struct ib_device *device, u32 port,
				      const struct attribute_group **groups);

#endif
