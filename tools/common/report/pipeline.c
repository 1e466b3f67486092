#include "common/report/pipeline.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/format/dump.h"
#include "analysis/format/formats.h"
#include "analysis/trace/trace.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "common/report/read_log.h"
#include "common/report/top_mode.h"

enum { DEFAULT_DEPTH = 16 };

/* An extension's own writer shows no time, and nor does a comparison. */
static bool
output_needs_time(
    const struct report_request *request, const struct report_output *output)
{
	const struct report_format *format = output->format;

	return format->needs_time &&
	    report_format_writer(format, output->path) == format->write &&
	    (request->baseline == NULL ||
		(format->settings & FORMAT_USES_BASELINE) == 0);
}

struct builder_options
pipeline_builder_options(const struct report_request *request)
{
	struct builder_options options = {
		.machine = { .root = request->root,
		    .kernel_dir = request->kernel_dir,
		    .binary = request->binary,
		    .interpreter_frames = request->interpreter_frames,
		    .inlines = request->inlines,
		    .lines = request->lines },
		.filter = request->filter,
		.data_by = request->data_by,
		.keep_time = request->show != NULL && !request->shows_leaves,
		.leaves_only = request->shows_leaves,
		.tracks_only = request->show == NULL,
	};

	for (size_t i = 0; i < request->noutputs; i++) {
		options.machine.lines |=
		    request->outputs[i].format->needs_lines;
		options.keep_order |= request->outputs[i].format->needs_order;
		options.keep_branches |=
		    request->outputs[i].format->needs_branches;
		if (output_needs_time(request, &request->outputs[i])) {
			options.keep_time = true;
			options.tracks_only &=
			    request->outputs[i].format->reads_tracks;
		}
	}
	return options;
}

static struct report_options
report_options(const struct report_request *request)
{
	struct report_options options = {
		.depth = request->depth != 0 ? request->depth : DEFAULT_DEPTH,
		.lines = request->lines,
		.gmon_wide = request->gmon_wide,
		.no_args = request->no_args,
		.binary = request->optimized,
		.flat = request->flat,
		.code = request->code,
	};

	options.flat.quiet = request->verbosity == 0;
	if (request->gmon)
		options.gmon_dir =
		    request->gmon_dir != NULL ? request->gmon_dir : ".";
	if (request->addresses || request->offsets)
		options.leaf = request->offsets ? LEAF_OFFSET : LEAF_ADDRESS;
	return options;
}

/* Only a timeline can tell the CPU time of a range. */
static bool
has_range(const struct report_request *request)
{
	return request->filter.from_ns != 0 || request->filter.to_ns != 0;
}

static int
open_dump(struct pipeline *p)
{
	p->dump = malloc(sizeof(*p->dump));
	if (p->dump == NULL)
		return failure_no_memory();
	writer_start(p->dump, p->request->stream);
	return 0;
}

static int
read_baseline(struct pipeline *p, struct builder_options options)
{
	struct log_reader reader = { .deliver = trace_decoder_record,
		.progress = &p->progress };
	int status;

	options.keep_order = false;
	options.keep_time = has_range(p->request);
	p->baseline = builder_create(&options);
	if (p->baseline == NULL)
		return -1;
	reader.arg =
	    trace_decoder_create(&options.machine, builder_add, p->baseline);
	if (reader.arg == NULL)
		return -1;
	status = read_log(&reader, p->request->baseline);
	if (status == 0)
		status = trace_decoder_finish(reader.arg);
	trace_decoder_free(reader.arg);
	return status;
}

static int
add_decoded(void *pipeline, const struct pmc_record *record)
{
	const struct pipeline *p = pipeline;

	if (p->top != NULL && top_add(p->top, record) < 0)
		return -1;
	return p->builder != NULL ? builder_add(p->builder, record) : 0;
}

static int
open_stages(struct pipeline *p)
{
	const struct report_request *request = p->request;
	struct builder_options building = pipeline_builder_options(request);
	const struct report_options reporting = report_options(request);
	const bool has_outputs =
	    request->noutputs > 0 || request->gmon || request->show != NULL;

	if (request->baseline != NULL &&
	    !report_request_uses(request, FORMAT_USES_BASELINE))
		return failure_set(FAILURE_USAGE,
		    "%s is for comparing flame graphs; add %s FILE",
		    front_end->baseline, front_end->flamegraph);
	if (!report_request_has_report(request))
		return open_dump(p);
	if (request->packets && request->top)
		return failure_set(FAILURE_USAGE,
		    "%s and %s both need the output; use one at a time",
		    front_end->packets, front_end->top);
	if (request->packets &&
	    (p->packets = trace_dump_create(request->stream)) == NULL)
		return -1;
	if (!request->top && !has_outputs)
		return 0;
	building.keep_time |= has_range(request);
	p->decoder = trace_decoder_create(&building.machine, add_decoded, p);
	if (p->decoder == NULL || outputs_open(&p->outputs, request) < 0 ||
	    (has_outputs && (p->builder = builder_create(&building)) == NULL) ||
	    (request->top &&
		(p->top = top_create(request, &building, &reporting)) == NULL))
		return -1;
	return request->baseline != NULL ? read_baseline(p, building) : 0;
}

