/* pmcannotate: lists a binary's hot functions, with FreeBSD's flags. */
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <string.h>

#include "analysis/elf/binary.h"
#include "analysis/util/failure.h"
#include "common/output/exit_status.h"
#include "common/output/message.h"
#include "common/request/check_files.h"
#include "common/request/values.h"
#include "common/tool/tool.h"
#include "pmcannotate/listing.h"

#define LEAST_USUAL 0.005

static char usage[] =
    "usage: pmcannotate [-a] [-h] [-k KERNEL] [-l PERCENT] LOG BINARY\n"
    "  -a  show instructions, not source\n"
    "  -k  find the kernel and its modules in this directory\n"
    "  -l  leave out functions below this share of all samples (0.5)\n"
    "pmc annotate shows both, with margins, and several events side by side.\n";
static char version[] = "pmcannotate (libpmc) " LIBPMC_RELEASE "\n";

/* Only what reading a log can mention. */
static const struct front_end pmcannotate = { .name = "pmcannotate",
	.record = "pmcstat -O",
	.read = "pmcstat -R",
	.root = "pmc annotate --root",
	.kernel_dir = "-k",
	.source_map = "pmc annotate --source-map finds source that has moved",
	.event = "pmc annotate --event",
	.trace = "pmcstat --trace",
	.descendants = "record with pmcstat -d",
	.frequency = "pmcstat --frequency",
	.sample_cpus = "pmcstat -S",
	.attach = "pmcstat -t",
	.cgroup = "pmcstat --cgroup",
	.input = "LOG",
	.unwind = "pmcstat --unwind",
	.trace_size = "pmcstat --trace-size",
	.interpreter_frames = "pmcstat --interpreter-frames",
	.runtime_support = "start it with pmcstat --runtime-support",
	.no_runtime_support = "leave out pmcstat's --runtime-support",
	.format_prefix = "pmcstat --" };

static int
print_text(void *text, FILE *out)
{
	(void)fputs(text, out);
	return 0;
}

static int
check_binary(struct listing_request *listing)
{
	const char *problem;
	struct binary *binary = binary_open(listing->binary, &problem);

	if (binary == NULL)
		return failure_set(
		    problem == NULL ? FAILURE_NO_INPUT : FAILURE_BAD_INPUT,
		    "cannot read \"%s\": %s; name the log, then the program or library",
		    listing->binary,
		    problem != NULL ? problem : strerror(ENOENT));
	listing->status = binary->status;
	binary_close(binary);
	return 0;
}

static int
refuse_option(int option, const char *word)
{
	if (option == ':')
		return failure_set(
		    FAILURE_USAGE, "-%c needs an argument", optopt);
	return optopt != 0 ?
	    failure_set(FAILURE_USAGE, "unknown option -%c", optopt) :
	    failure_set(FAILURE_USAGE, "unknown option %s", word);
}

static int
run(int argc, char **argv, struct run_request *request,
    struct listing_request *listing)
{
	static const struct option options[] = { { "help", 0, NULL, 'h' },
		{ "version", 0, NULL, 'V' }, { 0 } };
	int option;

	while ((option = getopt_long(argc, argv, ":ahk:l:", options, NULL)) !=
	    -1) {
		if (option == 'h' || option == 'V')
			return tool_print(
			    NULL, print_text, option == 'h' ? usage : version);
		if (option == 'a')
			listing->instructions = true;
		else if (option == 'k')
			request->report.kernel_dir = optarg;
		else if (option != 'l')
			return refuse_option(option, argv[optind - 1]);
		else if (value_share("-l", optarg, &listing->least) < 0)
			return -1;
	}
	if (argc - optind != 2)
		return failure_set(FAILURE_USAGE, "give a log and a binary");
	listing->binary = request->report.binary = argv[optind + 1];
	request->report.show = listing_show;
	request->report.show_arg = listing;
	request->report.shows_leaves = true;
	if (check_binary(listing) < 0 ||
	    word_list_add(&request->logs, argv[optind]) < 0 ||
	    request_check_output(request) < 0)
		return -1;
	return tool_read_logs(request);
}

int
main(int argc, char **argv)
{
	struct run_request request = RUN_REQUEST_INIT;
	struct listing_request listing = { .least = LEAST_USUAL };
	int status;

	tool_start(&pmcannotate);
	(void)signal(SIGPIPE, SIG_DFL);
	if ((status = run(argc, argv, &request, &listing)) < 0) {
		message_error(failure_text());
		(void)fputs(
		    failure_kind() == FAILURE_USAGE ? usage : "", stderr);
		status = exit_status_of_failure();
	}
	request_free(&request);
	return status;
}
