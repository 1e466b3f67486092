#include "pmc/kernel/uprobe.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/error.h"
#include "pmc/kernel/cleanup_process.h"
#include "pmc/kernel/perf_open.h"
#include "pmc/kernel/shortage.h"
#include "pmc/kernel/sysfs.h"
#include "pmc/kernel/tracefs.h"

struct pmci_uprobe {
	int control; /* tracefs' uprobe_events */
	int cleanup_fd;
	int *holders; /* events that keep the breakpoints in place */
	size_t nholders, holders_capacity;
	int anchored; /* the thread that the last holder is on */
	pid_t owner;
	char group[48]; /* libpmc_PIDNAMESPACE_PID */
	char event[96]; /* GROUP/pSERIAL */
};

static int PRINTF_LIKE(2, 3) command(int control, const char *format, ...);

static int
command(int control, const char *format, ...)
{
	char line[256];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	return TEMP_FAILURE_RETRY(write(control, line, strlen(line))) < 0 ? -1 :
									    0;
}

struct sweep {
	const struct pmci_uprobe *probe;
	int tracefs;
	const char *group;
};

static int
remove_event(void *arg, const char *event)
{
	const struct sweep *sweep = arg;

	if (event[0] == 'p')
		(void)command(
		    sweep->probe->control, "-:%s/%s\n", sweep->group, event);
	return 0;
}

/* Probes outlive their owner only if the clean-up process was killed along with
 * it. */
static int
remove_if_orphaned(void *arg, const char *group)
{
	struct sweep *sweep = arg;
	const char *ours = sweep->probe->group;
	const size_t prefix = (size_t)(strrchr(ours, '_') + 1 - ours);
	char path[80];
	long pid;

	if (strncmp(group, ours, prefix) != 0 ||
	    (pid = strtol(group + prefix, NULL, 10)) <= 0 ||
	    kill((pid_t)pid, 0) == 0 || errno != ESRCH)
		return 0;
	sweep->group = group;
	(void)snprintf(path, sizeof(path), "events/%.64s", group);
	return pmci_each_name_at(sweep->tracefs, path, remove_event, sweep);
}

static void
choose_name(struct pmci_uprobe *probe)
{
	static atomic_uint serial;
	struct stat namespace = { 0 };

	(void)stat("/proc/self/ns/pid", &namespace);
	probe->owner = getpid();
	(void)snprintf(probe->group, sizeof(probe->group), "libpmc_%ju_%d",
	    (uintmax_t) namespace.st_ino, probe->owner);
	(void)snprintf(probe->event, sizeof(probe->event), "%s/p%" PRIx64 "_%u",
	    probe->group, monotonic_ns(), atomic_fetch_add(&serial, 1));
}

static int
refused(const char *name, int code)
{
	if (pmci_refusal_shortage(code) < 0)
		return -1;
	if (code == EACCES || code == EPERM || code == EROFS) {
		(void)pmci_fail(EACCES, PMC_CAUSE_PRIVILEGE,
		    "%.200s needs write access to tracefs", name);
		return pmci_remedy("run with sudo");
	}
	(void)pmci_fail(EOPNOTSUPP, PMC_CAUSE_UNSUPPORTED,
	    "the kernel refused the probe %.200s: %s", name, strerror(code));
	return pmci_remedy("%s",
	    code == ENOENT ? "it needs CONFIG_UPROBE_EVENTS, and /proc" : "");
}

static int
open_program(const struct pmci_uprobe_request *request)
{
	const int fd = open(request->path, O_PATH | O_CLOEXEC);
	struct stat status = { 0 };
	bool inside = true;

	if (fd < 0 && pmci_refusal_shortage(errno) < 0)
		return -1;
	if (fd < 0)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "cannot probe %.300s: %s", request->path, strerror(errno));
	(void)fstat(fd, &status);
	for (size_t i = 0; i < request->count; i++)
		inside &=
		    max_u64(request->sites[i].offset,
			request->sites[i].semaphore) < (uint64_t)status.st_size;
	if (S_ISREG(status.st_mode) && inside)
		return fd;
	(void)close(fd);
	return pmci_fail(EINVAL, PMC_CAUSE_USAGE, "cannot probe %.300s: %s",
	    request->path,
	    S_ISREG(status.st_mode) ? "an offset lies past its end" :
				      "it is not a regular file");
}

/* The file goes by its descriptor, as tracefs cannot take a path with blanks.
 */
