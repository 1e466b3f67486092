/* The list of checks, their attempts, and the rows that show them. */
#include "common/verify/verify.h"

#include <inttypes.h>
#include <sysexits.h>

#include "analysis/util/failure.h"
#include "base/clock.h"
#include "common/output/fields.h"
#include "common/output/grid.h"
#include "common/output/message.h"
#include "common/verify/check_counts.h"
#include "common/verify/check_samples.h"
#include "common/verify/check_user_reads.h"

enum { ATTEMPTS = 3 };

/* No attempt starts later, so that even a busy machine is done in ten seconds.
 */
#define TIME_LIMIT_NS (7 * NS_PER_SECOND)

static const struct check checks[] = {
	{ "count", "page-faults:u", check_count, WORKLOAD_FAULTS },
	{ "count", "task-clock", check_time, WORKLOAD_INSTRUCTIONS },
	{ "count", "instructions:u", check_count, WORKLOAD_INSTRUCTIONS },
	{ "count", "branches:u", check_count, WORKLOAD_BRANCHES },
	{ "group", "page-faults:u", check_group, WORKLOAD_FAULTS },
	{ "group", "instructions:u", check_group, WORKLOAD_INSTRUCTIONS },
	{ "group", "branches:u", check_group, WORKLOAD_BRANCHES },
	{ "library multiplex", "page-faults:u", check_library_mux,
	    WORKLOAD_FAULTS },
	{ "library multiplex", "instructions:u", check_library_mux,
	    WORKLOAD_INSTRUCTIONS },
	{ "kernel multiplex", "instructions:u", check_kernel_mux,
	    WORKLOAD_INSTRUCTIONS },
	{ "user-space read", "instructions:u", check_user_reads,
	    WORKLOAD_INSTRUCTIONS },
	{ "samples", "page-faults:u", check_sample_count, WORKLOAD_FAULTS },
	{ "samples", "cpu-clock:u", check_sample_rate, WORKLOAD_INSTRUCTIONS },
	{ "samples", "cpu-cycles:u", check_sample_rate, WORKLOAD_INSTRUCTIONS },
#define STACKS(event)                                                         \
	{ "dwarf stacks", event, check_dwarf_stacks, WORKLOAD_INSTRUCTIONS }, \
	{                                                                     \
		"fp stacks", event, check_fp_stacks, WORKLOAD_INSTRUCTIONS    \
	}
	STACKS("cpu-clock:u"),
	STACKS("cpu-cycles:u"),
	/* Not limited to user mode, which AMD's precise sampling refuses. */
	STACKS("cpu-cycles:p"),
	STACKS("cpu-cycles:pp"),
	STACKS("cpu-cycles:ppp"),
};

struct check_row {
	const struct check *check;
	struct check_result result;
};

struct verdict_counts {
	unsigned of[CHECK_MISMATCH + 1]; /* by verdict */
};

/* An outcome that a busy machine can cause stands only if it repeats. */
static void
run_check(
    const struct check *check, uint64_t deadline, struct check_result *result)
{
	for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
		*result = (struct check_result) { 0 };
		if (monotonic_ns() > deadline) {
			check_skip(result,
			    "the machine is too busy to get to it in time");
			return;
		}
		check->run(check, attempt, result);
		if (result->verdict == CHECK_OK || !result->may_be_noise)
			return;
	}
}

static void
put_row(struct fields *fields, const void *item)
{
	static const char *const verdicts[] = { [CHECK_NOT_CHECKED] =
						    "not-checked",
		[CHECK_OK] = "ok",
		[CHECK_MISMATCH] = "mismatch" };
	const struct check_row *row = item;
	const struct check_result *r = &row->result;
	const bool checked = r->verdict != CHECK_NOT_CHECKED;

	field_text(fields, "type", "check");
	field_text(fields, "check", row->check->name);
	field_text(fields, "event", row->check->event);
	field_u64(fields, "expected", or_null(checked), r->expected);
	field_u64(fields, "measured", or_null(checked), r->measured);
	field_u64(fields, "low", or_null(checked), r->low);
	field_u64(fields, "high", or_null(checked), r->high);
	field_text(fields, "verdict", verdicts[r->verdict]);
	field_text(fields, "reason", checked ? NULL : r->reason);
}

static void
put_counts(struct fields *fields, const void *item)
{
	const struct verdict_counts *counts = item;

	field_text(fields, "type", "verification");
	field_u64(fields, "ok", FIELD_SET, counts->of[CHECK_OK]);
	field_u64(fields, "mismatch", FIELD_SET, counts->of[CHECK_MISMATCH]);
	field_u64(
	    fields, "not_checked", FIELD_SET, counts->of[CHECK_NOT_CHECKED]);
}

static void
add_header(struct grid *grid)
{
	grid_add(grid, GRID_LEFT, "check");
	grid_add(grid, GRID_LEFT, "event");
	grid_add(grid, GRID_RIGHT, "expected");
	grid_add(grid, GRID_RIGHT, "measured");
	grid_add(grid, GRID_FREE, "verdict");
	grid_end_row(grid);
}

static void
add_row(struct grid *grid, const struct check_row *row)
{
	const struct check_result *r = &row->result;

	grid_add(grid, GRID_LEFT, "%s", row->check->name);
	grid_add(grid, GRID_LEFT, "%s", row->check->event);
	if (r->verdict == CHECK_NOT_CHECKED) {
		grid_add(grid, GRID_RIGHT, "-");
		grid_add(grid, GRID_RIGHT, "-");
		grid_add(grid, GRID_FREE, "not checked: %s", r->reason);
	} else {
		grid_add(grid, GRID_RIGHT, "%" PRIu64, r->expected);
		grid_add(grid, GRID_RIGHT, "%" PRIu64, r->measured);
	}
	if (r->verdict == CHECK_OK)
		grid_add(grid, GRID_FREE, "ok");
	if (r->verdict == CHECK_MISMATCH) {
		grid_add(grid, GRID_FREE,
		    "MISMATCH: not from %" PRIu64 " to %" PRIu64, r->low,
		    r->high);
		grid_colour(grid, COLOUR_RED);
	}
	grid_end_row(grid);
}

static int
print_table(FILE *out, const struct check_row *rows,
    const struct verdict_counts *counts)
{
	struct grid grid = { 0 };

	add_header(&grid);
	for (size_t i = 0; i < nitems(checks); i++)
		add_row(&grid, &rows[i]);
	(void)fputc('\n', out);
	if (grid_print(&grid, out) < 0)
		return -1;
	(void)fprintf(out, "\n%u ok, %u mismatched, %u not checked.\n",
	    counts->of[CHECK_OK], counts->of[CHECK_MISMATCH],
	    counts->of[CHECK_NOT_CHECKED]);
	return 0;
}

int
verify_machine(FILE *out, bool json)
{
	const uint64_t deadline = monotonic_ns() + TIME_LIMIT_NS;
	struct fields fields = { .out = out };
	struct check_row rows[nitems(checks)];
	struct verdict_counts counts = { 0 };

	for (size_t i = 0; i < nitems(checks); i++) {
		rows[i].check = &checks[i];
		run_check(&checks[i], deadline, &rows[i].result);
		counts.of[rows[i].result.verdict]++;
		if (json)
			fields_line(&fields, put_row, &rows[i]);
	}
	if (json)
		fields_line(&fields, put_counts, &counts);
	else if (print_table(out, rows, &counts) < 0)
		return -1;
	if (counts.of[CHECK_MISMATCH] > 0)
		return 1;
	return counts.of[CHECK_OK] > 0 ? 0 : EX_UNAVAILABLE;
}
