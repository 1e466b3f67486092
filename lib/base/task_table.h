/*
 * Tasks by id: which exist, which process each belongs to, and their names. As
 * in the kernel, a process shares its id, and so its entry, with its first
 * thread. To keep more, make struct task_entry the first member of a struct.
 */
#ifndef BASE_TASK_TABLE_H
#define BASE_TASK_TABLE_H

#include <libpmc/record.h>

#include "base/table.h"

struct task_entry {
	int32_t id;
	int32_t pid;      /* of a living thread; otherwise -1 */
	uint32_t threads; /* how many living threads the process `id' has */
	const char *name; /* or NULL; the table's user sets it, and owns it */
};

/*
 * Zeroed, it is an empty table of bare entries. A pointer to an entry lasts
 * until the next addition or removal.
 */
struct task_table {
	size_t entry_size;
	void (*release)(void *entry); /* if set, called before a removal */
	uint8_t *entries;
	size_t count, capacity;
	struct table by_id;
};

#define TASK_TABLE_OF(type, release_entry) \
	((struct task_table) {             \
	    .entry_size = sizeof(type), .release = (release_entry) })

/* i is below t->count. A removal moves the last entry into the gap. */
static inline void *
task_table_at(const struct task_table *t, size_t i)
{
	return t->entries + i * t->entry_size;
}

/* NULL if there is none. */
static inline void *
task_table_find(const struct task_table *t, int32_t id)
{
	const uint32_t i = table_get(&t->by_id, (uint32_t)id);

	return i != TABLE_NONE ? task_table_at(t, i) : NULL;
}

/* A living thread's process, or -1. */
static inline int32_t
task_table_pid(const struct task_table *t, int32_t tid)
{
	const struct task_entry *const thread = task_table_find(t, tid);

	return thread != NULL ? thread->pid : -1;
}

/* Finds an entry, or adds one with a zeroed payload. NULL if out of memory. */
void *pmci_task_add(struct task_table *t, int32_t id);
/* Does nothing for an unknown id. Living threads go by the call below. */
void pmci_task_remove(struct task_table *t, int32_t id);
/* Removes every entry and frees the memory. The table can be used again. */
void pmci_task_clear(struct task_table *t);

/*
 * Notes that a thread lives in a process (pid >= 0), and in no other. Returns
 * the process's entry, or NULL if out of memory.
 */
void *pmci_task_add_thread(struct task_table *t, int32_t pid, int32_t tid);
/*
 * Notes that a thread has exited. Returns whether it was its process's last. An
 * entry goes when it is neither a living thread nor a process that has one.
 */
bool pmci_task_remove_thread(struct task_table *t, int32_t tid);

/*
 * The name that a FORK, EXEC, NAME or ATTACH record gives its task: the one in
 * the record, or else the last part of its path. A FORK with neither inherits
 * the parent thread's name, or else the parent process's. NULL if none is
 * known.
 */
const char *pmci_task_name(
    const struct task_table *t, const struct pmc_record *record);

#endif
