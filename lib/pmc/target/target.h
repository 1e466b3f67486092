/* Which task, CPU or cgroup a target is, even after its number is reused. */
#ifndef PMCI_TARGET_TARGET_H
#define PMCI_TARGET_TARGET_H

#include <libpmc/event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct pmci_target {
	/* Set by pmci_target_parse(). */
	uint32_t kind; /* enum pmc_target_kind */
	int32_t id;    /* the caller's own id in place of 0; 0 for a cgroup */
	bool on_exec, may_be_offline;
	/* A cgroup's directory, the program that on_exec awaits, or NULL. */
	const char *path;
	dev_t device; /* of a cgroup */
	ino_t inode;  /* of a cgroup; 0 if its path leads nowhere */

	/* Set by pmci_target_open(). */
	pid_t pid;           /* of a process or thread; otherwise 0 */
	uint64_t start_time; /* of the task, in clock ticks; 0 matches any */
	int fd;              /* a pidfd, the cgroup's directory, or -1 */
	char *path_copy;     /* what `path' then points to */
};

/* Options of pmci_target_open(). */
enum {
	/* Spend a descriptor on a process, to watch it without procfs. */
	PMCI_TARGET_PIDFD = 1,
	/* A process may be named by any of its threads. */
	PMCI_TARGET_ANY_THREAD = 2
};

/*
 * Checks a caller's target, which may have the PMC_TARGET_* flags in `allowed'.
 * The result holds nothing, and borrows the caller's path.
 */
int pmci_target_parse(struct pmci_target *target,
    const struct pmc_target *theirs, uint32_t allowed);
/*
 * Finds what a parsed target names now, and copies its path. A zombie is found,
 * but is not alive. On failure it holds nothing. A task that is opened with no
 * path and no PMCI_TARGET_PIDFD need not be closed.
 */
int pmci_target_open(struct pmci_target *target, unsigned options);
/* Harmless on a target that is only parsed. Keeps errno. */
void pmci_target_close(struct pmci_target *target);

/* Whether they have one name, or lead to one cgroup. Neither need be open. */
bool pmci_target_equal(
    const struct pmci_target *a, const struct pmci_target *b);
/* False for a CPU or cgroup. True if procfs cannot be read just now. */
bool pmci_target_alive(const struct pmci_target *target);
/* Fails with ESRCH: there is no such process or thread. */
int pmci_target_gone(const struct pmci_target *target);

/* A parsed target for a process, whose pid is not 0. */
static inline struct pmci_target
pmci_process_target(pid_t pid)
{
	return (struct pmci_target) {
		.kind = PMC_TARGET_PROCESS, .id = pid, .pid = pid, .fd = -1
	};
}

static inline bool
pmci_target_is_task(const struct pmci_target *target)
{
	return target->kind <= PMC_TARGET_THREAD;
}

#endif
