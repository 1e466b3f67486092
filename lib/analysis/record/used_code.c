#include "analysis/record/used_code.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/machine/jit_code.h"
#include "analysis/machine/jit_sample.h"
#include "analysis/machine/missing_file.h"
#include "analysis/machine/process.h"
#include "analysis/machine/variables.h"
#include "analysis/record/map_record.h"
#include "analysis/record/symbol_emitter.h"
#include "analysis/util/failure.h"
#include "base/array.h"
#include "base/record.h"

enum { NAMELESS_MAX = sizeof("0x") + 16 };

struct used_address {
	struct image *image;
	uint64_t address;
};

/* What a reader of the new log knows of a process, or of the kernel. */
struct used_process {
	struct task_entry task;
	struct space *space;
	size_t space_bytes;
	struct range_map jit_names;
};

static void
release_process(void *entry)
{
	struct used_process *p = entry;

	space_release(p->space, &p->space_bytes);
	range_map_free(&p->jit_names);
}

void
used_code_init(struct used_code *u, pmc_record_fn *next, void *arg)
{
	*u = (struct used_code) { .next = next,
		.arg = arg,
		.processes =
		    TASK_TABLE_OF(struct used_process, release_process) };
}

/* Leaves a file that gave no names to be looked for by a later reader. */
static void
leave_unresolved(struct pmc_record_map *map, const struct mapping *mapping)
{
	map->object = 0;
	map->flags = 0;
	if (mapping->state == MAPPING_GUESSED) {
		map->flags = PMC_MAP_TEXT_START;
		map->length = map->offset = 0;
	}
	/*
	 * Only its date showed that the file at this path is another, and the
	 * new record is later. So it gets an inode that no file has.
	 */
	if (mapping->image->problem == missing_file_text(MISSING_CHANGED))
		map->inode = UINT64_MAX;
}

static int
send_map(struct used_code *u, struct used_process *p,
    const struct mapping *mapping, uint64_t time_ns)
{
	const struct mapping *sent = space_next(p->space, mapping->start);
	const struct image *image = mapping->image;
	struct pmc_record record;

	if (sent != NULL && sent->start == mapping->start &&
	    sent->end == mapping->end && sent->bias == mapping->bias &&
	    sent->image == image)
		return 0;
	record = map_record_of(p->task.id, mapping, time_ns);
	if (image != NULL && image->has_elf_addresses) {
		record.u.map.flags |= PMC_MAP_BIAS;
		record.u.map.bias = mapping->bias;
	} else if (image != NULL && image->binary == NULL && !image->logged &&
	    !image_is_linux_kernel(image)) {
		leave_unresolved(&record.u.map, mapping);
	}
	if (!space_replace(&p->space, mapping->start, mapping->end, mapping,
		&p->space_bytes))
		return failure_no_memory();
	return u->next(u->arg, &record);
}

static int
send_jit_name(struct used_code *u, struct used_process *p,
    const struct pmc_record *record)
{
	const struct pmc_record_symbol *from = &record->u.symbol;
	const struct symbol symbol = { from->start,
		(uint32_t)min_u64(from->length, RANGE_MAP_SIZE_MAX), 0,
		from->name };

	if (symbol.size == 0 || symbol.start + symbol.size < symbol.start)
		return 0;
	return range_map_add(&p->jit_names, symbol) ? u->next(u->arg, record) :
						      failure_no_memory();
}

/* Makes the record for the function at an address. False if it has no name. */
static bool
describe(struct image *image, uint64_t address, struct pmc_record *record)
{
	struct source_frame frames[INLINE_DEPTH_MAX];
	const size_t count =
	    image_describe(image, address, frames, nitems(frames));
	const struct source_frame *outermost;

	if (count == 0)
		return false;
	outermost = &frames[count - 1];
	record->u.symbol =
	    (struct pmc_record_symbol) { .object = image->kind != IMAGE_JIT ?
			image_object_number(image) :
			0,
		    .start = outermost->start,
		    .length = outermost->end - outermost->start,
		    .name = outermost->linkage_name };
	return true;
}

/* The record is the SYMBOL of the function at that address. */
static int
send_jit_line(struct used_code *u, const struct image *image, uint64_t pc,
    struct pmc_record record)
{
	struct pmc_record_symbol *const line = &record.u.symbol;
	const uint64_t key = hash_mix(image->id, pc);

