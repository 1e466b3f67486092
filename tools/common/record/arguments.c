#include "common/record/arguments.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "analysis/util/worker.h"
#include "base/array.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/procfs.h"
#include "base/prompt_wakeups.h"
#include "base/record.h"
#include "base/record_copy.h"

/* An exec is reported before the new program has its arguments. */
#define RETRY_NS (100 * NS_PER_US)
#define RETRY_FOR_NS NS_PER_SECOND
/* By then a process that has none may be a zombie. */
#define ZOMBIE_AFTER_NS (5 * NS_PER_MS)

enum { ARGUMENT_BYTES_MAX = 32 << 10, RING_PAGES = 2, BACKOFF = 32 };

struct exec {
	int32_t pid;
	uint64_t time_ns;
};

struct arguments {
	const struct recording_options *options;
	pmc_record_fn *next;
	void *arg;
	int32_t command_pid; /* until its first exec; otherwise 0 */
	char *refusal;       /* for a NOTICE that has yet to be sent */

	struct pmc_sampler *sampler;
	bool attached, has_thread;
	pthread_t thread;
	int stop_fd;

	/* Held while procfs is read, so no reading comes after its turn. */
	pthread_mutex_t lock;
	struct exec *execs; /* whose arguments have yet to be read */
	size_t nexecs, exec_capacity;
	struct pmc_record **readings; /* by time */
	size_t first_reading, nreadings, reading_capacity;
	char text[ARGUMENT_BYTES_MAX + 2];
};

/* Of `size' bytes in a->text, which may be one more than is kept. */
static struct pmc_record
arguments_record(struct arguments *a, int32_t pid, uint64_t now, size_t size)
{
	struct pmc_record record = record_blank(PMC_RECORD_ARGUMENTS, now);

	record.pid = record.tid = pid;
	record.u.aux.data = (const uint8_t *)a->text;
	record.u.aux.size = min_u64(size, ARGUMENT_BYTES_MAX);
	record.u.aux.flags = size > ARGUMENT_BYTES_MAX ? PMC_AUX_TRUNCATED : 0;
	return record;
}

/* The length: 0 for a task with no arguments yet or any more; -1 if it is gone.
 */
static ssize_t
read_cmdline(struct arguments *a, int32_t pid)
{
	char path[32];

	(void)snprintf(path, sizeof(path), "/proc/%d/cmdline", pid);
	return pmci_read_start(path, a->text, sizeof(a->text));
}

/* Returns whether to try again. Lack of memory costs only the arguments. */
static bool
try_exec(struct arguments *a, struct exec exec)
{
	/*
	 * The recording's own record of the exec may be stamped after ours. It
	 * has been once there are arguments, so the time is taken only then.
	 */
	const ssize_t first = read_cmdline(a, exec.pid);
	const uint64_t now = monotonic_ns();
	const ssize_t size = first > 0 ? read_cmdline(a, exec.pid) : first;
	struct pmci_proc_stat stat;
	struct pmc_record record;
	size_t bytes = 0;

	if (size <= 0)
		return size == 0 && now < exec.time_ns + RETRY_FOR_NS &&
		    (now < exec.time_ns + ZOMBIE_AFTER_NS ||
			(pmci_proc_stat(exec.pid, 0, &stat) &&
			    !pmci_proc_has_exited(&stat)));
	record = arguments_record(a, exec.pid, now, (size_t)size);
	if (ARRAY_RESERVE(a->readings, a->reading_capacity, a->nreadings + 1) &&
	    (a->readings[a->nreadings] = pmci_record_copy(&record, &bytes)) !=
		NULL)
		a->nreadings++;
	return false;
}

/* Returns how soon to try those that are left, or 0 if none is. */
static uint64_t
try_execs(struct arguments *a)
{
	uint64_t retry_ns = 0;
	size_t left = 0;

	(void)pthread_mutex_lock(&a->lock);
	for (size_t i = 0; i < a->nexecs; i++)
		if (try_exec(a, a->execs[i]))
			a->execs[left++] = a->execs[i];
	a->nexecs = left;
	if (left > 0)
		retry_ns = RETRY_NS +
		    excess(monotonic_ns(), a->execs[left - 1].time_ns) /
			BACKOFF;
	(void)pthread_mutex_unlock(&a->lock);
	return min_u64(retry_ns, RETRY_FOR_NS / BACKOFF);
}

