/*
 * usage: large_log SAMPLES THREADS STACKS DEPTH WAITS > LOG
 * Writes a log of one process, whose threads take a sample each in turn, every
 * millisecond. Each stack is sampled once, and then at random. It begins as an
 * earlier one does, and its last DEPTH frames are random functions, as in a
 * large program. WAITS of the samples are followed by a short wait.
 */
#include <libpmc/log.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	PID = 100,
	FUNCTIONS = 20000,
	FUNCTION_BYTES = 256,
	SHARED_MAX = 30,
	DEPTH_MAX = 500,
	PERIOD_NS = 1000000
};

#define BASE (UINT64_C(1) << 32)

struct stack {
	uint16_t *functions; /* outermost first */
	uint32_t depth;
};

static struct pmc_log *the_log;

static void
put(struct pmc_record record)
{
	record.size = sizeof(record);
	record.time_ns += 1000000000;
	if (pmc_log_write(the_log, &record) != 0) {
		perror("large_log");
		exit(1);
	}
}

static uint32_t
below(size_t limit)
{
	return (uint32_t)((size_t)random() % limit);
}

static void
put_program(uint32_t threads)
{
	char name[64];

	put((struct pmc_record) {
	    .type = PMC_RECORD_START, .u.start.command = "large" });
	put((struct pmc_record) { .type = PMC_RECORD_EVENT,
	    .event = 1,
	    .u.event = {
		.name = "cpu-clock", .unit = "ns", .period = PERIOD_NS } });
	for (int32_t tid = PID; tid < PID + (int32_t)threads; tid++)
		put((struct pmc_record) { .type = PMC_RECORD_NAME,
		    .pid = PID,
		    .tid = tid,
		    .u.task.name = tid == PID ? "large" : "worker" });
	put((struct pmc_record) { .type = PMC_RECORD_MAP,
	    .pid = PID,
	    .tid = PID,
	    .u.map = { .path = "/no/such/large",
		.object = 1,
		.start = BASE,
		.bias = BASE,
		.length = BASE,
		.flags = PMC_MAP_BIAS,
		.build_id_size = 20,
		.build_id = { 1 } } });
	for (uint64_t i = 0; i < FUNCTIONS; i++) {
		(void)snprintf(name, sizeof(name), "module_%u::function_%u",
		    (unsigned)i / 100, (unsigned)i);
		put((struct pmc_record) { .type = PMC_RECORD_SYMBOL,
		    .u.symbol = {
			1, (i + 1) * FUNCTION_BYTES, FUNCTION_BYTES, name } });
	}
}

static struct stack *
make_stacks(size_t count, uint32_t depth)
{
	const size_t most = SHARED_MAX + depth;
	struct stack *stacks =
	    calloc(count, sizeof(*stacks) + most * sizeof(uint16_t));

	for (size_t i = 0; stacks != NULL && i < count; i++) {
		const struct stack *like = &stacks[i > 0 ? below(i) : 0];
		const uint32_t limit =
		    like->depth < SHARED_MAX ? like->depth : SHARED_MAX;
		const uint32_t shared = limit - below(limit / 2 + 1);
		struct stack *stack = &stacks[i];

		stack->functions = (uint16_t *)(stacks + count) + i * most;
		for (uint32_t j = 0; j < shared; j++)
			stack->functions[j] = like->functions[j];
		for (stack->depth = shared; stack->depth < shared + depth;
		     stack->depth++)
			stack->functions[stack->depth] =
			    (uint16_t)below(FUNCTIONS);
	}
	return stacks;
}

static void
put_sample(struct pmc_record record, const struct stack *stack)
{
	uint64_t chain[SHARED_MAX + DEPTH_MAX];

	for (uint32_t i = 0; i < stack->depth; i++)
		chain[stack->depth - 1 - i] = BASE +
		    (stack->functions[i] + UINT64_C(1)) * FUNCTION_BYTES + 16;
	record.type = PMC_RECORD_SAMPLE;
	record.u.sample = (struct pmc_record_sample) { .weight = PERIOD_NS,
		.flags = PMC_SAMPLE_USER,
		.chain = chain,
		.depth = stack->depth };
	put(record);
}

int
main(int argc, char **argv)
{
	const struct pmc_log_opts opts = { sizeof(opts), .fd = STDOUT_FILENO,
		.flags = PMC_LOG_F_ALL_FIELDS };
	size_t given[5] = { 0 };

	for (int i = 1; i < argc && i <= 5; i++)
		given[i - 1] = strtoul(argv[i], NULL, 10);
	const size_t samples = given[0], threads = given[1], count = given[2],
		     waits = given[4];
	struct stack *stacks;

	if (threads == 0 || count == 0 || given[3] == 0 ||
	    given[3] > DEPTH_MAX || (the_log = pmc_log_create(&opts)) == NULL ||
	    (stacks = make_stacks(count, (uint32_t)given[3])) == NULL)
		return 64;
	put_program((uint32_t)threads);
	for (size_t i = 0; i < samples; i++) {
		/* A thread's wait ends a tenth of the way to its next turn. */
		const size_t woken = i - threads / 10 - 1;
		struct pmc_record record = { .pid = PID,
			.tid = PID + (int32_t)(i % threads),
			.event = 1,
			.time_ns = i * PERIOD_NS / threads +
			    below(PERIOD_NS / threads) };

		put_sample(record, &stacks[i < count ? i : below(count)]);
		record.type = PMC_RECORD_SWITCH;
		if (woken < i && woken * waits % samples < waits)
			put((struct pmc_record) { .type = PMC_RECORD_SWITCH,
			    .pid = PID,
			    .tid = PID + (int32_t)(woken % threads),
			    .time_ns = record.time_ns });
		record.u.switched.flags = PMC_SWITCH_OUT;
		if (i * waits % samples < waits)
			put(record);
	}
	put((struct pmc_record) {
	    .type = PMC_RECORD_END, .time_ns = samples * PERIOD_NS / threads });
	free(stacks);
	return pmc_log_release(the_log) != 0;
}
