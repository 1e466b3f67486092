/* Names from the CPU's table, and FreeBSD's aliases for them. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/pmc.h>

#include "pmc/event/families.h"
#include "pmc/event/name_match.h"
#include "pmc/event/resolver.h"
#include "pmc/event/table.h"
#include "pmc/kernel/open_errors.h"

enum { NAME_MAX_LENGTH = 128 };

/* The first four resolve as generic events; here they serve pmc_pmu_*(). */
static const struct alias {
	char names[64], by_vendor[PMCI_VENDOR_OTHER][96];
} aliases[] = {
	{ "instructions",
	    { "inst_retired.any", "ex_ret_instr", "inst_retired" } },
	{ "unhalted-cycles|unhalted-core-cycles",
	    { "cpu_clk_unhalted.thread|cpu_clk_unhalted.core",
		"ls_not_halted_cyc", "cpu_cycles" } },
	{ "branches|branch-instruction-retired",
	    { "br_inst_retired.all_branches", "ex_ret_brn", "br_retired" } },
	{ "branch-mispredicts|branch-misses-retired",
	    { "br_misp_retired.all_branches", "ex_ret_brn_misp",
		"br_mis_pred_retired" } },
	{ "LLC-REFERENCE",
	    { "longest_lat_cache.reference",
		"l3_request_g1.caching_l3_cache_accesses|"
		"l3_lookup_state.all_coherent_accesses_to_l3",
		"ll_cache_rd" } },
	{ "LLC-MISSES",
	    { "longest_lat_cache.miss",
		"l3_comb_clstr_state.request_miss|l3_lookup_state.l3_miss",
		"ll_cache_miss_rd" } },
	{ "LLC-MISS-RHITM",
	    { "mem_load_l3_miss_retired.remote_hitm", "", "" } },
	{ "RESOURCE_STALL|RESOURCE_STALLS_ANY",
	    { "resource_stalls.any", "", "" } },
	{ "interrupts",
	    { "hw_interrupts.received", "ls_int_taken", "exc_irq" } },
	{ "ic-misses",
	    { "frontend_retired.l1i_miss|icache.misses",
		"ic_tag_hit_miss.instruction_cache_miss|"
		"l2_cache_accesses_from_ic_misses",
		"l1i_cache_refill" } },
	{ "dc-misses",
	    { "l1d.replacement",
		"l2_cache_accesses_from_dc_misses|l2_request_g1.all_dc",
		"l1d_cache_refill" } },
};

enum { GENERIC_ALIASES = 4 };

const char *
pmci_alias_names(const char *name, enum pmci_vendor vendor)
{
	for (size_t i = 0; i < nitems(aliases); i++)
		if (name_among(name, aliases[i].names))
			return vendor < PMCI_VENDOR_OTHER ?
			    aliases[i].by_vendor[vendor] :
			    "";
	return NULL;
}

/* An event as one PMU has it. */
struct match {
	struct pmci_row row;
	char name[NAME_MAX_LENGTH], united[64];
};

static bool
is_for(const struct pmci_row *row, const char *core)
{
	if (core == NULL)
		return row->pmu[0] != '\0' &&
		    name_after(row->pmu, "cpu_") == NULL;
	/* An older kernel, or a hypervisor, shows large cores as a plain "cpu".
	 */
	return row->pmu[0] == '\0' || strcmp(row->pmu, core) == 0 ||
	    (strcmp(core, "cpu") == 0 && strcmp(row->pmu, "cpu_core") == 0);
}

/* Whether the row is for a type of core that is not among these. */
static bool
is_for_absent_cores(const struct pmci_row *row, const struct pmci_pmus *cores)
{
	for (size_t i = 0; i < cores->count; i++)
		if (is_for(row, cores->items[i].name))
			return false;
	return cores->count > 0 && !is_for(row, NULL);
}

/* Whether the encoding is an event and a unit mask, with no other term. */
static bool
is_plain(const char *encoding)
{
	for (; encoding != NULL; encoding = strchr(encoding, ',')) {
		encoding += *encoding == ',';
		if (name_after(encoding, "event=") == NULL &&
		    name_after(encoding, "umask=") == NULL &&
		    name_after(encoding, "period=") == NULL)
			return false;
	}
	return true;
}

/*
 * NAME.all: the union of NAME's unit masks, if they share one event code. That
 * is for AMD alone: Intel's masks are often numbers, whose union means nothing.
 */
static bool
unite_umasks(const struct pmci_table *table, const char *name, const char *core,
    struct match *match)
{
	uint64_t code = 0, mask = 0;

