/* Resolving a specifier that must, or must not, be accepted. */
#ifndef TEST_RESOLVE_H
#define TEST_RESOLVE_H

#include <errno.h>
#include <libpmc/error.h>
#include <string.h>

#include "pmc/event/event.h"
#include "pmc/kernel/perf_open.h"
#include "support/check.h"

#define USE(...) (&(const struct pmci_event_use) { __VA_ARGS__ })

static inline struct pmci_event *
resolve(const char *spec, const struct pmci_event_use *use)
{
	struct pmci_event *event = pmci_event_resolve(spec, use);

	if (event == NULL)
		fail_msg("%s: %s", spec, test_last_pmc_error());
	return event;
}

/* The last failure has that cause, and `text' in its message or remedy. */
static inline void
check_failure(const char *what, enum pmc_cause cause, const char *text)
{
	const struct pmc_error *error = pmc_last_error();

	if (error->cause != cause || errno != error->code ||
	    (!strstr(error->message, text) && !strstr(error->remedy, text)))
		fail_msg(
		    "%.80s: wanted cause %d and \"%s\", not %d (errno %d): %s",
		    what, cause, text, error->cause, errno,
		    test_last_pmc_error());
}

static inline void
refuse(const char *spec, const struct pmci_event_use *use, enum pmc_cause cause,
    const char *text)
{
	if (pmci_event_resolve(spec, use) != NULL)
		fail_msg("%.80s was accepted", spec);
	check_failure(spec, cause, text);
}

static inline void
need_kernel_mode(void)
{
	if (pmci_perf_access(true) != 0)
		skip_because("this user may not count in the kernel");
}

#endif
