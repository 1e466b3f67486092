#include "analysis/view/brief_stack.h"

#include <string.h>

#include "analysis/view/frame_iter.h"
#include "base/macros.h"

enum { KERNEL_FRAMES_MAX = 4 };

/* Whether a kernel function is one that every wait or wakeup passes through. */
static bool
is_scheduler(const char *name)
{
	static const char *const parts[] = { "schedule", "perf_trace_",
		"traceiter", "wake_up", "wake_function", "ttwu",
		"task_switch" };

	for (size_t i = 0; i < nitems(parts); i++)
		if (strstr(name, parts[i]) != NULL)
			return true;
	return false;
}

struct brief_stack
brief_stack_of(const struct profile *profile, uint32_t leaf)
{
	struct frame_iter frames = { profile, leaf, 0 };
	struct brief_stack brief = { 0 };
	bool in_kernel = true;
	struct frame_ref at;

	while (!brief.has_callers && frame_iter_next(&frames, &at)) {
		const struct profile_function *const function =
		    &profile->functions[profile->frames[at.frame].function];

		if (function->object != PROFILE_NONE &&
		    profile->objects[function->object].kernel) {
			if (function->named && !is_scheduler(function->name) &&
			    brief.count < KERNEL_FRAMES_MAX)
				brief.names[brief.count++] = function->name;
			continue;
		}
		if (in_kernel)
			brief.count = min_u64(brief.count, 1);
		in_kernel = false;
		if (brief.count < BRIEF_STACK_MAX)
			brief.names[brief.count++] = function->name;
		else
			brief.has_callers = true;
	}
	return brief;
}