static int
take_exec(void *arguments, const struct pmc_record *record)
{
	struct arguments *const a = arguments;

	if (record->type != PMC_RECORD_EXEC)
		return 0;
	(void)pthread_mutex_lock(&a->lock);
	if (ARRAY_RESERVE(a->execs, a->exec_capacity, a->nexecs + 1))
		a->execs[a->nexecs++] =
		    (struct exec) { record->pid, record->time_ns };
	(void)pthread_mutex_unlock(&a->lock);
	return 0;
}

static void *
watch_execs(void *arguments)
{
	struct arguments *const a = arguments;
	struct pollfd fds[] = { { .fd = a->stop_fd, .events = POLLIN },
		{ .fd = pmc_sampler_fd(a->sampler), .events = POLLIN } };

	/* Where it is allowed, so that brief processes are not missed under
	 * load. */
	(void)setpriority(PRIO_PROCESS, (id_t)gettid(), PRIO_MIN);
	pmci_ask_for_prompt_wakeups();
	while (fds[0].revents == 0 && pmc_sampler_poll(a->sampler, 0) >= 0) {
		const struct timespec retry = { .tv_nsec = (long)try_execs(a) };

		(void)ppoll(
		    fds, nitems(fds), retry.tv_nsec != 0 ? &retry : NULL, NULL);
	}
	return NULL;
}

static void
note_refusal(struct arguments *a)
{
	if (a->refusal == NULL &&
	    asprintf(&a->refusal, "the arguments of processes are missing: %s",
		pmc_last_error()->message) < 0)
		a->refusal = NULL;
}

static void
follow(struct arguments *a, const struct pmc_target *target)
{
	if (pmc_sampler_attach(a->sampler, -1, target) == 0)
		a->attached = true;
	else
		note_refusal(a);
}

static void
follow_system(struct arguments *a, const struct recording_event *event)
{
	struct pmc_target target = { .size = sizeof(target),
		.kind = PMC_TARGET_CGROUP,
		.path = a->options->cgroup };

	if (target.path != NULL) {
		follow(a, &target);
		return;
	}
	target.kind = PMC_TARGET_CPU;
	target.flags = PMC_TARGET_MAY_BE_OFFLINE;
	for (target.id = 0; target.id < CPU_SETSIZE; target.id++)
		if (CPU_ISSET((size_t)target.id, &event->cpus))
			follow(a, &target);
}

struct arguments *
arguments_create(
    const struct recording_options *options, pmc_record_fn *next, void *arg)
{
	struct arguments *const a = calloc(1, sizeof(*a));
	const struct recording_event *const first = &options->events[0];
	const struct pmc_sampler_opts sampling = { .size = sizeof(sampling),
		.flags = PMC_SAMPLER_EXECS,
		.deliver = take_exec,
		.arg = a,
		.ring_bytes = RING_PAGES * (uint64_t)sysconf(_SC_PAGESIZE) };
	const struct pmc_event_opts idle = { .size = sizeof(idle),
		.flags = PMC_EVENT_COUNT_ONLY |
		    (first->opts.flags & PMC_EVENT_DESCENDANTS) };

	if (a == NULL) {
		(void)failure_no_memory();
		return NULL;
	}
	a->options = options;
	a->next = next;
	a->arg = arg;
	a->stop_fd = -1;
	(void)pthread_mutex_init(&a->lock, NULL);
	if ((a->sampler = pmc_sampler_create(&sampling)) == NULL ||
	    pmc_sampler_add(a->sampler, "dummy:u", &idle) < 0) {
		(void)failure_from_pmc(FAILURE_SYSTEM);
		arguments_free(a);
		return NULL;
	}
	if (first->system)
		follow_system(a, first);
	return a;
}

void
arguments_attach(struct arguments *a, const struct pmc_target *target)
{
	if ((target->flags & PMC_TARGET_ON_EXEC) != 0)
		a->command_pid = (int32_t)target->id;
	if (!a->options->events[0].system)
		follow(a, target);
}

