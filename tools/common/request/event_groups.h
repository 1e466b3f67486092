/* The argument of -p, -P, -s or -S: events, and groups of them in braces. */
#ifndef TOOLS_REQUEST_EVENT_GROUPS_H
#define TOOLS_REQUEST_EVENT_GROUPS_H

#include <stdbool.h>

#include "base/event_list.h"

enum {
	GROUP_MEMBERS_MAX = PMCI_EVENT_LIST_GROUP_MAX,
	GROUP_TEXT_MAX = 65536 /* bytes in one argument */
};

enum group_role { GROUP_ALONE, GROUP_LEADER, GROUP_MEMBER };

/* `spec' lasts for the call. A result below 0 ends the parse. */
typedef int group_event_fn(void *arg, const char *spec, enum group_role role);

/*
 * Calls back for each event of a list such as "a,usr,{b,pmu/c=1,d=2/}:u". A
 * qualifier stays with the event before it, and a modifier after a brace goes
 * to every member. The whole text is checked before the first call.
 */
int group_parse(const char *text, group_event_fn *each, void *arg);

#endif
