#include <errno.h>
#include <stdlib.h>
#include "pmc/event/draft.h"
#include "pmc/event/list.h"
#include "pmc/event/name.h"
#include "pmc/kernel/cpu.h"
#include "pmc/kernel/refusal.h"

int
pmci_resolve_generic(struct pmci_draft *draft, const char *name)
{
	static const char names[][56] = { "cycles|cpu-cycles|unhalted-cycles",
		"instructions", "cache-references", "cache-misses",
		"branches|branch-instructions",
		"branch-misses|branch-mispredicts" };

	for (uint32_t i = 0; i < nitems(names); i++) {
		if (!name_among(name, names[i]))
			continue;
		if (pmci_core_pmu()->general == 0 && i != 1)
			return pmci_refusal_no_pmu(EOPNOTSUPP, name);
		if (pmci_core_pmu()->general == 0) {
			draft->event->stand_in = true;
			if (pmci_draft_notice(draft, "this machine has no PMU, so "
			    "instructions means CLOCK.HARD") < 0)
				return -1;
			return pmci_resolve_soft(draft, "CLOCK.HARD");
		}
		draft->event->pool = PMCI_POOL_CORE;
		draft->event->info.pmc_class = pmci_core_class();
		draft->event->info.width = pmci_core_pmu()->width;
		if (pmci_draft_name(draft, "%s", name) < 0)
			return -1;
		return pmci_draft_part(draft, PERF_TYPE_HARDWARE, i) ? 1 : -1;
	}
	return 0;
}
