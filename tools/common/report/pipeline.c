#include "common/report/pipeline.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/format/dump.h"
#include "analysis/trace/trace.h"
#include "analysis/util/failure.h"
#include "common/report/read_log.h"
#include "common/report/top_mode.h"

enum { DEFAULT_DEPTH = 16 };

static struct builder_options
builder_options(const struct analyse_options *o)
{
	const bool has_lines =
	    o->calltree != NULL || o->chains != NULL || o->pprof != NULL;

	return (struct builder_options) {
		.machine = { .root = o->root,
		    .kernel_dir = o->kernel_dir,
		    .inlines = o->inlines,
		    .lines = o->lines || has_lines },
		.filter = { .process = o->process,
		    .thread = o->thread,
		    .event = o->event,
		    .cpus = o->cpus,
		    .from_ns = o->from_ns,
		    .to_ns = o->to_ns },
		.keep_order = o->leaves != NULL || o->chains != NULL,
	};
}

static struct report_options
report_options(const struct analyse_options *o)
{
	struct report_options options = {
		.depth = o->depth != 0 ? o->depth : DEFAULT_DEPTH,
		.lines = o->lines,
		.gmon_wide = o->gmon_wide,
	};

	if (o->gmon)
		options.gmon_dir = o->gmon_dir != NULL ? o->gmon_dir : ".";
	if (o->addresses || o->offsets)
		options.leaf = o->offsets ? LEAF_OFFSET : LEAF_ADDRESS;
	return options;
}

static int
open_dump(struct analysis *a)
{
	a->dump = malloc(sizeof(*a->dump));
	if (a->dump == NULL)
		return failure_no_memory();
	writer_start(a->dump, a->options->output);
	return 0;
}

static int
read_baseline(struct analysis *a, struct builder_options options)
{
	struct reading reading = { .deliver = trace_decoder_record,
		.progress = &a->progress };
	int status;

	options.keep_order = false;
	a->baseline = builder_create(&options);
	if (a->baseline == NULL)
		return -1;
	reading.arg =
	    trace_decoder_create(&options.machine, builder_add, a->baseline);
	if (reading.arg == NULL)
		return -1;
	status = reading_run(&reading, a->options->baseline);
	if (status == 0)
		status = trace_decoder_finish(reading.arg);
	trace_decoder_free(reading.arg);
	return status;
}

static int
add_decoded(void *analysis, const struct pmc_record *record)
{
	const struct analysis *a = analysis;

	if (a->top != NULL && top_add(a->top, record) < 0)
		return -1;
	return a->builder != NULL ? builder_add(a->builder, record) : 0;
}

static int
open_stages(struct analysis *a)
{
	const struct analyse_options *o = a->options;
	const struct builder_options building = builder_options(o);
	const struct report_options reporting = report_options(o);

	if (o->baseline != NULL && o->flamegraph == NULL)
		return failure_set(FAILURE_USAGE,
		    "--baseline is for comparing flame graphs; add --flamegraph FILE");
	if (!analyse_wants_report(o))
		return open_dump(a);
	if (o->packets && o->top)
		return failure_set(FAILURE_USAGE,
		    "--packets and -T both need the output; use one at a time");
	if (o->packets && (a->packets = trace_dump_create(o->output)) == NULL)
		return -1;
	if (!o->top && !outputs_wanted(o))
		return 0;
	a->decoder = trace_decoder_create(&building.machine, add_decoded, a);
	if (a->decoder == NULL || outputs_open(&a->outputs, o) < 0 ||
	    (outputs_wanted(o) &&
		(a->builder = builder_create(&building)) == NULL) ||
	    (o->top && (a->top = top_create(o, &building, &reporting)) == NULL))
		return -1;
	return o->baseline != NULL ? read_baseline(a, building) : 0;
}

struct analysis *
analysis_open(const struct analyse_options *options)
{
	struct analysis *a = calloc(1, sizeof(*a));

	if (a == NULL) {
		(void)failure_no_memory();
		return NULL;
	}
	a->options = options;
	progress_init(&a->progress, options->verbosity > 0);
	if (open_stages(a) == 0)
		return a;
	analysis_free(a);
	return NULL;
}

