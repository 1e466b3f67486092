#include "analysis/trace/call_stacks.h"

#include "analysis/util/failure.h"
#include "base/array.h"
#include "base/record.h"
#include "base/table.h"

/* Keys that no recording gives to events of its own. */
#define INSTRUCTIONS_EVENT UINT32_C(0x7ffffff0)
#define CALLS_EVENT (INSTRUCTIONS_EVENT + 1)

/* Of a deeper stack, the outer half is forgotten. */
enum { DEPTH_MAX = 4096 };
enum { THREADS_MAX = 1 << 20, COUNTS_MAX = 1 << 18, POOL_MAX = 1 << 21 };
/* The length of a system call instruction, which the kernel may restart. */
enum { SYSTEM_CALL_BYTES = 2 };

struct frame {
	uint64_t address; /* to return to */
	uint64_t hash;    /* of this and the outer frames */
};

struct flow_thread {
	int32_t pid, tid;
	struct frame *frames;
	size_t depth, capacity;
	bool whole;     /* the stack has been followed from its root */
	uint64_t epoch; /* the stack is void unless this is the flow's */

	/* A call or return takes effect once its target is known. */
	enum flow_kind pending;
	uint64_t after;     /* the last instruction */
	uint64_t resume;    /* where it left for the kernel, or 0 */
	uint64_t signalled; /* likewise, before a handler ran */

	uint32_t stack; /* its frames among the flow's stacks, or TABLE_NONE */
	uint64_t stack_at; /* the flush that this holds until */
};

struct stack {
	int32_t pid, tid;
	size_t first; /* in the pool, after a place for the address */
	uint32_t depth;
	bool whole;
};

struct count {
	uint64_t address, instructions, calls;
	uint32_t stack;
};

struct flow {
	pmc_record_fn *next;
	void *arg;
	bool declared;
	uint64_t epoch, flushes;

	struct flow_thread **threads;
	size_t nthreads, threads_capacity;
	struct table by_tid;

	/* Since the last flush. */
	struct stack *stacks;
	size_t nstacks, stacks_capacity;
	uint64_t *pool;
	size_t pooled, pool_capacity;
	struct count *counts;
	size_t ncounts, counts_capacity;
	struct table by_hash, by_place;
};

struct flow *
flow_create(pmc_record_fn *next, void *arg)
{
	struct flow *const flow = malloc(sizeof(*flow));

	if (flow == NULL)
		(void)failure_no_memory();
	else
		*flow = (struct flow) { .next = next, .arg = arg };
	return flow;
}

void
flow_free(struct flow *flow)
{
	if (flow == NULL)
		return;
	for (size_t i = 0; i < flow->nthreads; i++) {
		free(flow->threads[i]->frames);
		free(flow->threads[i]);
	}
	free(flow->threads);
	free(flow->stacks);
	free(flow->pool);
	free(flow->counts);
	table_free(&flow->by_tid);
	table_free(&flow->by_hash);
	table_free(&flow->by_place);
	free(flow);
}

static void
restart(const struct flow *flow, struct flow_thread *t, bool whole)
{
	*t = (struct flow_thread) { .pid = t->pid,
		.tid = t->tid,
		.frames = t->frames,
		.capacity = t->capacity,
		.whole = whole,
		.epoch = flow->epoch,
		.stack = TABLE_NONE };
}

struct flow_thread *
flow_thread(struct flow *flow, int32_t pid, int32_t tid)
{
	const uint32_t index = table_get(&flow->by_tid, (uint32_t)tid);
	struct flow_thread *t =
	    index != TABLE_NONE ? flow->threads[index] : NULL;

	if (t != NULL && t->pid == pid)
		return t;
	if (t == NULL && flow->nthreads == THREADS_MAX) {
		(void)failure_set(FAILURE_BAD_INPUT,
		    "the trace is of more than %d threads", THREADS_MAX);
		return NULL;
	}
	if (t == NULL) {
		if (!ARRAY_RESERVE(flow->threads, flow->threads_capacity,
			flow->nthreads + 1) ||
		    (t = calloc(1, sizeof(*t))) == NULL ||
		    !table_add(&flow->by_tid, (uint32_t)tid,
			(uint32_t)flow->nthreads)) {
			free(t);
			(void)failure_no_memory();
			return NULL;
		}
		flow->threads[flow->nthreads++] = t;
	}
	t->pid = pid;
	t->tid = tid;
	restart(flow, t, false);
	return t;
}

