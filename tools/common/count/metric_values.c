#include "common/count/metric_values.h"

#include <math.h>

#include "analysis/util/failure.h"
#include "base/array.h"

/* The counts of one place, and what else its metrics may need. */
struct metric_place {
	const struct counting *counting;
	const struct count *counts, *end;
	const char *cgroup;
	bool interval, thread;
	uint64_t elapsed_ns;
	const struct cpu_usage *usage; /* or NULL */

	const struct count *inputs[METRIC_INPUTS_MAX]; /* of one formula */
};

static const struct count *
find_count(const struct metric_place *place, size_t event)
{
	if (event == NO_EVENT)
		return NULL;
	for (const struct count *c = place->counts; c < place->end; c++)
		if (c->request ==
			&place->counting->request->events.items[event] &&
		    c->cgroup == place->cgroup)
			return c;
	return NULL;
}

static struct metric_value
value_of_count(const struct count *count)
{
	static const enum metric_status statuses[] = { [COUNT_EXACT] =
							   METRIC_EXACT,
		[COUNT_SCALED] = METRIC_SCALED,
		[COUNT_INCOMPLETE] = METRIC_INCOMPLETE,
		[COUNT_OVERFLOW] = METRIC_NOT_COUNTED,
		[COUNT_NOT_COUNTED] = METRIC_NOT_COUNTED,
		[COUNT_UNAVAILABLE] = METRIC_UNAVAILABLE };
	const struct pmc_reading *const r = &count->reading;
	const bool bounded = count_has_bounds(count);
	const char *const caveat = count_caveat(count);

	return (struct metric_value) { .status = statuses[count_status(count)],
		.value = count_in_unit(count, r->value),
		.low = bounded ? count_in_unit(count, r->low) : NAN,
		.high = bounded ? count_in_unit(count, r->high) : NAN,
		.reason = caveat != NULL ? caveat : "too few turns for bounds",
		.turns =
		    r->flags & PMC_READING_SPLIT ? 0 : count->request->group };
}

static struct metric_value
value_of_time(const struct metric_place *place, enum metric_input_kind kind)
{
	uint64_t ns = place->elapsed_ns;

	if (kind != METRIC_DURATION_TIME && place->usage == NULL)
		return (struct metric_value) {
			METRIC_UNAVAILABLE,
			.reason =
			    "it is known only for a cgroup, or a command with its children, once counting has ended"
		};
	if (kind != METRIC_DURATION_TIME)
		ns = kind == METRIC_USER_TIME ? place->usage->user_ns :
						place->usage->system_ns;
	return (
	    struct metric_value) { METRIC_EXACT, .value = (double)ns / 1e9 };
}

static double
correlation(void *metric_place, size_t a, size_t b)
{
	const struct metric_place *const place = metric_place;

	if (place->thread)
		return NAN;
	return counting_correlation(place->counting, place->interval,
	    place->inputs[a], place->inputs[b]);
}

static int
evaluate(struct metric_place *place, const struct bound_formula *formula,
    struct metric_value *result)
{
	const struct metric *const metric = &formula->metric;
	struct metric_value values[METRIC_INPUTS_MAX];

	for (size_t i = 0; i < metric->ninputs; i++) {
		place->inputs[i] = find_count(place, formula->events[i]);
		if (metric->inputs[i].kind != METRIC_EVENT)
			values[i] =
			    value_of_time(place, metric->inputs[i].kind);
		else if (place->inputs[i] != NULL)
			values[i] = value_of_count(place->inputs[i]);
		else
			values[i] = (struct metric_value) { METRIC_NOT_COUNTED,
				.reason = "it was not counted here" };
	}
	return metric_evaluate(metric, values, correlation, place, result);
}

static void
describe(struct metric_result *r, const struct metric_place *place)
{
	const struct metric *const metric = &r->plan->value.metric;
	const char *const input =
	    r->v.culprit != SIZE_MAX ? metric->inputs[r->v.culprit].spec : NULL;
	const bool names_input =
	    input != NULL && strstr(r->v.reason, input) == NULL;
	unsigned scopes = 0;

	if (r->v.reason != NULL)
		(void)snprintf(r->reason, sizeof(r->reason), "%s%s%s",
		    names_input ? input : "", names_input ? ": " : "",
		    r->v.reason);
	r->v.reason = NULL;
	for (size_t i = 0; metric_has_value(&r->v) && i < metric->ninputs; i++)
		if (place->inputs[i] != NULL)
			scopes |= 1U << place->inputs[i]->info.scope;
	r->mixed_scopes = (scopes & (scopes - 1)) != 0;
	if (scopes & 1U << PMC_SCOPE_USER)
		r->scope = PMC_SCOPE_USER;
	else if (scopes & 1U << PMC_SCOPE_KERNEL)
		r->scope = PMC_SCOPE_KERNEL;
}

static int
fill_result(struct metric_result *r, struct metric_place *place)
{
	const double scale = r->plan->row->scale;
	struct metric_value verdict;

	if (evaluate(place, &r->plan->value, &r->v) < 0)
		return -1;
	describe(r, place);
	r->v.value *= scale;
	r->v.low *= scale;
	r->v.high *= scale;
	if (r->plan->threshold.metric.count == 0 || !metric_has_value(&r->v))
		return 0;
	if (evaluate(place, &r->plan->threshold, &verdict) < 0)
		return -1;
	if (metric_has_value(&verdict))
		r->flag = verdict.value != 0 ? FLAG_RAISED : FLAG_CLEAR;
	return 0;
}

/* Where a table gives no verdict, any loss of slots may be the bottleneck. */
static bool
is_suspect(const struct metric_result *r)
{
	const struct metric_row *const row = r->plan->row;

	if (r->flag != FLAG_UNKNOWN)
		return r->flag == FLAG_RAISED;
	return r->v.value > 0 && !row->rise_is_good &&
	    strcmp(row->name, "smt_contention") != 0;
}

