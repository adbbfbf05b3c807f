// SPDX-License-Identifier: GPL-2.0
/* Makes every call at every stage, on a fresh connection each time, and prints the outcome. */
#include <pthread.h>

#include "probe.h"

enum action {
	BIND, RESOLVE, ROUTE, LISTEN, CONNECT, ACCEPT, ESTABLISH, REJECT, DISCONNECT, NOTIFY, JOIN,
	REUSEADDR, AFONLY, TOS, ACK_TIMEOUT, ATTR_INIT, ATTR_RTR, ATTR_RTS, NR_CALLS
};

static const char * const call_names[NR_CALLS] = {
	"bind", "resolve", "route", "listen", "connect", "accept", "establish", "reject",
	"disconnect", "notify", "join", "reuseaddr", "afonly", "tos", "ack-timeout", "attr-init",
	"attr-rtr", "attr-rts",
};

enum role { CLIENT, SERVER, LISTENER };

static int call_make(struct id *id, enum action call, struct ib_uverbs_qp_attr *attr)
{
	uint32_t membership;

	switch (call) {
	case BIND:
		return id_bind(id, local_address, 0);
	case RESOLVE:
		return id_resolve(id, NULL, local_address, 9, PATIENCE_S * 1000);
	case ROUTE:
		return id_route(id);
	case LISTEN:
		return id_listen(id, 1);
	case CONNECT:
		return id_connect(id, 0);
	case ACCEPT:
		return id_accept(id, 0);
	case ESTABLISH:
		return id_establish(id);
	case REJECT:
		return id_reject(id, 0);
	case DISCONNECT:
		return id_disconnect(id);
	case NOTIFY:
		return id_notify(id, IBV_EVENT_COMM_EST);
	case JOIN:
		return id_join(id, "239.1.1.1", &membership);
	case REUSEADDR:
		return id_option(id, RDMA_OPTION_ID_REUSEADDR, 1);
	case AFONLY:
		return id_option(id, RDMA_OPTION_ID_AFONLY, 1);
	case TOS:
		return id_option(id, RDMA_OPTION_ID_TOS, 0x20);
	case ACK_TIMEOUT:
		return id_option(id, RDMA_OPTION_ID_ACK_TIMEOUT, 9);
	default:
		return id_qp_attr(id, IBV_QPS_INIT + call - ATTR_INIT, attr);
	}
}

static void *close_scene(void *scene)
{
	scene_close(scene);
	free(scene);
	return NULL;
}

/*
 * After some calls out of order, the stock ib_cm leaves a message resending, and a destroy waits a
 * minute for it. So each scene is closed by a thread of its own.
 */
static void close_aside(struct scene *scene)
{
	struct scene *copy = malloc(sizeof(*copy));
	pthread_t thread;

	MUST(copy ? 0 : ENOMEM);
	*copy = *scene;
	*scene = (struct scene){};
	MUST(pthread_create(&thread, NULL, close_scene, copy));
	pthread_detach(thread);
}

static void observe_stage(const char *prefix, int port_space, enum role role, enum stage stage)
{
	static const char * const role_names[] = { "client", "server", "listener" };
	struct scene scene = {};

	for (enum action call = 0; call < NR_CALLS; call++) {
		struct id *ids[] = { &scene.client, &scene.server, &scene.listener };
		struct ib_uverbs_qp_attr attr = {};
		int error;

		/*
		 * While its request is pending, the stock iw_cm holds a disconnect for ever, and
		 * after an accept or a reject the ID's destruction crashes the kernel.
		 */
		if (iwarp && stage == REQUESTED && role == CLIENT && call >= ACCEPT &&
		    call <= DISCONNECT)
			continue;
		if (!scene.client.fd) {
			scene = scene_at(port_space, stage);
			if (role == LISTENER)
				scene_listen(&scene);
		}
		error = call_make(ids[role], call, &attr);
		printf("%s.%s.%s.%s: %s", prefix, role_names[role], stage_names[stage],
		       call_names[call], error_name(error));
		if (!error && call >= ATTR_INIT)
			printf(" mask %#x", attr.qp_attr_mask);
		if (!error && (call == RESOLVE || call == ROUTE || call == CONNECT ||
			       call == JOIN)) {
			struct rdma_ucm_event_resp event = id_event(ids[role], PATIENCE_S);

			printf(" %s", event_text(&event));
		}
		putchar('\n');
		/* Options and queries leave the stage as it was. */
		if (call < REUSEADDR)
			close_aside(&scene);
	}
	close_aside(&scene);
}

void observe_call_order(const char *device)
{
	char prefix[64];

	snprintf(prefix, sizeof(prefix), "cm.%s.order.tcp", device);
	observe_stage(prefix, RDMA_PS_TCP, LISTENER, IDLE);
	for (enum stage stage = IDLE; stage < NR_STAGES; stage++) {
		/* On iWARP a connection is complete once it is accepted. */
		if (iwarp && stage == ACCEPTED)
			continue;
		observe_stage(prefix, RDMA_PS_TCP, CLIENT, stage);
		if (stage >= REQUESTED)
			observe_stage(prefix, RDMA_PS_TCP, SERVER, stage);
	}
	if (iwarp)
		return;
	snprintf(prefix, sizeof(prefix), "cm.%s.order.udp", device);
	for (enum stage stage = IDLE; stage <= REQUESTED; stage++)
		observe_stage(prefix, RDMA_PS_UDP, CLIENT, stage);
	observe_stage(prefix, RDMA_PS_UDP, SERVER, REQUESTED);
}
