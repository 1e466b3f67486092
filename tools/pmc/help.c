#include "pmc/help.h"

#include <ctype.h>
#include <string.h>

#include "common/options/help.h"
#include "pmc/subcommands.h"

enum { LINE_WIDTH = 80 };

/* Each purpose is a comment, so that a whole line can be pasted. */
static void
print_examples(FILE *out, const struct example *examples)
{
	const int margins = (int)strlen("    # ");
	int room = LINE_WIDTH, width = 0;

	for (const struct example *e = examples; e->command != NULL; e++)
		if (LINE_WIDTH - margins - (int)strlen(e->purpose) < room)
			room = LINE_WIDTH - margins - (int)strlen(e->purpose);
	for (const struct example *e = examples; e->command != NULL; e++) {
		const int length = (int)strlen(e->command);

		if (length > width && length <= room)
			width = length;
	}
	(void)fputs("\nExamples:\n", out);
	for (const struct example *e = examples; e->command != NULL; e++)
		if ((int)(strlen(e->command) + strlen(e->purpose)) + margins <=
		    LINE_WIDTH)
			(void)fprintf(out, "  %-*s  # %s\n", width, e->command,
			    e->purpose);
		else
			(void)fprintf(
			    out, "  # %s\n  %s\n", e->purpose, e->command);
}

void
help_print_overview(FILE *out)
{
	/* clang-format off */
	static const struct example examples[] = {
		{ "pmc stat ./app", "what did it cost?" },
		{ "pmc record ./app", "where did the time go?" },
		{ "pmc view", "that recording, as a page" },
		{ "pmc doctor", "what works on this machine?" },
		{ 0 }
	};
	/* clang-format on */

	(void)fputs("usage: pmc SUBCOMMAND [options] [ARG]...\n\n"
		    "Counts and profiles programs, and says how far to trust "
		    "each number.\n",
	    out);
	print_examples(out, examples);
	(void)fputs("\nSubcommands:\n", out);
	for (size_t i = 0; subcommands[i] != NULL; i++)
		(void)fprintf(out, "  %-13s%s\n", subcommands[i]->name,
		    subcommands[i]->summary);
	(void)fputs(
	    "\n`pmc SUBCOMMAND --help' lists its options; pmc(1) is the "
	    "reference.\n",
	    out);
}

void
help_print_usage(FILE *out, const struct subcommand *subcommand)
{
	const char *label = "usage:";

	for (const char *form = subcommand->usage; *form != '\0'; label = "") {
		const size_t length = strcspn(form, "\n");

		(void)fprintf(out, "%-6s pmc %s %.*s\n", label,
		    subcommand->name, (int)length, form);
		form += length + (form[length] == '\n');
	}
}

void
help_print_subcommand(FILE *out, const struct subcommand *subcommand,
    const struct option_parser *parser)
{
	help_print_usage(out, subcommand);
	(void)fprintf(out, "\n%c%s.\n",
	    toupper((unsigned char)subcommand->summary[0]),
	    subcommand->summary + 1);
	print_examples(out, subcommand->examples);
	options_print_help(out, parser);
	if (subcommand->print_more_help != NULL)
		subcommand->print_more_help(out);
	(void)fprintf(
	    out, "\npmc-%s(1) is the full reference.\n", subcommand->name);
}
