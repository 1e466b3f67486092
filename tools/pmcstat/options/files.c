/* Refuses file names that clash or cannot serve, and points out odd ones. */
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "analysis/util/endpoint.h"
#include "analysis/util/failure.h"
#include "analysis/util/overwrite.h"
#include "pmcstat/options/parser.h"

struct named_file {
	int code;
	const char *name; /* or NULL */
};

static bool
is_dash(const char *name)
{
	return name != NULL && strcmp(name, "-") == 0;
}

static bool
rotates(const struct recording_options *r)
{
	return r->rotate_ns != 0 || r->rotate_bytes != 0;
}

static int
check_rotation(const struct recording_options *r)
{
	struct stat st;

	if (!rotates(r) ||
	    (!is_dash(r->log) && !endpoint_is_network(r->log) &&
		(stat(r->log, &st) != 0 || S_ISREG(st.st_mode))))
		return 0;
	return failure_set(FAILURE_USAGE,
	    "only files can be rotated, and \"%s\" is none; give -O a name such "
	    "as run.pmc.zst",
	    r->log);
}

/* A name whose extension promises a format that its option does not write. */
static void
warn_of_extension(const struct parser *p, struct named_file file)
{
	static const struct {
		const char *extension;
		int code;
		const char *remedy;
	} formats[] = {
		{ ".html", OPT_FLAMEGRAPH, "for a page, use --flamegraph" },
		{ ".svg", OPT_FLAMEGRAPH, "for a picture, use --flamegraph" },
		{ ".png", 0, "for a picture, use --flamegraph FILE.svg" },
		{ ".pdf", 0, "for a picture, use --flamegraph FILE.svg" },
		{ ".folded", OPT_FOLDED, "for folded stacks, use --folded" },
		{ ".pprof", OPT_PPROF, "for pprof, use --pprof" },
		{ ".json", OPT_JSON,
		    "for programs, use --json -o FILE (counts), or --folded or --pprof (profiles)" },
		{ ".csv", OPT_CSV, "for counts as CSV, use --csv -o FILE" },
	};
	const char *extension = strrchr(file.name, '.');

	for (size_t i = 0; extension != NULL && i < nitems(formats); i++)
		if (strcasecmp(extension, formats[i].extension) == 0 &&
		    file.code != formats[i].code &&
		    (file.code != 'o' || !p->given[formats[i].code]))
			warning("%s writes %s to \"%s\", whatever its name; %s",
			    option_name(file.code).text,
			    file.code == OPT_FLAMEGRAPH ? "HTML" :
							  "its own format",
			    file.name, formats[i].remedy);
}

static int
declare_inputs(const struct options *o)
{
	for (size_t i = 0; i < o->logs.count; i++)
		if (overwrite_declare("-R", o->logs.items[i], FILE_INPUT) < 0)
			return -1;
	if (overwrite_declare("--baseline", o->analyse.baseline, FILE_INPUT) <
	    0)
		return -1;
	return overwrite_declare("standard input", "-", FILE_INPUT);
}

int
parser_check_files(const struct parser *p)
{
	const struct options *o = p->options;
	const struct report_request *a = &o->analyse;
	const char *log = o->recording.log;
	const struct named_file files[] = { { 'O', log }, { 'o', o->output },
		{ OPT_PROMETHEUS, o->prometheus },
		{ 'G',
		    report_request_path(a, report_format_named("callgraph")) },
		{ 'F',
		    report_request_path(a, report_format_named("callgrind")) },
		{ 'm', report_request_path(a, report_format_named("leaves")) },
		{ 'a', report_request_path(a, report_format_named("chains")) },
		{ 'M', report_request_path(a, report_format_named("gmon")) },
		{ OPT_FOLDED,
		    report_request_path(a, report_format_named("folded")) },
		{ OPT_FLAMEGRAPH,
		    report_request_path(a, report_format_named("flamegraph")) },
		{ OPT_PPROF,
		    report_request_path(a, report_format_named("pprof")) } };

	if (declare_inputs(o) < 0)
		return -1;
	if (!options_are_live(o) && o->action != ACTION_ANALYSE)
		return overwrite_declare("-o", o->output, FILE_OUTPUT);
	if (check_rotation(&o->recording) < 0 ||
	    (o->action == ACTION_ANALYSE && o->output == NULL &&
		overwrite_check("standard output", "-") < 0))
		return -1;
	for (size_t i = 0; i < nitems(files); i++) {
		const struct named_file f = files[i];
		const bool is_report =
		    f.code != 'O' && f.code != 'o' && f.code != OPT_PROMETHEUS;

		/* These names are not those of the files that get written. */
		if (f.name == NULL ||
		    (f.code == 'O' &&
			(rotates(&o->recording) || endpoint_is_network(log))) ||
		    (is_report && is_dash(f.name) &&
			(o->output != NULL || is_dash(log))))
			continue;
		if (overwrite_declare(option_name(f.code).text, f.name,
			f.code == 'O' ? FILE_LOG : FILE_OUTPUT) < 0)
			return -1;
		warn_of_extension(p, f);
	}
	return 0;
}
