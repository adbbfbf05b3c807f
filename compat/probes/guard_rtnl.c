// SPDX-License-Identifier: GPL-2.0
/* Can guard() take the RTNL? */
#include <linux/rtnetlink.h>

static void __maybe_unused probe(void)
{
	guard(rtnl)();
}
