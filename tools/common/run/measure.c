#include "common/run/measure.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "common/report/pipeline.h"
#include "common/run/session.h"

struct run {
	const struct run_request *request;
	struct launcher launcher;
	struct output output;
	struct cgroups cgroups;
	struct targets targets;
	struct counting counting;
	struct accounting accounting;
	struct display display;
	struct report_request report;
	struct pipeline *pipeline;
	struct recording_options record;
	struct recording_event *recorded;
	struct recording *recording;
};

static bool
is_dash(const char *name)
{
	return name != NULL && strcmp(name, "-") == 0;
}

/*
 * What goes to stdout is there to be piped, so the counts and the command stay
 * out of it. Lines for programs likewise get no statistics among them. A brief
 * report is for the user, and goes where counts would.
 */
static int
open_output(struct run *run)
{
	const struct run_request *request = run->request;
	const bool taken =
	    is_dash(request->record.log) || is_dash(request->count.prometheus);
	const bool streamed = report_request_writes_stream(&request->report) &&
	    !request->report.flat.brief;

	if (output_open(&run->output, request->output) < 0)
		return -1;
	run->report = request->report;
	if (!streamed && !request->report.top)
		run->report.stream = request_is_for_programs(request) ?
		    stderr :
		    run->output.stream;
	else
		run->report.stream = request->output == NULL && !taken ?
		    stdout :
		    run->output.stream;
	if (taken ||
	    ((streamed || request->report.flat.json) &&
		run->report.stream == stdout))
		run->launcher.stdout_fd = STDERR_FILENO;
	return 0;
}

static int
list_recorded(struct run *run)
{
	const struct event_list *events = &run->request->events;

	run->record.request = &run->request->record;
	run->record.quiet = run->request->verbosity == 0;
	if (!run->request->target.command_unmeasured)
		run->record.command = run->request->target.command;
	run->recorded = calloc(events->count, sizeof(*run->recorded));
	if (run->recorded == NULL)
		return failure_no_memory();
	run->record.accounting = &run->accounting;
	run->record.events = run->recorded;
	for (size_t i = 0; i < events->count; i++) {
		const struct event_request *event = &events->items[i];
		struct recording_event recorded = { .spec = event->spec,
			.opts = event_opts(event),
			.system = event->system,
			.all_cpus = event->all_cpus,
			.cpus = event->cpus };

		if (event->use == USE_COUNT)
			recorded.opts.flags |= PMC_EVENT_COUNT_ONLY;
		if (event_is_recorded(event))
			run->recorded[run->record.nevents++] = recorded;
	}
	return 0;
}

static int
open_recording(struct run *run)
{
	const struct run_request *request = run->request;

	if (list_recorded(run) < 0)
		return -1;
	if (run->record.nevents == 0)
		return 0;
	if (run->cgroups.count > 0)
		run->record.cgroup = run->cgroups.items[0].path;
	if (request->record.log == NULL ||
	    report_request_has_report(&request->report)) {
		if ((run->pipeline = pipeline_open(&run->report)) == NULL)
			return -1;
		run->record.observe = pipeline_add;
		run->record.observe_arg = run->pipeline;
	}
	run->recording = recording_open(&run->record);
	if (run->recording == NULL)
		return -1;
	run->launcher.environment = recording_environment(run->recording);
	return 0;
}

static int
open_run(struct run *run)
{
	const struct run_request *request = run->request;

	if (launcher_open(&run->launcher) < 0 ||
	    targets_find(&run->targets, &request->target.processes) < 0 ||
	    cgroups_find(&run->cgroups, &request->target.cgroups) < 0 ||
	    open_output(run) < 0 ||
	    counting_open(&run->counting, request, &run->cgroups) < 0 ||
	    display_open(&run->display, &run->counting, &run->accounting,
		&run->output) < 0)
		return -1;
	return open_recording(run);
}

static void
close_run(struct run *run)
{
	if (run->recording != NULL)
		recording_free(run->recording);
	pipeline_free(run->pipeline);
	free(run->recorded);
	display_close(&run->display);
	counting_close(&run->counting);
	accounting_close(&run->accounting);
	output_close(&run->output);
	cgroups_free(&run->cgroups);
	targets_free(&run->targets);
}

/* Keeps the first failure of several steps, each of which is still tried. */
static void
note(struct failure *first, int rc)
{
	if (rc < 0 && first->kind == FAILURE_NONE)
		*first = *failure_last();
}

static int
run_and_report(struct run *run)
{
	const struct session_parts parts = { .request = run->request,
		.launcher = &run->launcher,
		.cgroups = &run->cgroups,
		.targets = &run->targets,
		.counting = &run->counting,
		.accounting = &run->accounting,
		.output = &run->output,
		.display = &run->display,
		.recording = run->recording,
		.pipeline = run->pipeline,
		.command = run->request->target.command };
	struct failure first = { 0 };
	struct session_result result;

	note(&first, session_run(&parts, &result));
	if (!result.began)
		return -1;
	if (run->recording != NULL)
		note(&first, recording_finish(run->recording));
	if (run->pipeline != NULL)
		note(&first, pipeline_finish(run->pipeline));
	if (run->recording != NULL)
		display_add_recording(&run->display,
		    recording_missed(run->recording), run->pipeline != NULL);
	note(&first, display_end(&run->display, result.end));
	if (first.kind != FAILURE_NONE)
		return failure_restore(&first);
	if (result.end.measured_ns == 0)
		warning("the run ended before measuring began");
	return result.status;
}

int
measure(const struct run_request *request)
{
	struct run run = { .request = request };
	const int status = open_run(&run) < 0 ? -1 : run_and_report(&run);

	close_run(&run);
	return status;
}
