/* Hardware watchpoints: mem:ADDRESS[/LENGTH][:w|rw|x]. */
#include <errno.h>
#include <linux/hw_breakpoint.h>

#include "base/error.h"
#include "pmc/event/families.h"
#include "pmc/event/name_match.h"
#include "pmc/event/resolver.h"

#if defined(__x86_64__) || defined(__i386__)
enum { CODE_LENGTH = sizeof(long), CODE_ALIGNMENT = 1, CAN_WATCH_READS = 0 };
#else
enum { CODE_LENGTH = 4, CODE_ALIGNMENT = 4, CAN_WATCH_READS = 1 };
#endif

static uint32_t
access_of(const char *text)
{
	if (name_among(text, ":rw|:wr") || text[0] == '\0')
		return HW_BREAKPOINT_RW;
	if (name_is(text, ":w"))
		return HW_BREAKPOINT_W;
	if (name_is(text, ":r"))
		return HW_BREAKPOINT_R;
	return name_is(text, ":x") ? HW_BREAKPOINT_X : HW_BREAKPOINT_EMPTY;
}

static int
bad(const char *name, const char *why)
{
	(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
	    "bad watchpoint \"%.200s\": %s", name, why);
	return pmci_remedy("write mem:0xADDRESS[/LENGTH][:w|rw|x]");
}

int
pmci_resolve_watchpoint(struct pmci_resolver *resolver, const char *name)
{
	const char *at = name_after(name, "mem:");
	struct pmci_event_part *part;
	uint64_t address, length = 4;
	uint32_t access;

	if (at == NULL)
		return 0;
	if ((at = pmci_number(at, 0, &address)) == NULL)
		return bad(name, "the address is not a number");
	if (*at == '/' &&
	    ((at = pmci_number(at + 1, 0, &length)) == NULL ||
		__builtin_popcountll(length) != 1 || length > 8))
		return bad(name, "the length must be 1, 2, 4 or 8");
	if ((access = access_of(at)) == HW_BREAKPOINT_EMPTY)
		return bad(name, "the access must be w, rw or x");
	if (address % (access == HW_BREAKPOINT_X ? CODE_ALIGNMENT : length) !=
	    0)
		return bad(
		    name, "the address must be a multiple of the length");
	if (access == HW_BREAKPOINT_R && !CAN_WATCH_READS)
		return pmci_resolver_unsupported(resolver,
		    "watches reads alone, which x86 cannot",
		    "use :rw, and subtract a count of :w");
	if ((part = pmci_resolver_add_part(
		 resolver, PERF_TYPE_BREAKPOINT, 0)) == NULL)
		return -1;
	part->attr.bp_type = access;
	part->attr.bp_addr = address;
	part->attr.bp_len = access == HW_BREAKPOINT_X ? CODE_LENGTH : length;
	resolver->event->pool = PMCI_POOL_BREAKPOINT;
	return pmci_resolver_set_name(resolver, "%s", name) < 0 ? -1 : 1;
}
