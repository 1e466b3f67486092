#include "common/target/processes.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <regex.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "base/array.h"

struct listed_process {
	char name[64];
	char state;
	long threads;
};

/* 0 unless the whole text is a number; INT_MAX if that is too large. */
static pid_t
as_pid(const char *text)
{
	if (text[strspn(text, "0123456789")] != '\0')
		return 0;
	return (pid_t)min_u64(strtoull(text, NULL, 10), INT_MAX);
}

static bool
read_process(pid_t pid, struct listed_process *process)
{
	char text[1024] = "", *open, *close;
	FILE *file;

	(void)snprintf(text, sizeof(text), "/proc/%d/stat", pid);
	if ((file = fopen(text, "re")) == NULL)
		return false;
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	(void)fclose(file);
	if ((open = strchr(text, '(')) == NULL ||
	    (close = strrchr(open, ')')) == NULL)
		return false;
	(void)snprintf(process->name, sizeof(process->name), "%.*s",
	    (int)(close - open - 1), open + 1);
	return sscanf(close + 1,
		   " %c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %ld",
		   &process->state, &process->threads) == 2;
}

/* A process whose first thread has exited shows as a zombie, yet runs. */
static bool
is_dead(const struct listed_process *process)
{
	return process->state == 'Z' && process->threads <= 1;
}

static int
add_target(struct targets *targets, pid_t pid, bool matched)
{
	int fd;

	for (size_t i = 0; i < targets->count; i++)
		if (targets->items[i].pid == pid)
			return 0;
	if (!ARRAY_RESERVE(
		targets->items, targets->capacity, targets->count + 1))
		return failure_no_memory();
	fd = (int)syscall(SYS_pidfd_open, pid, 0);
	if (fd < 0 && !matched && errno == ESRCH)
		return failure_set(
		    FAILURE_BAD_INPUT, "there is no process %d", pid);
	if (fd < 0 && !matched && (errno == EINVAL || errno == ENOENT))
		return failure_set(FAILURE_BAD_INPUT,
		    "%d is a thread, not a process; give its process, with "
		    "%s or %s to tell the threads apart",
		    pid, front_end->per_thread, front_end->thread);
	targets->items[targets->count++] = (struct target) { pid, fd, matched };
	return 0;
}

/* The number of matches, or -1. */
static int
add_matches(struct targets *targets, const regex_t *pattern)
{
	DIR *proc = opendir("/proc");
	int matches = 0;

	if (proc == NULL)
		return failure_set(FAILURE_SYSTEM,
		    "cannot list the processes in /proc: %s; give %s a pid",
		    strerror(errno), front_end->attach);
	for (const struct dirent *entry;
	     matches >= 0 && (entry = readdir(proc)) != NULL;) {
		const pid_t pid = as_pid(entry->d_name);
		struct listed_process process;

		if (pid > 0 && pid != getpid() && read_process(pid, &process) &&
		    !is_dead(&process) &&
		    regexec(pattern, process.name, 0, NULL, 0) == 0)
			matches = add_target(targets, pid, true) < 0 ?
			    -1 :
			    matches + 1;
	}
	(void)closedir(proc);
	return matches;
}

static int
add_pattern(struct targets *targets, const char *text)
{
	regex_t pattern;
	char why[128];
	int rc = regcomp(&pattern, text, REG_EXTENDED | REG_NOSUB);

	if (rc != 0) {
		(void)regerror(rc, &pattern, why, sizeof(why));
		return failure_set(FAILURE_BAD_INPUT,
		    "bad pattern \"%s\" for %s: %s", text, front_end->attach,
		    why);
	}
	rc = add_matches(targets, &pattern);
	regfree(&pattern);
	if (rc == 0)
		return failure_set(FAILURE_BAD_INPUT,
		    "no process has a name that matches \"%s\"%s", text,
		    strlen(text) > 15 ?
			"; Linux keeps only a name's first 15 bytes" :
			"");
	return rc;
}

int
targets_find(struct targets *targets, const struct word_list *words)
{
	for (size_t i = 0; i < words->count; i++) {
		const char *word = words->items[i];
		const pid_t pid = as_pid(word);

		if (word[strspn(word, "0")] == '\0' || pid == INT_MAX)
			return failure_set(FAILURE_BAD_INPUT,
			    "there is no process \"%s\"", word);
		if ((pid > 0 ? add_target(targets, pid, false) :
			       add_pattern(targets, word)) < 0)
			return -1;
	}
	return 0;
}

void
targets_drop(struct targets *targets, size_t index)
{
	if (targets->items[index].fd >= 0)
		(void)close(targets->items[index].fd);
	targets->items[index] = targets->items[--targets->count];
}

bool
target_has_ended(const struct target *target)
{
	struct pollfd entry = { .fd = target->fd, .events = POLLIN };
	struct listed_process process;

	if (target->fd >= 0)
		return poll(&entry, 1, 0) > 0;
	if (read_process(target->pid, &process))
		return is_dead(&process);
	return kill(target->pid, 0) != 0 && errno == ESRCH;
}

bool
targets_all_ended(struct targets *targets)
{
	while (targets->ended < targets->count &&
	    target_has_ended(&targets->items[targets->ended]))
		targets->ended++;
	return targets->ended == targets->count;
}

int
targets_fd(const struct targets *targets)
{
	return targets->ended < targets->count ?
	    targets->items[targets->ended].fd :
	    -1;
}

void
targets_free(struct targets *targets)
{
	while (targets->count > 0)
		targets_drop(targets, 0);
	free(targets->items);
	*targets = (struct targets) { 0 };
}
