/* SPDX-License-Identifier: GPL-2.0 */
/* The security checks of QPs, as the verbs layer sees them. All of these may sleep. */
#ifndef IB_CORE_SECURITY_QP_H
#define IB_CORE_SECURITY_QP_H

#include <private/core.h>

#ifdef CONFIG_SECURITY_INFINIBAND
/* Labels a new QP as the current process's, if its device has an InfiniBand port. */
static inline int ibsec_qp_create(struct ib_qp *qp)
{
	return ib_create_qp_security(qp, qp->device);
}

/* While the driver destroys a QP, it must not be checked. It is then freed, or resumed. */
void ibsec_qp_suspend(struct ib_qp *qp);
void ibsec_qp_resume(struct ib_qp *qp);
void ibsec_qp_free(struct ib_qp *qp);

/* Around the driver's modify. The second is called only if the first returned 0. */
int ibsec_qp_modify_begin(struct ib_qp *qp, const struct ib_qp_attr *attr, int mask);
void ibsec_qp_modify_end(struct ib_qp *qp, int mask, bool applied);

/* A shared QP may use only the P_Keys that the owner of each handle on it may. */
int ibsec_handle_open(struct ib_qp *handle);
void ibsec_handle_close(struct ib_qp *handle);
#else
static inline int ibsec_qp_create(struct ib_qp *qp) { return 0; }
static inline void ibsec_qp_suspend(struct ib_qp *qp) { }
static inline void ibsec_qp_resume(struct ib_qp *qp) { }
static inline void ibsec_qp_free(struct ib_qp *qp) { }
static inline int ibsec_qp_modify_begin(struct ib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	return 0;
}

static inline void ibsec_qp_modify_end(struct ib_qp *qp, int mask, bool applied) { }
static inline int ibsec_handle_open(struct ib_qp *handle) { return 0; }
static inline void ibsec_handle_close(struct ib_qp *handle) { }
#endif

#endif