int
flow_apply(struct flow *flow, const struct pmc_record *r)
{
	struct flow_thread *t;

	if (r->type != PMC_RECORD_FORK && r->type != PMC_RECORD_EXEC &&
	    r->type != PMC_RECORD_EXIT)
		return 0;
	if ((t = flow_thread(flow, r->pid, r->tid)) == NULL)
		return -1;
	/* A new process goes on with its parent's stack, and a thread does not.
	 */
	restart(flow, t,
	    r->type == PMC_RECORD_EXEC ||
		(r->type == PMC_RECORD_FORK && r->pid != r->tid));
	free(t->frames);
	t->frames = NULL;
	t->capacity = 0;
	return 0;
}

void
flow_forget_stacks(struct flow *flow)
{
	flow->epoch++;
}

static void
rehash(struct flow_thread *t, size_t from)
{
	for (size_t i = from; i < t->depth; i++)
		t->frames[i].hash = hash_mix(
		    i > 0 ? t->frames[i - 1].hash : 0, t->frames[i].address);
	t->stack = TABLE_NONE;
}

static bool
push(struct flow_thread *t, uint64_t address)
{
	if (t->depth == DEPTH_MAX) {
		t->depth /= 2;
		t->whole = false;
		memmove(t->frames, t->frames + t->depth,
		    t->depth * sizeof(*t->frames));
		rehash(t, 0);
	}
	if (!ARRAY_RESERVE(t->frames, t->capacity, t->depth + 1))
		return false;
	t->frames[t->depth++].address = address;
	rehash(t, t->depth - 1);
	return true;
}

/* Drops the frame that returns to `address', and any that longjmp() left. */
static bool
return_to(struct flow_thread *t, uint64_t address)
{
	for (size_t i = t->depth; i-- > 0;) {
		if (t->frames[i].address == address) {
			t->depth = i;
			t->stack = TABLE_NONE;
			return true;
		}
	}
	return false;
}

static void
pop(struct flow_thread *t)
{
	t->whole = t->whole && t->depth > 0;
	t->depth -= t->depth > 0;
	t->stack = TABLE_NONE;
}

static bool
intern_stack(struct flow *flow, struct flow_thread *t)
{
	const uint64_t hash =
	    hash_mix(t->depth > 0 ? t->frames[t->depth - 1].hash : 0,
		((uint64_t)(uint32_t)t->tid << 32 | (uint32_t)t->pid) * 2 +
		    t->whole);

	t->stack_at = flow->flushes;
	if ((t->stack = table_get(&flow->by_hash, hash)) != TABLE_NONE)
		return true;
	if (!ARRAY_RESERVE(
		flow->stacks, flow->stacks_capacity, flow->nstacks + 1) ||
	    !ARRAY_RESERVE(
		flow->pool, flow->pool_capacity, flow->pooled + t->depth + 1) ||
	    !table_add(&flow->by_hash, hash, (uint32_t)flow->nstacks))
		return false;
	t->stack = (uint32_t)flow->nstacks++;
	flow->stacks[t->stack] = (struct stack) { t->pid, t->tid,
		flow->pooled++, (uint32_t)t->depth + 1, t->whole };
	for (size_t i = t->depth; i-- > 0;)
		flow->pool[flow->pooled++] = t->frames[i].address;
	return true;
}

static struct count *
count_at(struct flow *flow, struct flow_thread *t, uint64_t address)
{
	uint64_t key;
	uint32_t index;
	size_t step = 0;

	if ((t->stack == TABLE_NONE || t->stack_at != flow->flushes) &&
	    !intern_stack(flow, t))
		return NULL;
	key = address ^ (uint64_t)t->stack << 40;
	while ((index = table_next(&flow->by_place, key, &step)) != TABLE_NONE)
		if (flow->counts[index].stack == t->stack)
			return &flow->counts[index];
	if (!ARRAY_RESERVE(
		flow->counts, flow->counts_capacity, flow->ncounts + 1) ||
	    !table_add(&flow->by_place, key, (uint32_t)flow->ncounts))
		return NULL;
	flow->counts[flow->ncounts] =
	    (struct count) { .address = address, .stack = t->stack };
	return &flow->counts[flow->ncounts++];
}

/* The thread has reached `address': completes the call or return before it. */
static int
arrive(struct flow *flow, struct flow_thread *t, uint64_t address)
{
	enum flow_kind pending;
	struct count *count;

	if (t->epoch != flow->epoch)
		restart(flow, t, false);
	pending = t->pending;
	t->pending = FLOW_PLAIN;
	/* A return to elsewhere is a retpoline's, or a signal handler's. */
	if (pending == FLOW_RETURN && !return_to(t, address))
		pop(t);
	/* A call to the next instruction only fetches its address. */
	if (pending == FLOW_PLAIN || pending == FLOW_RETURN ||
	    address == t->after)
		return 0;
	if (!push(t, t->after) || (count = count_at(flow, t, address)) == NULL)
		return failure_no_memory();
	count->calls++;
	return 0;
}

