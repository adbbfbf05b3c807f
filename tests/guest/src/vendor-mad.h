/* SPDX-License-Identifier: GPL-2.0 */
/* The headers of a MAD in a vendor class that has RMPP and an OUI (IBA 13.6.2, 16.5). */
#ifndef VENDOR_MAD_H
#define VENDOR_MAD_H

#include <endian.h>
#include <stdint.h>

#define VENDOR 0x30
#define OUI 0x001405
#define GSI_QKEY 0x80010000
#define SEGMENT_BYTES 216

enum { GET = 1, SET = 2, RESPONSE = 0x80 };
enum { DATA = 1, ACK, STOP, ABORT };
enum { ACTIVE = 1, FIRST = 2, LAST = 4 };

/* In wire order. An ACK has the end of its window in @length. */
struct vendor_head {
	uint8_t base_version, class, class_version, method;
	uint16_t status, specific;
	uint32_t tid_high, tid;
	uint16_t attribute, reserved;
	uint32_t modifier;
	uint8_t rmpp_version, rmpp_type, rmpp_flags, rmpp_status;
	uint32_t segment, length;
	uint32_t oui;
};

static inline struct vendor_head vendor_head(uint8_t class, uint8_t method, uint32_t tid)
{
	return (struct vendor_head){
		.base_version = 1, .class = class, .class_version = 1, .method = method,
		.tid = htobe32(tid), .oui = htobe32(OUI),
	};
}

static inline void vendor_make_segment(struct vendor_head *head, uint8_t flags, uint32_t number)
{
	head->rmpp_version = 1;
	head->rmpp_type = DATA;
	head->rmpp_flags = ACTIVE | flags;
	head->segment = htobe32(number);
}

#endif
