/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of random-calls share. */
#ifndef RANDOM_CALLS_H
#define RANDOM_CALLS_H

#include <endian.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <netinet/in.h>
#include <infiniband/ib.h>
#include <infiniband/verbs.h>
#include <linux/netlink.h>
#include <rdma/ib_user_sa.h>
#include <rdma/rdma_netlink.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A call gives 0, an errno, or one of these. */
enum {
	SKIPPED = -1,		/* there was nothing to make it on */
	COUNTED_LATER = -2,	/* another thread reads its result */
};

/* A kind of call or event. Unless it is optional, a run must see it succeed or come. */
struct kind {
	const char *name;
	bool optional;
	atomic_ulong good, bad;
};

/**
 * struct call - A row of a target's table
 * @kind: its name and its counts
 * @weight: how often it is drawn; 0 if it only answers the kernel
 * @run: makes it
 * @stages: for @run: the stages of an ID, as bits, in which it makes sense
 */
struct call {
	struct kind kind;
	unsigned int weight;
	int (*run)(unsigned int stages);
	unsigned int stages;
};

#define CALL(text, how_often, function, when) \
	{ .kind.name = text, .weight = how_often, .run = function, .stages = when }

/**
 * struct target - An interface of the kernel
 * @name: for the report
 * @calls: what can be sent to it
 * @nr_calls: how many
 * @events: what comes from it
 * @nr_events: how many
 * @open: runs before any call
 * @serve: if set, is repeated by a thread of its own, and returns within a moment
 * @close: if set, runs after the last call, while the servers still run
 */
struct target {
	const char *name;
	struct call *calls;
	size_t nr_calls;
	struct kind *events;
	size_t nr_events;
	void (*open)(void);
	void (*serve)(void);
	void (*close)(void);
};

extern const struct target rdma_ucm, ib_ucm, nldev, resolver, port_mapper;

static inline void tally(struct kind *kind, int err)
{
	atomic_fetch_add(err ? &kind->bad : &kind->good, 1);
}

/* dice.c: each thread has a sequence of its own. */
void dice_seed(uint64_t seed);
uint32_t below(uint32_t limit);
uint32_t vary(uint32_t value);
uint64_t vary_pointer(void *pointer);
void fill_randomly(void *bytes, size_t len);

#define one_in(n) (!below(n))
#define one_of(...) \
	(((int []){ __VA_ARGS__ })[below(sizeof((int []){ __VA_ARGS__ }) / sizeof(int))])

/* places.c: every address that is ever sent. All are the guest's own, or nobody's on its links. */
enum place {
	AT_RXE, AT_RXE_IPV6, AT_SIW, AT_SPARE, AT_IPOIB, AT_GID_1, AT_GID_2,
	AT_ANY, AT_ANY_IPV6, AT_ANY_GID, AT_LOOPBACK,
	AT_NOBODY,		/* never answers ARP */
	AT_ROUTED,		/* beyond an InfiniBand router, so the resolver is asked */
	AT_GROUP_1, AT_GROUP_2, AT_GROUP_IPV6, AT_BAD_FAMILY,
	NR_PLACES
};

union address {
	struct sockaddr any;
	struct sockaddr_in in;
	struct sockaddr_in6 in6;
	struct sockaddr_ib ib;
	struct sockaddr_storage storage;
};

/* Marks the paths that come from here rather than from the subnet administrator. */
#define OUR_PACKET_LIFETIME 11

void places_find(void);
size_t place_address(union address *address, enum place place, uint16_t space, uint16_t port);
uint16_t some_port(void);
struct ib_user_path_rec path_between(enum place from, enum place to);
struct ib_path_rec_data path_record(enum place from, enum place to, uint32_t flags);

/* pool.c: the files and IDs that the threads share. */
#define POOL_FILES 3
#define POOL_SLOTS 48
#define ANY_STAGE (~0U)

/**
 * struct slot - An ID, as far as it is known. Another thread may change or end it at any time.
 * @pin: held by the calls that must know which ID they reach, and to fill or empty the slot
 * @stage: one bit, or 0 if the slot is empty
 * @number: the kernel's handle
 * @file: which of the pool's files has it
 * @space: its port space
 * @place: its address, or its peer's
 * @port: likewise
 * @has_listened: a listen was sent for it. Under @pin, as is @qp.
 * @qp: a QP that goes when the slot is emptied
 */
struct slot {
	pthread_mutex_t pin;
	atomic_uint stage, number, file, space, place, port;
	bool has_listened;
	struct ibv_qp *qp;
};

/* A file's lock is held for reading while its IDs are made, pinned or ended. */
struct pool {
	const char *paths[POOL_FILES];
	int fds[POOL_FILES];
	pthread_rwlock_t locks[POOL_FILES];
	struct slot slots[POOL_SLOTS];
};

void pool_open(struct pool *pool);
int pool_reopen(struct pool *pool);
void pool_close(struct pool *pool);
struct slot *pool_find(struct pool *pool, unsigned int stages);
struct slot *pool_pick(struct pool *pool, unsigned int stages);
struct slot *pool_lookup(struct pool *pool, unsigned int file, uint32_t number);
struct slot *pool_pin(struct pool *pool, struct slot *slot);
struct slot *pool_pin_empty(struct pool *pool, unsigned int file);
void pool_unpin(struct pool *pool, struct slot *slot);
int pool_destroy(struct pool *pool, unsigned int stages, int (*destroy)(unsigned int, uint32_t),
		 int spent);
void slot_advance(struct slot *slot, unsigned int stage);
void slot_empty(struct slot *slot);
int command(int fd, uint32_t code, const void *args, size_t in, size_t out);

/* netlink.c: messages are damaged now and then, unless they are @intact. */
struct message {
	struct nlmsghdr header;
	char payload[1024];
	bool intact;
};

int netlink_open(unsigned int group);
struct message message_to(unsigned int client, unsigned int op, uint16_t flags, uint32_t seq);
void put(struct message *message, uint16_t type, const void *value, size_t len);
void put_text(struct message *message, uint16_t type, const char *text);
int message_send(int fd, struct message *message);
int message_result(const struct nlmsghdr *header);
const void *message_attribute(const struct nlmsghdr *header, size_t skip, uint16_t type);
void netlink_read(int fd, int wait_ms, void (*take)(const struct nlmsghdr *, void *), void *arg);
int netlink_call(int fd, struct message *message);

#define put_u8(message, type, value) put(message, type, &(uint8_t){ value }, 1)
#define put_u16(message, type, value) put(message, type, &(uint16_t){ value }, 2)
#define put_u32(message, type, value) put(message, type, &(uint32_t){ value }, 4)

#endif
