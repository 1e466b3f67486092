#include "analysis/format/flame.h"

#include "analysis/util/failure.h"

static bool
is_cpu_time(const struct series *series)
{
	return event_is_time(series->event) && !event_is_weighed(series->event);
}

/* By name; failing that, one clock of CPU time is as good as another. */
static uint32_t
matching_series(const struct flame *flame, const struct report *report,
    const struct series *old)
{
	for (int by_name = 1; by_name >= 0; by_name--)
		for (uint32_t i = 0; i < report->nseries; i++) {
			const struct series *series = &report->series[i];

			if (series->samples != 0 &&
			    flame->series[i].baseline == NULL &&
			    (by_name ? strcmp(series->title, old->title) == 0 :
				       is_cpu_time(series) && is_cpu_time(old)))
				return i;
		}
	return PROFILE_NONE;
}

/* Fills in group_of, by the baseline's event. */
static void
pair_series(
    struct flame *flame, const struct report *report, uint32_t *group_of)
{
	const struct report *baseline = report->baseline;

	memset(group_of, 0xff, baseline->profile->nevents * sizeof(*group_of));
	if (baseline->profile->quality.samples == 0)
		warning("the baseline has no samples to compare with");
	for (uint32_t i = 0; i < baseline->nseries; i++) {
		const struct series *old = &baseline->series[i];
		uint32_t match;

		if (old->samples == 0)
			continue;
		match = matching_series(flame, report, old);
		if (match == PROFILE_NONE) {
			warning(
			    "only the baseline has samples of %s; record both "
			    "runs with the same event",
			    old->title);
			continue;
		}
		flame->series[match].baseline = old;
		flame->series[match].weighed &= old->weight != 0;
		for (size_t j = 0; j < baseline->profile->nevents; j++)
			if (baseline->series_of[j] == i)
				group_of[j] = match;
	}
}

/* The process that has over half of the samples, where there is one. */
static const char *
main_process(const struct profile *profile)
{
	const char *leader = NULL;
	uint64_t lead = 0;

	for (size_t i = 0; i < profile->nentries; i++) {
		const struct profile_entry *entry = &profile->entries[i];
		const char *name = profile->threads[entry->thread].process;

		if (leader != NULL &&
		    (name == leader || strcmp(name, leader) == 0)) {
			lead += entry->samples;
		} else if (entry->samples <= lead) {
			lead -= entry->samples;
		} else {
			lead = entry->samples - lead;
			leader = name;
		}
	}
	return leader;
}

static bool
has_process(const struct profile *profile, const char *name)
{
	for (size_t i = 0; i < profile->nthreads; i++)
		if (strcmp(profile->threads[i].process, name) == 0)
			return true;
	return false;
}

/* Two builds of a program are often kept under two names. */
static void
pair_processes(
    struct flame *flame, const struct profile *now, const struct profile *old)
{
	const char *from = main_process(old), *to = main_process(now);

	if (from == NULL || to == NULL || has_process(now, from) ||
	    has_process(old, to))
		return;
	flame->process_from = from;
	flame->process_to = to;
}

static int
add_profile(struct flame *flame, struct named_stacks_source source,
    bool by_thread, size_t first_thread)
{
	uint32_t *thread_of =
	    calloc(source.profile->nthreads + 1, sizeof(uint32_t));
	int status;

	if (thread_of == NULL)
		return failure_no_memory();
	for (size_t i = 0; by_thread && i < source.profile->nthreads; i++)
		thread_of[i] = (uint32_t)(first_thread + i);
	source.thread_of = thread_of;
	status = named_stacks_add(&flame->stacks, &source);
	free(thread_of);
	return status;
}

static int
add_baseline(struct flame *flame, const struct report *report,
    struct named_stacks_source source, bool by_thread)
{
	const struct profile *old = report->baseline->profile;
	uint32_t *group_of = calloc(old->nevents + 1, sizeof(*group_of));
	int status;

	if (group_of == NULL)
		return failure_no_memory();
	pair_series(flame, report, group_of);
	pair_processes(flame, report->profile, old);
	source.profile = old;
	source.group_of = group_of;
	source.baseline = true;
	source.process_from = flame->process_from;
	source.process_to = flame->process_to;
	status =
	    add_profile(flame, source, by_thread, report->profile->nthreads);
	free(group_of);
	return status;
}

int
flame_gather(struct flame *flame, const struct report *report, bool by_thread)
{
	const struct named_stacks_source source = { .profile = report->profile,
		.group_of = report->series_of,
		.leaf = report->options.leaf,
		.lines = report->options.lines,
		.process_root = true,
		/* Two runs have the same names, but not the same ids. */
		.no_tids = report->baseline != NULL };

	*flame =
	    (struct flame) { .stacks.labels.by_name = report->baseline != NULL,
		    .series = calloc(
			report->nseries + 1, sizeof(struct flame_series)) };
	if (flame->series == NULL)
		return failure_no_memory();
	for (size_t i = 0; i < report->nseries; i++)
		flame->series[i] = (struct flame_series) { &report->series[i],
			NULL, report->series[i].weight != 0 };
	if (add_profile(flame, source, by_thread, 0) < 0 ||
	    (report->baseline != NULL &&
		add_baseline(flame, report, source, by_thread) < 0))
		return -1;
	return named_stacks_finish(&flame->stacks) < 0 ?
	    -1 :
	    named_stacks_sort(&flame->stacks);
}

void
flame_free(struct flame *flame)
{
	named_stacks_free(&flame->stacks);
	free(flame->series);
}
