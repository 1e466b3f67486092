#include "analysis/profile/builder.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>

#include "analysis/input/input.h"
#include "analysis/machine/jit_sample.h"
#include "analysis/machine/unwind.h"
#include "analysis/profile/branches.h"
#include "analysis/profile/data_table.h"
#include "analysis/profile/duration.h"
#include "analysis/profile/events.h"
#include "analysis/profile/functions.h"
#include "analysis/profile/regions.h"
#include "analysis/profile/stack_cache.h"
#include "analysis/profile/threads.h"
#include "analysis/profile/timeline_builder.h"
#include "analysis/tracepoint/sched_events.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"

enum { NOTICES_MAX = 256, STACK_CACHES = 16 };

struct builder {
	struct machine *machine;
	struct filter filter;
	uint32_t recordings;
	bool folded; /* some sample has lost its interpreter's frames */

	struct events events;
	struct threads threads;
	struct regions regions;
	struct location_table locations;
	struct function_table functions;
	struct stacks stacks;
	struct duration_tracker duration;
	struct string_set notices;
	char *command;

	bool keep_time;
	struct timeline_builder timeline;
	struct sched_events *sched_events; /* only with `keep_time' */

	bool keep_branches;
	struct branch_table branches;
	struct data_table data;

	bool leaves_only;
	struct stack_path leaf;
	builder_sample_fn *each_sample;
	void *arg;

	struct profile profile;
	uint64_t chain[UNWIND_DEPTH_MAX];         /* of the sample in hand */
	struct stack_cache *caches[STACK_CACHES]; /* by thread, modulo */
};

static void
add_saturating(uint64_t *total, uint64_t more)
{
	*total += min_u64(more, UINT64_MAX - *total);
}

struct builder *
builder_create(const struct builder_options *options)
{
	struct builder *b = calloc(1, sizeof(*b));

	if (b == NULL ||
	    (b->machine = machine_create(&options->machine)) == NULL ||
	    (options->keep_time &&
		(b->sched_events = sched_events_create()) == NULL)) {
		builder_free(b);
		(void)failure_no_memory();
		return NULL;
	}
	threads_init(&b->threads);
	b->stacks.keep_order = options->keep_order;
	b->data.profile.by = options->data_by;
	b->keep_branches = options->keep_branches;
	b->leaves_only = options->leaves_only;
	b->each_sample = options->each_sample;
	b->arg = options->arg;
	b->duration.filter = &b->filter;
	b->keep_time = options->keep_time;
	regions_init(&b->regions, options->filter.region,
	    b->keep_time ? timeline_add_region : NULL, &b->timeline);
	timeline_init(&b->timeline, &b->duration, &b->filter, &b->regions);
	b->timeline.tracks_only = options->tracks_only;
	if (filter_init(&b->filter, &options->filter) < 0) {
		builder_free(b);
		return NULL;
	}
	return b;
}

static struct stack_cache *
cache_for(struct builder *b, uint32_t thread)
{
	struct stack_cache **cache = &b->caches[thread % STACK_CACHES];

	if (*cache == NULL)
		*cache = calloc(1, sizeof(**cache));
	return *cache;
}

/* `before' is the quality without this sample. */
static bool
keep_sample_time(struct builder *b, const struct pmc_record *record,
    uint32_t at, uint64_t weight, const struct profile_quality *before)
{
	const struct profile_quality *now = &b->profile.quality;
	const struct profile_entry *entry = &b->stacks.entries[at];
	struct timeline_sample sample = { .weight = weight,
		.entry = at,
		.cpu = record->cpu,
		.dubious_frames =
		    (uint16_t)(now->dubious_frames - before->dubious_frames) };

	if (now->truncated != before->truncated)
		sample.flags |= TIMELINE_SAMPLE_TRUNCATED;
	if (now->overflowed != before->overflowed)
		sample.flags |= TIMELINE_SAMPLE_OVERFLOWED;
	if (now->at_max_stack != before->at_max_stack)
		sample.flags |= TIMELINE_SAMPLE_AT_MAX_STACK;
	return timeline_add_sample(&b->timeline, record,
	    &b->events.items[entry->event], sample, entry->leaf);
}

