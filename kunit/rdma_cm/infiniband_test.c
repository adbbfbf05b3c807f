// SPDX-License-Identifier: GPL-2.0
/* IDs on InfiniBand ports, through the real SA client, ib_cm and MAD layer. */
#include <linux/delay.h>
#include <linux/if_infiniband.h>

#include "rdma_cm/rig.h"

#define SERVICE 7471
#define EXPECT_EVENT(end, type, status) rig_expect(test, end, RDMA_CM_EVENT_##type, status)

static struct rig_end *listener_on(struct kunit *test, struct rig *rig, u32 port,
				   enum ib_qp_type qp_type)
{
	struct rig_end *end = rig_end(test, RDMA_PS_IB, qp_type);
	union cma_addr addr = rig_addr(rig, port, SERVICE);

	KUNIT_ASSERT_EQ(test, rdma_bind_addr(end->id, &addr.sa), 0);
	KUNIT_ASSERT_EQ(test, rdma_listen(end->id, 0), 0);
	return end;
}

/* An ID on port 1 that knows the address of @port. */
static struct rig_end *resolved_to(struct kunit *test, struct rig *rig, u32 port,
				   enum ib_qp_type qp_type)
{
	struct rig_end *end = rig_end(test, RDMA_PS_IB, qp_type);
	union cma_addr peer = rig_addr(rig, port, SERVICE);

	KUNIT_ASSERT_EQ(test, rdma_resolve_addr(end->id, NULL, &peer.sa, 1000), 0);
	EXPECT_EVENT(end, ADDR_RESOLVED, 0);
	KUNIT_ASSERT_EQ(test, end->id->port_num, 1);
	return end;
}

static struct rig_end *routed_to(struct kunit *test, struct rig *rig, u32 port,
				 enum ib_qp_type qp_type)
{
	struct rig_end *end = resolved_to(test, rig, port, qp_type);

	KUNIT_ASSERT_EQ(test, rdma_resolve_route(end->id, 60000), 0);
	EXPECT_EVENT(end, ROUTE_RESOLVED, 0);
	return end;
}

static struct rig_end *ask(struct kunit *test, struct rig *rig, u32 port, enum ib_qp_type qp_type)
{
	static atomic_t qp_num;
	struct rdma_conn_param param = { .qp_num = 0x1000 + atomic_inc_return(&qp_num) };
	struct rig_end *end = routed_to(test, rig, port, qp_type);

	KUNIT_ASSERT_EQ(test, rdma_connect(end->id, &param), 0);
	return end;
}

static int accept_with(struct rig_end *end, struct rdma_conn_param *param, struct rdma_ucm_ece ece)
{
	int err;

	rdma_lock_handler(end->id);
	err = rdma_accept_ece(end->id, param, &ece);
	rdma_unlock_handler(end->id);
	return err;
}

KUNIT_DEFINE_ACTION_WRAPPER(free_cq, ib_free_cq, struct ib_cq *);
KUNIT_DEFINE_ACTION_WRAPPER(free_pd, ib_dealloc_pd, struct ib_pd *);
KUNIT_DEFINE_ACTION_WRAPPER(free_end, rig_destroy, struct rig_end *);

static int create_qp(struct kunit *test, struct rig_end *end, u32 depth)
{
	struct ib_qp_init_attr init = { .qp_type = end->id->qp_type, .cap.max_send_wr = depth };
	struct ib_pd *pd = ib_alloc_pd(end->id->device, 0);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pd);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_pd, pd), 0);
	init.send_cq = ib_alloc_cq(end->id->device, NULL, 4, 0, IB_POLL_DIRECT);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, init.send_cq);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_cq, init.send_cq), 0);
	init.recv_cq = init.send_cq;
	/* The QP has to go before these two. */
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, free_end, end), 0);
	return rdma_create_qp(end->id, pd, &init);
}

static struct ib_qp_attr query_qp(struct kunit *test, struct rig_end *end)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	KUNIT_ASSERT_EQ(test, ib_query_qp(end->id->qp, &attr, IB_QP_STATE, &init), 0);
	return attr;
}

