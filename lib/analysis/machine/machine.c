/* Follows the records that change address spaces. */
#include <sys/utsname.h>

#include "analysis/machine/image_table.h"
#include "analysis/machine/jit_code.h"
#include "analysis/machine/jit_process.h"
#include "analysis/machine/memfd.h"
#include "analysis/machine/process.h"
#include "analysis/machine/remapped_text.h"
#include "analysis/util/failure.h"
#include "analysis/util/limit.h"
#include "base/record.h"

#if defined(__aarch64__)
#define HOST_ARCHITECTURE EM_AARCH64
#elif defined(__x86_64__)
#define HOST_ARCHITECTURE EM_X86_64
#else
#define HOST_ARCHITECTURE EM_NONE
#endif

/* The most that a FreeBSD file is taken to cover if it cannot be read. */
#define GUESSED_TEXT_BYTES (UINT64_C(64) << 20)

static bool
copy_option(const char **text)
{
	if (*text != NULL && (*text)[0] == '\0')
		*text = NULL;
	return *text == NULL || (*text = strdup(*text)) != NULL;
}

struct machine *
machine_create(const struct machine_options *options)
{
	struct machine *m = calloc(1, sizeof(*m));
	bool copied;

	if (m == NULL)
		return NULL;
	m->context.options = *options;
	m->processes = TASK_TABLE_OF(struct process, NULL);
	m->architecture = HOST_ARCHITECTURE;
	m->host = options->live ? HOST_THIS : HOST_UNKNOWN;
	copied = copy_option(&m->context.options.root);
	if (copy_option(&m->context.options.kernel_dir) && copied)
		return m;
	machine_free(m);
	return NULL;
}

static void
remove_processes(struct machine *m)
{
	while (m->processes.count > 0)
		process_remove(m, process_at(m, m->processes.count - 1));
}

void
machine_free(struct machine *m)
{
	if (m == NULL)
		return;
	remove_processes(m);
	for (size_t i = 0; i < m->nimages; i++)
		image_free(m->images[i]);
	free(m->images);
	pmci_task_clear(&m->processes);
	table_free(&m->image_by_identity);
	table_free(&m->image_by_object);
	pmci_strings_free(&m->context.strings);
	table_free(&m->context.demangled);
	table_free(&m->context.crowded_addresses);
	free((char *)m->context.options.root);
	free((char *)m->context.options.kernel_dir);
	free(m);
}

static void
apply_start(struct machine *m, const struct pmc_record *record)
{
	const struct pmc_record_start *start = &record->u.start;
	struct utsname here;

	remove_processes(m);
	table_free(&m->image_by_object);
	m->recording++;
	m->logged = false;
	m->file_date_ns = 0;
	m->start_wall_ns = start->wall_ns;
	m->other_clock = start->origin != PMC_ORIGIN_LIBPMC;
	m->origin = start->origin;
	m->architecture =
	    start->machine != EM_NONE ? start->machine : HOST_ARCHITECTURE;
	m->wall_offset_ns =
	    start->origin == PMC_ORIGIN_LIBPMC && start->wall_ns != 0 ?
	    start->wall_ns - record->time_ns :
	    0;
	if (m->context.options.live)
		return;
	if (start->host == NULL || uname(&here) != 0)
		m->host = HOST_UNKNOWN;
	else
		m->host = strcmp(start->host, here.nodename) == 0 ? HOST_THIS :
								    HOST_OTHER;
}

/*
 * Past a limit, takes out the mappings that touch a range, whole: they no
 * longer hold, and what was left of them would take more room.
 */
static bool
unmap_overlapping(
    struct machine *m, struct process *p, uint64_t start, uint64_t end)
{
	const struct mapping *first = space_next(p->space, start);
	const struct mapping *last = space_next(p->space, end - 1);

	if (p->space == NULL || first == NULL || first->start >= end)
		return true;
	p->key = ++m->last_key;
	/* Even taking some out copies what is shared. */
	if (m->space_bytes >= SPACE_BYTES_MAX + SPACE_BYTES_MAX / 8) {
		m->excess.space_bytes += p->space->count;
		space_release(p->space, &m->space_bytes);
		p->space = NULL;
		return true;
	}
	return space_replace(&p->space, min_u64(start, first->start),
	    last != NULL && last->start < end ? last->end : end, NULL,
	    &m->space_bytes);
}

