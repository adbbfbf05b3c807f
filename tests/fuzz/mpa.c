// SPDX-License-Identifier: GPL-2.0
/* MPA's start frames against RFC 5044 and RFC 6581: a stream cut anywhere, and the negotiation. */
#include "iw_cxgb3/cm/mpa.h"
#include "iw_cxgb3/ring/limits.h"
#include "runtime/runtime.h"

enum { REPLY = 1, BOTH_OURS = 2 };

#define MAX_STREAM 600

static enum t3_mpa_verdict expect(const u8 *bytes, size_t len, bool reply, u8 max_revision)
{
	size_t payload;

	if (memcmp(bytes, reply ? "MPA ID Rep Frame" : "MPA ID Req Frame", min(len, 16UL)))
		return T3_MPA_BAD_KEY;
	if (len < 20)
		return T3_MPA_INCOMPLETE;
	payload = get_unaligned_be16(bytes + 18);
	if (bytes[17] < 1 || bytes[17] > max_revision)
		return T3_MPA_BAD_REVISION;
	if (payload > 512)
		return T3_MPA_TOO_LONG;
	if (bytes[17] == 2 && bytes[16] & 0x10 && payload < 4)
		return T3_MPA_NO_DEPTHS;
	if (len == 20 + payload)
		return T3_MPA_OK;
	return len < 20 + payload ? T3_MPA_INCOMPLETE : T3_MPA_TRAILING_BYTES;
}

/* The decoder gets just the bytes that have arrived. @frame ends up pointing into @stream. */
static enum t3_mpa_verdict decode(const u8 *stream, size_t len, bool reply, u8 max_revision,
				  struct t3_mpa_frame *frame)
{
	u8 *bytes = fuzz_copy(stream, len);
	enum t3_mpa_verdict verdict = t3_mpa_decode(bytes, len, reply, max_revision, frame);

	CHECK_EQ(verdict, expect(stream, len, reply, max_revision));
	CHECK(*t3_mpa_verdict_text(verdict));
	if (verdict == T3_MPA_OK || verdict == T3_MPA_TRAILING_BYTES) {
		size_t at = frame->private_data - bytes;

		CHECK_EQ(at, frame->enhanced ? 24 : 20);
		CHECK_EQ(at + frame->private_bytes, 20 + get_unaligned_be16(stream + 18));
		frame->private_data = stream + at;
	}
	fuzz_free(bytes);
	return verdict;
}

/* The encoder gets just the room that it asks for. */
static size_t encode(const struct t3_mpa_frame *frame, u8 *stream)
{
	u8 *bytes = fuzz_copy(fuzz_noise(0), T3_MPA_MAX_OWN_FRAME_BYTES);
	size_t len = t3_mpa_encode(frame, bytes);

	memcpy(stream, bytes, len);
	fuzz_free(bytes);
	return len;
}

/* Written again, a frame differs only in the bits that a receiver ignores. */
static void check_round_trip(const struct t3_mpa_frame *frame, const u8 *stream)
{
	u8 again[MAX_STREAM], clean[MAX_STREAM];
	size_t len = encode(frame, again);

	CHECK_EQ(len, 20 + get_unaligned_be16(stream + 18));
	memcpy(clean, stream, len);
	clean[16] &= 0xc0 | (frame->reply ? 0x20 : 0) | (clean[17] == 2 ? 0x10 : 0);
	if (clean[16] & 0x10) {
		clean[20] &= ~0x40;
		clean[22] &= clean[20] & 0x80 ? 0x7f : 0x3f;
	}
	CHECK_BYTES(again, clean, len);
}

/* Sends @frame with some private data, and replaces it by what the other end reads. */
static void transfer(struct t3_mpa_frame *frame, u8 *stream, u8 private_bytes)
{
	frame->private_data = fuzz_noise(private_bytes);
	frame->private_bytes = private_bytes;
	CHECK_EQ(decode(stream, encode(frame, stream), frame->reply, 2, frame), T3_MPA_OK);
	CHECK_EQ(frame->private_bytes, private_bytes);
	CHECK_BYTES(frame->private_data, fuzz_noise(private_bytes), private_bytes);
}

static struct t3_mpa_wants take_wants(void)
{
	u8 flags = fuzz_u8(), depths = fuzz_u8();

	return (struct t3_mpa_wants){
		.revision = flags & 1 ? 1 : 2,
		.markers = flags & 2,
		.crc = flags & 4,
		.peer_to_peer = flags & 8,
		.ird = (depths >> 4) % (T3_MAX_READS + 1),
		.ord = (depths & 15) % (T3_MAX_READS + 1),
	};
}

/* Whatever the peer says, the adapter can keep to the terms, and we keep to the peer's IRD. */
static void check_terms(const struct t3_mpa_terms *terms, const struct t3_mpa_wants *wants,
			const struct t3_mpa_frame *theirs)
{
	CHECK(terms->ird <= T3_MAX_READS && terms->ird >= wants->ird);
	CHECK(terms->ord <= max_t(u8, wants->ord, terms->ready_by_read));
	CHECK(!theirs->enhanced || terms->ord <= max_t(u16, theirs->ird, terms->ready_by_read));
	CHECK_EQ(terms->crc, wants->crc || theirs->crc);
	CHECK_EQ(terms->send_markers, theirs->markers);
	CHECK_EQ(terms->receive_markers, wants->markers);
}