static bool
are_siblings(const struct planned_metric *a, const struct planned_metric *b)
{
	return a->in_tree && b->in_tree && a->parent == b->parent &&
	    a->row->origin == b->row->origin &&
	    strcmp(a->row->pmu != NULL ? a->row->pmu : "",
		b->row->pmu != NULL ? b->row->pmu : "") == 0;
}

/* Useful work is the bottleneck only if nothing else is suspect. */
static bool
outweighs(const struct metric_result *a, const struct metric_result *b)
{
	if (a->plan->row->rise_is_good != b->plan->row->rise_is_good)
		return b->plan->row->rise_is_good;
	return a->v.value > b->v.value || (a->v.value == b->v.value && a < b);
}

/* Parents come first, so each node can tell from its own whether it is next. */
static void
find_bottleneck(struct metric_result *results, const struct metric_plan *plan)
{
	struct metric_result *const end = results + plan->count;

	for (struct metric_result *r = results; r < end; r++) {
		struct metric_result *const parent = r->plan->parent != NULL ?
		    &results[r->plan->parent - plan->items] :
		    NULL;
		bool too_close = parent != NULL && parent->too_close;

		r->on_path = r->plan->in_tree && is_suspect(r) &&
		    (parent == NULL || parent->on_path);
		for (const struct metric_result *rival = results;
		     r->on_path && rival < end; rival++) {
			if (rival == r || !are_siblings(r->plan, rival->plan) ||
			    rival->plan->row->rise_is_good >
				r->plan->row->rise_is_good)
				continue;
			r->on_path = !is_suspect(rival) || outweighs(r, rival);
			too_close |= !metric_has_value(&rival->v) ||
			    (is_suspect(rival) && !(r->v.low > rival->v.high));
		}
		r->bottleneck = r->on_path;
		r->too_close = r->on_path && too_close;
		if (r->on_path && parent != NULL)
			parent->bottleneck = false;
	}
}

static int
add_place(struct metric_results *results, struct metric_place *place)
{
	const struct metric_plan *const plan =
	    place->counting->request->prepared.metrics;
	struct metric_result *first;

	if (!ARRAY_RESERVE(results->items, results->capacity,
		results->count + plan->count))
		return failure_no_memory();
	first = results->items + results->count;
	for (size_t i = 0; i < plan->count; i++) {
		first[i] = (struct metric_result) { .plan = &plan->items[i],
			.cgroup = place->cgroup,
			.pid = place->counts->pid,
			.tid = place->counts->tid };
		memcpy(first[i].thread, place->counts->thread,
		    sizeof(first[i].thread));
		if (fill_result(&first[i], place) < 0)
			return -1;
	}
	find_bottleneck(first, plan);
	results->count += plan->count;
	return 0;
}

/* The kernel's account of the place, if it covers what the events do. */
static const struct cpu_usage *
usage_of(const struct accounting *accounting, const struct count *first,
    size_t cgroup)
{
	if (accounting == NULL || accounting->measuring)
		return NULL;
	if (first->cgroup != NULL)
		return cgroup < accounting->ncgroups ?
		    &accounting->cgroups[cgroup].used :
		    NULL;
	return first->request->flags & PMC_EVENT_DESCENDANTS ?
	    &accounting->used :
	    NULL;
}

/* The first event has one sum in each place. */
static int
add_sums(struct metric_results *results, const struct counting *counting,
    bool interval, const struct accounting *accounting, uint64_t elapsed_ns)
{
	const struct count_list *const sums = &results->sums;
	size_t places = 0;

	results->count = 0;
	if (counting->request->prepared.metrics == NULL)
		return 0;
	if (count_list_sum(interval ? &counting->intervals : &counting->totals,
		&results->sums) < 0)
		return -1;
	for (size_t i = 0; i < sums->count; i++) {
		struct metric_place place = { .counting = counting,
			.counts = sums->items,
			.end = sums->items + sums->count,
			.cgroup = sums->items[i].cgroup,
			.interval = interval,
			.elapsed_ns = elapsed_ns };

		if (sums->items[i].request != sums->items[0].request)
			continue;
		place.usage = usage_of(accounting, &sums->items[i], places++);
		if (add_place(results, &place) < 0)
			return -1;
	}
	return 0;
}

int
metrics_of_totals(struct metric_results *results,
    const struct counting *counting, const struct accounting *accounting,
    uint64_t elapsed_ns)
{
	return add_sums(results, counting, false, accounting, elapsed_ns);
}

int
metrics_of_intervals(struct metric_results *results,
    const struct counting *counting, uint64_t elapsed_ns)
{
	return add_sums(results, counting, true, NULL, elapsed_ns);
}

int
metrics_of_threads(struct metric_results *results,
    const struct counting *counting, uint64_t elapsed_ns)
{
	const struct count_list *const threads = &counting->threads;

	results->count = 0;
	if (counting->request->prepared.metrics == NULL)
		return 0;
	for (size_t at = 0, end; at < threads->count; at = end) {
		const struct count *const c = &threads->items[at];

		for (end = at + 1; end < threads->count &&
		     threads->items[end].tid == c->tid &&
		     threads->items[end].life == c->life;)
			end++;
		if (add_place(results,
			&(struct metric_place) { .counting = counting,
			    .counts = c,
			    .end = threads->items + end,
			    .thread = true,
			    .elapsed_ns = elapsed_ns }) < 0)
			return -1;
	}
	return 0;
}

void
metric_results_free(struct metric_results *results)
{
	free(results->items);
	count_list_free(&results->sums);
	*results = (struct metric_results) { 0 };
}