static void a_connection_lives_and_ends(struct kunit *test)
{
	/* The first two bytes must not look like an IP header. */
	struct rdma_conn_param param = { "\0\0hello", 8, .initiator_depth = 3, .retry_count = 9 };
	struct rdma_ucm_ece ece = { .vendor_id = 0x15b3, .attr_mod = 1 };
	struct rig *rig = rig_create(test, NULL);
	struct rig_end *server = rig_child(test, listener_on(test, rig, 2, IB_QPT_RC));
	struct rig_end *client = routed_to(test, rig, 2, IB_QPT_RC);
	union cma_addr asked = rig_addr(rig, 2, SERVICE);
	struct rdma_cm_event *event;

	KUNIT_ASSERT_EQ(test, create_qp(test, client, 1), 0);
	KUNIT_EXPECT_EQ(test, query_qp(test, client).qp_state, IB_QPS_INIT);
	KUNIT_ASSERT_EQ(test, rdma_connect_ece(client->id, &param, &ece), 0);

	event = EXPECT_EVENT(server, CONNECT_REQUEST, 0);
	KUNIT_EXPECT_EQ(test, event->param.conn.private_data_len, 92);
	KUNIT_EXPECT_STREQ(test, (const char *)event->param.conn.private_data + 2, "hello");
	KUNIT_EXPECT_EQ(test, event->param.conn.qp_num, client->id->qp->qp_num);
	KUNIT_EXPECT_EQ(test, event->param.conn.responder_resources, 3);
	KUNIT_EXPECT_EQ(test, event->param.conn.retry_count, 7);
	KUNIT_EXPECT_MEMEQ(test, &event->ece, &ece, sizeof(ece));
	KUNIT_EXPECT_EQ(test, server->id->port_num, 2);
	KUNIT_EXPECT_MEMEQ(test, &server->id->route.addr.src_addr, &asked, sizeof(asked));

	KUNIT_ASSERT_EQ(test, create_qp(test, server, 1), 0);
	param = (struct rdma_conn_param){ "welcome", 8 };
	ece.attr_mod = 2;
	KUNIT_ASSERT_EQ(test, accept_with(server, &param, ece), 0);
	event = EXPECT_EVENT(client, ESTABLISHED, 0);
	KUNIT_EXPECT_STREQ(test, (const char *)event->param.conn.private_data, "welcome");
	KUNIT_EXPECT_MEMEQ(test, &event->ece, &ece, sizeof(ece));
	EXPECT_EVENT(server, ESTABLISHED, 0);
	KUNIT_EXPECT_EQ(test, query_qp(test, client).qp_state, IB_QPS_RTS);
	KUNIT_EXPECT_EQ(test, query_qp(test, client).dest_qp_num, server->id->qp->qp_num);
	KUNIT_EXPECT_EQ(test, query_qp(test, server).qp_state, IB_QPS_RTS);

	KUNIT_EXPECT_EQ(test, rdma_disconnect(client->id), 0);
	EXPECT_EVENT(server, DISCONNECTED, 0);
	KUNIT_EXPECT_EQ(test, rdma_disconnect(server->id), 0);
	EXPECT_EVENT(client, DISCONNECTED, 0);
	KUNIT_EXPECT_EQ(test, rdma_disconnect(client->id), 0);
	KUNIT_EXPECT_EQ(test, query_qp(test, client).qp_state, IB_QPS_ERR);
	KUNIT_EXPECT_EQ(test, query_qp(test, server).qp_state, IB_QPS_ERR);
	EXPECT_EVENT(client, TIMEWAIT_EXIT, 0);
}

