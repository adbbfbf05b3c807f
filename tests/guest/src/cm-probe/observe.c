// SPDX-License-Identifier: GPL-2.0
/* Prints what a program sees of connections that succeed, and of each way in which one fails. */
#include <arpa/inet.h>
#include <stdarg.h>

#include "probe.h"

static const char *device;
static char topic[64];

static void __attribute__((format(printf, 1, 2))) about(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(topic, sizeof(topic), format, args);
	va_end(args);
}

static void key(const char *what)
{
	printf("cm.%s.%s.%s: ", device, topic, what);
}

static bool show_call(const char *what, int error)
{
	key(what);
	puts(error_name(error));
	return !error;
}

static struct rdma_ucm_event_resp show_event(const char *what, struct id *id, int seconds)
{
	struct rdma_ucm_event_resp event = id_event(id, seconds);
	const struct rdma_ucm_conn_param *conn = &event.param.conn;

	key(what);
	printf("%s", event_text(&event));
	if (data_intact(&event))
		printf(" data %d", data_intact(&event));
	if (data_intact(&event) && conn->private_data[0] == 1)
		printf(" of %u, resources %u depth %u flow %u retries %u/%u srq %u ece %x/%x",
		       conn->private_data_len, conn->responder_resources, conn->initiator_depth,
		       conn->flow_control, conn->retry_count, conn->rnr_retry_count, conn->srq,
		       event.ece.vendor_id, event.ece.attr_mod);
	putchar('\n');
	return event;
}

static void put_address(const struct sockaddr_in6 *address)
{
	const struct sockaddr_in *four = (const void *)address;
	char text[INET6_ADDRSTRLEN] = "";

	if (four->sin_family == AF_INET)
		inet_ntop(AF_INET, &four->sin_addr, text, sizeof(text));
	else if (four->sin_family == AF_INET6)
		inet_ntop(AF_INET6, &address->sin6_addr, text, sizeof(text));
	printf("%u/%s ", four->sin_family, text);
}

static void show_route(const char *what, struct id *id)
{
	struct rdma_ucm_query_route_resp route;
	const struct ib_user_path_rec *path = route.ib_route;
	char gids[2][INET6_ADDRSTRLEN];

	key(what);
	MUST(id_query(id, &route));
	put_address(&route.src_addr);
	put_address(&route.dst_addr);
	printf("guid %llx port %u paths %u ", route.node_guid, route.port_num, route.num_paths);
	printf("%s>%s pkey %x mtu %u rate %u sl %u class %u hops %u life %u\n",
	       inet_ntop(AF_INET6, path->sgid, gids[0], sizeof(gids[0])),
	       inet_ntop(AF_INET6, path->dgid, gids[1], sizeof(gids[1])), path->pkey, path->mtu,
	       path->rate, path->sl, path->traffic_class, path->hop_limit, path->packet_life_time);
}

static void show_qp_attrs(const char *what, struct id *id, const struct id *peer)
{
	struct ib_uverbs_qp_attr init, rtr, rts;

	key(what);
	MUST(id_qp_attr(id, IBV_QPS_INIT, &init));
	MUST(id_qp_attr(id, IBV_QPS_RTR, &rtr));
	MUST(id_qp_attr(id, IBV_QPS_RTS, &rts));
	printf("access %#x port %u mtu %u peer %d atomics %u/%u rnr %u/%u timeout %u retries %u ",
	       init.qp_access_flags, init.port_num, rtr.path_mtu, rtr.dest_qp_num == peer->qp_num,
	       rtr.max_dest_rd_atomic, rts.max_rd_atomic, rtr.min_rnr_timer, rts.rnr_retry,
	       rts.timeout, rts.retry_cnt);
	printf("grh %u gid %u class %u hops %u\n", rtr.ah_attr.is_global,
	       rtr.ah_attr.grh.sgid_index, rtr.ah_attr.grh.traffic_class,
	       rtr.ah_attr.grh.hop_limit);
}

/* Connects, and shows where the request ends up. Returns whether it reached the listener. */
static bool request(struct scene *scene, int data_len, bool expected)
{
	struct rdma_ucm_event_resp event;

	if (!show_call("connect", id_connect(&scene->client, data_len)))
		return false;
	if (!expected) {
		show_event("answer", &scene->client, PATIENCE_S);
		return false;
	}
	event = show_event("request", &scene->listener, PATIENCE_S);
	if (event.event == CONNECT_REQUEST)
		scene->server = id_adopt(&scene->listener, &event);
	return event.event == CONNECT_REQUEST;
}

