#include "pmc/sample/hotplug.h"

#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "pmc/kernel/cpu.h"
#include "pmc/sample/deliver.h"
#include "pmc/sample/event_attrs.h"
#include "pmc/sample/kernel_groups.h"
#include "pmc/sample/read.h"
#include "pmc/sample/rings.h"

static bool
is_on_cpu(const struct pmci_attachment *a, int cpu)
{
	return a->target.kind == PMC_TARGET_CGROUP ||
	    (a->target.kind == PMC_TARGET_CPU && a->target.id == cpu);
}

static bool
is_wanted(const struct pmc_sampler *s, int cpu)
{
	const struct pmci_attachment *a = s->attachments;

	while (a != NULL && !is_on_cpu(a, cpu))
		a = a->next;
	return a != NULL;
}

void
pmci_sampler_hotplug_watch(
    struct pmc_sampler *s, const struct pmci_attachment *a)
{
	for (int i = 0; i < s->ncpus; i++) {
		struct pmci_cpu *const cpu = &s->cpus[i];

		if (cpu->watch.fd >= 0 || cpu->offline || !is_on_cpu(a, i))
			continue;
		cpu->offline =
		    pmci_cpu_watch_open(&cpu->watch, i) < 0 && errno == ENODEV;
		cpu->seen_at = cpu->watch.online_at;
	}
}

/* How much of a gap a cgroup spent on the CPU is unknown. */
static void
add_missed_time(struct pmc_sampler *s, int number, uint64_t now)
{
	struct pmci_cpu *const cpu = &s->cpus[number];
	const uint64_t gap =
	    now - min_u64(now, max_u64(cpu->seen_at, s->started_at));

	if (!s->running)
		return;
	cpu->missed_ns += gap;
	for (const struct pmci_attachment *a = s->attachments; a != NULL;
	     a = a->next)
		if (a->target.kind == PMC_TARGET_CGROUP)
			pmci_totals_add_missed(s, a, 0,
			    "a CPU was not measured at once when it came online");
		else if (is_on_cpu(a, number))
			pmci_totals_add_missed(s, a, gap, NULL);
}

static void
check_cpu(struct pmc_sampler *s, int number)
{
	struct pmci_cpu *const cpu = &s->cpus[number];
	const uint64_t now = monotonic_ns();

	if (cpu->watch.fd >= 0 && pmci_cpu_watch_went_offline(&cpu->watch)) {
		pmci_cpu_watch_close(&cpu->watch);
		cpu->offline = true;
		cpu->seen_at = max_u64(
		    cpu->seen_at, min_u64(cpu->watch.online_at, now - 1));
		if (s->running && is_wanted(s, number))
			pmci_notice(s,
			    "CPU %d went offline; it is not measured until shortly after it is back",
			    number);
	}
	if (cpu->offline &&
	    (cpu->watch.fd >= 0 ||
		pmci_cpu_watch_open(&cpu->watch, number) >= 0 ||
		errno != ENODEV))
		add_missed_time(s, number, now);
	cpu->seen_at = now;
}

/* Events that are opened now would not reach the threads that inherited. */
static void
check_left_out(struct pmc_sampler *s)
{
	cpu_set_t online, missed;
	bool known = false;

	for (const struct pmci_attachment *a = s->attachments; a != NULL;
	     a = a->next) {
		if (CPU_COUNT(&a->left_out) == 0)
			continue;
		if (!known && pmci_cpu_online(&online) < 0)
			return;
		known = true;
		CPU_AND(&missed, &online, &a->left_out);
		if (CPU_COUNT(&missed) == 0)
			continue;
		pmci_totals_add_missed(
		    s, a, 0, "it is not measured on a new CPU");
		for (size_t i = 0; i < (size_t)s->ncpus; i++) {
			if (!CPU_ISSET(i, &missed) ||
			    s->cpus[i].left_out_noticed)
				continue;
			s->cpus[i].left_out_noticed = true;
			pmci_notice(s,
			    "CPU %zu came online, and processes that were attached before that are not measured on it",
			    i);
		}
	}
}

void
pmci_sampler_hotplug_check(struct pmc_sampler *s)
{
	if (s->running)
		check_left_out(s);
	for (int i = 0; i < s->ncpus; i++)
		check_cpu(s, i);
}

static void
notice_gap(struct pmc_sampler *s, int number)
{
	struct pmci_cpu *const cpu = &s->cpus[number];

	if (cpu->missed_ns > 0 && is_wanted(s, number))
		pmci_notice(s,
		    "CPU %d came online, and up to %" PRIu64
		    " ms of its time was not measured",
		    number, (cpu->missed_ns + NS_PER_MS - 1) / NS_PER_MS);
	cpu->missed_ns = 0;
}

void
pmci_sampler_hotplug_stop(struct pmc_sampler *s)
{
	pmci_sampler_hotplug_check(s);
	for (int i = 0; i < s->ncpus; i++)
		notice_gap(s, i);
}

static int
reopen(struct pmc_sampler *s, struct pmci_attachment *a, int cpu)
{
	pmci_totals_retire(s, a, cpu);
	for (struct pmci_sampler_group **link = &a->kernel_groups;
	     *link != NULL;)
		if ((*link)->cpu == cpu)
			pmci_sampler_group_close(s, link);
		else
			link = &(*link)->next;
	if (pmci_sampler_group_open(s, a, -1, -1, cpu) < 0)
		return -1;
	if (!s->running)
		return 0;
	if (pmci_rings_assign(s) < 0)
		return -1;
	if (a->kernel_groups != NULL && a->kernel_groups->cpu == cpu)
		return pmci_sampler_group_enable(a->kernel_groups, true);
	return 0;
}

bool
pmci_sampler_hotplug_recover(struct pmc_sampler *s)
{
	bool any = false;

	for (int i = 0; i < s->ncpus; i++) {
		struct pmci_cpu *const cpu = &s->cpus[i];

		if (!cpu->offline || cpu->watch.fd < 0)
			continue;
		for (struct pmci_attachment *a = s->attachments; a != NULL;
		     a = a->next) {
			if (!is_on_cpu(a, i))
				continue;
			any = true;
			if (reopen(s, a, i) == 0)
				continue;
			pmci_notice(s,
			    "CPU %d is back, but is not measured: %s", i,
			    pmc_last_error()->message);
			pmci_totals_add_missed(s, a, 0,
			    "a CPU that came online could not be measured");
		}
		add_missed_time(s, i, monotonic_ns());
		cpu->offline = false;
		notice_gap(s, i);
	}
	return any;
}