static void options_reach_the_qp_attributes(struct kunit *test)
{
	struct rig *rig = rig_create(test, NULL);
	struct rig_end *server = rig_child(test, listener_on(test, rig, 2, IB_QPT_RC));
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTR };
	int mask;

	ask(test, rig, 2, IB_QPT_RC);
	EXPECT_EVENT(server, CONNECT_REQUEST, 0);
	KUNIT_EXPECT_EQ(test, rdma_set_min_rnr_timer(server->id, 32), -EINVAL);
	KUNIT_EXPECT_EQ(test, rdma_set_min_rnr_timer(server->id, 31), 0);
	KUNIT_EXPECT_EQ(test, rdma_set_ack_timeout(server->id, 11), 0);
	KUNIT_ASSERT_EQ(test, rdma_init_qp_attr(server->id, &attr, &mask), 0);
	KUNIT_EXPECT_EQ(test, attr.min_rnr_timer, 31);
	KUNIT_EXPECT_EQ(test, attr.path_mtu, IB_MTU_1024);
	attr.qp_state = IB_QPS_RTS;
	KUNIT_ASSERT_EQ(test, rdma_init_qp_attr(server->id, &attr, &mask), 0);
	KUNIT_EXPECT_EQ(test, attr.timeout, 11);
}

static void a_datagram_service_is_looked_up(struct kunit *test)
{
	struct rdma_conn_param param = { .qp_num = 0x77 };
	struct rig *rig = rig_create(test, NULL);
	struct rig_end *listener = listener_on(test, rig, 0, IB_QPT_UD);
	struct rig_end *server = rig_child(test, listener);
	struct rig_end *client = ask(test, rig, 2, IB_QPT_UD);
	struct rdma_ud_param *ud = &EXPECT_EVENT(server, CONNECT_REQUEST, 0)->param.ud;

	KUNIT_EXPECT_EQ(test, ud->private_data_len, 216);
	KUNIT_ASSERT_EQ(test, accept_with(server, &param, (struct rdma_ucm_ece){}), 0);
	ud = &EXPECT_EVENT(client, ESTABLISHED, 0)->param.ud;
	KUNIT_EXPECT_EQ(test, ud->qp_num, 0x77);
	KUNIT_EXPECT_EQ(test, ud->qkey, 0x01234567);
	KUNIT_EXPECT_EQ(test, rdma_ah_get_dlid(&ud->ah_attr), 0x12);

	server = rig_child(test, listener);
	client = ask(test, rig, 2, IB_QPT_UD);
	EXPECT_EVENT(server, CONNECT_REQUEST, 0);
	KUNIT_EXPECT_EQ(test, rdma_reject(server->id, NULL, 0, IB_CM_REJ_CONSUMER_DEFINED), 0);
	EXPECT_EVENT(client, UNREACHABLE, IB_SIDR_REJECT);
}

static void a_request_must_fit_its_listener(struct kunit *test)
{
	struct rig *rig = rig_create(test, NULL);
	struct rig_end *server;

	EXPECT_EVENT(ask(test, rig, 2, IB_QPT_RC), REJECTED, IB_CM_REJ_INVALID_SERVICE_ID);
	server = rig_child(test, listener_on(test, rig, 2, IB_QPT_RC));
	EXPECT_EVENT(ask(test, rig, 1, IB_QPT_RC), REJECTED, IB_CM_REJ_CONSUMER_DEFINED);
	EXPECT_EVENT(ask(test, rig, 2, IB_QPT_UC), REJECTED, IB_CM_REJ_CONSUMER_DEFINED);
	KUNIT_EXPECT_EQ(test, atomic_read(&server->count), 0);
}

static void a_withdrawn_request_cannot_be_answered(struct kunit *test)
{
	struct rdma_conn_param param = { .qp_num = 0x77 };
	struct rig *rig = rig_create(test, NULL);
	struct rig_end *server = rig_child(test, listener_on(test, rig, 2, IB_QPT_RC));
	struct rig_end *client = ask(test, rig, 2, IB_QPT_RC);

	EXPECT_EVENT(server, CONNECT_REQUEST, 0);
	rig_destroy(client);
	EXPECT_EVENT(server, REJECTED, IB_CM_REJ_TIMEOUT);
	KUNIT_EXPECT_EQ(test, rdma_reject(server->id, NULL, 0, IB_CM_REJ_CONSUMER_DEFINED),
			-EINVAL);
	KUNIT_EXPECT_EQ(test, accept_with(server, &param, (struct rdma_ucm_ece){}), -EINVAL);
}