static struct stack_path *
path_to_keep(struct builder *b, struct stack_path *path)
{
	if (!b->leaves_only)
		return path;
	b->leaf.depth = 1;
	b->leaf.kept = 0;
	b->leaf.locations[0] = path->locations[path->depth - 1];
	return &b->leaf;
}

static bool
keeps_data(const struct builder *b)
{
	return b->data.profile.by != DATA_BY_NOTHING;
}

/* Ends the path with what the sample's data address falls in. */
static bool
add_data(struct builder *b, const struct pmc_record *record, uint32_t event,
    uint32_t thread, struct stack_path *path)
{
	const struct data_sample sample = { record, event,
		b->events.items[event].name, b->threads.items[thread].process };
	const uint32_t location =
	    data_table_add(&b->data, &b->locations, b->machine, &sample);

	path->locations[path->depth++] = location;
	return location != PROFILE_NONE;
}

static bool
count_sample(struct builder *b, const struct pmc_record *record, uint32_t event,
    uint32_t thread, uint64_t weight)
{
	struct profile_quality *quality = &b->profile.quality, before;
	struct profile_event *totals = &b->events.items[event];
	struct stack_cache *cache = cache_for(b, thread);
	const struct profile_thread *off_cpu_thread =
	    (totals->flags & PMC_DECLARED_OFF_CPU) != 0 ?
	    &b->threads.items[thread] :
	    NULL;
	const bool keep_time = b->keep_time;
	uint32_t entry;

	if (keep_time)
		before = *quality;
	if (cache == NULL ||
	    !stack_cache_update(cache, &b->locations, b->machine, record,
		off_cpu_thread, quality) ||
	    (keeps_data(b) && record->u.sample.address != 0 &&
		!add_data(b, record, event, thread, &cache->path)) ||
	    (entry = stacks_add(&b->stacks, path_to_keep(b, &cache->path),
		 event, thread, weight)) == PROFILE_NONE)
		return false;
	quality->samples++;
	event_add_sample(totals, weight);
	return !keep_time ||
	    keep_sample_time(b, record, entry, weight, &before);
}

/* A wait, which ends at its record's time, is cut to the part in the range. */
static bool
clip_to_range(
    const struct builder *b, uint32_t event, uint64_t time_ns, uint64_t *weight)
{
	const uint64_t elapsed = duration_elapsed(&b->duration, time_ns);

	if ((b->events.items[event].flags & PMC_DECLARED_OFF_CPU) == 0)
		return filter_keeps_time(&b->filter, elapsed);
	*weight = filter_overlap(&b->filter, elapsed, *weight);
	return *weight > 0;
}

/* The sample must be the one last counted. */
static int
pass_sample(struct builder *b, const struct pmc_record *record, uint32_t event,
    uint32_t thread, uint64_t weight)
{
	const struct stack_path *path = &cache_for(b, thread)->path;
	const struct builder_sample sample = { record,
		duration_elapsed(&b->duration, record->time_ns), weight, event,
		thread, path->locations, path->depth };

	return b->each_sample(b->arg, &sample);
}

/* The record, or a copy of it that is unwound or folded. NULL on failure. */
static const struct pmc_record *
stack_to_show(
    struct builder *b, const struct pmc_record *record, struct pmc_record *copy)
{
	if (record->u.sample.regs != NULL) {
		*copy = *record;
		unwind_sample(b->machine, copy, b->chain);
		record = copy;
	}
	if (jit_sample_name(b->machine, record) < 0)
		return NULL;
	if (!jit_sample_fold(b->machine, record, copy, b->chain))
		return record;
	b->folded = true;
	return copy;
}

