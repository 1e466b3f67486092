/* What a parser remembers of the events that a log has declared. */
#include <stdio.h>

#include "base/array.h"
#include "pmc/log/parser.h"

enum { OLD_UNHALTED_CORE = 0x10001, NUMBER_NAME_MAX = 20 };

static int
too_many(struct pmci_parser *p)
{
	return pmci_parser_damaged(
	    p, "it declares more than %d events", LOG_EVENTS_MAX);
}

/*
 * Most numbers index a table in the producer's own libpmc, which changes from
 * release to release. Those are named by number.
 */
const char *
pmci_event_name_in_log(struct pmci_parser *p, uint32_t number, uint32_t flags)
{
	const uint32_t index = table_get(&p->name_index, number);
	char *name;

	if (p->layout.old && number == OLD_UNHALTED_CORE &&
	    p->layout.major == 3)
		return "CPU_CLK_UNHALTED_CORE";
	if (number == PMC_EV_TSC_TSC && !(flags & PMC_F_EV_PMU) &&
	    p->layout.major != 9)
		return "TSC";
	if (index != TABLE_NONE)
		return p->names[index];
	if (p->nnames == LOG_EVENTS_MAX) {
		(void)too_many(p);
		return NULL;
	}
	if ((name = malloc(NUMBER_NAME_MAX)) == NULL ||
	    !ARRAY_RESERVE(p->names, p->names_capacity, p->nnames + 1) ||
	    !table_add(&p->name_index, number, (uint32_t)p->nnames)) {
		free(name);
		(void)pmci_parser_no_memory(p);
		return NULL;
	}
	(void)snprintf(name, NUMBER_NAME_MAX, "event-%u", number);
	return p->names[p->nnames++] = name;
}

int
pmci_declared_add(struct pmci_parser *p, pmc_id_t pmcid)
{
	uint32_t index = table_get(&p->declared_index, pmcid);

	if (index == TABLE_NONE) {
		if (p->ndeclared == LOG_EVENTS_MAX)
			return too_many(p);
		index = (uint32_t)p->ndeclared;
		if (!ARRAY_RESERVE(
			p->declared, p->declared_capacity, p->ndeclared + 1) ||
		    !table_add(&p->declared_index, pmcid, index))
			return pmci_parser_no_memory(p);
		p->ndeclared++;
	}
	p->declared[index] = (struct pmci_declared) {
		.period = p->record.u.event.period,
		.key = p->record.event,
		.pmc_flags = p->record.u.event.pmc_flags,
	};
	return 0;
}

const struct pmci_declared *
pmci_declared_find(const struct pmci_parser *p, pmc_id_t pmcid)
{
	const uint32_t index = table_get(&p->declared_index, pmcid);

	return index != TABLE_NONE ? &p->declared[index] : NULL;
}
