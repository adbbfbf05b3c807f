// SPDX-License-Identifier: GPL-2.0
/* The fake iWARP driver and the owner of rig.h. */
#include "iw_cm/rig.h"

#define rig_of(object) ((struct iw_rig *)to_fake((object)->device)->context)

static int rig_note(struct iw_rig *rig, const char *word)
{
	guard(spinlock_irqsave)(&rig->lock);
	if (rig->log[0])
		strlcat(rig->log, " ", sizeof(rig->log));
	strlcat(rig->log, word, sizeof(rig->log));
	return rig->driver_error;
}

static void rig_qp_get(struct ib_qp *qp)
{
	atomic_inc(&rig_of(qp)->qp_refs);
}

static void rig_qp_put(struct ib_qp *qp)
{
	might_sleep();
	atomic_dec(&rig_of(qp)->qp_refs);
}

static struct ib_qp *rig_qp_find(struct ib_device *device, int qpn)
{
	struct iw_rig *rig = to_fake(device)->context;

	return qpn == rig->qp->qp_num ? rig->qp : NULL;
}

static int rig_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
			 struct ib_udata *udata)
{
	return rig_note(rig_of(qp), attr->qp_state == IB_QPS_SQD ? "close" :
				    attr->qp_state == IB_QPS_ERR ? "abort" : "modify");
}

static int rig_connect(struct iw_cm_id *id, struct iw_cm_conn_param *param)
{
	return rig_note(rig_of(id), "connect");
}

static int rig_accept(struct iw_cm_id *id, struct iw_cm_conn_param *param)
{
	return rig_note(rig_of(id), id->provider_data == id->device ? "accept" : "accept?");
}

static int rig_reject(struct iw_cm_id *id, const void *data, u8 length)
{
	return rig_note(rig_of(id), id->provider_data != id->device ? "reject?" :
				    length ? data : "reject");
}

static int rig_listen(struct iw_cm_id *id, int backlog)
{
	rig_of(id)->backlog = backlog;
	return rig_note(rig_of(id), "listen");
}

static int rig_unlisten(struct iw_cm_id *id)
{
	return rig_note(rig_of(id), "unlisten");
}

static const struct ib_device_ops rig_ops = {
	.iw_add_ref = rig_qp_get,
	.iw_rem_ref = rig_qp_put,
	.iw_get_qp = rig_qp_find,
	.iw_connect = rig_connect,
	.iw_accept = rig_accept,
	.iw_reject = rig_reject,
	.iw_create_listen = rig_listen,
	.iw_destroy_listen = rig_unlisten,
	.modify_qp = rig_modify_qp,
};

static void rig_replace_id(struct iw_rig *rig, struct iw_cm_id *old, struct iw_cm_id *new)
{
	guard(spinlock_irqsave)(&rig->lock);
	for (int i = 0; i < IW_RIG_IDS; i++) {
		if (rig->ids[i] == old) {
			rig->ids[i] = new;
			return;
		}
	}
}

static int rig_callback(struct iw_cm_id *id, struct iw_cm_event *event)
{
	static const char * const words[] = {
		"?", "REQUEST", "REPLY", "ESTABLISHED", "DISCONNECT", "CLOSE",
	};
	struct iw_rig *rig = id->context;
	typeof(rig->on_event) on_event = READ_ONCE(rig->on_event);
	int result;

	might_sleep();
	rig->event = *event;
	memcpy_and_pad(rig->data, sizeof(rig->data), event->private_data ?: "",
		       event->private_data_len, 0);
	if (event->event == IW_CM_EVENT_CONNECT_REQUEST)
		rig_replace_id(rig, NULL, id);
	rig_note(rig, words[event->event]);

	result = on_event ? on_event(rig, id, event) : 0;
	if (result)
		rig_replace_id(rig, id, NULL);
	return result;
}

int iw_rig_block(struct iw_rig *rig, struct iw_cm_id *id, struct iw_cm_event *event)
{
	WRITE_ONCE(rig->on_event, NULL);
	complete(&rig->blocked);
	wait_for_completion(&rig->gate);
	rig_note(rig, "(returns)");
	return 0;
}

void iw_rig_address(struct sockaddr_storage *addr, u32 host, u16 port)
{
	memset(addr, 0, sizeof(*addr));
	*(struct sockaddr_in *)addr = (struct sockaddr_in){
		.sin_family = AF_INET, .sin_addr.s_addr = htonl(host), .sin_port = htons(port),
	};
}

