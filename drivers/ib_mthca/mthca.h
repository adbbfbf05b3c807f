/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An InfiniHost adapter, as every layer of the driver sees it.
 *
 * The layers, lowest first: cmd/ (the command transport and the commands), res/ (context memory,
 * MTTs, MPTs, UARs), queue/ and path/ (EQs, CQs, SRQs and QPs; posting and polling), verbs/ and
 * fastreg/, and device/, which brings them up. What differs between the two families is in tavor/
 * and memfree/, behind &struct mthca_family.
 *
 * Lock order, outermost first:
 *
 *   &mthca_slot.mutex, which is outside the RDMA core's locks too
 *   a QP's mutex; a trap route's; the groups'; &mthca_dev.modify_mutex
 *   a CQ's resize_mutex; &mthca_qp_pool.stop_mutex
 *   the mutex of an ICM table, the MTT segments, the kernel's records or a UAR's pages
 *   the command channel's post_mutex, then its health's mutex, then its lock
 *
 * and for the data path, whose spinlocks may be taken under the first three of those:
 *
 *   path/flush.c's list of QPs; &mthca_fastreg.visit_mutex
 *   path/flush.c's handler_lock, which is held across the users' handlers
 *   a CQ's lock, and never two
 *   a work queue's lock or an SRQ's, and never two; fastreg/private.h goes on from there
 */
#ifndef MTHCA_H
#define MTHCA_H

#include <linux/bitfield.h>
#include <linux/pci.h>
#include <linux/xarray.h>
#include <rdma/ib_verbs.h>

#define MTHCA_MAX_PORTS 2
#define MTHCA_BOARD_ID_LEN 64
#define MTHCA_FW_VERSION(major, minor, patch) ((u64)(major) << 32 | (u64)(minor) << 16 | (patch))

/* The adapter's own page size, whatever the host's is. */
#define MTHCA_PAGE_SHIFT 12
#define MTHCA_PAGE_SIZE BIT(MTHCA_PAGE_SHIFT)

enum mthca_bar {
	MTHCA_BAR_REGISTERS = 0,
	MTHCA_BAR_UARS = 2,
	MTHCA_BAR_MEMORY = 4,
};

/**
 * struct mthca_variant - What a PCI device ID stands for
 * @family: how it is driven
 * @type: what sysfs calls it
 * @current_fw: older firmware than this draws a warning
 * @express: it is a PCI Express device; otherwise PCI-X
 * @sinai_keys: it looks memory keys up faster if their bits 3 and 23 agree
 */
struct mthca_variant {
	const struct mthca_family *family;
	const char *type;
	u64 current_fw;
	bool express;
	bool sinai_keys;
};

/* What the firmware offers, cut down to what the driver can use. Fixed once INIT_HCA is done. */
struct mthca_caps {
	u8 nr_ports;
	u8 vl_cap;
	u8 mtu_cap;
	u8 width_cap;
	u8 ack_delay;
	u16 static_rates;
	u16 nr_gids;
	u16 nr_pkeys;
	u32 max_wqes;
	u32 max_sge;
	u32 max_wqe_bytes;
	u32 max_srq_wqes;
	u32 max_cqes;
	u32 max_initiator_depth;
	/* Each QP has 1 << this of the RDB's entries, for incoming reads and atomics. */
	u8 rdb_shift;
	u32 nr_pds;
	u32 reserved_pds;
	u32 page_sizes;
	/* enum ib_device_cap_flags */
	u64 verbs;
	bool srq;
	bool atomics;
	/* The card's memory has no BAR. */
	bool memory_hidden;
	/* The variant has Sinai's optimisation, and the MPT is small enough for it. */
	bool sinai_keys;
};

enum mthca_table_kind {
	MTHCA_TABLE_QP,
	MTHCA_TABLE_QP_EXTENSION,
	MTHCA_TABLE_RDB,
	MTHCA_TABLE_SRQ,
	MTHCA_TABLE_CQ,
	MTHCA_TABLE_EQ,
	MTHCA_TABLE_GROUP,
	MTHCA_TABLE_MPT,
	/* An entry is a segment of several MTTs. */
	MTHCA_TABLE_MTT,
	/* It has an entry for each UAR, on either family, though they may be of no size. */
	MTHCA_TABLE_UAR_SCRATCH,
	/* A UAR's doorbell records. Its entries are of no size on a Tavor. */
	MTHCA_TABLE_UAR_CONTEXT,
	MTHCA_TABLE_AV,
	MTHCA_NR_TABLES
};

/**
 * struct mthca_table - Where the profile has put one of the adapter's tables
 * @base: its address, in the card's memory or in ICM
 * @entries: a power of two, or 0
 * @entry_bytes: the size of each
 * @reserved: how many at its start are the firmware's
 * @backing: res/table.c's record of the memory behind it
 */
struct mthca_table {
	u64 base;
	u32 entries;
	u32 entry_bytes;
	u32 reserved;
	struct mthca_backing *backing;
};

