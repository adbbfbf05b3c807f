// SPDX-License-Identifier: GPL-2.0
/* DMA, and whether the card is in a state to do it or to blame the driver. */
#include "t3/nic/private.h"

#include <inttypes.h>

bool t3_is_stopped(const struct t3_card *card)
{
	return card->nic->state.dead || card->nic->state.stopped;
}

bool nic_dma_is_on(const struct t3_nic *nic)
{
	return !nic->state.dead && (t3_register(nic->card, REG_SGE_CONTROL) & SGE_DMA_ON);
}

void nic_die(struct t3_nic *nic)
{
	nic->state.dead = true;
	nic_error_raise(nic, SGE_CAUSE_QUEUE_DEAD);
}

static bool dma_failed(struct t3_card *card, const char *verb, const char *what, u64 address,
		       size_t length)
{
	bool is_master = card->pci.slot->is_bus_master(card->pci.slot);

	t3_complain(card, "cannot %s %s, %zu bytes at 0x%" PRIx64 ": %s", verb, what, length,
		    address, is_master ? "it is not mapped" : "bus mastering is off");
	return false;
}

bool t3_dma_read(struct t3_card *card, const char *what, u64 address, void *data, size_t length)
{
	struct pci_slot *slot = card->pci.slot;

	return nic_dma_is_on(card->nic) && (slot->dma_read(slot, address, data, length) ||
					    dma_failed(card, "read", what, address, length));
}

bool t3_dma_write(struct t3_card *card, const char *what, u64 address, const void *data,
		  size_t length)
{
	struct pci_slot *slot = card->pci.slot;

	return nic_dma_is_on(card->nic) && (slot->dma_write(slot, address, data, length) ||
					    dma_failed(card, "write", what, address, length));
}
