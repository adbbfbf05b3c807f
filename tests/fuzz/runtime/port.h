/* SPDX-License-Identifier: GPL-2.0 */
/* A device with one port, under the real MAD layer. The target is the rest of the subnet. */
#ifndef FUZZ_PORT_H
#define FUZZ_PORT_H

#include "mad/internal.h"
#include "runtime.h"

#define FUZZ_MAX_SLOTS 1024
#define FUZZ_SM_LID 9

struct fuzz_queue {
	struct fuzz_wr {
		struct ib_cqe *cqe;
		struct ib_sge sge;
	} wrs[FUZZ_MAX_SLOTS];
	unsigned int posted;
	unsigned int done;
};

/**
 * struct fuzz_port - The device. The target sets the first five members, and clears the rest.
 * @lid: its address
 * @opa: it is an Omni-Path port
 * @send_slots: the depth of QP1's send queue
 * @recv_slots: and of its receive queue
 * @transmit: gets each packet as it is posted, under the MAD layer's lock
 * @mad: QP1, as the MAD layer has it
 * @device: the device
 * @data: its ports, from 1
 * @pd: the one PD
 * @cq: the one CQ
 * @qp: the one QP
 * @sq: the sends that have yet to complete
 * @rq: the receive buffers
 * @complete: completes the sends
 * @events: the one handler of events, or NULL
 */
struct fuzz_port {
	u32 lid;
	bool opa;
	unsigned int send_slots;
	unsigned int recv_slots;
	void (*transmit)(struct fuzz_port *port, u32 dlid, const void *mad, unsigned int len);

	struct mad_qp *mad;
	struct ib_device device;
	struct ib_port_data data[2];
	struct ib_pd pd;
	struct ib_cq cq;
	struct ib_qp qp;
	struct fuzz_queue sq;
	struct fuzz_queue rq;
	struct work_struct complete;
	struct ib_event_handler *events;
};

/* A client of ib_core gets the port that was opened last. */
void fuzz_port_open(struct fuzz_port *port);
void fuzz_port_close(struct fuzz_port *port);
void fuzz_port_receive(struct fuzz_port *port, u32 slid, const void *mad, unsigned int len);
void fuzz_port_event(struct fuzz_port *port, enum ib_event_type type);

#endif