const char *iw_rig_print(struct kunit *test, const void *addr)
{
	char *text = kunit_kmalloc(test, 64, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, text);
	snprintf(text, 64, "%pISpc", addr);
	return text;
}

struct iw_cm_id *iw_rig_id(struct kunit *test)
{
	struct iw_rig *rig = test->priv;
	struct iw_cm_id *id = iw_create_cm_id(rig->device, rig_callback, rig);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, id);
	iw_rig_address(&id->local_addr, IW_RIG_HERE, 1000);
	iw_rig_address(&id->remote_addr, IW_RIG_THERE, 2000);
	rig_replace_id(rig, NULL, id);
	return id;
}

void iw_rig_destroy(struct iw_rig *rig, struct iw_cm_id *id)
{
	rig_replace_id(rig, id, NULL);
	iw_destroy_cm_id(id);
}

int iw_rig_connect(struct iw_rig *rig, struct iw_cm_id *id)
{
	return iw_cm_connect(id, &(struct iw_cm_conn_param){ .qpn = rig->qp->qp_num });
}

int iw_rig_accept(struct iw_rig *rig, struct iw_cm_id *id)
{
	return iw_cm_accept(id, &(struct iw_cm_conn_param){ .qpn = rig->qp->qp_num });
}

int iw_rig_report(struct iw_cm_id *id, enum iw_cm_event_type type, int status, const char *data)
{
	struct iw_cm_event event = { .event = type, .status = status, .provider_data = id->device };
	char transient[U8_MAX + 1];
	unsigned long flags;
	int err;

	event.private_data = transient;
	event.private_data_len = strscpy(transient, data ?: "", sizeof(transient));
	iw_rig_address(&event.local_addr, IW_RIG_HERE,
		       ntohs(((struct sockaddr_in *)&id->m_local_addr)->sin_port));
	iw_rig_address(&event.remote_addr, IW_RIG_THERE, 3000);

	local_irq_save(flags);
	id->add_ref(id);
	err = id->event_handler(id, &event);
	id->rem_ref(id);
	memzero_explicit(transient, sizeof(transient));
	local_irq_restore(flags);
	return err;
}

const char *iw_rig_log(struct kunit *test)
{
	struct iw_rig *rig = test->priv;
	char *copy = kunit_kmalloc(test, sizeof(rig->log), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, copy);
	drain_workqueue(iwcm_wq);
	guard(spinlock_irqsave)(&rig->lock);
	strscpy(copy, rig->log, sizeof(rig->log));
	rig->log[0] = 0;
	return copy;
}

int iw_rig_init(struct kunit *test)
{
	struct iw_rig *rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);
	struct ib_qp_init_attr attr = { .qp_type = IB_QPT_RC };
	struct fake_device *fake;

	KUNIT_ASSERT_NOT_NULL(test, rig);
	spin_lock_init(&rig->lock);
	init_completion(&rig->gate);
	init_completion(&rig->blocked);
	fake = fake_device_add(test, RDMA_CORE_PORT_IWARP, &rig_ops);
	fake->context = rig;
	rig->device = &fake->ibdev;

	rig->pd = ib_alloc_pd(rig->device, 0);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, rig->pd);
	rig->cq = ib_alloc_cq(rig->device, NULL, 1, 0, IB_POLL_DIRECT);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, rig->cq);
	attr.send_cq = rig->cq;
	attr.recv_cq = rig->cq;
	rig->qp = ib_create_qp(rig->pd, &attr);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, rig->qp);
	test->priv = rig;
	return 0;
}

void iw_rig_exit(struct kunit *test)
{
	struct iw_rig *rig = test->priv;

	if (!rig)
		return;
	complete_all(&rig->gate);
	drain_workqueue(iwcm_wq);
	rig->on_event = NULL;
	for (int i = 0; i < IW_RIG_IDS; i++) {
		struct iw_cm_id *id = rig->ids[i];

		/* Ends any handshake, which the destroy would wait for. */
		if (id && (iwcm_rule(to_iwcm(id)->state, IWCM_DESTROY)->effects & IWCM_FX_WAIT))
			iw_rig_report(id, IW_CM_EVENT_CLOSE, 0, NULL);
		if (id)
			iw_rig_destroy(rig, id);
	}
	KUNIT_EXPECT_EQ(test, atomic_read(&rig->qp_refs), 0);
	ib_destroy_qp(rig->qp);
	ib_free_cq(rig->cq);
	ib_dealloc_pd(rig->pd);
}
