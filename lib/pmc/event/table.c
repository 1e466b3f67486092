#include "pmc/event/table.h"

#include "base/macros.h"
#include "pmc/event/name_match.h"

enum family { AMD, ARM, INTEL };

/*
 * A family's rows are one string, and each lists the letters of the tables that
 * have it. The loader relocates nothing, and unused pages are never read.
 */
static const char *
rows_of(enum family family)
{
#define E(name, pmu, encoding, letters) \
	name "\0" pmu "\0" encoding "\0" letters "\0"
	if (family == AMD)
		return ""
#include "pmc/event/tables/amd.inc"
		    ;
	if (family == ARM)
		return ""
#include "pmc/event/tables/arm.inc"
		    ;
	return ""
#include "pmc/event/tables/intel.inc"
	    ;
#undef E
}

bool
pmci_table_builtin(unsigned int index, struct pmci_table *table)
{
	static const struct {
		char name[24];
		enum family family;
		char letter;
	} tables[] = {
#include "pmc/event/tables/tables.inc"
	};

	if (index >= nitems(tables))
		return false;
	*table = (struct pmci_table) { .name = tables[index].name,
		.rows = rows_of(tables[index].family),
		.letter = tables[index].letter };
	return true;
}

/* The id as one number, the way the generator writes it; 0 if malformed. */
static uint64_t
key_of(const char *cpuid)
{
	const char *intel = name_after(cpuid, "GenuineIntel-");
	const char *at = intel ? intel : name_after(cpuid, "AuthenticAMD-");
	uint64_t family, model, stepping = 0;

	if (at == NULL)
		return pmci_number(cpuid, 16, &model) ? model & 0xff0ffff0 : 0;
	if ((at = pmci_number(at, 10, &family)) == NULL || *at != '-' ||
	    (at = pmci_number(at + 1, 16, &model)) == NULL ||
	    (*at == '-' && pmci_number(at + 1, 16, &stepping) == NULL) ||
	    family > 0xff || model > 0xff || stepping > 0xf)
		return 0;
	return (intel ? UINT64_C(1) : 2) << 32 | family << 12 | model << 4 |
	    stepping;
}

int
pmci_table_find(const char *cpuid, struct pmci_table *table)
{
	static const struct {
		uint64_t first, last;
		unsigned int table;
	} models[] = {
#include "pmc/event/tables/models.inc"
	};
	const uint64_t key = key_of(cpuid);
	const int imported = pmci_table_imported(cpuid, table);

	for (size_t i = 0; imported == 0 && i < nitems(models); i++)
		if (key >= models[i].first && key <= models[i].last)
			return pmci_table_builtin(models[i].table, table);
	return imported;
}

static const char *
take_field(struct pmci_row *row)
{
	const char *field = row->next;

	row->next += strlen(field) + 1;
	return field;
}

bool
pmci_table_next(const struct pmci_table *table, struct pmci_row *row)
{
	if (row->next == NULL)
		*row = (struct pmci_row) { .index = UINT32_MAX,
			.next = table->rows };
	do {
		if (row->next[0] == '\0')
			return false;
		row->name = take_field(row);
		row->pmu = take_field(row);
		row->encoding = take_field(row);
	} while (!table->imported && !strchr(take_field(row), table->letter));
	row->index++;
	row->topic = table->imported ? take_field(row) : "";
	row->description = table->imported ? take_field(row) : "";
	row->long_description = table->imported ? take_field(row) : "";
	return true;
}

bool
pmci_table_seek(
    const struct pmci_table *table, const char *name, struct pmci_row *row)
{
	while (pmci_table_next(table, row))
		if (name_is(name, row->name))
			return true;
	return false;
}

const char *
pmci_table_having(const char *event)
{
	struct pmci_table table;
	bool any = false;

	/* With no letter, a table has every row of its family. */
	for (enum family family = AMD; family <= INTEL; family++)
		any |= pmci_table_seek(
		    &(struct pmci_table) { .rows = rows_of(family) }, event,
		    &(struct pmci_row) { 0 });
	for (unsigned int i = 0; any && pmci_table_builtin(i, &table); i++)
		if (pmci_table_seek(&table, event, &(struct pmci_row) { 0 }))
			return table.name;
	return NULL;
}

uint64_t
pmci_encoding_term(const char *encoding, const char *term)
{
	uint64_t value = 0;

	while (*encoding != '\0') {
		const char *rest = name_after(encoding, term);

		if (rest != NULL && *rest == '=' &&
		    pmci_number(rest + 1, 0, &value) != NULL)
			return value;
		encoding += strcspn(encoding, ",");
		encoding += *encoding == ',';
	}
	return 0;
}
