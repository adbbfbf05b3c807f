/* SPDX-License-Identifier: GPL-2.0 */
/* The checks that a security module makes of P_Keys and subnet management. */
#ifndef IB_CORE_SECURITY_H
#define IB_CORE_SECURITY_H

#include <private/core.h>
#include <rdma/ib_mad.h>

#ifdef CONFIG_SECURITY_INFINIBAND
int ibsec_init(void);
void ibsec_exit(void);

/* Checks the port's QPs again, after its P_Key table or subnet prefix has changed. Sleeps. */
void ibsec_port_changed(struct ib_device *device, u32 port);
/* Frees what is kept for the device, when it is freed. Its port_data may be NULL. */
void ibsec_device_release(struct ib_device *device);

/* @agent's device and port_num are set. @qp_type is IB_QPT_SMI or IB_QPT_GSI. */
int ibsec_agent_setup(struct ib_mad_agent *agent, enum ib_qp_type qp_type);
void ibsec_agent_cleanup(struct ib_mad_agent *agent);
/* May @agent, whose qp is set, send or receive a MAD with this P_Key? Any context. */
int ibsec_agent_check(struct ib_mad_agent *agent, u16 pkey_index);
#else
static inline int ibsec_init(void) { return 0; }
static inline void ibsec_exit(void) { }
static inline void ibsec_port_changed(struct ib_device *device, u32 port) { }
static inline void ibsec_device_release(struct ib_device *device) { }
static inline int ibsec_agent_setup(struct ib_mad_agent *agent, enum ib_qp_type type) { return 0; }
static inline void ibsec_agent_cleanup(struct ib_mad_agent *agent) { }
static inline int ibsec_agent_check(struct ib_mad_agent *agent, u16 pkey_index) { return 0; }
#endif

#endif
