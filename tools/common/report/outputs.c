#include "common/report/outputs.h"

#include <errno.h>
#include <stddef.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/util/async_writer.h"
#include "analysis/util/failure.h"
#include "analysis/util/overwrite.h"

static bool
is_stream(const char *name)
{
	return strcmp(name, "-") == 0;
}

#define NAME(member) offsetof(struct analyse_options, member)

static const struct kind {
	const char *option;
	size_t name; /* where the options hold it */
	report_fn *write;
	bool prose; /* its readers pass over lines that they do not know */
} kinds[OUTPUT_KINDS] = {
	{ "-G", NAME(callgraph), report_callgraph, true },
	{ "-F", NAME(calltree), report_callgrind, false },
	{ "-m", NAME(leaves), report_leaves, false },
	{ "-a", NAME(chains), report_chains, false },
	{ "-M", NAME(gmon_map), report_gmon, true },
	{ "--folded", NAME(folded), report_folded, false },
	{ "--flamegraph", NAME(flamegraph), report_flame_html, false },
	{ "--pprof", NAME(pprof), report_pprof, false },
};

static const char *
name_of(const struct analyse_options *options, const struct kind *kind)
{
	const char *name;

	memcpy(&name, (const char *)options + kind->name, sizeof(name));
	if (name == NULL && kind->write == report_gmon && options->gmon)
		return options->verbosity > 1 ? "-" : "/dev/null";
	return name;
}

static report_fn *
writer_of(const struct kind *kind, const char *name)
{
	const char *extension = strrchr(name, '.');

	if (kind->write == report_flame_html && extension != NULL &&
	    strcasecmp(extension, ".svg") == 0)
		return report_flame_svg;
	return kind->write;
}

bool
outputs_wanted(const struct analyse_options *options)
{
	for (size_t i = 0; i < nitems(kinds); i++)
		if (name_of(options, &kinds[i]) != NULL)
			return true;
	return false;
}

static int
check_directory(const char *path)
{
	struct stat st;

	if (stat(path, &st) != 0 || !S_ISDIR(st.st_mode))
		return failure_set(FAILURE_USAGE,
		    "\"%s\" is not a directory; give -D one that exists", path);
	if (access(path, W_OK | X_OK) != 0)
		return failure_set(FAILURE_SYSTEM,
		    "cannot write gmon files in \"%s\": %s; choose another "
		    "directory with -D",
		    path, strerror(errno));
	return 0;
}

static int
check_output(struct outputs *outputs, size_t index, const char *name)
{
	const struct analyse_options *options = outputs->options;
	struct outfile *file = &outputs->held[index];

	if (name[0] == '\0')
		return failure_set(FAILURE_USAGE,
		    "%s has an empty file name; give one, or -",
		    kinds[index].option);
	if (is_stream(name)) {
		if (kinds[index].write == report_pprof &&
		    isatty(fileno(options->output)))
			return failure_set(FAILURE_USAGE,
			    "--pprof would write binary data to the terminal; "
			    "name a file");
		return 0;
	}
	if (outfile_open(file, name) < 0)
		return -1;
	/* A run that is killed must leave no temporary file behind. */
	if (file->temporary != NULL)
		outfile_discard(file);
	return 0;
}

int
outputs_open(struct outputs *outputs, const struct analyse_options *options)
{
	*outputs = (struct outputs) { .options = options };
	if (options->gmon &&
	    check_directory(
		options->gmon_dir != NULL ? options->gmon_dir : ".") < 0)
		return -1;
	for (size_t i = 0; i < nitems(kinds); i++) {
		const char *name = name_of(options, &kinds[i]);

		if (name != NULL && check_output(outputs, i, name) < 0)
			return -1;
	}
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

static int
write_output(struct outputs *outputs, size_t index, const char *name,
    const struct report *report)
{
	const struct kind *kind = &kinds[index];
	struct outfile *file = &outputs->held[index];
	const bool to_file = !is_stream(name);
	struct writer out;
	FILE *relayed;
	int status;

	if (to_file && file->stream == NULL &&
	    (overwrite_check(kind->option, name) < 0 ||
		outfile_open(file, name) < 0))
		return -1;
	relayed = relay_open(to_file ? file->stream : outputs->options->output);
	if (relayed == NULL)
		return failure_no_memory();
	writer_start(&out, relayed);
	status = writer_of(kind, name)(report, &out);
	if (to_file && kind->write == report_callgraph)
		report_put_notes(report, &out, "# ");
	/* A write error stays on the other stream, and errno says which. */
	(void)fclose(writer_flush(&out));
	if (status < 0)
		return -1;
	return to_file ? outfile_commit(file) :
			 output_flush(outputs->options->output);
}

static int
write_statistics(
    const struct analyse_options *options, const struct report *report)
{
	FILE *stream = options->output;
	struct writer out;

	for (size_t i = 0; i < nitems(kinds); i++) {
		const char *name = name_of(options, &kinds[i]);

		if (name != NULL && !kinds[i].prose &&
		    (is_stream(name) || strcmp(name, "/dev/stdout") == 0))
			stream = stderr;
	}
	writer_start(&out, stream);
	report_statistics(report, &out, options->verbosity > 1);
	if (options->folded != NULL)
		report_explain_folded(report, &out);
	if (options->gmon)
		report_explain_gmon(&out);
	return output_flush(writer_flush(&out));
}

int
outputs_write(struct outputs *outputs, const struct report *report,
    struct progress *progress)
{
	const struct analyse_options *options = outputs->options;
	int status = 0;

	for (size_t i = 0; i < nitems(kinds); i++) {
		const char *name = name_of(options, &kinds[i]);

		if (name == NULL)
			continue;
		/* A stream or a device may lead to the terminal. */
		if (!is_stream(name) && outputs->held[i].stream == NULL)
			progress_begin(progress, "writing");
		if (write_output(outputs, i, name, report) < 0)
			status = -1;
		progress_end(progress);
	}
	if (status == 0 && options->verbosity > 0)
		status = write_statistics(options, report);
	return status;
}

void
outputs_close(struct outputs *outputs)
{
	for (size_t i = 0; i < nitems(outputs->held); i++)
		outfile_discard(&outputs->held[i]);
}
