// SPDX-License-Identifier: GPL-2.0
/* One function for each command of /dev/infiniband/rdma_cm. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <net/if.h>
#include <poll.h>
#include <unistd.h>

#include <infiniband/ib.h>

#include "probe.h"

#define COMMAND(id, name, in, out) \
	command((id)->fd, RDMA_USER_CM_CMD_##name, &(in), sizeof(typeof(in)), out)

bool iwarp;
static struct ibv_pd *pd;
static struct ibv_cq *cq;

void must(int error, const char *what, const char *file, int line)
{
	if (error)
		errx(1, "%s:%d: %s: %s", file, line, what, error_name(error));
}

const char *error_name(int error)
{
	static char number[16];

	/* Some of the kernel's own errnos escape, and have no name out here. */
	snprintf(number, sizeof(number), "%d", error);
	return error ? strerrorname_np(error) ?: number : "ok";
}

/* An iWARP connection needs a real QP; on RoCE a number is enough. */
void use_device(const char *name)
{
	struct ibv_device **device = ibv_get_device_list(NULL);
	struct ibv_context *context;

	while (device && *device && strcmp(ibv_get_device_name(*device), name))
		device++;
	context = device && *device ? ibv_open_device(*device) : NULL;
	if (!context)
		errx(1, "cannot open %s", name);
	iwarp = context->device->transport_type == IBV_TRANSPORT_IWARP;
	pd = ibv_alloc_pd(context);
	cq = ibv_create_cq(context, 16, NULL, NULL, 0);
	MUST(pd && cq ? 0 : errno);
}

static int command(int fd, int cmd, const void *in, size_t in_size, size_t out_size)
{
	struct {
		struct rdma_ucm_cmd_hdr header;
		char body[512];
	} message = { .header = { .cmd = cmd, .in = in_size, .out = out_size } };

	memcpy(message.body, in, in_size);
	return write(fd, &message, sizeof(message.header) + in_size) < 0 ? errno : 0;
}

