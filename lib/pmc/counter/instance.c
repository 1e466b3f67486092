#include "pmc/counter/instance.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"
#include "pmc/counter/attrs.h"
#include "pmc/counter/per_thread.h"
#include "pmc/counter/switch_count.h"
#include "pmc/kernel/perf_open.h"

struct instance_opener {
	struct pmc_counters *set;
	struct pmci_instance *instance;
	struct pmci_refused *refused;
	cpu_set_t cpus; /* where copies are opened, if the events have any */
};

/* What next_cpu() returns after the last CPU. */
enum { NO_MORE = CPU_SETSIZE };

static int
next_cpu(const struct instance_opener *o, const cpu_set_t *only, int cpu)
{
	if (!pmci_instance_has_copies(o->set, o->instance))
		return NO_MORE;
	while (++cpu < NO_MORE)
		if (CPU_ISSET((size_t)cpu, &o->cpus) &&
		    (only == NULL || CPU_ISSET((size_t)cpu, only)))
			break;
	return cpu;
}

static int
first_cpu(const struct instance_opener *o, const cpu_set_t *only)
{
	return pmci_instance_has_copies(o->set, o->instance) ?
	    next_cpu(o, only, -1) :
	    o->instance->cpu;
}

static unsigned long
open_flags(const struct pmci_instance *instance)
{
	return instance->cgroup ? PERF_FLAG_PID_CGROUP : 0;
}

static int
open_dummy(const struct instance_opener *o, int cpu, struct pmci_event_fds *fds)
{
	const struct pmci_plan *plan = &o->set->plan;
	struct perf_event_attr attr = pmci_timer_attr();
	int fd;

	pmci_instance_attr(o->instance, &attr);
	pmci_attr_report_exits(o->set, o->instance, &attr);
	fd = pmci_perf_open(plan->members[0]->info.name, &attr,
	    o->instance->tid, cpu, -1, open_flags(o->instance));
	return fd < 0 ? -1 : pmci_event_fds_add(fds, fd);
}

static int
open_clock(const struct instance_opener *o)
{
	for (int cpu = first_cpu(o, NULL); cpu != NO_MORE;
	     cpu = next_cpu(o, NULL, cpu))
		if (open_dummy(o, cpu, &o->instance->clock) < 0)
			return -1;
	return 0;
}

static bool
opens_alone(const struct pmci_instance *instance, struct perf_event_attr attr)
{
	int fd;

	attr.disabled = 1;
	fd = pmci_perf_open_quietly(
	    &attr, instance->tid, instance->cpu, -1, open_flags(instance));
	return fd >= 0 && close(fd) == 0;
}

static int
open_copy(const struct instance_opener *o, struct pmci_counter *counter,
    struct perf_event_attr *attr, int cpu, int leader)
{
	const struct pmci_instance *instance = o->instance;
	const int fd = pmci_event_open(counter->event, attr, instance->tid, cpu,
	    leader, open_flags(instance));
	const int code = errno;

	if (fd >= 0)
		return fd;
	/* If not even a dummy opens, the target is at fault. */
	if (code != ESRCH && opens_alone(instance, pmci_timer_attr())) {
		o->refused->counter = counter;
		o->refused->in_group = leader >= 0 && code == EINVAL &&
		    opens_alone(instance, *attr);
	} else if (instance->cpu < 0 && (code == ESRCH || errno == ESRCH)) {
		return pmci_fail(ESRCH, PMC_CAUSE_TARGET,
		    "process or thread %d has ended", instance->tid);
	}
	errno = code;
	return -1;
}

