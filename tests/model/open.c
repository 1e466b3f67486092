/* perf_event_open(2): the PMU's rules, and then a software event to stand in.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "model.h"

static bool
is_generic(uint32_t type)
{
	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

static bool
has_cpu(const struct pmu *pmu, int cpu)
{
	return cpu < 0 || (cpu >= pmu->first && cpu <= pmu->last);
}

/* Arm's PMUs have types of their own; the first that fits takes the rest. */
static const struct pmu *
find_pmu(uint32_t type, int cpu)
{
	const struct settings *s = settings();

	for (const struct pmu *pmu = s->pmus; pmu < s->pmus + s->npmus; pmu++)
		if (pmu->type == type ||
		    (type == PERF_TYPE_RAW && pmu->driver->arm &&
			has_cpu(pmu, cpu)))
			return pmu;
	return NULL;
}

/* kernel/events/core.c perf_try_init_event() */
static int
try_init(struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	int code;

	/* arch/x86/events/core.c x86_pmu_event_init() */
	if (!has_cpu(event->pmu, event->cpu))
		return refuse(event, ENOENT, "a CPU of another type");
	if ((code = event->pmu->driver->init(event)) != 0)
		return code;
	if (event->pmu->driver->no_exclude &&
	    (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
		attr->exclude_idle || attr->exclude_host ||
		attr->exclude_guest))
		return refuse(event, EINVAL, "it cannot exclude a mode");
	event->refusal = NULL;
	return 0;
}

/* kernel/events/core.c perf_init_event() */
int
model_init_event(struct event *event)
{
	struct perf_event_attr *attr = &event->attr;
	const uint32_t asked = attr->type;
	const uint32_t extended =
	    is_generic(asked) ? (uint32_t)(attr->config >> 32) : 0;
	uint32_t type = asked;
	int code;

	if (is_generic(asked)) {
		type = extended != 0 ? extended : PERF_TYPE_RAW;
		attr->config &= UINT32_MAX;
	}
	if ((event->pmu = find_pmu(type, event->cpu)) == NULL ||
	    (extended != 0 && !event->pmu->driver->x86 &&
		!event->pmu->driver->arm))
		return refuse(event, ENOENT, "no such PMU");
	code = try_init(event);
	if (code != ENOENT || attr->type == asked || extended != 0)
		return code;
	event->pmu = find_pmu(attr->type, event->cpu);
	return try_init(event);
}

/*
 * arch/x86/events/core.c collect_events() leaves out only a disabled member
 * that came earlier; drivers/perf/arm_pmu.c validate_event() any disabled
 * event.
 */
static bool
is_validated(const struct event *e, const struct event *added)
{
	if (e->pmu != added->pmu)
		return false;
	if (e->pmu->driver->arm)
		return e->enabled;
	return !e->pmu->driver->x86 || e == added || e == e->leader ||
	    !e->attr.disabled;
}

/*
 * arch/x86/events/core.c validate_group(): the group is tried on an empty PMU,
 * without the watchdog. One that passes may thus never run.
 */
static int
validate_group(struct event *event)
{
	struct event *list[GROUP_MAX + 1];
	int counters[GROUP_MAX + 1];
	const struct pmu *others = group_pmu(event->leader);
	size_t all = 0, count = 0;

	/* kernel/events/core.c, in the system call itself. */
	if (others != NULL && others != event->pmu &&
	    others->driver->general != 0 && event->pmu->driver->general != 0)
		return refuse(event, EINVAL, "a group across PMUs");
	if (event->pmu->driver->general == 0)
		return 0;
	if (event->leader != event)
		all = group_list(event->leader, list);
	list[all++] = event;
	for (size_t i = 0; i < all; i++)
		if (is_validated(list[i], event))
			list[count++] = list[i];
	return assign_counters(list, count, counters) ?
	    0 :
	    refuse(event, EINVAL, "no counter fits");
}

/*
 * arch/x86/events/intel/lbr.c intel_pmu_setup_lbr_filter(), and amd/core.c
 * amd_core_hw_config(). Linux 6.12 has no branch records on Arm.
 */
static int
check_branch_stack(struct event *event)
{
	const struct driver *driver = event->pmu->driver;

	if ((event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK) == 0)
		return 0;
	if (!driver->x86 || strcmp(driver->name, "zen3") == 0)
		return refuse(event, EOPNOTSUPP, "no branch records");
	return (event->attr.sample_type & PERF_SAMPLE_REGS_USER) != 0 ?
	    refuse(event, EOPNOTSUPP, "branches with registers: not modelled") :
	    0;
}

