#include "analysis/annotate/annotate.h"

#include <inttypes.h>

#include "analysis/annotate/instructions.h"
#include "analysis/annotate/lines.h"
#include "analysis/profile/locations.h"
#include "analysis/util/failure.h"
#include "base/array.h"
#include "base/table.h"

static bool
is_generated(struct image *image)
{
	struct image_info info;

	image_get_info(image, &info);
	return info.kind == IMAGE_JIT;
}

/* Merged recordings have an image each, and a kernel moves at each boot. */
static void
find_code(struct annotation *a, uint32_t *machine)
{
	const struct profile *p = a->hot->report->profile;
	const struct profile_function *function = a->function->function;
	const struct image *tried = NULL;

	for (uint32_t e = a->function->first_entry; e != PROFILE_NONE;
	     e = a->hot->next_entry[e]) {
		const uint32_t leaf = entry_location(p, e);
		const struct location_origin *origin = &p->origins[leaf];

		if (origin->image == tried)
			continue;
		tried = a->image = origin->image;
		a->start = origin->address + origin->returns -
		    (p->locations[leaf].address - function->start);
		a->end = a->start + (function->end - function->start);
		if ((a->problem = image_open_code(a->image, machine)) == NULL)
			return;
	}
}

/* With no build id, a file of the same name may have been another build. */
static bool
is_same_build(const struct annotation *a, struct image *image)
{
	uint32_t machine;

	return image == a->image || a->function->object->build_id[0] != '\0' ||
	    image_open_code(image, &machine) == NULL;
}

static struct sampled_address *
intern_address(struct annotation *a, struct table *index, uint64_t address,
    struct image *image)
{
	uint32_t at = table_get(index, address);

	if (at != TABLE_NONE)
		return &a->addresses[at];
	at = (uint32_t)a->naddresses;
	if (!ARRAY_RESERVE(
		a->addresses, a->address_capacity, a->naddresses + 1) ||
	    !table_add(index, address, at))
		return NULL;
	a->addresses[a->naddresses++] =
	    (struct sampled_address) { .address = address, .image = image };
	return &a->addresses[at];
}

static int
by_address(const void *a, const void *b)
{
	return compare_u64(((const struct sampled_address *)a)->address,
	    ((const struct sampled_address *)b)->address);
}

/* A function may be generated many times, so its offsets mean nothing. */
static bool
gather_addresses(struct annotation *a, bool generated)
{
	const struct profile *p = a->hot->report->profile;
	struct table index = { 0 };
	uint64_t strangers = 0;
	uint32_t e;

	for (e = a->function->first_entry; e != PROFILE_NONE;
	     e = a->hot->next_entry[e]) {
		const uint32_t leaf = entry_location(p, e);
		const struct location_origin *origin = &p->origins[leaf];
		struct sampled_address *sampled;

		if (!generated && !is_same_build(a, origin->image)) {
			strangers += p->entries[e].samples;
			continue;
		}
		sampled = generated ?
		    intern_address(a, &index, origin->address, origin->image) :
		    intern_address(a, &index,
			a->start + p->locations[leaf].address -
			    a->function->function->start,
			a->image);
		if (sampled == NULL)
			break;
		hot_functions_add_entry(a->hot, &sampled->self, &p->entries[e]);
		hot_functions_add_entry(a->hot, &a->whole, &p->entries[e]);
	}
	table_free(&index);
	if (a->naddresses > 1)
		qsort(a->addresses, a->naddresses, sizeof(*a->addresses),
		    by_address);
	if (strangers != 0)
		note(&a->warnings,
		    "%" PRIu64
		    " samples are left out: they may be of another build of %s",
		    strangers, a->function->object->path);
	return e == PROFILE_NONE;
}

/* NULL if the instructions are to have no text. */
static const struct disassembler *
open_disassembler(
    struct annotation *a, uint32_t machine, struct disassembler *disassembler)
{
	const char *problem = a->problem;

	a->problem = NULL;
	if (!a->options->instructions)
		return NULL;
	if (problem == NULL)
		problem = disassembler_open(disassembler, machine);
	if (problem != NULL) {
		note(&a->notes, "there are no instructions: %s", problem);
		return NULL;
	}
	if (a->function->object->kernel)
		note(&a->notes,
		    "the instructions are the file's; a running kernel patches some");
	return disassembler;
}

int
annotation_make(struct annotation *a, const struct hot_functions *hot,
    const struct hot_function *function, const struct code_options *options)
{
	struct disassembler disassembler;
	uint32_t machine = 0;
	bool generated;

	*a = (struct annotation) {
		.hot = hot, .function = function, .options = options
	};
	find_code(a, &machine);
	generated = is_generated(a->image);
	if (a->problem != NULL && !generated)
		return 0;
	if (!gather_addresses(a, generated) ||
	    !annotation_add_instructions(
		a, open_disassembler(a, machine, &disassembler)) ||
	    !annotation_add_lines(a) || a->notes.failed || a->warnings.failed)
		return failure_no_memory();
	return 0;
}

void
annotation_free(struct annotation *a)
{
	for (size_t i = 0; i < a->nfiles; i++)
		source_file_free(&a->files[i].source);
	free(a->addresses);
	free(a->instructions);
	free(a->files);
	free(a->lines);
	notes_free(&a->warnings);
	notes_free(&a->notes);
	*a = (struct annotation) { 0 };
}
