/* The one table of metrics: the built-in ones, imported ones and the user's. */
#ifndef ANALYSIS_METRIC_TABLE_H
#define ANALYSIS_METRIC_TABLE_H

#include <stdbool.h>

#include "base/strings.h"

/* Where two have one name, the earlier kind is meant. */
enum metric_origin { METRIC_USER, METRIC_BUILT_IN, METRIC_IMPORTED };

enum { METRIC_NAME_MAX = 127, METRIC_LEVEL_MAX = 6 };

/* Every string but `name' and `formula' may be NULL. */
struct metric_row {
	const char *name, *formula;
	const char *groups; /* with ";" between them */
	const char *description;
	double scale;          /* the value is shown times this, if not 0 */
	const char *unit;      /* of the value that is shown */
	const char *threshold; /* a formula that is not 0 if it merits a look */
	const char *pmu;       /* the type of core, on a hybrid CPU */
	const char *missing;   /* why this CPU cannot give it */
	enum metric_origin origin;
	bool ungrouped; /* its inputs must not be counted as one group */
	bool helper;    /* it is only there for other formulas */
	bool rise_is_good;

	unsigned level;     /* in the top-down tree, from 1; or 0 */
	const char *parent; /* in that tree */
	const char *sample; /* the event that shows where it arises */
};

/* A zeroed struct is an empty table. Adding a row moves the others. */
struct metric_table {
	struct metric_row *rows;
	size_t count, capacity;
	struct string_arena strings;
};

/* The row's strings must last as long as the table. */
int metric_table_add(struct metric_table *table, const struct metric_row *row);
/* A copy that lasts as long as the table; NULL with the failure recorded. */
const char *metric_table_keep(
    struct metric_table *table, const char *text, size_t length);
void metric_table_free(struct metric_table *table);

/*
 * The row that a name means, in any case; or NULL. In the formula of `from', if
 * that is not NULL, a vendor's names mean its own rows for the same core.
 */
const struct metric_row *metric_table_find(const struct metric_table *table,
    const char *name, const struct metric_row *from);
bool metric_row_in_group(const struct metric_row *row, const char *group);

/* Indexes of rows, each once. Free `rows'. */
struct metric_choice {
	size_t *rows;
	size_t count, capacity;
};

/*
 * Adds to the choice what one argument of -M names: metrics and groups with
 * commas between them, any of which may be NAME=FORMULA. Those become rows.
 * "topdown" and "topdown1" to "topdown6" give the tree, each parent first.
 */
int metric_table_choose(
    struct metric_table *table, const char *text, struct metric_choice *choice);

#endif
