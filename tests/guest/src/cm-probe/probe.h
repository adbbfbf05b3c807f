/* SPDX-License-Identifier: GPL-2.0 */
/*
 * cm-probe drives rdma_cm through rdma_ucm's own commands, so that no library answers in the
 * kernel's place. Calls return 0 or an errno; what merely sets a scene dies if it fails.
 */
#ifndef CM_PROBE_H
#define CM_PROBE_H

#include <err.h>
#include <errno.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <infiniband/verbs.h>
#include <rdma/rdma_user_cm.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define MUST(call) must(call, #call, __FILE__, __LINE__)
/* How long to wait for an event that is due at once. */
#define PATIENCE_S 15

/* The kernel's numbers for the events that the scenes wait for. */
enum {
	ADDR_RESOLVED = 0,
	ROUTE_RESOLVED = 2,
	CONNECT_REQUEST = 4,
	CONNECT_RESPONSE = 5,
	UNREACHABLE = 7,
	REJECTED = 8,
	ESTABLISHED = 9,
	DISCONNECTED = 10,
	TIMEWAIT_EXIT = 15,
	NO_EVENT = 16,
};

/* Each ID has an event channel to itself. */
struct id {
	int fd;
	uint32_t handle;
	uint32_t qp_num;
	struct ibv_qp *qp;
};

/* How far a scene has come. Up to ROUTED there is only a client. */
enum stage { IDLE, BOUND, RESOLVED, ROUTED, REQUESTED, ACCEPTED, CONNECTED, CLOSED, NR_STAGES };

struct scene {
	int port_space;
	const char *listen_on, *source, *target;
	int port;
	struct id listener, client, server;
};

/* ucma.c */
extern bool iwarp;
void must(int error, const char *what, const char *file, int line);
void use_device(const char *name);
const char *error_name(int error);
struct id id_create(int port_space);
struct id id_adopt(const struct id *listener, const struct rdma_ucm_event_resp *request);
void id_close(struct id *id);
int id_bind(struct id *id, const char *address, int port);
int id_resolve(struct id *id, const char *source, const char *target, int port, int timeout_ms);
int id_route(struct id *id);
int id_listen(struct id *id, int backlog);
int id_connect(struct id *id, int data_len);
int id_accept(struct id *id, int data_len);
int id_establish(struct id *id);
int id_reject(struct id *id, int data_len);
int id_disconnect(struct id *id);
int id_notify(struct id *id, int event);
int id_option(struct id *id, int option, int value);
int id_join(struct id *id, const char *group, uint32_t *membership);
int id_leave(struct id *id, uint32_t membership);
int id_qp_attr(struct id *id, int state, struct ib_uverbs_qp_attr *attr);
int id_query(struct id *id, struct rdma_ucm_query_route_resp *route);
struct rdma_ucm_event_resp id_event(struct id *id, int seconds);
struct rdma_ucm_event_resp id_expect(struct id *id, int type);
int data_intact(const struct rdma_ucm_event_resp *event);
const char *event_text(const struct rdma_ucm_event_resp *event);

/* scene.c */
extern const char *const stage_names[NR_STAGES];
extern const char *local_address;
struct scene scene_new(int port_space);
void scene_listen(struct scene *scene);
void scene_play(struct scene *scene, enum stage from, enum stage to);
struct scene scene_at(int port_space, enum stage stage);
void scene_close(struct scene *scene);
void run(const char *command);

/* observe.c and order.c print what happens; cases.c asserts what should. */
void observe_all(const char *device);
void observe_call_order(const char *device);
int case_run(int argc, char **argv);

#endif
