/* The inside of a machine: its processes and images. */
#ifndef ANALYSIS_MACHINE_PROCESS_H
#define ANALYSIS_MACHINE_PROCESS_H

#include "analysis/machine/address_space.h"
#include "analysis/machine/image.h"

enum {
	PROCESSES_MAX = 1 << 18,
	PROCESS_MAPPINGS_MAX = 1 << 18,
	SPACE_BYTES_MAX = 96 << 20,
	OBJECTS_MAX = 1 << 20,
	IMAGES_MAX = 1 << 16,
	PATH_BYTES_MAX = 32 << 20,
	LOGGED_NAME_BYTES_MAX = 96 << 20,
	/* Samples can trail an exit, so this many that ended are kept. */
	ENDED_MAX = 256
};

/* How many things were left out at each limit, since the last warning. */
struct machine_excess {
	uint64_t processes, process_mappings, space_bytes;
	uint64_t images, path_bytes, name_bytes;
};

struct process {
	int32_t pid, parent_pid;
	uint64_t key;
	uint64_t born_wall_ns; /* or 0 */
	uint64_t ended;        /* its place in the order of exits, or 0 */
	bool missing;          /* it was not running at the last check */
	struct space *space;
	struct image *jit_image;
};

struct machine {
	struct image_context context;

	/* Of the current recording. */
	enum pmc_origin origin;
	enum host host;
	uint32_t architecture;   /* ELF e_machine */
	uint64_t wall_offset_ns; /* to add to a record's time; or 0 */
	uint32_t recording;
	bool logged; /* it has passed through a namer */
	struct table image_by_object;

	struct process *processes; /* the kernel is that of pid -1 */
	size_t nprocesses, process_capacity, space_bytes;
	struct table process_by_pid;
	uint64_t last_key, exits;
	int32_t ended[ENDED_MAX];

	struct image **images;
	size_t nimages, image_capacity, path_bytes, logged_name_bytes;
	struct table image_by_identity;
	uint32_t next_image_id;
	uint32_t now;          /* seconds, as counted by machine_evict() */
	uint64_t clock_second; /* at which it last counted one */
	struct machine_excess excess;
};

/* Valid until a process is next added or removed. NULL if unknown. */
static inline struct process *
process_find(const struct machine *machine, int32_t pid)
{
	const uint32_t at = table_get(&machine->process_by_pid, (uint32_t)pid);

	return at != TABLE_NONE ? &machine->processes[at] : NULL;
}

/* Each sets *process to NULL if the machine is full, and returns 0. */
int process_begin(struct machine *machine, const struct pmc_record *record,
    struct process **process);
int process_find_or_begin(struct machine *machine,
    const struct pmc_record *record, struct process **process);
void process_end(struct machine *machine, struct process *process);
void process_remove(struct machine *machine, struct process *process);

/* Finds or adds the image that a MAP record names; *image may be NULL. */
int image_table_get(struct machine *machine, const struct process *process,
    const struct pmc_record *record, struct image **image);
/* The first image of a process's generated code, or NULL past a limit. */
struct image *process_jit_image(
    struct machine *machine, struct process *process);
/* One more image of a process's generated code, or NULL past a limit. */
struct image *image_table_add_jit(
    struct machine *machine, const struct process *process);
bool map_is_anonymous(const struct pmc_record_map *map);
/* Closes the gaps that freed images, set to NULL, have left. */
void image_table_reindex(struct machine *machine);

void mapping_find_bias(struct mapping *mapping);

/* The code mapped at an address, with its bias known; or NULL. */
static inline const struct mapping *
process_mapping(const struct process *process, uint64_t address)
{
	struct mapping *mapping =
	    process != NULL ? space_next(process->space, address) : NULL;

	if (mapping == NULL || mapping->start > address)
		return NULL;
	if (mapping->state == MAPPING_NEW)
		mapping_find_bias(mapping);
	return mapping->state != MAPPING_NOT_CODE ? mapping : NULL;
}

#endif
