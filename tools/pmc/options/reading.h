/* The options of the subcommands that read recordings. */
#ifndef PMC_OPTIONS_READING_H
#define PMC_OPTIONS_READING_H

#include "pmc/options/common_rows.h"

extern const struct option_row input_rows[]; /* -i */
/* --process, --thread, --event, --cpu and --time, into request.report. */
extern const struct option_row selection_rows[];
extern const struct option_row symbol_rows[]; /* --root, --kernel-dir */

/* clang-format off */
/* The sections that end the options of a reader that names functions. */
#define READING_SECTIONS \
	{ "Which samples:\n", .rows = input_rows }, \
	{ .rows = selection_rows }, \
	{ "Names:\n", .rows = frame_rows }, \
	{ .rows = symbol_rows }, \
	{ "", .rows = verbosity_rows }
/* Those of a reader that shows no frames. */
#define READING_SECTIONS_NO_FRAMES \
	{ "Which samples:\n", .rows = input_rows }, \
	{ .rows = selection_rows }, \
	{ "Names:\n", .rows = symbol_rows }, \
	{ "", .rows = verbosity_rows }

/* For a subcommand's own struct, which has a word_list `source_maps'. */
#define SOURCE_MAP_ROW(tag) \
	{ 0, "source-map", "OLD=NEW", "source that was under OLD is under NEW", \
	    FIELD_OF(tag, LIST, source_maps) }

/* For a table of hints: perf's options that choose samples and names. */
#define READING_HINTS \
	{ "-p --pid -c --comms", "use --process PID|NAME" }, \
	{ "--tid", "use --thread TID|NAME" }, \
	{ "--symfs", "use --root DIR" }, \
	{ "-k --vmlinux", "use --kernel-dir DIR" }
/* clang-format on */

/*
 * Completes request.logs and request.report, and checks the request's files,
 * so add any outputs first. Operands are inputs, as if each followed -i; a
 * subcommand that has another use for them clears parser->operands first.
 */
int reading_prepare(struct option_parser *parser);
/* The same, without the check of the files. */
int reading_find_inputs(struct option_parser *parser);
/* reading_prepare(), then `print' with the parser's values and the output. */
int reading_print(
    struct option_parser *parser, int (*print)(void *values, FILE *out));
/* Checks the arguments of --source-map, and says where source is to be found.
 */
int reading_find_source(const struct run_request *request,
    const struct word_list *maps, struct code_options *code);

#endif
