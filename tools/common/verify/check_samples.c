#include "common/verify/check_samples.h"

#include <libpmc/sampler.h>
#include <string.h>

#include "analysis/machine/unwind.h"
#include "analysis/util/failure.h"

enum {
	FAULT_PERIOD = 16,
	FAULT_STEPS = 32,
	/* In nanoseconds or cycles: some 500 to 2,500 samples a second. */
	TIME_PERIOD = 2000003,
	STACK_BYTES = 4096,
	SAMPLES_LEAST = 10
};

struct sample_check {
	uint32_t flags; /* PMC_EVENT_* */
	uint64_t period;

	struct pmc_sampler *sampler;
	struct machine *machine; /* for unwinding, or NULL */
	cpu_set_t allowed;       /* the affinity to go back to */
	struct known_stack stack;

	uint64_t samples, right_stacks;
	uint64_t total; /* the event's own count */
};

static bool
is_known_stack(
    const struct known_stack *known, const struct pmc_record_sample *sample)
{
	return sample->depth > KNOWN_CALLERS &&
	    sample->chain[0] >= known->loop_start &&
	    sample->chain[0] < known->loop_end &&
	    memcmp(sample->chain + 1, known->callers, sizeof(known->callers)) ==
	    0;
}

static int
take_record(void *arg, const struct pmc_record *record)
{
	struct sample_check *s = arg;
	struct pmc_record unwound = *record;
	uint64_t chain[UNWIND_DEPTH_MAX];

	if (record->type != PMC_RECORD_SAMPLE)
		return s->machine != NULL ? machine_apply(s->machine, record) :
					    0;
	/* Skid carries some samples of user mode into the kernel. */
	if (s->flags != 0 && (record->u.sample.flags & PMC_SAMPLE_USER) == 0)
		return 0;
	if (s->machine != NULL)
		unwind_sample(s->machine, &unwound, chain);
	s->samples++;
	s->right_stacks += is_known_stack(&s->stack, &unwound.u.sample);
	return 0;
}

static void
release(struct sample_check *s)
{
	pmc_sampler_release(s->sampler);
	if (s->machine != NULL)
		machine_free(s->machine);
	if (CPU_COUNT(&s->allowed) > 0)
		(void)sched_setaffinity(0, sizeof(s->allowed), &s->allowed);
}

/*
 * The thread stays on its CPU, since each CPU keeps its own part of a period.
 * False after a skip; otherwise the caller goes on to finish().
 */
static bool
start(struct sample_check *s, const char *event, struct check_result *result)
{
	const bool unwinds = (s->flags & PMC_EVENT_STACK_COPY) != 0;
	const struct pmc_sampler_opts opts = { .size = sizeof(opts),
		.flags = unwinds ? PMC_SAMPLER_CONTEXT : 0,
		.deliver = take_record,
		.arg = s,
		.stack_bytes = STACK_BYTES };
	const struct pmc_event_opts event_opts = { .size = sizeof(event_opts),
		.flags = s->flags,
		.period = s->period };
	const struct machine_options here = { .live = true };

	if (unwinds && (s->machine = machine_create(&here)) == NULL) {
		check_skip(result, "%s", failure_text());
		return false;
	}
	if ((s->sampler = pmc_sampler_create(&opts)) != NULL &&
	    pmc_sampler_add(s->sampler, event, &event_opts) >= 0 &&
	    pmc_sampler_attach(s->sampler, -1, &check_target) == 0) {
		if (sched_getaffinity(0, sizeof(s->allowed), &s->allowed) == 0)
			(void)workload_pin((size_t)sched_getcpu());
		if (pmc_sampler_start(s->sampler) == 0)
			return true;
	}
	check_skip_refused(result);
	release(s);
	return false;
}

