#include "pmc/counter/correlation.h"

#include <math.h>

/* How long a counter's row of products is. Only multiplexed groups have any. */
static size_t
row_length(const struct pmci_counter *counter)
{
	const struct pmci_sched_group *group = counter->sched_group;

	return group != NULL && group->products != NULL ? group->nmembers : 0;
}

static struct pmci_step_products *
products(const struct pmci_counter *counter, size_t other)
{
	const struct pmci_sched_group *group = counter->sched_group;

	return &group->products[counter->member * group->nmembers + other];
}

void
pmci_correlation_add(const struct pmci_plan *plan,
    const struct pmci_counter *counter, enum pmci_extent extent)
{
	struct pmci_counter *const *members =
	    plan->members + counter->sched_group->first_member;

	for (size_t i = 0; i < row_length(counter); i++)
		products(counter, i)->sum[extent] +=
		    counter->strata[extent].step *
		    members[i]->strata[extent].step;
}

void
pmci_correlation_note_read(struct pmci_counter *counter,
    enum pmci_extent extent, const struct pmci_standard_error *error)
{
	counter->last_estimate[extent] = (struct pmci_last_estimate) { 0 };
	if (error == NULL)
		return;
	counter->last_estimate[extent] =
	    (struct pmci_last_estimate) { counter->strata[extent].count,
		    *error };
	for (size_t i = 0; i < row_length(counter); i++)
		products(counter, i)->at_read[extent] =
		    products(counter, i)->sum[extent];
}

void
pmci_correlation_restart(
    const struct pmci_counter *counter, enum pmci_extent extent)
{
	for (size_t i = 0; i < row_length(counter); i++)
		products(counter, i)->sum[extent] = 0;
}

double
pmci_correlation(const struct pmci_counter *a, const struct pmci_counter *b,
    enum pmci_extent extent)
{
	const struct pmci_last_estimate *x = &a->last_estimate[extent];
	const struct pmci_last_estimate *y = &b->last_estimate[extent];
	double squares, of_steps, covariance;

	if (x->strata == 0 || x->strata != y->strata ||
	    a->sched_group != b->sched_group)
		return NAN;
	if (a == b)
		return 1;
	if (a->split)
		return NAN;
	squares = products(a, a->member)->at_read[extent] *
	    products(b, b->member)->at_read[extent];
	if (squares <= 0 || x->error.strata <= 0 || y->error.strata <= 0)
		return NAN;
	of_steps = products(a, b->member)->at_read[extent] / sqrt(squares);
	/* Bracketed so that swapping the two changes no rounding. */
	covariance = of_steps * (x->error.strata * y->error.strata) +
	    x->error.uneven * y->error.uneven + x->error.gaps * y->error.gaps;
	return fmax(-1,
	    fmin(1,
		covariance /
		    (pmci_standard_error_total(&x->error) *
			pmci_standard_error_total(&y->error))));
}
