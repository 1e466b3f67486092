#include "pmc/event/resolver.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "pmc/kernel/open_errors.h"
#include "pmc/kernel/tracefs.h"

/* Replaces one of the strings that the event owns. */
static int PRINTF_LIKE(2, 0)
    replace_with(const char **field, const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		return pmci_no_memory();
	free((void *)*field);
	*field = text;
	return 0;
}

static int PRINTF_LIKE(2, 3)
    replace(const char **field, const char *format, ...)
{
	va_list args;
	int result;

	va_start(args, format);
	result = replace_with(field, format, args);
	va_end(args);
	return result;
}

int
pmci_resolver_set_name(struct pmci_resolver *resolver, const char *format, ...)
{
	va_list args;
	int result;

	va_start(args, format);
	result = replace_with(&resolver->event->info.name, format, args);
	va_end(args);
	return result;
}

int
pmci_resolver_add_notice(
    struct pmci_resolver *resolver, const char *format, ...)
{
	const char **notice = &resolver->event->info.notice;
	char clause[512];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(clause, sizeof(clause), format, args);
	va_end(args);
	if (*notice == NULL)
		return replace(notice, "%s", clause);
	return replace(notice, "%s; %s", *notice, clause);
}

int
pmci_resolver_set_unit(
    struct pmci_resolver *resolver, const char *unit, double scale)
{
	resolver->event->info.scale = scale;
	return replace(&resolver->event->info.unit, "%s", unit);
}

struct pmci_event_part *
pmci_resolver_add_part(
    struct pmci_resolver *resolver, uint32_t type, uint64_t config)
{
	struct pmci_event *event = resolver->event;
	/* Nearly every event has one part, and parts are large. */
	const size_t capacity = resolver->capacity * 2 + 1;

	if (event->nparts == resolver->capacity) {
		struct pmci_event_part *parts =
		    reallocarray(event->parts, capacity, sizeof(*parts));

		if (parts == NULL) {
			(void)pmci_no_memory();
			return NULL;
		}
		event->parts = parts;
		resolver->capacity = capacity;
	}
	event->parts[event->nparts] = (struct pmci_event_part) {
		.attr = { .type = type, .config = config }
	};
	return &event->parts[event->nparts++];
}

int
pmci_resolver_unsupported(
    const struct pmci_resolver *resolver, const char *why, const char *remedy)
{
	(void)pmci_fail(EOPNOTSUPP, PMC_CAUSE_UNSUPPORTED, "%.200s %s",
	    resolver->spec.name, why);
	return pmci_remedy("%s", remedy);
}

int
pmci_resolver_add_tracepoint(struct pmci_resolver *resolver, const char *path)
{
	const int tracefs = pmci_tracefs_open(resolver->spec.name);
	int64_t id;
	int code;

	if (tracefs < 0)
		return -1;
	id = pmci_tracefs_id(tracefs, path);
	code = errno;
	(void)close(tracefs);
	if (id < 0)
		return pmci_refusal_shortage(code);
	return pmci_resolver_add_part(
		   resolver, PERF_TYPE_TRACEPOINT, (uint64_t)id) ?
	    1 :
	    -1;
}
