/* A line of JSON for each thing that the model saw or did. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

#include "model.h"

struct field {
	const char *name;
	uint64_t value;
};

static void
append(const char *line)
{
	const long fd = real_call(SYS_openat, AT_FDCWD, (long)settings()->log,
	    O_WRONLY | O_APPEND | O_CLOEXEC, 0, 0, 0);

	if (fd < 0)
		return;
	(void)real_call(SYS_write, fd, (long)line, (long)strlen(line), 0, 0, 0);
	(void)real_call(SYS_close, fd, 0, 0, 0, 0, 0);
}

static void
write_line(const char *action, const struct event *event, int group_fd,
    const struct field *fields, size_t count)
{
	char line[2048];
	size_t used = (size_t)snprintf(line, sizeof(line),
	    "{\"action\":\"%s\",\"pmu\":\"%s\",\"code\":%" PRIu64
	    ",\"refusal\":\"%s\",\"fd\":%d,\"group_fd\":%d,\"pid\":%d,\"cpu\":%d",
	    action, event->pmu != NULL ? event->pmu->driver->name : "",
	    event->hw.code, event->refusal != NULL ? event->refusal : "",
	    event->fd < 0 ? -1 : event->fd, group_fd, event->real_pid,
	    event->cpu);

	for (size_t i = 0; i < count; i++)
		used += (size_t)snprintf(line + used, sizeof(line) - used,
		    ",\"%s\":%" PRIu64, fields[i].name, fields[i].value);
	(void)snprintf(line + used, sizeof(line) - used, "}\n");
	append(line);
}

#define FIELD(name)               \
	{                         \
#name, attr->name \
	}

void
log_open(const struct perf_event_attr *attr, const struct event *event,
    int group_fd, int result)
{
	const struct field fields[] = {
		{ "errno", result < 0 ? (uint64_t)-result : 0 }, FIELD(type),
		FIELD(config), FIELD(config1), FIELD(config2),
		FIELD(sample_period), FIELD(freq), FIELD(sample_type),
		FIELD(branch_sample_type), FIELD(read_format),
		FIELD(precise_ip), FIELD(disabled), FIELD(enable_on_exec),
		FIELD(inherit), FIELD(pinned), FIELD(exclusive),
		FIELD(exclude_user), FIELD(exclude_kernel), FIELD(exclude_hv),
		FIELD(exclude_idle), FIELD(exclude_host), FIELD(exclude_guest)
	};

	write_line("open", event, group_fd, fields, COUNT_OF(fields));
}

void
log_action(const char *action, const struct event *event)
{
	write_line(action, event,
	    event->leader == event ? -1 : event->leader->fd, NULL, 0);
}
