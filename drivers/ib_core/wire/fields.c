// SPDX-License-Identifier: GPL-2.0
/*
 * Converts between a structure and its wire form, by a table of fields.
 *
 * The structure's members are big-endian as well. A field of up to 64 bits is a number, and lies
 * at the low end of its member; a longer one is a string of bytes.
 */
#include <rdma/ib_pack.h>

#define NUMBER_BITS_MAX 64

/* Bits are counted from the most significant one of the first byte, as the IBA does. */
static u64 bits_read(const u8 *bytes, unsigned int at, unsigned int count)
{
	u64 value = 0;

	while (count) {
		unsigned int room = 8 - at % 8, take = min(room, count);

		value = (value << take) | ((bytes[at / 8] >> (room - take)) & (BIT(take) - 1));
		at += take;
		count -= take;
	}
	return value;
}

/* Writes the low @count bits of @value, and leaves their neighbours alone. */
static void bits_write(u8 *bytes, unsigned int at, unsigned int count, u64 value)
{
	while (count) {
		unsigned int room = 8 - at % 8, take = min(room, count);
		u8 mask = (BIT(take) - 1) << (room - take);

		count -= take;
		bytes[at / 8] &= ~mask;
		bytes[at / 8] |= ((value >> count) << (room - take)) & mask;
		at += take;
	}
}

static unsigned int field_start(const struct ib_field *field)
{
	return 32 * field->offset_words + field->offset_bits;
}

/* Tables are constants of the calling module, so a bad row is a bug there. It is left out. */
static bool field_is_sound(const struct ib_field *field)
{
	bool sound = field->size_bits <= NUMBER_BITS_MAX ?
		     field->struct_size_bytes <= sizeof(u64) :
		     IS_ALIGNED(field->offset_bits | field->size_bits, 8);

	return !WARN_ONCE(!sound, "field %s is neither a number nor whole bytes\n",
			  field->field_name);
}

/**
 * ib_pack() - Write a structure in wire form
 * @desc: the fields; one with no member is reserved, and is cleared
 * @desc_len: their number
 * @structure: the source
 * @buf: the destination; bits that are in no field keep their value
 */
void ib_pack(const struct ib_field *desc, int desc_len, void *structure, void *buf)
{
	for (const struct ib_field *field = desc; field < desc + desc_len; field++) {
		const u8 *member = structure + field->struct_offset_bytes;
		unsigned int member_bits = 8 * field->struct_size_bytes;
		unsigned int at = field_start(field), bits = field->size_bits;

		if (!field_is_sound(field))
			continue;
		if (bits <= NUMBER_BITS_MAX)
			bits_write(buf, at, bits, bits_read(member, 0, member_bits));
		else if (member_bits)
			memcpy(buf + at / 8, member, bits / 8);
		else
			memset(buf + at / 8, 0, bits / 8);
	}
}
EXPORT_SYMBOL(ib_pack);

/**
 * ib_unpack() - Read a structure from its wire form
 * @desc: the fields
 * @desc_len: their number
 * @buf: the source
 * @structure: the destination; members that no field names keep their value
 */
void ib_unpack(const struct ib_field *desc, int desc_len, void *buf, void *structure)
{
	for (const struct ib_field *field = desc; field < desc + desc_len; field++) {
		u8 *member = structure + field->struct_offset_bytes;
		unsigned int member_bits = 8 * field->struct_size_bytes;
		unsigned int at = field_start(field), bits = field->size_bits;

		if (!member_bits || !field_is_sound(field))
			continue;
		if (bits <= NUMBER_BITS_MAX)
			bits_write(member, 0, member_bits, bits_read(buf, at, bits));
		else
			memcpy(member, buf + at / 8, bits / 8);
	}
}
EXPORT_SYMBOL(ib_unpack);
