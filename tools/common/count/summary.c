#include "common/count/summary.h"

#include <math.h>
#include <string.h>

#include "analysis/util/text.h"
#include "common/count/ratio.h"
#include "common/output/grid.h"
#include "common/output/message.h"

enum { SUBJECT_WORDS_MAX = 12 };

static void
put_words(
    FILE *out, const char *const *words, size_t count, const char *between)
{
	for (size_t i = 0; i < count && i < SUBJECT_WORDS_MAX; i++) {
		(void)fputs(i > 0 ? between : "", out);
		text_put(out, words[i], NULL);
	}
	(void)fputs(count > SUBJECT_WORDS_MAX ? " ..." : "", out);
}

static void
put_processes(FILE *out, const struct run_request *request, bool descendants)
{
	size_t words = 0;

	if (request->target.processes.count > 0) {
		(void)fputs("process ", out);
		put_words(out, request->target.processes.items,
		    request->target.processes.count, ", ");
	}
	if (request->target.command != NULL &&
	    !request->target.command_unmeasured) {
		while (request->target.command[words] != NULL)
			words++;
		(void)fputs(
		    request->target.processes.count > 0 ? " and '" : "'", out);
		put_words(out, (const char *const *)request->target.command,
		    words, " ");
		(void)fputc('\'', out);
	}
	(void)fputs(descendants ? " with descendants" : "", out);
}

void
summary_print_subject(FILE *out, const struct run_request *request)
{
	bool process = false, system = false, descendants = true;
	cpu_set_t cpus;

	if (request->target.cgroups.count > 0) {
		(void)fputs("cgroup ", out);
		put_words(out, request->target.cgroups.items,
		    request->target.cgroups.count, ", ");
		return;
	}
	CPU_ZERO(&cpus);
	for (size_t i = 0; i < request->events.count; i++) {
		const struct event_request *event = &request->events.items[i];

		if (event->use != USE_COUNT)
			continue;
		process |= !event->system;
		system |= event->system;
		if (event->system)
			CPU_OR(&cpus, &cpus, &event->cpus);
		descendants &=
		    event->system || (event->flags & PMC_EVENT_DESCENDANTS);
	}
	if (process)
		put_processes(out, request, descendants);
	if (system)
		(void)fprintf(out, "%severything on %d CPU%s",
		    process ? ", and " : "", CPU_COUNT(&cpus),
		    CPU_COUNT(&cpus) == 1 ? "" : "s");
}

static struct number_text
amount(const struct count *count, uint64_t value)
{
	if (count->info.unit[0] == '\0' && count_in_unit(count, 1) == 1)
		return number_count(value);
	return number_amount(count_in_unit(count, value), count->info.unit, 3);
}

static void
add_value(struct grid *grid, const struct count *count)
{
	if (count_has_value(count))
		grid_add(grid, GRID_RIGHT, "%s%s",
		    status_mark(count_status(count)),
		    amount(count, count->reading.value).text);
	else
		grid_add(
		    grid, GRID_RIGHT, "%s", status_words(count_status(count)));
	if (count->reading.status != PMC_STATUS_EXACT)
		grid_colour(grid, COLOUR_YELLOW);
}

static void
add_target(struct grid *grid, const struct count *count, bool mixed)
{
	if (count->cpu >= 0)
		grid_add(grid, GRID_LEFT, "CPU %d", count->cpu);
	else if (mixed && count->cgroup != NULL)
		grid_add(grid, GRID_LEFT, "%s", count->cgroup);
	else
		grid_add(grid, GRID_LEFT, "%s",
		    mixed && count->request->system ? "system" : "");
}

static void
add_trust(struct grid *grid, const struct count *count)
{
	const struct pmc_reading *r = &count->reading;
	const double percent = fmin(100 * r->share, 99.9);
	const char *split = r->flags & PMC_READING_SPLIT ? "; group split" : "";

	if (count_status(count) == COUNT_INCOMPLETE)
		grid_add(grid, GRID_LEFT, "(incomplete: %.*s)",
		    reason_length(COUNT_INCOMPLETE, count_caveat(count), false),
		    count_caveat(count));
	else if (count_has_bounds(count))
		grid_add(grid, GRID_LEFT, "(%s to %s; measured %.1f%%%s)",
		    amount(count, r->low).text, amount(count, r->high).text,
		    percent, split);
	else if (r->flags & PMC_READING_BIASED)
		grid_add(grid, GRID_LEFT,
		    "(may be far off: counting slows the target; measured %.1f%%%s)",
		    percent, split);
	else if (r->status == PMC_STATUS_SCALED && r->reason != NULL)
		grid_add(grid, GRID_LEFT, "(%s)", r->reason);
	else if (r->status == PMC_STATUS_SCALED)
		grid_add(grid, GRID_LEFT,
		    "(too few turns for bounds; measured %.1f%%%s)", percent,
		    split);
}

