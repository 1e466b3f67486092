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

struct traced_thread {
	int32_t pid, tid;
	struct frame *frames;
	size_t depth, capacity;
	bool whole;     /* the stack has been followed from its root */
	uint64_t epoch; /* the stack is valid while this is current */

	/* A call or return takes effect once its target is known. */
	enum insn_kind pending;
	uint64_t after;     /* the last instruction */
	uint64_t resume;    /* where it left for the kernel, or 0 */
	uint64_t signalled; /* `resume' when a signal handler began */

	uint32_t stack;    /* the index of its interned stack, or TABLE_NONE */
	uint64_t stack_at; /* the flush that this holds until */
};

struct stack {
	int32_t pid, tid;
	size_t first; /* in the pool, after a place for the address */
	uint32_t depth;
	bool whole;
};

struct insn_count {
	uint64_t address, instructions, calls;
	uint32_t stack;
};

struct call_stacks {
	pmc_record_fn *next;
	void *arg;
	bool declared;
	uint64_t epoch, flushes;

	struct traced_thread **threads;
	size_t nthreads, threads_capacity;
	struct table by_tid;

	/* Since the last flush. */
	struct stack *stacks;
	size_t nstacks, stacks_capacity;
	uint64_t *pool;
	size_t pooled, pool_capacity;
	struct insn_count *counts;
	size_t ncounts, counts_capacity;
	struct table by_hash, by_place;
};

struct call_stacks *
call_stacks_create(pmc_record_fn *next, void *arg)
{
	struct call_stacks *const cs = malloc(sizeof(*cs));

	if (cs == NULL)
		(void)failure_no_memory();
	else
		*cs = (struct call_stacks) { .next = next, .arg = arg };
	return cs;
}

void
call_stacks_free(struct call_stacks *cs)
{
	if (cs == NULL)
		return;
	for (size_t i = 0; i < cs->nthreads; i++) {
		free(cs->threads[i]->frames);
		free(cs->threads[i]);
	}
	free(cs->threads);
	free(cs->stacks);
	free(cs->pool);
	free(cs->counts);
	table_free(&cs->by_tid);
	table_free(&cs->by_hash);
	table_free(&cs->by_place);
	free(cs);
}

static void
restart(const struct call_stacks *cs, struct traced_thread *t, bool whole)
{
	*t = (struct traced_thread) { .pid = t->pid,
		.tid = t->tid,
		.frames = t->frames,
		.capacity = t->capacity,
		.whole = whole,
		.epoch = cs->epoch,
		.stack = TABLE_NONE };
}

struct traced_thread *
call_stacks_thread(struct call_stacks *cs, int32_t pid, int32_t tid)
{
	const uint32_t index = table_get(&cs->by_tid, (uint32_t)tid);
	struct traced_thread *t =
	    index != TABLE_NONE ? cs->threads[index] : NULL;

	if (t != NULL && t->pid == pid)
		return t;
	if (t == NULL && cs->nthreads == THREADS_MAX) {
		(void)failure_set(FAILURE_BAD_INPUT,
		    "the trace is of more than %d threads", THREADS_MAX);
		return NULL;
	}
	if (t == NULL) {
		if (!ARRAY_RESERVE(
			cs->threads, cs->threads_capacity, cs->nthreads + 1) ||
		    (t = calloc(1, sizeof(*t))) == NULL ||
		    !table_add(
			&cs->by_tid, (uint32_t)tid, (uint32_t)cs->nthreads)) {
			free(t);
			(void)failure_no_memory();
			return NULL;
		}
		cs->threads[cs->nthreads++] = t;
	}
	t->pid = pid;
	t->tid = tid;
	restart(cs, t, false);
	return t;
}

