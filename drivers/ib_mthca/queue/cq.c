// SPDX-License-Identifier: GPL-2.0
/* The life of a completion queue. What is in its ring is the data path's business. */
#include <rdma/mthca-abi.h>
#include <rdma/uverbs_ioctl.h>

#include "queue/cq.h"
#include "queue/slots.h"
#include "verbs/verbs.h"

#define CREATE_TRACE_POINTS
#include "queue/cq_trace.h"

/* RESIZE_CQ's opcode modifier. */
#define RESIZE_TO_NEW_RING 1
/* The one syndrome of a CQ error that says the ring was within reach. */
#define SYNDROME_OVERRUN 1

struct mthca_cq_pool {
	struct mthca_slots slots;
};

void mthca_cq_encode_resize(struct mthca_cq_context *context, u32 entries, u32 key)
{
	*context = (struct mthca_cq_context){
		.ring = cpu_to_be32(FIELD_PREP(MTHCA_CQC_LOG_ENTRIES, ilog2(entries))),
		.key = cpu_to_be32(key),
	};
}

void mthca_cq_encode(struct mthca_cq_context *context, const struct mthca_cq *cq,
		     const struct mthca_cq_setup *setup)
{
	*context = (struct mthca_cq_context){
		.flags = cpu_to_be32(MTHCA_CQC_TRANSLATED),
		.ring = cpu_to_be32(FIELD_PREP(MTHCA_CQC_LOG_ENTRIES, ilog2(setup->entries)) |
				    FIELD_PREP(MTHCA_CQC_UAR, setup->uar)),
		.tavor_error_eqn = cpu_to_be32(setup->error_eqn),
		.completion_eqn = cpu_to_be32(setup->completion_eqn),
		.pdn = cpu_to_be32(setup->pdn),
		.key = cpu_to_be32(setup->key),
		.cqn = cpu_to_be32(FIELD_PREP(MTHCA_CQC_NUMBER, cq->cqn)),
		.consumer_record = cpu_to_be32(cq->consumer_record.index),
		.arm_record = cpu_to_be32(cq->arm_record.index),
	};
}

static int cq_check_size(struct mthca_dev *dev, int completions)
{
	if (completions < 1 || completions > dev->caps.max_cqes)
		return mthca_refuse(dev, -EINVAL, "a CQ holds from 1 to %u completions, not %d",
				    dev->caps.max_cqes, completions);
	return 0;
}

static int cq_ring_alloc(struct mthca_dev *dev, struct mthca_cq_ring *ring, u32 entries)
{
	int err = mthca_buf_alloc(dev, &ring->buf, (size_t)entries * MTHCA_CQE_BYTES, dev->pdn,
				  IB_ACCESS_LOCAL_WRITE);

	if (err)
		return err;
	ring->entries = entries;
	mthca_cq_ring_clear(ring);
	return 0;
}

/* This and the next leave what they got, even if they fail, for cq_release(). */
static int cq_equip_kernel(struct mthca_dev *dev, struct mthca_cq *cq, struct mthca_cq_setup *setup)
{
	int err;

	err = mthca_record_alloc(dev, &cq->consumer_record, MTHCA_RECORD_CQ_CONSUMER, cq->cqn) ?:
	      mthca_record_alloc(dev, &cq->arm_record, MTHCA_RECORD_CQ_ARM, cq->cqn) ?:
	      cq_ring_alloc(dev, &cq->ring, setup->entries);
	setup->key = cq->ring.buf.key;
	setup->pdn = dev->pdn;
	setup->uar = dev->uar_index;
	return err;
}

static int cq_equip_user(struct mthca_dev *dev, struct mthca_cq *cq, struct mthca_cq_setup *setup,
			 struct ib_udata *udata)
{
	struct mthca_ucontext *owner = rdma_udata_to_drv_context(udata, struct mthca_ucontext, ib);
	struct mthca_create_cq request;
	int err;

	err = mthca_slot_read_request(&dev->cq_pool->slots, udata, &request, sizeof(request),
				      sizeof(cq->cqn));
	if (err)
		return err;
	/* The adapter writes wherever the key leads, provided only that it is of this PD. */
	if (!mthca_pdn_hold(&owner->pds, request.pdn))
		return mthca_refuse(dev, -EINVAL, "a CQ's ring is in PD %#x, not the caller's own",
				    request.pdn);
	cq->owner = owner;
	cq->pdn = request.pdn;

	setup->key = request.lkey;
	setup->pdn = request.pdn;
	setup->uar = owner->uar.index;
	return mthca_record_pin(dev, &cq->consumer_record, &owner->uar, request.set_db_index,
				request.set_db_page) ?:
	       mthca_record_pin(dev, &cq->arm_record, &owner->uar, request.arm_db_index,
				request.arm_db_page);
}

