#include "analysis/profile/duration.h"

#include <string.h>

#include "base/macros.h"

/* total + (now - then), unknown if `total' or `now' is. */
static uint64_t
add_since(uint64_t total, uint64_t now, uint64_t then)
{
	if (total == PMC_TIME_UNKNOWN || now == PMC_TIME_UNKNOWN)
		return PMC_TIME_UNKNOWN;
	if (then != PMC_TIME_UNKNOWN)
		now -= min_u64(now, then);
	return now < PMC_TIME_UNKNOWN - total ? total + now : PMC_TIME_UNKNOWN;
}

static struct durations
recording_times(const struct recording_duration *r)
{
	struct durations times = { PMC_TIME_UNKNOWN, PMC_TIME_UNKNOWN,
		PMC_TIME_UNKNOWN, 0, { 0 } };

	if (r->has_totals)
		times = (struct durations) { r->totals.wall_ns,
			r->totals.cpu_ns, r->totals.unsampled_ns, 0, { 0 } };
	memcpy(times.gaps, r->totals.gaps, sizeof(times.gaps));
	if (times.wall_ns == PMC_TIME_UNKNOWN) {
		if (r->latest_ns > r->start_ns)
			times.wall_ns = r->latest_ns - r->start_ns;
		if (r->has_totals)
			times.cpu_wall_ns =
			    (r->ended ? r->latest_ns : r->totals_ns) -
			    r->start_ns;
		return times;
	}
	times.cpu_wall_ns = times.wall_ns;
	/* Totals come once a second, so an unfinished log runs past its last.
	 */
	if (!r->ended)
		times.wall_ns =
		    add_since(times.wall_ns, r->latest_ns, r->totals_ns);
	return times;
}

static struct durations
all_times(const struct duration_tracker *d)
{
	const struct durations now = recording_times(&d->current);
	const struct durations *then = &d->current.cleared;
	struct durations all = { add_since(d->earlier.wall_ns, now.wall_ns,
				     then->wall_ns),
		add_since(d->earlier.cpu_ns, now.cpu_ns, then->cpu_ns),
		add_since(d->earlier.unsampled_ns, now.unsampled_ns,
		    then->unsampled_ns),
		add_since(
		    d->earlier.cpu_wall_ns, now.cpu_wall_ns, then->cpu_wall_ns),
		{ 0 } };

	for (size_t i = 0; i < nitems(all.gaps); i++)
		all.gaps[i] =
		    add_since(d->earlier.gaps[i], now.gaps[i], then->gaps[i]);
	return all;
}

/* How long all the recordings ran within the filter's range. */
static uint64_t
time_in_range(const struct duration_tracker *d)
{
	const uint64_t length = duration_elapsed(d, d->current.latest_ns);

	return d->earlier_in_range_ns +
	    excess(filter_overlap(d->filter, length, length),
		d->current.paused_in_range_ns);
}

/* After a pause, the recorder repeats the totals from before it. */
static void
find_pause(struct duration_tracker *d, const struct pmc_record *times)
{
	struct recording_duration *r = &d->current;

	d->pause_began_ns = 0;
	if (!r->has_totals || times->u.times.wall_ns != r->totals.wall_ns ||
	    r->totals.wall_ns == PMC_TIME_UNKNOWN ||
	    times->time_ns <= r->latest_ns)
		return;
	d->pause_began_ns = r->latest_ns;
	r->paused_in_range_ns += filter_overlap(d->filter,
	    duration_elapsed(d, times->time_ns), times->time_ns - r->latest_ns);
}

/* A CPU's ring loses records from when it is full: after the last that fit. */
static void
follow_cpu(struct duration_tracker *d, const struct pmc_record *record)
{
	const bool known = record->cpu >= 0 && record->cpu < CPU_SETSIZE;
	uint64_t *latest =
	    &d->current.latest_on_cpu[known ? 1 + record->cpu : 0];

	if (record->type == PMC_RECORD_LOST)
		d->loss_began_ns = record->u.lost.kind == PMC_LOSS_RECORDS ?
		    min_u64(*latest, record->time_ns) :
		    record->time_ns;
	/* A wait's sample has the CPU on which it began, long before. */
	else if (!d->current.has_off_cpu ||
	    record->event != d->current.off_cpu_event)
		*latest = record->time_ns;
}

static void
begin_recording(
    struct duration_tracker *d, const struct pmc_record_start *start)
{
	if (d->current.begun) {
		d->earlier = all_times(d);
		d->earlier_in_range_ns = time_in_range(d);
		d->earlier_unfinished |= !d->current.ended;
	}
	/* FreeBSD's logs usually just stop. */
	d->current = (struct recording_duration) { .begun = true,
		.ended = start->origin == PMC_ORIGIN_FREEBSD };
}

void
duration_apply(struct duration_tracker *d, const struct pmc_record *record)
{
	struct recording_duration *r = &d->current;

	if (record->type == PMC_RECORD_START) {
		begin_recording(d, &record->u.start);
	} else if (record->type == PMC_RECORD_END) {
		r->ended = true;
	} else if (record->type == PMC_RECORD_EVENT &&
	    (record->u.event.flags & PMC_DECLARED_OFF_CPU) != 0) {
		r->has_off_cpu = true;
		r->off_cpu_event = record->event;
	} else if (record->type == PMC_RECORD_TIMES) {
		find_pause(d, record);
		r->totals = record->u.times;
		r->has_totals = true;
		r->totals_ns = max_u64(r->latest_ns, record->time_ns);
	}
	follow_cpu(d, record);
	if (r->start_ns == 0)
		r->start_ns = record->time_ns;
	r->latest_ns = max_u64(r->latest_ns, record->time_ns);
}

uint64_t
duration_elapsed(const struct duration_tracker *d, uint64_t time_ns)
{
	return time_ns - min_u64(time_ns, d->current.start_ns);
}

bool
duration_loss_in_range(
    const struct duration_tracker *d, const struct pmc_record *lost)
{
	return duration_elapsed(d, lost->time_ns) >= d->filter->from_ns &&
	    duration_elapsed(d, d->loss_began_ns) < d->filter->to_ns;
}

void
duration_report(
    const struct duration_tracker *d, struct profile_quality *quality)
{
	const struct durations times = all_times(d);

	quality->wall_ns = times.wall_ns;
	quality->cpu_ns = times.cpu_ns;
	quality->unsampled_ns = times.unsampled_ns;
	quality->cpu_wall_ns = times.cpu_wall_ns;
	memcpy(quality->gaps, times.gaps, sizeof(quality->gaps));
	quality->unfinished = d->earlier_unfinished || !d->current.ended;
	/* A total that has not been recorded again is unknown, not unchanged.
	 */
	if (d->was_cleared && times.wall_ns == 0)
		quality->wall_ns = PMC_TIME_UNKNOWN;
	if (d->was_cleared && times.cpu_wall_ns == 0)
		quality->cpu_ns = quality->unsampled_ns = PMC_TIME_UNKNOWN;
	/* The totals come too seldom to give a range's CPU time. */
	quality->ranged = d->filter->by_time;
	if (quality->ranged) {
		quality->wall_ns = quality->cpu_wall_ns =
		    min_u64(time_in_range(d), quality->wall_ns);
		quality->cpu_ns = quality->unsampled_ns = PMC_TIME_UNKNOWN;
	}
}

void
duration_clear(struct duration_tracker *d)
{
	d->earlier = (struct durations) { 0 };
	d->earlier_unfinished = false;
	d->was_cleared = true;
	d->current.cleared = recording_times(&d->current);
}
