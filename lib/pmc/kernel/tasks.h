/* The threads and descendants of a running process. */
#ifndef PMCI_KERNEL_TASKS_H
#define PMCI_KERNEL_TASKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct pmci_task {
	pid_t pid, tid;
};

/* Sorted by tid, without the library's own threads. The caller frees *tasks. */
int pmci_tasks_list(
    pid_t pid, bool descendants, struct pmci_task **tasks, size_t *ntasks);

struct pmci_task_state {
	char name[16];
	char state; /* as ps(1) shows it */
	pid_t parent;
	uint32_t threads; /* of its process */
	uint64_t cpu_ticks;
	uint64_t born; /* tells it from a later task with the same id */
};

/* False, with errno set and no failure recorded, if it cannot be read. */
bool pmci_task_state(pid_t tid, struct pmci_task_state *state);
/* As pmci_task_state(), but quicker for a thread that has just been listed. */
bool pmci_listed_state(
    const struct pmci_task *task, struct pmci_task_state *state);
/* Whether such an errno means that the task is gone, not merely unreadable. */
bool pmci_task_is_gone(int error);
/* The process that a thread belongs to, or -1 with errno alone. */
pid_t pmci_task_process(pid_t tid);

/* Of the whole machine, just now. Zeros if unknown. */
struct pmci_tasks_load {
	unsigned long runnable;
	pid_t newest; /* the id that was given out last */
};

struct pmci_tasks_load pmci_tasks_load(void);

struct pmci_task_progress {
	uint64_t cpu_ns; /* up to the last tick */
	uint64_t runs;   /* times that it was given a CPU */
};

/* False, with errno alone, if it cannot be read; some kernels do not tell. */
bool pmci_task_progress(pid_t tid, struct pmci_task_progress *progress);

#endif
