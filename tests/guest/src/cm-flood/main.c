// SPDX-License-Identifier: GPL-2.0
/*
 * cm-flood CASE COUNT
 *
 * Floods rxe0 with so many requests, and checks the limits of Documentation/ib_cm.md and ib_ucm.md.
 * A connection moves data all the while, and disconnects when the flood is at its height. Then the
 * memory must come back, and a new connection must work. Prints the memory that was measured.
 */
#include <sys/mman.h>
#include <sys/param.h>

#include "flood.h"

#define MAX_HALF_OPEN 65536
#define MAX_ANSWERS 65536
#define MAX_FILE_IDS 16384
#define MAX_UNREAD 1024
#define FILES_FOR_HALF_OPEN (MAX_HALF_OPEN / MAX_FILE_IDS + 1)

#define REQUEST_BYTES 2048
#define MESSAGE_BYTES 768
/* Packets under way, slabs that are partly used, and the rest of the kernel. */
#define SLACK_KIB 1536

/* The port's receive queue holds this many with ease, so that every packet reaches the CM. */
#define BATCH 128
#define BATCHES_PER_EXCHANGE 8
/* The protocol's own seconds: the longest that a request is held or stalled, and some to spare. */
#define DRAIN_S 8
/* The kernel frees IDs in batches, some seconds after they have gone. */
#define RETURN_S 30

#define same(got, want) check_same(got, want, #got)

static long base_kib, peak_kib, bound_kib;
static uint32_t serial;
static int services = 1;

static void check_same(long got, long want, const char *what)
{
	if (got != want)
		errx(1, "%s is %ld, not %ld", what, got, want);
}

static long grown_kib(void)
{
	long kib = slab_kib() - base_kib;

	peak_kib = MAX(peak_kib, kib);
	if (kib > bound_kib)
		errx(1, "the slabs have grown by %ld KiB, over the bound of %ld", kib, bound_kib);
	return kib;
}

static void allow(long requests, long messages)
{
	bound_kib = (requests * REQUEST_BYTES + messages * MESSAGE_BYTES) / 1024 + SLACK_KIB;
}

static void memory_returns(void)
{
	await(RETURN_S, 500000, listeners_serve(), grown_kib() <= SLACK_KIB);
}

static void req(void)
{
	serial++;
	send_req(REACHABLE_HOST, serial, SERVICE + serial % services);
}

static void sidr_req(void)
{
	serial++;
	send_sidr_req(REACHABLE_HOST, serial, SERVICE + serial % services);
}

static void either(void)
{
	(serial % 2 ? req : sidr_req)();
}

static void withdrawal(void)
{
	send_withdrawal(REACHABLE_HOST, ++serial);
}

static void req_of_one_silent_host(void)
{
	send_req(FIRST_SILENT_HOST, ++serial, SERVICE);
}

static void last_withdrawn_again(void)
{
	send_withdrawal(FIRST_SILENT_HOST, serial);
}

static void either_of_silent_hosts(void)
{
	serial++;
	(serial % 2 ? send_req : send_sidr_req)(FIRST_SILENT_HOST + serial % SILENT_HOSTS, serial,
						SERVICE);
}

static long received(void)
{
	return counter("cm_rx_msgs/req") + counter("cm_rx_msgs/sidr_req") +
	       counter("cm_rx_msgs/rej");
}

static long refused(void)
{
	return counter("cm_tx_msgs/rej") + counter("cm_tx_msgs/sidr_rep");
}

static void flood(void (*send)(void), long count)
{
	long before = received();

	for (long sent = 1; sent <= count; sent++) {
		send();
		if (sent % BATCH && sent < count)
			continue;
		await(DRAIN_S, 1000, listeners_serve(), received() == before + sent);
		if (sent % (BATCH * BATCHES_PER_EXCHANGE) && sent < count)
			continue;
		connection_exchange();
		grown_kib();
	}
}

/* What is sent beyond @limit must be refused with @words, and take no memory. */
static void flood_past(void (*send)(void), long count, long limit, const char *words)
{
	long full_kib;

	flood(send, MIN(count, limit));
	if (count <= limit)
		return;
	full_kib = grown_kib();
	flood(send, count - limit);
	expect_refusal(words);
	if (grown_kib() > full_kib + SLACK_KIB)
		errx(1, "the slabs grew from %ld to %ld KiB at the limit", full_kib, grown_kib());
}

static void fill_half_open(void (*send)(void), long count)
{
	allow(MIN(count, MAX_HALF_OPEN), 0);
	flood_past(send, count, MAX_HALF_OPEN, "already has 65536 half-open requests");
}

static void each_is_refused(void (*send)(void), long count)
{
	long before = refused();

	flood(send, count);
	await(DRAIN_S, 1000, listeners_serve(), refused() == before + count);
}

static void case_no_listener(long count)
{
	allow(0, 0);
	each_is_refused(either, count);
	same(ids_in("REQ_RCVD"), 0);
	connection_close();
}

