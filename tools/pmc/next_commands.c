#include "pmc/next_commands.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/util/number_text.h"
#include "analysis/util/text.h"
#include "pmc/options/common_rows.h"

static void
put_shell_word(FILE *out, const char *word)
{
	static const char special[] = " !\"#$&'()*;<>?[\\]^`{|}~";

	if (text_is_plain(word, special)) {
		(void)fputs(word, out);
		return;
	}
	/* Only $'...' reads the \xNN that stands for a quote or a control code.
	 */
	const bool escapes = !text_is_plain(word, "'\\");

	(void)fputs(escapes ? "$'" : "'", out);
	text_put(out, word, "'\\");
	(void)fputc('\'', out);
}

static void
print_command(
    FILE *out, const char *subcommand, const char *log, const char *purpose)
{
	const int longest = (int)strlen("report");

	(void)fputs("  ", out);
	put_shell_word(out, program_invocation_name);
	(void)fprintf(out, " %s", subcommand);
	if (strcmp(log, DEFAULT_RECORDING) != 0) {
		(void)fputs(" -i ", out);
		put_shell_word(out, log);
	}
	(void)fprintf(
	    out, "%*s  # %s\n", longest - (int)strlen(subcommand), "", purpose);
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
	if (record->off_cpu)
		print_command(out, "waits", record->log,
		    "the longest waits, and who ended them");
}
