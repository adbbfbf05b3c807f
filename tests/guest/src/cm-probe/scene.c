// SPDX-License-Identifier: GPL-2.0
/* Brings a listener, a client and its server to a chosen stage of a connection's life. */
#include "probe.h"

const char *const stage_names[NR_STAGES] = {
	"idle", "bound", "resolved", "routed", "requested", "accepted", "connected", "closed",
};

const char *local_address = "192.0.2.1";

/* No port is used twice, since iWARP's stay in TCP's time-wait. */
struct scene scene_new(int port_space)
{
	static int port = 10000;

	return (struct scene){
		.port_space = port_space,
		.listen_on = local_address,
		.source = local_address,
		.target = local_address,
		.port = ++port,
		.client = id_create(port_space),
	};
}

void scene_listen(struct scene *scene)
{
	scene->listener = id_create(scene->port_space);
	MUST(id_bind(&scene->listener, scene->listen_on, scene->port));
	MUST(id_listen(&scene->listener, 8));
}

static void scene_step(struct scene *scene, enum stage to)
{
	struct id *client = &scene->client, *server = &scene->server;
	struct rdma_ucm_event_resp request;

	switch (to) {
	case BOUND:
		if (scene->source)
			MUST(id_bind(client, scene->source, 0));
		break;
	case RESOLVED:
		MUST(id_resolve(client, NULL, scene->target, scene->port, PATIENCE_S * 1000));
		id_expect(client, ADDR_RESOLVED);
		break;
	case ROUTED:
		MUST(id_route(client));
		id_expect(client, ROUTE_RESOLVED);
		break;
	case REQUESTED:
		if (!scene->listener.fd)
			scene_listen(scene);
		MUST(id_connect(client, 4));
		request = id_expect(&scene->listener, CONNECT_REQUEST);
		*server = id_adopt(&scene->listener, &request);
		break;
	case ACCEPTED:
		MUST(id_accept(server, 4));
		id_expect(client, iwarp ? ESTABLISHED : CONNECT_RESPONSE);
		if (iwarp)
			id_expect(server, ESTABLISHED);
		break;
	case CONNECTED:
		if (iwarp)
			break;
		MUST(id_establish(client));
		id_expect(server, ESTABLISHED);
		break;
	case CLOSED:
		MUST(id_disconnect(client));
		id_expect(server, DISCONNECTED);
		MUST(id_disconnect(server));
		id_expect(client, DISCONNECTED);
		break;
	default:
		break;
	}
}

void scene_play(struct scene *scene, enum stage from, enum stage to)
{
	while (from < to)
		scene_step(scene, ++from);
}

struct scene scene_at(int port_space, enum stage stage)
{
	struct scene scene = scene_new(port_space);

	scene_play(&scene, IDLE, stage);
	return scene;
}

void scene_close(struct scene *scene)
{
	id_close(&scene->server);
	id_close(&scene->client);
	id_close(&scene->listener);
}

void run(const char *command)
{
	fflush(stdout);
	if (system(command))
		errx(1, "failed: %s", command);
}
