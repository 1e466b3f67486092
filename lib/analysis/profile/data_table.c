#include "analysis/profile/data_table.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/elf/demangle.h"
#include "analysis/elf/symbols.h"
#include "analysis/machine/variables.h"
#include "base/array.h"
#include "base/macros.h"
#include "base/record.h"

static const char anonymous[] = "[anon]";

/*
 * A file is one item in all processes. Other memory is one for each process; or
 * by variable, where it is the remainder, one for each program.
 */
static struct data_item
mapping_item(const struct data_table *t, const struct data_sample *sample)
{
	const uint64_t address = sample->record->u.sample.address;
	const bool apart = t->profile.by != DATA_BY_VARIABLE;
	struct data_item item = { DATA_UNMAPPED, "[unknown]",
		.process = sample->process,
		.pid = apart ? sample->record->pid : -1 };
	struct data_mapping in;

	if (address_is_kernel(address))
		return (
		    struct data_item) { DATA_KERNEL, "[kernel]", .pid = -1 };
	if (!data_spaces_find(&t->spaces, sample->record->pid, address, &in))
		return item;
	if (in.path[0] == '/' && in.path[1] != '/')
		return (struct data_item) { DATA_FILE, in.path, .pid = -1 };
	item.kind = DATA_ANONYMOUS;
	item.name = in.path[0] == '[' ? in.path : anonymous;
	if (apart) {
		item.start =
		    min_u64(in.start, address - address % DATA_PAGE_BYTES);
		item.size = in.end - item.start;
	}
	return item;
}

static struct data_item
item_of(const struct data_table *t, struct machine *machine,
    const struct data_sample *sample)
{
	const uint64_t address = sample->record->u.sample.address;
	struct data_item item = mapping_item(t, sample);
	struct data_symbol variable;
	struct image_info info;

	if (t->profile.by == DATA_BY_PAGE)
		return (struct data_item) { item.kind, "", item.name,
			item.kind != DATA_KERNEL ? sample->process : NULL,
			item.kind != DATA_KERNEL ? sample->record->pid : -1,
			.start = address - address % DATA_PAGE_BYTES,
			.size = DATA_PAGE_BYTES };
	if (t->profile.by != DATA_BY_VARIABLE || item.kind == DATA_KERNEL ||
	    !machine_find_variable(
		machine, &t->spaces, sample->record->pid, address, &variable))
		return item;
	image_get_info(variable.image, &info);
	return (struct data_item) { variable.is_section ? DATA_SECTION :
							  DATA_VARIABLE,
		variable.name, info.path, .pid = -1, .start = variable.start,
		.size = variable.size };
}

/* The heap and the stack stay themselves as they grow. */
static bool
is_known_by_name(const struct data_item *item)
{
	return item->kind == DATA_ANONYMOUS && item->name[0] == '[' &&
	    item->name != anonymous;
}

static uint64_t
key_of(const struct data_item *item)
{
	const uint64_t place =
	    hash_mix(is_known_by_name(item) ? 0 : item->start,
		(uint64_t)item->kind << 32 | (uint32_t)item->pid);

	return hash_text(item->name,
	    hash_text(item->object, hash_text(item->process, place)));
}

/* Gives the item the name that people see, and strings that last. */
static bool
name_item(struct data_table *t, struct data_item *item)
{
	char text[DEMANGLED_MAX], linked[SYMBOL_NAME_MAX + 1];
	const char *name = text;

	if (item->name[0] == '\0') {
		(void)snprintf(text, sizeof(text), "0x%" PRIx64, item->start);
	} else if (item->name == anonymous && item->start != 0) {
		(void)snprintf(
		    text, sizeof(text), "[anon 0x%" PRIx64 "]", item->start);
	} else if (item->kind == DATA_SECTION) {
		(void)snprintf(text, sizeof(text), "[%.200s]", item->name);
	} else if (item->kind == DATA_VARIABLE) {
		symbol_copy_name(
		    &(struct symbol) { .name = item->name }, linked);
		name = demangle_name(linked, text) ? text : linked;
	} else {
		name = item->name;
	}
	return (item->name = pmci_strings_intern(&t->strings, name)) != NULL &&
	    (item->object == NULL ||
		(item->object = pmci_strings_intern(
		     &t->strings, item->object)) != NULL) &&
	    (item->process == NULL ||
		(item->process = pmci_strings_intern(
		     &t->strings, item->process)) != NULL);
}

