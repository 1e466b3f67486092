#include "analysis/view/notes.h"

#include <inttypes.h>
#include <libpmc/event.h>
#include <stdarg.h>
#include <stdio.h>

#include "analysis/profile/timeline.h"
#include "analysis/util/number_text.h"
#include "analysis/util/text.h"
#include "analysis/view/accounting_gaps.h"
#include "analysis/view/hints.h"
#include "base/array.h"

void
note(struct notes *notes, const char *format, ...)
{
	char *clean;
	va_list args;

	va_start(args, format);
	clean = text_clean_vformat(format, args);
	va_end(args);
	if (clean != NULL &&
	    ARRAY_RESERVE(notes->lines, notes->capacity, notes->count + 1)) {
		notes->lines[notes->count++] = clean;
		return;
	}
	free(clean);
	notes->failed = true;
}

static void
note_losses(struct notes *notes, const struct profile *profile)
{
	const struct profile_quality *q = &profile->quality;

	if (!profile_marks_cuts(profile)) {
		note(notes,
		    "%" PRIu64 " samples: %" PRIu64
		    " lost, throttled and truncated not recorded, %" PRIu64
		    " unnamed (%s%%)",
		    q->samples, q->lost, q->unnamed,
		    number_percent(q->unnamed, q->samples, 1).text);
		return;
	}
	note(notes,
	    "%" PRIu64 " samples: %" PRIu64 " lost, %" PRIu64
	    " throttled, %" PRIu64 " truncated (%s%%), %" PRIu64
	    " unnamed (%s%%)",
	    q->samples, q->lost, q->throttled, q->truncated,
	    number_percent(q->truncated, q->samples, 1).text, q->unnamed,
	    number_percent(q->unnamed, q->samples, 1).text);
}

static struct number_text
time_if_known(uint64_t ns)
{
	return ns == PMC_TIME_UNKNOWN ?
	    (struct number_text) { "not recorded" } :
	    number_time(ns);
}

static void
note_times(struct notes *notes, const struct profile_quality *q)
{
	const struct number_text wall = time_if_known(q->wall_ns);
	const struct number_text cpu = time_if_known(q->cpu_ns);
	char stretch[sizeof(cpu.text) + 48] = "";

	if (q->cpu_ns != PMC_TIME_UNKNOWN && q->cpu_wall_ns != q->wall_ns)
		(void)snprintf(stretch, sizeof(stretch),
		    " in the %s up to its last reading",
		    time_if_known(q->cpu_wall_ns).text);
	if (q->unsampled_ns == 0 || q->unsampled_ns == PMC_TIME_UNKNOWN)
		note(notes, "wall time %s, CPU time %s%s", wall.text, cpu.text,
		    stretch);
	else
		note(notes,
		    "wall time %s, CPU time %s%s, of which %s could not be sampled",
		    wall.text, cpu.text, stretch,
		    number_time(q->unsampled_ns).text);
}

static void
describe_rate(const struct series *series, char *text, size_t size)
{
	const struct profile_event *event = series->event;

	if ((event->flags & PMC_DECLARED_OFF_CPU) != 0)
		(void)snprintf(text, size, " for %s of waiting",
		    number_time(series->weight).text);
	else if ((event->flags & PMC_DECLARED_TRACE) != 0)
		(void)snprintf(text, size, " for %" PRIu64 " %s traced",
		    series->weight, event_counts(event));
	else if (event->frequency != 0)
		(void)snprintf(
		    text, size, " at %" PRIu64 " Hz", event->frequency);
	else if (event->period == 1)
		(void)snprintf(text, size, ", one for each event");
	else if (event->period != 0)
		(void)snprintf(text, size, ", one in %" PRIu64 " %s",
		    event->period, event_is_time(event) ? "ns" : "events");
	else
		text[0] = '\0';
}

static const char *
describe_scope(const struct profile *profile, uint32_t scope)
{
	if (profile->origin == PMC_ORIGIN_FREEBSD)
		return "scope not recorded";
	if (scope == PMC_SCOPE_USER)
		return "user mode only";
	return scope == PMC_SCOPE_KERNEL ? "kernel mode only" :
					   "user and kernel mode";
}

static void
note_series(struct notes *notes, const struct profile *profile,
    const struct series *series)
{
	const struct profile_event *event = series->event;
	char rate[96], precision[32] = "";

	describe_rate(series, rate, sizeof(rate));
	if (!event_is_weighed(event) && profile->origin != PMC_ORIGIN_FREEBSD)
		(void)snprintf(precision, sizeof(precision),
		    ", precise level %" PRIu32, event->precise);
	note(notes, "%s: %" PRIu64 " samples%s, %s%s", series->title,
	    series->samples, rate, describe_scope(profile, event->scope),
	    precision);
}

