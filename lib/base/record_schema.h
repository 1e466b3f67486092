/*
 * The fields of each record type, in the order that the log stores them. The
 * log's writer and reader and pmci_record_copy() all follow this list.
 */
#ifndef BASE_RECORD_SCHEMA_H
#define BASE_RECORD_SCHEMA_H

#include <stdint.h>

enum pmci_field_kind {
	PMCI_FIELD_END = 0,
	PMCI_FIELD_U32,
	PMCI_FIELD_U64,
	PMCI_FIELD_STRING,
	PMCI_FIELD_CHAIN,    /* u.sample.depth and chain */
	PMCI_FIELD_VALUES,   /* u.sample.nvalues and values */
	PMCI_FIELD_BUILD_ID, /* u.map.build_id_size and build_id */
	PMCI_FIELD_AUX_DATA, /* u.aux.size and data */
	PMCI_FIELD_RAW,      /* u.sample.raw_size and raw */
	PMCI_FIELD_BRANCHES  /* u.sample.nbranches and branches */
};

struct pmci_field {
	uint8_t kind;
	uint8_t offset; /* in struct pmc_record, for numbers and strings */
};

/* The fields after pid, tid, cpu and event; NULL for an unknown type. */
const struct pmci_field *pmci_record_schema(uint32_t type);
/*
 * How many of a type's fields release 1.0 wrote. A payload may end before any
 * later field, which is then zero.
 */
uint32_t pmci_record_required_fields(uint32_t type);

struct pmc_record;

/* Zeroes the fields that were added to a type of release 1.0. */
void pmci_record_clear_after_1_0(struct pmc_record *record);

#endif