/* A refused ID is gone at once, and its memory when the kernel has next freed a batch. */
static void case_rejected(long count)
{
	listeners_open(1, REJECTS);
	allow(MIN(count, MAX_HALF_OPEN), 0);
	each_is_refused(either, count);
	same(requests_read, count);
	same(ids_in("REQ_RCVD") + ids_in("IDLE"), 0);
	connection_close();
	memory_returns();
}

static void case_unread(long count)
{
	listeners_open(1, NEVER_READS);
	allow(MIN(count, MAX_HALF_OPEN), MAX_UNREAD);
	flood(req, count);
	expect_refusal("already has 1024 unread requests");
	sleep(DRAIN_S);
	same(ids_in("REQ_RCVD"), MAX_UNREAD);
	each_is_refused(sidr_req, BATCH);

	/* Withdrawn requests are no longer half open, but they make no room for others. */
	serial = 0;
	flood(withdrawal, MAX_UNREAD);
	flood(req, BATCH);
	sleep(DRAIN_S);
	same(ids_in("IDLE"), MAX_UNREAD);
	same(ids_in("REQ_RCVD"), 0);
	connection_close();
}

static void half_open_are_read(enum manner manner, void (*send)(void), long count,
			       const char *state)
{
	long kept = MIN(count, MAX_HALF_OPEN);

	services = FILES_FOR_HALF_OPEN;
	listeners_open(services, manner);
	fill_half_open(send, count);
	await(DRAIN_S, 1000, listeners_serve(), requests_read == kept);
	same(ids_in(state), kept);
	connection_close();
}

static void case_unanswered(long count)
{
	half_open_are_read(NEVER_ANSWERS, either, count, "REQ_RCVD");
}

/* The CM ends these by itself. */
static void case_no_rtu(long count)
{
	half_open_are_read(ACCEPTS, req, count, "REP_SENT");
	await(200, 50000, listeners_serve(), ids_given_up == requests_read);
	memory_returns();
}

/* Those beyond the file's limit are held for a while. */
static void case_timewait(long count)
{
	long kept = MIN(count, MAX_FILE_IDS - 1);

	listeners_open(1, ACCEPTS_THEN_REJECTS);
	allow(count, 0);
	flood(req, count);
	if (count > kept)
		expect_refusal("already has 16384 IDs");
	await(DRAIN_S, 1000, listeners_serve(), requests_read == kept);
	sleep(DRAIN_S);
	same(ids_in("TIMEWAIT"), kept);
	same(ids_in("REQ_RCVD"), 0);
	connection_close();
}

/* The listener's search for the host takes a second, and is not repeated for each request. */
static void case_silent_host(long count)
{
	listeners_open(1, NEVER_ANSWERS);
	allow(count, 2);
	flood(req_of_one_silent_host, count);
	flood(last_withdrawn_again, BATCH);
	expect_refusal("2 messages already wait");
	flood(req, 1);
	await(3, 10000, listeners_serve(), requests_read == 1);
	same(ids_in("REQ_RCVD"), 1);
	connection_close();
}

static void case_silent_hosts(long count)
{
	listeners_open(1, NEVER_ANSWERS);
	fill_half_open(either_of_silent_hosts, count);
	connection_close();
	sleep(DRAIN_S);
	same(ids_in("REQ_RCVD"), 0);
	flood(req, 1);
	await(1, 10000, listeners_serve(), requests_read == 1);
	memory_returns();
}

static void case_unsendable_answers(long count)
{
	allow(0, MIN(count, MAX_ANSWERS));
	flood_past(either_of_silent_hosts, count, MAX_ANSWERS, "65536 answers already wait");
	connection_close();
	sleep(DRAIN_S);
	each_is_refused(req, 1);
}

static const struct flood_case {
	const char *name;
	void (*body)(long count);
} cases[] = {
	{ "no-listener", case_no_listener }, { "rejected", case_rejected },
	{ "unread", case_unread }, { "unanswered", case_unanswered }, { "no-rtu", case_no_rtu },
	{ "timewait", case_timewait }, { "silent-host", case_silent_host },
	{ "silent-hosts", case_silent_hosts }, { "unsendable-answers", case_unsendable_answers },
	{}
};

int main(int argc, char **argv)
{
	const struct flood_case *chosen = cases;
	long count = argc == 3 ? atol(argv[2]) : 0;

	while (count > 0 && chosen->name && strcmp(chosen->name, argv[1]))
		chosen++;
	if (count <= 0 || !chosen->name)
		errx(2, "usage: cm-flood CASE COUNT");

	wire_open();
	connection_open();
	connection_exchange();
	/* The clock can leap while a page is being read from the host. */
	must(mlockall(MCL_CURRENT));
	base_kib = slab_kib();

	chosen->body(count);
	listeners_close();
	memory_returns();
	connection_open();
	connection_close();
	printf("%s, %ld requests: the slabs grew by %ld KiB of %ld allowed, and %ld are left\n",
	       chosen->name, count, peak_kib, bound_kib, grown_kib());
	return 0;
}
