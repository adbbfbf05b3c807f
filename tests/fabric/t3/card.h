/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A Chelsio T3, as its three engines see each other: nic/ (the bus, the DMA queues and the MACs),
 * offload/ (TCP) and rdma/ (queue pairs, and iWARP on the wire). Offsets into messages count from
 * their first byte, and all of them are big-endian.
 */
#ifndef FABRIC_T3_CARD_H
#define FABRIC_T3_CARD_H

#include "base/pci.h"
#include "base/sim.h"

#define T3_PORTS 2
#define T3_MAC_BYTES 6
#define T3_NOTIFICATION_BYTES 32
#define T3_CONTEXT_WORDS 4
#define T3_MIB_WORDS 46

/* As PL_REV gives it. */
enum t3_revision {
	T3_REVISION_A = 0,
	T3_REVISION_B = 2,
	T3_REVISION_C = 4,
};

/* The queue by which a work request came. The control queue has overwritten its bytes 4 to 7. */
enum t3_lane {
	T3_LANE_CONTROL,
	T3_LANE_OFFLOAD,
};

/**
 * struct t3_card - One adapter
 * @pci: its side of the bus
 * @name: for complaints and the trace
 * @revision: its silicon
 * @nic: private to nic/
 * @offload: private to offload/; NULL on a card without memory, which is only a network card
 * @rdma: private to rdma/; likewise
 */
struct t3_card {
	struct pci_model pci;
	char *name;
	enum t3_revision revision;
	struct t3_nic *nic;
	struct t3_offload *offload;
	struct t3_rdma *rdma;
};

/* A neighbour, as the driver last wrote it. A @vlan of 0xfff means untagged. */
struct t3_neighbour {
	u8 mac[T3_MAC_BYTES];
	u16 vlan;
	u8 port;
};