static void
add_remarks(struct grid *grid, const struct count_list *list,
    const struct count *count, uint64_t elapsed_ns)
{
	const char *reason = count_reason(count);

	if (reason != NULL) {
		grid_add(grid, GRID_FREE, "(%.*s)",
		    reason_length(count_status(count), reason,
			count->request->flags & PMC_EVENT_OPTIONAL),
		    reason);
		return;
	}
	grid_add(grid, GRID_LEFT, "%s",
	    ratio_describe(list, count, elapsed_ns).text);
	if (count->info.scope != PMC_SCOPE_ALL)
		grid_add(
		    grid, GRID_LEFT, "%s only", scope_name(count->info.scope));
	else
		grid_skip(grid);
	add_trust(grid, count);
}

static bool
has_mixed_places(const struct count_list *list)
{
	for (size_t i = 1; i < list->count; i++)
		if (list->items[i].cgroup != list->items[0].cgroup ||
		    list->items[i].request->system !=
			list->items[0].request->system)
			return true;
	return false;
}

int
summary_print_counts(
    FILE *out, const struct count_list *list, uint64_t elapsed_ns)
{
	const bool mixed = has_mixed_places(list);
	struct grid grid = { 0 };

	for (const struct count *c = list->items; c < list->items + list->count;
	     c++) {
		add_target(&grid, c, mixed);
		add_value(&grid, c);
		grid_add(&grid, GRID_LEFT, "%s", count_name(c));
		add_remarks(&grid, list, c, elapsed_ns);
		grid_end_row(&grid);
	}
	grid_skip(&grid);
	grid_add(&grid, GRID_RIGHT, "%s",
	    number_amount((double)elapsed_ns, "ns", 0).text);
	grid_add(&grid, GRID_LEFT, "elapsed");
	return grid_print(&grid, out);
}

/* Returns the next thread's counts. An event without -d skips the children. */
static const struct count *
add_thread(struct grid *grid, const struct count_list *totals,
    const struct count *first, const struct count *end)
{
	const struct count *c = first;

	grid_add(grid, GRID_RIGHT, "%d", first->pid);
	grid_add(grid, GRID_RIGHT, "%d", first->tid);
	grid_add(grid, GRID_LEFT, "%s", first->thread);
	for (size_t i = 0; i < totals->count; i++) {
		const struct event_request *event = totals->items[i].request;

		if (c < end && c->request == event && c->pid == first->pid &&
		    c->tid == first->tid && c->life == first->life)
			add_value(grid, c++);
		else if (!event->system)
			grid_add(grid, GRID_RIGHT, "-");
	}
	grid_end_row(grid);
	return c;
}

static void
explain_heirs(FILE *out, const struct count_list *threads)
{
	for (size_t i = 0; i < threads->count; i++) {
		if ((threads->items[i].reading.flags &
			PMC_READING_INCLUDES_CHILDREN) == 0)
			continue;
		(void)fputs(
		    "\nNAME+N includes N threads that descend from it and are `not counted'. Linux\n"
		    "tells a new thread's own count only when it ends, and some kernels never do.\n",
		    out);
		return;
	}
}

int
summary_print_threads(FILE *out, const struct count_list *totals,
    const struct count_list *threads)
{
	const struct count *end = threads->items + threads->count;
	struct grid grid = { 0 };

	grid_add(&grid, GRID_RIGHT, "pid");
	grid_add(&grid, GRID_RIGHT, "tid");
	grid_add(&grid, GRID_LEFT, "thread");
	for (size_t i = 0; i < totals->count; i++)
		if (!totals->items[i].request->system)
			grid_add(&grid, GRID_RIGHT, "%s",
			    count_name(&totals->items[i]));
	grid_end_row(&grid);
	for (const struct count *c = threads->items; c < end;)
		c = add_thread(&grid, totals, c, end);
	if (grid_print(&grid, out) < 0)
		return -1;
	explain_heirs(out, threads);
	return 0;
}
