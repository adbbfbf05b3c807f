// SPDX-License-Identifier: GPL-2.0
/*
 * The files and IDs of rdma_ucm or ib_ucm, which all threads use at once. Most calls take no lock,
 * so they race with each other and with the end of their ID, and may reach its successor.
 */
#include "calls.h"

static int open_file(const char *path)
{
	int fd = open(path, O_RDWR | O_NONBLOCK);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

void pool_open(struct pool *pool)
{
	for (int i = 0; i < POOL_FILES; i++) {
		pool->fds[i] = open_file(pool->paths[i]);
		pthread_rwlock_init(&pool->locks[i], NULL);
	}
	for (int i = 0; i < POOL_SLOTS; i++)
		pthread_mutex_init(&pool->slots[i].pin, NULL);
}

/* Puts a new file under the old one's descriptor. The last call on the old one releases it. */
int pool_reopen(struct pool *pool)
{
	unsigned int file = below(POOL_FILES);
	int old, fresh;

	if (pthread_rwlock_trywrlock(&pool->locks[file]))
		return SKIPPED;
	old = dup(pool->fds[file]);
	fresh = open_file(pool->paths[file]);
	if (old < 0 || dup2(fresh, pool->fds[file]) < 0)
		err(1, "replacing a file");
	close(fresh);
	for (struct slot *slot = pool->slots; slot < pool->slots + POOL_SLOTS; slot++) {
		/* Whoever has it pinned holds the lock of its file, so that is another. */
		if (slot->file != file || !slot->stage)
			continue;
		pthread_mutex_lock(&slot->pin);
		if (slot->file == file)
			slot_empty(slot);
		pthread_mutex_unlock(&slot->pin);
	}
	pthread_rwlock_unlock(&pool->locks[file]);
	return close(old) ? errno : 0;
}

/* The descriptors stay taken, for a server may still be polling them. */
void pool_close(struct pool *pool)
{
	int nothing = open_file("/dev/full");

	for (int i = 0; i < POOL_FILES; i++)
		pthread_rwlock_wrlock(&pool->locks[i]);
	for (int i = 0; i < POOL_SLOTS; i++)
		slot_empty(&pool->slots[i]);
	for (int i = 0; i < POOL_FILES; i++)
		dup2(nothing, pool->fds[i]);
}

struct slot *pool_find(struct pool *pool, unsigned int stages)
{
	unsigned int start = below(POOL_SLOTS);

	for (unsigned int i = 0; i < POOL_SLOTS; i++)
		if (pool->slots[(start + i) % POOL_SLOTS].stage & stages)
			return &pool->slots[(start + i) % POOL_SLOTS];
	return NULL;
}

/* Usually an ID in one of @stages, and sometimes one for which the call is out of place. */
struct slot *pool_pick(struct pool *pool, unsigned int stages)
{
	return pool_find(pool, one_in(25) ? ANY_STAGE : stages);
}

struct slot *pool_lookup(struct pool *pool, unsigned int file, uint32_t number)
{
	for (struct slot *slot = pool->slots; slot < pool->slots + POOL_SLOTS; slot++)
		if (slot->stage && slot->file == file && slot->number == number)
			return slot;
	return NULL;
}

/* Keeps the ID of @slot, which may be NULL, from being ended or moved. Gives NULL if it is busy. */
struct slot *pool_pin(struct pool *pool, struct slot *slot)
{
	if (!slot || pthread_mutex_trylock(&slot->pin))
		return NULL;
	if (slot->stage && !pthread_rwlock_tryrdlock(&pool->locks[slot->file]))
		return slot;
	pthread_mutex_unlock(&slot->pin);
	return NULL;
}

/* The same for an empty slot, which is to get an ID of @file. */
struct slot *pool_pin_empty(struct pool *pool, unsigned int file)
{
	if (pthread_rwlock_tryrdlock(&pool->locks[file]))
		return NULL;
	for (struct slot *slot = pool->slots; slot < pool->slots + POOL_SLOTS; slot++) {
		if (slot->stage || pthread_mutex_trylock(&slot->pin))
			continue;
		if (!slot->stage) {
			slot->file = file;
			return slot;
		}
		pthread_mutex_unlock(&slot->pin);
	}
	pthread_rwlock_unlock(&pool->locks[file]);
	return NULL;
}

void pool_unpin(struct pool *pool, struct slot *slot)
{
	pthread_rwlock_unlock(&pool->locks[slot->file]);
	pthread_mutex_unlock(&slot->pin);
}

/* Ends an ID in one of @stages. @destroy gives 0 or @spent if the ID is gone. */
int pool_destroy(struct pool *pool, unsigned int stages, int (*destroy)(unsigned int, uint32_t),
		 int spent)
{
	struct slot *slot = pool_pin(pool, pool_pick(pool, stages));
	int err;

	if (!slot)
		return SKIPPED;
	err = destroy(slot->file, slot->number);
	if (!err || err == spent)
		slot_empty(slot);
	pool_unpin(pool, slot);
	return err;
}

/* Stages only rise, since an event may be read before its call has returned. */
void slot_advance(struct slot *slot, unsigned int stage)
{
	unsigned int now = slot->stage;

	if (now && now < stage)
		atomic_compare_exchange_strong(&slot->stage, &now, stage);
}

void slot_empty(struct slot *slot)
{
	if (slot->qp && ibv_destroy_qp(slot->qp))
		errx(1, "a QP could not be destroyed");
	slot->qp = NULL;
	slot->has_listened = false;
	slot->stage = 0;
}

/* Both devices take the same header. A wrong code is never that of another command. */
int command(int fd, uint32_t code, const void *args, size_t in, size_t out)
{
	struct {
		uint32_t code;
		uint16_t in, out;
		char args[512];
	} packet = {
		.code = one_in(300) ? 32U << below(27) : code, .in = vary(in), .out = vary(out),
	};
	size_t len = vary(8 + in);

	memcpy(packet.args, args, in);
	return write(fd, &packet, len < sizeof(packet) ? len : sizeof(packet)) < 0 ? errno : 0;
}