static void negotiate_with_ourselves(const struct t3_mpa_wants *initiator)
{
	struct t3_mpa_wants responder = take_wants();
	struct t3_mpa_frame request, reply;
	u8 there[MAX_STREAM], back[MAX_STREAM];
	struct t3_mpa_terms a, b;

	t3_mpa_request(initiator, &request);
	transfer(&request, there, fuzz_u8());
	t3_mpa_answer(&responder, &request, &reply, &b);
	transfer(&reply, back, fuzz_u8());
	CHECK_EQ(t3_mpa_conclude(initiator, &reply, &a), T3_MPA_OK);

	check_terms(&a, initiator, &reply);
	check_terms(&b, &responder, &request);
	CHECK_EQ(a.crc, b.crc);
	if (initiator->revision == 2) {
		CHECK(a.ord <= b.ird && b.ord <= a.ird);
		CHECK_EQ(a.ready_by_read, b.ready_by_read);
	}
}

static void negotiate(const struct t3_mpa_wants *wants, const struct t3_mpa_frame *theirs)
{
	enum t3_mpa_verdict verdict = T3_MPA_OK;
	struct t3_mpa_frame reply;
	struct t3_mpa_terms terms;
	u8 stream[MAX_STREAM];

	if (theirs->reply) {
		if (theirs->ord > T3_MAX_READS && theirs->ord != 0x3fff)
			verdict = T3_MPA_ORD_TOO_HIGH;
		else if (theirs->peer_to_peer && !(wants->peer_to_peer && theirs->ready_by_read))
			verdict = T3_MPA_NO_READY_KIND;
		CHECK_EQ(t3_mpa_conclude(wants, theirs, &terms), verdict);
		CHECK(*t3_mpa_verdict_text(verdict));
	} else {
		t3_mpa_answer(wants, theirs, &reply, &terms);
		transfer(&reply, stream, theirs->private_bytes);
		CHECK(reply.revision == theirs->revision && reply.enhanced == theirs->enhanced);
	}
	if (verdict == T3_MPA_OK)
		check_terms(&terms, wants, theirs);
}

void fuzz_run(void)
{
	u8 flags = fuzz_u8(), pieces[4], stream[MAX_STREAM];
	struct t3_mpa_wants wants = take_wants();
	enum t3_mpa_verdict whole, verdict = T3_MPA_INCOMPLETE;
	struct t3_mpa_frame frame, early;
	size_t len, have = 0;

	if (flags & BOTH_OURS) {
		negotiate_with_ourselves(&wants);
		return;
	}
	fuzz_take(pieces, sizeof(pieces));
	len = min(fuzz_left(), sizeof(stream));
	fuzz_take(stream, len);
	whole = decode(stream, len, flags & REPLY, wants.revision, &frame);

	/* As the driver does, stop at the first verdict. Only later bytes can be found to trail. */
	for (int i = 0; have < len && verdict == T3_MPA_INCOMPLETE; i++) {
		have = min(len, have + 1 + pieces[i % ARRAY_SIZE(pieces)]);
		verdict = decode(stream, have, flags & REPLY, wants.revision, &early);
	}
	CHECK_EQ(verdict == T3_MPA_OK && have < len ? T3_MPA_TRAILING_BYTES : verdict, whole);
	if (whole != T3_MPA_OK && whole != T3_MPA_TRAILING_BYTES)
		return;

	if (frame.private_bytes <= T3_MPA_MAX_PRIVATE_BYTES) {
		check_round_trip(&frame, stream);
		check_round_trip(&early, stream);
	}
	negotiate(&wants, &frame);
}

void fuzz_make_seeds(void)
{
	/* Each side of each bound on the length. */
	static const u16 sizes[] = { 0, 3, 4, 255, 256, 259, 260, 512, 513 };

	FUZZ_PUT(BOTH_OURS, 8, 0x12, 0, 0x34, 7, 255);
	fuzz_seed();
	for (int i = 0; i < 4 * ARRAY_SIZE(sizes); i++) {
		struct t3_mpa_wants wants = { .revision = i & 2 ? 1 : 2, .peer_to_peer = true };
		struct t3_mpa_frame frame;
		u8 stream[MAX_STREAM];

		t3_mpa_request(&wants, &frame);
		frame.reply = i & REPLY;
		memcpy(stream, fuzz_noise(i), sizeof(stream));
		encode(&frame, stream);
		put_unaligned_be16(sizes[i / 4], stream + 18);
		FUZZ_PUT(i & REPLY, 8, 0x44, 0, 6, 11, 200);
		fuzz_put(stream, 20 + sizes[i / 4]);
		fuzz_seed();
	}
}
