#include "common/record/recording.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/record/off_cpu.h"
#include "analysis/record/recorder.h"
#include "analysis/record/scheduling.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "analysis/util/text.h"
#include "base/clock.h"
#include "base/prompt_wakeups.h"
#include "base/record.h"
#include "common/output/message.h"
#include "common/record/arguments.h"
#include "common/record/recording_gaps.h"
#include "common/record/region_marks.h"
#include "common/record/runtime_support.h"
#include "common/record/sampler_plan.h"
#include "common/report/progress.h"

/* Half the promised second, which leaves time to drain and to name. */
static const uint64_t flush_every_ns = NS_PER_SECOND / 2;

struct recording {
	const struct recording_options *options;
	struct pmc_sampler *sampler;
	struct plan plan;
	struct recording_gaps gaps;
	struct arguments *arguments;   /* or NULL */
	struct region_marks *regions;  /* or NULL */
	struct scheduling *scheduling; /* only with switches */
	struct off_cpu *off_cpu;       /* only with --off-cpu */
	struct recorder *recorder;
	struct progress progress;
	uint64_t samples;
	struct runtime_support *runtimes; /* or NULL */
	char *command;
	char *said; /* the events' notices, as shown at set-up */
	uint64_t flush_due;
	uint64_t clock_due, clock_every_ns; /* for off_cpu_set_clock() */
	uint64_t latest;                    /* of the records' times */
	struct pmc_record times;  /* the latest TIMES, if its type is that */
	uint64_t earlier_wall_ns; /* from before the last start */
	bool running;
	bool adopting; /* NAME records are of threads that were already there */
	bool failed;   /* one of our stages has recorded why */
};

static int
pass_on(struct recording *r, const struct pmc_record *record)
{
	r->latest = max_u64(r->latest, record->time_ns);
	if (!r->failed &&
	    (r->scheduling != NULL ? scheduling_add(r->scheduling, record) :
				     recorder_add(r->recorder, record)) < 0)
		r->failed = true;
	return r->failed ? -1 : 0;
}

/* A thread that is not followed itself may be running where we do not look. */
static bool
follows_threads(const struct recording *r)
{
	for (size_t i = 0; i < r->options->nevents; i++)
		if (r->options->events[i].system)
			return false;
	return true;
}

static int
pass_notice(struct recording *r, uint64_t time_ns, const char *text)
{
	struct pmc_record notice = record_blank(PMC_RECORD_NOTICE, time_ns);

	notice.u.text.text = text;
	return pass_on(r, &notice);
}

static int
note_missing(
    struct recording *r, uint64_t time_ns, const char *what, const char *why)
{
	char text[1024];

	if (why == NULL)
		return 0;
	(void)snprintf(
	    text, sizeof(text), "%s are not recorded: %s", what, why);
	return pass_notice(r, time_ns, text);
}

static int
take_start(struct recording *r, const struct pmc_record *record)
{
	struct pmc_record start = *record;

	start.u.start.command = r->command;
	if (pass_on(r, &start) < 0)
		return -1;
	if (r->off_cpu == NULL)
		return 0;
	if (!follows_threads(r) &&
	    pass_notice(r, record->time_ns,
		"off-cpu time leaves out waits that began before the recording; measuring only processes, not whole CPUs, counts them") <
		0)
		return -1;
	if (note_missing(r, record->time_ns, "wakers", r->plan.no_wakers) < 0 ||
	    note_missing(r, record->time_ns, "futexes", r->plan.no_futexes) < 0)
		return -1;
	if (r->plan.wait_stacks)
		return 0;
	return pass_notice(r, record->time_ns,
	    "off-cpu time is by thread: stacks need CAP_PERFMON, or perf_event_paranoid 1 or less");
}

/* Live reports repeat every notice. One about an event reads "NAME: text". */
static void
warn_of_notice(const struct recording *r, const char *text)
{
	const char *const about = strstr(text, ": ");

	if (r->options->observe == NULL &&
	    (about == NULL || strstr(r->said, about + 2) == NULL))
		warning("%s", text);
}

static int
watch_runtimes(struct recording *r, const struct pmc_record *record)
{
	const char *const text = r->runtimes != NULL ?
	    runtime_support_observe(r->runtimes, record) :
	    NULL;

	if (text == NULL)
		return 0;
	if (r->options->observe == NULL && !r->options->quiet)
		message_note("%s", text);
	return pass_notice(r, record->time_ns, text);
}

static int
adopt(struct recording *r, const struct pmc_record *name)
{
	if (r->off_cpu != NULL && follows_threads(r) &&
	    off_cpu_add_existing(r->off_cpu, name) < 0)
		return -1;
	return r->scheduling != NULL ?
	    scheduling_add_existing(r->scheduling, name) :
	    0;
}

