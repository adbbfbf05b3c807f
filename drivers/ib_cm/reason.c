// SPDX-License-Identifier: GPL-2.0
/* The words for each reject reason, which consumers print and admins search for. */
#include <rdma/ib_cm.h>

/* By the numbers of IBA volume 1, section 12.6.7.2. */
static const char *const cm_reasons[] = {
	[1] = "no QP",
	[2] = "no EEC",
	[3] = "no resources",
	[4] = "timeout",
	[5] = "unsupported",
	[6] = "invalid comm ID",
	[7] = "invalid comm instance",
	[8] = "invalid service ID",
	[9] = "invalid transport type",
	[10] = "stale conn",
	[11] = "RDC not exist",
	[12] = "invalid GID",
	[13] = "invalid LID",
	[14] = "invalid SL",
	[15] = "invalid traffic class",
	[16] = "invalid hop limit",
	[17] = "invalid packet rate",
	[18] = "invalid alt GID",
	[19] = "invalid alt LID",
	[20] = "invalid alt SL",
	[21] = "invalid alt traffic class",
	[22] = "invalid alt hop limit",
	[23] = "invalid alt packet rate",
	[24] = "port CM redirect",
	[25] = "port redirect",
	[26] = "invalid MTU",
	[27] = "insufficient resp resources",
	[28] = "consumer defined",
	[29] = "invalid RNR retry",
	[30] = "duplicate local comm ID",
	[31] = "invalid class version",
	[32] = "invalid flow label",
	[33] = "invalid alt flow label",
	[35] = "vendor option is not supported",
};

const char *__attribute_const__ ibcm_reject_msg(int reason)
{
	bool known = (unsigned int)reason < ARRAY_SIZE(cm_reasons) && cm_reasons[reason];

	return known ? cm_reasons[reason] : "unrecognized reason";
}
EXPORT_SYMBOL(ibcm_reject_msg);
