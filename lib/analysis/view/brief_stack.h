/* The frames of a wait's or a waker's stack that tell a reader the most. */
#ifndef ANALYSIS_VIEW_BRIEF_STACK_H
#define ANALYSIS_VIEW_BRIEF_STACK_H

#include "analysis/profile/profile.h"

enum { BRIEF_STACK_MAX = 12 };

/* Innermost first. */
struct brief_stack {
	const char *names[BRIEF_STACK_MAX];
	size_t count;
	bool has_callers; /* that it leaves out */
};

/*
 * The kernel function that called the scheduler, and then the user's frames; or
 * a few more of the kernel's, if there are none of those. `leaf' may be
 * PROFILE_NONE.
 */
struct brief_stack brief_stack_of(const struct profile *profile, uint32_t leaf);

#endif