static int
add_sample(struct builder *b, const struct pmc_record *record)
{
	const uint32_t event = events_find(&b->events, record->event);
	uint32_t thread = THREAD_FILTERED;
	uint64_t weight = record->u.sample.weight;
	struct pmc_record unwound;

	if (event == PROFILE_NONE) {
		b->profile.quality.unclaimed++;
		return 0;
	}
	if (b->events.states[event].kept &&
	    filter_keeps_cpu(&b->filter, record->cpu) &&
	    (b->regions.wanted == NULL ||
		regions_keep_thread(&b->regions, record->tid)) &&
	    (!b->filter.by_time ||
		clip_to_range(b, event, record->time_ns, &weight)))
		thread = threads_find(
		    &b->threads, &b->filter, record->pid, record->tid);
	if (thread == THREAD_FILTERED) {
		b->profile.quality.filtered++;
		return 0;
	}
	if (thread == PROFILE_NONE)
		return -1;
	if ((record = stack_to_show(b, record, &unwound)) == NULL)
		return -1;
	if (!count_sample(b, record, event, thread, weight) ||
	    (b->keep_branches &&
		!branch_table_add(&b->branches, &b->locations, b->machine,
		    record, event, &b->events.items[event])))
		return failure_no_memory();
	return b->each_sample != NULL ?
	    pass_sample(b, record, event, thread, weight) :
	    0;
}

/* The first recording describes the profile. */
static bool
begin_recording(struct builder *b, const struct pmc_record_start *start)
{
	events_begin_recording(&b->events, start->origin);
	if (b->recordings++ > 0)
		return true;
	b->profile.origin = start->origin;
	b->profile.machine = start->machine;
	b->profile.start_wall_ns = start->wall_ns;
	return start->command == NULL ||
	    (b->command = strdup(start->command)) != NULL;
}

static void
count_loss(struct profile_quality *quality, const struct pmc_record_lost *lost)
{
	if (lost->kind == PMC_LOSS_THROTTLED)
		add_saturating(&quality->throttled, lost->count);
	else if (lost->kind == PMC_LOSS_TRACE)
		add_saturating(&quality->trace_gaps, lost->count);
	else
		add_saturating(&quality->lost, lost->count);
}

static bool
add_notice(struct builder *b, const char *text)
{
	if (text == NULL || b->notices.count > NOTICES_MAX)
		return true;
	if (b->notices.count == NOTICES_MAX)
		text = "further notices are left out";
	return pmci_strings_intern(&b->notices, text) != NULL;
}

static bool
note_mixtures(struct builder *b)
{
	static const char rates[] =
	    "the recordings sample at different rates, so their samples do not stand for equal amounts";
	static const char scopes[] =
	    "the recordings sample different modes (user or kernel), so not all cover the scope shown";

	return add_notice(b, b->events.mixed_rates ? rates : NULL) &&
	    add_notice(b, b->events.mixed_scopes ? scopes : NULL);
}

/* Adds a stack that is no sample's. An empty one is PROFILE_NONE. */
static bool
intern_stack(struct builder *b, const struct pmc_record *record, uint32_t *leaf)
{
	struct stack_cache *cache = cache_for(b, (uint32_t)record->tid);
	struct profile_quality uncounted = { 0 };
	struct pmc_record unwound;

	*leaf = PROFILE_NONE;
	if ((record = stack_to_show(b, record, &unwound)) == NULL)
		return false;
	if (record->u.sample.depth == 0)
		return true;
	return cache != NULL &&
	    stack_cache_update(
		cache, &b->locations, b->machine, record, NULL, &uncounted) &&
	    (*leaf = stacks_intern(&b->stacks, &cache->path)) != PROFILE_NONE;
}

static bool
add_wakeup(struct builder *b, const struct pmc_record *record)
{
	uint32_t leaf;

	return intern_stack(b, record, &leaf) &&
	    timeline_add_wakeup(&b->timeline, record, leaf);
}

/* A SWITCH reaches the timeline this way too. */
static int
add_scheduling(struct builder *b, const struct pmc_record *record)
{
	struct sched_result found;
	uint32_t leaf;
	bool ok = true;

	if (sched_events_apply(b->sched_events, record, &found) < 0)
		return -1;
	if (found.leaving)
		ok = intern_stack(b, record, &leaf) &&
		    timeline_add_leaving(&b->timeline, record, leaf);
	for (size_t i = 0; ok && i < found.count; i++)
		ok = found.records[i].type == PMC_RECORD_WAKEUP ?
		    add_wakeup(b, &found.records[i]) :
		    timeline_add(&b->timeline, &found.records[i]);
	return ok ? 0 : failure_no_memory();
}

