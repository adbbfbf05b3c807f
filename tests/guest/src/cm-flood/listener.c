// SPDX-License-Identifier: GPL-2.0
/* The listeners that are flooded. The CM never looks at a QP, so they have none. */
#include "../../../../include/uapi/verbena/ib_user_cm.h"
#include "flood.h"

#define MAX_LISTENERS 8
#define REJECT_CONSUMER 28

long requests_read, ids_given_up;

static int files[MAX_LISTENERS], nr_files;
static enum manner their_manner;

/* Returns true if it failed. */
static bool command(int fd, uint32_t code, const void *args, size_t size)
{
	struct {
		struct ib_ucm_cmd_hdr header;
		uint8_t args[64];
	} message = { .header = { code, size, sizeof(struct ib_ucm_event_resp) } };

	memcpy(message.args, args, size);
	return write(fd, &message, sizeof(message.header) + size) < 0;
}

#define run(fd, code, type, ...) \
	command(fd, IB_USER_CM_CMD_##code, &(struct ib_ucm_##type){ __VA_ARGS__ }, \
		sizeof(struct ib_ucm_##type))

void listeners_open(int count, enum manner manner)
{
	their_manner = manner;
	for (nr_files = 0; nr_files < count; nr_files++) {
		int fd = open("/dev/infiniband/ucm0", O_RDWR | O_NONBLOCK);
		uint32_t id;

		must(fd < 0);
		must(run(fd, CREATE_ID, create_id, .response = (uintptr_t)&id));
		must(run(fd, LISTEN, listen, .id = id, .service_id = htobe64(SERVICE + nr_files)));
		files[nr_files] = fd;
	}
}

static void destroy(int fd, uint32_t id)
{
	uint32_t reported;

	must(run(fd, DESTROY_ID, destroy_id, .id = id, .response = (uintptr_t)&reported));
}

static void answer(int fd, uint32_t id)
{
	requests_read++;
	if (their_manner == ACCEPTS || their_manner == ACCEPTS_THEN_REJECTS)
		must(run(fd, SEND_REP, rep, .id = id, .qpn = requests_read));
	if (their_manner == ACCEPTS_THEN_REJECTS)
		must(run(fd, SEND_REJ, info, .id = id, .status = REJECT_CONSUMER));
	if (their_manner == REJECTS)
		destroy(fd, id);
}

static void serve(int fd)
{
	struct ib_ucm_event_resp event;
	uint8_t data[255];

	while (!run(fd, EVENT, event_get, .response = (uintptr_t)&event, .data = (uintptr_t)data,
		    .data_len = sizeof(data))) {
		if (event.event == IB_UCM_REQ_RECEIVED || event.event == IB_UCM_SIDR_REQ_RECEIVED) {
			answer(fd, event.id);
		} else if (event.event == IB_UCM_REP_ERROR) {
			destroy(fd, event.id);
			ids_given_up++;
		} else {
			errx(1, "a listener got event %u", event.event);
		}
	}
	must(errno != EAGAIN);
}

void listeners_serve(void)
{
	for (int i = 0; i < nr_files && their_manner != NEVER_READS; i++)
		serve(files[i]);
}

void listeners_close(void)
{
	while (nr_files)
		must(close(files[--nr_files]));
}
