/* An event while it is being resolved. */
#ifndef PMCI_EVENT_RESOLVER_H
#define PMCI_EVENT_RESOLVER_H

#include "base/macros.h"
#include "pmc/event/event.h"
#include "pmc/event/specifier.h"
#include "pmc/event/table.h"
#include "pmc/kernel/pmu.h"

/* How an event relates to user and kernel mode. */
enum pmci_modes {
	PMCI_MODES_EITHER, /* the kernel can leave out either */
	PMCI_MODES_CLOCK,  /* modes filter its samples, but not its count */
	PMCI_MODES_KERNEL, /* it occurs in the kernel alone */
	PMCI_MODES_USER,   /* it occurs in user mode alone */
	PMCI_MODES_BOTH,   /* its PMU cannot tell them apart */
	PMCI_MODES_CHOSEN  /* its parts were picked to suit the qualifiers */
};

/* IBS has no room for the low four bits of a period. */
enum { PMCI_IBS_PERIOD_STEP = 16 };

struct pmci_resolver {
	struct pmci_spec spec;
	const struct pmci_event_use *use;
	struct pmci_event *event;
	size_t capacity; /* of event->parts */
	enum pmci_modes modes;
	bool took_terms; /* spec.terms were applied */
	/* A tracer that was named as an event; the caller records the failure.
	 */
	char misused_tracer[64];
};

/* These return -1, or NULL, with the cause recorded. */
int pmci_resolver_set_name(
    struct pmci_resolver *resolver, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds a clause to what the user is told. */
int pmci_resolver_add_notice(
    struct pmci_resolver *resolver, const char *format, ...) PRINTF_LIKE(2, 3);
int pmci_resolver_set_unit(
    struct pmci_resolver *resolver, const char *unit, double scale);
/* The pointer lasts until the next part is added. */
struct pmci_event_part *pmci_resolver_add_part(
    struct pmci_resolver *resolver, uint32_t type, uint64_t config);
/* Says that no such event can be had here, and why. */
int pmci_resolver_unsupported(
    const struct pmci_resolver *resolver, const char *why, const char *remedy);

/*
 * Adds a part on a PMU, and gives the event that PMU's class and abilities.
 * `hybrid' says that it is one of several core types. The encoding, such as
 * "event=0x76,umask=1" or "cas_count_read", may be empty.
 */
int pmci_resolver_add_on_pmu(struct pmci_resolver *resolver,
    const struct pmci_pmu *pmu, bool hybrid, const char *encoding);
/* Applies further terms to the last part. */
int pmci_resolver_add_terms(struct pmci_resolver *resolver,
    const struct pmci_pmu *pmu, const char *terms);
/* Tells the user if the event misses some of the core types. */
int pmci_resolver_note_cores(
    struct pmci_resolver *resolver, const struct pmci_pmus *cores);
/*
 * An Arm core opens any code, and reads 0 for one that it lacks. Whether its
 * driver shows that it lacks this one; and the failure to record then.
 */
bool pmci_core_lacks(const struct pmci_pmu *pmu, const struct pmci_row *row);
int pmci_resolver_unimplemented(const struct pmci_resolver *resolver);
bool pmci_is_tracer(const char *pmu);

/* Adds the tracepoint "group/event" as a part. 0 if the kernel has none such.
 */
int pmci_resolver_add_tracepoint(
    struct pmci_resolver *resolver, const char *path);

/* Chooses the modes and precision, given what this user may count. */
int pmci_resolver_choose_modes(struct pmci_resolver *resolver);

#endif
