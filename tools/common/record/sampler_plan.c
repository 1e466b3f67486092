#include "common/record/sampler_plan.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/tracepoint/sched_events.h"
#include "analysis/util/failure.h"
#include "base/array.h"

#if defined(__x86_64__) || defined(__aarch64__)
static const bool can_unwind = true;
#else
static const bool can_unwind = false;
#endif

#define WAKING "sched:sched_waking"

struct planner {
	struct plan *plan;
	struct pmc_sampler *sampler;
	const struct recording_options *options;
};

static struct pmc_event_info
info_of(const struct planner *p, int index)
{
	struct pmc_event_info info = { .size = sizeof(info) };

	(void)pmc_sampler_info(p->sampler, index, &info);
	return info;
}

static int
add_event(const struct planner *p, const struct recording_event *event)
{
	const enum unwind_mode unwind = p->options->request->unwind;
	struct pmc_event_opts opts = event->opts;

	opts.size = sizeof(opts);
	opts.flags |= PMC_EVENT_RAW;
	if ((opts.flags & PMC_EVENT_CALLCHAIN) != 0 &&
	    (opts.flags & (PMC_EVENT_COUNT_ONLY | PMC_EVENT_TRACE)) == 0) {
		opts.flags |= PMC_EVENT_USER_CALLCHAIN;
		if (unwind == UNWIND_DWARF ||
		    (unwind == UNWIND_AUTO && can_unwind))
			opts.flags |= PMC_EVENT_STACK_COPY;
	}
	return pmc_sampler_add(p->sampler, event->spec, &opts);
}

/* Returns the group's number. */
static int
add_group(
    const struct planner *p, const struct recording_event *events, size_t n)
{
	int index = -1;

	for (size_t i = 0; i < n; i++) {
		index = add_event(p, &events[i]);
		if (index < 0)
			return failure_from_pmc(FAILURE_SYSTEM);
		p->plan->nevents++;
	}
	return (int)info_of(p, index).group;
}

/* Unless CPUs were named, those that are offline now are measured too. */
static bool
is_measured(const struct recording_event *event, size_t cpu)
{
	char path[64];

	if (CPU_ISSET(cpu, &event->cpus))
		return true;
	if (!event->all_cpus)
		return false;
	(void)snprintf(
	    path, sizeof(path), "/sys/devices/system/cpu/cpu%zu", cpu);
	return access(path, F_OK) == 0;
}

static int
attach(const struct planner *p, int group, enum pmc_target_kind kind, int cpu)
{
	const struct pmc_target target = { .size = sizeof(target),
		.kind = kind,
		.flags = kind == PMC_TARGET_CPU ? PMC_TARGET_MAY_BE_OFFLINE : 0,
		.id = cpu,
		.path = p->options->cgroup };

	if (pmc_sampler_attach(p->sampler, group, &target) < 0)
		return failure_from_pmc(FAILURE_SYSTEM);
	return 0;
}

static int
aim(const struct planner *p, int group, const struct recording_event *leader)
{
	struct plan *const plan = p->plan;

	if (!leader->system) {
		if (!ARRAY_RESERVE(plan->process_groups, plan->capacity,
			plan->nprocess_groups + 1))
			return failure_no_memory();
		plan->process_groups[plan->nprocess_groups++] = group;
		return 0;
	}
	if (p->options->cgroup != NULL)
		return attach(p, group, PMC_TARGET_CGROUP, 0);
	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (is_measured(leader, cpu) &&
		    attach(p, group, PMC_TARGET_CPU, (int)cpu) < 0)
			return -1;
	return 0;
}

/* As on FreeBSD, each CPU has a counter of its own, and so a -G section. */
static int
plan_group(
    const struct planner *p, const struct recording_event *events, size_t n)
{
	int group;

	if (!events->system || p->options->cgroup != NULL) {
		group = add_group(p, events, n);
		return group < 0 ? -1 : aim(p, group, events);
	}
	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!is_measured(events, cpu))
			continue;
		group = add_group(p, events, n);
		if (group < 0 || attach(p, group, PMC_TARGET_CPU, (int)cpu) < 0)
			return -1;
	}
	return 0;
}

/* An event that is sampled at each occurrence, wherever the first one is. */
static struct recording_event
each_occurrence(const struct planner *p, const char *spec, uint32_t flags)
{
	struct recording_event event = p->options->events[0];

	event.spec = spec;
	event.opts = (struct pmc_event_opts) { .period = 1,
		.flags = flags | (event.opts.flags & PMC_EVENT_DESCENDANTS) };
	return event;
}

/* Keeps the reason why the last call of libpmc failed. Returns 0, or -1. */
static int
keep_refusal(char **refusal)
{
	const struct pmc_error *const error = pmc_last_error();
	const bool remedy = error->remedy != NULL && error->remedy[0] != '\0';

	if (asprintf(refusal, "%s%s%s", error->message, remedy ? "; " : "",
		remedy ? error->remedy : "") >= 0)
		return 0;
	*refusal = NULL;
	return failure_no_memory();
}