static void a_route_can_be_asked_for_again(struct kunit *test)
{
	struct rig *rig = rig_create(test, NULL);
	struct rig_end *end = resolved_to(test, rig, 2, IB_QPT_RC);
	const u8 *asked = rig->last_query + 56;

	rig->sa = RIG_SA_HAS_NO_PATH;
	KUNIT_ASSERT_EQ(test, rdma_resolve_route(end->id, 60000), 0);
	EXPECT_EVENT(end, ROUTE_ERROR, -EINVAL);
	KUNIT_EXPECT_EQ(test, get_unaligned_be64(asked), 0x013f0000 + SERVICE);
	KUNIT_EXPECT_MEMEQ(test, asked + 8, &rig->fake->port[2].gids[0], 16);
	KUNIT_EXPECT_MEMEQ(test, asked + 24, &rig->fake->port[1].gids[0], 16);

	rig->sa = RIG_SA_IS_SILENT;
	KUNIT_ASSERT_EQ(test, rdma_resolve_route(end->id, 10), 0);
	EXPECT_EVENT(end, ROUTE_ERROR, -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, end->id->route.num_pri_alt_paths, 0);

	rig->sa = RIG_SA_ANSWERS;
	KUNIT_ASSERT_EQ(test, rdma_resolve_route(end->id, 60000), 0);
	EXPECT_EVENT(end, ROUTE_RESOLVED, 0);
	KUNIT_ASSERT_EQ(test, end->id->route.num_pri_alt_paths, 1);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(sa_path_get_dlid(end->id->route.path_rec)), 0x12);
}

static void no_event_follows_a_destroy_during_a_query(struct kunit *test)
{
	struct rig *rig = rig_create(test, NULL);
	struct rig_end *end = resolved_to(test, rig, 2, IB_QPT_RC);

	rig->sa = RIG_SA_IS_SILENT;
	KUNIT_ASSERT_EQ(test, rdma_resolve_route(end->id, 600000), 0);
	rig_destroy(end);
	fake_device_unregister(rig->fake);
	KUNIT_EXPECT_EQ(test, atomic_read(&end->count), end->taken);
}

static void a_slow_owner_delays_no_other(struct kunit *test)
{
	struct completion *hold = kunit_kzalloc(test, sizeof(*hold), GFP_KERNEL);
	struct rig *rig = rig_create(test, NULL);
	struct rig_end *slow = rig_end(test, RDMA_PS_IB, IB_QPT_RC);
	union cma_addr peer = rig_addr(rig, 2, SERVICE);

	KUNIT_ASSERT_NOT_NULL(test, hold);
	init_completion(hold);
	slow->hold = hold;
	KUNIT_ASSERT_EQ(test, rdma_resolve_addr(slow->id, NULL, &peer.sa, 1000), 0);
	EXPECT_EVENT(slow, ADDR_RESOLVED, 0);
	KUNIT_EXPECT_EQ(test, rdma_resolve_route(slow->id, 60000), 0);

	routed_to(test, rig, 2, IB_QPT_RC);
	KUNIT_EXPECT_EQ(test, atomic_read(&slow->count), 1);
	complete_all(hold);
	EXPECT_EVENT(slow, ROUTE_RESOLVED, 0);
}

static void a_program_is_answered_in_its_call_unless_its_id_is_locked(struct kunit *test)
{
	struct rig *rig = rig_create(test, NULL);
	struct rig_end *idle = rig_user_end(test, IB_QPT_RC);
	struct rig_end *locked = rig_user_end(test, IB_QPT_RC);
	union cma_addr peer = rig_addr(rig, 2, SERVICE);

	KUNIT_ASSERT_EQ(test, rdma_resolve_addr(idle->id, NULL, &peer.sa, 1000), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&idle->count), 1);
	EXPECT_EVENT(idle, ADDR_RESOLVED, 0);

	rdma_lock_handler(locked->id);
	KUNIT_EXPECT_EQ(test, rdma_resolve_addr(locked->id, NULL, &peer.sa, 1000), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&locked->count), 0);
	rdma_unlock_handler(locked->id);
	EXPECT_EVENT(locked, ADDR_RESOLVED, 0);
}

