/* What a machine holds, and its limits. Types alone. */
#ifndef ANALYSIS_MACHINE_STATE_H
#define ANALYSIS_MACHINE_STATE_H

#include "analysis/machine/address_space.h"
#include "analysis/machine/image.h"
#include "analysis/machine/untouched_stack.h"
#include "base/task_table.h"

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
	struct task_entry task; /* its id is the pid */
	int32_t parent_pid;
	uint64_t key;          /* see machine_space_key() */
	uint64_t born_wall_ns; /* or 0 */
	uint64_t ended;        /* its place in the order of exits, or 0 */
	bool missing;          /* it was not running at the last check */
	/* Where its program's code is, or 0 until that has been needed. */
	uint64_t program_start, program_end;
	struct space *space;
	struct image *jit_image;
	uint32_t runtimes; /* a bit for each enum runtime that it has mapped */
	bool generates_code; /* it has mapped code that is in no file */
	struct jit_source *parent_jit; /* if it was forked by Python */
};

struct machine {
	struct image_context context;

	/* Of the current recording. */
	enum pmc_origin origin;
	enum host host;
	uint32_t architecture;   /* ELF e_machine */
	uint64_t wall_offset_ns; /* to add to a record's time; or 0 */
	uint64_t file_date_ns;   /* from RECORD_FILE_DATE; or 0 */
	uint64_t start_wall_ns;  /* or 0 */
	bool other_clock; /* than CLOCK_MONOTONIC, for the records' times */
	bool has_python;  /* that generates code, and so may have frames */
	uint32_t recording;
	bool logged; /* its functions come in SYMBOL records */
	struct table image_by_object;

	struct task_table processes; /* the kernel is that of pid -1 */
	size_t space_bytes;
	uint64_t last_key, exits;
	int32_t ended[ENDED_MAX];

	struct image **images;
	size_t nimages, image_capacity, path_bytes, logged_name_bytes;
	struct table image_by_identity;
	uint32_t next_image_id;
	uint32_t now;          /* seconds, as counted by machine_evict() */
	uint64_t clock_second; /* at which it last counted one */
	struct machine_excess excess;
	struct untouched_stacks untouched;
};

#endif