int
call_stacks_apply(struct call_stacks *cs, const struct pmc_record *r)
{
	struct traced_thread *t;

	if (r->type != PMC_RECORD_FORK && r->type != PMC_RECORD_EXEC &&
	    r->type != PMC_RECORD_EXIT)
		return 0;
	if ((t = call_stacks_thread(cs, r->pid, r->tid)) == NULL)
		return -1;
	/* A new process goes on with its parent's stack, and a thread does not.
	 */
	restart(cs, t,
	    r->type == PMC_RECORD_EXEC ||
		(r->type == PMC_RECORD_FORK && r->pid != r->tid));
	free(t->frames);
	t->frames = NULL;
	t->capacity = 0;
	return 0;
}

void
call_stacks_forget(struct call_stacks *cs)
{
	cs->epoch++;
}

static void
rehash(struct traced_thread *t, size_t from)
{
	for (size_t i = from; i < t->depth; i++)
		t->frames[i].hash = hash_mix(
		    i > 0 ? t->frames[i - 1].hash : 0, t->frames[i].address);
	t->stack = TABLE_NONE;
}

static bool
push(struct traced_thread *t, uint64_t address)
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
return_to(struct traced_thread *t, uint64_t address)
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
pop(struct traced_thread *t)
{
	t->whole = t->whole && t->depth > 0;
	t->depth -= t->depth > 0;
	t->stack = TABLE_NONE;
}

static bool
intern_stack(struct call_stacks *cs, struct traced_thread *t)
{
	const uint64_t hash =
	    hash_mix(t->depth > 0 ? t->frames[t->depth - 1].hash : 0,
		((uint64_t)(uint32_t)t->tid << 32 | (uint32_t)t->pid) * 2 +
		    t->whole);

	t->stack_at = cs->flushes;
	if ((t->stack = table_get(&cs->by_hash, hash)) != TABLE_NONE)
		return true;
	if (!ARRAY_RESERVE(cs->stacks, cs->stacks_capacity, cs->nstacks + 1) ||
	    !ARRAY_RESERVE(
		cs->pool, cs->pool_capacity, cs->pooled + t->depth + 1) ||
	    !table_add(&cs->by_hash, hash, (uint32_t)cs->nstacks))
		return false;
	t->stack = (uint32_t)cs->nstacks++;
	cs->stacks[t->stack] = (struct stack) { t->pid, t->tid, cs->pooled++,
		(uint32_t)t->depth + 1, t->whole };
	for (size_t i = t->depth; i-- > 0;)
		cs->pool[cs->pooled++] = t->frames[i].address;
	return true;
}

static struct insn_count *
count_at(struct call_stacks *cs, struct traced_thread *t, uint64_t address)
{
	uint64_t key;
	uint32_t index;
	size_t step = 0;

	if ((t->stack == TABLE_NONE || t->stack_at != cs->flushes) &&
	    !intern_stack(cs, t))
		return NULL;
	key = address ^ (uint64_t)t->stack << 40;
	while ((index = table_next(&cs->by_place, key, &step)) != TABLE_NONE)
		if (cs->counts[index].stack == t->stack)
			return &cs->counts[index];
	if (!ARRAY_RESERVE(cs->counts, cs->counts_capacity, cs->ncounts + 1) ||
	    !table_add(&cs->by_place, key, (uint32_t)cs->ncounts))
		return NULL;
	cs->counts[cs->ncounts] =
	    (struct insn_count) { .address = address, .stack = t->stack };
	return &cs->counts[cs->ncounts++];
}

/* The thread has reached `address': completes the call or return before it. */
static int
arrive(struct call_stacks *cs, struct traced_thread *t, uint64_t address)
{
	enum insn_kind pending;
	struct insn_count *count;

	if (t->epoch != cs->epoch)
		restart(cs, t, false);
	pending = t->pending;
	t->pending = INSN_PLAIN;
	/* A return to elsewhere is a retpoline's, or a signal handler's. */
	if (pending == INSN_RETURN && !return_to(t, address))
		pop(t);
	/* A call to the next instruction only fetches its address. */
	if (pending == INSN_PLAIN || pending == INSN_RETURN ||
	    address == t->after)
		return 0;
	if (!push(t, t->after) || (count = count_at(cs, t, address)) == NULL)
		return failure_no_memory();
	count->calls++;
	return 0;
}