static int
add_other(struct builder *b, const struct pmc_record *record)
{
	bool ok = true;

	switch (record->type) {
	case PMC_RECORD_MAP:
		b->locations.maps_seen++;
		break;
	case PMC_RECORD_EVENT:
		if (events_declare(&b->events, &b->filter, record) < 0)
			return -1;
		ok = note_mixtures(b);
		break;
	case PMC_RECORD_START:
		if (filter_begin_recording(&b->filter, &record->u.start) < 0)
			return -1;
		ok = begin_recording(b, &record->u.start);
		break;
	case PMC_RECORD_NOTICE:
		ok = add_notice(b, record->u.text.text);
		break;
	case PMC_RECORD_LOST:
		if (duration_loss_in_range(&b->duration, record))
			count_loss(&b->profile.quality, &record->u.lost);
		break;
	case PMC_RECORD_SWITCH:
		return 0;
	case PMC_RECORD_WAKEUP:
		ok = !b->keep_time || add_wakeup(b, record);
		break;
	case PMC_RECORD_EXEC:
		b->profile.quality.execs += filter_keeps_time(&b->filter,
		    duration_elapsed(&b->duration, record->time_ns));
		break;
	default:
		break;
	}
	if (!ok || !regions_apply(&b->regions, record) ||
	    (b->keep_time && !timeline_add(&b->timeline, record)))
		return failure_no_memory();
	if (threads_apply(&b->threads, record) < 0 ||
	    (keeps_data(b) && data_spaces_apply(&b->data.spaces, record) < 0))
		return -1;
	return machine_apply(b->machine, record);
}

static bool
end_regions(struct builder *b)
{
	return regions_end_recording(
	    &b->regions, b->duration.current.latest_ns);
}

int
builder_add(void *builder, const struct pmc_record *record)
{
	struct builder *b = builder;

	if (record->type == PMC_RECORD_START &&
	    (!end_regions(b) ||
		(b->keep_time && !timeline_end_recording(&b->timeline)))) {
		errno = ENOMEM;
		return failure_no_memory();
	}
	duration_apply(&b->duration, record);
	if ((record->type == PMC_RECORD_SAMPLE ? add_sample(b, record) :
						 add_other(b, record)) == 0 &&
	    (!b->keep_time || add_scheduling(b, record) == 0))
		return 0;
	errno = failure_kind() == FAILURE_INTERNAL ? ENOMEM : EINVAL;
	return -1;
}

bool
builder_in_range(const struct builder *b, const struct pmc_record *record)
{
	return filter_keeps_time(
	    &b->filter, duration_elapsed(&b->duration, record->time_ns));
}

struct machine *
builder_machine(struct builder *b)
{
	return b->machine;
}

static bool
note_folding(struct builder *b)
{
	char text[256];

	(void)snprintf(text, sizeof(text),
	    "the Python interpreter's own frames are folded into the Python functions; %s shows them",
	    front_end->interpreter_frames);
	return !b->folded || add_notice(b, text);
}

static bool
note_unchecked_files(struct builder *b)
{
	char text[PATH_MAX + 128];
	const char *path;
	size_t at = 0;

	for (size_t i = 0; i < b->notices.count; i++)
		if (strcmp(b->notices.items[i], NOTICE_NO_BUILD_IDS) == 0)
			return true;
	while ((path = machine_next_unchecked(b->machine, &at)) != NULL) {
		(void)snprintf(text, sizeof(text),
		    "%.*s has no recorded build id, so its names hold only if it was not overwritten since it ran",
		    PATH_MAX, path);
		if (!add_notice(b, text))
			return false;
	}
	return true;
}

static bool
note_regions(struct builder *b)
{
	static const char unpaired[] =
	    "some regions lack a beginning or an end in the recording: the first kind are left out, and the second last as long as the region around them";
	char *missing;
	bool ok;

	if (b->regions.wanted == NULL || b->regions.saw_wanted)
		return add_notice(b, b->regions.unpaired > 0 ? unpaired : NULL);
	missing = regions_describe_missing(&b->regions);
	ok = missing != NULL && add_notice(b, missing);
	free(missing);
	return ok;
}

