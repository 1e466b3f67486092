#include "analysis/metric/table.h"

#include <stdio.h>
#include <strings.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "base/array.h"
#include "base/edit_distance.h"

#define BLANKS " \t\r\n"
#define TREE_NAME "topdown"

enum { TREE_DEFAULT_DEPTH = 2 };

int
metric_table_add(struct metric_table *table, const struct metric_row *row)
{
	if (!ARRAY_RESERVE(table->rows, table->capacity, table->count + 1))
		return failure_no_memory();
	table->rows[table->count] = *row;
	if (row->scale == 0)
		table->rows[table->count].scale = 1;
	table->count++;
	return 0;
}

const char *
metric_table_keep(struct metric_table *table, const char *text, size_t length)
{
	const char *const copy = pmci_arena_copy(&table->strings, text, length);

	if (copy == NULL)
		(void)failure_no_memory();
	return copy;
}

void
metric_table_free(struct metric_table *table)
{
	free(table->rows);
	pmci_arena_free(&table->strings);
	*table = (struct metric_table) { 0 };
}

static bool
same_core(const struct metric_row *a, const struct metric_row *b)
{
	return a->pmu == NULL || b->pmu == NULL || strcmp(a->pmu, b->pmu) == 0;
}

const struct metric_row *
metric_table_find(const struct metric_table *table, const char *name,
    const struct metric_row *from)
{
	const bool own_kind = from != NULL && from->origin != METRIC_USER;
	const struct metric_row *best = NULL;

	for (size_t i = 0; i < table->count; i++) {
		const struct metric_row *const row = &table->rows[i];

		if (strcasecmp(row->name, name) != 0 ||
		    (own_kind ? row->origin != from->origin ||
				!same_core(row, from) :
				row->helper))
			continue;
		/* Of two types of core, the fast one is meant. */
		if (best == NULL || row->origin < best->origin ||
		    (row->origin == best->origin && row->pmu != NULL &&
			strcmp(row->pmu, "cpu_core") == 0))
			best = row;
	}
	return best;
}

bool
metric_row_in_group(const struct metric_row *row, const char *group)
{
	for (const char *at = row->groups; at != NULL && *at != '\0';) {
		const size_t length = strcspn(at, ";");

		if (length == strlen(group) &&
		    strncasecmp(at, group, length) == 0)
			return true;
		at += length + (at[length] == ';');
	}
	return false;
}

static int
choose_row(struct metric_choice *choice, size_t row)
{
	for (size_t i = 0; i < choice->count; i++)
		if (choice->rows[i] == row)
			return 0;
	if (!ARRAY_RESERVE(choice->rows, choice->capacity, choice->count + 1))
		return failure_no_memory();
	choice->rows[choice->count++] = row;
	return 0;
}

static int
choose_subtree(const struct metric_table *table, size_t top, unsigned depth,
    struct metric_choice *choice)
{
	const struct metric_row *const parent = &table->rows[top];

	if (choose_row(choice, top) < 0)
		return -1;
	for (size_t i = 0; parent->level < depth && i < table->count; i++) {
		const struct metric_row *const row = &table->rows[i];

		if (row->origin == parent->origin && same_core(row, parent) &&
		    row->level == parent->level + 1 && row->parent != NULL &&
		    strcasecmp(row->parent, parent->name) == 0 &&
		    choose_subtree(table, i, depth, choice) < 0)
			return -1;
	}
	return 0;
}

static unsigned
tree_depth(const struct metric_table *table, enum metric_origin origin)
{
	unsigned depth = 0;

	for (size_t i = 0; i < table->count; i++)
		if (table->rows[i].origin == origin &&
		    table->rows[i].missing == NULL &&
		    table->rows[i].level > depth)
			depth = table->rows[i].level;
	return depth;
}

/* The built-in tree, unless the imported one goes further towards `wanted'. */
static int
choose_tree(const struct metric_table *table, unsigned wanted, bool named,
    struct metric_choice *choice)
{
	const unsigned own = tree_depth(table, METRIC_BUILT_IN);
	const unsigned imported = tree_depth(table, METRIC_IMPORTED);
	const bool use_own = own >= wanted || own >= imported;
	const unsigned depth = use_own ? own : imported;

	if (named && depth > 0 && depth < wanted)
		warning("top-down ends at level %u here%s%s%s", depth,
		    imported == 0 ? "; " : "",
		    imported == 0 ? front_end->import_events : "",
		    imported == 0 ? " may add more" : "");
	/* On a hybrid CPU, the fast cores' tree and then the others'. */
	for (int fast = 1; fast >= 0; fast--) {
		for (size_t i = 0; i < table->count; i++) {
			const struct metric_row *const row = &table->rows[i];

			if (row->level == 1 &&
			    row->origin ==
				(use_own ? METRIC_BUILT_IN : METRIC_IMPORTED) &&
			    (row->pmu != NULL &&
				strcmp(row->pmu, "cpu_core") == 0) == fast &&
			    choose_subtree(table, i, wanted, choice) < 0)
				return -1;
		}
	}
	return 0;
}

struct nearest_name {
	const char *typed, *name;
	size_t length, distance;
};

static void
consider(struct nearest_name *near, const char *name, size_t length)
{
	const size_t typed = strlen(near->typed);
	const size_t distance = edit_distance(near->typed, typed, name, length);

	if (distance <= edits_allowed(typed) && distance < near->distance)
		*near = (struct nearest_name) { near->typed, name, length,
			distance };
}

