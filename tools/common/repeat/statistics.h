/* What repeated runs say about a count, and about a change in it. */
#ifndef TOOLS_REPEAT_STATISTICS_H
#define TOOLS_REPEAT_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>

/* One event's value in each run of one command. */
struct run_values {
	double *values;
	size_t count;
	double step;  /* the least by which two values can differ */
	double error; /* the sum of the values' variances from multiplexing */
};

/* Intervals are at 95%. What cannot be known is NaN. */
struct spread {
	double mean, low, high;
	double deviation;
	double least, median, most;
	size_t outliers;
};

enum verdict { VERDICT_NONE, VERDICT_INCREASE, VERDICT_DECREASE };

struct change {
	enum verdict verdict;
	double difference, low, high;
	double percent, percent_low, percent_high;
};

#define ALPHA_ONE_LOOK 0.05

struct test_design {
	double alpha; /* the chance that an interval misses */
	bool paired;  /* values of one index share a round */
};

/* Student's t that |T| stays below with probability 0.95. */
double statistics_t95(size_t degrees);
/* The variance of an estimate with this 95% interval. */
double statistics_variance(double low, double high);
/* The series is not empty. Returns false if memory is short. */
bool statistics_spread(const struct run_values *series, struct spread *spread);
/* Both have the same count, at least 2; values of one index share a round. */
struct change statistics_change(
    const struct run_values *before, const struct run_values *after);
/* Unless they are paired, their counts may differ. */
struct change statistics_change_by(const struct run_values *before,
    const struct run_values *after, struct test_design design);
/* For runs that may stop early: the alpha of a look after this round, or 0 if
 * none is due. */
double statistics_look_alpha(size_t round, size_t most);
/* Whether all of the interval lies above a rise of `percent'. */
bool statistics_exceeds(const struct change *change, double percent);

#endif
