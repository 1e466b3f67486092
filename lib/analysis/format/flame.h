/* What both forms of the flame graph draw: the stacks, and their baseline. */
#ifndef ANALYSIS_FORMAT_FLAME_H
#define ANALYSIS_FORMAT_FLAME_H

#include "analysis/view/named_stacks.h"

struct flame_series {
	const struct series *series;
	const struct series *baseline; /* or NULL */
	bool weighed;                  /* widths are weights, not samples */
};

/* Groups are the report's series. The baseline's threads follow its own. */
struct flame {
	struct named_stacks stacks;
	struct flame_series *series;
	struct pairing pairing; /* zeroed if there is no baseline */
};

/* Needs flame_free(), even if it fails. */
int flame_gather(
    struct flame *flame, const struct report *report, bool by_thread);
void flame_free(struct flame *flame);

#endif
