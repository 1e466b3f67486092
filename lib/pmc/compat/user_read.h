/*
 * pmc_read() for a running PMC_F_THREAD counter, in its own thread: straight
 * from the register, without the owner's lock.
 */
#ifndef PMCI_COMPAT_USER_READ_H
#define PMCI_COMPAT_USER_READ_H

#include "pmc/compat/types.h"
#include "pmc/kernel/user_page.h"

enum { PMCI_PMC_PAGES = 0x80, PMCI_PMC_PAGE_NONE = 0, PMCI_PMC_PAGE_BUSY = 1 };

struct pmci_pmc_page {
	/* The handle, or BUSY while a reader keeps the page from going. */
	uint32_t key;
	void *reader;
	const struct perf_event_mmap_page *page;
	uint64_t bias; /* the kernel's count, less the PMC's value */
	uint64_t
	    paused; /* its enabled less its running time, if none is missed */
};

/* By the row in the handle. */
extern struct pmci_pmc_page pmci_pmc_pages[PMCI_PMC_PAGES]
    __attribute__((visibility("hidden")));

/* These need the owner's lock, and do nothing for a group that has none. */
void pmci_pmc_page_open(const struct pmci_pmc_group *group);
void pmci_pmc_page_close(const struct pmci_pmc_group *group);
/* In a forked child, where the pages are not mapped. */
void pmci_pmc_pages_abandon(void);

/* A call to libgcc for the exchange would cost a third of the whole read. */
#if defined(__aarch64__) && !defined(__clang__) && __GNUC__ >= 10
#define PMCI_PMC_PAGE_CALLER __attribute__((target("no-outline-atomics")))
#else
#define PMCI_PMC_PAGE_CALLER
#endif

/* False if the value must be read under the lock. */
PMCI_INLINE bool
pmci_pmc_page_read(pmc_id_t id, pmc_value_t *value)
{
	struct pmci_pmc_page *slot = &pmci_pmc_pages[id % PMCI_PMC_PAGES];
	struct pmci_userpage_values now;
	uint32_t key = id;
	bool done;

	if (id <= PMCI_PMC_PAGE_BUSY || value == NULL ||
	    !__atomic_compare_exchange_n(&slot->key, &key, PMCI_PMC_PAGE_BUSY,
		false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
		return false;
	done = slot->reader == __builtin_thread_pointer() &&
	    pmci_userpage_read(slot->page, &now) &&
	    now.enabled - now.running == slot->paused;
	if (done)
		*value = now.count - slot->bias;
	__atomic_store_n(&slot->key, id, __ATOMIC_RELEASE);
	return done;
}

#endif
