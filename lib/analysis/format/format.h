/* What a report format says of itself. formats.c lists them all. */
#ifndef ANALYSIS_FORMAT_FORMAT_H
#define ANALYSIS_FORMAT_FORMAT_H

#include <stdbool.h>

struct report;
struct writer;

/* Returns 0, or -1 after failure_set(). Write errors stay on the stream. */
typedef int format_write_fn(const struct report *report, struct writer *out);

/* The settings that change what a format writes. */
enum {
	FORMAT_USES_LEAF = 1 << 0,
	FORMAT_USES_LINES = 1 << 1,
	FORMAT_USES_INLINES = 1 << 2,
	FORMAT_USES_DEPTH = 1 << 3,
	FORMAT_USES_BASELINE = 1 << 4,
	FORMAT_USES_ARGUMENTS = 1 << 5,
	FORMAT_USES_BINARY = 1 << 6,
	FORMAT_USES_FRAMES = FORMAT_USES_LINES | FORMAT_USES_INLINES
};

struct format_extension {
	const char *suffix;     /* with its dot; NULL if the slot is unused */
	const char *content;    /* what such a file is for: "a page" */
	format_write_fn *write; /* NULL for the format's own */
};

enum { FORMAT_EXTENSIONS_MAX = 2 };

struct report_format {
	const char *name; /* also its long option, which takes a file */
	char letter;      /* FreeBSD's option for it, or 0 */
	const char *help; /* a noun phrase */
	struct format_extension extensions[FORMAT_EXTENSIONS_MAX];
	unsigned settings; /* FORMAT_USES_* */

	bool needs_lines;  /* source lines, even if they were not asked for */
	bool needs_order;  /* profile.order */
	bool needs_time;   /* profile.timeline, for `write' and no baseline */
	bool reads_tracks; /* of the timeline's tasks, and not its `samples' */
	bool needs_branches; /* profile.branches and ranges */
	bool binary;         /* not for a terminal */
	bool gzip;           /* what it writes is compressed on the way out */
	bool gzip_by_name;   /* the same, but only into a file named *.gz */
	bool json;           /* so any name that ends in .json suits it */
	bool prose; /* its readers pass over lines that they do not know */
	bool shows_notes; /* it prints the report's notes for people to read */
	/* If set, a file ends with the report's notes, each after this. */
	const char *note_prefix;

	format_write_fn *write;
	/* Adds to the statistics how to read the output; or NULL. */
	void (*explain)(const struct report *report, struct writer *out);
};

#endif
