/* Refuses file names that clash, or that cannot serve. */
#include <string.h>
#include <sys/stat.h>

#include "analysis/util/endpoint.h"
#include "analysis/util/failure.h"
#include "pmcstat/options/parser.h"

struct named_file {
	int code;
	const char *name; /* or NULL */
};

static bool
same_file(const char *a, const char *b)
{
	struct stat x, y;

	if (a == NULL || b == NULL || strcmp(a, "-") == 0 ||
	    strcmp(b, "-") == 0)
		return false;
	if (stat(a, &x) != 0 || stat(b, &y) != 0)
		return strcmp(a, b) == 0;
	return S_ISREG(x.st_mode) && x.st_dev == y.st_dev &&
	    x.st_ino == y.st_ino;
}

static int
check_pair(struct named_file a, struct named_file b)
{
	if (!same_file(a.name, b.name))
		return 0;
	return fail(EX_USAGE,
	    "%s and %s name the same file, \"%s\"; give each its own",
	    option_name(a.code).text, option_name(b.code).text, a.name);
}

static int
check_rotation(const struct recording_options *r)
{
	struct stat st;

	if ((r->rotate_ns == 0 && r->rotate_bytes == 0) ||
	    (strcmp(r->log, "-") != 0 && !endpoint_is_network(r->log) &&
		(stat(r->log, &st) != 0 || S_ISREG(st.st_mode))))
		return 0;
	return fail(EX_USAGE,
	    "only files can be rotated, and \"%s\" is none; give -O a name such "
	    "as run.pmc.zst",
	    r->log);
}

/* The analyser checks its reports against each other and its logs. */
int
parser_check_files(const struct options *o)
{
	enum { STREAMS = 3 };
	const struct analyse_options *a = &o->analyse;
	const struct named_file files[] = { { 'O', o->recording.log },
		{ 'o', o->output }, { OPT_PROMETHEUS, o->prometheus },
		{ 'G', a->callgraph }, { 'F', a->calltree }, { 'm', a->leaves },
		{ 'a', a->chains }, { 'M', a->gmon_map },
		{ OPT_FOLDED, a->folded }, { OPT_FLAMEGRAPH, a->flamegraph },
		{ OPT_PPROF, a->pprof }, { OPT_BASELINE, a->baseline } };

	for (size_t i = 0; i < STREAMS; i++) {
		for (size_t j = i + 1; j < nitems(files); j++)
			if (check_pair(files[i], files[j]) < 0)
				return -1;
		for (size_t j = 0; j < o->logs.count; j++)
			if (check_pair(files[i],
				(struct named_file) { 'R', o->logs.items[j] }) <
			    0)
				return -1;
	}
	return check_rotation(&o->recording);
}