static void observe_life(const char *name, int port_space, const char *listen_on,
			 const char *source, const char *target)
{
	struct scene scene = scene_new(port_space);
	struct id *client = &scene.client, *server = &scene.server;

	about("life.%s", name);
	scene.listen_on = listen_on;
	scene.source = source;
	scene.target = target;
	scene_listen(&scene);
	if (!iwarp) {
		MUST(id_option(client, RDMA_OPTION_ID_TOS, 0x48));
		MUST(id_option(client, RDMA_OPTION_ID_ACK_TIMEOUT, 11));
	}
	scene_play(&scene, IDLE, ROUTED);
	show_route("client-route", client);
	if (request(&scene, 10, true)) {
		show_route("server-route", server);
		show_call("accept", id_accept(server, 20));
		show_event("reply", client, PATIENCE_S);
		show_qp_attrs("client-qp", client, server);
		show_qp_attrs("server-qp", server, client);
		if (!iwarp)
			show_call("establish", id_establish(client));
		show_event("established", server, PATIENCE_S);
		show_call("server-disconnect", id_disconnect(server));
		show_event("client-end", client, PATIENCE_S);
		show_call("client-disconnect", id_disconnect(client));
		show_event("server-end", server, PATIENCE_S);
	}
	scene_close(&scene);
}

/* A refused length must leave the ID usable, or not, alike on both stacks: hence the second try. */
static void observe_data(int port_space, const char *name, int asked, int accepted, int rejected)
{
	for (int over = 0; over <= !iwarp; over++) {
		struct scene scene = scene_at(port_space, ROUTED);

		about("data.%s.connect-%d", name, asked + over);
		scene_listen(&scene);
		if (!request(&scene, asked + over, true))
			show_call("again", id_connect(&scene.client, 1));
		scene_close(&scene);

		about("data.%s.accept-%d", name, accepted + over);
		scene = scene_at(port_space, REQUESTED);
		if (!show_call("accept", id_accept(&scene.server, accepted + over)))
			show_call("again", id_accept(&scene.server, 1));
		show_event("answer", &scene.client, PATIENCE_S);
		scene_close(&scene);

		about("data.%s.reject-%d", name, rejected + over);
		scene = scene_at(port_space, REQUESTED);
		if (!show_call("reject", id_reject(&scene.server, rejected + over)) &&
		    !show_call("again", id_reject(&scene.server, 1)))
			id_close(&scene.server);
		show_event("answer", &scene.client, PATIENCE_S);
		scene_close(&scene);
	}
}

static void observe_no_listener(int port_space, const char *name)
{
	struct scene scene = scene_at(port_space, ROUTED);

	about("reject.%s.unused-port", name);
	request(&scene, 0, false);
	show_call("again", id_connect(&scene.client, 0));
	scene_close(&scene);

	about("reject.%s.other-address", name);
	scene = scene_at(port_space, ROUTED);
	scene.listen_on = "192.0.2.3";
	scene_listen(&scene);
	request(&scene, 0, false);
	scene_close(&scene);

	about("reject.%s.afonly", name);
	scene = scene_at(port_space, ROUTED);
	scene.listener = id_create(port_space);
	MUST(id_option(&scene.listener, RDMA_OPTION_ID_AFONLY, 1));
	MUST(id_bind(&scene.listener, "::", scene.port));
	MUST(id_listen(&scene.listener, 1));
	request(&scene, 0, false);
	scene_close(&scene);
}

static void observe_destroy(void)
{
	for (enum stage stage = REQUESTED; stage < NR_STAGES; stage++) {
		/* Nothing is due after a close. */
		int wait = stage == CLOSED ? 0 : PATIENCE_S;
		struct scene scene = scene_at(RDMA_PS_TCP, stage);

		about("destroy.%s", stage_names[stage]);
		id_close(&scene.server);
		show_event("client-sees", &scene.client, wait);
		scene_close(&scene);

		/* iw_cm makes a destroy wait for the answer to the request. */
		if (iwarp && stage == REQUESTED)
			continue;
		scene = scene_at(RDMA_PS_TCP, stage);
		id_close(&scene.client);
		/* rdma_ucm passes no event to an ID that has yet to be accepted. */
		show_event("server-sees", &scene.server, stage == REQUESTED ? 0 : wait);
		scene_close(&scene);
	}
}

