#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "analysis/util/outfile.h"
#include "analysis/util/overwrite.h"
#include "common/catalog/catalog.h"
#include "common/output/exit_status.h"
#include "common/output/message.h"
#include "common/repeat/repeat.h"
#include "common/report/read_logs.h"
#include "common/run/measure.h"
#include "common/run/prepare_events.h"
#include "common/target/program.h"
#include "common/verify/verify.h"
#include "pmcstat/options/help.h"

static const struct front_end pmcstat = { .name = "pmcstat",
	.record = "pmcstat -O",
	.read = "pmcstat -R",
	.doctor = "pmcstat --doctor",
	.list_events = "-L",
	.import_events = "--import-events",
	.topdown = "--topdown",
	.root = "-r",
	.kernel_dir = "-k",
	.gmon_dir = "-D",
	.event = "--event",
	.trace = "--trace",
	.descendants = "-d",
	.frequency = "--frequency",
	.sample_cpus = "-S",
	.attach = "-t",
	.cgroup = "--cgroup",
	.callgrind = "-F",
	.flamegraph = "--flamegraph",
	.baseline = "--baseline",
	.gmon = "-g",
	.top = "-T",
	.packets = "--packets",
	.output = "-o",
	.process = "--process",
	.pprof = "--pprof" };

/* The actions that measure nothing, and only print. A status, or -1. */
static int
print(struct options *o, FILE *out)
{
	switch (o->action) {
	case ACTION_ANALYSE:
		o->analyse.stream = out;
		o->analyse.logs = o->logs.items;
		o->analyse.nlogs = o->logs.count;
		return report_from_logs(&o->analyse);
	case ACTION_LIST:
		return catalog_list(out);
	case ACTION_DESCRIBE:
		return catalog_describe(out, o->subject);
	case ACTION_IMPORT:
		return catalog_import(out, o->subject);
	case ACTION_DOCTOR:
		if (catalog_doctor(out, o->format == FORMAT_JSON) < 0)
			return -1;
		return o->verify ?
		    verify_machine(out, o->format == FORMAT_JSON) :
		    0;
	case ACTION_VERSION:
		(void)fprintf(out, "pmcstat (libpmc) %s\n", LIBPMC_RELEASE);
		return 0;
	default:
		help_print(out);
		return 0;
	}
}

static int
print_to_output(struct options *o)
{
	struct outfile file;
	int status;

	if (o->output == NULL || strcmp(o->output, "-") == 0) {
		status = print(o, stdout);
		if (status >= 0 && (fflush(stdout) != 0 || ferror(stdout)))
			return failure_set(FAILURE_SYSTEM,
			    "cannot write the output: %s", strerror(errno));
		return status;
	}
	if (outfile_open(&file, o->output) < 0)
		return -1;
	status = print(o, file.stream);
	if (status >= 0)
		return outfile_commit(&file) < 0 ? -1 : status;
	outfile_discard(&file);
	return -1;
}

/* A script with no #! line shows by nothing else that it is a program. */
static int
protect_command(const struct options *o)
{
	char path[PATH_MAX];

	if (o->command == NULL || !program_find(o->command[0], path))
		return 0;
	return overwrite_declare("the command", path, FILE_INPUT);
}

/* The status to exit with, or -1. */
static int
act(struct options *o)
{
	if (!options_are_live(o))
		return print_to_output(o);
	if (protect_command(o) < 0 || prepare_events(o) < 0)
		return -1;
	return o->action == ACTION_MEASURE ? measure(o) : repeat(o);
}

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

int
main(int argc, char **argv)
{
	struct options options;
	int status;

	front_end = &pmcstat;
	reserve_standard_streams();
	(void)setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
	warning_set_handler(message_warning);
	status = options_parse(&options, argc, argv);
	if (status == 0)
		status = act(&options);
	if (status < 0) {
		message_error(failure_text());
		if (options.wants_usage)
			help_print_usage(stderr);
		status = exit_status_of_failure();
	}
	options_free(&options);
	return status;
}
