/* What every report says about the profile's losses, times and events. */
#ifndef ANALYSIS_VIEW_NOTES_H
#define ANALYSIS_VIEW_NOTES_H

#include "analysis/view/series.h"

/* Escaped lines, the losses first. */
struct notes {
	char **lines;
	size_t count, capacity;
	size_t nhints; /* the last lines: see hints.h */
	bool failed;   /* memory ran out */
};

/* FreeBSD's logs mark no throttling and no cut stack, so 0 would be a guess. */
static inline bool
profile_marks_cuts(const struct profile *profile)
{
	return profile->origin != PMC_ORIGIN_FREEBSD ||
	    profile->quality.throttled + profile->quality.truncated != 0;
}

/* False if out of memory. Needs notes_free() either way. */
bool notes_compose(struct notes *notes, const struct profile *profile,
    const struct series *series, size_t nseries);
/* Adds a line, which is escaped here. */
void note(struct notes *notes, const char *format, ...) PRINTF_LIKE(2, 3);
/* For a reader that shows no stacks, which are what hints are about. */
void notes_drop_hints(struct notes *notes);
void notes_free(struct notes *notes);

#endif