int
arguments_start(struct arguments *a)
{
	if (!a->attached)
		return 0;
	if (pmc_sampler_start(a->sampler) < 0) {
		note_refusal(a);
		return 0;
	}
	if (a->has_thread)
		return 0;
	if ((a->stop_fd = eventfd(0, EFD_CLOEXEC)) < 0 ||
	    worker_start(&a->thread, watch_execs, a) != 0)
		return failure_set(FAILURE_SYSTEM,
		    "cannot start the thread that reads the arguments of processes; raise ulimit -u or -n, or leave them out");
	a->has_thread = true;
	return 0;
}

void
arguments_pause(struct arguments *a)
{
	(void)pmc_sampler_stop(a->sampler);
}

static int
send_refusal(struct arguments *a, uint64_t time_ns)
{
	struct pmc_record notice = record_blank(PMC_RECORD_NOTICE, time_ns);
	int rc;

	notice.u.text.text = a->refusal;
	rc = a->next(a->arg, &notice);
	free(a->refusal);
	a->refusal = NULL;
	return rc;
}

/* The earliest reading, if it was made by that time; or NULL. */
static struct pmc_record *
take_reading(struct arguments *a, uint64_t time_ns)
{
	struct pmc_record *reading = NULL;

	(void)pthread_mutex_lock(&a->lock);
	if (a->first_reading < a->nreadings &&
	    a->readings[a->first_reading]->time_ns <= time_ns)
		reading = a->readings[a->first_reading++];
	if (a->first_reading == a->nreadings)
		a->first_reading = a->nreadings = 0;
	(void)pthread_mutex_unlock(&a->lock);
	return reading;
}

/* Only their order among these records matters. */
int
arguments_before(struct arguments *a, const struct pmc_record *record)
{
	struct pmc_record *reading;
	int rc = 0;

	if (record->type != PMC_RECORD_EXEC &&
	    record->type != PMC_RECORD_FORK && record->type != PMC_RECORD_TIMES)
		return 0;
	if (a->refusal != NULL)
		rc = send_refusal(a, record->time_ns);
	while (rc == 0 && (reading = take_reading(a, record->time_ns))) {
		reading->time_ns = record->time_ns;
		rc = a->next(a->arg, reading);
		free(reading);
	}
	return rc;
}

/* The command's arguments are known, however soon it exits. */
static ssize_t
copy_command(struct arguments *a)
{
	size_t size = 0;

	for (char *const *word = a->options->command; word && *word; word++) {
		const size_t length =
		    min_u64(strlen(*word) + 1, ARGUMENT_BYTES_MAX + 1 - size);

		memcpy(a->text + size, *word, length);
		size += length;
	}
	return (ssize_t)size;
}

int
arguments_after(
    struct arguments *a, const struct pmc_record *record, bool existing)
{
	const bool command = record->pid == a->command_pid;
	struct pmc_record found, *copy = NULL;
	size_t bytes = 0;
	ssize_t size;
	int rc;

	if (record->pid <= 0 || record->pid != record->tid ||
	    (command ? record->type != PMC_RECORD_EXEC :
		       record->type != PMC_RECORD_NAME || !existing))
		return 0;
	if (command)
		a->command_pid = 0;
	(void)pthread_mutex_lock(&a->lock);
	size = command ? copy_command(a) : read_cmdline(a, record->pid);
	if (size > 0) {
		found = arguments_record(
		    a, record->pid, record->time_ns, (size_t)size);
		copy = pmci_record_copy(&found, &bytes);
	}
	(void)pthread_mutex_unlock(&a->lock);
	rc = copy != NULL ? a->next(a->arg, copy) : 0;
	free(copy);
	return rc;
}

void
arguments_free(struct arguments *a)
{
	if (a == NULL)
		return;
	if (a->has_thread) {
		(void)eventfd_write(a->stop_fd, 1);
		(void)pthread_join(a->thread, NULL);
	}
	pmc_sampler_release(a->sampler);
	if (a->stop_fd >= 0)
		(void)close(a->stop_fd);
	for (size_t i = a->first_reading; i < a->nreadings; i++)
		free(a->readings[i]);
	(void)pthread_mutex_destroy(&a->lock);
	free(a->readings);
	free(a->execs);
	free(a->refusal);
	free(a);
}
