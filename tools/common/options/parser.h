/*
 * Reads a command line by a table of options, and checks what was given.
 * A `names' is one or more options as typed, split by blanks: "-p --trace".
 */
#ifndef TOOLS_OPTIONS_PARSER_H
#define TOOLS_OPTIONS_PARSER_H

#include "common/options/option_table.h"

enum { OPTIONS_MAX = 128 };

/* An option, and how the command line used it. */
struct option_use {
	struct option_row row;
	const struct option_section *section;
	char
	    name[32]; /* with its dashes; as last typed, or else the long one */
	int position; /* of its last use among all uses, from 1; or 0 */
	const char *argument;                 /* of its last use, or NULL */
	const struct option_use *replaced_by; /* before it had any effect */
};

struct option_parser {
	const struct option_table *table;
	void *values; /* what the rows' fields and setters fill */
	struct option_use uses[OPTIONS_MAX]; /* in the table's order */
	size_t count;
	int position;     /* of the option being read */
	char **operands;  /* what follows the options, or NULL */
	bool wants_usage; /* after a failure: the synopsis would help */
};

/*
 * Unless `met', it is broken by each given option whose row has the bit
 * `need', or by the one that `name' names.
 */
struct option_rule {
	uint32_t need;
	const char *name;
	bool met;
	const char *why; /* follows the option's name */
};

void options_init(struct option_parser *parser,
    const struct option_table *table, void *values);
/* Stops at the first operand, unless it permutes. Values point into argv. */
int options_parse(struct option_parser *parser, int argc, char **argv);

bool option_is_among(const struct option_use *use, const char *names);
/* The position of the last use of any of them, or 0. */
int options_given(const struct option_parser *parser, const char *names);
/* For a setter: `use' cancels any of `names' given after position `since'. */
void options_note_replaced(struct option_parser *parser, const char *names,
    int since, const struct option_use *use);

/* Each fails with FAILURE_USAGE, and names the first option at fault. */
int options_check_exclusive(
    const struct option_parser *parser, const char *names);
int options_check_mode(
    const struct option_parser *parser, unsigned mode, const char *why);
int options_check_rules(const struct option_parser *parser,
    const struct option_rule *rules, size_t count);

/* Warns that each option that breaks a rule "has no effect", and why. */
void options_warn_of_rules(const struct option_parser *parser,
    const struct option_rule *rules, size_t count);
void options_warn_of_replaced(const struct option_parser *parser);

#endif
