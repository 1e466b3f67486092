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
	const struct report *report;
	struct named_stacks stacks; /* finished, and not sorted */
	struct flame_series *series;
	struct pairing pairing; /* zeroed if there is no baseline */
	struct notes warnings;  /* to be read before anything else */
	/* Only by thread: the node in `stacks' of each of the profile's. */
	uint32_t *node_of;
};

/* Needs flame_free(), even if it fails. */
int flame_gather(
    struct flame *flame, const struct report *report, bool by_thread);
void flame_free(struct flame *flame);

/* Whether one of a report's notes tells of something that the picture lacks. */
bool flame_note_is_flaw(const struct report *report, size_t index);

static inline struct tally
flame_tally(const struct flame *flame, const struct named_stack *stack)
{
	return tally_of_stack(stack, flame->series[stack->group].weighed);
}

#endif
