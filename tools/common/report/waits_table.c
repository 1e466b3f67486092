#include "common/report/waits_table.h"

#include <inttypes.h>

#include "analysis/util/failure.h"
#include "analysis/util/number_text.h"
#include "analysis/util/text.h"
#include "analysis/view/brief_stack.h"
#include "analysis/view/frame_iter.h"
#include "base/table.h"
#include "common/output/grid.h"
#include "common/output/message.h"
#include "common/output/terminal.h"
#include "common/report/timeline_text.h"

enum {
	ROWS = 15,
	IDLE_ROWS = 5,
	ROWS_ALIKE = 3, /* so that one kind of wait does not fill the list */
	SHORTEST_PART = 1000,
	WAKERS_OF_A_LOCK = 3,
	/* Of a stack on one line: what comes before it, and a pipe's room. */
	STACK_INDENT = 20,
	STACK_COLUMNS = 160
};

struct table_printer {
	const struct waits_data *data;
	struct grid grid;
	FILE *out;
	size_t rows, stack_columns;
};

static void
add_whole_stack(struct table_printer *p, const char *label, uint32_t leaf)
{
	const struct profile *const profile = p->data->report->profile;
	struct frame_iter frames = { profile, leaf, 0 };
	struct frame_ref at;

	for (; frame_iter_next(&frames, &at); label = "") {
		grid_skip(&p->grid);
		grid_add(&p->grid, GRID_FREE, "%2s %s", label,
		    profile->functions[profile->frames[at.frame].function]
			.name);
		grid_end_row(&p->grid);
	}
}

/* As many frames as fit on a line, innermost first. */
static void
add_stack(struct table_printer *p, const char *label, uint32_t leaf)
{
	const struct brief_stack brief =
	    brief_stack_of(p->data->report->profile, leaf);
	char text[STACK_COLUMNS * TEXT_BYTES_PER_COLUMN * 2] = "";
	size_t used = 0, shown = 0;

	if (p->data->request->stacks) {
		add_whole_stack(p, label, leaf);
		return;
	}
	for (; shown < brief.count; shown++) {
		char *const name = text_clean(brief.names[shown], NULL);
		bool fits;

		if ((p->grid.failed |= name == NULL))
			break;
		terminal_shorten(name, p->stack_columns / 2);
		fits = text_width(text) + text_width(name) < p->stack_columns &&
		    used + strlen(name) + 4 < sizeof(text);
		if (fits)
			used +=
			    (size_t)snprintf(text + used, sizeof(text) - used,
				"%s%s", shown > 0 ? " < " : "", name);
		free(name);
		if (!fits)
			break;
	}
	if (shown == 0)
		return;
	grid_skip(&p->grid);
	grid_add(&p->grid, GRID_FREE, "%s %s%s", label, text,
	    shown < brief.count || brief.has_callers ? " < ..." : "");
	grid_end_row(&p->grid);
}

static void
add_task(struct table_printer *p, const struct timeline_task *task)
{
	grid_add(&p->grid, GRID_NAME, "%s %d", task->name, task->tid);
}

static void
add_waker(struct table_printer *p, const struct timeline_interval *at)
{
	if (at->waker != PROFILE_NONE)
		add_task(p, &p->data->line->tasks[at->waker]);
	else if ((at->flags & TIMELINE_WOKEN_BY_INTERRUPT) != 0)
		grid_add(&p->grid, GRID_LEFT, "an interrupt");
	else
		grid_skip(&p->grid);
}

static void
add_time(struct table_printer *p, uint64_t ns)
{
	grid_add(&p->grid, GRID_RIGHT, "%s", number_time(ns).text);
}

static void
add_count(struct table_printer *p, uint64_t count)
{
	grid_add(&p->grid, GRID_RIGHT, "%s", number_count(count).text);
}

static void
add_wait(struct table_printer *p, const struct wait *wait)
{
	const struct timeline_interval *const at = wait->interval;

	grid_add(
	    &p->grid, GRID_RIGHT, "%s", time_since_start(at->start_ns).text);
	grid_add(&p->grid, GRID_RIGHT, "%s%s", interval_is_cut(at) ? ">" : "",
	    number_time(wait->duration_ns).text);
	grid_colour(&p->grid, COLOUR_BOLD);
	grid_add(&p->grid, GRID_LEFT, "%s", task_state_name(at->state));
	add_task(p, &p->data->line->tasks[at->task]);
	add_waker(p, at);
	if (at->lock != 0)
		grid_add(&p->grid, GRID_LEFT, "0x%" PRIx64, at->lock);
	grid_end_row(&p->grid);
	add_stack(p, "in", at->stack);
	add_stack(p, "by", at->waker_stack);
}

