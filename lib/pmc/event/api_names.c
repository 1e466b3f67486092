/* FreeBSD's calls on the names of events, and on the CPU's table. */
#include <errno.h>
#include <pmc.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "pmc/event/event.h"
#include "pmc/event/families.h"
#include "pmc/event/name_match.h"
#include "pmc/event/table.h"

enum { DEFAULT_PERIOD = 65536, DYNAMIC_CODES = 0x1000 };

static bool
table_of(const char *cpuid, struct pmci_table *table)
{
	return pmci_table_find(cpuid ? cpuid : pmci_cpu_id(), table) > 0;
}

/* The row of a name, or of an alias for it. Qualifiers are passed over. */
static bool
row_of(const char *cpuid, const char *event, struct pmci_row *row)
{
	struct pmci_table table;
	const char *names;
	char name[128];

	if (event == NULL || !table_of(cpuid, &table))
		return false;
	(void)snprintf(
	    name, sizeof(name), "%.*s", (int)strcspn(event, ",:"), event);
	names = pmci_alias_names(
	    name, pmci_vendor_of(cpuid != NULL ? cpuid : pmci_cpu_id()));
	for (names = names ? names : name; *names != '\0';) {
		const size_t length = strcspn(names, "|");

		*row = (struct pmci_row) { 0 };
		while (pmci_table_next(&table, row))
			if (name_is_n(row->name, names, length))
				return true;
		names += length + (names[length] == '|');
	}
	return false;
}

int
pmc_pmu_enabled(void)
{
	struct pmci_table table;

	return table_of(NULL, &table);
}

static void
print_matches(const char *filter, void (*print)(const struct pmci_row *))
{
	struct pmci_table table;
	const char *previous = "";

	if (!table_of(NULL, &table))
		return;
	for (struct pmci_row row = { 0 }; pmci_table_next(&table, &row);) {
		if (strcmp(row.name, previous) != 0 &&
		    (filter == NULL || strcasestr(row.name, filter) != NULL))
			print(&row);
		previous = row.name;
	}
}

static const char *
description_of(const struct pmci_row *row)
{
	return row->description[0] != '\0' ? row->description : row->encoding;
}

static void
print_name(const struct pmci_row *row)
{
	printf("\t%s\n", row->name);
}

static void
print_short(const struct pmci_row *row)
{
	printf("%s:\t%s\n", row->name, description_of(row));
}

static void
print_long(const struct pmci_row *row)
{
	if (row->long_description[0] != '\0')
		printf("%s:\n%s\n", row->name, row->long_description);
	else
		print_short(row);
}

static void
print_full(const struct pmci_row *row)
{
	printf("name: %s\n", row->name);
	if (row->description[0] != '\0')
		printf("desc: %s\n", row->description);
	printf("event: %s\n", row->encoding);
	if (row->topic[0] != '\0')
		printf("topic: %s\n", row->topic);
	if (row->pmu[0] != '\0')
		printf("pmu: %s\n", row->pmu);
}

void
pmc_pmu_print_counters(const char *filter)
{
	print_matches(filter, print_name);
}

void
pmc_pmu_print_counter_desc(const char *filter)
{
	print_matches(filter, print_short);
}

void
pmc_pmu_print_counter_desc_long(const char *filter)
{
	print_matches(filter, print_long);
}

void
pmc_pmu_print_counter_full(const char *filter)
{
	print_matches(filter, print_full);
}

uint64_t
pmc_pmu_sample_rate_get(const char *event)
{
	struct pmci_row row;
	const uint64_t period = row_of(NULL, event, &row) ?
	    pmci_encoding_term(row.encoding, "period") :
	    0;

	return period != 0 ? period : DEFAULT_PERIOD;
}

