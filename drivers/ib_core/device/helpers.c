// SPDX-License-Identifier: GPL-2.0
/* The out-of-line halves of the helpers that <rdma/ib_verbs.h> gives to drivers and ULPs. */
#include <rdma/ib_verbs.h>

/* With a parent, the message also carries that device's identity for the journal. */
static void ibdev_log(const char *level, const struct ib_device *device, struct va_format *message)
{
	const char *name = device ? dev_name(&device->dev) : "(NULL ib_device)";
	const struct device *parent = device ? device->dev.parent : NULL;

	if (parent)
		dev_printk_emit(printk_get_level(level) - '0', parent, "%s %s %s: %pV",
				dev_driver_string(parent), dev_name(parent), name, message);
	else
		_printk("%s%s: %pV", level, name, message);
}

#define IBDEV_LOG_BODY(level)							\
	do {									\
		va_list args;							\
										\
		va_start(args, fmt);						\
		ibdev_log(level, device, &(struct va_format){ fmt, &args });	\
		va_end(args);							\
	} while (0)

void ibdev_printk(const char *level, const struct ib_device *device, const char *fmt, ...)
{
	IBDEV_LOG_BODY(level);
}
EXPORT_SYMBOL(ibdev_printk);

void ibdev_emerg(const struct ib_device *device, const char *fmt, ...)
{
	IBDEV_LOG_BODY(KERN_EMERG);
}
EXPORT_SYMBOL(ibdev_emerg);

void ibdev_alert(const struct ib_device *device, const char *fmt, ...)
{
	IBDEV_LOG_BODY(KERN_ALERT);
}
EXPORT_SYMBOL(ibdev_alert);

void ibdev_crit(const struct ib_device *device, const char *fmt, ...)
{
	IBDEV_LOG_BODY(KERN_CRIT);
}
EXPORT_SYMBOL(ibdev_crit);

void ibdev_err(const struct ib_device *device, const char *fmt, ...)
{
	IBDEV_LOG_BODY(KERN_ERR);
}
EXPORT_SYMBOL(ibdev_err);

void ibdev_warn(const struct ib_device *device, const char *fmt, ...)
{
	IBDEV_LOG_BODY(KERN_WARNING);
}
EXPORT_SYMBOL(ibdev_warn);

void ibdev_notice(const struct ib_device *device, const char *fmt, ...)
{
	IBDEV_LOG_BODY(KERN_NOTICE);
}
EXPORT_SYMBOL(ibdev_notice);

void ibdev_info(const struct ib_device *device, const char *fmt, ...)
{
	IBDEV_LOG_BODY(KERN_INFO);
}
EXPORT_SYMBOL(ibdev_info);

#ifdef CONFIG_INFINIBAND_VIRT_DMA
/**
 * ib_dma_virt_map_sg() - Map a scatterlist for a device that the CPU plays the part of
 * @device: a device with no dma_device
 * @list: the list, each of whose DMA addresses becomes a kernel virtual address
 * @count: its length
 *
 * Return: @count, since no entries are merged.
 */
int ib_dma_virt_map_sg(struct ib_device *device, struct scatterlist *list, int count)
{
	for (int left = count; left > 0; left--, list = sg_next(list)) {
		sg_dma_len(list) = list->length;
		sg_dma_address(list) = (unsigned long)sg_virt(list);
	}
	return count;
}
EXPORT_SYMBOL(ib_dma_virt_map_sg);
#endif
