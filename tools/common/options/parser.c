#include "common/options/parser.h"

#include <assert.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "analysis/format/formats.h"
#include "analysis/util/failure.h"
#include "common/options/suggestion.h"
#include "common/options/unknown_option.h"
#include "common/request/requests.h"
#include "common/request/values.h"

/* getopt_long(3) returns this plus the index of a long option. */
enum { FIRST_LONG_CODE = 256 };

static void
spell(struct option_use *use, bool by_name)
{
	if (by_name)
		(void)snprintf(
		    use->name, sizeof(use->name), "--%s", use->row.name);
	else
		(void)snprintf(
		    use->name, sizeof(use->name), "-%c", use->row.letter);
}

static void
add_option(struct option_parser *parser, const struct option_section *section,
    struct option_row row)
{
	struct option_use *use;

	assert(parser->count < OPTIONS_MAX);
	use = &parser->uses[parser->count++];
	*use = (struct option_use) { .row = row, .section = section };
	spell(use, row.name != NULL);
}

static struct option_row
row_of_format(const struct option_table *table, const struct option_row *place)
{
	const struct report_format *format = report_format_named(place->format);
	struct option_row row = table->format_row;

	row.format = format->name;
	row.letter = format->letter;
	row.name = format->letter == 0 ? format->name : NULL;
	row.help = format->help;
	row.line_help = place->line_help;
	row.flags |= place->flags;
	if (place->needs != 0) {
		row.modes = place->modes;
		row.needs = place->needs;
	}
	return row;
}

static bool
is_row(const struct option_row *row)
{
	return row != NULL && (row->help != NULL || row->format != NULL);
}

static bool
is_placed(const struct option_table *table, const char *format)
{
	for (size_t i = 0; i < table->nsections; i++)
		for (const struct option_row *row = table->sections[i].rows;
		     is_row(row); row++)
			if (row->format != NULL &&
			    strcmp(row->format, format) == 0)
				return true;
	return false;
}

static void
add_section(struct option_parser *parser, const struct option_section *section)
{
	const struct option_table *table = parser->table;

	for (const struct option_row *row = section->rows; is_row(row); row++)
		add_option(parser, section,
		    row->format != NULL ? row_of_format(table, row) : *row);
	for (size_t i = 0; section->other_formats && report_formats[i] != NULL;
	     i++) {
		const struct option_row place = { .format =
						      report_formats[i]->name };

		if (!is_placed(table, place.format))
			add_option(
			    parser, section, row_of_format(table, &place));
	}
}

void
options_init(struct option_parser *parser, const struct option_table *table,
    void *values)
{
	*parser = (struct option_parser) { .table = table, .values = values };
	for (size_t i = 0; i < table->nsections; i++)
		add_section(parser, &table->sections[i]);
}

static int
store_text(const struct option_use *use, const char *text, const char **field)
{
	if (*field != NULL)
		return failure_set(
		    FAILURE_USAGE, "%s may be given only once", use->name);
	if (text[0] == '\0' && (use->row.flags & OPTION_MAY_BE_EMPTY) == 0)
		return failure_set(
		    FAILURE_USAGE, "the argument of %s is empty", use->name);
	*field = text;
	return 0;
}

static int
store_number(const struct option_use *use, const char *text, uint32_t *field)
{
	uint64_t number;

	if (value_number(
		use->name, text, use->row.least, use->row.most, &number) < 0)
		return -1;
	*field = (uint32_t)number;
	return 0;
}

static int
store(struct option_parser *parser, const struct option_use *use, char *text)
{
	const struct option_row *row = &use->row;
	void *field = (char *)parser->values + row->field;

	switch (row->type) {
	case OPTION_FLAG:
		*(bool *)field = true;
		return 0;
	case OPTION_TEXT:
		return store_text(use, text, field);
	case OPTION_LIST:
		return word_list_add(field, text);
	case OPTION_NUMBER:
		return store_number(use, text, field);
	case OPTION_DURATION:
		return value_duration(use->name, text, row->least == 0, field);
	case OPTION_SIZE:
		return value_size(use->name, text, field);
	default:
		return row->set != NULL ? row->set(parser, use, text) : 0;
	}
}

