/*
 * How the running tool spells what a remedy tells the user to type. Each tool
 * sets this before it starts a thread.
 */
#ifndef ANALYSIS_UTIL_FRONT_END_H
#define ANALYSIS_UTIL_FRONT_END_H

#include <stdbool.h>

struct respelling {
	const char *library, *own;
};

struct front_end {
	const char *name;
	const char *record, *read; /* commands that write and read a log */
	const char *doctor;        /* the command that shows what works here */
	/* Options, by what they choose. */
	const char *list_events, *import_events, *topdown;
	const char *root, *kernel_dir, *gmon_dir, *event, *trace;
	const char *descendants, *frequency, *sample_cpus, *attach, *cgroup;
	const char *callgrind, *pprof, *flamegraph, *baseline;
	const char *gmon, *top, *packets, *output, *process;
	const char *count, *whole_cpus, *events, *cpus, *per_thread, *thread;
	const char *delay, *repeat, *compare, *threshold, *unwind, *trace_size;
	const char *interpreter_frames, *no_args, *binary;
	const char *source_map; /* a whole remedy, for source that has moved */
	/* How to record with, and without, the runtimes' own support. */
	const char *runtime_support, *no_runtime_support;
	const char *input, *log, *prometheus, *csv, *rotate_keep;
	const char
	    *format_prefix;   /* before a report format's name, to get it */
	const char *for_json; /* a whole remedy, for a file named *.json */
	/*
	 * libpmc's remedies name pmc's commands. Another tool lists its own
	 * words for them, the longer first and a zeroed pair last.
	 */
	const struct respelling *respellings;
	bool conversion_statistics; /* FreeBSD's end each report */
};

extern const struct front_end *front_end;

#endif
