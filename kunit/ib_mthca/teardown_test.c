// SPDX-License-Identifier: GPL-2.0
/* How owners let go of things, when the firmware fails or no memory is left. */
#include <kunit/test.h>
#include <linux/dma-mapping.h>

#include "cmd/channel.h"
#include "family.h"
#include "queue/qp.h"
#include "res/private.h"
#include "verbs/group.h"
#include "verbs/verbs.h"

#define INTERNAL_ERROR 0x01
#define ONLY_PDN 1

/**
 * struct bench - An adapter whose commands are polled
 * @dev: the adapter
 * @pdev: its PCI device, which has no IOMMU
 * @bus: where that is
 * @res: has a single PD number
 * @qp: a process's, in RTS
 * @hcr: the command register
 * @firmware: answers it
 * @failures: how many of the next commands fail
 * @stops: how many 2ERR_QP succeeded
 * @bucket: the one entry of the multicast table that is used
 */
struct bench {
	struct mthca_dev dev;
	struct pci_dev pdev;
	struct pci_bus bus;
	struct mthca_resources res;
	struct mthca_qp qp;
	__be32 hcr[HCR_WORDS];
	struct delayed_work firmware;
	int failures;
	int stops;
	struct mthca_group bucket;
};

static union ib_gid mgid = { .raw = { 0xff, 0x12, [15] = 1 } };

static void *mailbox_at(struct bench *b, enum mthca_hcr_word high)
{
	return phys_to_virt(get_unaligned_be64(&b->hcr[high]));
}

static u8 firmware_run(struct bench *b, u32 opcode)
{
	if (b->failures) {
		b->failures--;
		return INTERNAL_ERROR;
	}
	if (opcode == MTHCA_CMD_READ_MGM)
		memcpy(mailbox_at(b, HCR_OUT_HIGH), &b->bucket, sizeof(b->bucket));
	if (opcode == MTHCA_CMD_WRITE_MGM)
		memcpy(&b->bucket, mailbox_at(b, HCR_IN_HIGH), sizeof(b->bucket));
	b->stops += opcode == MTHCA_CMD_2ERR_QP;
	return 0;
}

static void firmware_work(struct work_struct *work)
{
	struct bench *b = container_of(work, struct bench, firmware.work);
	u32 control = be32_to_cpu(READ_ONCE(b->hcr[HCR_CONTROL]));

	if (control & HCR_CONTROL_GO) {
		u8 status = firmware_run(b, FIELD_GET(HCR_CONTROL_OPCODE, control));

		/* The driver goes on as soon as it sees this. */
		smp_store_release(&b->hcr[HCR_CONTROL],
				  be32_encode_bits(status, HCR_CONTROL_STATUS));
	}
	schedule_delayed_work(&b->firmware, 1);
}

/* Bus mastering is off already, so nothing is ever written. */
static int config_read(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 *value)
{
	*value = 0;
	return PCIBIOS_SUCCESSFUL;
}

static void device_release(struct device *device)
{
}

static int bench_init(struct kunit *test)
{
	static struct pci_ops config_ops = { .read = config_read };
	struct bench *b = kunit_kzalloc(test, sizeof(*b), GFP_KERNEL);
	struct mthca_dev *dev;

	KUNIT_ASSERT_NOT_NULL(test, b);
	b->bus.ops = &config_ops;
	b->pdev.bus = &b->bus;
	b->pdev.error_state = pci_channel_io_normal;
	b->pdev.dev.init_name = "mthca_teardown_test";
	b->pdev.dev.release = device_release;
	b->pdev.dev.coherent_dma_mask = DMA_BIT_MASK(64);
	KUNIT_ASSERT_EQ(test, device_register(&b->pdev.dev), 0);

	dev = &b->dev;
	dev->pdev = &b->pdev;
	dev->family = &mthca_tavor;
	dev->registers = (void __iomem *)((uintptr_t)b->hcr - MTHCA_HCR);
	dev->res = &b->res;
	dev->tables[MTHCA_TABLE_QP].entries = 16;
	dev->tables[MTHCA_TABLE_GROUP].entries = 2;
	mthca_report_init(dev);
	mthca_ids_init(&b->res.pds, ONLY_PDN, 2, 1);

	b->qp.ib.device = &dev->ib;
	b->qp.ib.qp_type = IB_QPT_UD;
	b->qp.ib.qp_num = 9;
	b->qp.qpn = 9;
	b->qp.service = MTHCA_SERVICE_UD;
	b->qp.user = true;
	b->qp.state = IB_QPS_RTS;
	mutex_init(&b->qp.mutex);
	spin_lock_init(&b->qp.notes_lock);

	test->priv = b;
	INIT_DELAYED_WORK(&b->firmware, firmware_work);
	schedule_delayed_work(&b->firmware, 1);
	return mthca_cmd_open(dev) ?: mthca_qp_part.open(dev) ?: mthca_multicast_part.open(dev);
}

