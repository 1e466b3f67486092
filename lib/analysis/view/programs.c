#include "analysis/view/programs.h"

#include "analysis/util/failure.h"
#include "base/array.h"
#include "base/strings.h"

struct gathering {
	struct programs *programs;
	struct string_set names; /* numbered as the programs are */
	struct table processes;  /* a set of program and pid */
};

static bool
add_entry(struct gathering *g, const struct profile_thread *thread,
    const struct program_total *entry)
{
	struct programs *all = g->programs;
	const uint32_t at = pmci_strings_index(&g->names, thread->process);
	const uint64_t key = (uint64_t)at << 32 | (uint32_t)thread->pid;

	if (at == TABLE_NONE ||
	    !ARRAY_RESERVE(all->items, all->capacity, (size_t)at + 1))
		return false;
	if (at == all->count)
		all->items[all->count++] =
		    (struct program_total) { .name = thread->process,
			    .pid = thread->pid };
	program_add(&all->items[at], entry);
	tally_add(&all->whole, &entry->tally);
	if (table_get(&g->processes, key) != TABLE_NONE)
		return true;
	all->items[at].processes++;
	return table_add(&g->processes, key, 0);
}

static int
busiest_first(const void *left, const void *right)
{
	const struct program_total *a = left, *b = right;

	if (a->tally.amount != b->tally.amount)
		return a->tally.amount > b->tally.amount ? -1 : 1;
	return strcmp(a->name, b->name);
}

int
programs_gather(
    struct programs *programs, const struct report *report, size_t series)
{
	const struct profile *profile = report->profile;
	const bool weighed = series_is_weighed(&report->series[series]);
	struct gathering g = { .programs = programs };
	bool ok = true;

	*programs = (struct programs) { 0 };
	for (size_t i = 0; ok && i < profile->nentries; i++) {
		const struct profile_entry *entry = &profile->entries[i];

		if (report->series_of[entry->event] == series)
			ok = add_entry(&g, &profile->threads[entry->thread],
			    &(struct program_total) {
				.tally = tally_of_entry(entry, weighed),
				.weight = entry->weight });
	}
	pmci_strings_free(&g.names);
	table_free(&g.processes);
	if (programs->count > 0)
		qsort(programs->items, programs->count,
		    sizeof(*programs->items), busiest_first);
	return ok ? 0 : failure_no_memory();
}