/**
 * struct mthca_dev - An adapter, from probe to removal; a reset makes a new one
 * @ib: the RDMA device
 * @pdev: the PCI device
 * @variant: which adapter it is
 * @family: @variant's
 * @fw_version: see MTHCA_FW_VERSION()
 * @revision: the chip's
 * @board_id: the board's PSID, as printable text
 * @caps: see &struct mthca_caps
 * @tables: see &struct mthca_table
 * @memory_start: the adapter's address of the first byte of %MTHCA_BAR_MEMORY
 * @dead: set once, when the adapter stops working; commands then fail at once with -EIO
 * @registers: %MTHCA_BAR_REGISTERS, mapped
 * @log_limit: how often mthca_notice() and mthca_refuse() may write to the log
 * @uar: the kernel's UAR, mapped
 * @uar_index: its number
 * @pdn: the driver's own PD, for EQs and the kernel's CQs
 * @doorbell_lock: keeps the halves of a doorbell together where there is no 64-bit write
 * @qps: each &struct mthca_qp, by its index in the QP table, for the EQs
 * @cqs: likewise, each &struct mthca_cq
 * @srqs: likewise, each &struct mthca_srq
 * @fw: private to device/ and the families' firmware.c
 * @cmd: private to cmd/
 * @res: private to res/
 * @eqs: private to queue/eq.c
 * @qp_pool: private to queue/qp*.c
 * @cq_pool: private to queue/cq.c
 * @srq_pool: private to queue/srq.c
 * @av_pool: private to tavor/av.c
 * @groups: private to verbs/multicast.c
 * @ports: private to verbs/
 * @fastreg: private to fastreg/; NULL unless that is in use
 * @modify_mutex: serialises changes to @ib.node_desc and to the ports' capabilities
 * @rates_said: the static rates that queue/av.c has warned of
 * @link_rate: each port's speed in units of 2.5 Gb/s, by port number less one
 */
struct mthca_dev {
	struct ib_device ib;
	struct pci_dev *pdev;
	const struct mthca_variant *variant;
	const struct mthca_family *family;
	u64 fw_version;
	u32 revision;
	char board_id[MTHCA_BOARD_ID_LEN];
	struct mthca_caps caps;
	struct mthca_table tables[MTHCA_NR_TABLES];
	u64 memory_start;
	bool dead;
	void __iomem *registers;
	struct ratelimit_state log_limit;

	void __iomem *uar;
	u32 uar_index;
	u32 pdn;
	spinlock_t doorbell_lock;	/* see above */

	struct xarray qps;
	struct xarray cqs;
	struct xarray srqs;

	struct mthca_fw *fw;
	struct mthca_cmd_channel *cmd;
	struct mthca_resources *res;
	struct mthca_eqs *eqs;
	struct mthca_qp_pool *qp_pool;
	struct mthca_cq_pool *cq_pool;
	struct mthca_srq_pool *srq_pool;
	struct mthca_av_pool *av_pool;
	struct mthca_groups *groups;
	struct mthca_ports *ports;
	struct mthca_fastreg *fastreg;
	struct mutex modify_mutex;	/* see above */
	DECLARE_BITMAP(rates_said, U8_MAX + 1);
	u8 link_rate[MTHCA_MAX_PORTS];
};

static inline struct mthca_dev *to_mthca_dev(struct ib_device *ib)
{
	return container_of(ib, struct mthca_dev, ib);
}

#define mthca_err(mdev, ...) dev_err(&(mdev)->pdev->dev, __VA_ARGS__)
#define mthca_warn(mdev, ...) dev_warn(&(mdev)->pdev->dev, __VA_ARGS__)
#define mthca_info(mdev, ...) dev_info(&(mdev)->pdev->dev, __VA_ARGS__)

/*
 * report.c. Any context. What a user or a peer can cause is traced, and logged at a limited rate.
 * These formats end with no newline.
 */
__printf(2, 3) __cold void mthca_notice(struct mthca_dev *dev, const char *format, ...);
/* The same, for a request that is turned down. Returns @err. */
__printf(3, 4) __cold int mthca_refuse(struct mthca_dev *dev, int err, const char *format, ...);
/* Logs only while the debug_level parameter is set. */
__printf(2, 3) void mthca_debug(struct mthca_dev *dev, const char *format, ...);
void mthca_report_init(struct mthca_dev *dev);

/* Offsets in a UAR. */
enum mthca_doorbell {
	MTHCA_DOORBELL_SEND = 0x10,
	MTHCA_DOORBELL_RECEIVE = 0x18,
	MTHCA_DOORBELL_CQ = 0x20,
	MTHCA_DOORBELL_EQ = 0x28,
};

/* The write is raw: the caller puts wmb() between it and the memory that it announces. */
static inline void mthca_ring(struct mthca_dev *dev, enum mthca_doorbell bell, u32 first,
			      u32 second)
{
#ifdef CONFIG_64BIT
	__raw_writeq((__force u64)cpu_to_be64((u64)first << 32 | second), dev->uar + bell);
#else
	guard(spinlock_irqsave)(&dev->doorbell_lock);
	__raw_writel((__force u32)cpu_to_be32(first), dev->uar + bell);
	__raw_writel((__force u32)cpu_to_be32(second), dev->uar + bell + sizeof(u32));
#endif
}

#endif
