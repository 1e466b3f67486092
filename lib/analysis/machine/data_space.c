#include "analysis/machine/data_space.h"

#include "analysis/machine/state.h"
#include "analysis/util/failure.h"
#include "analysis/util/limit.h"
#include "base/record.h"

/* The least room that the kernel leaves below the first thread's stack. */
enum { STACK_GAP = 128 << 20 };

/* Its mappings have no image. The `bias' of each holds its path's address. */
struct data_process {
	struct task_entry task;
	struct space *space;
};

static struct space *
space_of(const struct data_spaces *spaces, int32_t pid)
{
	const struct data_process *p = task_table_find(&spaces->processes, pid);

	return p != NULL ? p->space : NULL;
}

void
data_spaces_forget(struct data_spaces *spaces, int32_t pid)
{
	space_release(space_of(spaces, pid), &spaces->bytes);
	pmci_task_remove(&spaces->processes, pid);
}

static void
forget_all(struct data_spaces *spaces)
{
	for (size_t i = 0; i < spaces->processes.count; i++) {
		const struct data_process *p =
		    task_table_at(&spaces->processes, i);

		space_release(p->space, &spaces->bytes);
	}
	pmci_task_clear(&spaces->processes);
}

static struct data_process *
add_process(struct data_spaces *spaces, int32_t pid)
{
	spaces->processes.entry_size = sizeof(struct data_process);
	return pmci_task_add(&spaces->processes, pid);
}

static int
apply_fork(struct data_spaces *spaces, const struct pmc_record *record)
{
	struct data_process *child;
	struct space *space;

	data_spaces_forget(spaces, record->pid);
	space = space_of(spaces, record->u.task.parent_pid);
	if (space == NULL || spaces->processes.count >= PROCESSES_MAX)
		return 0;
	if ((child = add_process(spaces, record->pid)) == NULL)
		return failure_no_memory();
	child->space = space_share(space);
	return 0;
}

static int
apply_map(struct data_spaces *spaces, const struct pmc_record *record)
{
	const struct pmc_record_map *map = &record->u.map;
	const size_t known = spaces->paths.count;
	struct mapping mapping = { map->start,
		map->start + min_u64(map->length, UINT64_MAX - map->start),
		.offset = map->offset, .state = MAPPING_NOT_CODE };
	const char *path = NULL;
	struct data_process *p;

	if (mapping.start == mapping.end)
		return 0;
	/* What it had mapped there before must not be taken for this. */
	if (spaces->bytes > SPACE_BYTES_MAX ||
	    spaces->path_bytes > PATH_BYTES_MAX ||
	    spaces->processes.count >= PROCESSES_MAX) {
		spaces->excess++;
		data_spaces_forget(spaces, record->pid);
		return 0;
	}
	if (record->type != PMC_RECORD_UNMAP) {
		path = pmci_strings_intern(
		    &spaces->paths, map->path != NULL ? map->path : "");
		if (path == NULL)
			return failure_no_memory();
		if (spaces->paths.count != known)
			spaces->path_bytes += strlen(path);
		mapping.bias = (uintptr_t)path;
	}
	return (p = add_process(spaces, record->pid)) != NULL &&
		space_replace(&p->space, mapping.start, mapping.end,
		    path != NULL ? &mapping : NULL, &spaces->bytes) ?
	    0 :
	    failure_no_memory();
}

int
data_spaces_apply(struct data_spaces *spaces, const struct pmc_record *record)
{
	switch (record->type) {
	case PMC_RECORD_START:
		forget_all(spaces);
		return 0;
	case PMC_RECORD_MAP:
	case PMC_RECORD_DATA_MAP:
	case PMC_RECORD_UNMAP:
		return record->pid >= 0 ? apply_map(spaces, record) : 0;
	case PMC_RECORD_FORK:
		return record->pid == record->tid ? apply_fork(spaces, record) :
						    0;
	case PMC_RECORD_EXEC:
		data_spaces_forget(spaces, record->pid);
		return 0;
	default:
		return 0;
	}
}

static struct data_mapping
data_mapping_of(const struct mapping *mapping)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const char *path = (const char *)(uintptr_t)mapping->bias;

	return (struct data_mapping) { mapping->start, mapping->end,
		mapping->offset, path };
}

struct pmc_record
data_mapping_record(const struct data_mapping *m, int32_t pid, uint64_t time_ns)
{
	struct pmc_record record = record_blank(PMC_RECORD_DATA_MAP, time_ns);

	record.pid = record.tid = pid;
	record.u.map = (struct pmc_record_map) { m->start, m->end - m->start,
		m->offset, .path = m->path };
	return record;
}

int
data_spaces_replay(const struct data_spaces *spaces, uint64_t time_ns,
    pmc_record_fn *next, void *arg)
{
	for (size_t i = 0; i < spaces->processes.count; i++) {
		const struct data_process *p =
		    task_table_at(&spaces->processes, i);

		for (const struct mapping *in = space_next(p->space, 0);
		     in != NULL; in = space_next(p->space, in->end)) {
			const struct data_mapping mapping = data_mapping_of(in);
			const struct pmc_record record =
			    data_mapping_record(&mapping, p->task.id, time_ns);

			if (next(arg, &record) < 0)
				return -1;
		}
	}
	return 0;
}

bool
data_spaces_find(const struct data_spaces *spaces, int32_t pid,
    uint64_t address, struct data_mapping *found)
{
	const struct mapping *next = space_next(space_of(spaces, pid), address);

	if (next == NULL)
		return false;
	*found = data_mapping_of(next);
	return next->start <= address ||
	    (next->start - address <= STACK_GAP &&
		strcmp(found->path, "[stack]") == 0);
}

void
data_spaces_warn_of_limit(struct data_spaces *spaces)
{
	limit_warn(&spaces->excess, "mappings of data are left out",
	    SPACE_BYTES_MAX, "bytes for all address spaces");
}

void
data_spaces_free(struct data_spaces *spaces)
{
	forget_all(spaces);
	pmci_strings_free(&spaces->paths);
	*spaces = (struct data_spaces) { 0 };
}
