/* The names of pmc(3)'s enumerators. */
#include <pmc.h>

#include "base/error.h"
#include "base/macros.h"

struct name {
	unsigned value;
	const char *text;
};

#define NAME(prefix, name)          \
	{                           \
		prefix##name, #name \
	}

static const struct name capabilities[] = {
	NAME(PMC_CAP_, INTERRUPT),
	NAME(PMC_CAP_, USER),
	NAME(PMC_CAP_, SYSTEM),
	NAME(PMC_CAP_, EDGE),
	NAME(PMC_CAP_, THRESHOLD),
	NAME(PMC_CAP_, READ),
	NAME(PMC_CAP_, WRITE),
	NAME(PMC_CAP_, INVERT),
	NAME(PMC_CAP_, QUALIFIER),
	NAME(PMC_CAP_, PRECISE),
	NAME(PMC_CAP_, TAGGING),
	NAME(PMC_CAP_, CASCADE),
	NAME(PMC_CAP_, SYSWIDE),
	NAME(PMC_CAP_, DOMWIDE),
};

static const struct name classes[] = {
	NAME(PMC_CLASS_, TSC),
	NAME(PMC_CLASS_, K8),
	NAME(PMC_CLASS_, IBS),
	NAME(PMC_CLASS_, IAF),
	NAME(PMC_CLASS_, IAP),
	NAME(PMC_CLASS_, UCF),
	NAME(PMC_CLASS_, UCP),
	NAME(PMC_CLASS_, PPC7450),
	NAME(PMC_CLASS_, PPC970),
	NAME(PMC_CLASS_, SOFT),
	NAME(PMC_CLASS_, ARMV7),
	NAME(PMC_CLASS_, ARMV8),
	NAME(PMC_CLASS_, E500),
	NAME(PMC_CLASS_, POWER8),
	NAME(PMC_CLASS_, DMC620_PMU_CD2),
	NAME(PMC_CLASS_, DMC620_PMU_C),
	NAME(PMC_CLASS_, CMN600_PMU),
	NAME(PMC_CLASS_, RAPL),
};

static const struct name cputypes[] = {
	NAME(PMC_CPU_, AMD_K8),
	NAME(PMC_CPU_, INTEL_CORE),
	NAME(PMC_CPU_, INTEL_CORE2),
	NAME(PMC_CPU_, INTEL_CORE2EXTREME),
	NAME(PMC_CPU_, INTEL_ATOM),
	NAME(PMC_CPU_, INTEL_COREI7),
	NAME(PMC_CPU_, INTEL_WESTMERE),
	NAME(PMC_CPU_, INTEL_SANDYBRIDGE),
	NAME(PMC_CPU_, INTEL_IVYBRIDGE),
	NAME(PMC_CPU_, INTEL_SANDYBRIDGE_XEON),
	NAME(PMC_CPU_, INTEL_IVYBRIDGE_XEON),
	NAME(PMC_CPU_, INTEL_HASWELL),
	NAME(PMC_CPU_, INTEL_ATOM_SILVERMONT),
	NAME(PMC_CPU_, INTEL_NEHALEM_EX),
	NAME(PMC_CPU_, INTEL_WESTMERE_EX),
	NAME(PMC_CPU_, INTEL_HASWELL_XEON),
	NAME(PMC_CPU_, INTEL_BROADWELL),
	NAME(PMC_CPU_, INTEL_BROADWELL_XEON),
	NAME(PMC_CPU_, INTEL_SKYLAKE),
	NAME(PMC_CPU_, INTEL_SKYLAKE_XEON),
	NAME(PMC_CPU_, INTEL_ATOM_GOLDMONT),
	NAME(PMC_CPU_, INTEL_ICELAKE),
	NAME(PMC_CPU_, INTEL_ICELAKE_XEON),
	NAME(PMC_CPU_, INTEL_ALDERLAKE),
	NAME(PMC_CPU_, INTEL_ATOM_GOLDMONT_P),
	NAME(PMC_CPU_, INTEL_ATOM_TREMONT),
	NAME(PMC_CPU_, INTEL_EMERALD_RAPIDS),
	NAME(PMC_CPU_, INTEL_ALDERLAKEN),
	NAME(PMC_CPU_, INTEL_GRANITE_RAPIDS),
	NAME(PMC_CPU_, INTEL_METEOR_LAKE),
	NAME(PMC_CPU_, INTEL_SAPPHIRE_RAPIDS),
	NAME(PMC_CPU_, PPC_7450),
	NAME(PMC_CPU_, PPC_E500),
	NAME(PMC_CPU_, PPC_970),
	NAME(PMC_CPU_, PPC_POWER8),
	NAME(PMC_CPU_, GENERIC),
	NAME(PMC_CPU_, ARMV7_CORTEX_A5),
	NAME(PMC_CPU_, ARMV7_CORTEX_A7),
	NAME(PMC_CPU_, ARMV7_CORTEX_A8),
	NAME(PMC_CPU_, ARMV7_CORTEX_A9),
	NAME(PMC_CPU_, ARMV7_CORTEX_A15),
	NAME(PMC_CPU_, ARMV7_CORTEX_A17),
	NAME(PMC_CPU_, ARMV8_CORTEX_A53),
	NAME(PMC_CPU_, ARMV8_CORTEX_A57),
	NAME(PMC_CPU_, ARMV8_CORTEX_A76),
};

static const struct name dispositions[] = {
	NAME(PMC_DISP_, STANDALONE),
	NAME(PMC_DISP_, FREE),
	NAME(PMC_DISP_, THREAD),
};

static const struct name modes[] = {
	NAME(PMC_MODE_, SS),
	NAME(PMC_MODE_, SC),
	NAME(PMC_MODE_, TS),
	NAME(PMC_MODE_, TC),
};

static const struct name states[] = {
	NAME(PMC_STATE_, DISABLED),
	NAME(PMC_STATE_, FREE),
	NAME(PMC_STATE_, ALLOCATED),
	NAME(PMC_STATE_, STOPPED),
	NAME(PMC_STATE_, RUNNING),
	NAME(PMC_STATE_, DELETED),
};

static const char *
look_up(const struct name *names, size_t n, unsigned value, const char *what)
{
	for (size_t i = 0; i < n; i++)
		if (names[i].value == value)
			return names[i].text;
	(void)pmci_fail(
	    EINVAL, PMC_CAUSE_USAGE, "%#x is not a %s", value, what);
	return NULL;
}

const char *
pmc_name_of_capability(enum pmc_caps cap)
{
	return look_up(capabilities, nitems(capabilities), cap, "capability");
}

const char *
pmc_name_of_class(enum pmc_class pmc_class)
{
	return look_up(classes, nitems(classes), pmc_class, "class");
}

const char *
pmc_name_of_cputype(enum pmc_cputype cputype)
{
	return look_up(cputypes, nitems(cputypes), cputype, "cputype");
}

const char *
pmc_name_of_disposition(enum pmc_disp disp)
{
	return look_up(dispositions, nitems(dispositions), disp, "disposition");
}

const char *
pmc_name_of_mode(enum pmc_mode mode)
{
	return look_up(modes, nitems(modes), mode, "mode");
}

const char *
pmc_name_of_state(enum pmc_state state)
{
	return look_up(states, nitems(states), state, "state");
}
