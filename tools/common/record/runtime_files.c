#include "common/record/runtime_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/elf/untrusted_open.h"
#include "analysis/symbols/jitdump.h"
#include "base/clock.h"
#include "base/procfs.h"

/* By this long after an exit, the recorder has read all that it wants. */
#define KEEP_NS (2 * NS_PER_SECOND)

enum { ANCESTORS_MAX = 64 };

struct descendant {
	struct task_entry task;
	unsigned expected; /* the files that its program writes for us */
	bool has_map;      /* that, or an earlier program of it, wrote one */
	char *dump;        /* the path of its jitdump, if that is ours */
	uint64_t ended_ns;
};

void
runtime_files_init(struct runtime_files *f, char *const *command)
{
	*f = (struct runtime_files) { .command = command,
		/* Files get their times from this clock. */
		.began_wall_ns = clock_ns(CLOCK_REALTIME_COARSE),
		.processes = TASK_TABLE_OF(struct descendant, NULL) };
}

/* Python appends to a map that an earlier process of its pid has left. */
static void
remove_if_new(const struct runtime_files *f, int directory, const char *path)
{
	struct statx status;
	const struct statx_timestamp *born;

	if (statx(directory, path, AT_SYMLINK_NOFOLLOW,
		STATX_TYPE | STATX_MTIME | STATX_BTIME, &status) != 0 ||
	    !S_ISREG(status.stx_mode))
		return;
	born = status.stx_mask & STATX_BTIME ? &status.stx_btime :
					       &status.stx_mtime;
	if ((uint64_t)born->tv_sec * NS_PER_SECOND + born->tv_nsec >=
	    f->began_wall_ns)
		(void)unlinkat(directory, path, 0);
}

/* As with `node --prof', which writes to the same file. */
static bool
holds_a_profile(const char *path)
{
	char text[16384];
	struct stat status;
	const int fd = regular_open(path, O_NOFOLLOW, &status);
	const ssize_t got = fd >= 0 ? read(fd, text, sizeof(text) - 1) : -1;

	if (fd >= 0)
		(void)close(fd);
	if (got < 0)
		return true;
	text[got] = '\0';
	return strstr(text, "\ncode-creation,") != NULL ||
	    strstr(text, "\nshared-library,") != NULL;
}

/* V8 opens a log for each isolate, beside its dump. */
static void
remove_v8_logs(const struct runtime_files *f, const struct descendant *d)
{
	const int length = (int)(strrchr(d->dump, '/') - d->dump);
	char pattern[64], path[PATH_MAX];
	const struct dirent *entry;
	DIR *directory;

	(void)snprintf(
	    pattern, sizeof(pattern), "isolate-0x*-%d-v8.log", d->task.id);
	if (!path_format(path, "%.*s/", length, d->dump) ||
	    (directory = opendir(path)) == NULL)
		return;
	while ((entry = readdir(directory)) != NULL)
		if (fnmatch(pattern, entry->d_name, 0) == 0 &&
		    path_format(
			path, "%.*s/%s", length, d->dump, entry->d_name) &&
		    !holds_a_profile(path))
			remove_if_new(f, dirfd(directory), entry->d_name);
	(void)closedir(directory);
}

static void
remove_process(struct runtime_files *f, struct descendant *d)
{
	char map[32];

	(void)snprintf(map, sizeof(map), "/tmp/perf-%d.map", d->task.id);
	if (d->has_map)
		remove_if_new(f, AT_FDCWD, map);
	if (d->dump != NULL) {
		remove_if_new(f, AT_FDCWD, d->dump);
		remove_v8_logs(f, d);
		free(d->dump);
	}
	pmci_task_remove(&f->processes, d->task.id);
}

/* Without FORK records, as while recording is paused, /proc tells. */
static struct descendant *
find(struct runtime_files *f, int32_t pid, bool ask_proc)
{
	struct descendant *const known = task_table_find(&f->processes, pid);
	struct pmci_proc_stat stat = { .ppid = pid };

	if (known != NULL && known->ended_ns == 0)
		return known;
	if (known != NULL || pid <= 0)
		return NULL;
	for (int up = 0; stat.ppid != f->command_pid; up++)
		if (!ask_proc || up == ANCESTORS_MAX ||
		    !pmci_proc_stat(stat.ppid, 0, &stat) || stat.ppid <= 1)
			return NULL;
	return pmci_task_add(&f->processes, pid);
}

static void
expect(struct descendant *d, unsigned kinds)
{
	d->expected = kinds;
	d->has_map = (kinds & RUNTIME_FILE_MAP) != 0;
}

static void
take_fork(struct runtime_files *f, const struct pmc_record *record)
{
	struct descendant *d = task_table_find(&f->processes, record->pid);
	unsigned expected;

	if (d != NULL && d->ended_ns != 0)
		remove_process(f, d);
	if ((d = find(f, record->u.task.parent_pid, false)) == NULL)
		return;
	expected = d->expected;
	if (task_table_find(&f->processes, record->pid) == NULL &&
	    (d = pmci_task_add(&f->processes, record->pid)) != NULL)
		expect(d, expected);
}

static void
sweep(struct runtime_files *f, uint64_t now_ns)
{
	f->swept_ns = now_ns;
	for (size_t i = f->processes.count; i-- > 0;) {
		struct descendant *const d = task_table_at(&f->processes, i);

		if (d->ended_ns != 0 && excess(now_ns, d->ended_ns) > KEEP_NS)
			remove_process(f, d);
	}
}

void
runtime_files_observe(struct runtime_files *f, const struct pmc_record *record)
{
	const char *const path = record->u.map.path;
	struct descendant *d;

	if (excess(record->time_ns, f->swept_ns) > KEEP_NS)
		sweep(f, record->time_ns);
	if (record->type == PMC_RECORD_FORK && record->pid == record->tid)
		take_fork(f, record);
	if ((record->type != PMC_RECORD_EXEC &&
		record->type != PMC_RECORD_EXIT &&
		record->type != PMC_RECORD_MAP) ||
	    (d = find(f, record->pid, false)) == NULL)
		return;
	if (record->type == PMC_RECORD_EXEC)
		d->expected = 0;
	else if (record->type == PMC_RECORD_EXIT &&
	    (record->u.task.flags & PMC_TASK_PROCESS))
		d->ended_ns = record->time_ns;
	if (record->type != PMC_RECORD_MAP || path == NULL)
		return;
	/* A program that generates code for reasons of its own keeps its map.
	 */
	if (d->expected == 0 && strcmp(path, "//anon") == 0)
		d->has_map = false;
	if ((d->expected & RUNTIME_FILE_DUMP) && d->dump == NULL &&
	    jitdump_pid_of(path) == record->pid)
		d->dump = strdup(path);
}

bool
runtime_files_is_of_command(struct runtime_files *f, int32_t pid)
{
	return find(f, pid, true) != NULL;
}

void
runtime_files_expect(struct runtime_files *f, int32_t pid, unsigned kinds)
{
	struct descendant *const d = find(f, pid, false);

	if (d != NULL)
		expect(d, kinds);
}

void
runtime_files_remove_all(struct runtime_files *f)
{
	while (f->processes.count > 0)
		remove_process(
		    f, task_table_at(&f->processes, f->processes.count - 1));
	pmci_task_clear(&f->processes);
}