/* Returns how many it adds. */
static size_t
add_longest(struct table_printer *p)
{
	const struct waits_data *const d = p->data;
	const char *const titles[] = { ">start", ">duration", "state", "thread",
		d->line->has_wakeups ? "woken by" : "",
		d->line->has_futexes ? "futex" : "" };
	struct table seen = { 0 };
	size_t shown = 0;

	for (size_t i = 0;
	     i < d->list.count && shown < p->rows && !d->list.waits[i].idle;
	     i++) {
		const uint64_t likeness =
		    wait_likeness(&d->list, &d->list.waits[i]);
		const uint32_t alike = table_get(&seen, likeness) + 1;

		/* Beside the longest, the rest are too short to matter. */
		if (d->request->limit == 0 &&
		    d->list.waits[i].duration_ns <
			d->list.waits[0].duration_ns / SHORTEST_PART)
			break;
		if (alike == ROWS_ALIKE && d->request->limit == 0)
			continue;
		p->grid.failed |= !table_set(&seen, likeness, alike);
		if (shown++ == 0)
			grid_headings(&p->grid, titles, nitems(titles));
		add_wait(p, &d->list.waits[i]);
	}
	table_free(&seen);
	return shown;
}

static void
say(const struct table_printer *p, const char *text)
{
	terminal_put_wrapped(p->out, text, terminal_columns(p->out));
}

static int
print_idle(struct table_printer *p)
{
	const struct waits_data *const d = p->data;
	size_t threads = 0, shown = 0;

	for (size_t i = 0; i < d->threads.count; i++)
		threads += d->threads.threads[i].idle;
	if (threads == 0)
		return 0;
	for (size_t i = 0; i < d->sums.count && shown < IDLE_ROWS; i++) {
		const struct wait *const wait = d->sums.sums[i].longest;

		if (!wait->idle)
			continue;
		add_wait(p, wait);
		shown++;
	}
	(void)fprintf(p->out, "\n%s thread%s idle throughout%s\n",
	    number_count(threads).text, threads == 1 ? " was" : "s were",
	    shown > 0 ? "; the longest wait of each kind:" : ".");
	return grid_print(&p->grid, p->out);
}

static int
print_waits(struct table_printer *p)
{
	const struct waits_data *const d = p->data;
	const size_t shown = add_longest(p);
	char text[256];

	if (grid_print(&p->grid, p->out) < 0)
		return -1;
	(void)snprintf(text, sizeof(text), "%s of %s waits%s.",
	    number_count(shown).text, number_count(d->list.count).text,
	    shown < d->list.count && d->request->limit == 0 ?
		": the longest, at most three of a kind" :
		"");
	say(p, d->list.count > 0 ? text : "There are no such waits.");
	return print_idle(p);
}

static int
finish_sums(struct table_printer *p, size_t count)
{
	if (grid_print(&p->grid, p->out) < 0)
		return -1;
	if (count > p->rows)
		(void)fprintf(p->out, "%s more rows are left out.\n",
		    number_count(count - p->rows).text);
	return 0;
}

static int
print_threads(struct table_printer *p)
{
	const struct thread_list *const list = &p->data->threads;
	const bool unknown =
	    timeline_state_time(p->data->line, TASK_UNKNOWN) > 0;
	const char *const titles[] = { ">life", ">running", ">runnable",
		">blocked", unknown ? ">unknown" : "", ">waits", "thread" };

	grid_headings(&p->grid, titles, nitems(titles));
	for (size_t i = 0; i < min_u64(list->count, p->rows); i++) {
		const struct thread_waits *const thread = &list->threads[i];
		const struct timeline_task *const task = thread->task;

		add_time(p, task->end_ns - task->start_ns);
		for (int state = 0; state < TASK_STATES; state++)
			if (state != TASK_UNKNOWN || unknown)
				add_time(p, task->state_ns[state]);
			else
				grid_skip(&p->grid);
		add_count(p, thread->waits.count);
		add_task(p, task);
		if (thread->idle)
			grid_add(&p->grid, GRID_LEFT, "idle");
		grid_end_row(&p->grid);
	}
	return finish_sums(p, list->count);
}