static void a_wildcard_listener_follows_the_devices(struct kunit *test)
{
	struct rig_end *listener = listener_on(test, NULL, 0, IB_QPT_RC);

	for (int round = 0; round < 2; round++) {
		struct rig *rig = rig_create(test, NULL);
		struct rig_end *server = rig_child(test, listener);
		struct rig_end *client = ask(test, rig, 2, IB_QPT_RC);
		struct rig_end *bound = resolved_to(test, rig, 2, IB_QPT_RC);

		EXPECT_EVENT(server, CONNECT_REQUEST, 0);
		KUNIT_EXPECT_PTR_EQ(test, server->id->device, &rig->fake->ibdev);
		KUNIT_EXPECT_EQ(test,
				rdma_restrack_count(&rig->fake->ibdev, RDMA_RESTRACK_CM_ID, false),
				4);
		rig_destroy(server);
		EXPECT_EVENT(client, REJECTED, IB_CM_REJ_CONSUMER_DEFINED);

		client->give_up = BIT(RDMA_CM_EVENT_DEVICE_REMOVAL);
		bound->give_up = BIT(RDMA_CM_EVENT_DEVICE_REMOVAL);
		fake_device_unregister(rig->fake);
		EXPECT_EVENT(client, DEVICE_REMOVAL, 0);
		EXPECT_EVENT(bound, DEVICE_REMOVAL, 0);
	}
	KUNIT_EXPECT_EQ(test, atomic_read(&listener->count), 0);
}

static void a_removal_first_fails_what_a_kernel_owner_waits_for(struct kunit *test)
{
	struct rig *rig = rig_create(test, NULL);
	struct rig_end *server = rig_child(test, listener_on(test, NULL, 0, IB_QPT_RC));
	struct rig_end *connecting = ask(test, rig, 2, IB_QPT_RC);
	struct rig_end *routing = resolved_to(test, rig, 2, IB_QPT_RC);
	struct rig_end *quitter = resolved_to(test, rig, 2, IB_QPT_RC);
	struct rig_end *program = rig_user_end(test, IB_QPT_RC);
	union cma_addr peer = rig_addr(rig, 2, SERVICE);

	EXPECT_EVENT(server, CONNECT_REQUEST, 0);
	KUNIT_ASSERT_EQ(test, rdma_resolve_addr(program->id, NULL, &peer.sa, 1000), 0);
	EXPECT_EVENT(program, ADDR_RESOLVED, 0);
	rig->sa = RIG_SA_IS_SILENT;
	/* The path that the first was given answers its like for a moment. */
	msleep(100);
	KUNIT_ASSERT_EQ(test, rdma_resolve_route(routing->id, 600000), 0);
	KUNIT_ASSERT_EQ(test, rdma_resolve_route(quitter->id, 600000), 0);
	KUNIT_ASSERT_EQ(test, rdma_resolve_route(program->id, 600000), 0);

	server->give_up = BIT(RDMA_CM_EVENT_DEVICE_REMOVAL);
	connecting->give_up = BIT(RDMA_CM_EVENT_DEVICE_REMOVAL);
	routing->give_up = BIT(RDMA_CM_EVENT_DEVICE_REMOVAL);
	program->give_up = BIT(RDMA_CM_EVENT_DEVICE_REMOVAL);
	quitter->give_up = BIT(RDMA_CM_EVENT_DEVICE_REMOVAL) | BIT(RDMA_CM_EVENT_ROUTE_ERROR);
	fake_device_unregister(rig->fake);

	EXPECT_EVENT(connecting, CONNECT_ERROR, -ENODEV);
	EXPECT_EVENT(connecting, DEVICE_REMOVAL, 0);
	EXPECT_EVENT(routing, ROUTE_ERROR, -ENODEV);
	EXPECT_EVENT(routing, DEVICE_REMOVAL, 0);
	EXPECT_EVENT(quitter, ROUTE_ERROR, -ENODEV);
	KUNIT_EXPECT_EQ(test, atomic_read(&quitter->count), quitter->taken);
	EXPECT_EVENT(program, DEVICE_REMOVAL, 0);
}

