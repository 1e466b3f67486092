#include "analysis/view/pairing.h"

#include <math.h>

#include "analysis/util/failure.h"
#include "analysis/view/frame_iter.h"
#include "analysis/view/labels.h"

/* How much more of an object may be unnamed in one run than in the other. */
#define UNNAMED_SHARE_GAP 0.5

/* An object's frames, each counted once for each sample that passes it. */
struct object_use {
	double frames, unnamed;
	uint32_t partner; /* in the other run, or PROFILE_NONE */
};

struct paired_run {
	const struct profile *profile;
	struct object_use *uses;
};

static bool
is_cpu_time(const struct series *series)
{
	return event_is_time(series->event) && !event_is_weighed(series->event);
}

static bool
series_is_taken(
    const struct pairing *pairing, const struct report *report, uint32_t series)
{
	for (size_t i = 0; i < report->baseline->nseries; i++)
		if (pairing->series_of[i] == series)
			return true;
	return false;
}

static uint32_t
matching_series(const struct pairing *pairing, const struct report *report,
    const struct series *old, bool by_name)
{
	for (uint32_t i = 0; i < report->nseries; i++) {
		const struct series *series = &report->series[i];

		/* An event that was recorded and never happened has gone. */
		if ((by_name ? strcmp(series->title, old->title) == 0 :
			       is_cpu_time(series) && is_cpu_time(old) &&
				series->samples != 0) &&
		    !series_is_taken(pairing, report, i))
			return i;
	}
	return PROFILE_NONE;
}

