// SPDX-License-Identifier: GPL-2.0
/* The members of a multicast group, from their join to their last callback. */
#include <rdma/ib_cache.h>

#include "sa/group.h"

static void sa_member_count(struct sa_member *member, bool counted)
{
	if (member->counted == counted)
		return;
	member->counted = counted;
	for (int state = 0; state < NUM_JOIN_MEMBERSHIP_TYPES; state++)
		if (member->join_state & BIT(state))
			member->group->counts[state] += counted ? 1 : -1;
}

/* Takes a member off its list, and out of whatever the group is doing for it. */
static void sa_member_unlist(struct sa_member *member)
{
	struct sa_group *group = member->group;

	lockdep_assert_held(&group->port->groups_lock);
	sa_member_count(member, false);
	list_del_init(&member->node);
	if (group->joiner == member)
		group->joiner = NULL;
}

/* Has a waiting or joined member told of an error, after which it can only be freed. */
void sa_member_evict(struct sa_member *member, int status)
{
	sa_member_unlist(member);
	member->status = status;
	list_add_tail(&member->node, &member->group->evicted);
}

static bool sa_selects(u8 selector, int wanted, int actual)
{
	if (selector == IB_SA_BEST)
		return true;
	if (selector == IB_SA_EQ)
		return actual == wanted;
	return selector == IB_SA_GT ? actual > wanted : actual < wanted;
}

/* The codes of the rates are not in the order of their speeds. */
static bool sa_selects_rate(u8 selector, u8 wanted, u8 actual)
{
	if (selector == IB_SA_EQ)
		return actual == wanted;
	return sa_selects(selector, ib_rate_to_mbps(wanted), ib_rate_to_mbps(actual));
}

/* Returns the name of a component that @member insists on and that the group does not have. */
static const char *sa_member_misfit(const struct sa_member *member)
{
	const struct ib_sa_mcmember_rec *want = &member->pub.rec, *have = &member->group->rec;
	const struct {
		const char *name;
		ib_sa_comp_mask components;
		bool fits;
	} checks[] = {
#define PLAIN(component) IB_SA_MCMEMBER_REC_##component
#define CHOSEN(component) (PLAIN(component##_SELECTOR) | IB_SA_MCMEMBER_REC_##component)
		{ "port GID", PLAIN(PORT_GID),
		  !memcmp(&want->port_gid, &have->port_gid, sizeof(union ib_gid)) },
		{ "Q_Key", PLAIN(QKEY), want->qkey == have->qkey },
		{ "P_Key", PLAIN(PKEY), want->pkey == have->pkey },
		{ "MLID", PLAIN(MLID), want->mlid == have->mlid },
		{ "SL", PLAIN(SL), want->sl == have->sl },
		{ "scope", PLAIN(SCOPE), want->scope == have->scope },
		{ "hop limit", PLAIN(HOP_LIMIT), want->hop_limit == have->hop_limit },
		{ "flow label", PLAIN(FLOW_LABEL), want->flow_label == have->flow_label },
		{ "traffic class", PLAIN(TRAFFIC_CLASS),
		  want->traffic_class == have->traffic_class },
		{ "MTU", CHOSEN(MTU), sa_selects(want->mtu_selector, want->mtu, have->mtu) },
		{ "rate", CHOSEN(RATE),
		  sa_selects_rate(want->rate_selector, want->rate, have->rate) },
		{ "packet lifetime", CHOSEN(PACKET_LIFE_TIME),
		  sa_selects(want->packet_life_time_selector, want->packet_life_time,
			     have->packet_life_time) },
#undef CHOSEN
#undef PLAIN
	};

	for (int i = 0; i < ARRAY_SIZE(checks); i++)
		if (!checks[i].fits && !(checks[i].components & ~member->pub.comp_mask))
			return checks[i].name;
	return NULL;
}

/* The port has the join states that @member wants, so the SA need not hear of it. */
static void sa_member_admit(struct sa_member *member)
{
	const char *misfit = sa_member_misfit(member);
	struct sa_group *group = member->group;

	sa_member_unlist(member);
	if (misfit) {
		member->status = refuse(why_sa_port(group->port), -EINVAL,
					"cannot join group %pI6c: its %s is not the one asked for",
					&group->rec.mgid, misfit);
		return;
	}
	member->pub.rec = group->rec;
	member->pub.rec.join_state = member->join_state;
	sa_member_count(member, true);
	list_add_tail(&member->node, &group->joined);
}

/* Returns a member that is owed a callback, which the caller goes on to give; or NULL. */
struct sa_member *sa_member_next_news(struct sa_group *group)
{
	struct sa_member *member;

	lockdep_assert_held(&group->port->groups_lock);
	member = list_first_entry_or_null(&group->evicted, struct sa_member, node);
	if (member) {
		sa_member_unlist(member);
	} else {
		member = list_first_entry_or_null(&group->waiting, struct sa_member, node);
		if (!member || group->state != SA_GROUP_IDLE || group->doubted ||
		    member->join_state & ~group->held)
			return NULL;
		sa_member_admit(member);
	}
	group->calling = member;
	member->telling = member->status;
	return member;
}

/* After this the group knows the member only as the one that it may be calling. */
static void sa_member_detach(struct sa_member *member)
{
	sa_member_unlist(member);
	member->freed = true;
	member->group->nr_members--;
	sa_group_wake(member->group);
}

static void sa_member_free(struct sa_member *member)
{
	sa_client_put(member->client);
	kfree(member);
}