/* `kernel_group' is NULL for a slot. */
static int
open_kernel_event(const struct instance_opener *o, size_t index,
    struct pmci_counter *counter, struct perf_event_attr *attr,
    const struct pmci_kernel_group *kernel_group)
{
	const cpu_set_t *only =
	    kernel_group != NULL ? kernel_group->cpus : NULL;
	struct pmci_event_fds *events = o->instance->events;

	for (int cpu = first_cpu(o, only); cpu != NO_MORE;
	     cpu = next_cpu(o, only, cpu)) {
		const int leader =
		    kernel_group == NULL || kernel_group->leader == index ?
		    -1 :
		    pmci_event_fds_at(&events[kernel_group->leader],
			pmci_event_fds_count(&events[index]));
		const int fd = open_copy(o, counter, attr, cpu, leader);

		if (fd < 0 || pmci_event_fds_add(&events[index], fd) < 0)
			return -1;
	}
	o->refused->slots += (counter->flags & PMC_EVENT_MUX) != 0 &&
	    counter->event->pool == PMCI_POOL_BREAKPOINT;
	return 0;
}

static bool
belongs_at(const struct pmci_kernel_group *kernel_group,
    const struct pmci_instance *instance)
{
	return instance->cpu < 0 ||
	    (kernel_group->unsupported_cpu < 0 &&
		(kernel_group->cpus == NULL ||
		    CPU_ISSET((size_t)instance->cpu, kernel_group->cpus)));
}

static int
open_kernel_group(const struct instance_opener *o,
    const struct pmci_sched_group *sched_group,
    const struct pmci_kernel_group *kernel_group)
{
	if (kernel_group->unsupported_cpu >= 0)
		return open_dummy(o, kernel_group->unsupported_cpu,
		    &o->instance->events[kernel_group->leader]);
	for (size_t i = 0; i < kernel_group->nkernel_events; i++) {
		const struct pmci_kernel_event *event =
		    &o->set->plan.kernel_events[kernel_group->leader + i];
		struct perf_event_attr attr = pmci_counter_attr(
		    o->set, o->instance, event->counter, event->part);

		attr.disabled = i == 0;
		attr.enable_on_exec &= i == 0 && sched_group->on;
		attr.pinned = i == 0 && sched_group->pinned;
		if (i == 0 && kernel_group->nkernel_events > 1)
			attr.read_format |= PERF_FORMAT_GROUP;
		if (open_kernel_event(o, kernel_group->leader + i,
			event->counter, &attr, kernel_group) < 0)
			return -1;
	}
	return 0;
}

/* Pinned scheduling groups go first, so that they get the debug registers. */
static int
open_sched_groups(const struct instance_opener *o, bool mux)
{
	const struct pmci_plan *plan = &o->set->plan;

	for (size_t t = 0; t < plan->nsched_groups; t++) {
		const struct pmci_sched_group *sched_group =
		    &plan->sched_groups[t];

		if (sched_group->mux != mux ||
		    !pmci_instance_has(o->instance, sched_group))
			continue;
		for (size_t b = 0; b < sched_group->nkernel_groups; b++) {
			const struct pmci_kernel_group *kernel_group =
			    &plan->kernel_groups
				 [sched_group->first_kernel_group + b];

			if (belongs_at(kernel_group, o->instance) &&
			    open_kernel_group(o, sched_group, kernel_group) < 0)
				return -1;
		}
	}
	return 0;
}

static bool
has_slots(const struct pmci_plan *plan, const struct pmci_instance *instance)
{
	return plan->nslots > 0 &&
	    (instance->cpu >= 0 ||
		instance->descendants ==
		    ((plan->slot_model->flags & PMC_EVENT_DESCENDANTS) != 0));
}

static int
open_slots(const struct instance_opener *o)
{
	const struct pmci_plan *plan = &o->set->plan;

	if (!has_slots(plan, o->instance))
		return 0;
	for (size_t i = plan->nkernel_events - plan->nslots;
	     i < plan->nkernel_events; i++) {
		struct perf_event_attr attr =
		    pmci_slot_attr(o->set, o->instance, i);

		attr.enable_on_exec &= plan->kernel_events[i].counter != NULL;
		if (open_kernel_event(o, i,
			(struct pmci_counter *)plan->slot_model, &attr,
			NULL) < 0)
			return -1;
	}
	return 0;
}