	for (struct pmci_row row = { 0 }; pmci_table_next(table, &row);) {
		const size_t stem = strcspn(row.name, ".");
		const char *rest = name_after_n(name, row.name, stem);

		if (rest == NULL || !name_is(rest, ".all") ||
		    !is_for(&row, core) || row.name[stem] == '\0' ||
		    !is_plain(row.encoding))
			continue;
		if (mask != 0 &&
		    code != pmci_encoding_term(row.encoding, "event"))
			return false;
		code = pmci_encoding_term(row.encoding, "event");
		mask |= pmci_encoding_term(row.encoding, "umask");
		match->row = row;
		(void)snprintf(match->name, sizeof(match->name), "%.*s.all",
		    (int)stem, row.name);
	}
	(void)snprintf(match->united, sizeof(match->united),
	    "event=%#" PRIx64 ",umask=%#" PRIx64, code, mask);
	match->row.encoding = match->united;
	match->row.index = UINT32_MAX;
	return mask != 0;
}

/* `core' is a core PMU's name, or NULL for the PMUs outside the cores. */
static bool
look_up(const struct pmci_table *table, const char *name, const char *core,
    struct match *match)
{
	match->row = (struct pmci_row) { 0 };
	while (pmci_table_seek(table, name, &match->row)) {
		if (!is_for(&match->row, core))
			continue;
		(void)snprintf(
		    match->name, sizeof(match->name), "%s", match->row.name);
		return true;
	}
	return pmci_cpu_vendor() == PMCI_VENDOR_AMD &&
	    unite_umasks(table, name, core, match);
}

static int
add_match(struct pmci_resolver *resolver, const struct pmci_pmu *pmu,
    bool hybrid, const struct match *match)
{
	/* Higher numbers belong to other classes. */
	if (resolver->event->nparts == 0 && match->row.index < PMC_EV_TSC_TSC)
		resolver->event->code = match->row.index;
	if (pmci_resolver_set_name(resolver, "%s", match->name) < 0)
		return -1;
	return pmci_resolver_add_on_pmu(
	    resolver, pmu, hybrid, match->row.encoding);
}

static int
add_on_cores(struct pmci_resolver *resolver, const char *name,
    const struct pmci_pmus *cores)
{
	bool lacking = false;

	for (size_t i = 0; i < cores->count; i++) {
		const struct pmci_pmu *pmu = &cores->items[i];
		char cpuid[PMCI_CPU_ID_MAX];
		struct pmci_table table;
		struct match match;
		int found;

		pmci_cpu_id_of(&pmu->cpus, cpuid);
		if ((found = pmci_table_find(cpuid, &table)) < 0)
			return -1;
		if (found == 0 || !look_up(&table, name, pmu->name, &match))
			continue;
		if (pmci_core_lacks(pmu, &match.row))
			lacking = true;
		else if (add_match(resolver, pmu, cores->count > 1, &match) < 0)
			return -1;
	}
	if (resolver->event->nparts > 0)
		return pmci_resolver_note_cores(resolver, cores) < 0 ? -1 : 1;
	return lacking ? pmci_resolver_unimplemented(resolver) : 0;
}

static int
add_on_boxes(
    struct pmci_resolver *resolver, const struct match *match, bool has_pmu)
{
	struct pmci_pmus boxes;
	int result = pmci_pmus_named(&boxes, match->row.pmu);
	char why[128];

	for (size_t i = 0; result == 0 && i < boxes.count; i++)
		result = add_match(resolver, &boxes.items[i], false, match);
	free(boxes.items);
	if (result < 0 || boxes.count > 0)
		return result < 0 ? -1 : 1;
	if (!has_pmu)
		return pmci_refusal_no_pmu(EOPNOTSUPP, resolver->spec.name);
	(void)snprintf(why, sizeof(why),
	    "needs the %.60s PMU, which this machine does not show",
	    match->row.pmu);
	return pmci_resolver_unsupported(resolver, why,
	    "load amd_uncore or intel_uncore; virtual machines have neither");
}

static int
add_named(struct pmci_resolver *resolver, const char *name,
    const struct pmci_pmus *cores)
{
	struct pmci_table table;
	struct match match;
	int found = add_on_cores(resolver, name, cores);

	if (found != 0 || (found = pmci_table_find(pmci_cpu_id(), &table)) <= 0)
		return found;
	if (look_up(&table, name, NULL, &match))
		return add_on_boxes(resolver, &match, cores->count > 0);
	if (!look_up(&table, name, "cpu_core", &match) &&
	    !look_up(&table, name, "cpu_atom", &match))
		return 0;
	if (cores->count == 0)
		return pmci_refusal_no_pmu(EOPNOTSUPP, resolver->spec.name);
	return pmci_resolver_unsupported(resolver,
	    "is for a type of core that this machine lacks, or has turned off",
	    "pmc list shows the events of those that it has");
}

