/* Hardware events under the names that Linux gives them on every CPU. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "pmc/event/families.h"
#include "pmc/event/name_match.h"
#include "pmc/event/resolver.h"
#include "pmc/event/table.h"
#include "pmc/kernel/open_errors.h"
#include "pmc/kernel/perf_open.h"
#include "pmc/kernel/sysfs.h"

/*
 * In the order of enum perf_hw_id. `on_arm' has the names in sysfs of the
 * events that Arm's and Apple's drivers choose for each, the preferred one
 * first.
 */
static const struct {
	char name[24], others[64], description[48], on_arm[32];
} hardware[] = {
	{ "cycles", "cpu-cycles|unhalted-cycles|unhalted-core-cycles",
	    "Core cycles while not halted", "cpu_cycles|cycles" },
	{ "instructions", "", "Instructions retired",
	    "inst_retired|instructions" },
	{ "cache-references", "", "Accesses to a cache, usually the last level",
	    "l1d_cache" },
	{ "cache-misses", "", "Misses in that cache", "l1d_cache_refill" },
	{ "branches", "branch-instructions|branch-instruction-retired",
	    "Branches retired", "br_retired|pc_write_retired" },
	{ "branch-misses", "branch-mispredicts|branch-misses-retired",
	    "Branches mispredicted", "br_mis_pred" },
	{ "bus-cycles", "", "Bus cycles", "bus_cycles" },
	{ "stalled-cycles-frontend", "idle-cycles-frontend",
	    "Cycles with nothing to issue", "stall_frontend" },
	{ "stalled-cycles-backend", "idle-cycles-backend",
	    "Cycles in which nothing could be issued", "stall_backend" },
	{ "ref-cycles", "", "Cycles at the nominal frequency", "" },
};

/* In the order of enum perf_hw_cache_id, and of its operations and results. */
static const char caches[][12] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
	"iTLB", "branch", "node" };
static const char outcomes[][16] = { "loads", "load-misses", "stores",
	"store-misses", "prefetches", "prefetch-misses" };

enum { GENERICS = nitems(hardware) + nitems(caches) * nitems(outcomes) };

struct generic {
	char name[32];
	const char *others, *description, *on_arm;
	uint32_t type;
	uint64_t config;
};

static struct generic
generic_at(size_t index)
{
	const size_t cache = (index - nitems(hardware)) / nitems(outcomes);
	const size_t outcome = (index - nitems(hardware)) % nitems(outcomes);
	struct generic g = { "", "", "Generic cache event", "",
		PERF_TYPE_HW_CACHE,
		cache | outcome / 2 << 8 | outcome % 2 << 16 };

	if (index >= nitems(hardware)) {
		(void)snprintf(g.name, sizeof(g.name), "%s-%s", caches[cache],
		    outcomes[outcome]);
		return g;
	}
	g = (struct generic) { "", hardware[index].others,
		hardware[index].description, hardware[index].on_arm,
		PERF_TYPE_HARDWARE, index };
	memcpy(g.name, hardware[index].name, sizeof(hardware[index].name));
	return g;
}

static bool
is_universal(const struct generic *g)
{
	return g->type == PERF_TYPE_HARDWARE &&
	    g->config <= PERF_COUNT_HW_INSTRUCTIONS;
}

static bool
is_refused(const struct perf_event_attr *attr)
{
	const int code = pmci_perf_try(attr, 0, -1);

	return code == ENOENT || code == EINVAL || code == EOPNOTSUPP;
}

/*
 * An Arm core opens any raw code, and reads 0 for one that it lacks, so only a
 * code that its driver lists will do. Returns as encode() does.
 */
static int
encode_as_listed(
    const char *names, const struct pmci_pmu *pmu, struct perf_event_attr *attr)
{
	while (*names != '\0') {
		const size_t length = strcspn(names, "|");
		char text[64];

		if (pmci_sysfs_text(text, sizeof(text),
			PMCI_PMU_DIR "/events/%.*s", pmu->name, (int)length,
			names) == 0) {
			attr->type = pmu->type;
			attr->config = pmci_encoding_term(text, "event");
			return 1;
		}
		if (pmci_refusal_shortage(errno) < 0)
			return -1;
		names += length + (names[length] == '|');
	}
	return 0;
}

/* 1; or 0 if this core type has no such event; or -1 with the cause recorded.
 */
static int
encode(const struct generic *g, const struct pmci_pmu *pmu, bool hybrid,
    struct perf_event_attr *attr)
{
	*attr = pmci_pmu_generic(pmu, hybrid, g->type, g->config);
	if (g->on_arm[0] == '\0' || pmci_cpu_vendor() != PMCI_VENDOR_ARM)
		return is_universal(g) || pmci_sysfs_is_foreign() ||
		    !is_refused(attr);
	if (!hybrid && (is_universal(g) || pmci_sysfs_is_foreign()))
		return 1;
	/*
	 * Arm's driver takes a PMU's type in `config' only from Linux 6.6, and
	 * older ones know no `branches' on a core with br_retired alone.
	 */
	return pmci_sysfs_is_foreign() || is_refused(attr) ?
	    encode_as_listed(g->on_arm, pmu, attr) :
	    1;
}

/* cmask and its like go into a raw code, which sysfs has under these names. */
static const char *
sysfs_name(const struct generic *g)
{
	if (name_is(g->name, "cycles"))
		return "cpu-cycles";
	return name_is(g->name, "branches") ? "branch-instructions" : g->name;
}

/*
 * How many core types must have the event. Arm's types mostly lack one or
 * another of the basic events, and a part of those would pass for the whole.
 */
static size_t
types_needed(const struct generic *g, const struct pmci_pmus *cores)
{
	return g->on_arm[0] != '\0' && pmci_cpu_vendor() == PMCI_VENDOR_ARM ?
	    cores->count :
	    1;
}