static bool
finish_timeline(struct builder *b)
{
	static const char undated[] =
	    "not every recording has a wall clock, so they are laid end to end in time";
	static const char some_cpus[] =
	    "not every CPU was recorded, so a thread that ran on another seems to wait";

	return end_regions(b) && timeline_finish(&b->timeline, &b->profile) &&
	    add_notice(b, b->timeline.missed_cpus ? some_cpus : NULL) &&
	    add_notice(
		b, b->timeline.undated && b->recordings > 1 ? undated : NULL);
}

const struct profile *
builder_profile(struct builder *b)
{
	struct profile *p = &b->profile;
	const struct stacks *stacks = &b->stacks;

	if (!functions_update(&b->functions, &b->locations) ||
	    !note_unchecked_files(b) || !note_folding(b) || !note_regions(b)) {
		(void)failure_no_memory();
		return NULL;
	}
	machine_warn_of_limits(b->machine);
	threads_warn_of_limits(&b->threads);
	events_warn_of_limit(&b->events);
	data_spaces_warn_of_limit(&b->data.spaces);
	p->data = keeps_data(b) ? &b->data.profile : NULL;
	p->command = b->command;
	p->events = b->events.items;
	p->nevents = b->events.count;
	p->threads = b->threads.items;
	p->nthreads = b->threads.count;
	p->objects = b->locations.objects;
	p->nobjects = b->locations.nobjects;
	p->mappings = b->locations.mappings;
	p->nmappings = b->locations.nmappings;
	p->locations = b->locations.items;
	p->origins = b->locations.origins;
	p->nlocations = b->locations.count;
	p->functions = b->functions.functions;
	p->nfunctions = b->functions.nfunctions;
	p->frames = b->functions.frames;
	p->nframes = b->functions.nframes;
	p->nodes = stacks->nodes;
	p->nnodes = stacks->nnodes;
	p->entries = stacks->entries;
	p->nentries = stacks->nentries;
	p->branches = b->branches.branches;
	p->nbranches = b->branches.nbranches;
	p->ranges = b->branches.ranges;
	p->nranges = b->branches.nranges;
	p->order = stacks->order;
	p->norder = stacks->norder;
	if (b->keep_time && !finish_timeline(b)) {
		(void)failure_no_memory();
		return NULL;
	}
	p->notices = b->notices.items;
	p->nnotices = b->notices.count;
	functions_count_unnamed(p);
	duration_report(&b->duration, &p->quality);
	if (p->quality.ranged && b->keep_time)
		p->quality.cpu_ns =
		    timeline_cpu_time(p->timeline, 0, UINT64_MAX, PROFILE_NONE);
	return p;
}

static void
free_caches(struct builder *b)
{
	for (size_t i = 0; i < STACK_CACHES; i++) {
		free(b->caches[i]);
		b->caches[i] = NULL;
	}
}

void
builder_clear(struct builder *b)
{
	stacks_free(&b->stacks);
	branch_table_free(&b->branches);
	data_table_clear(&b->data);
	for (size_t i = 0; i < b->events.count; i++) {
		struct profile_event *e = &b->events.items[i];

		e->samples = e->weight = 0;
		e->branch_samples = e->branches = e->branch_squares = 0;
	}
	free_caches(b);
	threads_clear(&b->threads);
	functions_free(&b->functions);
	locations_free(&b->locations);
	duration_clear(&b->duration);
	b->profile.quality = (struct profile_quality) { 0 };
}

void
builder_free(struct builder *b)
{
	if (b == NULL)
		return;
	free_caches(b);
	stacks_free(&b->stacks);
	branch_table_free(&b->branches);
	data_table_free(&b->data);
	functions_free(&b->functions);
	locations_free(&b->locations);
	threads_free(&b->threads);
	events_free(&b->events);
	regions_free(&b->regions);
	timeline_free(&b->timeline);
	sched_events_free(b->sched_events);
	pmci_strings_free(&b->notices);
	filter_free(&b->filter);
	if (b->machine != NULL)
		machine_free(b->machine);
	free(b->command);
	free(b);
}