static void bench_exit(struct kunit *test)
{
	struct bench *b = test->priv;

	if (!b)
		return;
	if (b->dev.groups)
		mthca_multicast_part.close(&b->dev);
	if (b->dev.qp_pool)
		mthca_qp_part.close(&b->dev);
	if (b->dev.cmd)
		mthca_cmd_close(&b->dev);
	cancel_delayed_work_sync(&b->firmware);
	mthca_ids_destroy(&b->res.pds);
	device_unregister(&b->pdev.dev);
}

static int move_to(struct bench *b, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };

	return mthca_qp_modify(&b->qp.ib, &attr, IB_QP_STATE, NULL);
}

static void a_qp_stops_with_no_memory_left(struct kunit *test)
{
	struct bench *b = test->priv;

	/* No page lies so low, and the pool has no mailbox to spare. */
	b->pdev.dev.coherent_dma_mask = DMA_BIT_MASK(1);
	KUNIT_ASSERT_EQ(test, move_to(b, IB_QPS_SQD), -ENOMEM);
	KUNIT_EXPECT_EQ(test, move_to(b, IB_QPS_ERR), 0);
	KUNIT_EXPECT_EQ(test, b->stops, 1);
	KUNIT_EXPECT_FALSE(test, b->dev.dead);
}

static void a_qp_stops_or_else_the_adapter_does(struct kunit *test)
{
	struct bench *b = test->priv;

	for (int failures = 1; failures <= 2; failures++) {
		b->failures = failures;
		KUNIT_EXPECT_EQ(test, move_to(b, IB_QPS_ERR), 0);
		KUNIT_EXPECT_EQ(test, b->stops, 1);
		KUNIT_EXPECT_EQ(test, b->dev.dead, failures == 2);
	}
}

static void a_qp_leaves_its_group_or_else_the_adapter_stops(struct kunit *test)
{
	const struct ib_device_ops *ops = mthca_multicast_part.ops;
	struct bench *b = test->priv;

	KUNIT_EXPECT_EQ(test, ops->detach_mcast(&b->qp.ib, &mgid, 0), -EINVAL);
	for (int failures = 1; failures <= 2; failures++) {
		KUNIT_ASSERT_EQ(test, ops->attach_mcast(&b->qp.ib, &mgid, 0), 0);
		b->failures = failures;
		KUNIT_EXPECT_EQ(test, ops->detach_mcast(&b->qp.ib, &mgid, 0), 0);
		KUNIT_EXPECT_EQ(test, be32_to_cpu(b->bucket.members[0]),
				failures == 2 ? 0x80000009 : 0);
		KUNIT_EXPECT_EQ(test, b->dev.dead, failures == 2);
	}
}

static void a_pd_number_stays_until_its_last_holder_goes(struct kunit *test)
{
	struct mthca_dev *dev = &((struct bench *)test->priv)->dev;
	struct xarray owned;
	u32 pdn;

	xa_init(&owned);
	KUNIT_ASSERT_EQ(test, mthca_pdn_get(dev, &pdn), 0);
	KUNIT_EXPECT_FALSE(test, mthca_pdn_hold(&owned, ONLY_PDN));
	KUNIT_ASSERT_EQ(test, mthca_pdn_adopt(&owned, ONLY_PDN), 0);
	KUNIT_EXPECT_TRUE(test, mthca_pdn_hold(&owned, ONLY_PDN));

	mthca_pdn_release(dev, &owned, ONLY_PDN);
	KUNIT_EXPECT_EQ(test, mthca_pdn_get(dev, &pdn), -ENOMEM);
	mthca_pdn_release(dev, &owned, ONLY_PDN);
	KUNIT_EXPECT_TRUE(test, xa_empty(&owned));
	KUNIT_ASSERT_EQ(test, mthca_pdn_get(dev, &pdn), 0);
	mthca_pdn_put(dev, pdn);
}

static struct kunit_case teardown_cases[] = {
	KUNIT_CASE(a_qp_stops_with_no_memory_left),
	KUNIT_CASE(a_qp_stops_or_else_the_adapter_does),
	KUNIT_CASE(a_qp_leaves_its_group_or_else_the_adapter_stops),
	KUNIT_CASE(a_pd_number_stays_until_its_last_holder_goes),
	{}
};

static struct kunit_suite teardown_suite = {
	.name = "mthca_teardown",
	.init = bench_init,
	.exit = bench_exit,
	.test_cases = teardown_cases,
};

kunit_test_suite(teardown_suite);
