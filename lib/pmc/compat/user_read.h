/*
 * pmc_read() for a running PMC_F_THREAD counter, in its own thread: straight
 * from the register, without the owner's lock.
 */
#ifndef PMCI_COMPAT_USER_READ_H
#define PMCI_COMPAT_USER_READ_H

#include "pmc/compat/group.h"
#include "pmc/kernel/user_page.h"

enum { PMCI_SHORTCUTS = 0x80, PMCI_SHORTCUT_NONE = 0, PMCI_SHORTCUT_BUSY = 1 };

struct pmci_shortcut {
	/* The handle, or BUSY while a reader keeps the page from going. */
	uint32_t key;
	void *reader;
	const struct perf_event_mmap_page *page;
	uint64_t bias; /* the kernel's count, less the PMC's value */
	uint64_t
	    paused; /* its enabled less its running time, if none is missed */
};

/* By the row in the handle. */
extern struct pmci_shortcut pmci_shortcuts[PMCI_SHORTCUTS]
    __attribute__((visibility("hidden")));

/* These need the owner's lock, and do nothing for a unit that has none. */
void pmci_shortcut_open(const struct pmci_unit *unit);
void pmci_shortcut_close(const struct pmci_unit *unit);
/* In a forked child, where the pages are not mapped. */
void pmci_shortcuts_abandon(void);

/* A call to libgcc for the exchange would cost a third of the whole read. */
#if defined(__aarch64__) && !defined(__clang__) && __GNUC__ >= 10
#define PMCI_SHORTCUT_CALLER __attribute__((target("no-outline-atomics")))
#else
#define PMCI_SHORTCUT_CALLER
#endif

/* False if the value must be had the long way. */
PMCI_INLINE bool
pmci_shortcut_read(pmc_id_t id, pmc_value_t *value)
{
	struct pmci_shortcut *way = &pmci_shortcuts[id % PMCI_SHORTCUTS];
	struct pmci_userpage_values now;
	uint32_t key = id;
	bool done;

	if (id <= PMCI_SHORTCUT_BUSY || value == NULL ||
	    !__atomic_compare_exchange_n(&way->key, &key, PMCI_SHORTCUT_BUSY,
		false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
		return false;
	done = way->reader == __builtin_thread_pointer() &&
	    pmci_userpage_read(way->page, &now) &&
	    now.enabled - now.running == way->paused;
	if (done)
		*value = now.count - way->bias;
	__atomic_store_n(&way->key, id, __ATOMIC_RELEASE);
	return done;
}

#endif