/* With no mapping, it clears the range. */
static int
replace_range(struct machine *m, struct process *p, uint64_t start,
    uint64_t end, const struct mapping *mapping)
{
	uint64_t *excess = NULL;

	if (start >= end)
		return 0;
	if (p->space != NULL && p->space->count >= PROCESS_MAPPINGS_MAX)
		excess = &m->excess.process_mappings;
	else if (m->space_bytes >= SPACE_BYTES_MAX)
		excess = &m->excess.space_bytes;
	if (excess != NULL) {
		*excess += mapping != NULL;
		return unmap_overlapping(m, p, start, end) ?
		    0 :
		    failure_no_memory();
	}
	p->key = ++m->last_key;
	return space_replace(&p->space, start, end, mapping, &m->space_bytes) ?
	    0 :
	    failure_no_memory();
}

static int
map_anonymous(
    struct machine *m, struct process *p, uint64_t start, uint64_t end)
{
	const struct mapping *known = space_next(p->space, start);
	const struct mapping mapping = { start, end, .state = MAPPING_READY };
	struct mapping text;
	bool remapped;

	if (known != NULL && known->image == NULL && known->start <= start &&
	    known->end >= end)
		return 0;
	/* A recorder has decided already, and logs the file's mapping again. */
	remapped = !m->logged && remapped_text_find(m, p, start, end, &text);
	if (replace_range(m, p, start, end, &mapping) < 0)
		return -1;
	return remapped ? replace_range(m, p, text.start, text.end, &text) : 0;
}

static bool
holds_no_file(const struct machine *m, const struct pmc_record *record)
{
	const struct pmc_record_map *map = &record->u.map;

	return map_is_anonymous(map) &&
	    !(m->context.options.live && map->path != NULL &&
		path_is_memfd(map->path) && memfd_holds_elf(record->pid, map));
}

/* Where FreeBSD's loader begins the mapping of a file's text. */
static uint64_t
text_base(const struct binary *b)
{
	if (b->ncode == 0)
		return 0;
	return b->code[0].p_vaddr -
	    b->code[0].p_vaddr % max_u64(b->code[0].p_align, 1);
}

static int
map_whole_text(
    struct machine *m, struct process *p, struct image *image, uint64_t bias)
{
	const struct binary *b = image->binary;
	const struct mapping mapping = { .start = b->text_start + bias,
		.end = b->text_end + bias,
		.offset = b->ncode == 0 ?
		    0 :
		    b->text_start - b->code[0].p_vaddr + b->code[0].p_offset,
		.bias = bias,
		.image = image,
		.state = MAPPING_READY };

	return replace_range(m, p, mapping.start, mapping.end, &mapping);
}

static int
map_text_start(
    struct machine *m, struct process *p, struct image *image, uint64_t start)
{
	const struct binary *b = image_binary(image);
	const struct mapping *next = space_next(p->space, start);
	struct mapping guess = { .start = start,
		.end = start + min_u64(GUESSED_TEXT_BYTES, UINT64_MAX - start),
		.bias = p->task.id == -1 ? 0 : start,
		.image = image,
		.state = MAPPING_GUESSED };

	if (b != NULL)
		return map_whole_text(m, p, image,
		    b->header.e_type == ET_EXEC && p->task.id != -1 ?
			0 :
			start - text_base(b));
	if (next != NULL && next->start <= start)
		next = space_next(p->space, next->end);
	if (next != NULL)
		guess.end = min_u64(guess.end, next->start);
	return replace_range(m, p, guess.start, guess.end, &guess);
}

