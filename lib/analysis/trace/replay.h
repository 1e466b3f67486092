/*
 * The machine at one moment of a trace. It moves forward through the held
 * records, and passes each on after the counts that came before it.
 */
#ifndef ANALYSIS_TRACE_REPLAY_H
#define ANALYSIS_TRACE_REPLAY_H

#include "analysis/machine/machine.h"
#include "analysis/trace/call_stacks.h"
#include "analysis/util/record_list.h"

struct scene;

struct scene *scene_create(const struct machine_options *options,
    const struct record_list *held, pmc_record_fn *next, void *arg);
void scene_free(struct scene *scene);
struct flow *scene_flow(struct scene *scene);

/* Takes the START record, which has been passed on already. */
int scene_begin(struct scene *scene, const struct pmc_record *start);
int scene_advance(struct scene *scene, uint64_t time_ns);
/* Sends the counts if many wait. */
int scene_relieve(struct scene *scene);
/* Passes on all that is left. */
int scene_end(struct scene *scene);
/* Marks a gap in a CPU's trace, or with -1 in a thread's. */
int scene_gap(struct scene *scene, int32_t cpu);
int scene_notice(struct scene *scene, const char *text);

/* Who was on a CPU then, by its switches. Leaves both alone if none tells. */
void scene_who_ran(const struct scene *scene, int32_t cpu, uint64_t time_ns,
    int32_t *pid, int32_t *tid);

/*
 * Copies at most SCENE_CODE_MAX bytes of code, and returns how many; or -1.
 * For an address that is not mapped yet, it moves on as far as `until_ns'.
 */
enum { SCENE_CODE_MAX = 15 };
int scene_read_code(struct scene *scene, int32_t pid, uint64_t address,
    uint64_t until_ns, uint8_t bytes[SCENE_CODE_MAX]);
/* The first file whose code could not be read, or NULL. */
const char *scene_missing_file(const struct scene *scene);

#endif
