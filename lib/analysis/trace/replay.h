/*
 * The machine at one moment of a trace. It moves forward through the held
 * records, and passes each on after the counts that came before it.
 */
#ifndef ANALYSIS_TRACE_REPLAY_H
#define ANALYSIS_TRACE_REPLAY_H

#include "analysis/machine/machine.h"
#include "analysis/trace/call_stacks.h"
#include "analysis/util/record_list.h"

struct replay;

struct replay *replay_create(const struct machine_options *options,
    const struct record_list *held, pmc_record_fn *next, void *arg);
void replay_free(struct replay *replay);
struct call_stacks *replay_call_stacks(struct replay *replay);

/* Takes the START record, which has been passed on already. */
int replay_begin(struct replay *replay, const struct pmc_record *start);
int replay_advance(struct replay *replay, uint64_t time_ns);
/* Sends the counts if many wait. */
int replay_flush_if_full(struct replay *replay);
/* Passes on all that is left. */
int replay_end(struct replay *replay);
/* Marks a gap in a CPU's trace, or with -1 in a thread's. */
int replay_gap(struct replay *replay, int32_t cpu);
int replay_notice(struct replay *replay, const char *text);

/* Who was on a CPU then, by its switches. Leaves both alone if none tells. */
void replay_task_on_cpu(const struct replay *replay, int32_t cpu,
    uint64_t time_ns, int32_t *pid, int32_t *tid);

/*
 * Copies at most REPLAY_CODE_MAX bytes of code, and returns how many; or -1.
 * For an address that is not mapped yet, it moves on as far as `until_ns'.
 */
enum { REPLAY_CODE_MAX = 15 };
int replay_read_code(struct replay *replay, int32_t pid, uint64_t address,
    uint64_t until_ns, uint8_t bytes[REPLAY_CODE_MAX]);
/* The first file whose code could not be read, or NULL. */
const char *replay_missing_file(const struct replay *replay);

#endif