static int
add_sites(const struct pmci_uprobe *probe,
    const struct pmci_uprobe_request *request, int program)
{
	for (size_t i = 0; i < request->count; i++)
		if (command(probe->control,
			"%c:%s /proc/thread-self/fd/%d:%#" PRIx64 "(%#" PRIx64
			")\n",
			request->on_return ? 'r' : 'p', probe->event, program,
			request->sites[i].offset,
			request->sites[i].semaphore) < 0 &&
		    errno != EEXIST)
			return refused(request->name, errno);
	return 0;
}

static int64_t
install(struct pmci_uprobe *probe, const struct pmci_uprobe_request *request,
    int tracefs, int program)
{
	struct sweep sweep = { probe, tracefs, NULL };
	char undo[sizeof(probe->event) + 2];
	int64_t id;

	/* Never O_TRUNC, which would delete everyone's probes. */
	probe->control =
	    openat(tracefs, "uprobe_events", O_WRONLY | O_APPEND | O_CLOEXEC);
	if (probe->control < 0)
		return refused(request->name, errno);
	choose_name(probe);
	if (pmci_each_name_at(tracefs, "events", remove_if_orphaned, &sweep) <
	    0)
		return -1;
	(void)snprintf(undo, sizeof(undo), "-:%s", probe->event);
	if ((probe->cleanup_fd = pmci_cleanup_start(probe->control, undo)) < 0)
		return refused(request->name, errno);
	if (add_sites(probe, request, program) < 0)
		return -1;
	id = pmci_tracefs_id(tracefs, probe->event);
	return id >= 0 ? id : refused(request->name, errno);
}

struct pmci_uprobe *
pmci_uprobe_register(
    const struct pmci_uprobe_request *request, uint64_t *tracepoint_id)
{
	const int program = open_program(request);
	const int tracefs =
	    program >= 0 ? pmci_tracefs_open(request->name) : -1;
	struct pmci_uprobe *probe =
	    tracefs >= 0 ? malloc(sizeof(*probe)) : NULL;
	int64_t id = -1;

	if (probe != NULL) {
		*probe =
		    (struct pmci_uprobe) { .control = -1, .cleanup_fd = -1 };
		id = install(probe, request, tracefs, program);
	} else if (tracefs >= 0) {
		(void)pmci_no_memory();
	}
	if (tracefs >= 0)
		(void)close(tracefs);
	if (program >= 0)
		(void)close(program);
	*tracepoint_id = (uint64_t)id;
	if (id >= 0)
		return probe;
	pmci_uprobe_remove(probe);
	errno = pmc_last_error()->code;
	return NULL;
}

static int
hold(struct pmci_uprobe *probe, const char *name, struct perf_event_attr attr,
    int tid, int cpu)
{
	int fd;

	if (!ARRAY_RESERVE(
		probe->holders, probe->holders_capacity, probe->nholders + 1))
		return pmci_no_memory();
	attr.disabled = 1;
	if ((fd = pmci_perf_open(name, &attr, tid, cpu, -1, 0)) < 0)
		return -1;
	probe->holders[probe->nholders++] = fd;
	return 0;
}

/* The kernel never swaps the events of a task that has PERF_SAMPLE_READ. */
static struct perf_event_attr
anchor_attr(bool threads_only)
{
	return (struct perf_event_attr) { .type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID,
		.inherit = 1,
		.inherit_thread = threads_only,
		.exclude_kernel = 1 };
}

int
pmci_uprobe_anchor(
    struct pmci_uprobe *probe, const char *name, int tid, bool threads_only)
{
	if (probe->anchored == tid && tid != 0)
		return 0;
	if (hold(probe, name, anchor_attr(threads_only), tid, -1) < 0)
		return -1;
	probe->anchored = tid;
	return 0;
}

int
pmci_uprobe_spread(struct pmci_uprobe *probe, const char *name, uint64_t id)
{
	const int cpu = sched_getcpu();

	return hold(probe, name,
	    (struct perf_event_attr) {
		.type = PERF_TYPE_TRACEPOINT, .config = id },
	    -1, cpu > 0 ? cpu : 0);
}

void
pmci_uprobe_remove(struct pmci_uprobe *probe)
{
	if (probe == NULL)
		return;
	while (probe->nholders > 0)
		(void)close(probe->holders[--probe->nholders]);
	free(probe->holders);
	/* A forked child leaves the probe to its parent. */
	if (probe->cleanup_fd >= 0)
		pmci_cleanup_release(probe->cleanup_fd,
		    probe->owner == getpid() &&
			(command(probe->control, "-:%s\n", probe->event) == 0 ||
			    errno == ENOENT));
	if (probe->control >= 0)
		(void)close(probe->control);
	free(probe);
}
