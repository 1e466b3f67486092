#include "common/request/check_files.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "analysis/util/endpoint.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "analysis/util/overwrite.h"
#include "base/table.h"

struct output_file {
	const char *option;
	const char *path;                   /* or NULL */
	const struct report_format *format; /* if it is a report */
	bool is_log;
	bool is_stream; /* it gets the counts, and the reports named "-" */
};

static bool
is_dash(const char *name)
{
	return name != NULL && strcmp(name, "-") == 0;
}

static bool
rotates(const struct record_request *record)
{
	return record->rotate_ns != 0 || record->rotate_bytes != 0;
}

static int
check_rotation(const struct record_request *record)
{
	struct stat st;

	if (!rotates(record) ||
	    (!is_dash(record->log) && !endpoint_is_network(record->log) &&
		(stat(record->log, &st) != 0 || S_ISREG(st.st_mode))))
		return 0;
	return failure_set(FAILURE_USAGE,
	    "only files can be rotated, and \"%s\" is none; give %s a name such "
	    "as run.pmc.zst",
	    record->log, front_end->log);
}

static bool
has_suffix(const char *path, const char *suffix)
{
	const char *dot = strrchr(path, '.');

	return dot != NULL && suffix != NULL && strcasecmp(dot, suffix) == 0;
}

/* Leaves `remedy' alone unless the name promises another report format. */
static void
suggest_report(const struct run_request *request,
    const struct output_file *file, char *remedy, size_t size)
{
	for (size_t i = 0; report_formats[i] != NULL; i++) {
		const struct report_format *format = report_formats[i];

		if (format == file->format ||
		    (file->is_stream &&
			report_request_path(&request->report, format) != NULL))
			continue;
		for (size_t e = 0; e < FORMAT_EXTENSIONS_MAX; e++)
			if (has_suffix(
				file->path, format->extensions[e].suffix))
				(void)snprintf(remedy, size, "for %s, use %s%s",
				    format->extensions[e].content,
				    front_end->format_prefix, format->name);
	}
}

/* Of a name whose extension promises a format that its option does not write.
 */
static void
warn_of_extension(
    const struct run_request *request, const struct output_file *file)
{
	const enum count_format counts =
	    file->is_stream ? request->count.format : COUNTS_TABLE;
	const bool html = file->format != NULL &&
	    has_suffix(".html", file->format->extensions[0].suffix);
	char remedy[256] = "";

	if (file->format != NULL &&
	    (report_format_has_extension(file->format, file->path) ||
		(file->format->json && has_suffix(file->path, ".json"))))
		return;
	if (has_suffix(file->path, ".png") || has_suffix(file->path, ".pdf"))
		(void)snprintf(remedy, sizeof(remedy),
		    "for a picture, use %s FILE.svg", front_end->flamegraph);
	else if (has_suffix(file->path, ".json") && counts != COUNTS_JSON)
		(void)snprintf(
		    remedy, sizeof(remedy), "%s", front_end->for_json);
	else if (has_suffix(file->path, ".csv") && counts != COUNTS_CSV)
		(void)snprintf(remedy, sizeof(remedy),
		    "for counts as CSV, use %s %s FILE", front_end->csv,
		    front_end->output);
	else
		suggest_report(request, file, remedy, sizeof(remedy));
	if (remedy[0] != '\0')
		warning("%s writes %s to \"%s\", whatever its name; %s",
		    file->option, html ? "HTML" : "its own format", file->path,
		    remedy);
}

/* Overlapping patterns of the shell can name a file twice. */
static void
warn_of_repeated_input(const struct run_request *request)
{
	struct table seen = { 0 };
	struct stat st;

	for (size_t i = 0; i < request->logs.count; i++) {
		const char *name = request->logs.items[i];
		uint64_t key;

		if (stat(name, &st) != 0 || !S_ISREG(st.st_mode))
			continue;
		key = hash_mix(st.st_dev, st.st_ino);
		if (table_get(&seen, key) != TABLE_NONE) {
			warning(
			    "\"%s\" is given more than once, and its samples count each time; name each recording once",
			    name);
			break;
		}
		if (!table_add(&seen, key, 0))
			break;
	}
	table_free(&seen);
}

static int
declare_inputs(const struct run_request *request)
{
	warn_of_repeated_input(request);
	for (size_t i = 0; i < request->logs.count; i++)
		if (overwrite_declare(front_end->input, request->logs.items[i],
			FILE_INPUT) < 0)
			return -1;
	if (overwrite_declare(
		front_end->baseline, request->report.baseline, FILE_INPUT) < 0)
		return -1;
	return overwrite_declare("standard input", "-", FILE_INPUT);
}

static int
declare_output(
    const struct run_request *request, const struct output_file *file)
{
	const char *log = request->record.log;

	/* These names are not those of the files that get written. */
	if (file->path == NULL ||
	    (file->is_log &&
		(rotates(&request->record) || endpoint_is_network(log))) ||
	    (file->format != NULL && is_dash(file->path) &&
		(request->output != NULL || is_dash(log))))
		return 0;
	if (overwrite_declare(file->option, file->path,
		file->is_log ? FILE_LOG : FILE_OUTPUT) < 0)
		return -1;
	warn_of_extension(request, file);
	return 0;
}

int
request_check_files(const struct run_request *request)
{
	const struct output_file files[] = {
		{ front_end->log, request->record.log, .is_log = true },
		{ front_end->output, request->output, .is_stream = true },
		{ .option = front_end->prometheus,
		    .path = request->count.prometheus },
	};

	if (declare_inputs(request) < 0 ||
	    check_rotation(&request->record) < 0 ||
	    (request->logs.count > 0 && request->output == NULL &&
		overwrite_check("standard output", "-") < 0))
		return -1;
	for (size_t i = 0; i < nitems(files); i++)
		if (declare_output(request, &files[i]) < 0)
			return -1;
	for (size_t i = 0; i < request->report.noutputs; i++) {
		const struct report_output *report =
		    &request->report.outputs[i];
		const struct output_file file = { report->option, report->path,
			.format = report->format };

		if (declare_output(request, &file) < 0)
			return -1;
	}
	return 0;
}

int
request_check_output(const struct run_request *request)
{
	if (declare_inputs(request) < 0)
		return -1;
	return overwrite_declare(
	    front_end->output, request->output, FILE_OUTPUT);
}
