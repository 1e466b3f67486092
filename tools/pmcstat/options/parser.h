/* What the steps of options_parse() share. */
#ifndef PMCSTAT_PARSER_H
#define PMCSTAT_PARSER_H

#include "common/request/requests.h"
#include "pmcstat/options/names.h"

struct parser {
	struct options *options;
	/* The position of each option's last use, from 1; or 0. */
	int given[OPT_END];
	int last_event; /* likewise, of any option that names an event */
	/* For each option, a later one that cancelled it unused; or 0. */
	int overridden_by[OPT_END];
	/* The toggles and settings in force. */
	struct event_request next;
};

/* Adds events under the toggles that apply to their kind. */
int parser_add_events(
    struct parser *p, const char *text, enum event_use use, bool system);
/* Settles the action, the format, and the events if none was named. */
int parser_fill_defaults(struct parser *p);
/* Refuses options that contradict each other, or would do nothing. */
int parser_check(const struct parser *p);
int parser_check_files(const struct parser *p);
/* Called before an option is taken: notes an earlier one that it cancels. */
void parser_note_override(struct parser *p, int code);

#endif
