#include "common/report/processes_output.h"

#include <stdlib.h>

#include "analysis/util/failure.h"
#include "analysis/util/json.h"
#include "analysis/util/text.h"
#include "analysis/view/labels.h"
#include "analysis/view/process_tree.h"
#include "analysis/view/quality.h"
#include "common/output/grid.h"
#include "common/output/message.h"
#include "common/output/terminal.h"
#include "common/report/timeline_text.h"

enum { INDENTS_MAX = 16, STEPS_SHOWN = 3 };

struct process_listing {
	const struct processes_request *request;
	struct process_tree tree;
	struct grid grid;
};

static uint64_t
duration_of(const struct process_row *row)
{
	return row->end_ns - row->start_ns;
}

static bool
is_shown(const struct process_listing *l, const struct process_row *row)
{
	return (row->on_chain || !l->request->only_chain) &&
	    duration_of(row) >= l->request->min_ns;
}

static bool
shows_arguments(const struct process_listing *l, const struct process_row *row)
{
	return row->task->argv != NULL && !l->request->no_arguments;
}

static void
put_process(const struct process_listing *l, const struct process_row *row,
    struct writer *out)
{
	const struct timeline_task *const task = row->task;
	struct json json = { .out = out };

	json_open(&json, '{');
	json_text(json_key(&json, "type"), "process");
	json_i64(json_key(&json, "pid"), task->pid);
	json_u64_if(json_key(&json, "parent"), row->parent_pid >= 0,
	    (uint64_t)row->parent_pid);
	json_text(json_key(&json, "name"), task->name);
	json_key(&json, "argv");
	if (shows_arguments(l, row)) {
		json_open(&json, '[');
		for (uint32_t i = 0; i < task->argc; i++)
			json_text(&json, task->argv[i]);
		json_close(&json, ']');
	} else {
		json_none(&json);
	}
	json_bool(json_key(&json, "argv_cut"),
	    (task->flags & TIMELINE_TASK_ARGV_CUT) != 0);
	json_u64(json_key(&json, "start_ns"), row->start_ns);
	json_u64(json_key(&json, "end_ns"), row->end_ns);
	json_u64_if(json_key(&json, "cpu_ns"), row->cpu_ns != PMC_TIME_UNKNOWN,
	    row->cpu_ns);
	json_u64(json_key(&json, "threads"), row->threads);
	json_bool(json_key(&json, "exited"), row->exited);
	json_bool(json_key(&json, "on_chain"), row->on_chain);
	json_u64_if(json_key(&json, "chain_ns"), row->on_chain, row->chain_ns);
	json_close(&json, '}');
	put_char(out, '\n');
}

static void
put_json(
    const struct process_listing *l, const struct report *report, FILE *out)
{
	struct writer writer;

	writer_start(&writer, out);
	for (size_t i = 0; i < l->tree.count; i++)
		if (is_shown(l, &l->tree.rows[i]))
			put_process(l, &l->tree.rows[i], &writer);
	quality_put_json(report, &writer);
	(void)writer_flush(&writer);
}

/* A program that has retitled itself has one argument, and then empty ones. */
static bool
has_title(const struct timeline_task *task)
{
	for (uint32_t i = 1; i < task->argc; i++)
		if (task->argv[i][0] != '\0')
			return false;
	return task->argc > 2 || strchr(task->argv[0], ' ') != NULL;
}

static void
put_command(
    const struct process_listing *l, const struct process_row *row, FILE *out)
{
	const struct timeline_task *const task = row->task;

	if (!shows_arguments(l, row)) {
		(void)fprintf(
		    out, task->name[0] == '[' ? "%s" : "[%s]", task->name);
	} else if (has_title(task)) {
		(void)fputs(task->argv[0], out);
	} else {
		text_put_shell(out, path_base(task->argv[0]));
		for (uint32_t i = 1; i < task->argc; i++) {
			(void)fputc(' ', out);
			text_put_shell(out, task->argv[i]);
		}
		if ((task->flags & TIMELINE_TASK_ARGV_CUT) != 0)
			(void)fputs("...", out);
	}
}

static void
add_command(struct process_listing *l, const struct process_row *row,
    const char *label, uint32_t depth)
{
	char *text = NULL;
	size_t size;
	FILE *const out = open_memstream(&text, &size);

	if (out != NULL)
		put_command(l, row, out);
	if (out == NULL || fclose(out) != 0)
		l->grid.failed = true;
	else
		grid_add(&l->grid, GRID_NAME, "%*s%s%s",
		    2 * (int)min_u64(depth, INDENTS_MAX), "", label, text);
	free(text);
}