static int
add_parts(struct pmci_resolver *resolver, const struct generic *g,
    const struct pmci_pmus *cores)
{
	const bool raw = resolver->spec.terms[0] != '\0',
		   hybrid = cores->count > 1;
	struct pmci_event *event = resolver->event;

	for (size_t i = 0; i < cores->count; i++) {
		struct perf_event_attr attr;
		const int has = encode(g, &cores->items[i], hybrid, &attr);

		if (has == 0)
			continue;
		if (has < 0 ||
		    pmci_resolver_add_on_pmu(resolver, &cores->items[i], hybrid,
			raw ? sysfs_name(g) : "") < 0)
			return -1;
		if (!raw) {
			event->parts[event->nparts - 1].attr.type = attr.type;
			event->parts[event->nparts - 1].attr.config =
			    attr.config;
		}
	}
	if (event->nparts == 0)
		return pmci_resolver_unsupported(resolver,
		    "is not an event that this CPU has",
		    "pmc list shows those that it does");
	if (event->nparts < types_needed(g, cores))
		return pmci_resolver_unsupported(resolver,
		    "is not an event that every type of core here has",
		    "count one type's event as PMU/NAME/; pmc list shows them");
	if (pmci_resolver_set_name(resolver, "%s", g->name) < 0 ||
	    pmci_resolver_note_cores(resolver, cores) < 0)
		return -1;
	return 1;
}

static int
without_pmu(struct pmci_resolver *resolver, const struct generic *g)
{
	if (!name_is(g->name, "instructions") ||
	    resolver->spec.terms[0] != '\0')
		return pmci_refusal_no_pmu(EOPNOTSUPP, resolver->spec.name);
	resolver->event->stand_in = true;
	if (pmci_resolver_add_notice(resolver,
		"this machine has no PMU, so instructions means "
		"SOFT-CLOCK.HARD, ticks of CPU time") < 0)
		return -1;
	return pmci_resolve_soft(resolver, "CLOCK.HARD");
}

int
pmci_resolve_generic(struct pmci_resolver *resolver, const char *name)
{
	for (size_t i = 0; i < GENERICS; i++) {
		const struct generic g = generic_at(i);
		struct pmci_pmus cores;
		int result;

		if (!name_is(name, g.name) && !name_among(name, g.others))
			continue;
		if (pmci_pmus_core(&cores) < 0)
			return -1;
		result = cores.count > 0 ? add_parts(resolver, &g, &cores) :
					   without_pmu(resolver, &g);
		free(cores.items);
		return result;
	}
	return 0;
}

/* Takes the longest of the words that text starts with. Its index, or -1. */
static int
take_word(const char **text, const char (*words)[40], size_t count)
{
	const char *const at = *text;
	size_t longest = 0;
	int index = -1;

	for (size_t i = 0; i < count; i++) {
		for (const char *word = words[i]; *word != '\0';) {
			const size_t length = strcspn(word, "|");

			if (length > longest &&
			    name_after_n(at, word, length) != NULL &&
			    (at[length] == '\0' ||
				name_fold(at[length]) == '-')) {
				longest = length;
				index = (int)i;
			}
			word += length + (word[length] == '|');
		}
	}
	*text = at + longest + (index >= 0 && at[longest] != '\0');
	return index;
}

int
pmci_resolve_cache(struct pmci_resolver *resolver, const char *name)
{
	static const char units[nitems(caches)][40] = {
		"L1-dcache|l1-d|l1d|L1-data",
		"L1-icache|l1-i|l1i|L1-instruction", "LLC",
		"dTLB|d-tlb|Data-TLB", "iTLB|i-tlb|Instruction-TLB",
		"branch|bpu|btb|bpc", "node"
	};
	static const char operations[][40] = { "load|loads|read",
		"store|stores|write", "prefetch|prefetches" };
	static const char results[][40] = { "refs|reference|ops|access",
		"miss|misses" };
	const int unit = take_word(&name, units, nitems(units));
	const int operation = take_word(&name, operations, nitems(operations));
	const int result = take_word(&name, results, nitems(results));
	char usual[32];

	if (unit < 0 || (operation < 0 && result < 0) || name[0] != '\0')
		return 0;
	(void)snprintf(usual, sizeof(usual), "%s-%s", caches[unit],
	    outcomes[(operation > 0 ? 2 * operation : 0) + (result == 1)]);
	return pmci_resolve_generic(resolver, usual);
}

static int
list_names(const struct pmci_lister *lister, const struct generic *g)
{
	int result =
	    pmci_list_one(lister, PMC_CATALOG_GENERIC, g->name, g->description);
	char others[sizeof(hardware[0].others)], *rest = others;

	(void)snprintf(others, sizeof(others), "%s", g->others);
	while (result == 0 && rest != NULL && rest[0] != '\0')
		result = pmci_list_one(lister, PMC_CATALOG_GENERIC,
		    strsep(&rest, "|"), g->description);
	return result;
}

int
pmci_list_generic(const struct pmci_lister *lister)
{
	struct pmci_pmus cores;
	int result = pmci_pmus_core(&cores);

	for (size_t i = 0; result == 0 && i < GENERICS; i++) {
		const struct generic g = generic_at(i);
		size_t types = 0;

		for (size_t c = 0; result == 0 && c < cores.count; c++) {
			struct perf_event_attr attr;
			const int has =
			    encode(&g, &cores.items[c], cores.count > 1, &attr);

			types += has > 0;
			result = has < 0 ? -1 : 0;
		}
		if (result == 0 &&
		    (cores.count == 0 || types >= types_needed(&g, &cores)))
			result = list_names(lister, &g);
	}
	free(cores.items);
	return result;
}
