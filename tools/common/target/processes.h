/* The running processes that -t names. */
#ifndef TOOLS_TARGET_PROCESSES_H
#define TOOLS_TARGET_PROCESSES_H

#include <sys/types.h>

#include "common/request/requests.h"

struct target {
	pid_t pid;
	int fd;       /* a pidfd, or -1 where a sandbox forbids them */
	bool matched; /* by a pattern, so it may go before it is attached */
};

struct targets {
	struct target *items;
	size_t count, capacity;
	size_t ended; /* this many at the front are known to have ended */
};

/* Each word is a pid, or a pattern for command names. No process repeats. */
int targets_find(struct targets *targets, const struct word_list *words);
void targets_drop(struct targets *targets, size_t index);
bool target_has_ended(const struct target *target);
bool targets_all_ended(struct targets *targets);
/* Readable when it is worth asking again; or -1. */
int targets_fd(const struct targets *targets);
void targets_free(struct targets *targets);

#endif