/* log.c. The complaint of a card that is stopped is only a trace line. */
void t3_complain(struct t3_card *card, const char *format, ...) G_GNUC_PRINTF(2, 3);
void t3_trace(struct t3_card *card, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* nic/. None of these calls back into an engine. */

/* From a fatal error, or the driver's stopping DMA, until the next reset. */
bool t3_is_stopped(const struct t3_card *card);
/* False while DMA is stopped. A fault on the bus also draws a complaint that names @what. */
bool t3_dma_read(struct t3_card *card, const char *what, u64 address, void *data, size_t length);
bool t3_dma_write(struct t3_card *card, const char *what, u64 address, const void *data,
		  size_t length);
/* What the driver last wrote to a register of BAR 0. */
u32 t3_register(const struct t3_card *card, u32 offset);
u16 t3_mtu(const struct t3_card *card, unsigned int index);
/* Connection IDs lie below this, and listeners' from here up. */
u32 t3_nr_tids(const struct t3_card *card);
/* Whether the driver has switched offloading on. */
bool t3_offload_is_enabled(const struct t3_card *card);
/* False if that entry has not been written. */
bool t3_neighbour(const struct t3_card *card, unsigned int index, struct t3_neighbour *found);
const u8 *t3_port_mac(const struct t3_card *card, unsigned int port);
/* These two reach response queue 0 in order, and wait for room there. @tid is for its header. */
void t3_cpl_send(struct t3_card *card, u32 tid, const u8 *cpl, size_t length);
void t3_notify(struct t3_card *card, const u8 notification[T3_NOTIFICATION_BYTES]);
/* A whole Ethernet frame, without its FCS. It is lost if the port is down. */
void t3_frame_send(struct t3_card *card, unsigned int port, const u8 *frame, size_t length);

/* What each engine's set() makes of a knob. It explains a bad value in @error. */
enum t3_knob_result {
	T3_KNOB_UNKNOWN,
	T3_KNOB_SET,
	T3_KNOB_REFUSED,
};

/* offload/ */

struct t3_offload *t3_offload_new(struct t3_card *card);
/* Forgets every connection and listener, telling neither the host nor a peer. Knobs stay. */
void t3_offload_reset(struct t3_offload *offload);
void t3_offload_free(struct t3_offload *offload);
enum t3_knob_result t3_offload_set(struct t3_offload *offload, const char *name, const char *value,
				   GString *error);
void t3_offload_report(struct t3_offload *offload, GString *out);
/*
 * A whole work request, with any gathered data behind it, whose opcode is below 0x10. nic/ keeps
 * Ethernet frames and the writes to the SMT, the L2T and the routing table for itself.
 */
void t3_offload_request(struct t3_offload *offload, enum t3_lane lane, const u8 *wr, size_t length);
/* A frame for the port's own MAC address, with any VLAN tag. False if it is the host's. */
bool t3_offload_frame(struct t3_offload *offload, unsigned int port, const u8 *frame,
		      size_t length);
u32 t3_offload_mib(const struct t3_offload *offload, unsigned int word);

/**
 * struct t3_stream - A connection in RDMA mode; embedded in rdma/'s own state
 * @received: the next bytes, all of which are taken
 * @writable: t3_conn_room() has grown
 * @is_quiet: asked when either end closes: false if a message or a READ is unfinished
 * @ended: the connection has been aborted, closed both ways, released or reset. This comes before
 *	   the host is told, and the connection must not be used in it or after it.
 *
 * None is called from within a t3_conn_*() function, and each but @ended may call those.
 */
struct t3_stream {
	void (*received)(struct t3_stream *stream, const u8 *data, size_t length);
	void (*writable)(struct t3_stream *stream);
	bool (*is_quiet)(struct t3_stream *stream);
	void (*ended)(struct t3_stream *stream);
};

enum t3_attach_result {
	T3_ATTACHED,
	/* It has been aborted or is closing, which the host may not know yet. */
	T3_ATTACH_TOO_LATE,
	/* The peer's bytes from @next_seq on have already gone to the host, so framing is lost. */
	T3_ATTACHED_OUT_OF_STEP,
	/* The host broke a rule, and offload/ has complained. */
	T3_ATTACH_REFUSED,
};

struct t3_conn;

/* RDMA_INIT. With either ATTACHED result, sets @conn. TX_DATA still leaves unframed afterwards. */
enum t3_attach_result t3_conn_attach(struct t3_offload *offload, u32 tid, u32 next_seq,
				     struct t3_stream *stream, struct t3_conn **conn);
/* How much t3_conn_write() would take; 0 once the host has closed. */
size_t t3_conn_room(const struct t3_conn *conn);
/* The most that one segment carries. */
size_t t3_conn_mss(const struct t3_conn *conn);
/* One FPDU, which starts a segment if it fits in one. */
void t3_conn_write(struct t3_conn *conn, const u8 *data, size_t length);
/* How many of the bytes written the peer has not acknowledged. @writable follows each fall. */
size_t t3_conn_unacknowledged(const struct t3_conn *conn);
/* Sends the host a one-credit TX_DMA_ACK. */
void t3_conn_acknowledge(struct t3_conn *conn);

/* rdma/ */

struct t3_rdma *t3_rdma_new(struct t3_card *card);
/* These two follow their namesakes in offload/, so no stream is left. Knobs stay. */
void t3_rdma_reset(struct t3_rdma *rdma);
void t3_rdma_free(struct t3_rdma *rdma);
enum t3_knob_result t3_rdma_set(struct t3_rdma *rdma, const char *name, const char *value,
				GString *error);
void t3_rdma_report(struct t3_rdma *rdma, GString *out);
/* A whole work request with an opcode from 0x10 to 0x1c. */
void t3_rdma_request(struct t3_rdma *rdma, enum t3_lane lane, const u8 *wr, size_t length);
/* For an egress context that is none of the network card's, from either BAR. */
void t3_rdma_doorbell(struct t3_rdma *rdma, u32 qpid);
/*
 * An SGE context command on a CQ. @data and @mask are the registers; a read fills @data. Returns
 * what the command register's low 16 bits then read as.
 */
u16 t3_rdma_cq_command(struct t3_rdma *rdma, unsigned int operation, u16 id,
		       u32 data[T3_CONTEXT_WORDS], const u32 mask[T3_CONTEXT_WORDS]);

#endif
