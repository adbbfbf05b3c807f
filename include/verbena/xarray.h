/* SPDX-License-Identifier: GPL-2.0 */
/* For checking that nothing is left in an xarray. */
#ifndef VERBENA_XARRAY_H
#define VERBENA_XARRAY_H

#include <linux/xarray.h>

/* xa_empty() will not do: a store that runs out of memory can leave empty nodes behind. */
static inline bool verbena_xa_in_use(struct xarray *xa)
{
	unsigned long index = 0;

	return xa_find(xa, &index, ULONG_MAX, XA_PRESENT);
}

#endif