static void cq_release(struct mthca_dev *dev, struct mthca_cq *cq)
{
	mthca_buf_free(dev, &cq->ring.buf);
	mthca_record_put(dev, &cq->arm_record);
	mthca_record_put(dev, &cq->consumer_record);
	if (cq->owner)
		mthca_pdn_release(dev, &cq->owner->pds, cq->pdn);
	mthca_slot_release(&dev->cq_pool->slots, cq->cqn);
}

static int cq_hand_over(struct mthca_dev *dev, struct mthca_cq *cq, struct mthca_cq_setup *setup)
{
	struct mthca_mailbox *box __free(mthca_mailbox) = mthca_mailbox_alloc(dev);

	if (IS_ERR(box))
		return PTR_ERR(box);
	setup->completion_eqn = mthca_completion_eqn(dev);
	setup->error_eqn = mthca_async_eqn(dev);
	mthca_cq_encode(box->data, cq, setup);
	return mthca_command(dev, SW2HW_CQ, .index = cq->cqn, .in = box->dma);
}

static int cq_create(struct ib_cq *ib, const struct ib_cq_init_attr *attr, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca_dev(ib->device);
	struct mthca_cq *cq = to_mthca_cq(ib);
	struct mthca_cq_setup setup = {};
	int err;

	if (attr->flags)
		return mthca_refuse(dev, -EOPNOTSUPP, "a CQ takes no flags, but has %#x",
				    attr->flags);
	err = cq_check_size(dev, attr->cqe) ?: mthca_slot_claim(&dev->cq_pool->slots, &cq->cqn);
	if (err)
		return err;

	setup.entries = mthca_cq_entries(attr->cqe);
	ib->cqe = setup.entries - 1;
	cq->user = udata;
	mutex_init(&cq->resize_mutex);
	spin_lock_init(&cq->lock);
	err = udata ? cq_equip_user(dev, cq, &setup, udata) : cq_equip_kernel(dev, cq, &setup);
	if (!err && udata)
		err = ib_copy_to_udata(udata, &cq->cqn, sizeof(cq->cqn));
	if (!err)
		err = cq_hand_over(dev, cq, &setup);
	if (err) {
		cq_release(dev, cq);
		return err;
	}
	mthca_slot_publish(&dev->cq_pool->slots, cq->cqn, cq);
	return 0;
}

#ifdef HAVE_CREATE_CQ_ATTRS
static int cq_create_verb(struct ib_cq *ib, const struct ib_cq_init_attr *attr,
			  struct uverbs_attr_bundle *attrs)
{
	return cq_create(ib, attr, attrs ? &attrs->driver_udata : NULL);
}
#else
#define cq_create_verb cq_create
#endif

static int cq_destroy(struct ib_cq *ib, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca_dev(ib->device);
	struct mthca_cq *cq = to_mthca_cq(ib);

	mthca_slot_withdraw(&dev->cq_pool->slots, cq->cqn, MTHCA_CMD_HW2SW_CQ);
	cq_release(dev, cq);
	return 0;
}

static int cq_redirect(struct mthca_dev *dev, struct mthca_cq *cq, u32 entries, u32 key)
{
	struct mthca_mailbox *box __free(mthca_mailbox) = mthca_mailbox_alloc(dev);
	int err;

	if (IS_ERR(box))
		return PTR_ERR(box);
	mthca_cq_encode_resize(box->data, entries, key);
	err = mthca_command(dev, RESIZE_CQ, .variant = RESIZE_TO_NEW_RING, .index = cq->cqn,
			    .in = box->dma, .quiet = true);
	if (err && !READ_ONCE(dev->dead))
		return mthca_refuse(dev, err,
				    "CQ %#x cannot go from %d completions to %u: it may hold more, or have failed",
				    cq->cqn, cq->ib.cqe, entries - 1);
	return err;
}

static void cq_set_next_ring(struct mthca_cq *cq, struct mthca_cq_ring *ring)
{
	guard(spinlock_irq)(&cq->lock);
	cq->next_ring = ring;
}

static int cq_resize_kernel(struct mthca_dev *dev, struct mthca_cq *cq, u32 entries)
{
	struct mthca_cq_ring spare = {};
	u32 key;
	int err;

	err = cq_ring_alloc(dev, &spare, entries);
	if (err)
		return err;
	key = spare.buf.key;

	/* The adapter moves over before it answers, so polls have to know of the ring first. */
	cq_set_next_ring(cq, &spare);
	err = cq_redirect(dev, cq, entries, key);
	if (!err)
		mthca_cq_switch_ring(cq);
	cq_set_next_ring(cq, NULL);

	/* By now, this is whichever ring the CQ does not use. */
	mthca_buf_free(dev, &spare.buf);
	return err;
}

