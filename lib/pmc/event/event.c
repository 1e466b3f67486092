#include "pmc/event/event.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"
#include "pmc/kernel/perf_open.h"
#include "pmc/kernel/uprobe.h"

void
pmci_event_free(struct pmci_event *event)
{
	const int saved = errno;

	if (event == NULL)
		return;
	free((void *)event->info.name);
	free((void *)event->info.spec);
	free((void *)event->info.unit);
	free((void *)event->info.notice);
	pmci_uprobe_remove(event->uprobe);
	free(event->filter);
	free(event->tracepoint);
	free(event->parts);
	free(event);
	errno = saved;
}

static int
bad_filter(const struct pmci_event *event, bool tracepoint, int code)
{
	if (code == ENOMEM)
		return pmci_no_memory();
	(void)pmci_fail(code, PMC_CAUSE_USAGE, "bad filter \"%.200s\" for %s",
	    event->filter, event->info.name);
	return pmci_remedy("%s",
	    tracepoint ?
		"compare the tracepoint's fields, as in "
		"`fd == 1 && count > 512'" :
		"give `filter 0xSTART/0xSIZE@FILE', and no more ranges "
		"than the tracer has");
}

/* Retries without optional attributes. On failure, `attr' and errno stay as
 * they were. */
static int
reopen(const struct pmci_event *event, struct perf_event_attr *attr, int pid,
    int cpu, int group_fd, unsigned long flags)
{
	const int code = errno;
	struct perf_event_attr less = *attr;
	int fd = -1;

	if (event->automatic_precision && less.precise_ip != 0) {
		less.precise_ip = 0;
		fd = pmci_perf_open_quietly(&less, pid, cpu, group_fd, flags);
	}
	if (fd < 0 && (less.exclude_guest || less.exclude_hv)) {
		less.exclude_guest = 0;
		less.exclude_hv = 0;
		fd = pmci_perf_open_quietly(&less, pid, cpu, group_fd, flags);
	}
	if (fd >= 0)
		*attr = less;
	errno = code;
	return fd;
}

int
pmci_event_open(const struct pmci_event *event, struct perf_event_attr *attr,
    int pid, int cpu, int group_fd, unsigned long flags)
{
	const char *name = event->info.name;
	int fd, code;

	if (event->anchored && attr->inherit && pid >= 0 &&
	    (flags & PERF_FLAG_PID_CGROUP) == 0 &&
	    pmci_uprobe_anchor(event->uprobe, name, pid, attr->inherit_thread) <
		0)
		return -1;
	fd = pmci_perf_open(name, attr, pid, cpu, group_fd, flags);
	if (fd < 0 && (errno == EINVAL || errno == EOPNOTSUPP))
		fd = reopen(event, attr, pid, cpu, group_fd, flags);
	if (fd < 0 || event->filter == NULL ||
	    ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->filter) == 0)
		return fd;
	code = errno;
	(void)close(fd);
	return bad_filter(event, attr->type == PERF_TYPE_TRACEPOINT, code);
}
