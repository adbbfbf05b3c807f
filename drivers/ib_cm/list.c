// SPDX-License-Identifier: GPL-2.0
/* Lists every ID in /proc/driver/verbena/ib_cm. Documentation/ib_cm.md gives the format. */
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/string_helpers.h>

#include "cm.h"

static struct proc_dir_entry *cm_list_entry;

/* What is copied under the ID's lock, to be printed outside it. */
struct cm_row {
	enum ib_cm_state state;
	enum ib_cm_lap_state lap_state;
	u64 service_id;
	u32 port;
	union ib_gid peer_gid;
	u32 peer_lid;
	struct cm_terms qp;
	u32 resent;
	struct cm_trouble trouble;
};

/* Returns false if the ID is being destroyed. */
static bool cm_row_fill(struct cm_row *row, struct cm_conn *conn)
{
	guard(spinlock_irqsave)(&conn->lock);
	if (conn->dead)
		return false;
	*row = (struct cm_row){
		.state = conn->id.state,
		.lap_state = conn->id.lap_state,
		.service_id = be64_to_cpu(conn->id.service_id),
		.trouble = conn->trouble,
		.resent = conn->resent,
	};
	/* A listener may have been a connection before. */
	if (row->state == IB_CM_LISTEN)
		return true;

	row->port = conn->route.port ? conn->route.port->number : 0;
	row->peer_gid = conn->route.peer_gid;
	row->peer_lid = rdma_ah_get_dlid(&conn->route.ah_attr);
	row->qp = conn->qp;
	if (row->state == IB_CM_SIDR_REQ_SENT || row->state == IB_CM_SIDR_REQ_RCVD)
		row->qp.type = IB_QPT_UD;
	if (row->lap_state == IB_CM_LAP_UNINIT && cm_conn_alternate(conn)->port)
		row->lap_state = IB_CM_LAP_IDLE;
	return true;
}

static const char *cm_qp_type_name(enum ib_qp_type type)
{
	switch (type) {
	case IB_QPT_RC:
		return "RC";
	case IB_QPT_UC:
		return "UC";
	case IB_QPT_UD:
		return "UD";
	case IB_QPT_XRC_INI:
	case IB_QPT_XRC_TGT:
		return "XRC";
	default:
		return "";
	}
}

/* The name may be changing, so it is copied first; at worst it is mixed. */
static void cm_put_name(struct seq_file *file, const char *name, size_t size)
{
	char copy[IB_DEVICE_NAME_MAX];

	strscpy(copy, name, min(size, sizeof(copy)));
	seq_escape_str(file, copy, ESCAPE_HEX | ESCAPE_NAP | ESCAPE_APPEND, "\\");
	seq_putc(file, '\t');
}

/* 0 stands for "not known". */
static void cm_put_number(struct seq_file *file, u32 number)
{
	if (number)
		seq_printf(file, "%u", number);
	seq_putc(file, '\t');
}

void cm_list_show(struct seq_file *file, struct cm_conn *conn)
{
	const struct task_struct *process = conn->process;
	struct cm_row row;

	if (!cm_row_fill(&row, conn))
		return;
	cm_put_name(file, conn->id.device->name, IB_DEVICE_NAME_MAX);
	cm_put_number(file, row.port);
	seq_printf(file, "%d\t", process ? process->tgid : 0);
	cm_put_name(file, process ? process->comm : "", TASK_COMM_LEN);
	seq_printf(file, "%#x\t%s\t%s\t", cm_local_id(conn), cm_state_name(row.state),
		   row.lap_state == IB_CM_LAP_UNINIT ? "" : cm_lap_state_name(row.lap_state));
	if (row.service_id || row.state != IB_CM_IDLE)
		seq_printf(file, "%#llx", row.service_id);
	seq_putc(file, '\t');
	if (memchr_inv(&row.peer_gid, 0, sizeof(row.peer_gid)))
		seq_printf(file, "%pI6c", &row.peer_gid);
	seq_putc(file, '\t');
	cm_put_number(file, row.peer_lid);
	seq_printf(file, "%s\t", cm_qp_type_name(row.qp.type));
	cm_put_number(file, row.qp.local_qpn);
	cm_put_number(file, row.qp.remote_qpn);
	seq_printf(file, "%u\t", row.resent);
	cm_trouble_show(file, row.trouble);
	seq_putc(file, '\n');
}

/* The position is an index of the ID table, so each read goes on from where the last one ended. */
static void *cm_seq_start(struct seq_file *file, loff_t *pos)
{
	unsigned long index = *pos;
	struct cm_conn *conn;

	/* Root of a user namespace can own the file, but has no claim to others' connections. */
	if (file->file->f_cred->user_ns != &init_user_ns)
		return ERR_PTR(-EACCES);
	conn = *pos <= U32_MAX ? cm_id_next(&index) : NULL;
	if (conn)
		*pos = index;
	return conn;
}

static void *cm_seq_next(struct seq_file *file, void *conn, loff_t *pos)
{
	cm_conn_put(conn);
	++*pos;
	return cm_seq_start(file, pos);
}

static void cm_seq_stop(struct seq_file *file, void *conn)
{
	cm_conn_put(conn);
}

static int cm_seq_show(struct seq_file *file, void *conn)
{
	cm_list_show(file, conn);
	return 0;
}

static const struct seq_operations cm_seq_ops = {
	.start = cm_seq_start,
	.next = cm_seq_next,
	.stop = cm_seq_stop,
	.show = cm_seq_show,
};

/* The folder is our ib_core's, so there is no list on the distribution's. */
int __init cm_list_init(void)
{
	if (__is_defined(VERBENA_STOCK_CORE))
		return 0;
	cm_list_entry = proc_create_seq("driver/verbena/ib_cm", 0400, NULL, &cm_seq_ops);
	return cm_list_entry ? 0 : -ENOMEM;
}

void cm_list_exit(void)
{
	proc_remove(cm_list_entry);
}