static void a_call_that_a_removal_overtakes_fails_unless_it_has_had_its_outcome(struct kunit *test)
{
	struct rig *rig = rig_create(test, NULL);
	struct rig_end *end = resolved_to(test, rig, 2, IB_QPT_RC);
	struct cma_id *id = to_cma(end->id);
	u32 answered = cma_promise_begin(id), open;

	KUNIT_ASSERT_EQ(test, rdma_resolve_route(end->id, 60000), 0);
	EXPECT_EVENT(end, ROUTE_RESOLVED, 0);
	open = cma_promise_begin(id);
	KUNIT_EXPECT_EQ(test, cma_step(id, CMA_REMOVE_DEVICE), 0);
	KUNIT_EXPECT_EQ(test, cma_promise_end(id, answered, 0, RDMA_CM_EVENT_ROUTE_ERROR), 0);
	KUNIT_EXPECT_EQ(test, cma_promise_end(id, open, 0, RDMA_CM_EVENT_ROUTE_ERROR), -ENODEV);
	KUNIT_EXPECT_EQ(test, id->owed, CMA_OWES_NOTHING);
}

/* A ULP that is told of a removal before rdma_cm is. */
static struct {
	struct rig_end *connecting, *requesting;
	int connected;
} late;

static void late_remove(struct ib_device *ibdev, void *data)
{
	struct rdma_conn_param param = { .qp_num = 0x2000 };
	struct cma_id *id;

	if (!late.connecting || late.connecting->id->device != ibdev)
		return;
	late.connected = rdma_connect(late.connecting->id, &param);
	late.connecting = NULL;

	/* This stands for another host, whose device is not leaving. */
	id = to_cma(late.requesting->id);
	rdma_lock_handler(&id->pub);
	if (!cma_step(id, CMA_CONNECT))
		id->cm->connect(id, &param);
	rdma_unlock_handler(&id->pub);
	wait_event_timeout(late.requesting->wait,
			   atomic_read(&late.requesting->count) > late.requesting->taken,
			   RIG_PATIENCE);
}

static void a_device_that_is_leaving_takes_no_new_connection(struct kunit *test)
{
	struct ib_client client = { .name = "late", .remove = late_remove };
	struct rig *rig = rig_create(test, NULL);
	struct rig_end *server = rig_child(test, listener_on(test, NULL, 0, IB_QPT_RC));

	late.connecting = routed_to(test, rig, 2, IB_QPT_RC);
	late.requesting = routed_to(test, rig, 2, IB_QPT_RC);
	late.connecting->give_up = BIT(RDMA_CM_EVENT_DEVICE_REMOVAL);
	late.requesting->give_up = BIT(RDMA_CM_EVENT_DEVICE_REMOVAL);
	server->give_up = BIT(RDMA_CM_EVENT_CONNECT_REQUEST);
	KUNIT_ASSERT_EQ(test, ib_register_client(&client), 0);
	fake_device_unregister(rig->fake);
	ib_unregister_client(&client);

	KUNIT_EXPECT_EQ(test, late.connected, -ENODEV);
	EXPECT_EVENT(late.requesting, REJECTED, IB_CM_REJ_CONSUMER_DEFINED);
	KUNIT_EXPECT_EQ(test, atomic_read(&server->count), 0);
}

static int create_no_qp(struct ib_qp *qp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	return -ENOMEM;
}

static void a_drivers_lack_of_memory_reaches_the_owner(struct kunit *test)
{
	struct rig *rig = rig_create(test, NULL);
	struct rig_end *end = resolved_to(test, rig, 2, IB_QPT_RC);
	struct ib_device *ibdev = &rig->fake->ibdev;
	typeof(ibdev->ops.create_qp) create = ibdev->ops.create_qp;

	ibdev->ops.create_qp = create_no_qp;
	KUNIT_EXPECT_EQ(test, create_qp(test, end, 2), -ENOMEM);
	ibdev->ops.create_qp = create;
	KUNIT_EXPECT_EQ(test, create_qp(test, end, 1), 0);
}