static int
apply_map(struct machine *m, const struct pmc_record *record)
{
	const struct pmc_record_map *map = &record->u.map;
	struct mapping mapping = { .start = map->start,
		.end =
		    map->start + min_u64(map->length, UINT64_MAX - map->start),
		.offset = map->offset };
	struct process *p;
	int rc = process_find_or_begin(m, record, &p);

	if (p == NULL)
		return rc;
	if (jit_note_map(m, p, map))
		return replace_range(m, p, mapping.start, mapping.end, NULL);
	if (holds_no_file(m, record) || jit_is_assembly(p, map))
		return map_anonymous(m, p, mapping.start, mapping.end);
	if (image_table_get(m, p, record, &mapping.image) < 0)
		return -1;
	if (mapping.image == NULL)
		return replace_range(m, p, mapping.start, mapping.end, NULL);
	if (map->object != 0) {
		m->logged = true;
		if (m->image_by_object.count < OBJECTS_MAX &&
		    !table_set(&m->image_by_object, map->object,
			table_get(
			    &m->image_by_identity, mapping.image->identity)))
			return failure_no_memory();
	}
	if (map->flags & PMC_MAP_TEXT_START)
		return map_text_start(m, p, mapping.image, map->start);
	if (image_is_linux_kernel(mapping.image)) {
		mapping.state = MAPPING_READY;
	} else if (map->flags & PMC_MAP_BIAS) {
		mapping.state = MAPPING_READY;
		mapping.bias = map->bias;
		mapping.image->has_elf_addresses = true;
	}
	return replace_range(m, p, mapping.start, mapping.end, &mapping);
}

/* Its binary is there. *image is NULL if the file cannot be read. */
static int
open_by_path(struct machine *m, const struct process *p,
    const struct pmc_record *exec, const char *path, struct image **image)
{
	struct pmc_record map = { .pid = exec->pid, .time_ns = exec->time_ns };

	map.u.map = (struct pmc_record_map) { .path = path };
	if (image_table_get(m, p, &map, image) < 0)
		return -1;
	if (*image != NULL && image_binary(*image) == NULL)
		*image = NULL;
	return 0;
}

/* FreeBSD logs no mapping for a program, or for its interpreter. */
static int
map_program(struct machine *m, struct process *p, const struct pmc_record *exec)
{
	const struct pmc_record_task *task = &exec->u.task;
	struct image *image;
	struct cursor text;
	const char *interpreter;

	if (open_by_path(m, p, exec, task->path, &image) < 0)
		return -1;
	if (image == NULL)
		return 0;
	if (map_whole_text(m, p, image, task->program_bias) < 0)
		return -1;
	text = binary_contents(
	    image->binary, binary_section(image->binary, ".interp"));
	interpreter = cursor_string(&text);
	if (interpreter[0] == '\0' || task->interpreter_base == 0)
		return 0;
	if (open_by_path(m, p, exec, interpreter, &image) < 0)
		return -1;
	return image != NULL ?
	    map_whole_text(m, p, image, task->interpreter_base) :
	    0;
}

static int
apply_exec(struct machine *m, const struct pmc_record *record)
{
	struct process *p = process_find(m, record->pid);
	const int32_t parent_pid = p != NULL ? p->parent_pid : 0;
	const int rc = process_begin(m, record, &p);

	if (p == NULL)
		return rc;
	p->parent_pid = parent_pid;
	if (m->origin != PMC_ORIGIN_FREEBSD || record->u.task.path == NULL)
		return 0;
	return map_program(m, p, record);
}

static int
apply_fork(struct machine *m, const struct pmc_record *record)
{
	const int32_t parent_pid = record->u.task.parent_pid;
	struct process *child, *parent;
	int rc;

	if (record->pid != record->tid || record->pid == parent_pid)
		return 0;
	rc = process_begin(m, record, &child);
	if (child == NULL)
		return rc;
	child->parent_pid = parent_pid;
	if (parent_pid != -1 &&
	    (parent = process_find(m, parent_pid)) != NULL) {
		child->space = space_share(parent->space);
		jit_note_fork(m, parent, child);
	}
	return 0;
}

static bool
is_repeat(const struct range_map *names, const struct symbol *symbol)
{
	const struct symbol *known = range_map_newest(names, symbol->start);

	return known != NULL && known->start == symbol->start &&
	    known->size == symbol->size &&
	    strncmp(known->name, symbol->name, SYMBOL_NAME_MAX) == 0;
}

