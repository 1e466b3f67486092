#include "pmc/subcommands.h"

#include <string.h>

/* To add a subcommand, define its struct in commands/, and list it. */
/* clang-format off */
#define EACH_SUBCOMMAND(ROW) \
	/* Counting. */ \
	ROW(subcommand_stat) \
	ROW(subcommand_stat_system) \
	ROW(subcommand_compare) \
	/* Recording. */ \
	ROW(subcommand_record) \
	/* Where the time went. */ \
	ROW(subcommand_report) \
	ROW(subcommand_top) \
	ROW(subcommand_diff) \
	ROW(subcommand_view) \
	ROW(subcommand_annotate) \
	/* What happened when. */ \
	ROW(subcommand_waits) \
	ROW(subcommand_processes) \
	ROW(subcommand_samples) \
	/* Recordings as files. */ \
	ROW(subcommand_info) \
	ROW(subcommand_summary) \
	ROW(subcommand_filter) \
	ROW(subcommand_export) \
	/* This machine. */ \
	ROW(subcommand_list) \
	ROW(subcommand_list_events) \
	ROW(subcommand_doctor)
/* clang-format on */

#define DECLARE(row) extern const struct subcommand row;
#define ADDRESS(row) &(row),

EACH_SUBCOMMAND(DECLARE)

const struct subcommand *const subcommands[] = { EACH_SUBCOMMAND(ADDRESS)
	    NULL };

const struct subcommand *
subcommand_named(const char *name)
{
	const struct subcommand *const *row = subcommands;

	while (*row != NULL && strcmp((*row)->name, name) != 0)
		row++;
	return *row;
}
