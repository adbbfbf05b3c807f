// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps senders that cannot be reached from holding up those that can.
 *
 * On RoCE, looking for the way back to a sender that does not answer ARP or neighbour discovery
 * takes a second, in which a listener's other requests and the answers of all ports wait. So one
 * such failure stands for all that the sender had sent by then. Senders can be made up without
 * end, so it also ends whatever has waited too long. A peer that is real sends its message again.
 *
 * The table takes no lock and forgets on a collision: at worst a sender is looked for once more.
 */
#include <linux/jhash.h>

#include "cm.h"

static u32 cm_sender_print(const struct cm_rx *rx)
{
	if (ib_get_rdma_header_version(&rx->grh) == 4)
		return jhash(&rx->grh.roce4grh.saddr, sizeof(rx->grh.roce4grh.saddr), 0);
	return jhash(&rx->grh.ibgrh.sgid, sizeof(rx->grh.ibgrh.sgid), 0);
}

/* The search for the way back to the sender of @rx has just timed out. */
void cm_silence_note(const struct cm_rx *rx)
{
	u32 print = cm_sender_print(rx);
	struct cm_silence *silence = &rx->port->silences[print % CM_NR_SILENCES];
	u64 now = get_jiffies_64();

	WRITE_ONCE(silence->print, print);
	WRITE_ONCE(silence->at, now);
	WRITE_ONCE(rx->port->last_silence, now);
}

/* Returns 0 if the way back to the sender of @rx is worth looking for, and else -ETIMEDOUT. */
int cm_silence_check(const struct cm_rx *rx)
{
	u64 last = READ_ONCE(rx->port->last_silence);
	const struct cm_silence *silence;
	u32 print;

	if (!time_before64(rx->arrived, last))
		return 0;
	if (last - rx->arrived > msecs_to_jiffies(CM_MAX_STALL_MS))
		return refuse(why_cm_port(rx->port, 0), -ETIMEDOUT,
			      "a message has waited over %d ms while the port looked for silent senders",
			      CM_MAX_STALL_MS);

	print = cm_sender_print(rx);
	silence = &rx->port->silences[print % CM_NR_SILENCES];
	if (READ_ONCE(silence->print) != print)
		return 0;
	return time_before64(rx->arrived, READ_ONCE(silence->at)) ? -ETIMEDOUT : 0;
}