/* By name; failing that, one clock of CPU time is as good as another. */
static void
pair_series(struct pairing *pairing, const struct report *report)
{
	const struct report *baseline = report->baseline;

	memset(pairing->series_of, 0xff, baseline->nseries * sizeof(uint32_t));
	if (baseline->profile->quality.samples == 0) {
		note(&pairing->notes,
		    "the baseline has no samples to compare with");
		return;
	}
	for (int by_name = 1; by_name >= 0; by_name--)
		for (size_t i = 0; i < baseline->nseries; i++)
			if (pairing->series_of[i] == PROFILE_NONE)
				pairing->series_of[i] = matching_series(pairing,
				    report, &baseline->series[i], by_name);
	for (size_t i = 0; i < baseline->nseries; i++)
		if (pairing->series_of[i] == PROFILE_NONE &&
		    baseline->series[i].samples != 0)
			note(&pairing->notes,
			    "only the baseline has samples of %s; record both "
			    "runs with the same event",
			    baseline->series[i].title);
	for (uint32_t i = 0; i < report->nseries; i++)
		if (report->series[i].samples != 0 &&
		    !series_is_taken(pairing, report, i))
			note(&pairing->notes,
			    "%s is not compared: the baseline did not record it",
			    report->series[i].title);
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
pair_processes(struct pairing *pairing, const struct profile *now,
    const struct profile *old)
{
	const char *from = main_process(old), *to = main_process(now);

	if (from == NULL || to == NULL || has_process(now, from) ||
	    has_process(old, to))
		return;
	pairing->process_from = from;
	pairing->process_to = to;
}

/* NULL if out of memory. */
static struct object_use *
measure_objects(const struct profile *p)
{
	struct object_use *uses = calloc(p->nobjects + 1, sizeof(*uses));
	uint64_t *samples = calloc(p->nnodes + 1, sizeof(*samples));

	if (uses == NULL || samples == NULL) {
		free(uses);
		free(samples);
		return NULL;
	}
	for (size_t i = 0; i < p->nobjects; i++)
		uses[i].partner = PROFILE_NONE;
	for (size_t i = 0; i < p->nentries; i++)
		samples[p->entries[i].leaf] += p->entries[i].samples;
	for (size_t i = p->nnodes; i-- > 0;) {
		const struct profile_function *function =
		    location_function(p, &p->locations[p->nodes[i].location]);

		if (p->nodes[i].caller != PROFILE_NONE)
			samples[p->nodes[i].caller] += samples[i];
		if (function->object == PROFILE_NONE)
			continue;
		uses[function->object].frames += (double)samples[i];
		if (!function->named)
			uses[function->object].unnamed += (double)samples[i];
	}
	free(samples);
	return uses;
}

/* The ways for two objects to be the same, the surest first. */
enum likeness { SAME_PATH, SAME_FILE_NAME, SAME_LIBRARY, MAIN_PROGRAMS };

/* The length of "libz" in "libz.so.1" or "libz-1.2.so"; 0 for a program. */
static size_t
library_stem(const char *name)
{
	const char *end = strstr(name, ".so");

	for (const char *at = name; end != NULL && at < end; at++)
		if (at[0] == '-' && at[1] >= '0' && at[1] <= '9')
			end = at;
	return end != NULL ? (size_t)(end - name) : 0;
}

/* The kernel keeps only the first 15 bytes of a program's name. */
static bool
names_process(const char *file, const char *process)
{
	return process != NULL &&
	    (strlen(process) == 15 ? strncmp(file, process, 15) :
				     strcmp(file, process)) == 0;
}

static bool
objects_alike(const struct pairing *pairing, const char *now_path,
    const char *old_path, enum likeness likeness)
{
	const char *now = path_base(now_path), *old = path_base(old_path);

	switch (likeness) {
	case SAME_PATH:
		return strcmp(now_path, old_path) == 0;
	case SAME_FILE_NAME:
		return strcmp(now, old) == 0;
	case SAME_LIBRARY:
		return library_stem(now) != 0 &&
		    library_stem(now) == library_stem(old) &&
		    strncmp(now, old, library_stem(now)) == 0;
	default:
		return names_process(now, pairing->process_to) &&
		    names_process(old, pairing->process_from);
	}
}

static void
find_partners(const struct pairing *pairing, const struct paired_run *now,
    const struct paired_run *old, enum likeness likeness)
{
	for (uint32_t i = 0; i < old->profile->nobjects; i++)
		for (uint32_t j = 0; old->uses[i].frames > 0 &&
		     old->uses[i].partner == PROFILE_NONE &&
		     j < now->profile->nobjects;
		     j++)
			if (now->uses[j].frames > 0 &&
			    now->uses[j].partner == PROFILE_NONE &&
			    objects_alike(pairing,
				now->profile->objects[j].path,
				old->profile->objects[i].path, likeness)) {
				old->uses[i].partner = j;
				now->uses[j].partner = i;
			}
}

static enum object_merge
choose_merge(struct pairing *pairing, const struct paired_run *now,
    const struct paired_run *old, uint32_t old_index)
{
	const struct object_use *before = &old->uses[old_index];
	const struct object_use *after = &now->uses[before->partner];
	const struct profile_object *object =
	    &now->profile->objects[before->partner];
	const char *old_id = old->profile->objects[old_index].build_id;
	const char *name = path_base(object->path);
	const bool rebuilt = strcmp(object->build_id, old_id) != 0;
	const double gap =
	    after->unnamed / after->frames - before->unnamed / before->frames;

	/* A few samples of one build can fall on either kind of code. */
	if (fabs(gap) > UNNAMED_SHARE_GAP &&
	    (rebuilt || fmin(after->frames, before->frames) >= 20)) {
		note(&pairing->notes,
		    "%s lacks function names in %s, so it is compared as a "
		    "whole, as [%s]; keep its symbols to compare its functions",
		    name, gap > 0 ? "this run" : "the baseline", name);
		return MERGE_ALL;
	}
	if (!rebuilt || after->unnamed + before->unnamed == 0)
		return MERGE_NONE;
	if (after->unnamed > after->frames / 20)
		note(&pairing->notes,
		    "the two builds of %s differ, so its code that has no name "
		    "is compared as a whole, as [%s]",
		    name, name);
	return MERGE_UNNAMED;
}

static void
pair_objects(struct pairing *pairing, const struct paired_run *now,
    const struct paired_run *old)
{
	for (enum likeness by = SAME_PATH; by <= MAIN_PROGRAMS; by++)
		find_partners(pairing, now, old, by);
	for (size_t i = 0; i < now->profile->nobjects; i++)
		pairing->objects[i].path = now->profile->objects[i].path;
	for (uint32_t i = 0; i < old->profile->nobjects; i++) {
		const uint32_t partner = old->uses[i].partner;

		pairing->baseline_objects[i].path =
		    old->profile->objects[i].path;
		if (partner == PROFILE_NONE)
			continue;
		pairing->objects[partner].merge =
		    choose_merge(pairing, now, old, i);
		pairing->baseline_objects[i] = pairing->objects[partner];
	}
}

int
pairing_find(struct pairing *pairing, const struct report *report)
{
	const struct profile *before = report->baseline->profile;
	const struct paired_run now = { report->profile,
		measure_objects(report->profile) };
	const struct paired_run old = { before, measure_objects(before) };
	bool ok;

	*pairing = (struct pairing) {
		.series_of =
		    calloc(report->baseline->nseries + 1, sizeof(uint32_t)),
		.objects = calloc(
		    now.profile->nobjects + 1, sizeof(struct paired_object)),
		.baseline_objects =
		    calloc(before->nobjects + 1, sizeof(struct paired_object)),
	};
	ok = now.uses != NULL && old.uses != NULL &&
	    pairing->series_of != NULL && pairing->objects != NULL &&
	    pairing->baseline_objects != NULL;
	if (ok) {
		pair_series(pairing, report);
		pair_processes(pairing, now.profile, before);
		pair_objects(pairing, &now, &old);
	}
	free(now.uses);
	free(old.uses);
	return ok && !pairing->notes.failed ? 0 : failure_no_memory();
}

void
pairing_free(struct pairing *pairing)
{
	free(pairing->series_of);
	free(pairing->objects);
	free(pairing->baseline_objects);
	notes_free(&pairing->notes);
	*pairing = (struct pairing) { 0 };
}