/* What stands in for IPoIB: an interface on port 2, and the client that knows of it. */
static struct net_device *ipoib_ndev;

static struct net_device *ipoib_lookup(struct ib_device *ibdev, u32 port, u16 pkey,
				       const union ib_gid *gid, const struct sockaddr *addr,
				       void *data)
{
	if (port != 2 || pkey != 0xffff || memcmp(gid, ipoib_ndev->dev_addr + 4, sizeof(*gid)))
		return NULL;
	dev_hold(ipoib_ndev);
	return ipoib_ndev;
}

static struct ib_client ipoib_client = { .name = "ipoib", .get_net_dev_by_params = ipoib_lookup };

static netdev_tx_t ipoib_drop(struct sk_buff *skb, struct net_device *ndev)
{
	dev_kfree_skb(skb);
	return NETDEV_TX_OK;
}

static void ipoib_setup(struct net_device *ndev)
{
	static const struct net_device_ops ops = { .ndo_start_xmit = ipoib_drop };

	ndev->netdev_ops = &ops;
	ndev->type = ARPHRD_INFINIBAND;
	ndev->addr_len = INFINIBAND_ALEN;
	ndev->mtu = 2044;
	ndev->flags = IFF_NOARP;
	ndev->priv_flags |= IFF_NO_QUEUE;
	ndev->needs_free_netdev = true;
}

static void ipoib_stop(void *unused)
{
	ib_unregister_client(&ipoib_client);
	unregister_netdev(ipoib_ndev);
}

/* Once up, the interface has the route to fe80::/64. */
static void ipoib_start(struct kunit *test, struct rig *rig)
{
	u8 link[INFINIBAND_ALEN] = {};
	int err;

	ipoib_ndev = alloc_netdev(0, "fakeib%d", NET_NAME_ENUM, ipoib_setup);
	KUNIT_ASSERT_NOT_NULL(test, ipoib_ndev);
	memcpy(link + 4, &rig->fake->port[2].gids[0], sizeof(union ib_gid));
	dev_addr_set(ipoib_ndev, link);
	KUNIT_ASSERT_EQ(test, register_netdev(ipoib_ndev), 0);
	KUNIT_ASSERT_EQ(test, ib_register_client(&ipoib_client), 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, ipoib_stop, NULL), 0);
	scoped_guard(rtnl)
		err = dev_open(ipoib_ndev, NULL);
	KUNIT_ASSERT_EQ(test, err, 0);
}

/* Sends an IP header over AF_IB, as librdmacm does when a resolver has given it the path. */
static struct rig_end *ask_by_ip(struct kunit *test, struct rig *rig, u32 port, u16 prefix)
{
	u8 data[CMA_HEADER_SIZE + 1] = { 0, 0x60, 0x12, 0x34, [19] = 1, [20] = 0xfe, 0x80,
					 [35] = 2, 'x' };
	struct rdma_conn_param param = { data, sizeof(data), .qp_num = prefix + port };
	struct rig_end *end = routed_to(test, rig, port, IB_QPT_RC);

	put_unaligned_be16(prefix, data + 4);
	KUNIT_ASSERT_EQ(test, rdma_connect(end->id, &param), 0);
	return end;
}

