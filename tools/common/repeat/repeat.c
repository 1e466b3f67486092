#include "common/repeat/repeat.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "analysis/util/outfile.h"
#include "base/clock.h"
#include "base/io.h"
#include "common/count/notices.h"
#include "common/output/message.h"
#include "common/repeat/print.h"
#include "common/repeat/save.h"
#include "common/repeat/threshold.h"
#include "common/run/session.h"

#define PROGRESS_PERIOD_NS (100 * NS_PER_MS)

struct repeated_runs {
	const struct run_request *request;
	struct launcher launcher;
	struct output output;
	struct cgroups cgroups;
	struct command_list commands;
	struct results results;
	struct saved_result *saved; /* or NULL */
	struct outfile save;
	struct count_list sums;
	struct metric_results metrics;
	uint64_t gaps[GAP_CAUSES]; /* the largest in any run */
	off_t
	    input_offset; /* of standard input, or -1 if it cannot be sought */
	size_t done;      /* runs, warm-up included */
	int stop_signal;
	bool shows_progress;
	uint64_t began_at, shown_at;
};

static void
show_progress(struct repeated_runs *r, bool warming)
{
	const size_t total =
	    ((size_t)r->request->repeat.warmups + r->request->repeat.runs) *
	    (r->commands.count - r->commands.first);
	const uint64_t now = monotonic_ns();

	if (!r->shows_progress || now - r->shown_at < PROGRESS_PERIOD_NS)
		return;
	r->shown_at = now;
	(void)fprintf(stderr, "\r%s %zu of %zu",
	    warming ? "warm-up: run" : "run", r->done + 1, total);
	if (r->done > 0)
		(void)fprintf(stderr, ", about %.0f s left",
		    (double)(now - r->began_at) / 1e9 *
			(double)(total - r->done) / (double)r->done);
	(void)fputs("\033[K\r", stderr);
	(void)fflush(stderr);
}

static void
hide_progress(const struct repeated_runs *r)
{
	if (r->shows_progress)
		(void)fputs("\r\033[K", stderr);
}

/*
 * A child's peak includes what it held before its exec: our anonymous pages,
 * and some of the files that we have mapped. So it is our own size, rounded up
 * to whole MiB, and one more for the pages that only the child touches.
 */
static uint64_t
memory_floor(void)
{
	static const char key[] = "\nVmRSS:";
	char text[4096];
	const char *const at =
	    pmci_read_start("/proc/self/status", text, sizeof(text)) > 0 ?
	    strstr(text, key) :
	    NULL;
	const uint64_t kib =
	    at != NULL ? strtoull(at + strlen(key), NULL, 10) : 0;

	return (kib / 1024 + 2) << 20;
}

static struct run_usage
usage_of(struct repeated_runs *r, const struct accounting *accounting,
    uint64_t elapsed_ns)
{
	struct run_usage usage = { .elapsed_ns = elapsed_ns };

	if (!r->request->repeat.peak_memory)
		return usage;
	r->results.memory_floor =
	    max_u64(r->results.memory_floor, memory_floor());
	usage.peak_bytes = max_u64(accounting->peak_bytes, 1);
	if (accounting->outliving > 0)
		usage.peak_caveat = "the command left processes running";
	return usage;
}

static int
add_run(struct repeated_runs *r, const struct session_parts *parts,
    size_t command, uint64_t elapsed_ns)
{
	struct count_list *const totals = &parts->counting->totals;
	struct completeness completeness = { .request = r->request,
		.accounting = parts->accounting };
	const struct run_usage usage =
	    usage_of(r, parts->accounting, elapsed_ns);
	const bool first = r->results.events == NULL;
	int rc = 0;

	if (counting_read_totals(parts->counting) < 0 ||
	    completeness_check(&completeness, totals) < 0 ||
	    count_list_sum(totals, &r->sums) < 0 ||
	    metrics_of_totals(&r->metrics, parts->counting, parts->accounting,
		elapsed_ns) < 0 ||
	    results_add(&r->results, command, &r->sums, &r->metrics, &usage) <
		0 ||
	    (first && r->saved != NULL &&
		saved_result_apply(r->saved, &r->results) < 0))
		rc = -1;
	for (size_t i = 0; i < GAP_CAUSES; i++)
		r->gaps[i] = max_u64(r->gaps[i], completeness.gaps[i]);
	completeness_free(&completeness);
	return rc;
}

static int
take_counts(struct repeated_runs *r, const struct session_parts *parts,
    size_t command, const struct session_result *result, bool warming)
{
	if (r->done++ == 0) {
		hide_progress(r);
		notices_print(r->request, &r->output, &parts->counting->totals);
	}
	if (result->end.measured_ns == 0)
		return failure_set(FAILURE_USAGE,
		    "'%s' ended before %s had passed",
		    r->commands.items[command].line, front_end->delay);
	return warming ? 0 :
			 add_run(r, parts, command, result->end.measured_ns);
}

