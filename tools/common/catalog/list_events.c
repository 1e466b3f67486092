/* Prints the names of events, or their descriptions. */
#include <libpmc/catalog.h>
#include <string.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "analysis/util/text.h"
#include "common/catalog/catalog.h"

struct event_listing {
	FILE *out;
	const char *text; /* NULL for names alone */
	size_t shown;
};

static int
print_entry(void *arg, const struct pmc_catalog_entry *entry)
{
	struct event_listing *listing = arg;

	if (listing->text == NULL)
		(void)fputc('\t', listing->out);
	else if (strcasestr(entry->name, listing->text) == NULL)
		return 0;
	text_put(listing->out, entry->name, NULL);
	if (listing->text != NULL) {
		(void)fputs(":\t", listing->out);
		text_put(listing->out, entry->description, NULL);
	}
	(void)fputc('\n', listing->out);
	listing->shown++;
	return 0;
}

int
catalog_describe(FILE *out, const char *text)
{
	struct event_listing listing = { out, text, 0 };
	struct pmc_catalog_cpu cpu = { .size = sizeof(cpu) };
	uint32_t kinds = PMC_CATALOG_ALL;

	if (pmc_catalog_cpu(&cpu) < 0)
		return failure_from_pmc(FAILURE_SYSTEM);
	/* What cannot be counted here may be looked up, but is not offered. */
	if (cpu.core_types == 0 && text == NULL)
		kinds &= ~(PMC_CATALOG_GENERIC | PMC_CATALOG_VENDOR);
	if (pmc_catalog_list(kinds, print_entry, &listing) < 0)
		return failure_from_pmc(FAILURE_SYSTEM);
	if (listing.shown == 0 && text != NULL)
		warning("no event has \"%s\" in its name; %s lists them all",
		    text, front_end->list_events);
	return 0;
}

int
catalog_list(FILE *out)
{
	return catalog_describe(out, NULL);
}