static int
apply_symbol(struct machine *m, const struct pmc_record *record)
{
	const struct pmc_record_symbol *from = &record->u.symbol;
	const struct symbol symbol = { from->start,
		(uint32_t)min_u64(from->length, RANGE_MAP_SIZE_MAX), 0,
		from->name };
	const uint32_t at = table_get(&m->image_by_object, from->object);
	struct process *p =
	    from->object == 0 ? process_find(m, record->pid) : NULL;
	struct image *image = at != TABLE_NONE ? m->images[at] :
	    p != NULL                          ? process_jit_image(m, p) :
						 NULL;
	struct range_search replaced;
	size_t before;

	if (image == NULL || symbol.name == NULL || symbol.size == 0 ||
	    symbol.start + symbol.size < symbol.start ||
	    is_repeat(&image->logged_names, &symbol))
		return 0;
	if (m->logged_name_bytes > LOGGED_NAME_BYTES_MAX) {
		m->excess.name_bytes++;
		/* It may replace any other. */
		if (p != NULL && !image->generations.name_dropped)
			p->key = ++m->last_key;
		image->generations.name_dropped = true;
		return 0;
	}
	replaced =
	    range_map_search(&image->logged_names, symbol.start, symbol.size);
	if (p != NULL &&
	    (range_search_next(&replaced) != NULL ||
		range_search_gave_up(&replaced)))
		p->key = ++m->last_key;
	before = range_map_bytes(&image->logged_names);
	if (!range_map_add(&image->logged_names, symbol))
		return failure_no_memory();
	m->logged_name_bytes += range_map_bytes(&image->logged_names) - before;
	return 0;
}

int
machine_apply(struct machine *m, const struct pmc_record *record)
{
	const struct pmc_record_map *map = &record->u.map;
	struct process *p;

	switch (record->type) {
	case PMC_RECORD_START:
		apply_start(m, record);
		return 0;
	case RECORD_FILE_DATE:
		m->file_date_ns = record->u.start.wall_ns;
		return 0;
	case RECORD_MONOTONIC:
		m->other_clock = false;
		return 0;
	case PMC_RECORD_LINE:
		return jit_apply_line(m, record);
	case PMC_RECORD_MAP:
		return apply_map(m, record);
	case PMC_RECORD_UNMAP:
		p = process_find(m, record->pid);
		return p == NULL ?
		    0 :
		    replace_range(m, p, map->start,
			map->start +
			    min_u64(map->length, UINT64_MAX - map->start),
			NULL);
	case PMC_RECORD_FORK:
		return record->pid >= 0 ? apply_fork(m, record) : 0;
	case PMC_RECORD_EXEC:
		return record->pid >= 0 ? apply_exec(m, record) : 0;
	case PMC_RECORD_EXIT:
		if (record->pid >= 0 &&
		    (record->u.task.flags & PMC_TASK_PROCESS) &&
		    (p = process_find(m, record->pid)) != NULL && p->ended == 0)
			process_end(m, p);
		return 0;
	case PMC_RECORD_SYMBOL:
		return apply_symbol(m, record);
	default:
		return 0;
	}
}

uint64_t
machine_space_key(struct machine *m, int32_t pid)
{
	const struct process *p = process_find(m, pid);

	return p != NULL ? p->key : 0;
}

bool
machine_locate(struct machine *m, int32_t pid, uint64_t pc, struct place *place)
{
	struct process *p = process_find(m, pid);
	const struct mapping *mapping = process_mapping(p, pc);

	if (mapping == NULL)
		return false;
	*place =
	    (struct place) { mapping->image, pc - mapping->bias, mapping->start,
		    mapping->end - mapping->start, mapping->offset };
	if (place->image == NULL)
		place->image = jit_image_at(m, p, pc);
	return place->image != NULL;
}

void
machine_warn_of_limits(struct machine *m)
{
	static const char mappings[] = "mappings are unnamed";
	struct machine_excess *e = &m->excess;
	uint64_t crowded = m->context.crowded_addresses.count;

	limit_warn(&e->processes, "records of processes are left out",
	    PROCESSES_MAX, "processes at once");
	limit_warn(&e->process_mappings, mappings, PROCESS_MAPPINGS_MAX,
	    "mappings in one process");
	limit_warn(&e->space_bytes, mappings, SPACE_BYTES_MAX >> 20,
	    "MiB of address spaces");
	limit_warn(&e->images, "mappings or JIT addresses are unnamed",
	    IMAGES_MAX, "mapped files");
	limit_warn(
	    &e->path_bytes, mappings, PATH_BYTES_MAX >> 20, "MiB of paths");
	limit_warn(&e->name_bytes, "function names are left out",
	    LOGGED_NAME_BYTES_MAX >> 20, "MiB of function names");
	limit_warn(&crowded, "JIT addresses are unnamed",
	    RANGE_SEARCH_STEPS_MAX, "functions in 2 KiB of code");
	table_free(&m->context.crowded_addresses);
}
