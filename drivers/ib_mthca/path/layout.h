/* SPDX-License-Identifier: GPL-2.0 */
/* The formats of WQEs, CQEs and the data path's doorbells. */
#ifndef MTHCA_PATH_LAYOUT_H
#define MTHCA_PATH_LAYOUT_H

#include "queue/queue.h"

/* A WQE is a head followed by segments, and its size is counted in these. */
#define MTHCA_WQE_UNIT 16

enum mthca_wqe_opcode {
	MTHCA_WQE_NOP = 0x00,
	MTHCA_WQE_WRITE = 0x08,
	MTHCA_WQE_WRITE_IMMEDIATE = 0x09,
	MTHCA_WQE_SEND = 0x0a,
	MTHCA_WQE_SEND_IMMEDIATE = 0x0b,
	MTHCA_WQE_READ = 0x10,
	MTHCA_WQE_COMPARE_SWAP = 0x11,
	MTHCA_WQE_FETCH_ADD = 0x12,
};

/* The first two words are the link: they describe the WQE that follows, not this one. */
struct mthca_wqe {
	__be32 link;
	__be32 link_size;
	__be32 flags;
	__be32 immediate;
};

/* The rest of the word is the WQE's offset in its buffer, a multiple of 64. */
#define MTHCA_LINK_OPCODE GENMASK(4, 0)
/* In place of the opcode, in an SRQ and in a Tavor's receive queue. */
#define MTHCA_LINK_RECEIVE 1

#define MTHCA_LINK_AWAITS_DOORBELL BIT(7)
#define MTHCA_LINK_FENCE BIT(6)
#define MTHCA_LINK_UNITS GENMASK(5, 0)

#define MTHCA_WQE_CHECKSUMS GENMASK(5, 4)
#define MTHCA_WQE_SIGNAL BIT(3)
#define MTHCA_WQE_SOLICIT BIT(1)
/* Set in every send but a special QP's. */
#define MTHCA_WQE_ORDINARY BIT(0)

/* A special QP's flags. Its DLID is in place of the immediate data. */
#define MTHCA_SPECIAL_VL15 BIT(17)
#define MTHCA_SPECIAL_KEEP_SLID BIT(16)
#define MTHCA_SPECIAL_SL GENMASK(11, 8)
#define MTHCA_SPECIAL_DLID GENMASK(31, 16)

struct mthca_data_segment {
	__be32 length;
	__be32 key;
	__be64 address;
};

/* With this in its length, a segment is that word followed by the data itself. */
#define MTHCA_SEGMENT_INLINE BIT(31)

struct mthca_remote_segment {
	__be64 address;
	__be32 key;
	__be32 reserved;
};

struct mthca_atomic_segment {
	__be64 operand;
	__be64 compare;
};

struct mthca_datagram_segment {
	union {
		__be32 av[MTHCA_AV_BYTES / sizeof(__be32)];
		struct {
			__be32 reserved;
			__be32 key;
			__be64 address;
		} pointer;
	};
	__be32 qpn;
	__be32 qkey;
	__be64 reserved;
};

/* The first word of an address vector. */
#define MTHCA_AV_OWNER_PORT GENMASK(31, 24)
#define MTHCA_AV_OWNER_PD GENMASK(23, 0)

static_assert(sizeof(struct mthca_wqe) == MTHCA_WQE_UNIT);
static_assert(sizeof(struct mthca_data_segment) == MTHCA_WQE_UNIT);
static_assert(sizeof(struct mthca_remote_segment) == MTHCA_WQE_UNIT);
static_assert(sizeof(struct mthca_atomic_segment) == MTHCA_WQE_UNIT);
static_assert(sizeof(struct mthca_datagram_segment) == 3 * MTHCA_WQE_UNIT);

struct mthca_cqe {
	__be32 qpn;
	u8 checksum_high;
	u8 reserved[3];
	__be32 source;
	__be32 route;
	union {
		__be32 immediate;
		__be16 pkey_index;
		struct {
			u8 syndrome;
			u8 vendor;
			__be16 doorbells;
		} error;
	};
	__be32 length;
	__be32 wqe;
	u8 opcode;
	u8 queue;
	u8 unused;
	u8 owner;
};

static_assert(sizeof(struct mthca_cqe) == MTHCA_CQE_BYTES);

#define MTHCA_CQE_CHECKSUM_LOW GENMASK(31, 24)
#define MTHCA_CQE_SOURCE_QP GENMASK(23, 0)

#define MTHCA_CQE_SL GENMASK(31, 28)
#define MTHCA_CQE_IP_OK BIT(24)
#define MTHCA_CQE_GLOBAL BIT(23)
#define MTHCA_CQE_PATH_BITS GENMASK(22, 16)
#define MTHCA_CQE_SLID GENMASK(15, 0)

/* A receive's opcode is that of its last packet; these bits leave the service out. */
#define MTHCA_CQE_OPERATION GENMASK(4, 0)
#define MTHCA_CQE_RECEIVE_ERROR 0xfe
#define MTHCA_CQE_SEND_ERROR 0xff
/* In @queue, which an error CQE does not fill in. */
#define MTHCA_CQE_SEND_QUEUE BIT(7)
#define MTHCA_CQE_ADAPTER_OWNS BIT(7)

#define MTHCA_SYNDROME_FLUSHED 0x05

/* A send doorbell's first word has this beside the opcode. */
#define MTHCA_BELL_FENCE BIT(5)
/* The second word of a send or receive doorbell. Below it is a size or a count. */
#define MTHCA_BELL_QUEUE_SHIFT 8
/* The first word of a CQ doorbell. Below it is the CQ's number. */
#define MTHCA_BELL_CQ_REQUEST GENMASK(27, 24)

#endif
