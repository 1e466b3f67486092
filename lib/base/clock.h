#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <time.h>

#include "base/macros.h"

static inline uint64_t
clock_ns(clockid_t clock)
{
	struct timespec now = { 0, 0 };

	(void)clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/* The clock of every record. */
static inline uint64_t
monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

#endif