/* libmthca brings the new ring, and moves the pending completions itself. */
static int cq_resize_user(struct mthca_dev *dev, struct mthca_cq *cq, u32 entries,
			  struct ib_udata *udata)
{
	struct mthca_resize_cq request;

	if (!udata)
		return mthca_refuse(dev, -EINVAL, "CQ %#x can be resized only by its process",
				    cq->cqn);
	return mthca_slot_read_request(&dev->cq_pool->slots, udata, &request, sizeof(request), 0) ?:
	       cq_redirect(dev, cq, entries, request.lkey);
}

static int cq_resize(struct ib_cq *ib, int completions, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca_dev(ib->device);
	struct mthca_cq *cq = to_mthca_cq(ib);
	u32 entries;
	int err;

	err = cq_check_size(dev, completions);
	if (err)
		return err;
	entries = mthca_cq_entries(completions);

	guard(mutex)(&cq->resize_mutex);
	if (ib->cqe == entries - 1)
		return 0;
	err = cq->user ? cq_resize_user(dev, cq, entries, udata) :
			 cq_resize_kernel(dev, cq, entries);
	if (!err)
		ib->cqe = entries - 1;
	return err;
}

/*
 * The CQ stays until the interrupt handler returns: see mthca_slot_withdraw(). An event from an
 * earlier lap of the numbers must not be counted, or the new CQ would be armed out of sequence.
 * Nothing promises that firmware reports more than the index, so that alone is enough.
 */
static __always_inline struct mthca_cq *cq_for_event(struct mthca_dev *dev, u32 cqn,
						     enum mthca_event event, u8 syndrome)
{
	u32 index = cqn & (dev->tables[MTHCA_TABLE_CQ].entries - 1);
	struct mthca_cq *cq = xa_load(&dev->cqs, index);

	if (cq && cqn != cq->cqn && cqn != index)
		cq = NULL;
	trace_mthca_cq_event(dev, cqn, event, syndrome, cq);
	return cq;
}

void mthca_cq_on_completion(struct mthca_dev *dev, u32 cqn)
{
	struct mthca_cq *cq = cq_for_event(dev, cqn, MTHCA_EVENT_COMPLETION, 0);

	if (!cq)
		return;
	/* This comes first, since the consumer may arm the CQ again at once. */
	WRITE_ONCE(cq->events, cq->events + 1);
	if (cq->ib.comp_handler)
		cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
}

void mthca_cq_on_error(struct mthca_dev *dev, u32 cqn, u8 syndrome)
{
	struct mthca_cq *cq = cq_for_event(dev, cqn, MTHCA_EVENT_CQ_ERROR, syndrome);
	struct ib_event event = { .device = &dev->ib, .event = IB_EVENT_CQ_ERR };
	const char *owner;

	if (!cq) {
		mthca_notice(dev, "CQ %#x, which does not exist, failed with syndrome 0x%02x", cqn,
			     syndrome);
		return;
	}

	owner = cq->user ? "a process" : "the kernel";
	if (syndrome == SYNDROME_OVERRUN)
		mthca_notice(dev,
			     "CQ %#x of %s had an overrun: more than %d completions were waiting; poll it sooner or make it larger",
			     cqn, owner, cq->ib.cqe);
	else
		mthca_notice(dev,
			     "CQ %#x of %s had an access violation, syndrome 0x%02x: the adapter could not write to its ring",
			     cqn, owner, syndrome);
	event.element.cq = &cq->ib;
	if (cq->ib.event_handler)
		cq->ib.event_handler(&event, cq->ib.cq_context);
}

static int cq_part_open(struct mthca_dev *dev)
{
	struct mthca_cq_pool *pool __free(kfree) = kzalloc(sizeof(*pool), GFP_KERNEL);
	int err;

	if (!pool)
		return -ENOMEM;
	pool->slots = (struct mthca_slots){
		.dev = dev, .kind = MTHCA_TABLE_CQ, .name = "CQ", .objects = &dev->cqs,
	};
	err = mthca_slots_open(&pool->slots, MTHCA_CQC_NUMBER);
	if (!err)
		dev->cq_pool = no_free_ptr(pool);
	return err;
}

static void cq_part_close(struct mthca_dev *dev)
{
	mthca_slots_close(&dev->cq_pool->slots);
	kfree(dev->cq_pool);
}

static const struct ib_device_ops cq_verbs = {
	.create_cq = cq_create_verb,
	.resize_cq = cq_resize,
	.destroy_cq = cq_destroy,
	INIT_RDMA_OBJ_SIZE(ib_cq, mthca_cq, ib),
};

const struct mthca_part mthca_cq_part = {
	.ops = &cq_verbs,
	.open = cq_part_open,
	.close = cq_part_close,
};
