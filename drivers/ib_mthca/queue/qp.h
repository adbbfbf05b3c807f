/* SPDX-License-Identifier: GPL-2.0 */
/* What the files that make and control QPs share. */
#ifndef MTHCA_QP_H
#define MTHCA_QP_H

#include "cmd/cmd.h"
#include "queue/qp_layout.h"
#include "queue/queue.h"

#define MTHCA_QPN_MASK GENMASK(23, 0)
#define MTHCA_QP_REASON_BYTES 200

/* Why a request is refused, or what may have caused an error. */
struct mthca_qp_reason {
	char text[MTHCA_QP_REASON_BYTES];
};

/**
 * struct mthca_qp_pool - What an adapter's QPs share
 * @first_special: where the special QPs' numbers start: a QP0 for each port, then a QP1 for each
 * @ids: the numbers after those
 * @stop_mutex: protects @stop_box
 * @stop_box: for moves to the error state, so that none can fail for want of memory
 */
struct mthca_qp_pool {
	u32 first_special;
	struct mthca_ids ids;
	struct mutex stop_mutex;	/* see above */
	struct mthca_mailbox *stop_box;
};

/* A number's low bits are its place in the adapter's table and in dev->qps. */
static inline u32 mthca_qp_index(const struct mthca_dev *dev, u32 qpn)
{
	return qpn & (dev->tables[MTHCA_TABLE_QP].entries - 1);
}

static inline bool mthca_service_is_connected(enum mthca_service service)
{
	return service == MTHCA_SERVICE_RC || service == MTHCA_SERVICE_UC;
}

/* qp_geometry.c */

/**
 * struct mthca_qp_geometry - How a QP's WQEs lie in its buffer, receives first
 * @cap: what there is room for, which is no less than was asked
 * @send_shift: a send WQE has 1 << this bytes
 * @recv_shift: likewise, a receive WQE
 * @send_offset: where the send queue starts
 * @bytes: where it ends
 */
struct mthca_qp_geometry {
	struct ib_qp_cap cap;
	u8 send_shift;
	u8 recv_shift;
	u32 send_offset;
	u32 bytes;
};

int mthca_qp_measure(const struct mthca_qp_format *format, const struct mthca_caps *caps,
		     enum mthca_service service, const struct ib_qp_cap *wanted,
		     struct mthca_qp_geometry *geometry, struct mthca_qp_reason *why);

/* qp_context.c */

/* The adapter's codes for the static rates of a QP's paths. They depend on the link's speed. */
struct mthca_qp_rates {
	u8 primary;
	u8 alternate;
};

/* A modify. Of @attr and @rates, only what @mask selects has a meaning. */
struct mthca_qp_change {
	enum ib_qp_state from;
	enum ib_qp_state to;
	const struct ib_qp_attr *attr;
	int mask;
	struct mthca_qp_rates rates;
};

int mthca_qp_check_ranges(const struct mthca_caps *caps, const struct ib_qp_attr *attr, int mask,
			  struct mthca_qp_reason *why);
struct mthca_qp_notes mthca_qp_notes_after(const struct mthca_qp_notes *before,
					   const struct mthca_qp_change *change);
void mthca_qp_encode(const struct mthca_qp_format *format, const struct mthca_qp *qp,
		     const struct mthca_qp_change *change, struct mthca_qp_mailbox *box);
int mthca_qp_decode(const struct mthca_caps *caps, enum mthca_service service,
		    const struct mthca_qp_mailbox *box, struct ib_qp_attr *attr,
		    struct mthca_qp_rates *rates);

/* qp_state.c */
const char *mthca_qp_state_name(enum ib_qp_state state);
bool mthca_qp_command_for(const struct mthca_qp_change *change, u32 qpn, struct mthca_cmd *cmd);
void mthca_qp_take_back(struct mthca_qp *qp);
int mthca_qp_modify(struct ib_qp *ib, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
int mthca_qp_query(struct ib_qp *ib, struct ib_qp_attr *attr, int mask,
		   struct ib_qp_init_attr *init);

/* qp_event.c */
void mthca_qp_diagnose(enum mthca_event event, enum mthca_service service,
		       const struct mthca_qp_notes *notes, struct mthca_qp_reason *why);

#endif