static void
add_row(struct process_listing *l, const struct process_row *row)
{
	const bool whole = row->exited &&
	    (row->parent_pid < 0 || (row->task->flags & TIMELINE_TASK_FORKED));

	grid_add(&l->grid, GRID_LEFT, "%s", row->on_chain ? "*" : "");
	grid_add(
	    &l->grid, GRID_RIGHT, "%s", time_since_start(row->start_ns).text);
	grid_add(&l->grid, GRID_RIGHT, "%s%s", whole ? "" : ">",
	    number_time(duration_of(row)).text);
	grid_add(&l->grid, GRID_RIGHT, "%s",
	    row->cpu_ns != PMC_TIME_UNKNOWN ? number_time(row->cpu_ns).text :
					      "?");
	grid_add(&l->grid, GRID_RIGHT, "%d", row->task->pid);
	add_command(l, row, "", row->depth);
	if (row->on_chain)
		grid_colour(&l->grid, COLOUR_BOLD);
	grid_end_row(&l->grid);
}

/* The process with the chain's greatest part after that of `after', or NULL. */
static const struct process_row *
next_step(const struct process_tree *tree, const struct process_row *after)
{
	const struct process_row *best = NULL;

	for (size_t i = 0; i < tree->count; i++) {
		const struct process_row *const row = &tree->rows[i];

		if (row->on_chain &&
		    (after == NULL || row->chain_ns < after->chain_ns ||
			(row->chain_ns == after->chain_ns && row > after)) &&
		    (best == NULL || row->chain_ns > best->chain_ns))
			best = row;
	}
	return best;
}

/* A step is best known by the command that the first process ran for it. */
static void
add_step(struct process_listing *l, const struct process_row *step,
    uint64_t total_ns)
{
	const struct process_row *top = step;

	while (top->depth > 1)
		top = &l->tree.rows[top->parent];
	grid_add(&l->grid, GRID_RIGHT, "%s", number_time(step->chain_ns).text);
	grid_add(&l->grid, GRID_RIGHT, "%s%%",
	    number_percent(step->chain_ns, total_ns, 1).text);
	grid_add(&l->grid, GRID_RIGHT, "%d", step->task->pid);
	if (top != step) {
		char label[64];

		(void)snprintf(
		    label, sizeof(label), "%.32s, under ", step->task->name);
		add_command(l, top, label, 0);
	} else {
		add_command(l, step, "", 0);
	}
	grid_end_row(&l->grid);
}

static int
print_chain(struct process_listing *l, FILE *out)
{
	const struct process_row *step = NULL;
	uint64_t total_ns;

	if (l->tree.chain_root == PROFILE_NONE || l->tree.count == 1)
		return 0;
	total_ns = duration_of(&l->tree.rows[l->tree.chain_root]);
	(void)fprintf(out,
	    "\nThe chain marked * set the total of %s. Its longest steps:\n",
	    number_time(total_ns).text);
	for (int i = 0;
	     i < STEPS_SHOWN && (step = next_step(&l->tree, step)) != NULL; i++)
		add_step(l, step, total_ns);
	return grid_print(&l->grid, out);
}

static int
print_tree(struct process_listing *l, const struct report *report, FILE *out)
{
	static const char *const titles[] = { "", ">start", ">duration",
		">CPU time", ">pid", "command" };
	size_t shown = 0;

	grid_headings(&l->grid, titles, nitems(titles));
	for (size_t i = 0; i < l->tree.count; i++)
		if (is_shown(l, &l->tree.rows[i])) {
			add_row(l, &l->tree.rows[i]);
			shown++;
		}
	if (grid_print(&l->grid, out) < 0)
		return -1;
	if (shown < l->tree.count || shown == 0)
		(void)fprintf(out, "%s of %s processes.\n",
		    number_count(shown).text, number_count(l->tree.count).text);
	if (print_chain(l, out) < 0)
		return -1;
	timeline_print_notes(report, out);
	return 0;
}

static void
add_notes(const struct process_listing *l, struct report *report)
{
	const struct timeline *const line = report->profile->timeline;
	size_t unknown = 0;

	notes_drop_hints(&report->notes);
	for (size_t i = 0; i < l->tree.count; i++)
		unknown += l->tree.rows[i].task->argv == NULL;
	if (!l->request->no_arguments && unknown > 0 &&
	    unknown == l->tree.count)
		note(&report->notes, "the recording holds no arguments");
	else if (!l->request->no_arguments && unknown > 0)
		note(&report->notes,
		    "processes with no arguments, as a rule because they exited before those could be read or are the kernel's: %zu",
		    unknown);
	if (!line->has_switches)
		note(&report->notes,
		    "with no context switches in the recording, CPU times come from a clock's samples, and each parent is taken to have waited for its children");
	if (l->request->partial)
		note(&report->notes,
		    "no chain is marked, as the filters leave out processes");
}

int
processes_show(void *request, struct report *report, FILE *out)
{
	const struct timeline *const line = report->profile->timeline;
	struct process_listing l = { .request = request };
	int status = 0;

	if (process_tree_make(&l.tree, line) < 0)
		return -1;
	add_notes(&l, report);
	if (report->notes.failed)
		status = failure_no_memory();
	else if (!l.request->partial)
		status = process_tree_find_chain(&l.tree, line);
	if (status == 0 && l.request->json)
		put_json(&l, report, out);
	else if (status == 0)
		status = print_tree(&l, report, out);
	process_tree_free(&l.tree);
	return status;
}