static int
take_record(struct recording *r, const struct pmc_record *record)
{
	if (record->type == PMC_RECORD_START)
		return take_start(r, record);
	if (watch_runtimes(r, record) < 0)
		return -1;
	if (record->type == PMC_RECORD_NOTICE)
		warn_of_notice(r, record->u.text.text);
	r->samples += record->type == PMC_RECORD_SAMPLE;
	recording_gaps_add(&r->gaps, record);
	if (record->type == PMC_RECORD_TIMES) {
		r->times = *record;
		recording_gaps_find(&r->gaps, &r->times.u.times);
		return pass_on(r, &r->times);
	}
	if (pass_on(r, record) < 0)
		return -1;
	if (record->type == PMC_RECORD_NAME && r->adopting &&
	    adopt(r, record) < 0)
		r->failed = true;
	return r->failed ? -1 : 0;
}

static int
take_from_side(void *recording, const struct pmc_record *record)
{
	return take_record(recording, record);
}

static int
take(void *recording, const struct pmc_record *record)
{
	struct recording *const r = recording;

	if (r->regions != NULL && record->type != PMC_RECORD_START &&
	    region_marks_before(r->regions, record->time_ns) < 0) {
		r->failed = true;
		return -1;
	}
	if (r->arguments == NULL || record->type == PMC_RECORD_SAMPLE)
		return take_record(r, record);
	if (arguments_before(r->arguments, record) < 0 ||
	    take_record(r, record) < 0)
		return -1;
	return arguments_after(r->arguments, record, r->adopting);
}

/* A sampler's call also fails when a stage behind it does. */
static int
checked(const struct recording *r, int rc)
{
	if (r->failed)
		return -1;
	return rc < 0 ? failure_from_pmc(FAILURE_SYSTEM) : 0;
}

static int
join_command(struct recording *r, char *const *words)
{
	const bool hide = r->options->request->hide_command_arguments;
	size_t size;
	FILE *out;

	if (words == NULL || words[0] == NULL)
		return 0;
	out = open_memstream(&r->command, &size);
	if (out == NULL)
		return failure_no_memory();
	for (size_t i = 0; words[i] != NULL && (i == 0 || !hide); i++) {
		if (i > 0)
			(void)fputc(' ', out);
		text_put_shell(out, words[i]);
	}
	return fclose(out) == 0 ? 0 : failure_no_memory();
}

/* Says once what is measured in place of what was asked for. */
static int
warn_of_substitutes(struct recording *r)
{
	struct pmc_event_info info = { .size = sizeof(info) };
	size_t size;
	FILE *const said = open_memstream(&r->said, &size);

	if (said == NULL)
		return failure_no_memory();
	for (uint32_t i = 0; i < r->plan.nevents && fflush(said) == 0; i++) {
		if (pmc_sampler_info(r->sampler, (int)i, &info) < 0 ||
		    info.notice == NULL || strstr(r->said, info.notice) != NULL)
			continue;
		warning("%s", info.notice);
		(void)fprintf(said, "%s\n", info.notice);
	}
	return fclose(said) == 0 && r->said != NULL ? 0 : failure_no_memory();
}

static bool
wants_switches(const struct recording_options *o)
{
	return o->request->off_cpu || o->request->switches;
}

static int
create_stages(struct recording *r)
{
	const struct recording_options *const o = r->options;
	pmc_record_fn *next = recorder_add;
	void *arg = r->recorder;

	if (o->request->off_cpu) {
		arg = r->off_cpu = off_cpu_create(r->plan.nevents, next, arg);
		next = off_cpu_add;
	}
	if (arg == NULL ||
	    (wants_switches(o) &&
		(r->scheduling = scheduling_create(r->plan.nevents,
		     r->plan.other_wakeups, next, arg)) == NULL))
		return -1;
	if (!o->request->arguments || o->nevents == 0)
		return 0;
	r->arguments = arguments_create(o, take_from_side, r);
	return r->arguments != NULL ? 0 : -1;
}

