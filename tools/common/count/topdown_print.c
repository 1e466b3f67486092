#include "common/count/topdown_print.h"

#include "analysis/util/text.h"
#include "common/count/json_csv.h"
#include "common/output/grid.h"

struct slots {
	enum count_status status;
	const char *reason;
	double shares[TOPDOWN_SHARES];
};

static bool
is_first_input(const struct run_request *request, const struct count *count)
{
	return count->request ==
	    &request->events.items[request->prepared.topdown_first];
}

static struct slots
compute(const struct run_request *request, const struct count_list *sums,
    const char *cgroup)
{
	struct pmc_reading readings[TOPDOWN_INPUTS_MAX] = { { 0 } };
	struct slots slots = { .status = COUNT_EXACT };

	for (size_t i = 0; i < sums->count; i++) {
		const struct count *count = &sums->items[i];
		const size_t index =
		    (size_t)(count->request - request->events.items);

		if (index < request->prepared.topdown_first ||
		    count->cgroup != cgroup)
			continue;
		readings[index - request->prepared.topdown_first] =
		    count->reading;
		if (count_status(count) > slots.status)
			slots = (struct slots) { .status = count_status(count),
				.reason = count_caveat(count) };
	}
	if (slots.status > COUNT_INCOMPLETE ||
	    !topdown_compute(
		&request->prepared.topdown_plan, readings, slots.shares))
		slots = (struct slots) { .status = COUNT_NOT_COUNTED,
			.reason = "one of its inputs was not counted" };
	return slots;
}

static int
print_slots(FILE *out, const char *cgroup, const struct slots *slots)
{
	struct grid grid = { 0 };

	(void)fputs(
	    cgroup != NULL ? "\nPipeline slots of " : "\nPipeline slots", out);
	text_put(out, cgroup != NULL ? cgroup : "", NULL);
	(void)fputs(":\n", out);
	for (enum topdown_share s = 0; s < TOPDOWN_SHARES; s++) {
		if (slots->status == COUNT_NOT_COUNTED)
			grid_add(&grid, GRID_RIGHT, "not counted");
		else
			grid_add(&grid, GRID_RIGHT, "%s%.1f%%",
			    slots->status != COUNT_EXACT ? "~" : "",
			    100 * slots->shares[s]);
		grid_add(&grid, GRID_LEFT, "%s", topdown_name(s));
		grid_end_row(&grid);
	}
	return grid_print(&grid, out);
}

int
topdown_print(
    FILE *out, const struct run_request *request, const struct count_list *sums)
{
	for (size_t i = 0; i < sums->count; i++) {
		const char *cgroup = sums->items[i].cgroup;
		struct slots slots;

		if (!is_first_input(request, &sums->items[i]))
			continue;
		slots = compute(request, sums, cgroup);
		if (print_slots(out, cgroup, &slots) < 0)
			return -1;
	}
	return 0;
}

void
topdown_print_fields(struct fields *fields, const struct run_request *request,
    const struct count_list *sums)
{
	for (size_t i = 0; i < sums->count; i++) {
		struct count count = sums->items[i];
		struct slots slots;

		if (!is_first_input(request, &count))
			continue;
		slots = compute(request, sums, count.cgroup);
		if (slots.status == COUNT_NOT_COUNTED)
			count.reading.status = PMC_STATUS_NOT_COUNTED;
		else if (slots.status != COUNT_EXACT)
			count.reading.status = PMC_STATUS_SCALED;
		if (slots.status == COUNT_INCOMPLETE)
			count.reading.flags |= PMC_READING_INCOMPLETE;
		count.reading.reason = slots.reason;
		for (enum topdown_share s = 0; s < TOPDOWN_SHARES; s++) {
			count.info.name = topdown_name(s);
			lines_print_share(fields, &count, slots.shares[s]);
		}
	}
}
