#include "common/tool/tool.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "analysis/util/outfile.h"
#include "analysis/util/overwrite.h"
#include "common/output/message.h"
#include "common/repeat/repeat.h"
#include "common/report/read_logs.h"
#include "common/run/measure.h"
#include "common/run/prepare_events.h"
#include "common/target/program.h"

/*
 * A closed standard stream must not come to mean a counter or a log. Its
 * stand-in fails each read or write, and a command finds it closed again.
 */
static void
reserve_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			(void)open("/", O_PATH | O_CLOEXEC);
}

void
tool_start(const struct front_end *names)
{
	front_end = names;
	reserve_standard_streams();
	(void)setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
	warning_set_handler(message_warning);
}

/* A script with no #! line shows by nothing else that it is a program. */
static int
protect_command(char *const *command)
{
	char path[PATH_MAX];

	if (command == NULL || !program_find(command[0], path))
		return 0;
	return overwrite_declare("the command", path, FILE_INPUT);
}

int
tool_run_live(struct run_request *request)
{
	if (protect_command(request->target.command) < 0 ||
	    prepare_events(request) < 0)
		return -1;
	return request->repeat.runs > 0 ? repeat(request) : measure(request);
}

static int
print_reports(void *arg, FILE *out)
{
	struct report_request *report = arg;

	report->stream = out;
	return report_from_logs(report);
}

int
tool_read_logs(const struct run_request *request)
{
	struct report_request report = request->report;

	report.logs = request->logs.items;
	report.nlogs = request->logs.count;
	return tool_print(request->output, print_reports, &report);
}

int
tool_print(const char *path, int (*print)(void *arg, FILE *out), void *arg)
{
	struct outfile file;
	int status;

	if (path == NULL || strcmp(path, "-") == 0) {
		status = print(arg, stdout);
		if (status >= 0 && (fflush(stdout) != 0 || ferror(stdout)))
			return failure_set(FAILURE_SYSTEM,
			    "cannot write the output: %s", strerror(errno));
		return status;
	}
	if (outfile_open(&file, path) < 0)
		return -1;
	status = print(arg, file.stream);
	if (status >= 0)
		return outfile_commit(&file) < 0 ? -1 : status;
	outfile_discard(&file);
	return -1;
}
