/* What a subcommand says of itself. subcommands.c lists them all. */
#ifndef PMC_SUBCOMMAND_H
#define PMC_SUBCOMMAND_H

#include "base/macros.h"
#include "common/options/shared_rows.h"

/* The arguments of -e and --trace. */
struct named_events {
	struct named_event {
		const char *text;
		char *filter; /* or NULL */
		bool is_tracer;
	} * items;
	size_t count, capacity;
};

/* What the common options fill. A subcommand's own values begin with it. */
struct common_options {
	struct run_request request; /* first, for the shared rows */
	bool json;
	cpu_set_t cpus; /* empty for all */

	/* What measuring_prepare() makes the request's events of. */
	struct named_events events;
	bool all_cpus, no_inherit, no_callchains, no_runtime_support;
	uint64_t frequency, period;
};

/* The `type' and `field' of a row that fills a member of struct `tag'. */
#define FIELD_OF(tag, kind, member) \
	.type = OPTION_##kind, .field = offsetof(struct tag, member)

struct example {
	const char *command; /* a line for the shell */
	const char *purpose;
};

struct subcommand {
	const char *name;
	const char *summary; /* a phrase, for pmc --help */
	/* What follows "pmc NAME" in the synopsis; a line for each form. */
	const char *usage;
	const struct example *examples; /* ended by a zeroed one */

	/* Without --help, which every subcommand gets. */
	const struct option_section *sections;
	size_t nsections;
	const char *const *exclusive; /* as in struct option_table; or NULL */
	const struct option_hint *hints; /* likewise */
	/* If so, its first operand ends the options. */
	bool runs_command;

	/* Adds to --help, after the options; or NULL. */
	void (*print_more_help)(FILE *out);

	/* Of its values, which start zeroed; 0 for a struct common_options. */
	size_t values_size;
	/* After parsing. The status to exit with, or -1 after failure_set(). */
	int (*run)(struct option_parser *parser);
	/* Frees what its own rows have stored; or NULL. */
	void (*release)(void *values);
};

#endif