static void observe_listener_destroy(void)
{
	struct scene scene = scene_at(RDMA_PS_TCP, REQUESTED);

	about("destroy.listener");
	id_close(&scene.listener);
	show_call("accept", id_accept(&scene.server, 1));
	show_event("client-sees", &scene.client, PATIENCE_S);
	scene_close(&scene);
}

static void observe_resolve(const char *name, const char *source, const char *target)
{
	struct id id = id_create(RDMA_PS_TCP);

	about("resolve.%s", name);
	if (show_call("call", id_resolve(&id, source, target, 9, 300)) &&
	    show_event("event", &id, PATIENCE_S).event == ADDR_RESOLVED)
		show_route("route", &id);
	else if (show_call("retry", id_resolve(&id, NULL, local_address, 9, 300)))
		show_event("retry-event", &id, PATIENCE_S);
	id_close(&id);
}

static void observe_binds(void)
{
	static const char * const addresses[] = {
		"192.0.2.1", "192.0.2.3", "0.0.0.0", "127.0.0.1", "::", "2001:db8::1", "192.0.2.77",
	};
	static const char * const modes[] = { "plain", "reuse", "reuse-listening", "afonly" };
	int port = 20000;

	about("bind");
	for (size_t mode = 0; mode < COUNT(modes); mode++) {
		int option = mode == 3 ? RDMA_OPTION_ID_AFONLY : RDMA_OPTION_ID_REUSEADDR;

		for (size_t first = 0; first < COUNT(addresses); first++) {
			char what[64];

			snprintf(what, sizeof(what), "%s.%zu", modes[mode], first);
			key(what);
			for (size_t second = 0; second < COUNT(addresses); second++) {
				struct id a = id_create(RDMA_PS_TCP), b = id_create(RDMA_PS_TCP);

				MUST(id_option(&a, option, mode > 0));
				MUST(id_option(&b, option, mode > 0));
				printf("%s,", error_name(id_bind(&a, addresses[first], ++port)));
				if (mode == 2)
					printf("%s,", error_name(id_listen(&a, 1)));
				printf("%s,", error_name(id_bind(&b, addresses[second], port)));
				printf("%s ", error_name(id_listen(&b, 1)));
				id_close(&a);
				id_close(&b);
			}
			putchar('\n');
		}
	}
}

static void observe_multicast(const char *name, const char *source, const char *group)
{
	struct id id = id_create(RDMA_PS_UDP);
	struct rdma_ucm_event_resp event;
	char gid[INET6_ADDRSTRLEN];
	uint32_t membership;

	about("multicast.%s", name);
	MUST(id_bind(&id, source, 0));
	if (show_call("join", id_join(&id, group, &membership))) {
		event = show_event("event", &id, PATIENCE_S);
		key("group");
		printf("%s qpn %x qkey %x hops %u\n",
		       inet_ntop(AF_INET6, event.param.ud.ah_attr.grh.dgid, gid, sizeof(gid)),
		       event.param.ud.qp_num, event.param.ud.qkey,
		       event.param.ud.ah_attr.grh.hop_limit);
		show_call("leave", id_leave(&id, membership));
	}
	id_close(&id);
}

/* AF_IB names a GID, which on RoCE is the address in IPv6 form. */
static void observe_af_ib(void)
{
	struct scene scene = scene_new(RDMA_PS_TCP);
	const char *gid = "ib:::ffff:192.0.2.1";

	about("af-ib");
	scene.listener = id_create(RDMA_PS_TCP);
	show_call("bind", id_bind(&scene.listener, "ib:::", scene.port));
	show_call("listen", id_listen(&scene.listener, 1));
	show_call("bind-taken", id_bind(&scene.client, "0.0.0.0", scene.port));
	if (show_call("resolve", id_resolve(&scene.client, NULL, gid, scene.port, 2000)))
		show_event("resolved", &scene.client, PATIENCE_S);
	scene_close(&scene);
}