static int
set_up(struct recording *r)
{
	const struct recording_options *const o = r->options;
	const struct pmc_sampler_opts sampling = { .size = sizeof(sampling),
		.flags = PMC_SAMPLER_CONTEXT |
		    (wants_switches(o) ? PMC_SAMPLER_SWITCHES : 0) |
		    (o->request->snapshot ? PMC_SAMPLER_SNAPSHOT : 0),
		.deliver = take,
		.arg = r,
		.aux_bytes = o->request->trace_bytes };
	const struct recorder_options logging = { .log = o->request->log,
		.compressed = o->request->compressed,
		.rotate_ns = o->request->rotate_ns,
		.rotate_bytes = o->request->rotate_bytes,
		.rotate_keep = o->request->rotate_keep,
		.observe = o->observe,
		.observe_arg = o->observe_arg };

	r->sampler = pmc_sampler_create(&sampling);
	if (r->sampler == NULL)
		return failure_from_pmc(FAILURE_SYSTEM);
	if (join_command(r, o->command) < 0 ||
	    plan_make(&r->plan, r->sampler, o) < 0)
		return -1;
	if (o->request->runtime_support && o->command != NULL &&
	    (r->runtimes = runtime_support_create(o->command)) == NULL)
		return -1;
	if (o->request->regions && o->command != NULL && o->nevents > 0 &&
	    (r->regions = region_marks_create(r->runtimes != NULL ?
		     runtime_support_environment(r->runtimes) :
		     environ,
		 take_from_side, r)) == NULL)
		return -1;
	r->recorder = recorder_create(&logging);
	if (r->recorder == NULL || create_stages(r) < 0)
		return -1;
	return warn_of_substitutes(r);
}

struct recording *
recording_open(const struct recording_options *options)
{
	struct recording *const r = calloc(1, sizeof(*r));

	if (r == NULL) {
		(void)failure_no_memory();
		return NULL;
	}
	r->options = options;
	progress_init(&r->progress, options->request->progress);
	recording_gaps_init(&r->gaps, options);
	if (set_up(r) == 0)
		return r;
	recording_free(r);
	return NULL;
}

char **
recording_environment(const struct recording *r)
{
	if (r->regions != NULL)
		return region_marks_environment(r->regions);
	return r->runtimes != NULL ? runtime_support_environment(r->runtimes) :
				     NULL;
}

int
recording_attach(struct recording *r, const struct pmc_target *target)
{
	if (r->runtimes != NULL)
		runtime_support_follow(r->runtimes, target->id);
	if (r->regions != NULL && follows_threads(r) &&
	    (r->options->events[0].opts.flags & PMC_EVENT_DESCENDANTS) == 0)
		region_marks_keep_only(r->regions, (int32_t)target->id);
	if (plan_attach(&r->plan, r->sampler, target) < 0)
		return -1;
	if (r->arguments != NULL)
		arguments_attach(r->arguments, target);
	return 0;
}

/* A reader takes the time since the last totals for recording time. */
static int
mark_end_of_pause(struct recording *r)
{
	if (r->running || r->times.type != PMC_RECORD_TIMES)
		return 0;
	r->times.time_ns = monotonic_ns();
	return pass_on(r, &r->times);
}

int
recording_start(struct recording *r)
{
	int rc;

	if (mark_end_of_pause(r) < 0)
		return -1;
	if (!r->running)
		progress_begin_recording(&r->progress);
	/*
	 * Small rings fill within one time slice of a busy CPU. The command has
	 * been forked by now, so does not inherit this.
	 */
	pmci_ask_for_prompt_wakeups();
	r->running = true;
	r->flush_due = monotonic_ns() + flush_every_ns;
	/* As it starts, the sampler names each thread that is already there. */
	r->adopting = true;
	rc = pmc_sampler_start(r->sampler);
	r->adopting = false;
	if (r->regions != NULL)
		region_marks_enable(r->regions, true);
	r->earlier_wall_ns = r->times.u.times.wall_ns;
	if (r->off_cpu != NULL)
		off_cpu_begin(r->off_cpu, monotonic_ns());
	if (checked(r, rc) < 0)
		return -1;
	/* Last, so that the samples' rings have first call on locked memory. */
	return r->arguments != NULL ? arguments_start(r->arguments) : 0;
}

int
recording_pause(struct recording *r)
{
	if (!r->running)
		return 0;
	r->running = false;
	if (r->regions != NULL)
		region_marks_enable(r->regions, false);
	progress_end(&r->progress);
	if (r->arguments != NULL)
		arguments_pause(r->arguments);
	if (r->options->request->snapshot &&
	    checked(r, pmc_sampler_snapshot(r->sampler)) < 0)
		return -1;
	if (checked(r, pmc_sampler_stop(r->sampler)) < 0 ||
	    (r->regions != NULL &&
		region_marks_report_losses(r->regions, r->latest) < 0))
		return -1;
	if (r->off_cpu == NULL)
		return 0;
	return off_cpu_end(r->off_cpu,
	    excess(r->times.u.times.wall_ns, r->earlier_wall_ns), r->latest);
}

int
recording_confirm(struct recording *r)
{
	r->flush_due = 0;
	return recording_service(r);
}

int
recording_fd(const struct recording *r)
{
	return pmc_sampler_fd(r->sampler);
}

