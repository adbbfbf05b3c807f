/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of cmd/ share: the channel's state, and the layout of what they send. */
#ifndef MTHCA_CMD_CHANNEL_H
#define MTHCA_CMD_CHANNEL_H

#include "cmd/control.h"

/* The command register, in the register BAR. */
#define MTHCA_HCR 0x80680

enum mthca_hcr_word {
	HCR_IN_HIGH,
	HCR_IN_LOW,
	HCR_INDEX,
	HCR_OUT_HIGH,
	HCR_OUT_LOW,
	HCR_TOKEN,
	HCR_CONTROL,
	HCR_WORDS
};

#define HCR_TOKEN_VALUE		GENMASK(31, 16)
#define HCR_CONTROL_STATUS	GENMASK(31, 24)
#define HCR_CONTROL_GO		BIT(23)
#define HCR_CONTROL_BY_EVENT	BIT(22)
#define HCR_CONTROL_VARIANT	GENMASK(15, 12)
#define HCR_CONTROL_OPCODE	GENMASK(11, 0)

/* INIT_IB's input. The GUIDs that may follow are left as the card has them. */
struct mthca_port_open_box {
	__be32 link;
	__be32 nr_gids;
	__be32 nr_pkeys;
};

#define PORT_OPEN_MTU		GENMASK(15, 12)
#define PORT_OPEN_WIDTHS	GENMASK(11, 8)
#define PORT_OPEN_VLS		GENMASK(7, 4)

/* SET_IB's input. The system image GUID that may follow is never set. */
struct mthca_port_set_box {
	__be32 what;
	__be32 capabilities;
};

#define PORT_SET_QKEY_COUNTER	BIT(0)

/* MAD_IFC's input: a MAD, then its sender in the layout of a CQE. */
struct mthca_mad_box {
	u8 mad[sizeof(struct ib_mad)];
	__be32 local_qpn;
	__be32 reserved0;
	__be32 remote_qpn;
	__be32 route;
	__be32 pkey_index;
	__be32 reserved1[11];
	struct ib_grh grh;
};

static_assert(offsetof(struct mthca_mad_box, grh) == 0x140);

#define MAD_ROUTE_SL		GENMASK(31, 28)
#define MAD_ROUTE_GLOBAL	BIT(23)
#define MAD_ROUTE_PATH_BITS	GENMASK(22, 16)
#define MAD_ROUTE_SLID		GENMASK(15, 0)
#define MAD_INDEX_SLID		GENMASK(31, 16)
#define MAD_INDEX_PORT		GENMASK(7, 0)
#define MAD_VARIANT_NO_MKEY	BIT(0)
#define MAD_VARIANT_NO_BKEY	BIT(1)
#define MAD_VARIANT_SENDER	BIT(2)

#define CATASTROPHE_TYPE	GENMASK(31, 24)

/**
 * struct mthca_health - The watch over an adapter
 * @mutex: protects the buffer's place, and makes dying one step. No other lock of the driver's
 *	is taken inside it but the channel's @lock.
 * @buffer: the catastrophic-error buffer, while it is watched
 * @words: its length, or 0
 * @work: reads it, and calls @on_death
 * @on_death: while this is set, under the channel's @lock, @work may be queued
 * @mourned: @work has called it
 */
struct mthca_health {
	struct mutex mutex;		/* see above */
	void __iomem *buffer;
	u32 words;
	struct delayed_work work;
	void (*on_death)(struct mthca_dev *dev);
	bool mourned;
};

/**
 * struct mthca_cmd_channel - The way to an adapter's firmware
 * @dev: the adapter
 * @mailboxes: their memory
 * @post_mutex: held to post a command, and by one that is polled until it ends
 * @doorbell: where commands may be posted instead of the HCR, or NULL
 * @doorbell_offsets: the place of each word there
 * @at_once: how many commands may be waiting for events; 0 while commands are polled
 * @lock: protects @waiting and @sequence. A leaf.
 * @waiting: the commands that are out, by the low bits of their tokens
 * @sequence: the rest of the last token
 * @vacancy: woken when a place in @waiting comes free
 * @health: see &struct mthca_health
 */
struct mthca_cmd_channel {
	struct mthca_dev *dev;
	struct dma_pool *mailboxes;
	struct mutex post_mutex;	/* see above */
	void __iomem *doorbell;
	u16 doorbell_offsets[MTHCA_CMD_DOORBELL_WORDS];
	u32 at_once;
	spinlock_t lock;		/* see above */
	struct mthca_call *waiting[MTHCA_MAX_COMMANDS];
	u16 sequence;
	wait_queue_head_t vacancy;
	struct mthca_health health;
};

void mthca_cmd_encode(u32 words[HCR_WORDS], const struct mthca_cmd *cmd, u16 token, bool by_event);
/* Wakes all that wait for an adapter that is now dead. */
void mthca_cmd_abandon(struct mthca_cmd_channel *channel);
/* Fills in @box, which is zeroed, and the modifiers of @cmd. */
void mthca_mad_encode(struct mthca_mad_box *box, struct mthca_cmd *cmd, u32 port, int flags,
		      const struct ib_wc *wc, const struct ib_grh *grh);

void mthca_health_init(struct mthca_health *health);
/* Declares the adapter dead if it says that it is, or is gone. Sleeps. */
void mthca_health_check(struct mthca_dev *dev);

#endif
