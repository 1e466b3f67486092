/* The machine and the knobs, from the variables that support/model.py sets. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

static struct settings loaded;

static const char *
text(const char *name)
{
	const char *value = getenv(name);

	return value != NULL ? value : "";
}

static bool
is_set(const char *name)
{
	return strcmp(text(name), "1") == 0;
}

static const struct driver *
find_driver(const char *name)
{
	const struct driver *const lists[] = { intel_drivers, amd_drivers,
		arm_drivers, uncore_drivers };

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		for (const struct driver *d = lists[i]; d->name != NULL; d++)
			if (strcmp(d->name, name) == 0)
				return d;
	(void)fprintf(stderr, "PMU model: no driver %s\n", name);
	abort();
}

static int
take_number(char **at)
{
	return (int)strtol(*at, at, 10);
}

/* Each PMU is "DRIVER TYPE FIRST LAST HOME;". */
static void
load_pmus(const char *at)
{
	while (*at != '\0' && loaded.npmus < PMUS_MAX) {
		struct pmu *pmu = &loaded.pmus[loaded.npmus++];
		char name[32], *rest = strchr(at, ' ');

		(void)snprintf(
		    name, sizeof(name), "%.*s", (int)(rest - at), at);
		pmu->driver = find_driver(name);
		pmu->type = (uint32_t)take_number(&rest);
		pmu->first = take_number(&rest);
		pmu->last = take_number(&rest);
		pmu->home = take_number(&rest);
		loaded.hybrid |= pmu->home >= 0 || pmu->last < pmu->first;
		at = rest + 1;
	}
}

/* Each is "CODE RATE;". */
static void
load_rates(const char *at)
{
	for (size_t i = 0; *at != '\0' && i + 1 < COUNT_OF(loaded.rates); i++) {
		char *rest;

		loaded.rates[i].code = strtoull(at, &rest, 0);
		loaded.rates[i].rate = strtod(rest, &rest);
		at = rest + 1;
	}
}

static void
load(void)
{
	static const char *const wrongs[] = { [WRONG_NONE] = "",
		[WRONG_ALL] = "all",
		[WRONG_GROUP] = "group",
		[WRONG_MULTIPLEXED] = "multiplexed",
		[WRONG_USER_READ] = "user-read",
		[WRONG_SAMPLING] = "sampling" };

	loaded.root = text("PMU_MODEL_ROOT");
	loaded.log = text("PMU_MODEL_LOG");
	loaded.watchdog = is_set("PMU_MODEL_WATCHDOG");
	loaded.rdpmc = is_set("PMU_MODEL_RDPMC");
	loaded.faults = is_set("PMU_MODEL_FAULTS");
	loaded.flat = is_set("PMU_MODEL_FLAT");
	loaded.loops = is_set("PMU_MODEL_LOOPS");
	loaded.taken = (unsigned)strtoul(text("PMU_MODEL_TAKEN"), NULL, 0);
	loaded.factor = strtod(text("PMU_MODEL_FACTOR"), NULL);
	loaded.wrong_code = strtoull(text("PMU_MODEL_WRONG_CODE"), NULL, 0);
	for (size_t i = 0; i < COUNT_OF(wrongs); i++)
		if (strcmp(text("PMU_MODEL_WRONG"), wrongs[i]) == 0)
			loaded.wrong = (enum wrong)i;
	load_pmus(text("PMU_MODEL_PMUS"));
	load_rates(text("PMU_MODEL_RATES"));
}

const struct settings *
settings(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	(void)pthread_once(&once, load);
	return &loaded;
}

/*
 * A stand-in counts on one CPU or on all. So where there are two types of core,
 * the program is kept to one CPU of each.
 */
__attribute__((constructor)) static void
confine(void)
{
	const struct settings *s = settings();
	cpu_set_t homes, allowed;

	CPU_ZERO(&homes);
	for (size_t i = 0; i < s->npmus; i++)
		if (s->pmus[i].home >= 0)
			CPU_SET((size_t)s->pmus[i].home, &homes);
	if (sched_getaffinity(0, sizeof(allowed), &allowed) < 0)
		return;
	CPU_AND(&allowed, &allowed, &homes);
	if (CPU_COUNT(&allowed) > 0)
		(void)sched_setaffinity(0, sizeof(allowed), &allowed);
}
