// SPDX-License-Identifier: GPL-2.0
/* The commands that act on a port. */
#include "cmd/channel.h"

int mthca_port_open(struct mthca_dev *dev, u32 port)
{
	struct mthca_mailbox *in __free(mthca_mailbox) = mthca_mailbox_alloc(dev);
	const struct mthca_caps *caps = &dev->caps;
	struct mthca_port_open_box *box;

	if (IS_ERR(in))
		return PTR_ERR(in);
	box = in->data;
	box->link = cpu_to_be32(FIELD_PREP(PORT_OPEN_MTU, caps->mtu_cap) |
				FIELD_PREP(PORT_OPEN_WIDTHS, caps->width_cap) |
				FIELD_PREP(PORT_OPEN_VLS, caps->vl_cap));
	box->nr_gids = cpu_to_be32(caps->nr_gids);
	box->nr_pkeys = cpu_to_be32(caps->nr_pkeys);
	return mthca_command(dev, INIT_IB, .index = port, .in = in->dma);
}

/* A port holds no memory of the host's, so one that stays open does no harm. */
void mthca_port_close(struct mthca_dev *dev, u32 port)
{
	mthca_command(dev, CLOSE_IB, .index = port);
}

int mthca_port_set(struct mthca_dev *dev, u32 port, u32 capabilities, bool reset_qkey_violations)
{
	struct mthca_mailbox *in __free(mthca_mailbox) = mthca_mailbox_alloc(dev);
	struct mthca_port_set_box *box;

	if (IS_ERR(in))
		return PTR_ERR(in);
	box = in->data;
	box->what = cpu_to_be32(FIELD_PREP(PORT_SET_QKEY_COUNTER, reset_qkey_violations));
	box->capabilities = cpu_to_be32(capabilities);
	return mthca_command(dev, SET_IB, .index = port, .in = in->dma);
}

void mthca_mad_encode(struct mthca_mad_box *box, struct mthca_cmd *cmd, u32 port, int flags,
		      const struct ib_wc *wc, const struct ib_grh *grh)
{
	u16 slid;

	cmd->index = FIELD_PREP(MAD_INDEX_PORT, port);
	/* A wrong key draws a trap that names the sender, so without one no key is checked. */
	if (!wc) {
		cmd->variant = MAD_VARIANT_NO_MKEY | MAD_VARIANT_NO_BKEY;
		return;
	}

	slid = ib_lid_cpu16(wc->slid);
	cmd->index |= FIELD_PREP(MAD_INDEX_SLID, slid);
	cmd->variant = MAD_VARIANT_SENDER |
		       (flags & IB_MAD_IGNORE_MKEY ? MAD_VARIANT_NO_MKEY : 0) |
		       (flags & IB_MAD_IGNORE_BKEY ? MAD_VARIANT_NO_BKEY : 0);
	box->local_qpn = cpu_to_be32(wc->qp->qp_num);
	box->remote_qpn = cpu_to_be32(wc->src_qp);
	box->route = cpu_to_be32(FIELD_PREP(MAD_ROUTE_SL, wc->sl) |
				 (wc->wc_flags & IB_WC_GRH ? MAD_ROUTE_GLOBAL : 0) |
				 FIELD_PREP(MAD_ROUTE_PATH_BITS, wc->dlid_path_bits) |
				 FIELD_PREP(MAD_ROUTE_SLID, slid));
	box->pkey_index = cpu_to_be32(wc->pkey_index);
	if (grh)
		box->grh = *grh;
}

int mthca_port_mad(struct mthca_dev *dev, u32 port, int flags, const struct ib_wc *wc,
		   const struct ib_grh *grh, const void *request, void *response)
{
	struct mthca_mailbox *in __free(mthca_mailbox) = mthca_mailbox_alloc(dev);
	struct mthca_mailbox *out __free(mthca_mailbox) = mthca_mailbox_alloc(dev);
	struct mthca_cmd cmd = { .opcode = MTHCA_CMD_MAD_IFC };
	struct mthca_mad_box *box;
	int err;

	if (IS_ERR(in) || IS_ERR(out))
		return -ENOMEM;
	box = in->data;
	memcpy(box->mad, request, sizeof(box->mad));
	mthca_mad_encode(box, &cmd, port, flags, wc, grh);
	cmd.in = in->dma;
	cmd.out = out->dma;

	err = mthca_cmd_run(dev, &cmd);
	if (!err)
		memcpy(response, out->data, sizeof(box->mad));
	return err;
}
