#include "common/record/sampler_plan.h"

#include <stdio.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "base/array.h"

#if defined(__x86_64__) || defined(__aarch64__)
static const bool can_unwind = true;
#else
static const bool can_unwind = false;
#endif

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

/* Stacks at each switch, of whatever the first event measures. */
static int
plan_waits(const struct planner *p)
{
	struct recording_event event = p->options->events[0];
	int index;

	event.spec = "context-switches:k";
	event.opts = (struct pmc_event_opts) { .period = 1,
		.flags = PMC_EVENT_CALLCHAIN |
		    (event.opts.flags & PMC_EVENT_DESCENDANTS) };
	index = add_event(p, &event);
	if (index < 0)
		return pmc_last_error()->cause == PMC_CAUSE_PRIVILEGE ?
		    0 :
		    failure_from_pmc(FAILURE_SYSTEM);
	p->plan->wait_stacks = true;
	return aim(p, (int)info_of(p, index).group, &event);
}

int
plan_make(struct plan *plan, struct pmc_sampler *sampler,
    const struct recording_options *options)
{
	const struct planner p = { plan, sampler, options };
	const struct recording_event *const events = options->events;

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
}
