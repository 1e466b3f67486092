/* Lists of event specifiers, such as "a,usr,{b,pmu/c=1,d=2/}:u". */
#ifndef BASE_EVENT_LIST_H
#define BASE_EVENT_LIST_H

enum { PMCI_EVENT_LIST_GROUP_MAX = 32 };

/* One of pmc(3)'s qualifiers, which follow an event's name after a comma. */
struct pmci_qualifier {
	char name[12];
	char term[12];   /* of the PMU's format; or "usr", "os" or "lbr" */
	char implied[2]; /* the value if none is given; empty if one must be */
};

/* Ends with an empty name. */
extern const struct pmci_qualifier pmci_qualifiers[]
    __attribute__((visibility("hidden")));

/* Part of the list's text. */
struct pmci_span {
	const char *start, *end;
};

struct pmci_listed_event {
	struct pmci_span name;     /* with no blanks around it */
	struct pmci_span modifier; /* such as ":u" after its group's brace */
	struct pmci_span
	    qualifiers;             /* from the end of the name; may be empty */
	unsigned index, group_size; /* 0 and 1 outside braces */
};

/* A result below 0 ends the parse. */
typedef int pmci_listed_event_fn(
    void *arg, const struct pmci_listed_event *event);

/* What is wrong with the list's form, or NULL. Empty items are allowed. */
const char *pmci_event_list_check(const char *text);
/* Calls back for each event of a list that passed the check. Returns 0 or -1.
 */
int pmci_event_list_each(
    const char *text, pmci_listed_event_fn *each, void *arg);

#endif
