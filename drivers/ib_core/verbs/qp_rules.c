// SPDX-License-Identifier: GPL-2.0
/*
 * The QP state transitions and their attributes, after the Modify Queue Pair verb of the IBA
 * specification and its XRC annex. Raw packet QPs are Linux's addition.
 */
#include "verbs/private.h"

#define QPS(name) BIT(IB_QPS_##name)
#define QPT(name) BIT(IB_QPT_##name)

/* Where each state leads, whatever the QP's type. Only the adapter can enter SQE. */
static const u8 qp_next_states[] = {
	[IB_QPS_RESET]	= QPS(RESET) | QPS(INIT),
	[IB_QPS_INIT]	= QPS(RESET) | QPS(ERR) | QPS(INIT) | QPS(RTR),
	[IB_QPS_RTR]	= QPS(RESET) | QPS(ERR) | QPS(RTS),
	[IB_QPS_RTS]	= QPS(RESET) | QPS(ERR) | QPS(RTS) | QPS(SQD),
	[IB_QPS_SQD]	= QPS(RESET) | QPS(ERR) | QPS(RTS) | QPS(SQD),
	[IB_QPS_SQE]	= QPS(RESET) | QPS(ERR) | QPS(RTS),
	[IB_QPS_ERR]	= QPS(RESET) | QPS(ERR),
};

/* An RC QP has both reliable roles; XRC splits them between two QPs. */
#define REQUESTER	(QPT(RC) | QPT(XRC_INI))
#define RESPONDER	(QPT(RC) | QPT(XRC_TGT))
#define RELIABLE	(REQUESTER | RESPONDER)
#define CONNECTED	(RELIABLE | QPT(UC))
#define DATAGRAM	(QPT(UD) | QPT(SMI) | QPT(GSI))

#define REQUESTER_ATTRS	(IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC)
#define RESPONDER_ATTRS	(IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER)

/* A transition has the attributes of every rule that fits it, and no others. */
static const struct qp_rule {
	u8 from;	/* a set of states */
	u8 to;		/* likewise */
	u16 types;
	u32 required;
	u32 optional;
} qp_rules[] = {
	/* QP0 and QP1 are created on their port. */
	{ QPS(RESET), QPS(INIT), CONNECTED | QPT(UD) | QPT(RAW_PACKET), .required = IB_QP_PORT },
	{ QPS(RESET), QPS(INIT), CONNECTED, .required = IB_QP_PKEY_INDEX | IB_QP_ACCESS_FLAGS },
	{ QPS(RESET), QPS(INIT), DATAGRAM, .required = IB_QP_PKEY_INDEX | IB_QP_QKEY },

	{ QPS(INIT), QPS(INIT), CONNECTED | QPT(UD), .optional = IB_QP_PORT },
	{ QPS(INIT), QPS(INIT) | QPS(RTR), CONNECTED,
	  .optional = IB_QP_PKEY_INDEX | IB_QP_ACCESS_FLAGS },
	{ QPS(INIT), QPS(INIT) | QPS(RTR), DATAGRAM, .optional = IB_QP_PKEY_INDEX | IB_QP_QKEY },

	{ QPS(INIT), QPS(RTR), CONNECTED,
	  .required = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN,
	  .optional = IB_QP_ALT_PATH },
	{ QPS(INIT), QPS(RTR), RESPONDER, .required = RESPONDER_ATTRS },

	{ QPS(RTR), QPS(RTS), CONNECTED | DATAGRAM, .required = IB_QP_SQ_PSN },
	{ QPS(RTR), QPS(RTS), RELIABLE, .required = IB_QP_TIMEOUT },
	{ QPS(RTR), QPS(RTS), REQUESTER, .required = REQUESTER_ATTRS },

	{ QPS(RTR) | QPS(RTS) | QPS(SQD), QPS(RTS), CONNECTED,
	  .optional = IB_QP_CUR_STATE | IB_QP_ACCESS_FLAGS | IB_QP_ALT_PATH |
		      IB_QP_PATH_MIG_STATE },
	{ QPS(RTR) | QPS(RTS) | QPS(SQD), QPS(RTS), RESPONDER, .optional = IB_QP_MIN_RNR_TIMER },
	{ QPS(RTR) | QPS(RTS) | QPS(SQD) | QPS(SQE), QPS(RTS), DATAGRAM,
	  .optional = IB_QP_CUR_STATE | IB_QP_QKEY },
	{ QPS(RTR) | QPS(RTS), QPS(RTS), QPT(RAW_PACKET), .optional = IB_QP_RATE_LIMIT },
	{ QPS(SQE), QPS(RTS), QPT(UC), .optional = IB_QP_CUR_STATE | IB_QP_ACCESS_FLAGS },

	{ QPS(RTS), QPS(SQD), CONNECTED | DATAGRAM, .optional = IB_QP_EN_SQD_ASYNC_NOTIFY },

	/* With its send queue drained, a QP may change nearly anything. */
	{ QPS(SQD), QPS(SQD), DATAGRAM, .optional = IB_QP_PKEY_INDEX | IB_QP_QKEY },
	{ QPS(SQD), QPS(SQD), CONNECTED,
	  .optional = IB_QP_PKEY_INDEX | IB_QP_ACCESS_FLAGS | IB_QP_AV | IB_QP_ALT_PATH |
		      IB_QP_PATH_MIG_STATE },
	{ QPS(SQD), QPS(SQD), RELIABLE, .optional = IB_QP_PORT | IB_QP_TIMEOUT },
	{ QPS(SQD), QPS(SQD), REQUESTER, .optional = REQUESTER_ATTRS },
	{ QPS(SQD), QPS(SQD), RESPONDER, .optional = RESPONDER_ATTRS },
};

