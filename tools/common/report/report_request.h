/*
 * From records to the reports that were asked for, out of logs or a live run.
 * A call that fails records why with failure_set() and returns -1 or NULL.
 */
#ifndef TOOLS_REPORT_REPORT_REQUEST_H
#define TOOLS_REPORT_REPORT_REQUEST_H

#include <libpmc/record.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>

/* Zero or NULL is the default of each but `output' and `verbosity'. */
struct analyse_options {
	FILE *output;  /* the -o stream, which a report named "-" goes to */
	int verbosity; /* 0 after -q; otherwise 1, and 1 more for each -v */

	/* The reports. With none of them, the records are dumped as text. */
	const char *callgraph;  /* -G */
	const char *calltree;   /* -F */
	const char *leaves;     /* -m */
	const char *chains;     /* -a */
	const char *gmon_map;   /* -M */
	const char *folded;     /* --folded */
	const char *flamegraph; /* --flamegraph */
	const char *pprof;      /* --pprof */
	bool gmon;              /* -g */
	bool top;               /* -T */
	bool packets;           /* --packets */

	const char *gmon_dir; /* -D */
	bool gmon_wide;       /* -e */
	unsigned depth;       /* -z */
	bool addresses;       /* -A */
	bool offsets;         /* -I */
	uint64_t interval_ns; /* -w */
	const char *baseline; /* --baseline */
	bool inlines;         /* --inline */
	bool lines;           /* --lines */
	/* Set by analyse_parse_option(). */
	bool has_threshold, skip_links;
	double threshold;

	const char *root;       /* -r */
	const char *kernel_dir; /* -k */

	const char *process;     /* --process */
	const char *thread;      /* --thread and -i */
	const char *event;       /* --event */
	const cpu_set_t *cpus;   /* -c, with -R */
	uint64_t from_ns, to_ns; /* --time */
};

/* Takes the argument of -f: threshold=PERCENT or skiplink=0|1. */
int analyse_parse_option(struct analyse_options *options, const char *text);
/* False if the output would be the plain dump. */
bool analyse_wants_report(const struct analyse_options *options);

/* All of -R. The logs are merged; each is a path, "-" or [HOST]:PORT. */
int analyse_logs(
    const struct analyse_options *options, const char *const *names, size_t n);

struct analysis;

/*
 * For a live run. Checks that every output can be written, and replaces none.
 * The options must outlive the analysis, whose calls must not overlap.
 */
struct analysis *analysis_open(const struct analyse_options *options);
/* A pmc_record_fn whose argument is the analysis. */
int analysis_add(void *analysis, const struct pmc_record *record);
/* The keyboard, for the caller to poll; or -1. Ask again before each poll. */
int analysis_fd(const struct analysis *analysis);
/*
 * Handles keys, a resize and a refresh that is due; cheap if there is none.
 * Call it after each poll, and at least ten times a second. Returns 1 once the
 * user has quit, otherwise 0 or -1.
 */
int analysis_service(struct analysis *analysis);
/* Gives the terminal back, and writes the reports and the statistics. */
int analysis_finish(struct analysis *analysis);
/* Gives the terminal back, and discards unfinished outputs. Takes NULL. */
void analysis_free(struct analysis *analysis);

#endif