/* False after a skip. Samples that the kernel says it left out are no fault. */
static bool
finish(struct sample_check *s, bool workload_ran, struct check_result *result)
{
	struct pmc_sampler_stats stats = { .size = sizeof(stats) };
	struct pmc_reading reading = { 0 };
	bool usable = false;

	if (pmc_sampler_stop(s->sampler) < 0 ||
	    pmc_sampler_get_stats(s->sampler, &stats) < 0 ||
	    pmc_sampler_read(s->sampler, &reading, 1, sizeof(reading)) < 0) {
		check_skip_refused(result);
	} else if (!workload_ran) {
		check_skip(result, "its workload cannot run here");
	} else if (stats.throttled != 0 || stats.lost != 0) {
		check_skip(result, "the kernel throttled or lost samples");
		result->may_be_noise = true;
	} else {
		usable = check_has_value(result, &reading);
	}
	s->total = reading.raw;
	release(s);
	return usable;
}

void
check_sample_count(
    const struct check *check, unsigned attempt, struct check_result *result)
{
	struct sample_check s = { .period = FAULT_PERIOD };
	uint64_t truth;

	(void)attempt;
	if (!start(&s, check->event, result))
		return;
	truth = workload_run(check->workload, FAULT_STEPS);
	if (!finish(&s, truth != 0, result))
		return;
	check_compare(result, truth / s.period, s.samples, 1, 2);
	result->may_be_noise = s.samples > result->expected;
}

/* Each further attempt samples half as often, in case the kernel throttled. */
static uint64_t
period_for(unsigned attempt)
{
	return (uint64_t)TIME_PERIOD << attempt;
}

/* A slow CPU gives too few samples to tell; a stuck counter is a mismatch. */
static void
judge_few_samples(const struct sample_check *s, struct check_result *result)
{
	if (s->total == 0 && s->samples == 0)
		check_compare(result, SAMPLES_LEAST, 0, 0, 0);
	else if (result->expected < SAMPLES_LEAST)
		check_skip(result, "the workload gave too few samples");
}

/*
 * One sample for each period of the event's own count. A timer that a
 * hypervisor delays fires once for all the periods that it missed, so for a
 * clock no more than the thread's CPU time is demanded.
 */
void
check_sample_rate(
    const struct check *check, unsigned attempt, struct check_result *result)
{
	const uint64_t cpu_ns = 100 * NS_PER_MS << attempt;
	struct sample_check s = { .period = period_for(attempt) };
	uint64_t most, expected;

	if (!start(&s, check->event, result) ||
	    !finish(&s, workload_run_for(check->workload, cpu_ns) != 0, result))
		return;
	most = s.total / s.period;
	expected =
	    strstr(check->event, "clock") != NULL ? cpu_ns / s.period : most;
	check_compare(result, expected, s.samples, expected / 10 + 1,
	    max_u64(most, expected) - expected + expected / 50 + 2);
	result->may_be_noise = true;
	judge_few_samples(&s, result);
}

/* Where precision does not exist, the library samples without it. */
static bool
is_as_precise_as_asked(const struct sample_check *s, const char *event)
{
	struct pmc_event_info info = { .size = sizeof(info) };

	return pmc_sampler_info(s->sampler, 0, &info) == 0 &&
	    info.precise >= strspn(strrchr(event, ':') + 1, "p");
}

/*
 * Skid cannot leave a loop that runs for a millisecond, so every sample must
 * show it and its callers, but for those of the code around it.
 */
static void
check_stacks(const struct check *check, unsigned attempt, uint32_t flags,
    struct check_result *result)
{
	struct sample_check s = { .period = period_for(attempt),
		.flags = flags | PMC_EVENT_CALLCHAIN };
	uint64_t expected;

	if (!start(&s, check->event, result))
		return;
	if (!is_as_precise_as_asked(&s, check->event)) {
		check_skip(result, "this CPU has no such precise level");
		release(&s);
		return;
	}
	workload_nested(&s.stack, 50 * NS_PER_MS << attempt);
	if (!finish(&s, s.stack.loop_start != 0, result))
		return;
	expected = s.samples >= SAMPLES_LEAST ? s.samples : s.total / s.period;
	check_compare(result, expected, s.right_stacks, expected / 10 + 1, 0);
	result->may_be_noise = true;
	judge_few_samples(&s, result);
}

void
check_dwarf_stacks(
    const struct check *check, unsigned attempt, struct check_result *result)
{
	check_stacks(check, attempt, PMC_EVENT_STACK_COPY, result);
}

void
check_fp_stacks(
    const struct check *check, unsigned attempt, struct check_result *result)
{
	check_stacks(check, attempt, 0, result);
}