static bool
last_use_wins(const struct option_row *row)
{
	return (row->flags & OPTION_LAST_WINS) || row->type == OPTION_NUMBER ||
	    row->type == OPTION_DURATION || row->type == OPTION_SIZE;
}

/* `code' is one that getopt_long(3) gave for an option of the table. */
static struct option_use *
use_of_code(struct option_parser *parser, int code)
{
	struct option_use *use = parser->uses;

	if (code >= FIRST_LONG_CODE)
		use += code - FIRST_LONG_CODE;
	else
		while (use->row.letter != code)
			use++;
	spell(use, code >= FIRST_LONG_CODE);
	return use;
}

/* The long option that the word would be with one more dash, or NULL. */
static const char *
lacks_a_dash(const struct option_parser *parser, const char *word)
{
	for (size_t i = 0; word != NULL && i < parser->count; i++) {
		const char *name = parser->uses[i].row.name;

		if (name != NULL && word[0] == '-' &&
		    strcmp(word + 1, name) == 0 && strchr(name, optopt) != NULL)
			return name;
	}
	return NULL;
}

/* getopt_long(3) passes a word of letters only after its last one. */
static int
refuse(
    struct option_parser *parser, int code, const char *word, const char *next)
{
	const char *names[OPTIONS_MAX + 1] = { 0 };
	const char *name = lacks_a_dash(parser, next);

	if (code == '?' && optopt != 0 && name != NULL)
		return failure_set(FAILURE_USAGE,
		    "unknown option %s; did you mean --%s?", next, name);
	parser->wants_usage = true;
	if (code != ':' && optopt < FIRST_LONG_CODE) {
		for (size_t i = 0, n = 0; i < parser->count; i++)
			if (parser->uses[i].row.name != NULL)
				names[n++] = parser->uses[i].row.name;
		parser->wants_usage = !option_refuse_unknown(
		    parser->table, names, (char)optopt, word);
		return -1;
	}
	return failure_set(FAILURE_USAGE,
	    "%s %s argument; %s --help lists the options",
	    use_of_code(parser, optopt)->name,
	    code == ':' ? "needs an" : "takes no", parser->table->command);
}

/* Repeats an option under each of its abbreviations. Gives the new end. */
static struct option *
add_abbreviations(const struct option_table *table, struct option *end)
{
	const struct option whole = end[-1];
	const struct option_abbreviation *all = table->abbreviations;

	for (size_t i = 0; all != NULL && all[i].typed != NULL; i++) {
		assert(i < OPTION_ABBREVIATIONS_MAX);
		if (strcmp(all[i].name, whole.name) == 0) {
			*end = whole;
			end++->name = all[i].typed;
		}
	}
	return end;
}

/* Both arrays come zeroed. */
static void
describe_to_getopt(
    const struct option_parser *parser, char *letters, struct option *names)
{
	/* "+" stops at an operand; ":" tells of a missing argument. */
	letters = stpcpy(letters, parser->table->permutes ? ":" : "+:");
	for (size_t i = 0; i < parser->count; i++) {
		const struct option_row *row = &parser->uses[i].row;

		if (row->letter != 0)
			*letters++ = row->letter;
		if (row->letter != 0 && row->argument != NULL)
			*letters++ = ':';
		if (row->name == NULL)
			continue;
		*names++ = (struct option) { row->name,
			row->argument != NULL ? required_argument : no_argument,
			NULL, FIRST_LONG_CODE + (int)i };
		names = add_abbreviations(parser->table, names);
	}
}

