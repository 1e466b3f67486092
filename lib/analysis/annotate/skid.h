/* How far from its cause a sample of an event may land. */
#ifndef ANALYSIS_ANNOTATE_SKID_H
#define ANALYSIS_ANNOTATE_SKID_H

#include "analysis/profile/profile.h"

struct skid {
	const char *name; /* for programs */
	const char *text; /* follows the event's name */
};

const struct skid *skid_of(const struct profile_event *event);

#endif