static int
run_once(struct repeated_runs *r, size_t command, bool warming)
{
	const struct repeated_command *repeated = &r->commands.items[command];
	struct targets none = { 0 };
	struct counting counting;
	struct accounting accounting = { 0 };
	const struct session_parts parts = { .request = r->request,
		.launcher = &r->launcher,
		.cgroups = &r->cgroups,
		.targets = &none,
		.counting = &counting,
		.accounting = &accounting,
		.command = repeated->argv };
	struct session_result result = { 0 };
	int rc = counting_open(&counting, r->request, &r->cgroups);

	show_progress(r, warming);
	if (r->input_offset >= 0)
		(void)lseek(STDIN_FILENO, r->input_offset, SEEK_SET);
	if (rc == 0)
		rc = session_run(&parts, &result);
	r->stop_signal = result.stop_signal;
	if (rc == 0 && r->stop_signal == 0 && result.status != 0)
		rc = failure_of_command(result.status,
		    "the command '%s' failed with status %d in %s %zu%s",
		    repeated->line, result.status,
		    warming ? "warm-up run" : "run",
		    (warming ?
			    r->done / (r->commands.count - r->commands.first) :
			    r->results.rounds) +
			1,
		    command_list_looks_unquoted(&r->commands) ?
			"; put each command, with its arguments, in quotes" :
			"");
	if (rc < 0 && failure_kind() == FAILURE_COMMAND &&
	    r->request->repeat.failure_status != 0) {
		struct failure failure = *failure_last();

		failure.command_status = r->request->repeat.failure_status;
		(void)failure_restore(&failure);
	}
	if (rc == 0 && r->stop_signal == 0)
		rc = take_counts(r, &parts, command, &result, warming);
	accounting_close(&accounting);
	counting_close(&counting);
	return rc;
}

/* Leaves the results with the alpha that their intervals are to have. */
static bool
may_stop_early(struct repeated_runs *r)
{
	const size_t most = r->request->repeat.runs;
	const double alpha = statistics_look_alpha(r->results.rounds, most);

	if (!r->request->repeat.stop_early || alpha == 0)
		return false;
	r->results.design.alpha = alpha;
	results_apply_floor(&r->results);
	if (r->results.rounds < most &&
	    threshold_verdict_is_sure(r->request, &r->results))
		return true;
	r->results.design.alpha = statistics_look_alpha(most, most);
	return false;
}

static int
run_rounds(struct repeated_runs *r)
{
	const size_t warmups = r->request->repeat.warmups;

	r->began_at = monotonic_ns();
	for (size_t round = 0; round < warmups + r->request->repeat.runs;
	     round++) {
		command_list_shuffle(&r->commands);
		for (size_t i = r->commands.first; i < r->commands.count; i++) {
			if (run_once(r, r->commands.order[i], round < warmups) <
			    0)
				return -1;
			if (r->stop_signal != 0)
				return 0;
		}
		r->results.rounds += round >= warmups;
		if (may_stop_early(r))
			break;
	}
	return 0;
}

static int
report(struct repeated_runs *r)
{
	const int interrupted = STATUS_SIGNAL + r->stop_signal;

	if (r->results.rounds < min_u64(r->commands.count, 2))
		return failure_of_command(
		    interrupted, "interrupted before there were results");
	results_trim(&r->results);
	results_apply_floor(&r->results);
	if (r->saved != NULL)
		saved_result_warn(r->saved, &r->commands);
	if (output_begin(&r->output) < 0 ||
	    results_print(
		r->output.stream, r->request, &r->commands, &r->results) < 0)
		return -1;
	notices_print_gaps(r->request,
	    &(struct fields) { .out = r->output.stream }, r->gaps, NULL);
	if (output_sync(&r->output) < 0)
		return -1;
	if (r->stop_signal != 0)
		return interrupted;
	if (r->results.rounds < r->request->repeat.runs &&
	    r->request->verbosity > 0)
		message_note(
		    "stopped after %zu of %u rounds, as the verdict is sure",
		    r->results.rounds, r->request->repeat.runs);
	if (r->save.stream != NULL) {
		struct outfile save = r->save;

		r->save.stream = NULL;
		save_results(save.stream, &r->commands, &r->results);
		if (outfile_commit(&save) < 0)
			return -1;
	}
	return threshold_check_results(r->request, &r->commands, &r->results);
}

static int
open_repeated_runs(struct repeated_runs *r)
{
	const struct run_request *request = r->request;

	if (threshold_check_names(request) < 0 ||
	    (request->repeat.saved != NULL &&
		(r->saved = saved_result_read(request->repeat.saved)) ==
		    NULL) ||
	    command_list_make(&r->commands, request,
		r->saved != NULL ? saved_result_command(r->saved) : NULL) < 0 ||
	    (request->repeat.save != NULL &&
		outfile_open(&r->save, request->repeat.save) < 0) ||
	    launcher_open(&r->launcher) < 0 ||
	    cgroups_find(&r->cgroups, &request->target.cgroups) < 0 ||
	    output_open(&r->output, request->output) < 0)
		return -1;
	r->results.ncommands = r->commands.count;
	r->results.design =
	    (struct test_design) { ALPHA_ONE_LOOK, r->saved == NULL };
	r->input_offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
	r->shows_progress =
	    request->verbosity > 0 && stream_is_terminal(stderr);
	if (request->repeat.compare && request->verbosity <= 1 &&
	    (r->launcher.stdout_fd = open("/dev/null", O_WRONLY | O_CLOEXEC)) <
		0)
		return failure_set(FAILURE_SYSTEM, "cannot open /dev/null");
	return 0;
}

int
repeat(const struct run_request *request)
{
	struct repeated_runs r = { .request = request };
	int status = open_repeated_runs(&r) < 0 ? -1 : run_rounds(&r);

	hide_progress(&r);
	if (status == 0)
		status = report(&r);
	if (r.launcher.stdout_fd > STDERR_FILENO)
		(void)close(r.launcher.stdout_fd);
	if (r.save.stream != NULL)
		outfile_discard(&r.save);
	saved_result_free(r.saved);
	count_list_free(&r.sums);
	metric_results_free(&r.metrics);
	results_free(&r.results);
	command_list_free(&r.commands);
	cgroups_free(&r.cgroups);
	output_close(&r.output);
	return status;
}