static void observe_removal(void)
{
	struct scene scenes[NR_STAGES], wildcard = scene_new(RDMA_PS_TCP);
	char command[64];

	for (enum stage stage = BOUND; stage < NR_STAGES; stage++)
		scenes[stage] = scene_at(RDMA_PS_TCP, iwarp && stage == REQUESTED ? ROUTED : stage);
	wildcard.listen_on = "0.0.0.0";
	scene_listen(&wildcard);

	/* Removal waits for the verbs objects of this process, so it has to run beside it. */
	snprintf(command, sizeof(command), "rdma link del %s &", device);
	run(command);
	for (enum stage stage = BOUND; stage < NR_STAGES; stage++) {
		struct scene *scene = &scenes[stage];
		struct rdma_ucm_event_resp event;

		/* The end of one side may reach the other before the removal does. */
		do
			event = id_event(&scene->client, PATIENCE_S);
		while (event.event == DISCONNECTED || event.event == REJECTED);
		about("removal.%s", stage_names[stage]);
		key("client-sees");
		puts(event_text(&event));
		if (scene->listener.fd)
			show_event("listener-sees", &scene->listener, PATIENCE_S);
	}
	about("removal.wildcard");
	show_event("listener-sees", &wildcard.listener, 0);
}

/* Waits out the resends, all at once. 192.0.2.99 has a neighbour entry, but nobody is there. */
static void observe_timeouts(void)
{
	struct scene tcp = scene_new(RDMA_PS_TCP), udp = scene_new(RDMA_PS_UDP);
	struct scene ignored = scene_at(RDMA_PS_TCP, CONNECTED);

	tcp.target = "192.0.2.99";
	udp.target = "192.0.2.99";
	scene_play(&tcp, IDLE, ROUTED);
	scene_play(&udp, IDLE, ROUTED);
	MUST(id_connect(&tcp.client, 0));
	MUST(id_connect(&udp.client, 0));
	MUST(id_disconnect(&ignored.client));

	about("timeout");
	show_event("request", &tcp.client, 300);
	show_event("datagram-request", &udp.client, 300);
	show_event("disconnect", &ignored.client, 300);
	show_call("connect-again", id_connect(&tcp.client, 0));
	scene_close(&tcp);
	scene_close(&udp);
	scene_close(&ignored);
}

void observe_all(const char *name)
{
	device = name;
	observe_life("ipv4", RDMA_PS_TCP, "192.0.2.1", NULL, "192.0.2.1");
	observe_life("ipv4-any", RDMA_PS_TCP, "0.0.0.0", "192.0.2.3", "192.0.2.1");
	observe_life("ipv6", RDMA_PS_TCP, "2001:db8::1", NULL, "2001:db8::1");
	observe_life("ipv6-any", RDMA_PS_TCP, "::", "2001:db8::1", "2001:db8::1");
	observe_no_listener(RDMA_PS_TCP, "tcp");
	if (iwarp) {
		observe_data(RDMA_PS_TCP, "tcp", 251, 251, 251);
	} else {
		observe_life("dual-stack", RDMA_PS_TCP, "::", NULL, "192.0.2.1");
		observe_life("link-local", RDMA_PS_TCP, "fe80::ff:fe00:1", NULL, "fe80::ff:fe00:1");
		observe_life("ps-ib", RDMA_PS_IB, "192.0.2.1", NULL, "192.0.2.1");
		observe_no_listener(RDMA_PS_UDP, "udp");
		observe_data(RDMA_PS_TCP, "tcp", 56, 196, 148);
		observe_data(RDMA_PS_UDP, "udp", 180, 136, 136);
		observe_multicast("ipv4", "192.0.2.1", "239.1.1.1");
		observe_multicast("ipv6", "2001:db8::1", "ff0e::1:2");
		observe_multicast("any", "192.0.2.1", "0.0.0.0");
		observe_af_ib();
		observe_binds();
	}
	observe_destroy();
	observe_listener_destroy();
	observe_resolve("no-route", NULL, "198.51.100.1");
	observe_resolve("no-neighbour", NULL, "192.0.2.77");
	observe_resolve("foreign-source", "192.0.2.77", "192.0.2.1");
	observe_resolve("mixed-families", "192.0.2.1", "2001:db8::1");
	observe_resolve("loopback", NULL, "127.0.0.1");
	observe_resolve("zero", "192.0.2.1", "0.0.0.0");
	observe_resolve("all-zero", NULL, "0.0.0.0");
	if (!iwarp)
		observe_timeouts();
	observe_removal();
}
