#include "analysis/trace/replay.h"

#include "analysis/util/failure.h"
#include "base/array.h"
#include "base/record.h"
#include "base/table.h"

/* Samples are dated to within this. */
#define FLUSH_NS (10 * NS_PER_MS)

enum { CACHED_CODES = 1 << 14, LOOK_AHEAD = 4096 };

struct code {
	uint64_t address, generation;
	int32_t pid;
	uint8_t size, bytes[REPLAY_CODE_MAX];
};

/* Where in the held records a CPU's switch is. */
struct cpu_switch {
	int32_t cpu;
	uint32_t index;
};

struct replay {
	pmc_record_fn *next;
	void *arg;
	const struct record_list *held;
	size_t passed;
	uint64_t now, flushed_at;
	struct machine *machine;
	struct call_stacks *cs;
	const char *missing;

	struct cpu_switch *switches; /* by CPU, and then by time */
	size_t nswitches, switches_capacity;

	uint64_t generation; /* of the maps; never 0 */
	struct code codes[CACHED_CODES];
};

static int
by_cpu(const void *left, const void *right)
{
	const struct cpu_switch *const a = left, *const b = right;

	return a->cpu != b->cpu ? (a->cpu > b->cpu) - (a->cpu < b->cpu) :
				  compare_u64(a->index, b->index);
}

static bool
index_switches(struct replay *replay)
{
	for (uint32_t i = 0; i < replay->held->count; i++) {
		const struct pmc_record *const r = replay->held->records[i];

		if (r->type != PMC_RECORD_SWITCH)
			continue;
		if (!ARRAY_RESERVE(replay->switches, replay->switches_capacity,
			replay->nswitches + 1))
			return false;
		replay->switches[replay->nswitches++] =
		    (struct cpu_switch) { r->cpu, i };
	}
	if (replay->nswitches > 0)
		qsort(replay->switches, replay->nswitches,
		    sizeof(*replay->switches), by_cpu);
	return true;
}

struct replay *
replay_create(const struct machine_options *options,
    const struct record_list *held, pmc_record_fn *next, void *arg)
{
	struct replay *const replay = calloc(1, sizeof(*replay));

	if (replay != NULL) {
		replay->next = next;
		replay->arg = arg;
		replay->held = held;
		replay->generation = 1;
		replay->machine = machine_create(options);
		replay->cs = call_stacks_create(next, arg);
		if (replay->machine != NULL && replay->cs != NULL &&
		    index_switches(replay))
			return replay;
	}
	replay_free(replay);
	(void)failure_no_memory();
	return NULL;
}

void
replay_free(struct replay *replay)
{
	if (replay == NULL)
		return;
	if (replay->machine != NULL)
		machine_free(replay->machine);
	call_stacks_free(replay->cs);
	free(replay->switches);
	free(replay);
}

struct call_stacks *
replay_call_stacks(struct replay *replay)
{
	return replay->cs;
}

int
replay_begin(struct replay *replay, const struct pmc_record *start)
{
	replay->now = start->time_ns;
	return machine_apply(replay->machine, start);
}

static int
flush(struct replay *replay)
{
	replay->flushed_at = replay->now;
	return call_stacks_flush(replay->cs, replay->now);
}

static bool
changes_names(const struct pmc_record *r)
{
	return r->type == PMC_RECORD_MAP || r->type == PMC_RECORD_UNMAP ||
	    r->type == PMC_RECORD_FORK || r->type == PMC_RECORD_EXEC ||
	    r->type == PMC_RECORD_NAME || r->type == PMC_RECORD_EXIT ||
	    r->type == PMC_RECORD_END;
}

static int
pass_one(struct replay *replay)
{
	struct pmc_record record = *replay->held->records[replay->passed++];

	if (changes_names(&record)) {
		replay->generation++;
		if (flush(replay) < 0)
			return -1;
	}
	replay->now = record.time_ns = max_u64(replay->now, record.time_ns);
	if (machine_apply(replay->machine, &record) < 0 ||
	    call_stacks_apply(replay->cs, &record) < 0)
		return -1;
	return replay->next(replay->arg, &record);
}

/* A record that ends a task or map follows the trace of the same time. */
static bool
is_due(const struct pmc_record *r, uint64_t time_ns)
{
	if (r->type == PMC_RECORD_END)
		return false;
	return r->time_ns < time_ns ||
	    (r->time_ns == time_ns && r->type != PMC_RECORD_EXIT &&
		r->type != PMC_RECORD_UNMAP);
}

int
replay_advance(struct replay *replay, uint64_t time_ns)
{
	if (time_ns > replay->flushed_at &&
	    time_ns - replay->flushed_at >= FLUSH_NS) {
		if (flush(replay) < 0)
			return -1;
		replay->flushed_at = time_ns;
	}
	while (replay->passed < replay->held->count &&
	    is_due(replay->held->records[replay->passed], time_ns))
		if (pass_one(replay) < 0)
			return -1;
	/* A damaged timestamp must not date what follows it. */
	if (replay->passed < replay->held->count)
		replay->now = max_u64(replay->now,
		    min_u64(time_ns,
			replay->held->records[replay->passed]->time_ns));
	return 0;
}

