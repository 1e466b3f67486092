#include "pmc/compat/user_read.h"

#include <time.h>

#include "pmc/counter/user_read.h"

struct pmci_shortcut pmci_shortcuts[PMCI_SHORTCUTS];

static struct pmci_shortcut *
shortcut_of(const struct pmci_unit *unit)
{
	if (unit->group_id != 0 || unit->counters == NULL ||
	    !(unit->members[0]->flags & PMC_F_THREAD))
		return NULL;
	return &pmci_shortcuts[unit->members[0]->id % PMCI_SHORTCUTS];
}

void
pmci_shortcut_open(const struct pmci_unit *unit)
{
	struct pmci_shortcut *way = shortcut_of(unit);
	const struct pmci_user_read_event *event;

	if (way == NULL || unit->counters->user_read.reader == NULL)
		return;
	event = unit->counters->user_read.events;
	way->reader = unit->counters->user_read.reader;
	way->page = event->page;
	way->bias = event->offset.raw - unit->members[0]->offset;
	way->paused = event->offset.enabled - event->offset.running;
	__atomic_store_n(&way->key, unit->members[0]->id, __ATOMIC_RELEASE);
}

void
pmci_shortcut_close(const struct pmci_unit *unit)
{
	struct pmci_shortcut *way = shortcut_of(unit);

	while (way != NULL) {
		uint32_t key = unit->members[0]->id;

		if (__atomic_compare_exchange_n(&way->key, &key,
			PMCI_SHORTCUT_NONE, false, __ATOMIC_ACQUIRE,
			__ATOMIC_ACQUIRE) ||
		    key == PMCI_SHORTCUT_NONE)
			return;
		/* Not a yield, which a reader of lower priority would not get.
		 */
		(void)nanosleep(&(struct timespec) { 0, 1000 }, NULL);
	}
}

void
pmci_shortcuts_abandon(void)
{
	for (size_t i = 0; i < PMCI_SHORTCUTS; i++)
		pmci_shortcuts[i].key = PMCI_SHORTCUT_NONE;
}