int
recording_timeout_ms(const struct recording *r)
{
	const uint64_t left =
	    r->flush_due - min_u64(r->flush_due, monotonic_ns());
	const int ms = (int)((left + NS_PER_MS - 1) / NS_PER_MS);

	if (r->regions != NULL && r->running &&
	    region_marks_timeout_ms(r->regions) < ms)
		return region_marks_timeout_ms(r->regions);
	return ms;
}

/* Often at first, so that few waits pass before the overlap is known. */
static void
read_clock_for_waits(struct recording *r)
{
	const uint64_t before = monotonic_ns();
	const uint64_t used = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct pmc_reading reading;

	if (!r->running || r->off_cpu == NULL || before < r->clock_due ||
	    !follows_threads(r) ||
	    pmc_sampler_read(r->sampler, &reading, 1, sizeof(reading)) < 0 ||
	    reading.status > PMC_STATUS_SCALED)
		return;
	/* If we were preempted, the reading may be of a much later time. */
	if (monotonic_ns() - before >
	    clock_ns(CLOCK_THREAD_CPUTIME_ID) - used + 100 * NS_PER_US)
		return;
	off_cpu_set_clock(r->off_cpu, before, reading.enabled_ns);
	r->clock_every_ns =
	    min_u64(r->clock_every_ns + 10 * NS_PER_MS, NS_PER_SECOND);
	r->clock_due = before + r->clock_every_ns;
}

int
recording_service(struct recording *r)
{
	read_clock_for_waits(r);
	if (r->regions != NULL && region_marks_drain(r->regions) < 0)
		return -1;
	if (r->running && checked(r, pmc_sampler_poll(r->sampler, 0)) < 0)
		return -1;
	progress_advance(&r->progress, r->samples, 0);
	if (monotonic_ns() < r->flush_due)
		return 0;
	r->flush_due = monotonic_ns() + flush_every_ns;
	/* Until the first start, there is nothing to put in an old log's place.
	 */
	return r->latest != 0 ? recorder_flush(r->recorder) : 0;
}

/* One in this many. Reports state even fewer. */
enum { DROPS_WORTH_A_WARNING = 200 };

/* Live reports state their own losses. */
static void
warn_of_losses(const struct recording *r)
{
	struct pmc_sampler_stats stats = { .size = sizeof(stats) };

	if (r->options->observe != NULL ||
	    pmc_sampler_get_stats(r->sampler, &stats) < 0)
		return;
	if (stats.lost > stats.dropped)
		warning(
		    "at least %llu records were lost, as they came faster than the log took them; sample less often, or use %s fp",
		    (unsigned long long)(stats.lost - stats.dropped),
		    front_end->unwind);
	if (stats.dropped > stats.samples / DROPS_WORTH_A_WARNING)
		warning(
		    "the kernel dropped %llu records although it had room for them; sample less often",
		    (unsigned long long)stats.dropped);
	if (stats.throttled > 0)
		warning(
		    "the kernel throttled sampling %llu times; sample less often",
		    (unsigned long long)stats.throttled);
	if (stats.aux_gaps > 0)
		warning("the trace has %llu gaps; raise %s",
		    (unsigned long long)stats.aux_gaps, front_end->trace_size);
}

/* Repeats the last totals, if gaps have come to light since. */
static int
log_last_gaps(struct recording *r)
{
	const struct pmc_record_times before = r->times.u.times;

	if (r->times.type != PMC_RECORD_TIMES)
		return 0;
	recording_gaps_finish(&r->gaps, r->sampler, &r->times.u.times);
	if (memcmp(&before, &r->times.u.times, sizeof(before)) == 0)
		return 0;
	r->times.time_ns = r->latest;
	return pass_on(r, &r->times);
}

const uint64_t *
recording_missed(const struct recording *r)
{
	return r->times.u.times.gaps;
}

int
recording_finish(struct recording *r)
{
	/* A run that ended within --delay still leaves a log, with no samples.
	 */
	if (r->latest == 0 && !r->running && recording_start(r) < 0)
		return -1;
	if (recording_pause(r) < 0 || log_last_gaps(r) < 0 ||
	    recorder_finish(r->recorder) < 0)
		return -1;
	warn_of_losses(r);
	return 0;
}

void
recording_free(struct recording *r)
{
	if (r == NULL)
		return;
	/* Nothing more is delivered, and the failure that led here stands. */
	r->failed = true;
	progress_end(&r->progress);
	pmc_sampler_release(r->sampler);
	arguments_free(r->arguments);
	region_marks_free(r->regions);
	scheduling_free(r->scheduling);
	off_cpu_free(r->off_cpu);
	recorder_free(r->recorder);
	runtime_support_free(r->runtimes);
	plan_free(&r->plan);
	free(r->command);
	free(r->said);
	free(r);
}