static void
note_periods(struct notes *notes, const struct series *series)
{
	if (series_period_varies(series))
		note(notes,
		    "%s: the period varied from %" PRIu64 " to %" PRIu64
		    " %s, so each sample counts in proportion to its period: %" PRIu64
		    " in all",
		    series->title, series->min_weight, series->max_weight,
		    event_is_time(series->event) ? "ns" : "events",
		    series->weight);
}

static void
note_states(struct notes *notes, const struct timeline *line)
{
	uint64_t in[TASK_STATES], all = 0;

	if (line == NULL || !line->has_switches)
		return;
	for (enum task_state state = 0; state < TASK_STATES; state++)
		all += in[state] = timeline_state_time(line, state);
	note(notes,
	    "threads were running for %s, runnable for %s and blocked for %s%s",
	    number_time(in[TASK_RUNNING]).text,
	    number_time(in[TASK_RUNNABLE]).text,
	    number_time(in[TASK_BLOCKED]).text,
	    line->has_wakeups ?
		"" :
		"; with no wakeups recorded, a woken thread counts as blocked until it runs");
	if (in[TASK_UNKNOWN] > all / 1000)
		note(notes,
		    "the threads' state is unknown for %s (%s%%), where switches were lost or not recorded",
		    number_time(in[TASK_UNKNOWN]).text,
		    number_percent(in[TASK_UNKNOWN], all, 1).text);
}

/* The kernel starts a thread's clock before its SWITCH, and stops it after. */
static void
note_switch_cost(struct notes *notes, const struct profile *profile)
{
	const struct profile_quality *q = &profile->quality;
	const struct timeline *line = profile->timeline;
	uint64_t running, more;

	if (line == NULL || !line->has_switches ||
	    q->cpu_ns == PMC_TIME_UNKNOWN || q->filtered + q->lost != 0)
		return;
	running = timeline_state_time(line, TASK_RUNNING);
	more = excess(q->cpu_ns, running);
	if (more > q->cpu_ns / 50 && more < line->nintervals * 20 * NS_PER_US)
		note(notes,
		    "the CPU time is %s more than the running time: the context switches themselves count here as waiting",
		    number_time(more).text);
}

static void
note_count(struct notes *notes, uint64_t count, const char *what)
{
	if (count != 0)
		note(notes, "%s: %" PRIu64, what, count);
}

static void
note_hint(void *arg, const char *text)
{
	struct notes *const notes = arg;

	note(notes, "%s", text);
	notes->nhints += !notes->failed;
}

bool
notes_compose(struct notes *notes, const struct profile *profile,
    const struct series *series, size_t nseries)
{
	const struct profile_quality *q = &profile->quality;

	*notes = (struct notes) { 0 };
	note_losses(notes, profile);
	note_times(notes, q);
	note_states(notes, profile->timeline);
	note_switch_cost(notes, profile);
	for (enum pmc_gap cause = 0; cause < GAP_CAUSES; cause++)
		if (q->gaps[cause] != 0)
			note(notes, "%s%s",
			    q->ranged ? "in the whole recording, " : "",
			    gap_describe(cause, q->gaps[cause]).text);
	for (size_t i = 0; i < nseries; i++) {
		note_series(notes, profile, &series[i]);
		note_periods(notes, &series[i]);
	}
	note_count(notes, q->overflowed,
	    "stacks truncated for being deeper than the kernel's copy");
	note_count(notes, q->at_max_stack,
	    "stacks truncated at kernel.perf_event_max_stack frames");
	note_count(notes, q->trace_gaps, "gaps in the trace");
	note_count(
	    notes, q->unclaimed, "samples of no declared event, left out");
	note_count(notes, q->filtered, "samples left out by the filters");
	if (q->unfinished)
		note(notes,
		    "the recording has no end mark: it was cut, or is still going on");
	for (size_t i = 0; i < profile->nnotices; i++)
		note(notes, "%s", profile->notices[i]);
	return hints_compose(profile, note_hint, notes) && !notes->failed;
}

void
notes_drop_hints(struct notes *notes)
{
	for (; notes->nhints > 0; notes->nhints--)
		free(notes->lines[--notes->count]);
}

void
notes_free(struct notes *notes)
{
	for (size_t i = 0; i < notes->count; i++)
		free(notes->lines[i]);
	free(notes->lines);
}