static int
check_dump(const struct analysis *a)
{
	return ferror(a->dump->stream) != 0 ? output_flush(a->dump->stream) : 0;
}

int
analysis_dump(void *analysis, const struct pmclog_ev *event)
{
	struct analysis *a = analysis;

	dump_pmclog(a->dump, event);
	return check_dump(a);
}

int
analysis_add(void *analysis, const struct pmc_record *record)
{
	struct analysis *a = analysis;

	if (a->dump != NULL) {
		dump_record(a->dump, record, a->options->verbosity > 1);
		return check_dump(a);
	}
	if (a->packets != NULL && trace_dump_record(a->packets, record) < 0)
		return -1;
	return a->decoder != NULL ? trace_decoder_record(a->decoder, record) :
				    0;
}

int
analysis_drain(struct analysis *a)
{
	int status = 0;

	if (a->decoder != NULL) {
		if (a->top == NULL)
			progress_begin(&a->progress, "decoding");
		status = trace_decoder_finish(a->decoder);
		progress_end(&a->progress);
		trace_decoder_free(a->decoder);
		a->decoder = NULL;
	}
	return status;
}

int
analysis_fd(const struct analysis *a)
{
	return a->top != NULL ? top_fd(a->top) : -1;
}

int
analysis_service(struct analysis *a)
{
	if (a->dump != NULL && a->dump->used > 0)
		return output_flush(writer_flush(a->dump));
	return a->top != NULL ? top_service(a->top) : 0;
}

static int
prepare(struct analysis *a, struct builder *builder, struct report *report)
{
	const struct report_options options = report_options(a->options);
	const struct profile *profile;

	progress_begin(&a->progress, "finding names");
	profile = builder_profile(builder);
	progress_end(&a->progress);
	if (profile != NULL)
		return report_prepare(report, profile, &options);
	(void)failure_no_memory();
	return -1;
}

static void
warn_of_gaps(const struct profile_quality *quality)
{
	if (quality->lost != 0)
		warning("at least %" PRIu64 " samples or other records were "
			"lost; sample less often",
		    quality->lost);
	if (quality->samples == 0 && quality->filtered != 0)
		warning("the filters left none of the %" PRIu64 " samples",
		    quality->filtered);
	else if (quality->samples == 0)
		warning("there are no samples to report");
}

static int
write_reports(struct analysis *a)
{
	struct report report = { 0 }, baseline = { 0 };
	int status = 0;

	if (prepare(a, a->builder, &report) < 0)
		return -1;
	if (a->baseline != NULL) {
		status = prepare(a, a->baseline, &baseline);
		report.baseline = &baseline;
	}
	if (status == 0)
		status = outputs_write(&a->outputs, &report, &a->progress);
	if (status == 0 && a->options->verbosity > 0)
		warn_of_gaps(&report.profile->quality);
	report_free(&baseline);
	report_free(&report);
	return status;
}

int
analysis_finish(struct analysis *a)
{
	if (a->dump != NULL)
		return output_flush(writer_flush(a->dump));
	if ((a->packets != NULL && trace_dump_finish(a->packets) < 0) ||
	    analysis_drain(a) < 0 || (a->top != NULL && top_finish(a->top) < 0))
		return -1;
	return a->builder != NULL ? write_reports(a) : 0;
}

void
analysis_free(struct analysis *a)
{
	if (a == NULL)
		return;
	/* What came before damage in a log is still worth reading. */
	if (a->dump != NULL && a->dump->used > 0)
		(void)fflush(writer_flush(a->dump));
	free(a->dump);
	if (a->packets != NULL)
		trace_dump_free(a->packets);
	if (a->decoder != NULL)
		trace_decoder_free(a->decoder);
	top_free(a->top);
	if (a->builder != NULL)
		builder_free(a->builder);
	if (a->baseline != NULL)
		builder_free(a->baseline);
	outputs_close(&a->outputs);
	free(a);
}
