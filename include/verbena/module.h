/* SPDX-License-Identifier: GPL-2.0 */
/* The marks by which a module is known to be Verbena's, on disk and once loaded. */
#ifndef VERBENA_MODULE_H
#define VERBENA_MODULE_H

#include <linux/module.h>

/* DKMS compares only the first word of a version, hence the hyphen. */
#define VERBENA_MODULE(description)			\
	MODULE_DESCRIPTION(description);		\
	MODULE_LICENSE("GPL");				\
	MODULE_INFO(verbena, VERBENA_VERSION);		\
	MODULE_VERSION("verbena-" VERBENA_VERSION)

#endif
