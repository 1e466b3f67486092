#include "common/report/scan_logs.h"

#include "analysis/trace/trace.h"
#include "analysis/util/failure.h"
#include "analysis/view/quality.h"
#include "common/output/terminal.h"
#include "common/report/pipeline.h"
#include "common/report/read_log.h"

struct scanner {
	const struct report_request *request;
	const struct log_scan *scan;
	struct builder_options options;
	struct builder *builder;
	struct progress progress;
};

static int
add_record(void *scanner, const struct pmc_record *record)
{
	const struct scanner *s = scanner;

	if (builder_add(s->builder, record) < 0)
		return -1;
	if (record->type == PMC_RECORD_SAMPLE || s->scan->each_record == NULL)
		return 0;
	return s->scan->each_record(s->scan->arg, s->builder, record);
}

static int
read_input(struct scanner *s, const char *name)
{
	struct log_reader reader = { .deliver = trace_decoder_record,
		.progress = &s->progress };
	int status;

	if (s->scan->begin_input != NULL &&
	    s->scan->begin_input(s->scan->arg, name) < 0)
		return -1;
	reader.arg = trace_decoder_create(&s->options.machine, add_record, s);
	if (reader.arg == NULL)
		return -1;
	status = read_log(&reader, name);
	if (status == 0)
		status = trace_decoder_finish(reader.arg);
	trace_decoder_free(reader.arg);
	return status;
}

static int
finish(struct scanner *s, bool damaged)
{
	const struct report_options options = { .lines = s->request->lines };
	const struct profile *profile;
	struct report report;
	int status;

	progress_begin(&s->progress, "finding names");
	profile = builder_profile(s->builder);
	progress_end(&s->progress);
	if (profile == NULL || (damaged && profile->quality.samples == 0) ||
	    report_prepare(&report, profile, &options) < 0)
		return -1;
	status = s->scan->finish(s->scan->arg, &report);
	if (status == 0 && s->request->verbosity > 0)
		pipeline_warn_of_gaps(&profile->quality);
	report_free(&report);
	return status;
}

int
scan_logs(const struct report_request *request, const struct log_scan *scan)
{
	struct scanner s = { request, scan,
		.options = pipeline_builder_options(request) };
	int status = 0;

	s.options.leaves_only = true;
	s.options.each_sample = scan->each_sample;
	s.options.arg = scan->arg;
	if ((s.builder = builder_create(&s.options)) == NULL)
		return -1;
	progress_init(&s.progress, request->verbosity > 0);
	for (size_t i = 0; status == 0 && i < request->nlogs; i++)
		status = read_input(&s, request->logs[i]);
	if (status == 0) {
		status = finish(&s, false);
	} else if (scan->keeps_partial && failure_kind() == FAILURE_BAD_INPUT) {
		const struct failure damage = *failure_last();

		(void)finish(&s, true);
		(void)failure_restore(&damage);
	}
	builder_free(s.builder);
	return status;
}

int
scan_print_quality(const struct report *report, bool json, struct writer *out)
{
	FILE *stream;

	if (json)
		quality_put_json(report, out);
	stream = writer_flush(out);
	for (size_t i = 0; !json && i < report->notes.count; i++)
		terminal_put_wrapped(
		    stream, report->notes.lines[i], terminal_columns(stream));
	return output_flush(stream);
}