static_assert(BIT(IB_QPS_ERR) <= U8_MAX && BIT(IB_QPT_MAX - 1) <= U16_MAX);

/* Any two numbers may be given. */
bool verbs_qp_may_move(enum ib_qp_state from, enum ib_qp_state to)
{
	return (unsigned int)from <= IB_QPS_ERR && (unsigned int)to <= IB_QPS_ERR &&
	       qp_next_states[from] & BIT(to);
}

/* For a transition that verbs_qp_may_move() allows. A type without rules has no attributes. */
struct verbs_qp_masks verbs_qp_masks(enum ib_qp_state from, enum ib_qp_state to,
				     enum ib_qp_type type)
{
	unsigned long type_bit = (unsigned int)type < IB_QPT_MAX ? BIT(type) : 0;
	struct verbs_qp_masks masks = { .allowed = IB_QP_STATE };

	for (unsigned int i = 0; i < ARRAY_SIZE(qp_rules); i++) {
		const struct qp_rule *rule = &qp_rules[i];

		if (rule->to & BIT(to) && rule->from & BIT(from) && rule->types & type_bit) {
			masks.required |= rule->required;
			masks.allowed |= rule->required | rule->optional;
		}
	}
	return masks;
}

/**
 * ib_modify_qp_is_ok() - Check a modify against the specification, for a driver
 * @from: the QP's state
 * @to: the state asked for, or @from if none is
 * @type: the QP's type
 * @mask: the attributes given
 *
 * Nothing is logged here, where the QP is unknown; the modify verb explains the driver's refusal.
 *
 * Context: Any.
 * Return: whether the transition exists, and @mask has all that it needs and nothing it forbids.
 */
bool ib_modify_qp_is_ok(enum ib_qp_state from, enum ib_qp_state to, enum ib_qp_type type,
			enum ib_qp_attr_mask mask)
{
	struct verbs_qp_masks masks;

	if (!verbs_qp_may_move(from, to))
		return false;
	masks = verbs_qp_masks(from, to, type);
	return !(masks.required & ~mask) && !(mask & ~masks.allowed);
}
EXPORT_SYMBOL(ib_modify_qp_is_ok);
