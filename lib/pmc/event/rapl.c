/* FreeBSD's names for the RAPL energy counters, which read in microjoules. */
#include <errno.h>
#include <stdlib.h>

#include "base/error.h"
#include "pmc/event/families.h"
#include "pmc/event/name_match.h"
#include "pmc/event/resolver.h"
#include "pmc/kernel/open_errors.h"
#include "pmc/kernel/sysfs.h"

static const struct domain {
	char name[20], description[48];
	struct source {
		char pmu[12], event[16];
	} sources[2]; /* Intel's, then AMD's where that differs */
} domains[] = {
	{ "rapl-energy-pkg", "Microjoules that the package used",
	    { { "power", "energy-pkg" } } },
	{ "rapl-energy-cores", "Microjoules that the cores used",
	    { { "power", "energy-cores" }, { "power_core", "energy-core" } } },
	{ "rapl-energy-dram", "Microjoules that the memory used",
	    { { "power", "energy-ram" } } },
};

/* 1, or 0 if the machine has no such counter, or -1 with the cause recorded. */
static int
find_source(const struct domain *domain, const struct source **found)
{
	for (size_t i = 0; i < nitems(domain->sources); i++) {
		const struct source *source = *found = &domain->sources[i];
		char encoding[64];

		if (source->pmu[0] == '\0')
			break;
		if (pmci_sysfs_text(encoding, sizeof(encoding),
			PMCI_PMU_DIR "/events/%s", source->pmu,
			source->event) == 0)
			return 1;
		if (pmci_refusal_shortage(errno) < 0)
			return -1;
	}
	return 0;
}

static int
absent(const struct pmci_resolver *resolver)
{
	return pmci_resolver_unsupported(resolver,
	    "needs a RAPL energy counter that this machine does not have",
	    "pmc list energy shows those that it has; they need the rapl "
	    "module, and virtual machines mostly have none");
}

/* sysfs gives the joules in one of the kernel's counts: a power of two. */
static int
use_microjoules(struct pmci_resolver *resolver)
{
	const double per_joule = 1 / resolver->event->info.scale;

	if (!(per_joule >= 1 && per_joule < 0x1p63) ||
	    strcmp(resolver->event->info.unit, "Joules") != 0)
		return pmci_fail(EINVAL, PMC_CAUSE_FORMAT,
		    "sysfs gives %s no scale in joules", resolver->spec.name);
	resolver->event->counts_per_joule = (uint64_t)(per_joule + 0.5);
	return pmci_resolver_set_unit(resolver, "uJ", 1);
}

static int
add_domain(struct pmci_resolver *resolver, const struct domain *domain)
{
	const struct source *source;
	struct pmci_pmus pmus;
	int result;

	if (resolver->spec.terms[0] != '\0')
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "%s takes no qualifiers", domain->name);
	if ((result = find_source(domain, &source)) <= 0)
		return result < 0 ? -1 : absent(resolver);
	if (pmci_resolver_set_name(resolver, "%s", domain->name) < 0 ||
	    pmci_pmus_named(&pmus, source->pmu) < 0)
		return -1;
	result = pmus.count > 0 ? pmci_resolver_add_on_pmu(resolver,
				      &pmus.items[0], false, source->event) :
				  absent(resolver);
	free(pmus.items);
	return result < 0 ? -1 : use_microjoules(resolver);
}

int
pmci_resolve_rapl(struct pmci_resolver *resolver, const char *name)
{
	for (size_t i = 0; i < nitems(domains); i++)
		if (name_is(name, domains[i].name))
			return add_domain(resolver, &domains[i]) < 0 ? -1 : 1;
	return 0;
}

const char *
pmci_rapl_name(size_t index)
{
	return index < nitems(domains) ? domains[index].name : NULL;
}

int
pmci_list_rapl(const struct pmci_lister *lister)
{
	int result = 0;

	for (size_t i = 0; result == 0 && i < nitems(domains); i++) {
		const struct source *source;

		if ((result = find_source(&domains[i], &source)) > 0)
			result = pmci_list_one(lister, PMC_CATALOG_SYSFS,
			    domains[i].name, domains[i].description);
	}
	return result;
}
