#include "base/procfs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/io.h"

/* Field numbers in proc_pid_stat(5). */
enum {
	STAT_PPID = 4,
	STAT_MINFLT = 10,
	STAT_CMINFLT,
	STAT_MAJFLT,
	STAT_CMAJFLT,
	STAT_UTIME,
	STAT_STIME,
	STAT_CUTIME,
	STAT_CSTIME,
	STAT_NUM_THREADS = 20,
	STAT_STARTTIME = 22
};

/* The files of a task that is being reaped can be empty or cut short. */
static bool
task_is_gone(void)
{
	errno = ESRCH;
	return false;
}

bool
pmci_proc_read(pid_t pid, pid_t tid, const char *name, char *text, size_t size)
{
	char path[96];
	ssize_t got;

	if (tid == 0)
		(void)snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	else
		(void)snprintf(
		    path, sizeof(path), "/proc/%d/task/%d/%s", pid, tid, name);
	got = pmci_read_start(path, text, size);
	return got == 0 ? task_is_gone() : got > 0;
}

bool
pmci_proc_stat(pid_t pid, pid_t tid, struct pmci_proc_stat *stat)
{
	uint64_t field[STAT_STARTTIME + 1];
	char text[1024], *comm, *at;

	if (!pmci_proc_read(pid, tid, "stat", text, sizeof(text)))
		return false;
	/* The name may itself hold parentheses and spaces. */
	if ((comm = strchr(text, '(')) == NULL ||
	    (at = strrchr(comm, ')')) == NULL || strlen(at) < sizeof(") S"))
		return task_is_gone();
	(void)snprintf(stat->comm, sizeof(stat->comm), "%.*s",
	    (int)(at - comm - 1), comm + 1);
	stat->state = at[2];
	at += 3;
	for (int i = STAT_PPID; i <= STAT_STARTTIME; i++)
		field[i] = strtoull(at, &at, 10);
	stat->ppid = (pid_t)field[STAT_PPID];
	stat->num_threads = (uint32_t)field[STAT_NUM_THREADS];
	stat->minflt = field[STAT_MINFLT];
	stat->cminflt = field[STAT_CMINFLT];
	stat->majflt = field[STAT_MAJFLT];
	stat->cmajflt = field[STAT_CMAJFLT];
	stat->utime = field[STAT_UTIME];
	stat->stime = field[STAT_STIME];
	stat->cutime = field[STAT_CUTIME];
	stat->cstime = field[STAT_CSTIME];
	stat->starttime = field[STAT_STARTTIME];
	return true;
}

/* The text after `key', or NULL. */
static char *
status_value(char *text, const char *key)
{
	char *const at = strstr(text, key);

	return at != NULL ? at + strlen(key) : NULL;
}

bool
pmci_proc_status(pid_t pid, pid_t tid, struct pmci_proc_status *status)
{
	char text[8192], *tgid, *uids, *at;

	if (!pmci_proc_read(pid, tid, "status", text, sizeof(text)))
		return false;
	if ((tgid = status_value(text, "\nTgid:")) == NULL ||
	    (uids = status_value(text, "\nUid:")) == NULL)
		return task_is_gone();
	status->tgid = (pid_t)strtol(tgid, NULL, 10);
	(void)strtoul(uids, &uids, 10); /* the real uid */
	status->euid = (uid_t)strtoul(uids, NULL, 10);
	/* NSpid lists the namespaces from the outermost inwards. */
	status->ns_pid = tid != 0 ? tid : pid;
	for (at = status_value(text, "\nNSpid:"); at != NULL && *at == '\t';)
		status->ns_pid = (pid_t)strtol(at + 1, &at, 10);
	return true;
}

/* "ffffffff81000000 T name", then for a module a tab and "[module]". */
bool
pmci_kallsyms_parse(char *text, struct pmci_kallsyms_line *line)
{
	char *at;

	line->address = strtoull(text, &at, 16);
	if (at[0] != ' ' || at[1] == '\0' || at[2] != ' ')
		return false;
	line->code = strchr("tTwW", at[1]) != NULL;
	line->name = at + 3;
	at += 3 + strcspn(at + 3, "\t\n");
	line->in_module = *at == '\t';
	*at = '\0';
	return true;
}

/* Name, size, reference count, dependants, state and address. */
bool
pmci_modules_parse(char *text, struct pmci_modules_line *line)
{
	const char *const address = strstr(text, " 0x");
	char *const name_end = text + strcspn(text, " ");

	if (address == NULL)
		return false;
	line->name = text;
	line->size = strtoull(name_end, NULL, 10);
	line->address = strtoull(address, NULL, 16);
	*name_end = '\0';
	return true;
}
