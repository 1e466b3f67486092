/* What every format is given: a profile, its series, its notes and the
 * settings. */
#ifndef ANALYSIS_VIEW_REPORT_H
#define ANALYSIS_VIEW_REPORT_H

#include "analysis/util/writer.h"
#include "analysis/view/code_options.h"
#include "analysis/view/flat_options.h"
#include "analysis/view/notes.h"

/* What stands for the innermost frame. */
enum leaf_style { LEAF_FUNCTION, LEAF_ADDRESS, LEAF_OFFSET };

struct report_options {
	unsigned depth; /* of call graphs, the leaf included */
	enum leaf_style leaf;
	bool lines;           /* name each frame with its source line */
	const char *gmon_dir; /* NULL for no gmon files */
	bool gmon_wide;
	bool no_args;       /* leave out the processes' arguments */
	const char *binary; /* of a compiler's profile, or NULL */
	struct flat_options flat;
	struct code_options code; /* of a page */
};

struct report {
	const struct profile *profile;
	const struct report *baseline; /* or NULL; the caller sets it */
	struct report_options options;
	struct series *series;
	uint32_t *series_of; /* by event; PROFILE_NONE if it is only counted */
	size_t nseries;
	struct notes notes;
};

/* After a failure there is nothing to free. */
int report_prepare(struct report *report, const struct profile *profile,
    const struct report_options *options);
void report_free(struct report *report);

/* The event must be one that is sampled. */
static inline const struct series *
series_of_event(const struct report *report, size_t event)
{
	return &report->series[report->series_of[event]];
}

/* The recorded command line; NULL if there is none, or it is to be left out. */
static inline const char *
report_command(const struct report *report)
{
	return report->options.no_args ? NULL : report->profile->command;
}

/* The series at this place in the order for people, which has waits last. */
uint32_t report_series_at(const struct report *report, size_t place);

/* Each note on a line of its own, after the prefix. */
void report_put_notes(
    const struct report *report, struct writer *out, const char *prefix);

#endif
