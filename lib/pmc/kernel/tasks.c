#include "pmc/kernel/tasks.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/error.h"
#include "base/macros.h"
#include "base/procfs.h"
#include "base/table.h"
#include "pmc/kernel/library_thread.h"
#include "pmc/kernel/sysfs.h"

enum { LISTINGS_MAX = 8 };

struct list {
	struct pmci_task *tasks;
	size_t count, capacity;
	size_t listed; /* with the library's own threads */
	pid_t last;
};

bool
pmci_task_state(pid_t tid, struct pmci_task_state *state)
{
	return pmci_listed_state(&(struct pmci_task) { tid, tid }, state);
}

bool
pmci_listed_state(const struct pmci_task *task, struct pmci_task_state *state)
{
	struct pmci_proc_stat stat;

	if (!pmci_proc_stat(task->pid, task->tid, &stat))
		return false;
	*state = (struct pmci_task_state) { .state = stat.state,
		.parent = stat.ppid,
		.threads = stat.num_threads,
		.cpu_ticks = stat.utime + stat.stime,
		.born = stat.starttime };
	memcpy(state->name, stat.comm,
	    strnlen(stat.comm, sizeof(state->name) - 1));
	return true;
}

bool
pmci_task_progress(pid_t tid, struct pmci_task_progress *progress)
{
	char text[96], *at;

	if (!pmci_proc_read(tid, tid, "schedstat", text, sizeof(text)))
		return false;
	progress->cpu_ns = strtoull(text, &at, 10);
	(void)strtoull(at, &at, 10);
	progress->runs = strtoull(at, NULL, 10);
	return true;
}

pid_t
pmci_task_process(pid_t tid)
{
	struct pmci_proc_status status;

	return pmci_proc_status(tid, tid, &status) ? status.tgid : -1;
}

struct pmci_tasks_load
pmci_tasks_load(void)
{
	struct pmci_tasks_load load = { 0 };
	char text[128], *last, *slash;

	if (pmci_read_text_at(AT_FDCWD, "/proc/loadavg", text, sizeof(text)) <
		0 ||
	    (slash = strchr(text, '/')) == NULL ||
	    (last = strchr(slash, ' ')) == NULL)
		return load;
	load.newest = (pid_t)strtol(last, NULL, 10);
	*slash = '\0';
	if ((last = strrchr(text, ' ')) != NULL)
		load.runnable = strtoul(last, NULL, 10);
	return load;
}

bool
pmci_task_is_gone(int error)
{
	return error == ENOENT || error == ESRCH;
}

static int
cannot_read(const char *path)
{
	const int error = errno;

	if (error == ENOMEM)
		return pmci_no_memory();
	if (error != EMFILE && error != ENFILE)
		return pmci_fail(error, PMC_CAUSE_IO, "cannot read %s: %s",
		    path, strerror(error));
	(void)pmci_fail(error, PMC_CAUSE_DESCRIPTORS,
	    "cannot read %s: out of file descriptors", path);
	return pmci_remedy("raise the limit (ulimit -n)");
}

static int
append(struct list *list, pid_t pid, pid_t tid)
{
	if (!ARRAY_RESERVE(list->tasks, list->capacity, list->count + 1))
		return pmci_no_memory();
	list->tasks[list->count++] = (struct pmci_task) { pid, tid };
	return 0;
}

/* Appends each number in a directory as a tid. One that is gone has none. */
static int
append_entries(struct list *list, const char *path, pid_t pid)
{
	DIR *directory = opendir(path);
	const bool self = pid == getpid();
	int rc = 0;

	if (directory == NULL)
		return pmci_task_is_gone(errno) ? 0 : cannot_read(path);
	while (rc == 0) {
		const struct dirent *entry;
		pid_t id;

		errno = 0;
		if ((entry = readdir(directory)) == NULL) {
			if (errno != 0 && !pmci_task_is_gone(errno))
				rc = cannot_read(path);
			break;
		}
		id = (pid_t)strtol(entry->d_name, NULL, 10);
		if (id <= 0)
			continue;
		list->listed++;
		list->last = id;
		if (!(self && pmci_thread_is_ours(id)))
			rc = append(list, pid, id);
	}
	(void)closedir(directory);
	return rc;
}

