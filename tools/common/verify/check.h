/* One comparison of a measurement with the truth. */
#ifndef TOOLS_VERIFY_CHECK_H
#define TOOLS_VERIFY_CHECK_H

#include <libpmc/counters.h>
#include <stdbool.h>

#include "base/macros.h"
#include "common/verify/workloads.h"

enum check_verdict { CHECK_NOT_CHECKED, CHECK_OK, CHECK_MISMATCH };

struct check_result {
	enum check_verdict verdict;
	/* The numbers are not set for CHECK_NOT_CHECKED. */
	uint64_t expected, measured;
	uint64_t low, high; /* what is accepted */
	/* A busy machine can cause this outcome, so the check is repeated. */
	bool may_be_noise;
	char reason[256]; /* why it was not checked */
};

struct check;

/* Makes one attempt, numbered from 0. The result starts zeroed. */
typedef void check_fn(
    const struct check *check, unsigned attempt, struct check_result *result);

struct check {
	const char *name;
	const char *event;
	check_fn *run;
	enum workload workload; /* of which the event has a known count */
};

/* Accepts from `below' under the expected value to `above' over it. */
void check_compare(struct check_result *result, uint64_t expected,
    uint64_t measured, uint64_t below, uint64_t above);
void check_skip(struct check_result *result, const char *format, ...)
    PRINTF_LIKE(2, 3);
/* Skips for the reason in pmc_last_error(). */
void check_skip_refused(struct check_result *result);
/* False, after a skip, unless the reading has a value for all of its target. */
bool check_has_value(
    struct check_result *result, const struct pmc_reading *reading);

/* The calling thread, as a target. */
extern const struct pmc_target check_target;

/*
 * Stopped counters on the calling thread: `copies' of the event, each with
 * `flags', though the first is never a member. NULL, after a skip, if refused.
 */
struct pmc_counters *check_open(struct check_result *result,
    const struct pmc_counters_opts *opts, const char *event, unsigned copies,
    uint32_t flags);

#endif