int
call_stacks_run(struct call_stacks *cs, struct traced_thread *t,
    uint64_t address, uint64_t size, enum insn_kind kind)
{
	struct insn_count *count;

	if (arrive(cs, t, address) < 0)
		return -1;
	if ((count = count_at(cs, t, address)) == NULL)
		return failure_no_memory();
	count->instructions++;
	t->pending = kind;
	t->after = address + size;
	return 0;
}

int
call_stacks_interrupt(struct call_stacks *cs, struct traced_thread *t,
    uint64_t address, bool traced)
{
	if (arrive(cs, t, address) < 0)
		return -1;
	if (traced)
		return push(t, address) ? 0 : failure_no_memory();
	t->resume = address;
	return 0;
}

void
call_stacks_leave(struct traced_thread *t)
{
	t->resume = t->pending == INSN_SYSTEM_CALL ? t->after : 0;
	if (t->pending == INSN_RETURN)
		pop(t);
	t->pending = INSN_PLAIN;
}

static bool
resumes(uint64_t address, uint64_t left_at)
{
	return address == left_at || address + SYSTEM_CALL_BYTES == left_at;
}

int
call_stacks_enter(
    struct call_stacks *cs, struct traced_thread *t, uint64_t address)
{
	uint64_t resume;

	if (t->epoch != cs->epoch)
		restart(cs, t, false);
	resume = t->resume;
	t->resume = 0;
	t->pending = INSN_PLAIN;
	if (resume == 0 || resumes(address, resume) ||
	    resumes(address, t->signalled))
		return 0;
	/* The kernel has entered a signal handler. */
	t->signalled = resume;
	t->pending = INSN_CALL;
	t->after = resume;
	return 0;
}

bool
call_stacks_is_full(const struct call_stacks *cs)
{
	return cs->ncounts >= COUNTS_MAX || cs->pooled >= POOL_MAX;
}

static int
declare(const struct call_stacks *cs, uint32_t event, const char *name,
    const char *unit, uint64_t time_ns)
{
	struct pmc_record record = record_blank(PMC_RECORD_EVENT, time_ns);

	record.event = event;
	record.u.event = (struct pmc_record_event) {
		.name = name, .unit = unit, .flags = PMC_DECLARED_TRACE
	};
	return cs->next(cs->arg, &record);
}

static int
send_count(const struct call_stacks *cs, const struct insn_count *count,
    uint64_t time_ns)
{
	const struct stack *const stack = &cs->stacks[count->stack];
	struct pmc_record record = record_blank(PMC_RECORD_SAMPLE, time_ns);
	struct pmc_record_sample *const sample = &record.u.sample;
	uint64_t *const chain = cs->pool + stack->first;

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
	if (sample->weight > 0 && cs->next(cs->arg, &record) < 0)
		return -1;
	record.event = CALLS_EVENT;
	sample->weight = count->calls;
	return sample->weight > 0 ? cs->next(cs->arg, &record) : 0;
}

int
call_stacks_flush(struct call_stacks *cs, uint64_t time_ns)
{
	if (cs->ncounts == 0)
		return 0;
	if (!cs->declared &&
	    (declare(cs, INSTRUCTIONS_EVENT, "traced-instructions",
		 "instructions", time_ns) < 0 ||
		declare(cs, CALLS_EVENT, "traced-calls", "calls", time_ns) < 0))
		return -1;
	cs->declared = true;
	for (size_t i = 0; i < cs->ncounts; i++)
		if (send_count(cs, &cs->counts[i], time_ns) < 0)
			return -1;
	cs->ncounts = cs->nstacks = cs->pooled = 0;
	cs->flushes++;
	table_free(&cs->by_hash);
	table_free(&cs->by_place);
	return 0;
}
