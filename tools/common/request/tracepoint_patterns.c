#include "common/request/tracepoint_patterns.h"

#include <fnmatch.h>
#include <libpmc/catalog.h>
#include <libpmc/counters.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/probe/probe.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"

struct expansion {
	char *pattern;
	const char *rest; /* of the specifier */
	int (*each)(void *arg, const char *spec);
	void *arg;
	size_t listed, matched;
};

/* The length of "group:event" at the start of a specifier, or 0. */
static size_t
name_length(const char *spec)
{
	const size_t group = strcspn(spec, ":,/");

	return spec[group] == ':' ?
	    group + 1 + strcspn(spec + group + 1, ":,") :
	    0;
}

bool
tracepoint_is_named(const char *spec)
{
	const size_t length = name_length(spec), event = strcspn(spec, ":") + 1;

	/* In "cycles:u" the colon leads to a modifier. */
	return length > 0 &&
	    (event + strspn(spec + event, "ukhpGHP") < length ||
		probe_is_specifier(spec));
}

bool
tracepoint_is_pattern(const char *spec)
{
	return strcspn(spec, "*?[") < name_length(spec) &&
	    !probe_is_specifier(spec);
}

/* Returns 1, which no failure of the catalog's own is, if a call fails. */
static int
try_tracepoint(void *expansion, const struct pmc_catalog_entry *entry)
{
	struct expansion *x = expansion;
	char *spec;
	int status;

	x->listed++;
	if (fnmatch(x->pattern, entry->name, FNM_CASEFOLD) != 0)
		return 0;
	x->matched++;
	if (asprintf(&spec, "%s%s", entry->name, x->rest) < 0)
		return failure_no_memory() < 0;
	status = x->each(x->arg, spec);
	free(spec);
	return status < 0;
}

/* The catalog is silent on why it is empty. Naming any tracepoint tells. */
static int
explain_empty_catalog(const char *spec)
{
	struct pmc_counters *set = pmc_counters_create(NULL);
	const struct pmc_error *error;

	if (set != NULL)
		(void)pmc_counters_add(set, "sched:sched_switch", NULL);
	error = pmc_last_error();
	(void)failure_set(FAILURE_SYSTEM,
	    "\"%.200s\" needs tracefs, which %s; %s", spec,
	    error->cause == PMC_CAUSE_PRIVILEGE ?
		"this user can neither read nor mount" :
		"is not to be had here",
	    error->remedy[0] != '\0' ? error->remedy : "name other events");
	pmc_counters_release(set);
	return -1;
}

int
tracepoint_pattern_expand(
    const char *spec, int (*each)(void *arg, const char *spec), void *arg)
{
	const size_t length = name_length(spec);
	struct expansion x = { strndup(spec, length), spec + length, each, arg,
		0, 0 };
	int result;

	if (x.pattern == NULL)
		return failure_no_memory();
	result = pmc_catalog_list(PMC_CATALOG_TRACEPOINT, try_tracepoint, &x);
	free(x.pattern);
	if (result != 0)
		return result < 0 ? failure_from_pmc(FAILURE_SYSTEM) : -1;
	if (x.listed == 0)
		return explain_empty_catalog(spec);
	if (x.matched == 0)
		return failure_set(FAILURE_USAGE,
		    "no tracepoint matches \"%.200s\"; %s %s lists the events",
		    spec, front_end->name, front_end->list_events);
	return 0;
}
