/*
 * Counts each built-in name of a hardware event in turn, under the model. In
 * the model's log, a line that gives the name precedes the opens that count it,
 * and one that gives the error, if any, follows them.
 */
#include <err.h>
#include <libpmc/catalog.h>
#include <libpmc/counters.h>
#include <stdio.h>
#include <stdlib.h>

static int
open_name(void *log, const struct pmc_catalog_entry *entry)
{
	struct pmc_target target = { .size = sizeof(target),
		.kind = PMC_TARGET_THREAD };
	struct pmc_counters *set = pmc_counters_create(NULL);
	const struct pmc_event_opts system = { .size = sizeof(system),
		.flags = PMC_EVENT_SYSTEM };
	int result = pmc_counters_add(set, entry->name, NULL);

	if (result < 0) {
		target.kind = PMC_TARGET_CPU;
		result = pmc_counters_add(set, entry->name, &system);
	}
	fprintf(log, "{\"action\":\"name\",\"name\":\"%s\"}\n", entry->name);
	if (result >= 0)
		result = pmc_counters_attach(set, &target);
	fprintf(log, "{\"action\":\"end\",\"error\":\"%s\"}\n",
	    result < 0 ? pmc_last_error()->message : "");
	pmc_counters_release(set);
	return 0;
}

int
main(void)
{
	const char *path = getenv("PMU_MODEL_LOG");
	FILE *log = path != NULL ? fopen(path, "a") : NULL;

	if (log == NULL)
		errx(1, "this runs under the model");
	setlinebuf(log);
	if (pmc_catalog_list(
		PMC_CATALOG_GENERIC | PMC_CATALOG_VENDOR | PMC_CATALOG_SYSFS,
		open_name, log) != 0)
		errx(1, "%s", pmc_last_error()->message);
	return fclose(log) != 0;
}
