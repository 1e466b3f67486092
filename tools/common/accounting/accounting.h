/*
 * What the kernel charged to a run's targets while they were measured. Every
 * figure errs on the low side, so what cannot be read hides a gap and never
 * invents one. For that, resume after measuring starts, and read or suspend
 * before the measurement is read or stopped.
 */
#ifndef TOOLS_ACCOUNTING_ACCOUNTING_H
#define TOOLS_ACCOUNTING_ACCOUNTING_H

#include <sched.h>

#include "common/accounting/cpu_usage.h"

struct cgroup_account {
	const char *path;
	struct cpu_usage start, earlier, used;
};

/* A zeroed struct watches nothing. */
struct accounting {
	/* As of the last reading. */
	struct cpu_usage used; /* by the command and the other processes */
	struct cgroup_account *cgroups;
	size_t ncgroups, cgroups_capacity;
	uint64_t *online_ns; /* of each of CPU_SETSIZE CPUs, or NULL */
	uint64_t outliving;  /* processes that the command left running */
	uint64_t
	    peak_bytes; /* resident in the largest process that was reaped */
	uint64_t readings;

	pid_t command; /* until it is reaped */
	bool is_subreaper, before_exec, measuring;
	struct pid_list processes; /* that were attached to */
	struct pid_list unrelated; /* our children from before the command */
	struct cpu_usage reaped;   /* the command, and orphans */
	struct cpu_usage start,
	    earlier;                    /* at the last resume; used before it */
	bool start_switches_due;        /* a brief command never needs them */
	uint64_t start_switches;        /* the machine's */
	uint64_t *cpu_ns;               /* /proc/stat at the last reading */
	uint64_t read_at;               /* and when that was */
	uint64_t refreshed_at, next_at; /* the earliest for another reading */
};

/* To be called before the command is forked. */
void accounting_expect_command(struct accounting *accounting);
/*
 * Watches a child that has yet to exec. Until the close, if it is `measured',
 * this process adopts its orphans, whose time would otherwise go to init.
 */
void accounting_watch_command(
    struct accounting *accounting, pid_t pid, bool measured);
int accounting_watch_process(struct accounting *accounting, pid_t pid);
/* The path must outlive the accounting. */
int accounting_watch_cgroup(struct accounting *accounting, const char *path);
int accounting_watch_cpus(struct accounting *accounting);
/* Says that the command has been let go on to its exec. */
void accounting_release_command(struct accounting *accounting);

void accounting_resume(struct accounting *accounting);
/* Takes a new reading, unless readings would then cost over 0.5% of a CPU. */
void accounting_refresh(struct accounting *accounting);
/* When to refresh, so that no target ends unread; or UINT64_MAX. */
uint64_t accounting_due_at(const struct accounting *accounting);
void accounting_suspend(struct accounting *accounting);

/* Reaps each child that has ended. True, with its status, for the command. */
bool accounting_reap(struct accounting *accounting, int *status);
/* Sets `outliving', after the command's end. May wait for a moment. */
void accounting_find_outliving(struct accounting *accounting);
void accounting_close(struct accounting *accounting);

#endif