static bool
needs_clock(
    const struct pmc_counters *set, const struct pmci_instance *instance)
{
	return set->plan.pins || set->plan.rotates || instance->awaits_exec ||
	    pmci_instance_has_copies(set, instance);
}

size_t
pmci_instance_descriptors(
    const struct pmc_counters *set, const struct pmci_instance *instance)
{
	const struct pmci_plan *plan = &set->plan;
	size_t count = needs_clock(set, instance);

	if (has_slots(plan, instance))
		count += plan->nslots;
	for (size_t t = 0; t < plan->nsched_groups; t++) {
		const struct pmci_sched_group *sched_group =
		    &plan->sched_groups[t];
		const struct pmci_kernel_group *kernel_group =
		    plan->kernel_groups + sched_group->first_kernel_group;

		for (size_t b = 0; b < sched_group->nkernel_groups; b++)
			if (pmci_instance_has(instance, sched_group) &&
			    belongs_at(&kernel_group[b], instance))
				count += kernel_group[b].nkernel_events;
	}
	if (pmci_instance_has_copies(set, instance))
		count *= pmci_cpu_rings_count();
	return count + (instance->cpu >= 0) +
	    pmci_switch_count_descriptors(set, instance) +
	    pmci_thread_tree_descriptors(set, instance);
}

static void
set_enabled(
    struct pmci_instance *instance, const struct pmci_event_fds *fds, bool on)
{
	const int code = pmci_event_fds_set_enabled(fds, on);

	if (code != 0)
		instance->error = code;
}

int
pmci_instance_check(struct pmci_instance *instance)
{
	const int code = instance->error;

	instance->error = 0;
	if (code == 0)
		return 0;
	return pmci_fail(code,
	    code == EPERM || code == EACCES ? PMC_CAUSE_SANDBOX : PMC_CAUSE_IO,
	    "cannot switch a counter on or off: %s", strerror(code));
}

void
pmci_instance_set_group_enabled(const struct pmci_plan *plan,
    struct pmci_instance *instance, const struct pmci_sched_group *sched_group,
    bool on)
{
	for (size_t i = 0;
	     instance->events != NULL && i < sched_group->nkernel_groups; i++) {
		const struct pmci_kernel_group *kernel_group =
		    &plan->kernel_groups[sched_group->first_kernel_group + i];

		if (kernel_group->unsupported_cpu < 0)
			set_enabled(instance,
			    &instance->events[kernel_group->leader], on);
	}
}

void
pmci_instance_set_slot(const struct pmc_counters *set,
    struct pmci_instance *instance, size_t index, bool on)
{
	struct perf_event_attr attr;

	if (instance->events == NULL || instance->events[index].fd < 0)
		return;
	if (!on || set->plan.kernel_events[index].counter == NULL) {
		set_enabled(instance, &instance->events[index], false);
		return;
	}
	attr = pmci_slot_attr(set, instance, index);
	attr.disabled = 0;
	/* If this fails the slot stays disabled, and the times say so. */
	for (size_t i = 0; i < pmci_event_fds_count(&instance->events[index]);
	     i++)
		(void)ioctl(pmci_event_fds_at(&instance->events[index], i),
		    PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attr);
}

static void
set_side_events_enabled(
    const struct pmci_plan *plan, struct pmci_instance *instance, bool on)
{
	for (size_t i = 0; i < instance->nswitch_fds; i++)
		set_enabled(instance,
		    &(struct pmci_event_fds) { .fd = instance->switch_fds[i] },
		    on);
	for (size_t i = 0; i < plan->nkernel_groups; i++)
		if (plan->kernel_groups[i].unsupported_cpu >= 0)
			set_enabled(instance,
			    &instance->events[plan->kernel_groups[i].leader],
			    on);
}

static void
set_groups_enabled(
    const struct pmc_counters *set, struct pmci_instance *instance, bool on)
{
	const struct pmci_plan *plan = &set->plan;

	for (size_t i = plan->nkernel_events - plan->nslots;
	     i < plan->nkernel_events; i++)
		pmci_instance_set_slot(set, instance, i, on);
	for (size_t i = 0; i < plan->nsched_groups; i++)
		if (plan->sched_groups[i].on)
			pmci_instance_set_group_enabled(
			    plan, instance, &plan->sched_groups[i], on);
}

