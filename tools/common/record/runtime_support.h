/*
 * Turns on the language runtimes' own support for profilers, through the
 * environment of a command that is to be recorded. A script may start any
 * runtime, so all are set up, and each is spoken of only once it runs.
 */
#ifndef TOOLS_RECORD_RUNTIME_SUPPORT_H
#define TOOLS_RECORD_RUNTIME_SUPPORT_H

#include <libpmc/record.h>

struct runtime_support;

/* The command must outlive it. */
struct runtime_support *runtime_support_create(char *const *command);
/* Ours, with the settings added. */
char **runtime_support_environment(const struct runtime_support *support);
/* Names the command's process. Later calls do nothing. */
void runtime_support_follow(struct runtime_support *support, int32_t pid);
/* Takes each record. Returns a notice that is now due, or NULL. */
const char *runtime_support_observe(
    struct runtime_support *support, const struct pmc_record *record);
/* Removes the files that it caused, so call it once they are read. Takes NULL.
 */
void runtime_support_free(struct runtime_support *support);

#endif