static void
add_totals(struct table_printer *p, const struct wait_sum *sum)
{
	add_time(p, sum->total_ns);
	grid_colour(&p->grid, COLOUR_BOLD);
	add_count(p, sum->count);
	add_time(p, sum->longest->duration_ns);
}

/* The thread that wakes a mutex's waiter is the one that held it. */
static void
add_lock_wakers(struct table_printer *p, const struct wait_sum *lock)
{
	const struct wait_sum *sum =
	    wait_sums_first_waker(&p->data->lock_wakers, lock);

	for (size_t i = 0; sum != NULL && i < WAKERS_OF_A_LOCK;
	     sum = sum->next_of_lock) {
		const struct timeline_interval *const at =
		    sum->longest->interval;
		const struct timeline_task *waker;

		if (at->waker == PROFILE_NONE)
			continue;
		waker = &p->data->line->tasks[at->waker];
		grid_skip(&p->grid);
		grid_add(&p->grid, GRID_FREE, "%s%% ended by %s %d",
		    number_percent(sum->total_ns, lock->total_ns, 1).text,
		    waker->name, waker->tid);
		grid_end_row(&p->grid);
		add_stack(p, "  ", at->waker_stack);
		i++;
	}
}

static void
add_sum(struct table_printer *p, const struct wait_sum *sum)
{
	const struct timeline_interval *const at = sum->longest->interval;
	const struct timeline_task *const tasks = p->data->line->tasks;
	const enum wait_key key = p->data->request->key;

	add_totals(p, sum);
	if (key == WAITS_BY_STACK) {
		grid_add(&p->grid, GRID_LEFT, "%s", task_state_name(at->state));
		add_task(p, &tasks[at->task]);
	} else if (key == WAITS_BY_WAKER) {
		add_waker(p, at);
		add_task(p, &tasks[at->task]);
	} else {
		grid_add(&p->grid, GRID_LEFT, "0x%" PRIx64, at->lock);
		add_task(p, &tasks[tasks[at->task].process]);
	}
	if (sum->longest->idle)
		grid_add(&p->grid, GRID_LEFT, "idle");
	grid_end_row(&p->grid);
	if (key == WAITS_BY_WAKER)
		add_stack(p, "by", at->waker_stack);
	else
		add_stack(p, "in", at->stack);
	if (key == WAITS_BY_LOCK)
		add_lock_wakers(p, sum);
}

static int
print_sums(struct table_printer *p)
{
	static const struct {
		const char *title, *task, *lack;
	} words[] = {
		[WAITS_BY_STACK] = { "state", "longest in", "have no stack" },
		[WAITS_BY_WAKER] = { "woken by", "longest in",
		    "have no known waker, or were for a CPU" },
		[WAITS_BY_LOCK] = { "futex", "process",
		    "were for no known futex" },
	};
	const struct wait_sums *const sums = &p->data->sums;
	const enum wait_key key = p->data->request->key;
	const char *const titles[] = { ">total", ">waits", ">longest",
		words[key].title, words[key].task };

	if (sums->count > 0)
		grid_headings(&p->grid, titles, nitems(titles));
	for (size_t i = 0; i < min_u64(sums->count, p->rows); i++)
		add_sum(p, &sums->sums[i]);
	if (finish_sums(p, sums->count) < 0)
		return -1;
	if (sums->keyless.count > 0)
		(void)fprintf(p->out, "%s waits, of %s in all, %s.\n",
		    number_count(sums->keyless.count).text,
		    number_time(sums->keyless.total_ns).text, words[key].lack);
	else if (sums->count == 0)
		say(p, "There are no such waits.");
	return 0;
}

int
waits_print(const struct waits_data *data, FILE *out)
{
	const struct waits_request *const request = data->request;
	struct table_printer p = { .data = data,
		.out = out,
		.rows = request->limit != 0 ? request->limit : ROWS,
		.stack_columns = min_u64(STACK_COLUMNS,
		    max_u64(excess(terminal_columns(out), STACK_INDENT + 6),
			STACK_INDENT)) };
	int status;

	if (request->listing == LIST_SUMS)
		status = print_sums(&p);
	else
		status = request->listing == LIST_THREADS ? print_threads(&p) :
							    print_waits(&p);
	if (status == 0)
		timeline_print_notes(data->report, out);
	return status;
}
