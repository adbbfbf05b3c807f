// SPDX-License-Identifier: GPL-2.0
/* Path records: their wire format, the query for one, and the address that one describes. */
#include <linux/bitfield.h>
#include <rdma/ib_cache.h>

#include "addr/addr.h"
#include "sa/internal.h"

/* IBA 15.2.5.16, PathRecord. */
struct sa_path_wire {
	__be64 service_id;
	u8 dgid[16];
	u8 sgid[16];
	__be16 dlid;
	__be16 slid;
	__be32 flow;
#define PATH_RAW_TRAFFIC	BIT(31)
#define PATH_FLOW_LABEL		GENMASK(27, 8)
#define PATH_HOP_LIMIT		GENMASK(7, 0)
	u8 traffic_class;
	u8 paths;
#define PATH_REVERSIBLE		BIT(7)
#define PATH_NUMB_PATH		GENMASK(6, 0)
	__be16 pkey;
	__be16 qos;
#define PATH_QOS_CLASS		GENMASK(15, 4)
#define PATH_SL			GENMASK(3, 0)
	u8 mtu;			/* these three are each a selector and a value */
	u8 rate;
	u8 life_time;
#define PATH_SELECTOR		GENMASK(7, 6)
#define PATH_VALUE		GENMASK(5, 0)
	u8 preference;
	u8 reserved[6];
} __packed;
static_assert(sizeof(struct sa_path_wire) == 64);

typedef void sa_path_callback(int status, struct sa_path_rec *path, sa_path_count count,
			      void *context);

struct sa_path_query {
	struct ib_sa_query query;
	sa_path_callback *callback;
	void *context;
};

static u8 sa_path_choice(u8 selector, u8 value)
{
	return FIELD_PREP(PATH_SELECTOR, selector) | FIELD_PREP(PATH_VALUE, value);
}

void ib_sa_pack_path(struct sa_path_rec *path, void *attribute)
{
	struct sa_path_wire *wire = attribute;

	*wire = (struct sa_path_wire){
		.service_id = path->service_id,
		.dlid = path->ib.dlid,
		.slid = path->ib.slid,
		.flow = cpu_to_be32(FIELD_PREP(PATH_RAW_TRAFFIC, path->ib.raw_traffic) |
				    FIELD_PREP(PATH_FLOW_LABEL, be32_to_cpu(path->flow_label)) |
				    FIELD_PREP(PATH_HOP_LIMIT, path->hop_limit)),
		.traffic_class = path->traffic_class,
		.paths = FIELD_PREP(PATH_REVERSIBLE, path->reversible) |
			 FIELD_PREP(PATH_NUMB_PATH, path->numb_path),
		.pkey = path->pkey,
		.qos = cpu_to_be16(FIELD_PREP(PATH_QOS_CLASS, be16_to_cpu(path->qos_class)) |
				   FIELD_PREP(PATH_SL, path->sl)),
		.mtu = sa_path_choice(path->mtu_selector, path->mtu),
		.rate = sa_path_choice(path->rate_selector, path->rate),
		.life_time = sa_path_choice(path->packet_life_time_selector,
					    path->packet_life_time),
		.preference = path->preference,
	};
	memcpy(wire->dgid, &path->dgid, sizeof(wire->dgid));
	memcpy(wire->sgid, &path->sgid, sizeof(wire->sgid));
}
EXPORT_SYMBOL(ib_sa_pack_path);

/* Leaves alone what the wire does not carry: callers set the record's type before or after. */
void ib_sa_unpack_path(void *attribute, struct sa_path_rec *path)
{
	const struct sa_path_wire *wire = attribute;
	u32 flow = be32_to_cpu(wire->flow);
	u16 qos = be16_to_cpu(wire->qos);

	path->service_id = wire->service_id;
	memcpy(&path->dgid, wire->dgid, sizeof(path->dgid));
	memcpy(&path->sgid, wire->sgid, sizeof(path->sgid));
	path->ib.dlid = wire->dlid;
	path->ib.slid = wire->slid;
	path->ib.raw_traffic = FIELD_GET(PATH_RAW_TRAFFIC, flow);
	path->flow_label = cpu_to_be32(FIELD_GET(PATH_FLOW_LABEL, flow));
	path->hop_limit = FIELD_GET(PATH_HOP_LIMIT, flow);
	path->traffic_class = wire->traffic_class;
	path->reversible = FIELD_GET(PATH_REVERSIBLE, wire->paths);
	path->numb_path = FIELD_GET(PATH_NUMB_PATH, wire->paths);
	path->pkey = wire->pkey;
	path->qos_class = cpu_to_be16(FIELD_GET(PATH_QOS_CLASS, qos));
	path->sl = FIELD_GET(PATH_SL, qos);
	path->mtu_selector = FIELD_GET(PATH_SELECTOR, wire->mtu);
	path->mtu = FIELD_GET(PATH_VALUE, wire->mtu);
	path->rate_selector = FIELD_GET(PATH_SELECTOR, wire->rate);
	path->rate = FIELD_GET(PATH_VALUE, wire->rate);
	path->packet_life_time_selector = FIELD_GET(PATH_SELECTOR, wire->life_time);
	path->packet_life_time = FIELD_GET(PATH_VALUE, wire->life_time);
	path->preference = wire->preference;
}
EXPORT_SYMBOL(ib_sa_unpack_path);