int
replay_flush_if_full(struct replay *replay)
{
	return call_stacks_is_full(replay->cs) ? flush(replay) : 0;
}

int
replay_end(struct replay *replay)
{
	if (flush(replay) < 0)
		return -1;
	while (replay->passed < replay->held->count)
		if (pass_one(replay) < 0)
			return -1;
	return 0;
}

int
replay_gap(struct replay *replay, int32_t cpu)
{
	struct pmc_record record = record_blank(PMC_RECORD_LOST, replay->now);

	call_stacks_forget(replay->cs);
	record.cpu = cpu;
	record.u.lost = (struct pmc_record_lost) { PMC_LOSS_TRACE, 1 };
	return replay->next(replay->arg, &record);
}

int
replay_notice(struct replay *replay, const char *text)
{
	struct pmc_record record = record_blank(PMC_RECORD_NOTICE, replay->now);

	record.u.text.text = text;
	return replay->next(replay->arg, &record);
}

static const struct pmc_record *
switch_at(const struct replay *replay, size_t sw, int32_t cpu)
{
	return sw < replay->nswitches && replay->switches[sw].cpu == cpu ?
	    replay->held->records[replay->switches[sw].index] :
	    NULL;
}

void
replay_task_on_cpu(const struct replay *replay, int32_t cpu, uint64_t time_ns,
    int32_t *pid, int32_t *tid)
{
	const struct pmc_record *known;
	size_t low = 0, high = replay->nswitches;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		const struct cpu_switch *const sw = &replay->switches[middle];

		if (sw->cpu < cpu ||
		    (sw->cpu == cpu &&
			replay->held->records[sw->index]->time_ns <= time_ns))
			low = middle + 1;
		else
			high = middle;
	}
	/*
	 * A trace's time lags a little. If no task had switched in by then, the
	 * trace belongs to the task of the next switch.
	 */
	known = switch_at(replay, low - 1, cpu);
	if ((known == NULL ||
		(known->u.switched.flags & PMC_SWITCH_OUT) != 0) &&
	    switch_at(replay, low, cpu) != NULL)
		known = switch_at(replay, low, cpu);
	if (known != NULL) {
		*pid = known->pid;
		*tid = known->tid;
	}
}

/* Moves on to a map of the address, if one comes soon. Returns 1 if so. */
static int
await_map(
    struct replay *replay, int32_t pid, uint64_t address, uint64_t until_ns)
{
	const size_t end =
	    min_u64(replay->held->count, replay->passed + LOOK_AHEAD);

	for (size_t i = replay->passed; i < end; i++) {
		const struct pmc_record *const r = replay->held->records[i];

		if (r->time_ns > until_ns)
			break;
		if (r->type != PMC_RECORD_MAP || r->pid != pid ||
		    address - r->u.map.start >= r->u.map.length)
			continue;
		while (replay->passed <= i)
			if (pass_one(replay) < 0)
				return -1;
		return 1;
	}
	return 0;
}

static int
fetch(struct replay *replay, struct code *code, uint64_t until_ns)
{
	struct image_info info;
	struct place place;

	code->size = 0;
	if (!machine_locate(
		replay->machine, code->pid, code->address, &place)) {
		const int mapped =
		    await_map(replay, code->pid, code->address, until_ns);

		if (mapped <= 0 ||
		    !machine_locate(
			replay->machine, code->pid, code->address, &place))
			return mapped;
	}
	image_get_info(place.image, &info);
	/* The kernel and JITs rewrite their code, so no file has what ran. */
	if (info.kind == IMAGE_FILE || info.kind == IMAGE_VDSO)
		code->size = (uint8_t)image_read_code(place.image,
		    place.address, code->bytes, sizeof(code->bytes));
	if (code->size == 0 && replay->missing == NULL)
		replay->missing = info.path;
	return 0;
}

int
replay_read_code(struct replay *replay, int32_t pid, uint64_t address,
    uint64_t until_ns, uint8_t bytes[REPLAY_CODE_MAX])
{
	struct code *const code = &replay->codes[address % CACHED_CODES];

	if (address > INT64_MAX)
		pid = -1;
	if (code->address != address || code->pid != pid ||
	    code->generation != replay->generation || code->size == 0) {
		code->address = address;
		code->pid = pid;
		if (fetch(replay, code, until_ns) < 0)
			return -1;
		code->generation = replay->generation;
	}
	memcpy(bytes, code->bytes, REPLAY_CODE_MAX);
	return code->size;
}

const char *
replay_missing_file(const struct replay *replay)
{
	return replay->missing;
}
