/* Which reports to make of which samples. Any front end can fill this in. */
#ifndef TOOLS_REPORT_REPORT_REQUEST_H
#define TOOLS_REPORT_REPORT_REQUEST_H

#include <stdbool.h>
#include <stdio.h>

#include "analysis/format/formats.h"
#include "analysis/profile/data_profile.h"
#include "analysis/profile/filter.h"
#include "analysis/view/code_options.h"
#include "analysis/view/flat_options.h"

/* Prints from a report, to which it may add notes. Fails by failure_set(). */
typedef int report_show_fn(void *arg, struct report *report, FILE *out);

struct report_output {
	const struct report_format *format;
	const char *path; /* "-" for the request's stream */
	char option[32];  /* what the user typed to ask for it, for messages */
};

/*
 * Zero or NULL is the default of each field but `stream' and `verbosity'. The
 * strings are the caller's.
 */
struct report_request {
	/* Inputs: each a path, "-" or [HOST]:PORT. A live run has no logs. */
	const char *const *logs;
	size_t nlogs;
	const char *baseline;   /* a log to compare with */
	const char *root;       /* under which the binaries lie */
	const char *kernel_dir; /* where the kernel and its modules lie */
	const char *binary;     /* a recorded file, wherever it was then */

	struct profile_filter filter;

	/* Outputs. With none of these five, the records are dumped as text. */
	struct report_output outputs[REPORT_FORMATS_MAX];
	size_t noutputs;
	bool gmon;    /* gmon files, of which the gmon format is the map */
	bool top;     /* the hottest functions, live */
	bool packets; /* the packets of a trace */
	report_show_fn *show; /* of the timeline, in place of the others */
	void *show_arg;
	bool shows_leaves; /* `show' needs no timeline, and no callers */
	FILE *stream;      /* for the dump, top mode, packets and statistics */
	int verbosity;     /* 0 is quiet and 1 usual; more adds detail */

	/* Settings. */
	unsigned depth; /* of call graphs, the leaf included */
	bool addresses; /* a leaf is its address */
	bool offsets;   /* a leaf is symbol+offset; overrides `addresses' */
	bool interpreter_frames; /* Python's are not folded away */
	bool inlines;            /* inlined calls are frames */
	bool lines;              /* frames are named with their source lines */
	const char *gmon_dir;
	bool gmon_wide; /* GNU's format, whose buckets hold larger counts */
	bool no_args;   /* leave out the processes' arguments */
	const char *optimized; /* the binary of a profile for a compiler */
	struct flat_options flat;
	struct code_options code; /* of a page */
	enum data_by data_by;     /* each stack ends in its data, so grouped */
	bool by_branch;           /* the table is of branches */

	/* Settings of top mode. */
	const struct top_display *top_display; /* NULL for FreeBSD's */
	bool accumulate; /* each refresh keeps the samples before it */
	uint64_t interval_ns;
	bool has_threshold, skip_links; /* as in struct top_view */
	double threshold;
};

/* Fails if the format has an output already. Keeps them in the table's order.
 */
int report_request_add_output(struct report_request *request,
    const struct report_format *format, const char *path, const char *option);
/* The path of the format's output, or NULL. */
const char *report_request_path(
    const struct report_request *request, const struct report_format *format);

/* False if the output would be the plain dump. */
bool report_request_has_report(const struct report_request *request);
/* Whether anything that was asked for uses one of these FORMAT_USES_*. */
bool report_request_uses(
    const struct report_request *request, unsigned settings);
/* Whether an output's path is "-". */
bool report_request_writes_stream(const struct report_request *request);

#endif
