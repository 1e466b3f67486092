#include "common/request/event_groups.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"

#define BLANKS " \t\r\n"

struct group_callback {
	group_event_fn *each;
	void *arg;
};

static char *
append_span(char *out, struct pmci_span span)
{
	return mempcpy(out, span.start, (size_t)(span.end - span.start));
}

/* Leaves out empty items, and the blanks around commas. */
static char *
append_qualifiers(char *out, struct pmci_span span)
{
	for (const char *at = span.start; at < span.end;) {
		const size_t gap = strspn(at, "," BLANKS);
		const size_t step = gap > 0 ? gap : 1;

		if (memchr(at, ',', gap) != NULL)
			*out++ = ',';
		else
			out = mempcpy(out, at, step);
		at += step;
	}
	return out;
}

static int
deliver(void *arg, const struct pmci_listed_event *event)
{
	const struct group_callback *const callback = arg;
	const enum group_role first =
	    event->group_size > 1 ? GROUP_LEADER : GROUP_ALONE;
	char *const spec =
	    malloc((size_t)(event->qualifiers.end - event->name.start) +
		(size_t)(event->modifier.end - event->modifier.start) + 1);
	char *out;
	int rc;

	if (spec == NULL)
		return failure_no_memory();
	out = append_span(append_span(spec, event->name), event->modifier);
	*append_qualifiers(out, event->qualifiers) = '\0';
	rc = callback->each(
	    callback->arg, spec, event->index == 0 ? first : GROUP_MEMBER);
	free(spec);
	return rc;
}

int
group_parse(const char *text, group_event_fn *each, void *arg)
{
	const char *const problem =
	    strnlen(text, GROUP_TEXT_MAX + 1) > GROUP_TEXT_MAX ?
	    "it is longer than 65536 bytes" :
	    pmci_event_list_check(text);

	if (problem != NULL)
		return failure_set(FAILURE_USAGE,
		    "Bad group spec \"%.200s\": %s; write a group as '{first,second}'",
		    text, problem);
	if (text[strspn(text, "," BLANKS)] == '\0')
		return failure_set(FAILURE_USAGE,
		    "the event name is empty; %s lists the events",
		    front_end->list_events);
	return pmci_event_list_each(
	    text, deliver, &(struct group_callback) { each, arg });
}