	line->file = jit_logged_line(
	    image, &(struct symbol) { .name = line->name }, pc, &line->line);
	if (line->file == NULL || table_get(&u->seen, key) != TABLE_NONE)
		return 0;
	record.type = PMC_RECORD_LINE;
	line->start = pc;
	line->length = 1;
	return table_add(&u->seen, key, 0) ? u->next(u->arg, &record) :
					     failure_no_memory();
}

/* Generated code is named at once, as its address may be used again. */
static int
add_generated(struct used_code *u, struct machine *machine,
    struct used_process *p, uint64_t pc, uint64_t time_ns)
{
	struct pmc_record record = record_blank(PMC_RECORD_SYMBOL, time_ns);
	const struct symbol *sent = range_map_newest(&p->jit_names, pc);
	struct place place;

	record.pid = p->task.id;
	if (!machine_locate(machine, p->task.id, pc, &place) ||
	    !describe(place.image, place.address, &record))
		return 0;
	if ((sent == NULL || sent->start != record.u.symbol.start ||
		strcmp(sent->name, record.u.symbol.name) != 0) &&
	    send_jit_name(u, p, &record) < 0)
		return -1;
	return send_jit_line(u, place.image, pc, record);
}

static int
add_in_file(struct used_code *u, struct image *image, uint64_t address)
{
	const uint64_t key = hash_mix(image->id, address);

	if (table_get(&u->seen, key) != TABLE_NONE)
		return 0;
	if (!ARRAY_RESERVE(u->addresses, u->capacity, u->naddresses + 1) ||
	    !table_add(&u->seen, key, 0))
		return failure_no_memory();
	u->addresses[u->naddresses++] =
	    (struct used_address) { image, address };
	return 0;
}

static int
add_address(struct used_code *u, struct machine *machine, int32_t pid,
    uint64_t pc, uint64_t time_ns)
{
	const struct mapping *mapping =
	    process_mapping(process_find(machine, pid), pc);
	struct used_process *p;

	if (mapping == NULL)
		return 0;
	if ((p = pmci_task_add(&u->processes, pid)) == NULL)
		return failure_no_memory();
	if (send_map(u, p, mapping, time_ns) < 0)
		return -1;
	return mapping->image != NULL ?
	    add_in_file(u, mapping->image, pc - mapping->bias) :
	    add_generated(u, machine, p, pc, time_ns);
}

static int
add_branches(struct used_code *u, struct machine *machine,
    const struct pmc_record *record)
{
	const struct pmc_record_sample *s = &record->u.sample;

	for (size_t i = 0; i < 2 * (size_t)s->nbranches; i++) {
		const struct pmc_branch *branch = &s->branches[i / 2];
		const uint64_t pc = i % 2 == 0 ? branch->from : branch->to;

		if (add_address(u, machine,
			address_is_kernel(pc) ? -1 : record->pid, pc,
			record->time_ns) < 0)
			return -1;
	}
	return 0;
}

/* Variables are found by way of the code next to them. */
static int
add_data(struct used_code *u, struct machine *machine,
    const struct pmc_record *cause)
{
	const uint64_t address = cause->u.sample.address;
	struct pmc_record record;
	struct used_process *p = pmci_task_add(&u->processes, cause->pid);
	struct data_mapping in, sent;
	const struct mapping *around[2];

	if (p == NULL)
		return failure_no_memory();
	machine_code_around(machine, cause->pid, address, around);
	for (size_t i = 0; i < nitems(around); i++)
		if (around[i] != NULL &&
		    data_spaces_find(
			&u->data, cause->pid, around[i]->start, &in) &&
		    strcmp(in.path, around[i]->image->path) == 0 &&
		    send_map(u, p, around[i], cause->time_ns) < 0)
			return -1;
	if (!data_spaces_find(&u->data, cause->pid, address, &in) ||
	    (data_spaces_find(&u->sent_data, cause->pid, address, &sent) &&
		sent.start == in.start && sent.end == in.end &&
		strcmp(sent.path, in.path) == 0))
		return 0;
	record = data_mapping_record(&in, cause->pid, cause->time_ns);
	return data_spaces_apply(&u->sent_data, &record) < 0 ?
	    -1 :
	    u->next(u->arg, &record);
}