static int
add_alias(struct pmci_resolver *resolver, const char *names,
    const struct pmci_pmus *cores)
{
	char copy[sizeof(aliases[0].by_vendor[0])], *rest = copy;
	int found = 0;

	(void)snprintf(copy, sizeof(copy), "%s", names);
	while (found == 0 && rest != NULL && rest[0] != '\0') {
		const char *name = strsep(&rest, "|");

		if ((found = add_named(resolver, name, cores)) == 0)
			found = pmci_resolve_sysfs_name(resolver, name);
	}
	if (found == 0 && cores->count == 0)
		return pmci_refusal_no_pmu(EOPNOTSUPP, resolver->spec.name);
	return found != 0 ?
	    found :
	    pmci_resolver_unsupported(resolver, "has no equivalent on this CPU",
		"pmc list shows the events that it has");
}

int
pmci_resolve_vendor(struct pmci_resolver *resolver, const char *name)
{
	static const char classes[][8] = { "K8-", "IAP-", "IAF-", "ARMV8-" };
	const char *names = pmci_alias_names(name, pmci_cpu_vendor());
	struct pmci_pmus cores;
	int found;

	for (size_t i = 0; i < nitems(classes); i++)
		if (name_after(name, classes[i]) != NULL)
			name += strlen(classes[i]);
	if (pmci_pmus_core(&cores) < 0)
		return -1;
	found = names != NULL ? add_alias(resolver, names, &cores) :
				add_named(resolver, name, &cores);
	free(cores.items);
	return found;
}

static int
list_table(const struct pmci_lister *lister, const struct pmci_table *table,
    const struct pmci_pmus *cores, const struct pmci_pmu *core,
    const struct pmci_table *listed)
{
	const char *previous = "";
	int result = 0;

	for (struct pmci_row row = { 0 };
	     result == 0 && pmci_table_next(table, &row);) {
		if (strcmp(row.name, previous) == 0 ||
		    is_for_absent_cores(&row, cores) ||
		    (core != NULL && pmci_core_lacks(core, &row)) ||
		    (listed->rows != NULL &&
			pmci_table_seek(
			    listed, row.name, &(struct pmci_row) { 0 })))
			continue;
		previous = row.name;
		result = pmci_list_one(lister, PMC_CATALOG_VENDOR, row.name,
		    row.description[0] ? row.description : row.encoding);
	}
	return result;
}

static int
list_aliases(const struct pmci_lister *lister, const struct pmci_table *table,
    const struct pmci_pmu *core)
{
	int result = 0;

	for (size_t i = GENERIC_ALIASES; result == 0 && i < nitems(aliases);
	     i++) {
		char name[sizeof(aliases[0].names)];
		const char *names;

		memcpy(name, aliases[i].names, sizeof(name));
		name[strcspn(name, "|")] = '\0';
		names = pmci_alias_names(name, pmci_cpu_vendor());
		for (struct pmci_row row = { 0 };
		     pmci_table_next(table, &row);) {
			if (!name_among(row.name, names) ||
			    (core != NULL && pmci_core_lacks(core, &row)))
				continue;
			result = pmci_list_one(
			    lister, PMC_CATALOG_VENDOR, name, row.name);
			break;
		}
	}
	return result;
}

int
pmci_list_vendor(const struct pmci_lister *lister)
{
	struct pmci_table table, listed = { 0 };
	struct pmci_pmus cores;
	int result = pmci_pmus_core(&cores);

	for (size_t i = 0; result == 0 && (i == 0 || i < cores.count); i++) {
		const struct pmci_pmu *core =
		    cores.count ? &cores.items[i] : NULL;
		char cpuid[PMCI_CPU_ID_MAX];

		pmci_cpu_id_of(core ? &core->cpus : &(cpu_set_t) { 0 }, cpuid);
		if ((result = pmci_table_find(cpuid, &table)) <= 0)
			continue;
		result = listed.rows == NULL ?
		    list_aliases(lister, &table, core) :
		    0;
		if (result == 0 && table.name != listed.name)
			result =
			    list_table(lister, &table, &cores, core, &listed);
		listed = table;
	}
	free(cores.items);
	return result;
}
