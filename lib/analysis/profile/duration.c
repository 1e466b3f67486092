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

static struct span_times
recording_times(const struct recording_span *r)
{
	struct span_times times = { PMC_TIME_UNKNOWN, PMC_TIME_UNKNOWN,
		PMC_TIME_UNKNOWN, 0, { 0 } };

	if (r->stated)
		times = (struct span_times) { r->totals.wall_ns,
			r->totals.cpu_ns, r->totals.unsampled_ns, 0, { 0 } };
	memcpy(times.gaps, r->totals.gaps, sizeof(times.gaps));
	if (times.wall_ns == PMC_TIME_UNKNOWN) {
		if (r->latest_ns > r->start_ns)
			times.wall_ns = r->latest_ns - r->start_ns;
		if (r->stated)
			times.cpu_wall_ns =
			    (r->ended ? r->latest_ns : r->stated_ns) -
			    r->start_ns;
		return times;
	}
	times.cpu_wall_ns = times.wall_ns;
	/* Totals come once a second, so an unfinished log runs past its last.
	 */
	if (!r->ended)
		times.wall_ns =
		    add_since(times.wall_ns, r->latest_ns, r->stated_ns);
	return times;
}

static struct span_times
all_times(const struct span *s)
{
	const struct span_times now = recording_times(&s->current);
	const struct span_times *then = &s->current.cleared;
	struct span_times all = { add_since(s->earlier.wall_ns, now.wall_ns,
				      then->wall_ns),
		add_since(s->earlier.cpu_ns, now.cpu_ns, then->cpu_ns),
		add_since(s->earlier.unsampled_ns, now.unsampled_ns,
		    then->unsampled_ns),
		add_since(
		    s->earlier.cpu_wall_ns, now.cpu_wall_ns, then->cpu_wall_ns),
		{ 0 } };

	for (size_t i = 0; i < nitems(all.gaps); i++)
		all.gaps[i] =
		    add_since(s->earlier.gaps[i], now.gaps[i], then->gaps[i]);
	return all;
}

static void
begin_recording(struct span *s, const struct pmc_record_start *start)
{
	if (s->current.begun) {
		s->earlier = all_times(s);
		s->earlier_unfinished |= !s->current.ended;
	}
	/* FreeBSD's logs usually just stop. */
	s->current = (struct recording_span) { .begun = true,
		.ended = start->origin == PMC_ORIGIN_FREEBSD };
}

void
span_apply(struct span *s, const struct pmc_record *record)
{
	struct recording_span *r = &s->current;

	if (record->type == PMC_RECORD_START) {
		begin_recording(s, &record->u.start);
	} else if (record->type == PMC_RECORD_END) {
		r->ended = true;
	} else if (record->type == PMC_RECORD_TIMES) {
		r->totals = record->u.times;
		r->stated = true;
		r->stated_ns = max_u64(r->latest_ns, record->time_ns);
	}
	if (r->start_ns == 0)
		r->start_ns = record->time_ns;
	r->latest_ns = max_u64(r->latest_ns, record->time_ns);
}

uint64_t
span_elapsed(const struct span *s, uint64_t time_ns)
{
	return time_ns - min_u64(time_ns, s->current.start_ns);
}

void
span_report(const struct span *s, struct profile_quality *quality)
{
	const struct span_times times = all_times(s);

	quality->wall_ns = times.wall_ns;
	quality->cpu_ns = times.cpu_ns;
	quality->unsampled_ns = times.unsampled_ns;
	quality->cpu_wall_ns = times.cpu_wall_ns;
	memcpy(quality->gaps, times.gaps, sizeof(quality->gaps));
	quality->unfinished = s->earlier_unfinished || !s->current.ended;
	/* A total that has not been stated again is unknown, not unchanged. */
	if (s->was_cleared && times.wall_ns == 0)
		quality->wall_ns = PMC_TIME_UNKNOWN;
	if (s->was_cleared && times.cpu_wall_ns == 0)
		quality->cpu_ns = quality->unsampled_ns = PMC_TIME_UNKNOWN;
}

void
span_clear(struct span *s)
{
	s->earlier = (struct span_times) { 0 };
	s->earlier_unfinished = false;
	s->was_cleared = true;
	s->current.cleared = recording_times(&s->current);
}
