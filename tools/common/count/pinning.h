/*
 * -b: when counters run short, the groups that fit keep theirs, and the events
 * of the others are multiplexed on what is left.
 */
#ifndef TOOLS_COUNT_PINNING_H
#define TOOLS_COUNT_PINNING_H

#include "common/request/requests.h"

enum placement {
	PLACE_MUX,    /* its group is multiplexed whole, if it can be */
	PLACE_PINNED, /* its group keeps its counters */
	PLACE_SINGLY  /* it is multiplexed apart from the rest of its group */
};

/* Places each of the request's events. `placements' starts zeroed. */
void pinning_choose(
    const struct run_request *request, enum placement *placements);

#endif
