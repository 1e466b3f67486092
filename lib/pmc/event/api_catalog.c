/* The calls of <libpmc/catalog.h>. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/sized_struct.h"
#include "pmc/event/families.h"
#include "pmc/event/table.h"
#include "pmc/kernel/pmu.h"

int
pmc_catalog_list(uint32_t kinds, pmc_catalog_fn *each, void *arg)
{
	const struct pmci_lister lister = { each, arg };
	int result = 0;

	if (each == NULL)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "the callback is NULL");
	if ((kinds & PMC_CATALOG_SOFT) != 0)
		result = pmci_list_soft(&lister);
	if (result == 0 && (kinds & PMC_CATALOG_GENERIC) != 0)
		result = pmci_list_generic(&lister);
	if (result == 0 && (kinds & PMC_CATALOG_VENDOR) != 0)
		result = pmci_list_vendor(&lister);
	if (result == 0 && (kinds & PMC_CATALOG_SYSFS) != 0)
		result = pmci_list_sysfs(&lister);
	if (result == 0 && (kinds & PMC_CATALOG_SYSFS) != 0)
		result = pmci_list_ibs(&lister);
	if (result == 0 && (kinds & PMC_CATALOG_SYSFS) != 0)
		result = pmci_list_rapl(&lister);
	if (result == 0 && (kinds & PMC_CATALOG_TRACER) != 0)
		result = pmci_list_tracers(&lister);
	if (result == 0 && (kinds & PMC_CATALOG_TRACEPOINT) != 0)
		result = pmci_list_tracepoints(&lister);
	return result;
}

int
pmc_catalog_cpu(struct pmc_catalog_cpu *cpu)
{
	const struct pmci_core_pmu *core = pmci_core_pmu();
	struct pmc_catalog_cpu ours = { .general = core->general,
		.fixed = core->fixed,
		.watchdog = core->watchdog };
	struct pmci_table table;
	struct pmci_pmus cores;

	if (pmci_pmus_core(&cores) < 0)
		return -1;
	free(cores.items);
	ours.core_types = (uint32_t)cores.count;
	(void)snprintf(ours.cpuid, sizeof(ours.cpuid), "%s", pmci_cpu_id());
	if (!pmci_import_directory(ours.imports, sizeof(ours.imports)))
		ours.imports[0] = '\0';
	/* A damaged import is no failure here, or it could not be replaced. */
	if (pmci_table_find(ours.cpuid, &table) > 0) {
		(void)snprintf(
		    ours.table, sizeof(ours.table), "%s", table.name);
		ours.imported = table.imported;
	}
	return pmci_struct_out(cpu, &ours, sizeof(ours));
}
