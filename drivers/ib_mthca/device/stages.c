// SPDX-License-Identifier: GPL-2.0
/*
 * The ladder from a chip that has been reset to a registered RDMA device. A start that fails comes
 * down by the same rungs as a removal.
 */
#include <linux/moduleparam.h>

#include "device/device.h"
#include "verbs/verbs.h"

static int msi_x = 1;
module_param(msi_x, int, 0444);
MODULE_PARM_DESC(msi_x, "If 0, use INTx without trying MSI-X");

static void descend_from(struct mthca_dev *dev, const struct mthca_ladder *ladder,
			 unsigned int done)
{
	while (done--)
		if (ladder->stages[done].down)
			ladder->stages[done].down(dev);
}

int mthca_ladder_climb(struct mthca_dev *dev, const struct mthca_ladder *ladder)
{
	for (unsigned int done = 0; done < ladder->count; done++) {
		const struct mthca_stage *stage = &ladder->stages[done];
		int err = stage->up(dev);

		if (!err)
			continue;
		if (stage->task)
			mthca_err(dev, "cannot %s: %pe\n", stage->task, ERR_PTR(err));
		descend_from(dev, ladder, done);
		return err;
	}
	return 0;
}

void mthca_ladder_descend(struct mthca_dev *dev, const struct mthca_ladder *ladder)
{
	descend_from(dev, ladder, ladder->count);
}

static int family_wake(struct mthca_dev *dev)
{
	return mthca_ladder_climb(dev, &dev->family->boot->wake);
}

static void family_sleep(struct mthca_dev *dev)
{
	mthca_ladder_descend(dev, &dev->family->boot->wake);
}

static int family_house(struct mthca_dev *dev)
{
	return mthca_ladder_climb(dev, &dev->family->boot->house);
}

static void family_vacate(struct mthca_dev *dev)
{
	mthca_ladder_descend(dev, &dev->family->boot->house);
}

/* The EQ is in the host's memory, so it shows whether the command ran, interrupt or none. */
static void explain_silence(struct mthca_dev *dev)
{
	bool msix = mthca_eqs_use_msix(dev);

	if (mthca_eqs_saw_command(dev))
		mthca_warn(dev, "interrupt test: the command ran, but no interrupt came on %s IRQ %d; %s\n",
			   msix ? "MSI-X" : "INTx", mthca_eqs_command_irq(dev),
			   msix ? "trying INTx" : "check the host's interrupt routing");
	else if (mthca_cmd_uses_doorbell(dev))
		mthca_warn(dev, "interrupt test: the command never ran; doorbells may not reach the adapter: check the host's PCI windows, and fw_cmd_doorbell\n");
	else
		mthca_warn(dev, "interrupt test: the command never ran; the firmware is stuck, or cannot write to the host's memory\n");
}

static int interrupts_up(struct mthca_dev *dev)
{
	u32 at_once = BIT(min_t(u8, dev->fw->facts.log_commands, ilog2(MTHCA_MAX_COMMANDS)));
	bool msix = msi_x;
	int err;

	for (;;) {
		err = mthca_eqs_open(dev, &dev->fw->wiring, msix);
		if (err)
			return err;
		err = mthca_cmd_start_events(dev, at_once);
		if (!err)
			return 0;

		if (err == -ETIMEDOUT)
			explain_silence(dev);
		msix = mthca_eqs_use_msix(dev);
		mthca_eqs_close(dev);
		if (err != -ETIMEDOUT)
			return err;
		if (!msix)
			return -EBUSY;
		msix = false;
	}
}

static void interrupts_down(struct mthca_dev *dev)
{
	mthca_cmd_stop_events(dev);
	mthca_eqs_close(dev);
}

/*
 * This may run while the device is being registered or unregistered, and must not wait for either:
 * a client that is draining a QP there gets on only once its work has been flushed.
 */
static void adapter_died(struct mthca_dev *dev)
{
	struct ib_event event = { .device = &dev->ib, .event = IB_EVENT_DEVICE_FATAL };

	if (ib_device_try_get(&dev->ib)) {
		ib_dispatch_event(&event);
		ib_device_put(&dev->ib);
	}
	mthca_path_device_died(dev);
	mthca_slot_revive(dev->fw->slot);
}

static int watch_up(struct mthca_dev *dev)
{
	const struct mthca_fw_box *facts = &dev->fw->facts;

	mthca_health_start(dev, be64_to_cpu(facts->error_buffer), be32_to_cpu(facts->error_words),
			   adapter_died);
	return 0;
}

static void verbs_down(struct mthca_dev *dev)
{
	/* Clients should hear of a death before they are removed for it. */
	mthca_health_settle(dev);
	mthca_verbs_unregister(dev);
}

static const struct mthca_stage start_stages[] = {
	{ "open the command channel", mthca_cmd_open, mthca_cmd_close },
	{ NULL, family_wake, family_sleep },
	{ "plan the adapter's tables", mthca_firmware_plan },
	{ NULL, family_house, family_vacate },
	{ "back the adapter's tables", mthca_tables_open, mthca_tables_close },
	{ "open the adapter", mthca_firmware_open, mthca_firmware_close },
	{ "identify the board", mthca_firmware_identify },
	{ "set up the adapter's resources", mthca_resources_open, mthca_resources_close },
	{ "get interrupts from the adapter", interrupts_up, interrupts_down },
	{ "watch the adapter", watch_up, mthca_health_stop },
	{ "register the RDMA device", mthca_verbs_register, verbs_down },
};

const struct mthca_ladder mthca_start_ladder = { start_stages, ARRAY_SIZE(start_stages) };