static int
refuse_name(const struct metric_table *table, const char *name)
{
	struct nearest_name near = { name, .distance = SIZE_MAX };

	for (size_t i = 0; i < table->count; i++) {
		const struct metric_row *const row = &table->rows[i];

		if (!row->helper)
			consider(&near, row->name, strlen(row->name));
		for (const char *at = row->groups; at != NULL && *at != '\0';
		     at += strcspn(at, ";"), at += *at == ';')
			consider(&near, at, strcspn(at, ";"));
	}
	if (near.name != NULL)
		return failure_set(FAILURE_USAGE,
		    "there is no metric or group \"%.200s\"; did you mean %.*s?",
		    name, (int)near.length, near.name);
	return failure_set(FAILURE_USAGE,
	    "there is no metric or group \"%.200s\"; %s metrics shows them, and NAME=FORMULA makes one",
	    name, front_end->list_events);
}

static int
choose_named(const struct metric_table *table, const char *name,
    struct metric_choice *choice)
{
	const struct metric_row *const named =
	    metric_table_find(table, name, NULL);
	const char *const depth =
	    strncasecmp(name, TREE_NAME, strlen(TREE_NAME)) == 0 ?
	    name + strlen(TREE_NAME) :
	    NULL;
	enum metric_origin origin =
	    named != NULL ? named->origin : METRIC_IMPORTED;
	bool found = false;

	if (strcasecmp(name, "top-down") == 0 ||
	    (depth != NULL && depth[0] == '\0'))
		return choose_tree(table, TREE_DEFAULT_DEPTH, false, choice);
	if (depth != NULL && depth[0] >= '1' &&
	    depth[0] <= '0' + METRIC_LEVEL_MAX && depth[1] == '\0')
		return choose_tree(
		    table, (unsigned)(depth[0] - '0'), true, choice);
	for (size_t i = 0; i < table->count; i++)
		if (table->rows[i].origin < origin &&
		    metric_row_in_group(&table->rows[i], name))
			origin = table->rows[i].origin;
	for (size_t i = 0; i < table->count; i++) {
		const struct metric_row *const row = &table->rows[i];

		if (row->origin != origin || row->helper ||
		    (strcasecmp(row->name, name) != 0 &&
			!metric_row_in_group(row, name)))
			continue;
		found = true;
		if (choose_row(choice, i) < 0)
			return -1;
	}
	return found ? 0 : refuse_name(table, name);
}

/* A copy without the blanks around it. */
static const char *
keep_trimmed(struct metric_table *table, const char *start, const char *end)
{
	while (start < end && strchr(BLANKS, *start) != NULL)
		start++;
	while (end > start && strchr(BLANKS, end[-1]) != NULL)
		end--;
	return metric_table_keep(table, start, (size_t)(end - start));
}

static bool
is_fit_name(const char *name)
{
	size_t length = 0;

	for (; name[length] != '\0'; length++) {
		const char c = name_fold(name[length]);

		if ((c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '-')
			return false;
	}
	return length > 0 && length <= METRIC_NAME_MAX &&
	    strchr(name, ' ') == NULL;
}

static int
define(struct metric_table *table, const char *name, const char *formula,
    struct metric_choice *choice)
{
	const struct metric_row *const old =
	    metric_table_find(table, name, NULL);

	if (!is_fit_name(name))
		return failure_set(FAILURE_USAGE,
		    "\"%.200s\" cannot name a metric; use 1 to %d letters, digits and _ . -",
		    name, METRIC_NAME_MAX);
	if (old != NULL && old->origin == METRIC_USER)
		return failure_set(FAILURE_USAGE,
		    "the metric %s is defined twice; give each its own name",
		    name);
	if (metric_table_add(table,
		&(struct metric_row) {
		    .name = name, .formula = formula, .origin = METRIC_USER }) <
	    0)
		return -1;
	return choose_row(choice, table->count - 1);
}

/* The first comma that is neither escaped nor in brackets, or the end. */
static const char *
item_end(const char *at)
{
	for (int depth = 0; *at != '\0' && (*at != ',' || depth > 0); at++) {
		if (*at == '\\' && at[1] != '\0')
			at++;
		else
			depth += (*at == '(') - (*at == ')');
	}
	return at;
}

static int
choose_item(struct metric_table *table, const char *start, const char *end,
    struct metric_choice *choice)
{
	const char *const equals = memchr(start, '=', (size_t)(end - start));
	const char *const name =
	    keep_trimmed(table, start, equals != NULL ? equals : end);
	const char *formula;

	if (name == NULL)
		return -1;
	if (equals == NULL)
		return name[0] != '\0' ? choose_named(table, name, choice) : 0;
	if ((formula = keep_trimmed(table, equals + 1, end)) == NULL)
		return -1;
	return define(table, name, formula, choice);
}

int
metric_table_choose(
    struct metric_table *table, const char *text, struct metric_choice *choice)
{
	if (text[strspn(text, "," BLANKS)] == '\0')
		return failure_set(FAILURE_USAGE,
		    "the metric's name is empty; %s metrics shows them",
		    front_end->list_events);
	while (*text != '\0') {
		const char *const end = item_end(text);

		if (choose_item(table, text, end, choice) < 0)
			return -1;
		text = end + (*end == ',');
	}
	return 0;
}
