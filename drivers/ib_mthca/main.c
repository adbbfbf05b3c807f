// SPDX-License-Identifier: GPL-2.0
/* The module, and the adapters that it drives. */
#include <verbena/module.h>

#include "device/device.h"
#include "verbs/verbs.h"

/* These numbers are also what follows an ID that is written to the driver's new_id file. */
enum model { MT23108, MT25208_AS_TAVOR, MT25208, MT25204, NR_MODELS };

static const struct mthca_variant variants[NR_MODELS] = {
	[MT23108] = {
		.family = &mthca_tavor,
		.type = "MT23108",
		.current_fw = MTHCA_FW_VERSION(3, 5, 0),
	},
	[MT25208_AS_TAVOR] = {
		.family = &mthca_tavor,
		.type = "MT25208 (MT23108 compat mode)",
		.current_fw = MTHCA_FW_VERSION(4, 8, 200),
		.express = true,
	},
	[MT25208] = {
		.family = &mthca_memfree,
		.type = "MT25208",
		.current_fw = MTHCA_FW_VERSION(5, 3, 0),
		.express = true,
	},
	[MT25204] = {
		.family = &mthca_memfree,
		.type = "MT25204",
		.current_fw = MTHCA_FW_VERSION(1, 2, 0),
		.express = true,
		.sinai_keys = true,
	},
};

/* Topspin sold the same chips under its own vendor ID. */
static const struct pci_device_id mthca_ids[] = {
	{ PCI_VDEVICE(MELLANOX, PCI_DEVICE_ID_MELLANOX_TAVOR), MT23108 },
	{ PCI_VDEVICE(TOPSPIN, PCI_DEVICE_ID_MELLANOX_TAVOR), MT23108 },
	{ PCI_VDEVICE(MELLANOX, PCI_DEVICE_ID_MELLANOX_ARBEL_COMPAT), MT25208_AS_TAVOR },
	{ PCI_VDEVICE(TOPSPIN, PCI_DEVICE_ID_MELLANOX_ARBEL_COMPAT), MT25208_AS_TAVOR },
	{ PCI_VDEVICE(MELLANOX, PCI_DEVICE_ID_MELLANOX_ARBEL), MT25208 },
	{ PCI_VDEVICE(TOPSPIN, PCI_DEVICE_ID_MELLANOX_ARBEL), MT25208 },
	{ PCI_VDEVICE(MELLANOX, PCI_DEVICE_ID_MELLANOX_SINAI), MT25204 },
	{ PCI_VDEVICE(TOPSPIN, PCI_DEVICE_ID_MELLANOX_SINAI), MT25204 },
	{ PCI_VDEVICE(MELLANOX, PCI_DEVICE_ID_MELLANOX_SINAI_OLD), MT25204 },
	{ PCI_VDEVICE(TOPSPIN, PCI_DEVICE_ID_MELLANOX_SINAI_OLD), MT25204 },
	{}
};
MODULE_DEVICE_TABLE(pci, mthca_ids);

static int mthca_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	if (id->driver_data >= NR_MODELS)
		return -ENODEV;
	return mthca_slot_probe(pdev, &variants[id->driver_data]);
}

static struct pci_driver mthca_pci_driver = {
	.name = KBUILD_MODNAME,
	.id_table = mthca_ids,
	.probe = mthca_probe,
	.remove = mthca_slot_remove,
	.shutdown = mthca_slot_shutdown,
	.err_handler = &mthca_slot_error_handlers,
};

static int __init mthca_load(void)
{
	int err;

	mthca_wishes_settle();
	err = ib_register_client(&mthca_trap_client);
	if (err)
		return err;
	err = pci_register_driver(&mthca_pci_driver);
	if (err)
		ib_unregister_client(&mthca_trap_client);
	return err;
}
module_init(mthca_load);

static void __exit mthca_unload(void)
{
	pci_unregister_driver(&mthca_pci_driver);
	ib_unregister_client(&mthca_trap_client);
}
module_exit(mthca_unload);

VERBENA_MODULE("Mellanox InfiniHost adapters");