int
pmc_pmu_pmcallocate(const char *event, struct pmc_op_pmcallocate *request)
{
	const struct pmci_event_use use = { .system = request != NULL &&
		    PMC_IS_SYSTEM_MODE(request->pm_mode) };
	struct pmci_event *resolved;
	struct pmci_row row;

	if (request == NULL)
		return EINVAL;
	if ((resolved = pmci_event_resolve(event, &use)) == NULL)
		return pmc_last_error()->cause == PMC_CAUSE_UNKNOWN_EVENT ?
		    ENOENT :
		    errno;
	if (resolved->stand_in || resolved->info.pmc_class == PMC_CLASS_SOFT) {
		const int code = resolved->stand_in ? EOPNOTSUPP : ENOENT;

		pmci_event_free(resolved);
		return code;
	}
	request->pm_caps |= resolved->caps & (PMC_CAP_READ | PMC_CAP_WRITE);
	if (resolved->info.scope != PMC_SCOPE_KERNEL)
		request->pm_caps |= PMC_CAP_USER;
	if (resolved->info.scope != PMC_SCOPE_USER)
		request->pm_caps |= PMC_CAP_SYSTEM;
	request->pm_class = (enum pmc_class)resolved->info.pmc_class;
	request->pm_ev = (enum pmc_event)resolved->code;
	if (row_of(NULL, event, &row)) {
		request->pm_ev = (enum pmc_event)row.index;
		request->pm_flags |= PMC_F_EV_PMU;
	}
	request->pm_md.pm_perf = (struct pmc_md_perf_op_pmcallocate) {
		resolved->parts[0].attr.type, resolved->parts[0].attr.config,
		resolved->parts[0].attr.config1, resolved->parts[0].attr.config2
	};
	pmci_event_free(resolved);
	return 0;
}

const char *
pmc_pmu_event_get_by_idx(const char *cpuid, int idx)
{
	struct pmci_table table;

	if (idx < 0 || !table_of(cpuid, &table))
		return NULL;
	for (struct pmci_row row = { 0 }; pmci_table_next(&table, &row);)
		if (row.index == (uint32_t)idx)
			return row.name;
	return NULL;
}

int
pmc_pmu_idx_get_by_event(const char *cpuid, const char *event)
{
	struct pmci_row row;

	return row_of(cpuid, event, &row) ? (int)row.index : -1;
}

const char *
pmc_name_of_event(enum pmc_event event)
{
	const uint32_t code = (uint32_t)event;
	const char *name = pmci_soft_name(code - PMC_EV_SOFT_FIRST);

	if (code == PMC_EV_TSC_TSC)
		return "TSC";
	if (name == NULL)
		name = pmci_code_name(code);
	if (name == NULL && code < PMC_EV_TSC_TSC)
		name = pmc_pmu_event_get_by_idx(NULL, (int)code);
	if (name == NULL)
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "no event has the number %#x", code);
	return name;
}

struct event_names {
	const char **items;
	size_t count, capacity;
};

static bool
add_name(struct event_names *names, const char *name)
{
	if (name == NULL)
		return true;
	if (!ARRAY_RESERVE(names->items, names->capacity, names->count + 1))
		return false;
	names->items[names->count++] = name;
	return true;
}

/* The built-in events, then the dynamic ones that this process has used. */
static bool
add_soft_names(struct event_names *names)
{
	bool ok = true;

	for (uint32_t i = 0; ok && i < DYNAMIC_CODES; i++)
		ok = add_name(names, pmci_soft_name(i)) &&
		    add_name(names, pmci_code_name(PMC_EV_SOFT_FIRST + i));
	return ok;
}

static bool
add_each_name(struct event_names *names, const char *(*name_at)(size_t))
{
	bool ok = true;

	for (size_t i = 0; ok && name_at(i) != NULL; i++)
		ok = add_name(names, name_at(i));
	return ok;
}

static bool
add_core_names(struct event_names *names, const struct pmci_table *table)
{
	bool ok = true;

	for (struct pmci_row row = { 0 }; ok && pmci_table_next(table, &row);)
		if ((row.pmu[0] == '\0' || name_after(row.pmu, "cpu_")) &&
		    (names->count == 0 ||
			strcmp(names->items[names->count - 1], row.name) != 0))
			ok = add_name(names, row.name);
	return ok;
}

int
pmc_event_names_of_class(
    enum pmc_class cl, const char ***eventnames, int *nevents)
{
	struct event_names names = { 0 };
	struct pmci_table table;
	bool ok;

	if (eventnames == NULL || nevents == NULL)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "a result pointer is NULL");
	if (cl == PMC_CLASS_SOFT)
		ok = add_soft_names(&names);
	else if (cl == PMC_CLASS_TSC)
		ok = add_name(&names, "TSC");
	else if (cl == PMC_CLASS_IBS)
		ok = add_each_name(&names, pmci_ibs_name);
	else if (cl == PMC_CLASS_RAPL)
		ok = add_each_name(&names, pmci_rapl_name);
	else if (cl != PMC_CLASS_IAP && (uint32_t)cl == pmci_core_class() &&
	    table_of(NULL, &table))
		ok = add_core_names(&names, &table);
	else
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "class %#x has no built-in names here", (unsigned int)cl);
	if (!ok) {
		free((void *)names.items);
		return pmci_no_memory();
	}
	*eventnames = names.items;
	*nevents = (int)names.count;
	return 0;
}