/* Its index, or TABLE_NONE if out of memory. */
static uint32_t
intern_item(struct data_table *t, struct location_table *locations,
    struct data_item item)
{
	struct data_profile *p = &t->profile;
	uint64_t key = key_of(&item);
	uint32_t at = table_get(&t->item_index, key);

	if (at == TABLE_NONE && p->nitems >= DATA_ITEMS_MAX) {
		item = (struct data_item) { DATA_OTHER, "[other]", .pid = -1 };
		at = table_get(&t->item_index, key = key_of(&item));
	}
	if (at != TABLE_NONE) {
		if (item.size > p->items[at].size) {
			p->items[at].start = item.start;
			p->items[at].size = item.size;
		}
		return at;
	}
	if (!name_item(t, &item) ||
	    (item.location = locations_named(locations, item.name)) ==
		PROFILE_NONE ||
	    !ARRAY_RESERVE(p->items, t->item_capacity, p->nitems + 1) ||
	    !table_add(&t->item_index, key, (uint32_t)p->nitems))
		return TABLE_NONE;
	p->items[p->nitems] = item;
	return (uint32_t)p->nitems++;
}

static struct data_access *
intern_access(struct data_table *t, uint32_t event, uint32_t item)
{
	struct data_profile *p = &t->profile;
	const uint64_t key = (uint64_t)event << 32 | item;
	const uint32_t at = table_get(&t->access_index, key);

	if (at != TABLE_NONE)
		return &p->accesses[at];
	if (!ARRAY_RESERVE(p->accesses, t->access_capacity, p->naccesses + 1) ||
	    !table_add(&t->access_index, key, (uint32_t)p->naccesses))
		return NULL;
	p->accesses[p->naccesses] =
	    (struct data_access) { event, item, .levels = UINT32_MAX };
	return &p->accesses[p->naccesses++];
}

static bool
count_page(struct data_table *t, struct data_access *access,
    const struct data_sample *sample)
{
	const struct pmc_record *record = sample->record;
	const uint64_t key = hash_text(sample->event_name,
	    hash_mix(record->u.sample.address / DATA_PAGE_BYTES,
		(uint64_t)access->item << 32 | (uint32_t)record->pid));

	if (table_get(&t->pages, key) != TABLE_NONE)
		return true;
	if (t->pages.count >= DATA_PAGES_MAX) {
		t->profile.uncounted_pages++;
		return true;
	}
	access->pages++;
	return table_add(&t->pages, key, 0);
}

static bool
count_level(struct data_table *t, struct data_access *access, uint64_t source)
{
	struct data_profile *p = &t->profile;
	const enum data_level level = data_source_level(source);

	if (level == DATA_LEVEL_UNKNOWN)
		return true;
	if (access->levels == UINT32_MAX) {
		if (!ARRAY_RESERVE(
			p->levels, t->level_capacity, p->nlevels + 1))
			return false;
		p->levels[p->nlevels] = (struct data_levels) { 0 };
		access->levels = (uint32_t)p->nlevels++;
	}
	p->levels[access->levels].samples[level]++;
	return true;
}

uint32_t
data_table_add(struct data_table *t, struct location_table *locations,
    struct machine *machine, const struct data_sample *sample)
{
	const struct pmc_record_sample *s = &sample->record->u.sample;
	const uint32_t item =
	    intern_item(t, locations, item_of(t, machine, sample));
	struct data_access *access =
	    item != TABLE_NONE ? intern_access(t, sample->event, item) : NULL;

	if (access == NULL || !count_page(t, access, sample) ||
	    !count_level(t, access, s->data_source))
		return PROFILE_NONE;
	access->timed += s->latency != 0;
	access->latency += s->latency;
	return t->profile.items[item].location;
}

void
data_table_clear(struct data_table *t)
{
	free(t->profile.items);
	free(t->profile.accesses);
	free(t->profile.levels);
	table_free(&t->item_index);
	table_free(&t->access_index);
	table_free(&t->pages);
	pmci_strings_free(&t->strings);
	*t = (struct data_table) { .profile.by = t->profile.by,
		.spaces = t->spaces };
}

void
data_table_free(struct data_table *t)
{
	data_table_clear(t);
	data_spaces_free(&t->spaces);
}
