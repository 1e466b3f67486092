#include "common/repeat/repeat.h"

#include <fcntl.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "base/clock.h"
#include "common/count/notices.h"
#include "common/output/message.h"
#include "common/repeat/print.h"
#include "common/repeat/threshold.h"
#include "common/run/session.h"

#define PROGRESS_PERIOD_NS (100 * NS_PER_MS)

struct trials {
	const struct options *options;
	struct launcher launcher;
	struct output output;
	struct cgroups cgroups;
	struct lineup lineup;
	struct results results;
	struct count_list sums;
	uint64_t gaps[GAP_CAUSES]; /* the largest in any run */
	off_t
	    input_offset; /* of standard input, or -1 if it cannot be sought */
	size_t done;      /* runs, warm-up included */
	int stop_signal;
	bool shows_progress;
	uint64_t began_at, shown_at;
};

static void
show_progress(struct trials *t, bool warming)
{
	const size_t total =
	    ((size_t)t->options->warmups + t->options->runs) * t->lineup.count;
	const uint64_t now = monotonic_ns();

	if (!t->shows_progress || now - t->shown_at < PROGRESS_PERIOD_NS)
		return;
	t->shown_at = now;
	(void)fprintf(stderr, "\r%s %zu of %zu",
	    warming ? "warm-up: run" : "run", t->done + 1, total);
	if (t->done > 0)
		(void)fprintf(stderr, ", about %.0f s left",
		    (double)(now - t->began_at) / 1e9 *
			(double)(total - t->done) / (double)t->done);
	(void)fputs("\033[K\r", stderr);
	(void)fflush(stderr);
}

static void
hide_progress(const struct trials *t)
{
	if (t->shows_progress)
		(void)fputs("\r\033[K", stderr);
}

static int
add_run(struct trials *t, const struct session_parts *parts, size_t command,
    uint64_t elapsed_ns)
{
	struct count_list *const totals = &parts->counting->totals;
	struct completeness completeness = { .options = t->options,
		.accounting = parts->accounting };
	int rc = 0;

	if (counting_read_totals(parts->counting) < 0 ||
	    completeness_check(&completeness, totals) < 0 ||
	    count_list_sum(totals, &t->sums) < 0 ||
	    results_add(&t->results, command, &t->sums, elapsed_ns) < 0)
		rc = -1;
	for (size_t i = 0; i < GAP_CAUSES; i++)
		t->gaps[i] = max_u64(t->gaps[i], completeness.gaps[i]);
	completeness_free(&completeness);
	return rc;
}

static int
take_counts(struct trials *t, const struct session_parts *parts, size_t command,
    const struct session_result *result, bool warming)
{
	if (t->done++ == 0) {
		hide_progress(t);
		notices_say(t->options, &t->output, &parts->counting->totals);
	}
	if (result->end.measured_ns == 0)
		return failure_set(FAILURE_USAGE,
		    "'%s' ended before --delay had passed",
		    t->lineup.items[command].line);
	return warming ? 0 :
			 add_run(t, parts, command, result->end.measured_ns);
}

static int
run_once(struct trials *t, size_t command, bool warming)
{
	const struct contender *contender = &t->lineup.items[command];
	struct targets none = { 0 };
	struct counting counting;
	struct accounting accounting = { 0 };
	const struct session_parts parts = { .options = t->options,
		.launcher = &t->launcher,
		.cgroups = &t->cgroups,
		.targets = &none,
		.counting = &counting,
		.accounting = &accounting,
		.command = contender->argv };
	struct session_result result = { 0 };
	int rc = counting_open(&counting, t->options, &t->cgroups);

	show_progress(t, warming);
	if (t->input_offset >= 0)
		(void)lseek(STDIN_FILENO, t->input_offset, SEEK_SET);
	if (rc == 0)
		rc = session_run(&parts, &result);
	t->stop_signal = result.stop_signal;
	if (rc == 0 && t->stop_signal == 0 && result.status != 0)
		rc = failure_of_command(result.status,
		    "the command '%s' failed with status %d in %s %zu%s",
		    contender->line, result.status,
		    warming ? "warm-up run" : "run",
		    (warming ? t->done / t->lineup.count : t->results.rounds) +
			1,
		    lineup_looks_unquoted(&t->lineup) ?
			"; put each command, with its arguments, in quotes" :
			"");
	if (rc == 0 && t->stop_signal == 0)
		rc = take_counts(t, &parts, command, &result, warming);
	accounting_close(&accounting);
	counting_close(&counting);
	return rc;
}

static int
run_rounds(struct trials *t)
{
	const size_t warmups = t->options->warmups;

	t->began_at = monotonic_ns();
	for (size_t round = 0; round < warmups + t->options->runs; round++) {
		lineup_shuffle(&t->lineup);
		for (size_t i = 0; i < t->lineup.count; i++) {
			if (run_once(t, t->lineup.order[i], round < warmups) <
			    0)
				return -1;
			if (t->stop_signal != 0)
				return 0;
		}
		t->results.rounds += round >= warmups;
	}
	return 0;
}

static int
report(struct trials *t)
{
	const int interrupted = STATUS_SIGNAL + t->stop_signal;

	if (t->results.rounds < min_u64(t->lineup.count, 2))
		return failure_of_command(
		    interrupted, "interrupted before there were results");
	results_trim(&t->results);
	if (output_begin(&t->output) < 0 ||
	    findings_print(
		t->output.stream, t->options, &t->lineup, &t->results) < 0)
		return -1;
	notices_say_gaps(t->options,
	    &(struct fields) { .out = t->output.stream }, t->gaps, NULL);
	if (output_sync(&t->output) < 0)
		return -1;
	if (t->stop_signal != 0)
		return interrupted;
	return gate_judge(t->options, &t->lineup, &t->results);
}

static int
open_trials(struct trials *t)
{
	const struct options *o = t->options;

	if (gate_check_names(o) < 0 || lineup_make(&t->lineup, o) < 0 ||
	    launcher_open(&t->launcher) < 0 ||
	    cgroups_find(&t->cgroups, &o->cgroups) < 0 ||
	    output_open(&t->output, o->output) < 0)
		return -1;
	t->results.ncommands = t->lineup.count;
	t->input_offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
	t->shows_progress = o->verbosity > 0 && stream_is_terminal(stderr);
	if (o->action == ACTION_COMPARE && o->verbosity <= 1 &&
	    (t->launcher.stdout_fd = open("/dev/null", O_WRONLY | O_CLOEXEC)) <
		0)
		return failure_set(FAILURE_SYSTEM, "cannot open /dev/null");
	return 0;
}

int
repeat(const struct options *options)
{
	struct trials t = { .options = options };
	int status = open_trials(&t) < 0 ? -1 : run_rounds(&t);

	hide_progress(&t);
	if (status == 0)
		status = report(&t);
	if (t.launcher.stdout_fd > STDERR_FILENO)
		(void)close(t.launcher.stdout_fd);
	count_list_free(&t.sums);
	results_free(&t.results);
	lineup_free(&t.lineup);
	cgroups_free(&t.cgroups);
	output_close(&t.output);
	return status;
}
