/* One run: its targets attached, and one poll loop until it ends. */
#ifndef TOOLS_RUN_SESSION_H
#define TOOLS_RUN_SESSION_H

#include "common/count/display.h"
#include "common/record/recording.h"
#include "common/target/command.h"
#include "common/target/processes.h"

/* The caller owns each part, opened. Those from `output' on may be NULL. */
struct session_parts {
	const struct run_request *request;
	const struct launcher *launcher;
	const struct cgroups *cgroups;
	struct targets *targets;
	struct counting *counting;
	struct accounting *accounting; /* zeroed */
	struct output *output;
	struct display *display;
	struct recording *recording;
	struct pipeline *pipeline;
	char *const *command;
};

struct session_result {
	bool began;      /* there are results, even after a failure */
	int stop_signal; /* that told pmcstat to end, or 0 */
	int status;      /* for pmcstat to exit with */
	struct moment end;
};

/* Returns with measuring stopped. If set-up fails, the command never runs. */
int session_run(
    const struct session_parts *parts, struct session_result *result);

#endif
