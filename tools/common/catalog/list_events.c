/* Prints the names of events, or their descriptions. */
#include <libpmc/catalog.h>
#include <string.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "analysis/util/text.h"
#include "common/catalog/catalog.h"

struct event_listing {
	FILE *out;
	const char *text; /* NULL for all */
	const char *indent;
	bool describe;
	size_t shown;
};

static int
print_entry(void *arg, const struct pmc_catalog_entry *entry)
{
	struct event_listing *listing = arg;

	if (listing->text != NULL &&
	    strcasestr(entry->name, listing->text) == NULL)
		return 0;
	(void)fputs(listing->indent, listing->out);
	text_put(listing->out, entry->name, NULL);
	if (listing->describe) {
		(void)fputs(":\t", listing->out);
		text_put(listing->out, entry->description, NULL);
	}
	(void)fputc('\n', listing->out);
	listing->shown++;
	return 0;
}

static int
print_entries(struct event_listing listing)
{
	const char *text = listing.text;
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
	return print_entries((struct event_listing) { out, .indent = "\t" });
}

int
catalog_names(FILE *out, const char *text, bool describe)
{
	return print_entries(
	    (struct event_listing) { out, text, "", .describe = describe });
}