static void
choose_stand_in(struct event *event)
{
	struct perf_event_attr *attr = &event->real_attr;

	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = settings()->faults ? PERF_COUNT_SW_PAGE_FAULTS :
					    PERF_COUNT_SW_CPU_CLOCK;
	attr->config1 = attr->config2 = 0;
	attr->precise_ip = 0;
	/* Six registers after their ABI, which is 2, read as two branches. */
	if ((attr->sample_type & PERF_SAMPLE_BRANCH_STACK) != 0) {
		attr->sample_type ^=
		    PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = 0x3f;
		attr->branch_sample_type = 0;
	}
	attr->sample_period = (uint64_t)((double)event->attr.sample_period *
	    (attr->freq ? wrong_factor(event, WRONG_SAMPLING) :
			  1 / wrong_factor(event, WRONG_SAMPLING)));
	if (event->cpu < 0 && event->pmu->home >= 0)
		event->real_cpu = event->pmu->home;
}

static int
open_real(const struct event *event, int group_fd)
{
	return (int)real_call(SYS_perf_event_open, (long)&event->real_attr,
	    event->real_pid, event->real_cpu, group_fd, (long)event->flags, 0);
}

/*
 * Software events that a hardware event joins move to its PMU, and from then on
 * count only on its CPUs: kernel/events/core.c, move_group in the system call.
 */
static void
move_group(struct event *leader, int cpu)
{
	struct event *list[GROUP_MAX];
	const size_t count = group_list(leader, list);

	for (size_t i = 0; i < count; i++) {
		struct event *e = list[i];
		int fd;

		e->real_cpu = cpu;
		if ((fd = open_real(e, i == 0 ? -1 : leader->fd)) < 0)
			return;
		(void)dup3(fd, e->fd,
		    (e->flags & PERF_FLAG_FD_CLOEXEC) != 0 ? O_CLOEXEC : 0);
		(void)real_call(SYS_close, fd, 0, 0, 0, 0, 0);
		(void)real_call(SYS_ioctl, e->fd, (long)PERF_EVENT_IOC_ID,
		    (long)&e->id, 0, 0, 0);
	}
}

/* The kernel asks for privilege before it asks the driver. */
static int
kernel_access(const struct event *event)
{
	const struct event trial = { .real_cpu = -1,
		.real_attr = { .type = PERF_TYPE_SOFTWARE,
		    .size = sizeof(struct perf_event_attr),
		    .config = PERF_COUNT_SW_DUMMY,
		    .disabled = 1,
		    .exclude_kernel = event->attr.exclude_kernel } };
	const int fd = open_real(&trial, -1);

	return fd < 0 ? -fd : (int)real_call(SYS_close, fd, 0, 0, 0, 0, 0);
}

static int
open_event(struct event *event, int group_fd)
{
	const uint32_t type = event->attr.type;
	struct event *leader = event->leader;
	int code;

	if (is_generic(type) || type == PERF_TYPE_RAW ||
	    find_pmu(type, -1) != NULL) {
		if ((code = kernel_access(event)) != 0 ||
		    (code = model_init_event(event)) != 0 ||
		    (code = check_branch_stack(event)) != 0 ||
		    (code = validate_group(event)) != 0)
			return -code;
		choose_stand_in(event);
	}
	if (leader != event && leader->cpu != event->cpu)
		return -refuse(event, EINVAL, "a group across CPUs");
	if (leader->real_cpu < 0 && event->real_cpu >= 0)
		move_group(leader, event->real_cpu);
	event->real_cpu = leader->real_cpu;
	return open_real(event, group_fd);
}

int
model_open(const struct perf_event_attr *attr, int pid, int cpu, int group_fd,
    unsigned long flags)
{
	struct event *event = calloc(1, sizeof(*event)), *leader;
	struct perf_event_attr asked = { 0 };
	const size_t size = attr->size != 0 ? attr->size : PERF_ATTR_SIZE_VER0;
	int fd;

	if (event == NULL)
		return -ENOMEM;
	memcpy(&asked, attr, size < sizeof(asked) ? size : sizeof(asked));
	asked.size = sizeof(asked);
	leader = events_find(group_fd);
	*event = (struct event) { .leader = leader != NULL ? leader : event,
		.attr = asked,
		.tid = pid == 0 ? gettid() : pid,
		.cpu = cpu,
		.real_attr = asked,
		.real_pid = pid,
		.real_cpu = cpu,
		.flags = flags,
		/* Until the exec, the stand-in counts nothing anyway. */
		.enabled = !asked.disabled || asked.enable_on_exec,
		.share = 1,
		.counter = -1 };
	if ((flags & PERF_FLAG_PID_CGROUP) != 0)
		event->tid = -1;
	event->fd = fd = open_event(event, group_fd);
	log_open(&asked, event, group_fd, fd);
	if (fd < 0) {
		free(event);
		return fd;
	}
	events_add(event);
	if (event->leader->enabled)
		schedule(event->pmu, event->tid);
	return fd;
}
