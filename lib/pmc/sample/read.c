#include "pmc/sample/read.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/record.h"
#include "pmc/kernel/group.h"
#include "pmc/sample/deliver.h"
#include "pmc/sample/event_attrs.h"
#include "pmc/sample/kernel_groups.h"

/* Times read on one CPU after another differ by up to one part in this many. */
enum { TIME_SLACK = 500 };
/* The kernel multiplexes by the millisecond, so a lost time slice is longer. */
#define MUX_SLACK_NS (NS_PER_MS / 2)

struct pmci_total
pmci_event_fd_read(
    const struct pmc_sampler *s, const struct pmci_event_fd *event_fd)
{
	const bool losses = s->kernel_counts_losses;
	const uint64_t *const words = s->reading;
	size_t value = 0, lost = 3;
	const long got = pmci_group_read(
	    event_fd->fd, s->reading, PMCI_RECORD_MAX / sizeof(*words));

	if (got < 0)
		return (struct pmci_total) { .incomplete = errno == ECHILD ?
			    "its threads came and went too fast to be read" :
			    "one of its counters could not be read" };
	if ((event_fd->event->read_format & PERF_FORMAT_GROUP) != 0) {
		value = 3 +
		    (size_t)(event_fd - event_fd->kernel_group->fds) *
			(losses ? 2 : 1);
		lost = value + 1;
	}
	if (got == 0)
		return (struct pmci_total) { .evicted = true };
	if ((size_t)got <
	    ((losses ? lost : max_u64(value, 2)) + 1) * sizeof(*words))
		return (struct pmci_total) {
			.incomplete = "only part of its group could be read"
		};
	return (struct pmci_total) { .value = words[value],
		.enabled = words[1],
		.running = words[2],
		.lost = losses ? words[lost] : 0 };
}

/* Only a thread's times are put together from several CPUs' events. */
static uint64_t
skew_of(const struct pmc_sampler *s, const struct pmci_sampler_group *kg,
    uint64_t enabled)
{
	const int group = kg->attachment->group;

	if (kg->tid < 0 || group == PMCI_SIDEBAND_GROUP)
		return 0;
	return (s->groups[group].flags & PMC_EVENT_MUX) != 0 ?
	    min_u64(enabled / TIME_SLACK, MUX_SLACK_NS) :
	    enabled / TIME_SLACK;
}

/*
 * On each CPU, a thread's event is enabled for as long as the thread runs on
 * any: so the thread's enabled time is the longest, and not the sum.
 */
static void
add_kernel_group(struct pmc_sampler *s, const struct pmci_sampler_group *kg,
    bool retire, uint64_t *thread_enabled)
{
	const bool starves = pmci_sampler_group_competes(kg);
	uint64_t enabled = 0, running = 0;

	for (size_t i = 0; i < kg->nfds; i++) {
		const struct pmci_event_fd *const event_fd = &kg->fds[i];
		const struct pmci_total read = pmci_event_fd_read(s, event_fd);
		struct pmci_total *const sum = retire ?
		    &event_fd->event->retired :
		    &event_fd->event->total;

		if (i == 0) {
			running = read.running;
			enabled = starves ? read.enabled : running;
		}
		if (i == 0 && starves && kg->tid >= 0) {
			enabled -= min_u64(enabled, *thread_enabled);
			*thread_enabled += enabled;
		}
		sum->value += read.value;
		sum->lost += read.lost;
		sum->evicted |= read.evicted;
		if (read.incomplete != NULL)
			sum->incomplete = read.incomplete;
		else if (kg->attachment->incomplete)
			sum->incomplete =
			    "threads that started during the attach may be missed";
		if (i == 0 || event_fd[-1].event != event_fd->event) {
			sum->enabled += enabled;
			sum->running += running;
			sum->skew += starves ? skew_of(s, kg, enabled) : 0;
		}
		if (event_fd->ring != NULL)
			*(retire ? &event_fd->ring->lost_retired :
				   &event_fd->ring->lost_counted) += read.lost;
	}
}

static void
add_untimed(struct pmc_sampler *s, const struct pmci_attachment *a, bool retire,
    uint64_t ns)
{
	const struct pmci_event_group *const group = &s->groups[a->group];

	for (size_t i = 0; i < group->count; i++) {
		struct pmci_sampler_event *const e =
		    s->events[group->first + i];

		(retire ? &e->retired : &e->total)->untimed += ns;
	}
}

static void
add_attachment(struct pmc_sampler *s, const struct pmci_attachment *a, int cpu,
    bool retire)
{
	uint64_t thread_enabled = 0, thread_ran = 0;

	for (const struct pmci_sampler_group *kg = a->kernel_groups; kg != NULL;
	     kg = kg->next) {
		/* Before the thread's events, whose times then cannot be
		 * shorter. */
		if (kg->timer_fd >= 0)
			thread_ran = pmci_timer_read(kg);
		if (cpu < 0 || kg->cpu == cpu)
			add_kernel_group(s, kg, retire, &thread_enabled);
		if (kg->next != NULL && kg->next->tid == kg->tid)
			continue;
		if (thread_ran > thread_enabled)
			add_untimed(s, a, retire, thread_ran - thread_enabled);
		thread_enabled = thread_ran = 0;
	}
}

