#include "pmc/next_commands.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/util/number_text.h"
#include "analysis/util/text.h"
#include "base/macros.h"
#include "pmc/options/common_rows.h"

static void
print_command(
    FILE *out, const char *subcommand, const char *log, const char *purpose)
{
	const size_t longest = strlen("report");

	(void)fputs("  ", out);
	text_put_shell(out, program_invocation_name);
	(void)fprintf(out, " %s", subcommand);
	if (strcmp(log, DEFAULT_RECORDING) != 0) {
		(void)fputs(" -i ", out);
		text_put_shell(out, log);
	}
	(void)fprintf(out, "%*s  # %s\n",
	    (int)excess(longest, strlen(subcommand)), "", purpose);
}

void
print_next_commands(FILE *out, const struct record_request *record)
{
	struct stat st;

	if (stat(record->log, &st) != 0)
		return;
	(void)fputs("\nWrote ", out);
	text_put(out, record->log, NULL);
	(void)fprintf(out, " (%s kB). Next:\n",
	    number_count(((uint64_t)st.st_size + 999) / 1000).text);
	print_command(out, "report", record->log,
	    "every function; add --tree, or --callers NAME");
	print_command(out, "view", record->log, "a flame graph, in a browser");
	if (record->data)
		print_command(out, "report --by data", record->log,
		    "the memory touched, and by whom");
	if (record->branches)
		print_command(out, "report --by branch", record->log,
		    "hot and mispredicted branches");
	if (record->off_cpu)
		print_command(out, "waits", record->log,
		    "the longest waits, and who ended them");
}