/* Returns 1; or 0 if the event is refused, with the reason; or -1. */
static int
plan_tracepoint(
    const struct planner *p, struct recording_event event, char **refusal)
{
	const int index = add_event(p, &event);

	if (index < 0)
		return keep_refusal(refusal);
	return aim(p, (int)info_of(p, index).group, &event) < 0 ? -1 : 1;
}

/*
 * A task's event sees the wakeups that it makes, not those that it gets. Those
 * from interrupts and from other tasks need an event on every CPU, which takes
 * only kernel frames and so is cheap. Returns as plan_tracepoint() does.
 */
static int
plan_other_wakeups(const struct planner *p)
{
	static const struct pmc_event_opts opts = { .size = sizeof(opts),
		.flags = PMC_EVENT_CALLCHAIN | PMC_EVENT_RAW |
		    PMC_EVENT_SYSTEM | PMC_EVENT_NO_CONTEXT,
		.period = 1 };
	static const struct recording_event everywhere = { .all_cpus = true };
	const int index = pmc_sampler_add(p->sampler, WAKING, &opts);
	struct pmc_target cpu = { .size = sizeof(cpu),
		.kind = PMC_TARGET_CPU,
		.flags = PMC_TARGET_MAY_BE_OFFLINE };

	if (index < 0)
		return keep_refusal(&p->plan->no_wakers);
	p->plan->other_wakeups = (uint32_t)index;
	for (; cpu.id < CPU_SETSIZE; cpu.id++)
		if (is_measured(&everywhere, (size_t)cpu.id) &&
		    pmc_sampler_attach(
			p->sampler, (int)info_of(p, index).group, &cpu) < 0)
			return keep_refusal(&p->plan->no_wakers);
	return 1;
}

static bool
in_first_pid_namespace(void)
{
	static const ino_t first = 0xeffffffc;
	struct stat st;

	return stat("/proc/self/ns/pid", &st) != 0 || st.st_ino == first;
}

static int
plan_wakers(const struct planner *p)
{
	struct recording_event waking =
	    each_occurrence(p, WAKING, PMC_EVENT_CALLCHAIN);
	struct plan *const plan = p->plan;
	int planned = plan_other_wakeups(p);

	waking.opts.filter = FILTER_NOT_IN_INTERRUPT;
	if (planned > 0)
		planned = plan_tracepoint(p, waking, &plan->no_wakers);
	/* It pairs the ids in tracepoints' fields with those that we see. */
	if (planned > 0 && !in_first_pid_namespace())
		planned = plan_tracepoint(p,
		    each_occurrence(p, "sched:sched_switch", 0),
		    &plan->no_wakers);
	if (planned > 0)
		planned = plan_tracepoint(p,
		    each_occurrence(p, "syscalls:sys_exit_futex", 0),
		    &plan->no_futexes);
	if (planned > 0)
		planned = plan_tracepoint(p,
		    each_occurrence(p, "syscalls:sys_enter_futex", 0),
		    &plan->no_futexes);
	return planned < 0 ? -1 : 0;
}

static int
plan_waits(const struct planner *p)
{
	const struct recording_event event =
	    each_occurrence(p, "context-switches:k", PMC_EVENT_CALLCHAIN);
	const int index = add_event(p, &event);

	if (index < 0)
		return pmc_last_error()->cause == PMC_CAUSE_PRIVILEGE ?
		    0 :
		    failure_from_pmc(FAILURE_SYSTEM);
	p->plan->wait_stacks = true;
	if (aim(p, (int)info_of(p, index).group, &event) < 0)
		return -1;
	return p->options->request->wakers ? plan_wakers(p) : 0;
}

int
plan_make(struct plan *plan, struct pmc_sampler *sampler,
    const struct recording_options *options)
{
	const struct planner p = { plan, sampler, options };
	const struct recording_event *const events = options->events;

	plan->other_wakeups = PMC_RECORD_NO_EVENT;
	for (size_t first = 0, end; first < options->nevents; first = end) {
		end = first + 1;
		while (end < options->nevents &&
		    (events[end].opts.flags & PMC_EVENT_MEMBER) != 0)
			end++;
		if (plan_group(&p, &events[first], end - first) < 0)
			return -1;
	}
	return options->request->off_cpu && options->nevents > 0 ?
	    plan_waits(&p) :
	    0;
}

int
plan_attach(const struct plan *plan, struct pmc_sampler *sampler,
    const struct pmc_target *target)
{
	for (size_t i = 0; i < plan->nprocess_groups; i++)
		if (pmc_sampler_attach(
			sampler, plan->process_groups[i], target) < 0)
			return failure_from_pmc(
			    pmc_last_error()->cause == PMC_CAUSE_TARGET ?
				FAILURE_BAD_INPUT :
				FAILURE_SYSTEM);
	return 0;
}

void
plan_free(struct plan *plan)
{
	free(plan->process_groups);
	free(plan->no_wakers);
	free(plan->no_futexes);
}
