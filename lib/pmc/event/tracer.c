/* PMUs that write a trace to an AUX area: NAME, or NAME/terms/. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/pmc.h>

#include "base/error.h"
#include "pmc/event/families.h"
#include "pmc/event/name_match.h"
#include "pmc/event/resolver.h"
#include "pmc/kernel/sysfs.h"

static const struct tracer_pmu {
	char name[12], hardware[56];
	char defaults[3][12]; /* each is set if the PMU has such a term */
} tracers[] = {
	{ "intel_pt", "Intel CPUs from Broadwell on",
	    { "pt", "branch", "tsc" } },
	{ "arm_spe", "Arm cores with SPE, such as Neoverse",
	    { "ts_enable", "jitter" } },
	{ "cs_etm", "Arm systems with CoreSight", { "timestamp" } },
	{ "intel_bts", "Intel CPUs, booted without page table isolation",
	    { "" } },
};

enum { SPE_PERIOD = 4096, PT_PERIOD_CODE = 3 };

static const struct tracer_pmu *
tracer_called(const char *name)
{
	for (size_t i = 0; i < nitems(tracers); i++)
		if (name_is(name, tracers[i].name) ||
		    pmci_pmu_is(name, tracers[i].name))
			return &tracers[i];
	return NULL;
}

bool
pmci_is_tracer(const char *pmu)
{
	return tracer_called(pmu) != NULL;
}

/* The hexadecimal number in one of the PMU's capability files, or 0. */
static uint64_t
capability(const struct pmci_pmu *pmu, const char *name)
{
	char text[32];
	uint64_t value;

	if (pmci_sysfs_text(text, sizeof(text), PMCI_PMU_DIR "/caps/%s",
		pmu->name, name) < 0 ||
	    pmci_number(text, 16, &value) == NULL)
		return 0;
	return value;
}

/* Timing packets, and a point to resynchronise at every 16 KiB. */
static int
add_pt_defaults(struct pmci_resolver *resolver, const struct pmci_pmu *pmu)
{
	if (capability(pmu, "mtc") != 0 &&
	    (capability(pmu, "mtc_periods") >> PT_PERIOD_CODE & 1) != 0 &&
	    pmci_resolver_add_terms(resolver, pmu, "mtc=1,mtc_period=3") < 0)
		return -1;
	if (capability(pmu, "psb_cyc") != 0 &&
	    (capability(pmu, "psb_periods") >> PT_PERIOD_CODE & 1) != 0)
		return pmci_resolver_add_terms(resolver, pmu, "psb_period=3");
	return 0;
}

static int
add_part(struct pmci_resolver *resolver, const struct tracer_pmu *tracer,
    const struct pmci_pmu *pmu, const char *terms)
{
	char format[64];

	if (pmci_resolver_add_on_pmu(resolver, pmu, false, "") < 0)
		return -1;
	for (size_t i = 0; i < nitems(tracer->defaults); i++)
		if (tracer->defaults[i][0] != '\0' &&
		    pmci_sysfs_text(format, sizeof(format),
			PMCI_PMU_DIR "/format/%s", pmu->name,
			tracer->defaults[i]) == 0 &&
		    pmci_resolver_add_terms(
			resolver, pmu, tracer->defaults[i]) < 0)
			return -1;
	if (name_is(tracer->name, "intel_pt") &&
	    add_pt_defaults(resolver, pmu) < 0)
		return -1;
	if (name_is(tracer->name, "arm_spe"))
		resolver->event->default_period = SPE_PERIOD;
	return pmci_resolver_add_terms(resolver, pmu, terms);
}

/* 0 if the machine lacks this tracer. */
static int
add_tracer(struct pmci_resolver *resolver, const struct tracer_pmu *tracer,
    const char *terms)
{
	struct pmci_event *event = resolver->event;
	struct pmci_pmus pmus;
	int result = pmci_pmus_named(&pmus, tracer->name);

	for (size_t i = 0; result == 0 && i < pmus.count; i++)
		result = add_part(resolver, tracer, &pmus.items[i], terms);
	if (result == 0 && pmus.count > 0)
		result =
		    pmci_resolver_set_name(resolver, "%s", pmus.items[0].name);
	free(pmus.items);
	if (result < 0 || pmus.count == 0)
		return result;
	event->pool = PMCI_POOL_NONE;
	event->info.pmc_class = PMC_CLASS_SOFT;
	event->caps = PMC_CAP_INTERRUPT | PMC_CAP_USER | PMC_CAP_SYSTEM;
	resolver->modes = PMCI_MODES_EITHER;
	/* The kernel patches its own code, so its trace is rarely decodable. */
	resolver->spec.user |= !resolver->spec.kernel;
	return 1;
}

static int
no_tracer(const char *name, const struct tracer_pmu *tracer)
{
	if (tracer != NULL) {
		(void)pmci_fail(EOPNOTSUPP, PMC_CAUSE_UNSUPPORTED,
		    "this machine has no %s tracer", tracer->name);
		return pmci_remedy("it is found on %s, and seldom in a virtual "
				   "machine; sampling works anywhere",
		    tracer->hardware);
	}
	if (name_is(name, "auto"))
		(void)pmci_fail(EOPNOTSUPP, PMC_CAUSE_UNSUPPORTED,
		    "this machine has no hardware tracer");
	else
		(void)pmci_fail(EINVAL, PMC_CAUSE_UNKNOWN_EVENT,
		    "\"%s\" is not a tracer", name);
	return pmci_remedy("intel_pt and intel_bts are found on Intel CPUs, "
			   "arm_spe and cs_etm on some Arm ones");
}

int
pmci_resolve_tracer(struct pmci_resolver *resolver, const char *name)
{
	char *copy = strdup(name), *rest = copy;
	const struct tracer_pmu *tracer;
	const char *terms;
	int found = 0;

	if (copy == NULL)
		return pmci_no_memory();
	name = strsep(&rest, "/");
	terms = rest != NULL ? strsep(&rest, "/") : "";
	tracer = tracer_called(name);
	for (size_t i = 0; found == 0 && i < nitems(tracers); i++)
		if (tracer == &tracers[i] || name_is(name, "auto"))
			found = add_tracer(resolver, &tracers[i], terms);
	if (found == 0)
		found = no_tracer(name, tracer);
	free(copy);
	return found;
}

int
pmci_list_tracers(const struct pmci_lister *lister)
{
	int result = 0;

	for (size_t i = 0; result == 0 && i < nitems(tracers); i++) {
		struct pmci_pmus pmus;

		result = pmci_pmus_named(&pmus, tracers[i].name);
		free(pmus.items);
		if (pmus.count > 0)
			result = pmci_list_one(lister, PMC_CATALOG_TRACER,
			    tracers[i].name, "Hardware tracer");
	}
	return result;
}
