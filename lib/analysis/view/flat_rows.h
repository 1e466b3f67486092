/* The rows of a table, and which of them the frames of each stack belong to. */
#ifndef ANALYSIS_VIEW_FLAT_ROWS_H
#define ANALYSIS_VIEW_FLAT_ROWS_H

#include "analysis/view/pairing.h"
#include "base/strings.h"

/* The members that tell a grouping's rows apart. */
enum {
	KEY_OBJECT = 1 << 0,
	KEY_LINE = 1 << 1,
	KEY_PID = 1 << 2,
	KEY_TID = 1 << 3
};

/* The texts are not escaped. A member that is unused or unknown is 0. */
struct flat_key {
	const char *name;
	const char *object; /* a path */
	const char *file;
	const char *process; /* a thread's */
	uint32_t line;
	int32_t pid, tid;
};

struct row_mapper;

struct flat_grouping {
	const char *name, *plural, *heading;
	unsigned keys; /* KEY_* */
	/* One of these is set. With the second a stack is in one row only. */
	struct flat_key (*of_frame)(
	    struct row_mapper *mapper, const struct profile_frame *frame);
	struct flat_key (*of_entry)(
	    struct row_mapper *mapper, const struct profile_entry *entry);
};

extern const struct flat_grouping flat_groupings[BY_COUNT];

/* It outlives the profiles. A zeroed struct is empty. */
struct flat_rows {
	struct flat_key *keys;
	size_t count, capacity;
	struct table index;
	struct string_set strings;
};

void flat_rows_free(struct flat_rows *rows);

/* One series of one run. */
struct flat_source {
	const struct report *report;
	uint32_t series;
	const struct pairing *pairing; /* in a comparison; or NULL */
	bool baseline;
};

struct row_mapper {
	struct flat_rows *rows;
	const struct flat_grouping *grouping;
	const struct flat_source *source;
	uint32_t *row_of_frame;    /* TABLE_NONE until it is needed */
	uint32_t *row_of_location; /* the same; only for those of one frame */
	size_t next;               /* entry */
	bool failed;               /* memory ran out */
	char text[288];            /* a name that is made up */

	/* The stack in hand. Direct recursion leaves one row. */
	const struct profile_entry *entry;
	uint32_t *path; /* rows, innermost first */
	size_t depth, path_capacity;
};

void row_mapper_start(struct row_mapper *mapper, struct flat_rows *rows,
    enum flat_by by, const struct flat_source *source);
/*
 * Moves to the next stack of the series; false after the last. A wait's stack
 * starts at its innermost user frame, since every wait ends in the scheduler.
 */
bool row_mapper_next(struct row_mapper *mapper);
/* Frees it. Fails if memory ran out on the way. */
int row_mapper_finish(struct row_mapper *mapper);

#endif
