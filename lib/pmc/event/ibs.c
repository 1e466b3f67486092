/* FreeBSD's names for AMD's instruction-based sampling (IBS). */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "pmc/event/families.h"
#include "pmc/event/name_match.h"
#include "pmc/event/resolver.h"
#include "pmc/event/table.h"
#include "pmc/kernel/open_errors.h"
#include "pmc/kernel/sysfs.h"

enum { LATENCY_STEP = 128, LATENCY_MAX = 2048 };

static const struct ibs_unit {
	char name[12], pmu[12], terms[40], qualifiers[48], description[48];
} units[] = {
	{ "ibs-fetch", "ibs_fetch", "l3missonly|rand_en",
	    "l3miss and randomize",
	    "Instruction fetches, sampled by AMD's IBS" },
	{ "ibs-op", "ibs_op", "l3missonly|rand_en|cnt_ctl|ldlat",
	    "l3miss, randomize, opcount and ldlat=N",
	    "Micro-operations, sampled by AMD's IBS" },
};

static int
check_term(const struct ibs_unit *unit, const char *term, uint64_t value)
{
	if (!name_among(term, unit->terms)) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "a qualifier is not one of %s's", unit->name);
		return pmci_remedy("it takes %s", unit->qualifiers);
	}
	if (!name_is(term, "ldlat") ||
	    (value != 0 && value <= LATENCY_MAX && value % LATENCY_STEP == 0))
		return 0;
	(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE, "%s cannot take ldlat=%llu",
	    unit->name, (unsigned long long)value);
	return pmci_remedy("give a multiple of %d, from %d to %d", LATENCY_STEP,
	    LATENCY_STEP, LATENCY_MAX);
}

/* The driver shows a term only where the CPU has the feature. */
static int
require_term(const struct pmci_resolver *resolver, const struct ibs_unit *unit,
    const char *term)
{
	char format[64];

	if (pmci_sysfs_text(format, sizeof(format), PMCI_PMU_DIR "/format/%s",
		unit->pmu, term) == 0)
		return 0;
	if (pmci_refusal_shortage(errno) < 0)
		return -1;
	return pmci_resolver_unsupported(resolver,
	    "has a qualifier that this CPU or kernel lacks",
	    name_is(term, "ldlat") ? "ldlat needs Zen 5 and Linux 6.15" :
		name_is(term, "l3missonly") ?
				     "l3miss needs Zen 4 and Linux 5.19" :
				     "leave it out");
}

/* Leaves in spec.terms what the driver is to be given. */
static int
translate_terms(struct pmci_resolver *resolver, const struct ibs_unit *unit)
{
	char *const terms = resolver->spec.terms;
	char asked[sizeof(resolver->spec.terms)], *rest = asked + 1;

	if (terms[0] == '\0')
		return 0;
	memcpy(asked, terms, sizeof(asked));
	terms[0] = '\0';
	while (rest != NULL) {
		char *value = strsep(&rest, ",");
		const char *term = strsep(&value, "=");
		const size_t used = strlen(terms);

		if (check_term(unit, term, strtoull(value, NULL, 0)) < 0)
			return -1;
		/* The hardware always randomizes the interval between ops. */
		if (name_is(term, "rand_en") && name_is(unit->name, "ibs-op"))
			continue;
		if (require_term(resolver, unit, term) < 0)
			return -1;
		(void)snprintf(
		    terms + used, sizeof(asked) - used, ",%s=%s", term, value);
	}
	return 0;
}

static int
add_unit(struct pmci_resolver *resolver, const struct ibs_unit *unit,
    const struct pmci_pmu *pmu)
{
	bool by_latency;

	if (translate_terms(resolver, unit) < 0 ||
	    pmci_resolver_set_name(resolver, "%s", unit->name) < 0)
		return -1;
	by_latency = pmci_encoding_term(resolver->spec.terms, "ldlat") != 0;
	if (pmci_resolver_add_on_pmu(
		resolver, pmu, false, by_latency ? "l3missonly" : "") < 0)
		return -1;
	if (!by_latency &&
	    pmci_encoding_term(resolver->spec.terms, "l3missonly") == 0)
		return 0;
	return pmci_resolver_add_notice(resolver,
	    "the hardware drops the samples that hit a cache, so the weights "
	    "give shares, not a count");
}

int
pmci_resolve_ibs(struct pmci_resolver *resolver, const char *name)
{
	for (size_t i = 0; i < nitems(units); i++) {
		struct pmci_pmus pmus;
		int result;

		if (!name_is(name, units[i].name))
			continue;
		if (pmci_pmus_named(&pmus, units[i].pmu) < 0)
			return -1;
		result = pmus.count > 0 ?
		    add_unit(resolver, &units[i], &pmus.items[0]) :
		    pmci_resolver_unsupported(resolver,
			"needs AMD's instruction-based sampling (IBS), which "
			"this machine does not have",
			"sample cycles or cpu-clock; virtual machines have no "
			"IBS, and some firmware turns it off");
		free(pmus.items);
		return result < 0 ? -1 : 1;
	}
	return 0;
}

const char *
pmci_ibs_name(size_t index)
{
	return index < nitems(units) ? units[index].name : NULL;
}

int
pmci_list_ibs(const struct pmci_lister *lister)
{
	int result = 0;

	for (size_t i = 0; result == 0 && i < nitems(units); i++) {
		long long type;

		result = pmci_sysfs_number(
			     &type, PMCI_PMU_DIR "/type", units[i].pmu) == 0 ?
		    pmci_list_one(lister, PMC_CATALOG_SYSFS, units[i].name,
			units[i].description) :
		    pmci_refusal_shortage(errno);
	}
	return result;
}