int
flow_run(struct flow *flow, struct flow_thread *t, uint64_t address,
    uint64_t size, enum flow_kind kind)
{
	struct count *count;

	if (arrive(flow, t, address) < 0)
		return -1;
	if ((count = count_at(flow, t, address)) == NULL)
		return failure_no_memory();
	count->instructions++;
	t->pending = kind;
	t->after = address + size;
	return 0;
}

int
flow_interrupt(
    struct flow *flow, struct flow_thread *t, uint64_t address, bool traced)
{
	if (arrive(flow, t, address) < 0)
		return -1;
	if (traced)
		return push(t, address) ? 0 : failure_no_memory();
	t->resume = address;
	return 0;
}

void
flow_leave(struct flow_thread *t)
{
	t->resume = t->pending == FLOW_SYSTEM_CALL ? t->after : 0;
	if (t->pending == FLOW_RETURN)
		pop(t);
	t->pending = FLOW_PLAIN;
}

static bool
resumes(uint64_t address, uint64_t left_at)
{
	return address == left_at || address + SYSTEM_CALL_BYTES == left_at;
}

int
flow_enter(struct flow *flow, struct flow_thread *t, uint64_t address)
{
	uint64_t resume;

	if (t->epoch != flow->epoch)
		restart(flow, t, false);
	resume = t->resume;
	t->resume = 0;
	t->pending = FLOW_PLAIN;
	if (resume == 0 || resumes(address, resume) ||
	    resumes(address, t->signalled))
		return 0;
	/* The kernel has entered a signal handler. */
	t->signalled = resume;
	t->pending = FLOW_CALL;
	t->after = resume;
	return 0;
}

bool
flow_is_full(const struct flow *flow)
{
	return flow->ncounts >= COUNTS_MAX || flow->pooled >= POOL_MAX;
}

static int
declare(const struct flow *flow, uint32_t event, const char *name,
    const char *unit, uint64_t time_ns)
{
	struct pmc_record record = record_blank(PMC_RECORD_EVENT, time_ns);

	record.event = event;
	record.u.event = (struct pmc_record_event) {
		.name = name, .unit = unit, .flags = PMC_DECLARED_TRACE
	};
	return flow->next(flow->arg, &record);
}

static int
send_count(const struct flow *flow, const struct count *count, uint64_t time_ns)
{
	const struct stack *const stack = &flow->stacks[count->stack];
	struct pmc_record record = record_blank(PMC_RECORD_SAMPLE, time_ns);
	struct pmc_record_sample *const sample = &record.u.sample;
	uint64_t *const chain = flow->pool + stack->first;

	chain[0] = count->address;
	record.pid = stack->pid;
	record.tid = stack->tid;
	*sample = (struct pmc_record_sample) { .chain = chain,
		.depth = stack->depth,
		.flags =
		    (stack->whole ? PMC_SAMPLE_WHOLE : PMC_SAMPLE_TRUNCATED) |
		    (count->address <= INT64_MAX ? PMC_SAMPLE_USER : 0) };
	while (sample->kernel_depth < sample->depth &&
	    chain[sample->kernel_depth] > INT64_MAX)
		sample->kernel_depth++;
	record.event = INSTRUCTIONS_EVENT;
	sample->weight = count->instructions;
	if (sample->weight > 0 && flow->next(flow->arg, &record) < 0)
		return -1;
	record.event = CALLS_EVENT;
	sample->weight = count->calls;
	return sample->weight > 0 ? flow->next(flow->arg, &record) : 0;
}

int
flow_flush(struct flow *flow, uint64_t time_ns)
{
	if (flow->ncounts == 0)
		return 0;
	if (!flow->declared &&
	    (declare(flow, INSTRUCTIONS_EVENT, "traced-instructions",
		 "instructions", time_ns) < 0 ||
		declare(flow, CALLS_EVENT, "traced-calls", "calls", time_ns) <
		    0))
		return -1;
	flow->declared = true;
	for (size_t i = 0; i < flow->ncounts; i++)
		if (send_count(flow, &flow->counts[i], time_ns) < 0)
			return -1;
	flow->ncounts = flow->nstacks = flow->pooled = 0;
	flow->flushes++;
	table_free(&flow->by_hash);
	table_free(&flow->by_place);
	return 0;
}