int
used_code_add_stack(struct used_code *u, struct machine *machine,
    const struct pmc_record *record)
{
	const struct pmc_record_sample *s = &record->u.sample;
	/* FreeBSD does not mark where the process's frames begin. */
	const bool unmarked = s->kernel_depth == PMC_SAMPLE_KERNEL_UNKNOWN;
	const bool user = (s->flags & PMC_SAMPLE_USER) != 0;
	const uint32_t kernel = unmarked && user ? 0 : s->kernel_depth;
	const uint64_t now = record->time_ns;

	if (jit_sample_name(machine, record) < 0)
		return -1;
	for (uint32_t i = 0; i < s->depth; i++) {
		/* But for each mode's first, they are return addresses. */
		const uint64_t pc = s->chain[i] - (i > 0 && i != kernel);

		if (add_address(
			u, machine, i < kernel ? -1 : record->pid, pc, now) < 0)
			return -1;
		if (unmarked && !user && i > 0 &&
		    (add_address(u, machine, record->pid, pc, now) < 0 ||
			add_address(u, machine, record->pid, pc + 1, now) < 0))
			return -1;
	}
	if (s->address != 0 && add_data(u, machine, record) < 0)
		return -1;
	return add_branches(u, machine, record);
}

static int
send_unmap(struct used_code *u, struct used_process *p,
    const struct pmc_record *record)
{
	const uint64_t start = record->u.map.start;
	const uint64_t end =
	    start + min_u64(record->u.map.length, UINT64_MAX - start);
	const struct mapping *first = space_next(p->space, start);

	if (start == end || first == NULL || first->start >= end)
		return 0;
	return space_replace(&p->space, start, end, NULL, &p->space_bytes) ?
	    u->next(u->arg, record) :
	    failure_no_memory();
}

/* A child is sent its own mappings, since its parent may be left out. */
static int
follow_data(struct used_code *u, const struct pmc_record *record)
{
	if (record->type == PMC_RECORD_EXEC ||
	    record->type == PMC_RECORD_UNMAP ||
	    (record->type == PMC_RECORD_FORK && record->pid == record->tid))
		data_spaces_forget(&u->sent_data, record->pid);
	return data_spaces_apply(&u->data, record);
}

int
used_code_follow(struct used_code *u, const struct pmc_record *record)
{
	struct used_process *p = task_table_find(&u->processes, record->pid);

	if (follow_data(u, record) < 0)
		return -1;
	if (p == NULL)
		return 0;
	if (record->type == PMC_RECORD_UNMAP)
		return send_unmap(u, p, record);
	/* It may name a stack that has already gone by. */
	if (record->type == PMC_RECORD_SYMBOL && record->u.symbol.object == 0)
		return send_jit_name(u, p, record);
	if (record->type == PMC_RECORD_LINE)
		return u->next(u->arg, record);
	if (record->type == PMC_RECORD_EXEC ||
	    (record->type == PMC_RECORD_FORK && record->pid == record->tid))
		pmci_task_remove(&u->processes, record->pid);
	return 0;
}

/* A function with no name is logged by its extent, under its address. */
static bool
describe_nameless(struct image *image, uint64_t address,
    struct pmc_record *record, char name[NAMELESS_MAX])
{
	uint64_t start, end;

	if (!image_find_extent(image, address, &start, &end))
		return false;
	(void)snprintf(name, NAMELESS_MAX, "0x%" PRIx64, start);
	record->u.symbol =
	    (struct pmc_record_symbol) { .object = image_object_number(image),
		    .start = start,
		    .length = end - start,
		    .name = name };
	return true;
}

int
used_code_flush(struct used_code *u, uint64_t time_ns)
{
	int status = 0;

	/* From here on it holds the functions that have been sent. */
	table_free(&u->seen);
	for (size_t i = 0; status == 0 && i < u->naddresses; i++) {
		struct image *image = u->addresses[i].image;
		struct pmc_record record =
		    record_blank(PMC_RECORD_SYMBOL, time_ns);
		const uint64_t address = u->addresses[i].address;
		char name[NAMELESS_MAX];
		uint64_t key;

		if (!describe(image, address, &record) &&
		    !describe_nameless(image, address, &record, name))
			continue;
		key = hash_mix(hash_mix(image->id, record.u.symbol.start),
		    record.u.symbol.length);
		if (table_get(&u->seen, key) == TABLE_NONE)
			status = table_add(&u->seen, key, 0) ?
			    u->next(u->arg, &record) :
			    failure_no_memory();
	}
	u->naddresses = 0;
	table_free(&u->seen);
	pmci_task_clear(&u->processes);
	data_spaces_free(&u->sent_data);
	return status;
}

void
used_code_free(struct used_code *u)
{
	pmci_task_clear(&u->processes);
	data_spaces_free(&u->data);
	data_spaces_free(&u->sent_data);
	free(u->addresses);
	table_free(&u->seen);
}