int
options_parse(struct option_parser *parser, int argc, char **argv)
{
	char letters[2 * OPTIONS_MAX + 3] = "";
	struct option names[OPTIONS_MAX + OPTION_ABBREVIATIONS_MAX + 1] = { 0 };
	int code;

	describe_to_getopt(parser, letters, names);
	optind = 0;
	while ((code = getopt_long(argc, argv, letters, names, NULL)) != -1) {
		struct option_use *use;

		if (code == '?' || code == ':')
			return refuse(
			    parser, code, argv[optind - 1], argv[optind]);
		use = use_of_code(parser, code);
		if (use->position != 0 && last_use_wins(&use->row))
			use->replaced_by = use;
		parser->position++;
		if (store(parser, use, optarg) < 0)
			return -1;
		use->position = parser->position;
		use->argument = optarg;
		if (use->row.flags & OPTION_STOPS)
			return 0;
	}
	if (optind < argc)
		parser->operands = argv + optind;
	return 0;
}

bool
option_is_among(const struct option_use *use, const char *names)
{
	struct option_use other = *use;

	if (words_include(names, use->name))
		return true;
	if (use->row.letter == 0 || use->row.name == NULL)
		return false;
	spell(&other, use->name[1] != '-');
	return words_include(names, other.name);
}

int
options_given(const struct option_parser *parser, const char *names)
{
	int last = 0;

	for (size_t i = 0; i < parser->count; i++)
		if (parser->uses[i].position > last &&
		    option_is_among(&parser->uses[i], names))
			last = parser->uses[i].position;
	return last;
}

static bool
breaks(const struct option_use *use, const struct option_rule *rule)
{
	return use->position != 0 && !rule->met &&
	    ((use->row.needs & rule->need) != 0 ||
		(rule->name != NULL && option_is_among(use, rule->name)));
}

static const struct option_use *
first_to_break(
    const struct option_parser *parser, const struct option_rule *rule)
{
	for (size_t i = 0; i < parser->count; i++)
		if (breaks(&parser->uses[i], rule))
			return &parser->uses[i];
	return NULL;
}

void
options_note_replaced(struct option_parser *parser, const char *names,
    int since, const struct option_use *use)
{
	for (size_t i = 0; i < parser->count; i++)
		if (parser->uses[i].position > since &&
		    option_is_among(&parser->uses[i], names))
			parser->uses[i].replaced_by = use;
}

int
options_check_exclusive(const struct option_parser *parser, const char *names)
{
	const struct option_use *first = NULL;

	for (size_t i = 0; i < parser->count; i++) {
		const struct option_use *use = &parser->uses[i];

		if (use->position == 0 || !option_is_among(use, names))
			continue;
		if (first != NULL)
			return failure_set(FAILURE_USAGE,
			    "%s and %s cannot be used together", first->name,
			    use->name);
		first = use;
	}
	return 0;
}

int
options_check_mode(
    const struct option_parser *parser, unsigned mode, const char *why)
{
	for (size_t i = 0; i < parser->count; i++) {
		const struct option_use *use = &parser->uses[i];

		if (use->position != 0 && use->row.modes != 0 &&
		    (use->row.modes & mode) == 0)
			return failure_set(
			    FAILURE_USAGE, "%s %s", use->name, why);
	}
	return 0;
}

int
options_check_rules(const struct option_parser *parser,
    const struct option_rule *rules, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct option_use *use =
		    first_to_break(parser, &rules[i]);

		if (use != NULL)
			return failure_set(
			    FAILURE_USAGE, "%s %s", use->name, rules[i].why);
	}
	return 0;
}

void
options_warn_of_rules(const struct option_parser *parser,
    const struct option_rule *rules, size_t count)
{
	for (size_t r = 0; r < count; r++)
		for (size_t i = 0; i < parser->count; i++)
			if (breaks(&parser->uses[i], &rules[r]))
				warning("%s has no effect %s",
				    parser->uses[i].name, rules[r].why);
}

void
options_warn_of_replaced(const struct option_parser *parser)
{
	for (size_t i = 0; i < parser->count; i++)
		if (parser->uses[i].replaced_by != NULL)
			warning("%s has no effect where a later %s replaces it",
			    parser->uses[i].name,
			    parser->uses[i].replaced_by->name);
}
