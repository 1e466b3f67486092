/* A metric's value, status and 95% interval, from those of its inputs. */
#ifndef ANALYSIS_METRIC_EVALUATE_H
#define ANALYSIS_METRIC_EVALUATE_H

#include "analysis/metric/metric.h"

/* Each is worse than the last. Only the first three have a value. */
enum metric_status {
	METRIC_EXACT,
	METRIC_SCALED,
	METRIC_INCOMPLETE, /* an input missed a part, so it may be off either
			      way */
	METRIC_UNDEFINED,  /* it divides by zero */
	METRIC_NOT_COUNTED,
	METRIC_UNAVAILABLE
};

struct metric_value {
	enum metric_status status;
	double value;       /* of a result: NaN if it has none */
	double low, high;   /* looked at only if SCALED; NaN for no interval */
	const char *reason; /* why it has no value or no interval, or NULL */
	/* Of an input. Those with one number, if not 0, shared their turns. */
	unsigned turns;
	/* Of a result: the input that the reason is from, or SIZE_MAX. */
	size_t culprit;
};

/* That of the errors of two inputs that shared their turns; NaN if unknown. */
typedef double metric_correlation_fn(void *arg, size_t a, size_t b);

/*
 * `inputs' has a value for each of the metric's. Errors whose correlation is
 * not known are taken to add up in the worst way; `correlation' may be NULL.
 * The row's scale is not applied. Fails only for lack of memory.
 */
int metric_evaluate(const struct metric *metric,
    const struct metric_value *inputs, metric_correlation_fn *correlation,
    void *arg, struct metric_value *result);

static inline bool
metric_has_value(const struct metric_value *value)
{
	return value->status <= METRIC_INCOMPLETE;
}

/* "exact", "scaled", "incomplete", "undefined", "not-counted", "unavailable" */
const char *metric_status_name(enum metric_status status);

#endif
