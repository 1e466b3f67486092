/*
 * A command's options as data. Parsing, refusals, help and the shells'
 * completions all follow from one such table.
 */
#ifndef TOOLS_OPTIONS_OPTION_TABLE_H
#define TOOLS_OPTIONS_OPTION_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct option_parser;
struct option_use;

/* What is stored at a row's `field'. */
enum option_type {
	OPTION_NO_FIELD, /* `set' stores it, or being given is all it means */
	OPTION_FLAG,     /* bool */
	OPTION_TEXT,     /* const char *; may be given once */
	OPTION_LIST,     /* struct word_list */
	OPTION_NUMBER,   /* uint32_t, from `least' to `most' */
	OPTION_DURATION, /* uint64_t nanoseconds; 0 is refused if `least' is 1
			  */
	OPTION_SIZE      /* uint64_t bytes */
};

/* What a shell offers for the argument. */
enum option_completion {
	COMPLETE_CHOICES, /* the row's `choices', if it has any */
	COMPLETE_FILE,
	COMPLETE_DIRECTORY,
	COMPLETE_EVENT,
	COMPLETE_PROCESS,
	COMPLETE_CGROUP,
	COMPLETE_FORMAT /* a report format, or one of the row's `choices' */
};

enum option_flag {
	OPTION_REPEATS = 1 << 0,   /* each use counts */
	OPTION_TOGGLES = 1 << 1,   /* each use turns it on or off */
	OPTION_LAST_WINS = 1 << 2, /* implied for numbers, durations, sizes */
	OPTION_MAY_BE_EMPTY = 1 << 3, /* of OPTION_TEXT */
	OPTION_STOPS = 1 << 4,        /* the rest of the line is not read */
	/* In the help it follows the row before, after a comma or in []. */
	OPTION_SAME_LINE = 1 << 5,
	OPTION_IN_BRACKETS = 1 << 6
};

struct option_row {
	char letter;          /* or 0 */
	const char *name;     /* without dashes, or NULL */
	const char *argument; /* as the help shows it; NULL if it takes none */
	const char *help;
	const char *line_help; /* for a line that it shares with later rows */
	unsigned flags;
	/*
	 * The name of a report format, whose option goes at this place in the
	 * help. The format and the table's `format_row' give the rest.
	 */
	const char *format;

	enum option_type type;
	size_t field; /* an offset into the parser's `values' */
	uint32_t least, most;
	/* Returns 0, or -1 after failure_set(). */
	int (*set)(struct option_parser *parser, const struct option_use *use,
	    char *argument);

	/* The meanings of these bits are the front end's. */
	unsigned modes; /* in which it may be given; 0 for all */
	uint32_t needs; /* see struct option_rule */

	enum option_completion completion;
	const char *choices; /* split by blanks */
};

struct option_section {
	/*
	 * The help prints a blank line and this text before the rows. With
	 * NULL they go on from the section before, so tables can share rows.
	 */
	const char *heading;
	const struct option_row *rows; /* ended by a zeroed row; or NULL */
	bool other_formats; /* it ends with those that no row has placed */
};

/* What to type in place of an option that another tool has. */
struct option_hint {
	const char *names;  /* as typed, split by blanks */
	const char *advice; /* follows "there is no OPTION; " */
};

enum { OPTION_ABBREVIATIONS_MAX = 16 };

/* Both are without their dashes. */
struct option_abbreviation {
	const char *typed, *name;
};

struct option_table {
	const char *command; /* as typed: "pmc stat" */
	const char *usage;
	const struct option_section *sections;
	size_t nsections;
	/* For each format's option; a row with `needs' keeps its own modes too.
	 */
	struct option_row format_row;
	/*
	 * Sets of options of which one at most may be given, each as typed and
	 * split by blanks. NULL ends them.
	 */
	const char *const *exclusive;
	const struct option_hint *hints; /* ended by a zeroed one; or NULL */
	/*
	 * Starts of names that a release took and that later options share,
	 * ended by a zeroed one; or NULL.
	 */
	const struct option_abbreviation *abbreviations;
	bool permutes; /* options may follow operands */
};

#endif
