/* SPDX-License-Identifier: GPL-2.0 */
/* Bringing an adapter up and down: what device/ and the families' firmware.c share. */
#ifndef MTHCA_DEVICE_H
#define MTHCA_DEVICE_H

#include "device/layout.h"
#include "family.h"
#include "queue/eq.h"

/* device/params.c: the tables that the administrator asks for. Each count is a power of two. */
struct mthca_wishes {
	int num_qp;
	int rdb_per_qp;
	int num_cq;
	int num_mcg;
	int num_mpt;
	int num_mtt;
	int num_udav;
	int log_mtts_per_seg;
	/* Unused, but a modprobe.d file that names it must still work. */
	int fmr_reserved_mtts;
};

extern struct mthca_wishes mthca_wishes;
/* Puts right, and says so, whatever the module was given that cannot be used. */
void mthca_wishes_settle(void);
int mthca_wish_round(int given, int fallback);

/* Tables of EE contexts. RD is not used, but INIT_HCA wants a place for them. */
enum { MTHCA_PLAN_EE = MTHCA_NR_TABLES, MTHCA_PLAN_EE_EXTENSION, MTHCA_NR_PLANS };

/**
 * struct mthca_plan - A table, while its numbers may still be out of all reason
 * @entries: a power of two, or 0
 * @entry_bytes: the size of each
 * @reserved: how many of them the firmware keeps
 * @offered: how many the firmware says that it can have, or 0 if that is not known
 * @base: where it has been put
 */
struct mthca_plan {
	u64 entries;
	u32 entry_bytes;
	u32 reserved;
	u64 offered;
	u64 base;
};

/**
 * struct mthca_profile - How an adapter is to be set up
 * @caps: what it will then offer
 * @plans: its tables, by &enum mthca_table_kind
 * @room_start: where they may lie
 * @room_bytes: and how far from there
 * @least_bytes: what even an empty table takes up
 * @used_bytes: how much they take together
 * @why: the reason, if a step has failed
 */
struct mthca_profile {
	struct mthca_caps caps;
	struct mthca_plan plans[MTHCA_NR_PLANS];
	u64 room_start;
	u64 room_bytes;
	u32 least_bytes;
	u64 used_bytes;
	char why[160];
};

/* device/limits.c and device/profile.c touch nothing but their arguments. */

/* Fills in a zeroed @profile, all but the room and the tables' places. */
int mthca_profile_draft(struct mthca_profile *profile, const struct mthca_variant *variant,
			const struct mthca_limits_box *box, const struct mthca_wishes *wishes,
			u64 uar_bar_bytes);
/* Lowers what a WQE may hold to one of QUERY_DEV_LIM's two limits. */
void mthca_caps_limit_wqes(struct mthca_caps *caps, __be32 limit);
int mthca_profile_place(struct mthca_profile *profile);
/* Returns the parameter behind a table that is larger than the firmware offers, or NULL. */
const char *mthca_profile_excess(const struct mthca_profile *profile);
/* Fills in @box, which is zeroed. */
void mthca_profile_encode(const struct mthca_profile *profile, const struct mthca_family *family,
			  struct mthca_init_box *box);
__printf(3, 4) int mthca_profile_reject(struct mthca_profile *profile, int err,
					const char *format, ...);

/**
 * struct mthca_fw - What is known of the running firmware, and lent to it
 * @slot: what the adapter was started from
 * @facts: QUERY_FW's answer
 * @wiring: the interrupt registers
 * @profile: see &struct mthca_profile
 * @card_memory: a mem-free adapter has switched its own memory on
 * @code: the memory that such an adapter's firmware runs in
 * @auxiliary: and that in which it keeps track of ICM
 */
struct mthca_fw {
	struct mthca_slot *slot;
	struct mthca_fw_box facts;
	struct mthca_eq_wiring wiring;
	struct mthca_profile profile;
	bool card_memory;
	struct mthca_loan *code;
	struct mthca_loan *auxiliary;
};

/**
 * struct mthca_stage - A rung of the ladder from a reset to a working adapter
 * @task: what it does, to follow "cannot"; NULL if it is a ladder itself
 * @up: does that, or fails having done nothing
 * @down: undoes it, on a dead adapter too; may be NULL
 */
struct mthca_stage {
	const char *task;
	int (*up)(struct mthca_dev *dev);
	void (*down)(struct mthca_dev *dev);
};

struct mthca_ladder {
	const struct mthca_stage *stages;
	unsigned int count;
};

/**
 * struct mthca_boot - A family's part in starting an adapter
 * @wake: from a reset to firmware that can tell its limits; it sets the profile's room
 * @house: what must come between the profile and the opening of its tables
 * @amend: makes a drafted profile the family's own
 * @describe: adds the family's fields to INIT_HCA's input
 */
struct mthca_boot {
	struct mthca_ladder wake;
	struct mthca_ladder house;
	void (*amend)(struct mthca_profile *profile, const struct mthca_limits_box *box,
		      const struct mthca_wishes *wishes);
	void (*describe)(const struct mthca_profile *profile, struct mthca_init_box *box);
};

/* device/firmware.c: stages. */
int mthca_firmware_query(struct mthca_dev *dev);
/* Issues QUERY_DDR or ENABLE_LAM. -EAGAIN, in silence, if the card has no memory. */
int mthca_firmware_query_memory(struct mthca_dev *dev, enum mthca_opcode opcode);
int mthca_firmware_plan(struct mthca_dev *dev);
int mthca_firmware_open(struct mthca_dev *dev);
void mthca_firmware_close(struct mthca_dev *dev);
int mthca_firmware_identify(struct mthca_dev *dev);
u64 mthca_firmware_version(const struct mthca_fw_box *box);
void mthca_board_id_decode(char text[MTHCA_BOARD_ID_LEN], const struct mthca_adapter_box *box);

/* device/stages.c. A climb that fails has come down again. */
int mthca_ladder_climb(struct mthca_dev *dev, const struct mthca_ladder *ladder);
void mthca_ladder_descend(struct mthca_dev *dev, const struct mthca_ladder *ladder);
/* From a chip that has just been reset to a registered RDMA device. */
extern const struct mthca_ladder mthca_start_ladder;

/* device/reset.c. It takes a second, during which nothing may touch the adapter. */
int mthca_chip_reset(struct pci_dev *pdev, const struct mthca_variant *variant,
		     void __iomem *registers);

/* device/slot.c */
int mthca_slot_probe(struct pci_dev *pdev, const struct mthca_variant *variant);
void mthca_slot_remove(struct pci_dev *pdev);
void mthca_slot_shutdown(struct pci_dev *pdev);
extern const struct pci_error_handlers mthca_slot_error_handlers;
/* Has a dead adapter reset and started afresh, in a while, unless that is switched off. */
void mthca_slot_revive(struct mthca_slot *slot);

#endif
