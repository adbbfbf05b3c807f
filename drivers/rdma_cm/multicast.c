// SPDX-License-Identifier: GPL-2.0
/* The multicast groups that an ID is a member of. */
#include "cma.h"

static int cma_may_join(struct cma_id *id)
{
	int err = cma_step_call(id, CMA_JOIN);

	if (err)
		return err;
	if (!id->dev)
		return cma_refuse(id, -EINVAL, "a group is joined on a device, and %s names none",
				  cma_addr_text(cma_src(id)));
	if (id->pub.qp)
		return cma_refuse(id, -EINVAL, "an ID with a QP from rdma_create_qp cannot join");
	if (id->pub.qp_type != IB_QPT_UD)
		return cma_refuse(id, -EINVAL, "only UD can join a group, not QP type %d",
				  id->pub.qp_type);
	if (!id->transport->join)
		return cma_refuse(id, -ENOSYS, "multicast is not supported on %s ports",
				  id->transport->name);
	return id->qkey ? 0 : cma_qkey_default(id);
}

/**
 * rdma_join_multicast() - Join a multicast group
 * @pub: a UD ID that has a device and no route. Its owner attaches the QP.
 * @addr: the group
 * @join_state: a bit for full or for send-only membership
 * @context: given back as the event's private data
 *
 * Context: Process.
 * Return: 0, and then MULTICAST_JOIN or MULTICAST_ERROR follows; or an error.
 */
int rdma_join_multicast(struct rdma_cm_id *pub, struct sockaddr *addr, u8 join_state, void *context)
{
	struct cma_id *id = to_cma(pub);
	struct cma_group *group;
	int err = cma_may_join(id);

	if (err)
		return err;
	group = kzalloc(sizeof(*group), GFP_KERNEL);
	if (!group)
		return -ENOMEM;

	cma_addr_import(&group->addr, addr);
	group->context = context;
	group->send_only = join_state == BIT(SENDONLY_FULLMEMBER_JOIN);
	err = id->transport->join(id, group);
	if (err) {
		kfree(group);
		return err;
	}

	scoped_guard(spinlock_irqsave, &id->lock)
		list_add_tail(&group->node, &id->joining);
	cma_post(id, CMA_NOTICE_JOINED);
	return 0;
}
EXPORT_SYMBOL(rdma_join_multicast);

/* Counts the oldest unannounced group as announced. Gives a copy, for the owner may leave it. */
static bool cma_take_joining(struct cma_id *id, struct cma_group *copy)
{
	struct cma_group *group;

	spin_lock_irq(&id->lock);
	group = list_first_entry_or_null(&id->joining, struct cma_group, node);
	if (group) {
		list_move(&group->node, &id->groups);
		*copy = *group;
	}
	/* This is the worker, which looks again before it rests. */
	if (!list_empty(&id->joining))
		id->notices |= BIT(CMA_NOTICE_JOINED);
	spin_unlock_irq(&id->lock);
	return group;
}

bool cma_group_event(struct cma_id *id, struct rdma_cm_event *event)
{
	struct rdma_ud_param *ud = &event->param.ud;
	struct cma_group group;

	if (cma_step(id, CMA_NETWORK_EVENT) || !cma_take_joining(id, &group))
		return false;

	ud->private_data = group.context;
	if (id->transport->group_ah(id, &group, &ud->ah_attr)) {
		event->event = RDMA_CM_EVENT_MULTICAST_ERROR;
		return true;
	}
	event->event = RDMA_CM_EVENT_MULTICAST_JOIN;
	ud->qp_num = IB_MULTICAST_QPN;
	ud->qkey = id->qkey;
	return true;
}

/* Takes out a group with the address @addr, or any group if that is NULL. */
static struct cma_group *cma_take_group(struct cma_id *id, const union cma_addr *addr)
{
	struct list_head *lists[] = { &id->joining, &id->groups };
	struct cma_group *group;
	int i;

	lockdep_assert_held(&id->lock);
	for (i = 0; i < ARRAY_SIZE(lists); i++) {
		list_for_each_entry(group, lists[i], node) {
			if (!addr || !memcmp(&group->addr, addr, sizeof(*addr))) {
				list_del(&group->node);
				return group;
			}
		}
	}
	return NULL;
}

static bool cma_leave(struct cma_id *id, const union cma_addr *addr)
{
	struct cma_group *group;

	spin_lock_irq(&id->lock);
	group = cma_take_group(id, addr);
	spin_unlock_irq(&id->lock);
	if (!group)
		return false;
	id->transport->leave(id, group);
	kfree(group);
	return true;
}

/**
 * rdma_leave_multicast() - Leave a multicast group
 * @pub: the ID
 * @addr: the group, exactly as it was joined
 *
 * Context: Process, and not under rdma_lock_handler(). No event for that join follows.
 */
void rdma_leave_multicast(struct rdma_cm_id *pub, struct sockaddr *addr)
{
	union cma_addr group;

	/* A group can be joined twice, and the caller is about to free one context or the other. */
	if (current_work() != &pub->net_work)
		flush_work(&pub->net_work);

	cma_addr_import(&group, addr);
	if (!cma_leave(to_cma(pub), &group))
		cma_refuse(to_cma(pub), 0, "cannot leave group %s, which was not joined",
			   cma_addr_text(&group));
}
EXPORT_SYMBOL(rdma_leave_multicast);

void cma_groups_leave(struct cma_id *id)
{
	while (cma_leave(id, NULL))
		cond_resched();
}
