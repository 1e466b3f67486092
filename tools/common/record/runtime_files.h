/* Removes the files that runtimes wrote only because we asked them to. */
#ifndef TOOLS_RECORD_RUNTIME_FILES_H
#define TOOLS_RECORD_RUNTIME_FILES_H

#include <libpmc/record.h>

#include "base/task_table.h"

#define RUNTIME_FILE_MAP 0x1u  /* /tmp/perf-PID.map */
#define RUNTIME_FILE_DUMP 0x2u /* jit-PID.dump, and V8's logs beside it */

struct runtime_files {
	char *const *command;
	int32_t command_pid;         /* or 0 */
	uint64_t began_wall_ns;      /* no file of ours is older */
	struct task_table processes; /* that descend from the command */
	uint64_t swept_ns;
};

void runtime_files_init(struct runtime_files *files, char *const *command);
/* Follows processes, and removes the files of those that ended a while ago. */
void runtime_files_observe(
    struct runtime_files *files, const struct pmc_record *record);
/* Whether the process is the command, or descends from it. */
bool runtime_files_is_of_command(struct runtime_files *files, int32_t pid);
/* Says which files of such a process, and of its forks, are our doing. */
void runtime_files_expect(
    struct runtime_files *files, int32_t pid, unsigned kinds);
/* Also frees what it holds. */
void runtime_files_remove_all(struct runtime_files *files);

#endif