void sa_member_tell(struct sa_member *member)
{
	int verdict = member->pub.callback(member->telling, &member->pub);
	struct sa_group *group = member->group;

	scoped_guard(spinlock_irqsave, &group->port->groups_lock) {
		group->calling = NULL;
		if (member->returned) {
			complete(member->returned);
			return;
		}
		if (verdict && !member->freed)
			sa_member_detach(member);
		if (!member->freed)
			return;
	}
	sa_member_free(member);
}

/*
 * The contract is in <rdma/ib_sa.h>. Any context that @gfp allows. The callback comes once with the
 * outcome, perhaps before this returns, and after a success at most once more, with -ENETRESET.
 */
struct ib_sa_multicast *
ib_sa_join_multicast(struct ib_sa_client *client, struct ib_device *device, u32 port_num,
		     struct ib_sa_mcmember_rec *rec, ib_sa_comp_mask comp_mask, gfp_t gfp,
		     int (*callback)(int status, struct ib_sa_multicast *multicast), void *context)
{
	struct sa_port *port __free(sa_port) = sa_port_get(device, port_num);
	struct sa_member *member __free(kfree) = kzalloc(sizeof(*member), gfp);
	struct sa_group *spare __free(kfree) = kzalloc(sizeof(*spare), gfp);

	if (IS_ERR(port))
		return ERR_CAST(port);
	if (!rec->join_state || rec->join_state & ~SA_ALL_JOIN_STATES)
		return refuse_ptr(why_sa_port(port), -EINVAL,
				  "cannot join group %pI6c: join state %#x is not from 1 to 15",
				  &rec->mgid, rec->join_state);
	if (!member || !spare)
		return ERR_PTR(-ENOMEM);

	member->pub = (struct ib_sa_multicast){ *rec, comp_mask, callback, context };
	member->client = client;
	member->join_state = rec->join_state;

	guard(spinlock_irqsave)(&port->groups_lock);
	if (port->groups_closed)
		return refuse_ptr(why_sa_port(port), -ENODEV, "the device is being removed");
	member->group = sa_group_find(port, &rec->mgid);
	if (!member->group) {
		member->group = no_free_ptr(spare);
		sa_group_add(member->group, port, &rec->mgid);
	}
	sa_client_get(client);
	member->group->nr_members++;
	list_add_tail(&member->node, &member->group->waiting);
	sa_group_wake(member->group);
	return &no_free_ptr(member)->pub;
}
EXPORT_SYMBOL(ib_sa_join_multicast);

/*
 * Process context, which may be any member's callback, even this one's. Waits for its callback if
 * that is running elsewhere, and never for the SA. No callback follows.
 */
void ib_sa_free_multicast(struct ib_sa_multicast *multicast)
{
	struct sa_member *member = container_of(multicast, struct sa_member, pub);
	struct sa_group *group = member->group;
	DECLARE_COMPLETION_ONSTACK(returned);

	might_sleep();
	scoped_guard(spinlock_irqsave, &group->port->groups_lock) {
		sa_member_detach(member);
		if (group->calling == member) {
			if (current_work() == &group->work)
				return;
			member->returned = &returned;
		}
	}
	if (member->returned)
		wait_for_completion(&returned);
	sa_member_free(member);
}
EXPORT_SYMBOL(ib_sa_free_multicast);

/* Any context. -EADDRNOTAVAIL means that nobody here has joined the group, or has got in yet. */
int ib_sa_get_mcmember_rec(struct ib_device *device, u32 port_num, union ib_gid *mgid,
			   struct ib_sa_mcmember_rec *rec)
{
	struct sa_port *port __free(sa_port) = sa_port_get(device, port_num);
	const struct sa_group *group;

	if (IS_ERR(port))
		return PTR_ERR(port);

	guard(spinlock_irqsave)(&port->groups_lock);
	group = sa_group_find(port, mgid);
	if (!group || !group->described)
		return -EADDRNOTAVAIL;
	*rec = group->rec;
	rec->join_state = group->held;
	return 0;
}
EXPORT_SYMBOL(ib_sa_get_mcmember_rec);

/* @ndev counts only on RoCE. On success the caller lets go of @ah with rdma_destroy_ah_attr(). */
int ib_init_ah_from_mcmember(struct ib_device *device, u32 port, struct ib_sa_mcmember_rec *rec,
			     struct net_device *ndev, enum ib_gid_type gid_type,
			     struct rdma_ah_attr *ah)
{
	const struct why_subject *why = why_sa(device, port, 0);
	const struct ib_gid_attr *source;

	if (!rdma_is_port_valid(device, port) || !rdma_ib_or_roce(device, port))
		return refuse(why, -EINVAL, "only InfiniBand and RoCE ports have multicast groups");
	source = rdma_find_gid_by_port(device, &rec->port_gid, gid_type, port,
				       rdma_protocol_roce(device, port) ? ndev : NULL);
	if (IS_ERR(source))
		return refuse(why, PTR_ERR(source),
			      "the member's GID %pI6c is not one of the port's", &rec->port_gid);

	*ah = (struct rdma_ah_attr){
		.type = rdma_ah_find_type(device, port),
		.port_num = port,
		.sl = rec->sl,
		.static_rate = rec->rate,
	};
	rdma_ah_set_dlid(ah, be16_to_cpu(rec->mlid));
	rdma_move_grh_sgid_attr(ah, &rec->mgid, be32_to_cpu(rec->flow_label), rec->hop_limit,
				rec->traffic_class, source);
	return 0;
}
EXPORT_SYMBOL(ib_init_ah_from_mcmember);
