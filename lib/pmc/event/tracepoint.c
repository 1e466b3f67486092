/* Kernel tracepoints, named "group:event". */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "pmc/event/draft.h"
#include "pmc/event/list.h"
#include "pmc/event/name.h"
#include "pmc/kernel/refusal.h"
#include "pmc/kernel/sysfs.h"
#include "pmc/kernel/tracefs.h"

int
pmci_draft_tracepoint(struct pmci_draft *draft, const char *path)
{
	const int tracefs = pmci_tracefs_open(draft->spec.name);
	int64_t id;
	int code;

	if (tracefs < 0)
		return -1;
	id = pmci_tracefs_id(tracefs, path);
	code = errno;
	(void)close(tracefs);
	if (id < 0)
		return pmci_refusal_shortage(code);
	return pmci_draft_part(draft, PERF_TYPE_TRACEPOINT, (uint64_t)id) ? 1 :
									    -1;
}
