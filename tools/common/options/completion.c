#include "common/options/completion.h"

#include <string.h>

#include "analysis/format/formats.h"
#include "analysis/util/failure.h"

static const struct {
	const char *bash, *zsh;
} actions[] = {
	[COMPLETE_CHOICES] = { "choice", "" },
	[COMPLETE_FILE] = { "file", "_files" },
	[COMPLETE_DIRECTORY] = { "directory", "_directories" },
	[COMPLETE_EVENT] = { "event", "_pmc_events" },
	[COMPLETE_PROCESS] = { "process", "_pids" },
	[COMPLETE_CGROUP] = { "cgroup", "_directories -W /sys/fs/cgroup" },
	[COMPLETE_FORMAT] = { "choice", "" },
};

typedef void print_fn(FILE *out, const struct option_parser *parser,
    const struct option_use *use, const char *spelling);

static void
put_choices(FILE *out, const struct option_row *row)
{
	for (size_t i = 0;
	     row->completion == COMPLETE_FORMAT && report_formats[i] != NULL;
	     i++)
		(void)fprintf(out, "%s ", report_formats[i]->name);
	(void)fputs(row->choices, out);
}

static void
print_for_bash(FILE *out, const struct option_parser *parser,
    const struct option_use *use, const char *spelling)
{
	const struct option_row *row = &use->row;

	(void)parser;
	(void)fputs(spelling, out);
	if (row->argument != NULL)
		(void)fprintf(out, " %s", actions[row->completion].bash);
	if (row->choices != NULL) {
		(void)fputc(' ', out);
		put_choices(out, row);
	}
	(void)fputc('\n', out);
}

static void
put_zsh_text(FILE *out, const char *text)
{
	for (; *text != '\0'; text++) {
		if (strchr("[]:\\", *text) != NULL)
			(void)fputc('\\', out);
		(void)fputc(*text, out);
	}
}

static void
print_for_zsh(FILE *out, const struct option_parser *parser,
    const struct option_use *use, const char *spelling)
{
	const struct option_row *row = &use->row;
	const char *const *set = parser->table->exclusive;

	while (*set != NULL && !option_is_among(use, *set))
		set++;
	if (row->flags & OPTION_STOPS)
		(void)fputs("(- *)", out);
	else if (*set != NULL)
		(void)fprintf(out, "(%s)", *set);
	if (row->type == OPTION_LIST ||
	    (row->flags & (OPTION_REPEATS | OPTION_TOGGLES)))
		(void)fputc('*', out);
	(void)fputs(spelling, out);
	if (row->argument != NULL)
		(void)fputc(spelling[1] == '-' ? '=' : '+', out);
	(void)fputc('[', out);
	put_zsh_text(out, row->help);
	(void)fputc(']', out);
	if (row->argument != NULL) {
		(void)fputc(':', out);
		put_zsh_text(out, row->argument);
	}
	if (row->choices != NULL) {
		(void)fputs(":(", out);
		put_choices(out, row);
		(void)fputc(')', out);
	} else if (row->completion != COMPLETE_CHOICES) {
		(void)fprintf(out, ":%s", actions[row->completion].zsh);
	}
	(void)fputc('\n', out);
}

int
options_print_completions(
    FILE *out, const struct option_parser *parser, const char *shell)
{
	const bool zsh = strcmp(shell, "zsh") == 0;
	print_fn *const print = zsh ? print_for_zsh : print_for_bash;

	if (!zsh && strcmp(shell, "bash") != 0)
		return failure_set(
		    FAILURE_USAGE, COMPLETION_VARIABLE " must be bash or zsh");
	for (size_t i = 0; i < parser->count; i++) {
		const struct option_use *use = &parser->uses[i];
		const char letter[] = { '-', use->row.letter, '\0' };

		if (use->row.letter != 0)
			print(out, parser, use, letter);
		if (use->row.name != NULL)
			print(out, parser, use, use->name);
	}
	return 0;
}
