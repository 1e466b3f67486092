#include "common/report/outputs.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/format/statistics.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "analysis/util/gzip.h"
#include "analysis/util/overwrite.h"

static bool
is_stream(const char *name)
{
	return strcmp(name, "-") == 0;
}

static int
check_directory(const char *path)
{
	struct stat st;

	if (stat(path, &st) != 0 || !S_ISDIR(st.st_mode))
		return failure_set(FAILURE_USAGE,
		    "\"%s\" is not a directory; give %s one that exists", path,
		    front_end->gmon_dir);
	if (access(path, W_OK | X_OK) != 0)
		return failure_set(FAILURE_SYSTEM,
		    "cannot write gmon files in \"%s\": %s; choose another "
		    "directory with %s",
		    path, strerror(errno), front_end->gmon_dir);
	return 0;
}

static int
check_output(
    const struct report_output *output, struct outfile *file, FILE *stream)
{
	if (output->path[0] == '\0')
		return failure_set(FAILURE_USAGE,
		    "%s has an empty file name; give one, or -",
		    output->option);
	if (is_stream(output->path)) {
		if (output->format->binary && isatty(fileno(stream)))
			return failure_set(FAILURE_USAGE,
			    "%s would write binary data to the terminal; "
			    "name a file",
			    output->option);
		return 0;
	}
	if (outfile_open(file, output->path) < 0)
		return -1;
	/* A run that is killed must leave no temporary file behind. */
	if (file->temporary != NULL)
		outfile_discard(file);
	return 0;
}

/* The gmon format writes the files along with their map. */
static int
add_gmon_files(struct report_request *request)
{
	const struct report_format *gmon = report_format_named("gmon");

	if (check_directory(
		request->gmon_dir != NULL ? request->gmon_dir : ".") < 0)
		return -1;
	if (report_request_path(request, gmon) != NULL)
		return 0;
	return report_request_add_output(request, gmon,
	    request->verbosity > 1 ? "-" : "/dev/null", front_end->gmon);
}

int
outputs_open(struct outputs *outputs, const struct report_request *request)
{
	struct report_request *own = &outputs->request;

	*outputs = (struct outputs) { .request = *request };
	if (own->gmon && add_gmon_files(own) < 0)
		return -1;
	for (size_t i = 0; i < own->noutputs; i++)
		if (check_output(
			&own->outputs[i], &outputs->held[i], own->stream) < 0)
			return -1;
	return 0;
}

int
output_flush(FILE *stream)
{
	if (fflush(stream) == 0 && ferror(stream) == 0)
		return 0;
	return failure_set(
	    FAILURE_SYSTEM, "cannot write the output: %s", strerror(errno));
}

static bool
is_compressed(const struct report_output *output)
{
	const char *suffix = strrchr(output->path, '.');

	return output->format->gzip ||
	    (output->format->gzip_by_name && suffix != NULL &&
		strcmp(suffix, ".gz") == 0);
}

static int
write_output(const struct report_output *output, struct outfile *file,
    FILE *stream, const struct report *report)
{
	const struct report_format *format = output->format;
	const bool to_file = !is_stream(output->path);
	struct writer out;
	FILE *target;
	int status;

	if (to_file && file->stream == NULL &&
	    (overwrite_check(output->option, output->path) < 0 ||
		outfile_open(file, output->path) < 0))
		return -1;
	target = to_file ? file->stream : stream;
	if (is_compressed(output) && (target = gzip_open(target)) == NULL)
		return failure_no_memory();
	writer_start(&out, target);
	status = report_format_writer(format, output->path)(report, &out);
	if (to_file && format->note_prefix != NULL)
		report_put_notes(report, &out, format->note_prefix);
	(void)writer_flush(&out);
	if (is_compressed(output))
		(void)fclose(target);
	if (status < 0)
		return -1;
	return to_file ? outfile_commit(file) : output_flush(stream);
}

/* Statistics stay out of a stream that a program will parse. */
static FILE *
statistics_stream(const struct report_request *request)
{
	if (!front_end->conversion_statistics)
		return stderr;
	for (size_t i = 0; i < request->noutputs; i++) {
		const struct report_output *output = &request->outputs[i];

		if (!output->format->prose &&
		    (is_stream(output->path) ||
			strcmp(output->path, "/dev/stdout") == 0))
			return stderr;
	}
	return request->stream;
}

static int
write_statistics(
    const struct report_request *request, const struct report *report)
{
	struct writer out;

	writer_start(&out, statistics_stream(request));
	if (front_end->conversion_statistics)
		statistics_write(report, &out, request->verbosity > 1);
	else
		report_put_notes(report, &out, " ");
	for (size_t i = request->noutputs; i-- > 0;)
		if (request->outputs[i].format->explain != NULL)
			request->outputs[i].format->explain(report, &out);
	return output_flush(writer_flush(&out));
}

/* Whether an output on the stream has the report's notes in it. */
static bool
shows_notes(const struct report_request *request)
{
	for (size_t i = 0; i < request->noutputs; i++)
		if (request->outputs[i].format->shows_notes &&
		    is_stream(request->outputs[i].path))
			return true;
	return false;
}

static void
warn_of_hints(const struct notes *notes)
{
	for (size_t i = notes->count - notes->nhints; i < notes->count; i++)
		warning("%s", notes->lines[i]);
}

int
outputs_write(struct outputs *outputs, const struct report *report,
    struct progress *progress)
{
	const struct report_request *request = &outputs->request;
	int status = 0;

	for (size_t i = 0; i < request->noutputs; i++) {
		const struct report_output *output = &request->outputs[i];
		struct outfile *file = &outputs->held[i];

		/* A stream or a device may lead to the terminal. */
		if (!is_stream(output->path) && file->stream == NULL)
			progress_begin(progress, "writing");
		if (write_output(output, file, request->stream, report) < 0)
			status = -1;
		progress_end(progress);
	}
	if (status < 0 || shows_notes(request))
		return status;
	if (request->verbosity > 0)
		return write_statistics(request, report);
	warn_of_hints(&report->notes);
	return 0;
}

void
outputs_close(struct outputs *outputs)
{
	for (size_t i = 0; i < nitems(outputs->held); i++)
		outfile_discard(&outputs->held[i]);
}
