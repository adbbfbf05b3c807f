/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Comes before every file that is compiled against the kernel's headers. It changes their
 * configuration, so that what would be privileged or patched code is a call into this folder.
 */
#include <linux/kconfig.h>

#undef CONFIG_BUG_ON_DATA_CORRUPTION
#undef CONFIG_DEBUG_INFO_BTF
#undef CONFIG_DEBUG_LIST
#undef CONFIG_DYNAMIC_DEBUG
#undef CONFIG_DYNAMIC_DEBUG_CORE
#undef CONFIG_FORTIFY_SOURCE
#undef CONFIG_HAVE_STATIC_CALL
#undef CONFIG_HAVE_STATIC_CALL_INLINE
#undef CONFIG_JUMP_LABEL
#undef CONFIG_LIST_HARDENED
#undef CONFIG_LIVEPATCH
#undef CONFIG_MEM_ALLOC_PROFILING
#undef CONFIG_MODVERSIONS
#undef CONFIG_PREEMPTION
#undef CONFIG_PREEMPT_DYNAMIC
#undef CONFIG_PREEMPT_VOLUNTARY_BUILD
#undef CONFIG_RANDOM_KMALLOC_CACHES
#undef CONFIG_SECURITY_INFINIBAND
#undef CONFIG_TRACEPOINTS
#define CONFIG_DEBUG_ATOMIC_SLEEP 1

#include <linux/compiler_types.h>

#include "compat.h"

/* The large headers, so that they are precompiled too. */
#include <net/netlink.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_sa.h>

/* In lock.c, a spinlock or a mutex is held if its first word is not 0. */
#undef lockdep_assert_held
#define lockdep_assert_held(lock) WARN_ON(!*(const int *)(lock))
