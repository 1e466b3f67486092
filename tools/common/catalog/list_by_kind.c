/* Prints the events by kind, for people or as JSON. */
#include <libpmc/catalog.h>
#include <string.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "common/catalog/catalog.h"
#include "common/catalog/list_metrics.h"
#include "common/output/fields.h"
#include "common/output/grid.h"

enum {
	NEEDS_PMU = PMC_CATALOG_GENERIC | PMC_CATALOG_VENDOR,
	METRICS = 1 << 30 /* a kind that is not libpmc's */
};

static const struct event_kind {
	uint32_t bit;
	const char *name, *perf_name, *heading;
} kinds[] = {
	{ PMC_CATALOG_SOFT, "software", "sw", "Software events" },
	{ PMC_CATALOG_GENERIC, "hardware", "hw", "Hardware events" },
	{ PMC_CATALOG_VENDOR, "vendor", "vendor", "Events of this CPU model" },
	{ PMC_CATALOG_SYSFS, "driver", "pmu", "Events of PMU drivers" },
	{ PMC_CATALOG_TRACER, "tracer", "tracer", "Hardware tracers" },
	{ PMC_CATALOG_TRACEPOINT, "tracepoint", "tracepoint", "Tracepoints" },
};

struct kind_listing {
	struct fields fields;
	bool json, has_pmu;
	const char *text; /* or NULL */
	struct grid grid;
	size_t shown;

	const struct event_kind *kind;
	const struct pmc_catalog_entry *entry;
};

static bool
lacks_pmu(const struct kind_listing *listing)
{
	return !listing->has_pmu && (listing->kind->bit & NEEDS_PMU) != 0;
}

static void
put_event(struct fields *fields, const void *kind_listing)
{
	const struct kind_listing *listing = kind_listing;

	field_text(fields, "type", "event");
	field_text(fields, "name", listing->entry->name);
	field_text(fields, "kind", listing->kind->name);
	field_text(fields, "description", listing->entry->description);
	field_flag(fields, "lacks_pmu", or_absent(lacks_pmu(listing)), true);
}

static int
add_entry(void *kind_listing, const struct pmc_catalog_entry *entry)
{
	struct kind_listing *listing = kind_listing;

	if (listing->text != NULL &&
	    strcasestr(entry->name, listing->text) == NULL)
		return 0;
	listing->shown++;
	if (listing->json) {
		listing->entry = entry;
		fields_line(&listing->fields, put_event, listing);
		return 0;
	}
	grid_add(&listing->grid, GRID_LEFT, "%s", entry->name);
	grid_add(&listing->grid, GRID_FREE, "%s", entry->description);
	grid_end_row(&listing->grid);
	return 0;
}

static int
print_kind(struct kind_listing *listing)
{
	const size_t before = listing->shown;
	FILE *out = listing->fields.out;

	if (pmc_catalog_list(listing->kind->bit, add_entry, listing) < 0)
		return failure_from_pmc(FAILURE_SYSTEM);
	if (listing->json || listing->shown == before)
		return 0;
	(void)fprintf(out, "%s%s%s:\n", before > 0 ? "\n" : "",
	    listing->kind->heading,
	    lacks_pmu(listing) ? " (not countable here, for lack of a PMU)" :
				 "");
	return grid_print(&listing->grid, out);
}

static uint32_t
kind_named(const char *text)
{
	if (text != NULL &&
	    (strcmp(text, "metric") == 0 || strcmp(text, "metrics") == 0 ||
		strcmp(text, "metricgroup") == 0))
		return METRICS;
	for (size_t i = 0; text != NULL && i < nitems(kinds); i++)
		if (strcmp(text, kinds[i].name) == 0 ||
		    strcmp(text, kinds[i].perf_name) == 0)
			return kinds[i].bit;
	return 0;
}

int
catalog_list_by_kind(FILE *out, const struct catalog_query *query)
{
	const uint32_t named = kind_named(query->text);
	struct pmc_catalog_cpu cpu = { .size = sizeof(cpu) };
	struct kind_listing listing = { .fields.out = out,
		.json = query->json,
		.text = named != 0 ? NULL : query->text };

	if (pmc_catalog_cpu(&cpu) < 0)
		return failure_from_pmc(FAILURE_SYSTEM);
	listing.has_pmu = cpu.core_types > 0;
	for (size_t i = 0; i < nitems(kinds); i++) {
		listing.kind = &kinds[i];
		/* What cannot be counted here is shown only on request. */
		if ((named != 0 && named != kinds[i].bit) ||
		    (query->text == NULL && lacks_pmu(&listing)))
			continue;
		if (print_kind(&listing) < 0)
			return -1;
	}
	if ((named == 0 || named == METRICS) &&
	    list_metrics(out,
		&(struct metric_query) {
		    listing.text, query->text != NULL, query->json },
		&listing.shown) < 0)
		return -1;
	(void)fflush(out);
	if (listing.shown == 0 && named != 0)
		warning("there are no %s events for you here; %s says why",
		    query->text, front_end->doctor);
	else if (listing.shown == 0 && query->text != NULL)
		warning("no event has \"%s\" in its name; %s shows them all",
		    query->text, front_end->list_events);
	else if (query->text == NULL && !listing.has_pmu && !query->json)
		(void)fprintf(out,
		    "\nThis machine has no hardware counters; see %s.\n",
		    front_end->doctor);
	return 0;
}
