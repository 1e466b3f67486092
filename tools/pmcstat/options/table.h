/* pmcstat's options, and what they fill. */
#ifndef PMCSTAT_OPTIONS_TABLE_H
#define PMCSTAT_OPTIONS_TABLE_H

#include "common/options/shared_rows.h"

enum action {
	ACTION_MEASURE,
	ACTION_REPEAT,
	ACTION_COMPARE,
	ACTION_READ,
	ACTION_LIST,
	ACTION_DESCRIBE,
	ACTION_IMPORT,
	ACTION_DOCTOR,
	ACTION_HELP,
	ACTION_VERSION
};

struct pmcstat_options {
	struct run_request request; /* first, for the shared rows */
	enum action action;
	const char *subject; /* of -u or --import-events */
	bool verify;
	struct event_request next; /* the toggles and settings in force */
};

enum { NEEDS_GMON_OR_LOG = NEEDS_FIRST_FREE };

#define EVENT_OPTIONS "-p -P -s -S --trace"
#define CATALOG_OPTIONS "-L -u --import-events --doctor"
#define COUNT_FORMAT_OPTIONS "--summary --json --csv"
#define START_OPTIONS "--delay --paused"

extern const struct option_table pmcstat_table;

/* The settings in force that apply to such an event. It uses up the filter. */
struct event_request take_event_settings(
    struct pmcstat_options *options, enum event_use use, bool system);

static inline bool
action_is_live(enum action action)
{
	return action == ACTION_MEASURE || action == ACTION_REPEAT ||
	    action == ACTION_COMPARE;
}

#endif