static int channel_open(void)
{
	int fd = open("/dev/infiniband/rdma_cm", O_RDWR | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		err(1, "rdma_cm");
	return fd;
}

/* Takes IPv4, IPv6 (link-local ones are on v0), and "ib:GID". Returns the size. */
static int parse(const char *text, int port, struct __kernel_sockaddr_storage *to)
{
	struct sockaddr_in6 *six = (void *)to;
	struct sockaddr_in *four = (void *)to;
	struct sockaddr_ib *ib = (void *)to;

	if (!text)
		return 0;
	if (!strncmp(text, "ib:", 3) && inet_pton(AF_INET6, text + 3, &ib->sib_addr)) {
		ib->sib_family = AF_IB;
		ib->sib_pkey = 0xffff;
		ib->sib_sid = htobe64((uint64_t)RDMA_PS_TCP << 16 | port);
		ib->sib_sid_mask = ~0ULL;
		return sizeof(*ib);
	}
	four->sin_port = htons(port);
	if (inet_pton(AF_INET, text, &four->sin_addr)) {
		four->sin_family = AF_INET;
		return sizeof(*four);
	}
	if (!inet_pton(AF_INET6, text, &six->sin6_addr))
		errx(1, "not an address: %s", text);
	six->sin6_family = AF_INET6;
	if (IN6_IS_ADDR_LINKLOCAL(&six->sin6_addr))
		six->sin6_scope_id = if_nametoindex("v0");
	return sizeof(*six);
}

struct id id_create(int port_space)
{
	struct rdma_ucm_create_id_resp out;
	struct rdma_ucm_create_id in = {
		.response = (uintptr_t)&out,
		.uid = 1,
		.ps = port_space,
		.qp_type = IBV_QPT_RC,
	};
	struct id id = { .fd = channel_open() };

	MUST(COMMAND(&id, CREATE_ID, in, sizeof(out)));
	id.handle = out.id;
	return id;
}

struct id id_adopt(const struct id *listener, const struct rdma_ucm_event_resp *request)
{
	struct id id = { .fd = channel_open(), .handle = request->id };
	struct rdma_ucm_migrate_resp out;
	struct rdma_ucm_migrate_id in = {
		.response = (uintptr_t)&out,
		.id = id.handle,
		.fd = listener->fd,
	};

	MUST(COMMAND(&id, MIGRATE_ID, in, sizeof(out)));
	return id;
}

void id_close(struct id *id)
{
	if (id->fd)
		close(id->fd);
	if (id->qp)
		ibv_destroy_qp(id->qp);
	*id = (struct id){};
}

int id_bind(struct id *id, const char *address, int port)
{
	struct rdma_ucm_bind in = { .id = id->handle };

	in.addr_size = parse(address, port, &in.addr);
	return COMMAND(id, BIND, in, 0);
}

int id_resolve(struct id *id, const char *source, const char *target, int port, int timeout_ms)
{
	struct rdma_ucm_resolve_addr in = { .id = id->handle, .timeout_ms = timeout_ms };

	in.src_size = parse(source, 0, &in.src_addr);
	in.dst_size = parse(target, port, &in.dst_addr);
	return COMMAND(id, RESOLVE_ADDR, in, 0);
}

int id_route(struct id *id)
{
	struct rdma_ucm_resolve_route in = { .id = id->handle, .timeout_ms = 2000 };

	return COMMAND(id, RESOLVE_ROUTE, in, 0);
}

int id_listen(struct id *id, int backlog)
{
	struct rdma_ucm_listen in = { .id = id->handle, .backlog = backlog };

	return COMMAND(id, LISTEN, in, 0);
}

static void data_fill(uint8_t *data, int len)
{
	for (int i = 0; i < len; i++)
		data[i] = i + 1;
}

/* How many bytes at the start of an event's private data are what data_fill() wrote. */
int data_intact(const struct rdma_ucm_event_resp *event)
{
	const struct rdma_ucm_conn_param *conn = &event->param.conn;
	const struct rdma_ucm_ud_param *ud = &event->param.ud;
	const uint8_t *data = conn->private_data[0] == 1 ? conn->private_data : ud->private_data;
	int len = 0;

	while (len < 255 && data[len] == len + 1)
		len++;
	return len;
}

static struct rdma_ucm_conn_param parameters(struct id *id, int data_len)
{
	struct ibv_qp_init_attr init = {
		.send_cq = cq, .recv_cq = cq, .cap = { 1, 1, 1, 1 }, .qp_type = IBV_QPT_RC,
	};
	struct rdma_ucm_conn_param param = {
		.private_data_len = data_len,
		.responder_resources = 3,
		.initiator_depth = 2,
		.flow_control = 1,
		.retry_count = 5,
		.rnr_retry_count = 6,
		.valid = 1,
	};
	static uint32_t serial;

	if (iwarp && !id->qp)
		id->qp = ibv_create_qp(pd, &init);
	/* A made-up number must not be one that an earlier connection has left in time-wait. */
	id->qp_num = id->qp ? id->qp->qp_num : (getpid() % 2000 + 1) << 13 | ++serial;
	param.qp_num = id->qp_num;
	data_fill(param.private_data, data_len);
	return param;
}

int id_connect(struct id *id, int data_len)
{
	struct rdma_ucm_connect in = {
		.id = id->handle,
		.conn_param = parameters(id, data_len),
		.ece = { .vendor_id = 0x123456, .attr_mod = 0xc0ffee },
	};

	return COMMAND(id, CONNECT, in, 0);
}

int id_accept(struct id *id, int data_len)
{
	struct rdma_ucm_accept in = {
		.uid = 1,
		.id = id->handle,
		.conn_param = parameters(id, data_len),
		.ece = { .vendor_id = 0x654321, .attr_mod = 0xfacade },
	};

	return COMMAND(id, ACCEPT, in, 0);
}

int id_establish(struct id *id)
{
	struct rdma_ucm_accept in = { .id = id->handle };

	return COMMAND(id, ACCEPT, in, 0);
}

int id_reject(struct id *id, int data_len)
{
	struct rdma_ucm_reject in = { .id = id->handle, .private_data_len = data_len };

	data_fill(in.private_data, data_len);
	return COMMAND(id, REJECT, in, 0);
}

int id_disconnect(struct id *id)
{
	struct rdma_ucm_disconnect in = { .id = id->handle };

	return COMMAND(id, DISCONNECT, in, 0);
}

int id_notify(struct id *id, int event)
{
	struct rdma_ucm_notify in = { .id = id->handle, .event = event };

	return COMMAND(id, NOTIFY, in, 0);
}

int id_option(struct id *id, int option, int value)
{
	bool byte = option == RDMA_OPTION_ID_TOS || option == RDMA_OPTION_ID_ACK_TIMEOUT;
	uint8_t small = value;
	struct rdma_ucm_set_option in = {
		.id = id->handle,
		.level = RDMA_OPTION_ID,
		.optname = option,
		.optval = byte ? (uintptr_t)&small : (uintptr_t)&value,
		.optlen = byte ? sizeof(small) : sizeof(value),
	};

	return COMMAND(id, SET_OPTION, in, 0);
}

int id_join(struct id *id, const char *group, uint32_t *membership)
{
	struct rdma_ucm_create_id_resp out = {};
	struct rdma_ucm_join_mcast in = { .response = (uintptr_t)&out, .uid = 1, .id = id->handle };
	int error;

	in.addr_size = parse(group, 0, &in.addr);
	error = COMMAND(id, JOIN_MCAST, in, sizeof(out));
	*membership = out.id;
	return error;
}

int id_leave(struct id *id, uint32_t membership)
{
	struct rdma_ucm_destroy_id_resp out;
	struct rdma_ucm_destroy_id in = { .response = (uintptr_t)&out, .id = membership };

	return COMMAND(id, LEAVE_MCAST, in, sizeof(out));
}

int id_qp_attr(struct id *id, int state, struct ib_uverbs_qp_attr *attr)
{
	struct rdma_ucm_init_qp_attr in = {
		.response = (uintptr_t)attr,
		.id = id->handle,
		.qp_state = state,
	};

	memset(attr, 0, sizeof(*attr));
	return COMMAND(id, INIT_QP_ATTR, in, sizeof(*attr));
}

int id_query(struct id *id, struct rdma_ucm_query_route_resp *route)
{
	struct rdma_ucm_query in = { .response = (uintptr_t)route, .id = id->handle };

	memset(route, 0, sizeof(*route));
	return COMMAND(id, QUERY_ROUTE, in, sizeof(*route));
}

/* The next event, or NO_EVENT. The end of time-wait comes by chance, so it is left out. */
struct rdma_ucm_event_resp id_event(struct id *id, int seconds)
{
	struct pollfd ready = { .fd = id->fd, .events = POLLIN };
	struct rdma_ucm_event_resp event;
	struct rdma_ucm_get_event in = { .response = (uintptr_t)&event };

	do {
		if (poll(&ready, 1, seconds * 1000) < 1)
			return (struct rdma_ucm_event_resp){ .event = NO_EVENT };
		MUST(COMMAND(id, GET_EVENT, in, sizeof(event)));
	} while (event.event == TIMEWAIT_EXIT);
	return event;
}

struct rdma_ucm_event_resp id_expect(struct id *id, int type)
{
	struct rdma_ucm_event_resp event = id_event(id, PATIENCE_S);

	if ((int)event.event != type)
		errx(1, "waiting for event %d, got %s", type, event_text(&event));
	return event;
}

const char *event_text(const struct rdma_ucm_event_resp *event)
{
	static const char * const names[] = {
		"ADDR_RESOLVED", "ADDR_ERROR", "ROUTE_RESOLVED", "ROUTE_ERROR", "CONNECT_REQUEST",
		"CONNECT_RESPONSE", "CONNECT_ERROR", "UNREACHABLE", "REJECTED", "ESTABLISHED",
		"DISCONNECTED", "DEVICE_REMOVAL", "MULTICAST_JOIN", "MULTICAST_ERROR",
		"ADDR_CHANGE", "TIMEWAIT_EXIT", "nothing",
	};
	static char text[48];

	snprintf(text, sizeof(text), "%s/%d",
		 event->event < COUNT(names) ? names[event->event] : "?", (int)event->status);
	return text;
}
