/* How sampled and traced events are recorded. Zero is the default of each. */
#ifndef TOOLS_RECORD_RECORD_REQUEST_H
#define TOOLS_RECORD_RECORD_REQUEST_H

#include <stdbool.h>
#include <stdint.h>

enum unwind_mode { UNWIND_AUTO, UNWIND_FP, UNWIND_DWARF };

struct record_request {
	const char *log; /* a path, "-" or HOST:PORT; NULL for no log */
	bool compressed; /* whatever its name */
	enum unwind_mode unwind;
	bool off_cpu;
	bool data, branches;  /* were asked for; each event has its own flags */
	bool runtime_support; /* turn it on in the command's environment */
	bool regions;         /* take the command's, through its environment */
	bool progress;        /* is shown, on a terminal */
	bool wakers;    /* with `off_cpu': who ends each wait, and its futex */
	bool switches;  /* log context switches, as `off_cpu' does too */
	bool arguments; /* of every process */
	bool hide_command_arguments;
	bool snapshot; /* keep only the end of each trace */
	uint64_t trace_bytes;
	uint64_t rotate_ns, rotate_bytes;
	uint32_t rotate_keep; /* 0 keeps every log */
};

#endif