/*
 * The clock is enabled last and disabled first, so that a scheduling group with
 * less time than it has really missed some.
 */
static void
enable_all(const struct pmc_counters *set, struct pmci_instance *instance)
{
	set_side_events_enabled(&set->plan, instance, true);
	set_groups_enabled(set, instance, true);
	set_enabled(instance, &instance->clock, true);
}

/* Left enabled, these would take PMU time from sets that are running. */
static void
set_mux_enabled(
    const struct pmci_plan *plan, struct pmci_instance *instance, bool on)
{
	for (size_t i = 0; i < plan->nsched_groups; i++)
		if (plan->sched_groups[i].on && plan->sched_groups[i].mux &&
		    plan->sched_groups[i].cost.hw_counters > 0)
			pmci_instance_set_group_enabled(
			    plan, instance, &plan->sched_groups[i], on);
}

void
pmci_instance_enable(
    const struct pmc_counters *set, struct pmci_instance *instance)
{
	if (instance->awaits_exec || instance->events == NULL)
		return;
	if (instance->stays_enabled)
		set_mux_enabled(&set->plan, instance, true);
	else
		enable_all(set, instance);
}

void
pmci_instance_disable(
    const struct pmc_counters *set, struct pmci_instance *instance)
{
	if (instance->events == NULL)
		return;
	if (instance->stays_enabled) {
		set_mux_enabled(&set->plan, instance, false);
		return;
	}
	set_enabled(instance, &instance->clock, false);
	set_groups_enabled(set, instance, false);
	set_side_events_enabled(&set->plan, instance, false);
}

int
pmci_instance_open(struct pmc_counters *set, struct pmci_instance *instance,
    struct pmci_refused *refused)
{
	const struct pmci_plan *plan = &set->plan;
	struct instance_opener o = {
		.set = set, .instance = instance, .refused = refused
	};

	if (pmci_instance_has_copies(set, instance))
		pmci_cpu_rings_cpus(&o.cpus);
	*refused = (struct pmci_refused) { 0 };
	instance->clock = (struct pmci_event_fds) { .fd = -1 };
	instance->events =
	    calloc(plan->nkernel_events, sizeof(*instance->events));
	instance->times = calloc(plan->nsched_groups, sizeof(*instance->times));
	if (instance->events == NULL || instance->times == NULL) {
		pmci_instance_close(instance);
		return pmci_no_memory();
	}
	instance->nevents = plan->nkernel_events;
	for (size_t i = 0; i < instance->nevents; i++)
		instance->events[i].fd = -1;
	if (open_sched_groups(&o, false) == 0 &&
	    open_sched_groups(&o, true) == 0 && open_slots(&o) == 0 &&
	    (!needs_clock(set, instance) || open_clock(&o) == 0) &&
	    pmci_switch_count_open(set, instance) == 0 &&
	    pmci_thread_tree_open(set, instance) == 0) {
		if (instance->stays_enabled && !instance->awaits_exec)
			enable_all(set, instance);
		if (pmci_instance_check(instance) == 0)
			return 0;
	}
	pmci_instance_close(instance);
	errno = pmc_last_error()->code;
	return -1;
}

void
pmci_instance_close(struct pmci_instance *instance)
{
	pmci_thread_tree_close(instance);
	while (instance->nswitch_fds > 0)
		(void)close(instance->switch_fds[--instance->nswitch_fds]);
	pmci_event_fds_close(&instance->clock);
	while (instance->nevents > 0)
		pmci_event_fds_close(&instance->events[--instance->nevents]);
	free(instance->switch_fds);
	free(instance->events);
	free(instance->times);
	instance->switch_fds = NULL;
	instance->events = NULL;
	instance->times = NULL;
}