/*
 * The kernel cuts a listing short at a thread that ends just then, and may skip
 * others as it resumes. So listings are joined until one looks whole.
 */
static int
append_threads(struct list *list, pid_t pid)
{
	char path[32], last_path[48];

	(void)snprintf(path, sizeof(path), "/proc/%d/task", pid);
	for (int i = 0; i < LISTINGS_MAX; i++) {
		struct stat status;

		list->listed = 0;
		if (append_entries(list, path, pid) < 0)
			return -1;
		(void)snprintf(
		    last_path, sizeof(last_path), "%s/%d", path, list->last);
		if (stat(path, &status) < 0 ||
		    (list->listed + 2 >= status.st_nlink &&
			(list->listed == 1 || access(last_path, F_OK) == 0)))
			break;
	}
	return 0;
}

/* Maps each process to its children. Few kernels have /proc's own list. */
static int
find_children(struct table *children)
{
	struct list all = { 0 };
	int rc = append_entries(&all, "/proc", 0);

	for (size_t i = 0; rc == 0 && i < all.count; i++) {
		const pid_t pid = all.tasks[i].tid;
		struct pmci_task_state state;

		if (pmci_task_state(pid, &state)) {
			if (!table_add(children, (uint64_t)state.parent,
				(uint32_t)pid))
				rc = pmci_no_memory();
		} else if (!pmci_task_is_gone(errno) && errno != EACCES &&
		    errno != EPERM) {
			rc = cannot_read("/proc");
		}
	}
	free(all.tasks);
	return rc;
}

static int
append_descendants(struct list *list, pid_t root)
{
	struct table children = { 0 };
	struct list queue = { 0 };
	int rc = find_children(&children);

	if (rc == 0)
		rc = append(&queue, root, root);
	for (size_t i = 0; rc == 0 && i < queue.count; i++) {
		const uint64_t parent = (uint64_t)queue.tasks[i].pid;
		size_t step = 0;
		uint32_t child;

		if (i > 0)
			rc = append_threads(list, (pid_t)parent);
		/* A reused pid could make the root its own descendant. */
		while (rc == 0 &&
		    (child = table_next(&children, parent, &step)) !=
			TABLE_NONE)
			if ((pid_t)child != root)
				rc = append(&queue, (pid_t)child, (pid_t)child);
	}
	free(queue.tasks);
	table_free(&children);
	return rc;
}

static int
by_tid(const void *a, const void *b)
{
	return ((const struct pmci_task *)a)->tid -
	    ((const struct pmci_task *)b)->tid;
}

int
pmci_tasks_list(
    pid_t pid, bool descendants, struct pmci_task **tasks, size_t *ntasks)
{
	struct list list = { 0 };
	int rc;

	if (pid == 0)
		pid = getpid();
	rc = append_threads(&list, pid);
	if (rc == 0 && descendants && list.count > 0)
		rc = append_descendants(&list, pid);
	if (rc < 0 || list.count == 0) {
		free(list.tasks);
		if (rc == 0)
			(void)pmci_fail(ESRCH, PMC_CAUSE_TARGET,
			    "there is no process %d", pid);
		return -1;
	}
	qsort(list.tasks, list.count, sizeof(*list.tasks), by_tid);
	/* A directory that changes as it is read can repeat an entry. */
	*ntasks = 1;
	for (size_t i = 1; i < list.count; i++)
		if (list.tasks[i].tid != list.tasks[*ntasks - 1].tid)
			list.tasks[(*ntasks)++] = list.tasks[i];
	*tasks = list.tasks;
	return 0;
}