static void sa_path_answer(struct ib_sa_query *query, int status, struct ib_sa_mad *response)
{
	struct sa_path_query *asked = container_of(query, struct sa_path_query, query);
	struct sa_path_rec path = { .rec_type = SA_PATH_REC_TYPE_IB };

	if (response)
		ib_sa_unpack_path(response->data, &path);
	if (asked->callback)
		asked->callback(status, response ? &path : NULL, !!response, asked->context);
}

/*
 * Returns the query's ID, or an errno. The callback's status is 0, -EINVAL if the SA said no,
 * -ETIMEDOUT, -EINTR if the query was cancelled or the device went away, or -EIO.
 */
int ib_sa_path_rec_get(struct ib_sa_client *client, struct ib_device *device, u32 port,
		       struct sa_path_rec *path, ib_sa_comp_mask comp_mask,
		       unsigned long timeout_ms, gfp_t gfp, sa_path_callback *callback,
		       void *context, struct ib_sa_query **handle)
{
	struct sa_path_wire wire;
	const struct sa_request request = {
		.method = IB_MGMT_METHOD_GET,
		.attribute = IB_SA_ATTR_PATH_REC,
		.comp_mask = comp_mask,
		.record = &wire,
		.size = sizeof(wire),
		.timeout_ms = timeout_ms,
	};
	struct sa_path_query *asked;
	int id;

	if (path->rec_type != SA_PATH_REC_TYPE_IB)
		return refuse(why_sa(device, port, 0), -EINVAL,
			      "only InfiniBand path records can be queried, not type %d",
			      path->rec_type);

	asked = kzalloc(sizeof(*asked), gfp);
	if (!asked)
		return -ENOMEM;
	asked->query.answer = sa_path_answer;
	asked->query.client = client;
	asked->callback = callback;
	asked->context = context;
	ib_sa_pack_path(path, &wire);

	/* The callback may run, and clear or free the handle, before the start returns. */
	*handle = &asked->query;
	id = sa_query_start(&asked->query, device, port, &request, gfp);
	if (id < 0) {
		*handle = NULL;
		kfree(asked);
	}
	return id;
}
EXPORT_SYMBOL(ib_sa_path_rec_get);

/* Sleeps on RoCE. On success the caller lets go of @ah with rdma_destroy_ah_attr(). */
int ib_init_ah_attr_from_path(struct ib_device *device, u32 port, struct sa_path_rec *path,
			      struct rdma_ah_attr *ah, const struct ib_gid_attr *source)
{
	bool roce = sa_path_is_roce(path);

	*ah = (struct rdma_ah_attr){ .port_num = port, .sl = path->sl, .static_rate = path->rate };
	if (!rdma_is_port_valid(device, port))
		return refuse(why_sa(device, port, 0), -EINVAL, "the device has no port %u", port);
	ah->type = rdma_ah_find_type(device, port);

	if (roce) {
		int err = addr_resolve_roce_path(path, source);

		if (err)
			return err;
		memcpy(ah->roce.dmac, path->roce.dmac, ETH_ALEN);
	} else {
		u32 dlid = be32_to_cpu(sa_path_get_dlid(path));
		u32 slid = be32_to_cpu(sa_path_get_slid(path));

		rdma_ah_set_dlid(ah, dlid);
		rdma_ah_set_path_bits(ah, slid & sa_path_bits_mask(device, port));
		if (sa_path_is_opa(path))
			rdma_ah_set_make_grd(ah, dlid == be16_to_cpu(IB_LID_PERMISSIVE));
		/* A path that stays inside the subnet needs no global header. */
		if (!path->hop_limit)
			return 0;
	}

	if (source)
		rdma_hold_gid_attr(source);
	else
		source = rdma_find_gid_by_port(device, &path->sgid,
					       sa_conv_pathrec_to_gid_type(path), port, NULL);
	if (IS_ERR(source))
		return refuse(why_sa(device, port, 0), PTR_ERR(source),
			      "the path's source GID %pI6c is not one of the port's",
			      path->sgid.raw);

	rdma_move_grh_sgid_attr(ah, &path->dgid, be32_to_cpu(path->flow_label), path->hop_limit,
				path->traffic_class, source);
	return 0;
}
EXPORT_SYMBOL(ib_init_ah_attr_from_path);
