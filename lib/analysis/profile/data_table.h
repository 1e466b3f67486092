/* Finds what a sample's data address falls in, and makes a data_profile. */
#ifndef ANALYSIS_PROFILE_DATA_TABLE_H
#define ANALYSIS_PROFILE_DATA_TABLE_H

#include "analysis/machine/data_space.h"
#include "analysis/profile/data_profile.h"
#include "analysis/profile/locations.h"

enum { DATA_ITEMS_MAX = 1 << 19, DATA_PAGES_MAX = 1 << 22 };

/* Zeroed, but for profile.by, it is empty. */
struct data_table {
	struct data_profile profile;
	size_t item_capacity, access_capacity, level_capacity;
	struct table item_index, access_index, pages;
	struct data_spaces spaces;
	struct string_set strings;
};

/* A sample that has a data address. */
struct data_sample {
	const struct pmc_record *record;
	uint32_t event;
	const char *event_name, *process;
};

/* Returns the location that stands for its item; PROFILE_NONE if out of memory.
 */
uint32_t data_table_add(struct data_table *table,
    struct location_table *locations, struct machine *machine,
    const struct data_sample *sample);
/* Forgets the samples, but not the mappings. */
void data_table_clear(struct data_table *table);
void data_table_free(struct data_table *table);

#endif