/* The caller's events, then the side-band events, then NULL. */
static struct pmci_sampler_event *
nth_event(struct pmc_sampler *s, size_t n)
{
	if (n < s->nevents)
		return s->events[n];
	if (n == s->nevents)
		return &s->task_sideband;
	return n == s->nevents + 1 ? &s->cpu_sideband : NULL;
}

static void
gather_without_base(struct pmc_sampler *s)
{
	struct pmci_sampler_event *e;

	for (size_t i = 0; (e = nth_event(s, i)) != NULL; i++)
		e->total = e->retired;
	for (size_t i = 0; i < s->nrings; i++)
		s->rings[i]->lost_counted = s->rings[i]->lost_retired;
	for (const struct pmci_attachment *a = s->attachments; a != NULL;
	     a = a->next)
		add_attachment(s, a, -1, false);
}

void
pmci_totals_gather(struct pmc_sampler *s)
{
	struct pmci_sampler_event *e;

	gather_without_base(s);
	for (size_t i = 0; (e = nth_event(s, i)) != NULL; i++) {
		e->total.value -= min_u64(e->total.value, e->base.value);
		e->total.enabled -= min_u64(e->total.enabled, e->base.enabled);
		e->total.running -= min_u64(e->total.running, e->base.running);
		e->total.missed -= min_u64(e->total.missed, e->base.missed);
		e->total.skew =
		    min_u64(e->total.skew, e->total.enabled / TIME_SLACK);
		e->total.lost -= min_u64(e->total.lost, e->base.lost);
		e->total.untimed -= min_u64(e->total.untimed, e->base.untimed);
		/* A read that failed gave no times to compare. */
		e->total.evicted |= e->total.incomplete == NULL &&
		    e->total.untimed > e->total.enabled / TIME_SLACK +
			    (e->total.enabled > 0 ? MUX_SLACK_NS : 0);
	}
}

void
pmci_totals_retire(
    struct pmc_sampler *s, const struct pmci_attachment *a, int cpu)
{
	add_attachment(s, a, cpu, true);
}

void
pmci_totals_add_missed(struct pmc_sampler *s, const struct pmci_attachment *a,
    uint64_t ns, const char *why)
{
	for (size_t i = 0;
	     a->group != PMCI_SIDEBAND_GROUP && i < s->groups[a->group].count;
	     i++) {
		struct pmci_total *const kept =
		    &s->events[s->groups[a->group].first + i]->retired;

		kept->enabled += ns;
		kept->missed += ns;
		if (why != NULL)
			kept->incomplete = why;
	}
}

/* The kernel zeroes what samples show, but not times or exited threads' counts.
 */
void
pmci_totals_reset(struct pmc_sampler *s)
{
	struct pmci_sampler_event *e;

	for (size_t i = 0; i < s->nfds; i++)
		(void)ioctl(s->fds[i]->fd, PERF_EVENT_IOC_RESET, 0);
	gather_without_base(s);
	for (size_t i = 0; (e = nth_event(s, i)) != NULL; i++) {
		e->base = e->total;
		e->retired.incomplete = NULL;
		e->samples = e->weight_sum = e->max_weight = 0;
	}
	for (size_t i = 0; i < s->nrings; i++)
		s->rings[i]->lost_delivered = max_u64(
		    s->rings[i]->lost_delivered, s->rings[i]->lost_counted);
}

struct pmci_sideband_time
pmci_totals_sideband_time(const struct pmc_sampler *s)
{
	struct pmci_sideband_time seen = { 0, 0 };

	for (const struct pmci_attachment *a = s->attachments; a != NULL;
	     a = a->next)
		for (const struct pmci_sampler_group *kg = a->kernel_groups;
		     a->group == PMCI_SIDEBAND_GROUP && kg != NULL;
		     kg = kg->next)
			*(pmci_is_system(a) ? &seen.cpus_ns : &seen.tasks_ns) +=
			    pmci_event_fd_read(s, &kg->fds[0]).running;
	return seen;
}

void
pmci_totals_skip_sideband_time(
    struct pmc_sampler *s, struct pmci_sideband_time before)
{
	const struct pmci_sideband_time now = pmci_totals_sideband_time(s);

	s->task_sideband.base.running += now.tasks_ns - before.tasks_ns;
	s->cpu_sideband.base.running += now.cpus_ns - before.cpus_ns;
}

