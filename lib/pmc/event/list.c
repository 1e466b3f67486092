#include "pmc/event/list.h"

int
pmci_list_one(const struct pmci_lister *lister, uint32_t kind, const char *name,
    const char *description)
{
	const struct pmc_catalog_entry entry = { sizeof(entry), kind, name,
		description };

	return lister->each(lister->arg, &entry);
}
