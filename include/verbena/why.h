/* SPDX-License-Identifier: GPL-2.0 */
/* The refusal log: how the core modules say why something failed. */
#ifndef VERBENA_WHY_H
#define VERBENA_WHY_H

#include <rdma/ib_verbs.h>

/* What a refusal is about. The log shows the kind's name and the subject's id. */
enum why_kind {
	WHY_DEVICE,
	WHY_PD,
	WHY_CQ,
	WHY_QP,		/* id: the QP number */
	WHY_SRQ,
	WHY_MR,
	WHY_AH,
	WHY_GID,	/* id: the table index */
	WHY_COUNTER,
	WHY_ADDR,
	WHY_MAD,	/* id: the agent's half of the transaction ID */
	WHY_SA,
	WHY_NETLINK,	/* id: the message type */
	WHY_IB_CM,	/* id: the local communication ID */
	WHY_IW_CM,
	WHY_RDMA_CM,	/* id: the cm-idn that `rdma resource` shows */
	WHY_NR_KINDS
};

/**
 * struct why_subject - What was refused, and to whom
 * @device: the device, or NULL if there is none yet
 * @port: its port, or 0
 * @kind: the kind of object
 * @id: the object's number, or 0 if it has none
 * @task: the object's owner, for a refusal made on its behalf in a worker; NULL names the caller
 */
struct why_subject {
	const struct ib_device *device;
	u32 port;
	enum why_kind kind;
	u32 id;
	const struct task_struct *task;
};

#define why_object(dev, port_num, what, number) \
	(&(struct why_subject){ .device = (dev), .port = (port_num), .kind = (what), \
				.id = (number) })
#define why_port(dev, port_num) why_object(dev, port_num, WHY_DEVICE, 0)
#define why_device(dev) why_port(dev, 0)

#ifndef VERBENA_STOCK_CORE
/* Only Verbena's ib_core exports this, so a module that calls it cannot load on another. */
__cold __printf(3, 4)
void verbena_why_record(const struct why_subject *subject, int err, const char *fmt, ...);
#else
#define verbena_why_record(subject, err, fmt, ...) \
	pr_debug("%u: %d: " fmt "\n", (subject)->id, err, ##__VA_ARGS__)
#endif

/**
 * refuse() - Record why something failed
 * @subject: a &struct why_subject pointer, usually from why_object()
 * @err: the negative errno that the caller gets, or 0 for a drop or reject that has none
 * @fmt: one sentence, with no newline, that names the value at fault and the rule that it breaks
 * @...: its arguments; text from users is safe here, and is escaped when the log is read
 *
 * Context: Any but NMI. Takes only a leaf spinlock, and neither allocates nor prints.
 * Return: @err.
 */
#define refuse(subject, err, fmt, ...) ({				\
	int why_err_ = (err);						\
									\
	verbena_why_record(subject, why_err_, fmt, ##__VA_ARGS__);	\
	why_err_;							\
})

/* As refuse(), for a function that returns a pointer. */
#define refuse_ptr(subject, err, fmt, ...) ERR_PTR(refuse(subject, err, fmt, ##__VA_ARGS__))

#endif
