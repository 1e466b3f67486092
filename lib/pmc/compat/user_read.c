#include "pmc/compat/user_read.h"

#include <time.h>

#include "pmc/counter/user_read.h"

struct pmci_pmc_page pmci_pmc_pages[PMCI_PMC_PAGES];

static struct pmci_pmc_page *
page_of(const struct pmci_pmc_group *group)
{
	if (group->group_id != 0 || group->counters == NULL ||
	    !(group->members[0]->flags & PMC_F_THREAD))
		return NULL;
	return &pmci_pmc_pages[group->members[0]->id % PMCI_PMC_PAGES];
}

void
pmci_pmc_page_open(const struct pmci_pmc_group *group)
{
	struct pmci_pmc_page *slot = page_of(group);
	const struct pmci_user_read_event *event;

	if (slot == NULL || group->counters->user_read.reader == NULL)
		return;
	event = group->counters->user_read.events;
	slot->reader = group->counters->user_read.reader;
	slot->page = event->page;
	slot->bias = event->offset.raw - group->members[0]->offset;
	slot->paused = event->offset.enabled - event->offset.running;
	__atomic_store_n(&slot->key, group->members[0]->id, __ATOMIC_RELEASE);
}

void
pmci_pmc_page_close(const struct pmci_pmc_group *group)
{
	struct pmci_pmc_page *slot = page_of(group);

	while (slot != NULL) {
		uint32_t key = group->members[0]->id;

		if (__atomic_compare_exchange_n(&slot->key, &key,
			PMCI_PMC_PAGE_NONE, false, __ATOMIC_ACQUIRE,
			__ATOMIC_ACQUIRE) ||
		    key == PMCI_PMC_PAGE_NONE)
			return;
		/* Not a yield, which a reader of lower priority would not get.
		 */
		(void)nanosleep(&(struct timespec) { 0, 1000 }, NULL);
	}
}

void
pmci_pmc_pages_abandon(void)
{
	for (size_t i = 0; i < PMCI_PMC_PAGES; i++)
		pmci_pmc_pages[i].key = PMCI_PMC_PAGE_NONE;
}