struct pipeline *
pipeline_open(const struct report_request *request)
{
	struct pipeline *p = calloc(1, sizeof(*p));

	if (p == NULL) {
		(void)failure_no_memory();
		return NULL;
	}
	p->request = request;
	progress_init(&p->progress, request->verbosity > 0);
	if (open_stages(p) == 0)
		return p;
	pipeline_free(p);
	return NULL;
}

static int
check_dump(const struct pipeline *p)
{
	return ferror(p->dump->stream) != 0 ? output_flush(p->dump->stream) : 0;
}

int
pipeline_dump(void *pipeline, const struct pmclog_ev *event)
{
	struct pipeline *p = pipeline;

	dump_pmclog(p->dump, event);
	return check_dump(p);
}

int
pipeline_add(void *pipeline, const struct pmc_record *record)
{
	struct pipeline *p = pipeline;

	if (p->dump != NULL) {
		dump_record(p->dump, record, p->request->verbosity > 1);
		return check_dump(p);
	}
	if (p->packets != NULL && trace_dump_record(p->packets, record) < 0)
		return -1;
	return p->decoder != NULL ? trace_decoder_record(p->decoder, record) :
				    0;
}

int
pipeline_drain(struct pipeline *p)
{
	int status = 0;

	if (p->decoder != NULL) {
		if (p->top == NULL)
			progress_begin(&p->progress, "decoding");
		status = trace_decoder_finish(p->decoder);
		progress_end(&p->progress);
		trace_decoder_free(p->decoder);
		p->decoder = NULL;
	}
	return status;
}

int
pipeline_fd(const struct pipeline *p)
{
	return p->top != NULL ? top_fd(p->top) : -1;
}

int
pipeline_service(struct pipeline *p)
{
	if (p->dump != NULL && p->dump->used > 0)
		return output_flush(writer_flush(p->dump));
	return p->top != NULL ? top_service(p->top) : 0;
}

static int
prepare(struct pipeline *p, struct builder *builder, struct report *report)
{
	const struct report_options options = report_options(p->request);
	const struct profile *profile;

	progress_begin(&p->progress, "finding names");
	profile = builder_profile(builder);
	progress_end(&p->progress);
	if (profile != NULL)
		return report_prepare(report, profile, &options);
	(void)failure_no_memory();
	return -1;
}

void
pipeline_warn_of_gaps(const struct profile_quality *quality)
{
	if (quality->lost != 0)
		warning(
		    "at least %" PRIu64 " samples or other records were "
		    "lost; sample less often, or record with %s fp, which copies no stacks",
		    quality->lost, front_end->unwind);
	if (quality->samples == 0 && quality->filtered != 0)
		warning("the filters left none of the %" PRIu64 " samples",
		    quality->filtered);
	else if (quality->samples == 0)
		warning("there are no samples to report");
}

static int
write_reports(struct pipeline *p)
{
	struct report report = { 0 }, baseline = { 0 };
	int status = 0;

	if (prepare(p, p->builder, &report) < 0)
		return -1;
	if (p->baseline != NULL) {
		status = prepare(p, p->baseline, &baseline);
		report.baseline = &baseline;
	}
	if (status == 0)
		status = outputs_write(&p->outputs, &report, &p->progress);
	if (status == 0 && p->request->verbosity > 0)
		pipeline_warn_of_gaps(&report.profile->quality);
	report_free(&baseline);
	report_free(&report);
	return status;
}

static int
show_timeline(struct pipeline *p)
{
	const struct report_request *request = p->request;
	struct report report = { 0 };
	int status;

	if (prepare(p, p->builder, &report) < 0)
		return -1;
	status = request->show(request->show_arg, &report, request->stream);
	report_free(&report);
	return status;
}

int
pipeline_finish(struct pipeline *p)
{
	if (p->dump != NULL)
		return output_flush(writer_flush(p->dump));
	if ((p->packets != NULL && trace_dump_finish(p->packets) < 0) ||
	    pipeline_drain(p) < 0 || (p->top != NULL && top_finish(p->top) < 0))
		return -1;
	if (p->request->show != NULL)
		return show_timeline(p);
	return p->builder != NULL ? write_reports(p) : 0;
}

void
pipeline_free(struct pipeline *p)
{
	if (p == NULL)
		return;
	/* What came before damage in a log is still worth reading. */
	if (p->dump != NULL && p->dump->used > 0)
		(void)fflush(writer_flush(p->dump));
	free(p->dump);
	if (p->packets != NULL)
		trace_dump_free(p->packets);
	if (p->decoder != NULL)
		trace_decoder_free(p->decoder);
	top_free(p->top);
	if (p->builder != NULL)
		builder_free(p->builder);
	if (p->baseline != NULL)
		builder_free(p->baseline);
	outputs_close(&p->outputs);
	free(p);
}
