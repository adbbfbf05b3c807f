/* SPDX-License-Identifier: GPL-2.0 */
/* The firmware's commands, and how to issue one. All of it sleeps. */
#ifndef MTHCA_CMD_H
#define MTHCA_CMD_H

#include <rdma/ib_mad.h>

#include "mthca.h"

#define MTHCA_OPCODES(X)								\
	X(SYS_EN, 0x01) X(SYS_DIS, 0x02) X(QUERY_DEV_LIM, 0x03) X(QUERY_FW, 0x04)	\
	X(QUERY_DDR, 0x05) X(QUERY_ADAPTER, 0x06) X(INIT_HCA, 0x07) X(CLOSE_HCA, 0x08)	\
	X(INIT_IB, 0x09) X(CLOSE_IB, 0x0a) X(SET_IB, 0x0c)				\
	X(SW2HW_MPT, 0x0d) X(HW2SW_MPT, 0x0f) X(WRITE_MTT, 0x11) X(SYNC_TPT, 0x2f)	\
	X(MAP_EQ, 0x12) X(SW2HW_EQ, 0x13) X(HW2SW_EQ, 0x14)				\
	X(SW2HW_CQ, 0x16) X(HW2SW_CQ, 0x17) X(RESIZE_CQ, 0x2c)				\
	X(RST2INIT_QP, 0x19) X(INIT2INIT_QP, 0x2d) X(INIT2RTR_QP, 0x1a)			\
	X(RTR2RTS_QP, 0x1b) X(RTS2RTS_QP, 0x1c) X(SQERR2RTS_QP, 0x1d)			\
	X(RTS2SQD_QP, 0x1f) X(SQD2SQD_QP, 0x38) X(SQD2RTS_QP, 0x20)			\
	X(2ERR_QP, 0x1e) X(2RST_QP, 0x21) X(QUERY_QP, 0x22) X(CONF_SPECIAL_QP, 0x23)	\
	X(MAD_IFC, 0x24) X(READ_MGM, 0x25) X(WRITE_MGM, 0x26) X(MGID_HASH, 0x27)	\
	X(SW2HW_SRQ, 0x35) X(HW2SW_SRQ, 0x36) X(QUERY_SRQ, 0x37) X(ARM_SRQ, 0x40)	\
	X(NOP, 0x31) X(RUN_FW, 0xff6) X(DISABLE_LAM, 0xff7) X(ENABLE_LAM, 0xff8)	\
	X(UNMAP_ICM, 0xff9) X(MAP_ICM, 0xffa) X(UNMAP_ICM_AUX, 0xffb)			\
	X(MAP_ICM_AUX, 0xffc) X(SET_ICM_SIZE, 0xffd) X(UNMAP_FA, 0xffe) X(MAP_FA, 0xfff)

#define MTHCA_OPCODE_VALUE(name, value) MTHCA_CMD_##name = (value),
enum mthca_opcode { MTHCA_OPCODES(MTHCA_OPCODE_VALUE) };

#define MTHCA_MAILBOX_BYTES 4096

/* Coherent memory for a command's input or output. It starts out zeroed. */
struct mthca_mailbox {
	struct mthca_dev *dev;
	void *data;
	dma_addr_t dma;
};

/* Returns an error pointer on failure, which the other two ignore, as they do NULL. */
struct mthca_mailbox *mthca_mailbox_alloc(struct mthca_dev *dev);
void mthca_mailbox_free(struct mthca_mailbox *box);
DEFINE_FREE(mthca_mailbox, struct mthca_mailbox *, mthca_mailbox_free(_T))

/**
 * struct mthca_cmd - A command
 * @opcode: which
 * @variant: its opcode modifier
 * @index: its input modifier, mostly an object's number
 * @in: a value, or a mailbox's address
 * @out: a mailbox's address
 * @result: where to put an immediate result, or NULL
 * @quiet: the caller expects the firmware to refuse at times, and explains that itself
 */
struct mthca_cmd {
	enum mthca_opcode opcode;
	u8 variant;
	u32 index;
	u64 in;
	u64 out;
	u64 *result;
	bool quiet;
};

/*
 * Returns 0; the stock driver's errno for the firmware's status; -EBUSY if time runs out, which
 * leaves the adapter dead; or -EIO at once if it is dead. A dead adapter has been stopped from
 * reaching memory, so the caller may free what it failed to take back.
 */
int mthca_cmd_run(struct mthca_dev *dev, const struct mthca_cmd *cmd);
#define mthca_command(dev, name, ...) \
	mthca_cmd_run(dev, &(const struct mthca_cmd){ .opcode = MTHCA_CMD_##name, __VA_ARGS__ })

/*
 * For a command that takes an object or memory back from the adapter. If it fails, the adapter is
 * declared dead and will be reset, so that the caller can go on to free things in any case.
 */
void mthca_cmd_reclaim(struct mthca_dev *dev, const struct mthca_cmd *cmd);
#define mthca_reclaim(dev, name, ...) \
	mthca_cmd_reclaim(dev, &(const struct mthca_cmd){ .opcode = MTHCA_CMD_##name, __VA_ARGS__ })

/* cmd/port.c */
int mthca_port_open(struct mthca_dev *dev, u32 port);
void mthca_port_close(struct mthca_dev *dev, u32 port);
int mthca_port_set(struct mthca_dev *dev, u32 port, u32 capabilities, bool reset_qkey_violations);
/* @flags are enum ib_process_mad_flags; @wc and @grh may be NULL. -EBADMSG means "no answer". */
int mthca_port_mad(struct mthca_dev *dev, u32 port, int flags, const struct ib_wc *wc,
		   const struct ib_grh *grh, const void *request, void *response);

#endif