static void ipoib_steers_a_request_with_an_ip_header(struct kunit *test)
{
	union cma_addr any = { .in6 = { .sin6_family = AF_INET6, .sin6_port = htons(SERVICE) } };
	struct rig *rig = rig_create(test, NULL);
	struct rig_end *listener = rig_end(test, RDMA_PS_IB, IB_QPT_RC);
	struct rig_end *server = rig_child(test, listener);
	char text[CMA_ADDR_TEXT_MAX];
	struct rdma_conn_param *conn;

	ipoib_start(test, rig);
	KUNIT_ASSERT_EQ(test, rdma_bind_addr(listener->id, &any.sa), 0);
	KUNIT_ASSERT_EQ(test, rdma_listen(listener->id, 0), 0);

	/* A port with no interface, a sender with no route back, and no header at all. */
	EXPECT_EVENT(ask_by_ip(test, rig, 1, 0xfe80), REJECTED, IB_CM_REJ_CONSUMER_DEFINED);
	EXPECT_EVENT(ask_by_ip(test, rig, 2, 0xfd00), REJECTED, IB_CM_REJ_CONSUMER_DEFINED);
	EXPECT_EVENT(ask(test, rig, 2, IB_QPT_RC), REJECTED, IB_CM_REJ_CONSUMER_DEFINED);

	ask_by_ip(test, rig, 2, 0xfe80);
	conn = &EXPECT_EVENT(server, CONNECT_REQUEST, 0)->param.conn;
	KUNIT_EXPECT_EQ(test, conn->private_data_len, 56);
	KUNIT_EXPECT_STREQ(test, (const char *)conn->private_data, "x");
	KUNIT_EXPECT_STREQ(test, cma_addr_format(text, cma_src(to_cma(server->id))),
			   "[fe80::2]:7471");
	KUNIT_EXPECT_STREQ(test, cma_addr_format(text, cma_dst(to_cma(server->id))),
			   "[fe80::1]:4660");
	KUNIT_EXPECT_EQ(test, server->id->route.addr.dev_addr.bound_dev_if, ipoib_ndev->ifindex);
}

/* The first request is treated as rdma_ucm does one that it has no memory for. */
static int destroy_own_id(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	atomic_t *requests = id->context;

	rdma_destroy_id(id);
	return atomic_inc_return(requests) == 1 ? -ENOMEM : 0;
}

static void a_request_survives_a_destroy_within_its_callback(struct kunit *test)
{
	atomic_t *requests = kunit_kzalloc(test, sizeof(*requests), GFP_KERNEL);
	struct rig *rig = rig_create(test, NULL);
	struct rig_end *listener = listener_on(test, rig, 2, IB_QPT_RC);

	KUNIT_ASSERT_NOT_NULL(test, requests);
	listener->id->event_handler = destroy_own_id;
	listener->id->context = requests;
	EXPECT_EVENT(ask(test, rig, 2, IB_QPT_RC), REJECTED, IB_CM_REJ_CONSUMER_DEFINED);
	KUNIT_EXPECT_EQ(test, atomic_read(requests), 2);
}

static struct kunit_case cma_infiniband_cases[] = {
	KUNIT_CASE(a_connection_lives_and_ends),
	KUNIT_CASE(a_request_survives_a_destroy_within_its_callback),
	KUNIT_CASE(options_reach_the_qp_attributes),
	KUNIT_CASE(a_datagram_service_is_looked_up),
	KUNIT_CASE(a_request_must_fit_its_listener),
	KUNIT_CASE(a_withdrawn_request_cannot_be_answered),
	KUNIT_CASE(a_route_can_be_asked_for_again),
	KUNIT_CASE(no_event_follows_a_destroy_during_a_query),
	KUNIT_CASE(a_slow_owner_delays_no_other),
	KUNIT_CASE(a_program_is_answered_in_its_call_unless_its_id_is_locked),
	KUNIT_CASE(a_wildcard_listener_follows_the_devices),
	KUNIT_CASE(a_removal_first_fails_what_a_kernel_owner_waits_for),
	KUNIT_CASE(a_call_that_a_removal_overtakes_fails_unless_it_has_had_its_outcome),
	KUNIT_CASE(a_device_that_is_leaving_takes_no_new_connection),
	KUNIT_CASE(a_drivers_lack_of_memory_reaches_the_owner),
	KUNIT_CASE(ipoib_steers_a_request_with_an_ip_header),
	{}
};

static struct kunit_suite cma_infiniband_suite = {
	.name = "cma_infiniband",
	.test_cases = cma_infiniband_cases,
};

kunit_test_suite(cma_infiniband_suite);