void
pmci_totals_reading(
    const struct pmci_sampler_event *e, struct pmc_reading *reading)
{
	const struct pmci_total *const t = &e->total;
	const bool whole = t->missed == 0 && t->running + t->skew >= t->enabled;

	*reading = (struct pmc_reading) { .status = PMC_STATUS_UNAVAILABLE,
		.reason = e->reason };
	if (e->reason != NULL)
		return;
	if (t->evicted) {
		reading->status = PMC_STATUS_NOT_COUNTED;
		reading->reason = "another event took its counter";
		return;
	}
	(void)pmc_estimate(pmci_in_units(e, t->value),
	    whole ? t->running : t->enabled, t->running, reading,
	    sizeof(*reading));
	if (t->incomplete != NULL) {
		reading->status = PMC_STATUS_SCALED;
		reading->flags |= PMC_READING_INCOMPLETE;
		reading->reason = t->incomplete;
	}
}

/* The share of a clock's time for which it gave no sample, of `cpu_ns'. */
static uint64_t
unsampled_ns(struct pmc_sampler *s, uint64_t cpu_ns)
{
	const struct pmci_sampler_event *const first =
	    pmci_events_first_sampled(s);
	const struct pmci_sampler_event *e;
	uint64_t counted = 0, sampled = 0;

	if (first == NULL || first->info.scope == PMC_SCOPE_ALL || cpu_ns == 0)
		return 0;
	if (s->stats.throttled > 0 ||
	    (s->stats.lost > 0 && !s->kernel_counts_losses))
		return PMC_TIME_UNKNOWN;
	for (size_t i = 0; (e = nth_event(s, i)) != NULL; i++) {
		if (!pmci_takes_samples(e) ||
		    e->info.scope != first->info.scope ||
		    (e->event != NULL && !e->event->clock))
			continue;
		/* A side-band event's losses may be of any kind of record. */
		if (e->role == PMCI_ROLE_SIDEBAND && e->total.lost > 0)
			return PMC_TIME_UNKNOWN;
		counted += e->total.running;
		sampled += (e->samples + e->total.lost) * e->period;
	}
	if (counted == 0)
		return PMC_TIME_UNKNOWN;
	return mul_div_u64(
	    cpu_ns, counted - min_u64(counted, sampled), counted);
}

int
pmci_totals_deliver_times(struct pmc_sampler *s, uint64_t now)
{
	struct pmc_record record = record_blank(PMC_RECORD_TIMES, now);
	struct pmc_record_times *const times = &record.u.times;

	times->wall_ns = s->wall_ns;
	if (s->running)
		times->wall_ns += now - min_u64(now, s->started_at);
	/* Where both are measured, the tasks are on those CPUs. */
	times->cpu_ns = max_u64(
	    s->task_sideband.total.running, s->cpu_sideband.total.running);
	times->unsampled_ns = unsampled_ns(s, times->cpu_ns);
	return pmci_deliver_context(s, &record);
}

void
pmci_totals_notice_starved(struct pmc_sampler *s)
{
	for (size_t i = 0; i < s->nevents; i++) {
		struct pmci_sampler_event *const e = s->events[i];
		const struct pmci_total *const t = &e->total;
		const uint64_t enabled =
		    t->enabled - min_u64(t->enabled, t->missed);

		if (e->starvation_noticed ||
		    (!t->evicted && t->running >= enabled - enabled / 50))
			continue;
		e->starvation_noticed = true;
		if (t->evicted)
			pmci_notice(s,
			    "%s was not measured throughout: other events took the counters",
			    e->info.name);
		else
			pmci_notice(s,
			    "%s had a counter, and was measured, for only %u%% of the time",
			    e->info.name,
			    (unsigned)mul_div_u64(t->running, 100, enabled));
	}
}

/*
 * At a frequency, a new task starts with its parent's period, is sampled at its
 * first software event, and takes no sample for the part of a period that it
 * ends in. With many short tasks the periods are then far from the count.
 */
void
pmci_totals_notice_weights(struct pmc_sampler *s)
{
	for (size_t i = 0; i < s->nevents; i++) {
		struct pmci_sampler_event *const e = s->events[i];
		const uint64_t counted = e->total.value;
		const uint64_t slack = counted / 10 + 2 * e->max_weight;
		/* A few lost samples may have had most of the weight. */
		const bool lossy = s->stats.lost + s->stats.throttled > 0;

		if (e->weights_noticed || e->period != 0 ||
		    e->weight_sum == 0 ||
		    (e->weight_sum <= counted + slack &&
			counted <= e->weight_sum + slack))
			continue;
		e->weights_noticed = true;
		pmci_notice(s,
		    "%s: the samples stand for %" PRIu64
		    " events, but the kernel counted %" PRIu64
		    ", so their shares may be wrong too; %s",
		    e->info.name, e->weight_sum, counted,
		    lossy ?
			"some were lost or throttled, so give a fixed period that is long enough" :
			"for short-lived threads, give a short fixed period");
	}
}
