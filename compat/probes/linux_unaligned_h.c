// SPDX-License-Identifier: GPL-2.0
/* Has <asm/unaligned.h> moved? */
#include <linux/unaligned.h>
