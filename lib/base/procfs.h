/* The formats of proc(5): a task's stat and status, kallsyms and modules. */
#ifndef BASE_PROCFS_H
#define BASE_PROCFS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Fields of proc_pid_stat(5), under its names. Times are in clock ticks. */
struct pmci_proc_stat {
	char comm[64];
	char state;
	pid_t ppid;
	uint32_t num_threads;
	uint64_t minflt, cminflt, majflt, cmajflt;
	uint64_t utime, stime, cutime, cstime;
	uint64_t starttime;
};

struct pmci_proc_status {
	pid_t tgid;
	pid_t ns_pid; /* in the task's own pid namespace */
	uid_t euid;
};

/*
 * These describe one thread, or with `tid' 0 the whole process. On failure
 * errno is ENOENT or ESRCH if the task is gone; any other value says nothing
 * of the task.
 */
bool pmci_proc_stat(pid_t pid, pid_t tid, struct pmci_proc_stat *stat);
bool pmci_proc_status(pid_t pid, pid_t tid, struct pmci_proc_status *status);
/* The first size - 1 bytes of any other file of the task, such as "schedstat".
 */
bool pmci_proc_read(
    pid_t pid, pid_t tid, const char *name, char *text, size_t size);

/* A process whose first thread has exited is a zombie while the rest run. */
static inline bool
pmci_proc_has_exited(const struct pmci_proc_stat *process)
{
	return (process->state == 'Z' || process->state == 'X') &&
	    process->num_threads <= 1;
}

struct pmci_kallsyms_line {
	uint64_t address; /* 0 if hidden from this user */
	const char *name;
	bool code, in_module;
};

struct pmci_modules_line {
	const char *name;
	uint64_t size;
	uint64_t address; /* 0 if hidden from this user */
};

/* These parse one line, and cut `text' to end the name. False if malformed. */
bool pmci_kallsyms_parse(char *text, struct pmci_kallsyms_line *line);
bool pmci_modules_parse(char *text, struct pmci_modules_line *line);

#endif
