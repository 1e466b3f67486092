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
index_switches(struct replay *s)
{
	for (uint32_t i = 0; i < s->held->count; i++) {
		const struct pmc_record *const r = s->held->records[i];

		if (r->type != PMC_RECORD_SWITCH)
			continue;
		if (!ARRAY_RESERVE(
			s->switches, s->switches_capacity, s->nswitches + 1))
			return false;
		s->switches[s->nswitches++] = (struct cpu_switch) { r->cpu, i };
	}
	if (s->nswitches > 0)
		qsort(s->switches, s->nswitches, sizeof(*s->switches), by_cpu);
	return true;
}

struct replay *
replay_create(const struct machine_options *options,
    const struct record_list *held, pmc_record_fn *next, void *arg)
{
	struct replay *const s = calloc(1, sizeof(*s));

	if (s != NULL) {
		s->next = next;
		s->arg = arg;
		s->held = held;
		s->generation = 1;
		s->machine = machine_create(options);
		s->cs = call_stacks_create(next, arg);
		if (s->machine != NULL && s->cs != NULL && index_switches(s))
			return s;
	}
	replay_free(s);
	(void)failure_no_memory();
	return NULL;
}

void
replay_free(struct replay *s)
{
	if (s == NULL)
		return;
	if (s->machine != NULL)
		machine_free(s->machine);
	call_stacks_free(s->cs);
	free(s->switches);
	free(s);
}

struct call_stacks *
replay_call_stacks(struct replay *s)
{
	return s->cs;
}

int
replay_begin(struct replay *s, const struct pmc_record *start)
{
	s->now = start->time_ns;
	return machine_apply(s->machine, start);
}

static int
flush(struct replay *s)
{
	s->flushed_at = s->now;
	return call_stacks_flush(s->cs, s->now);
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
pass_one(struct replay *s)
{
	struct pmc_record record = *s->held->records[s->passed++];

	if (changes_names(&record)) {
		s->generation++;
		if (flush(s) < 0)
			return -1;
	}
	s->now = record.time_ns = max_u64(s->now, record.time_ns);
	if (machine_apply(s->machine, &record) < 0 ||
	    call_stacks_apply(s->cs, &record) < 0)
		return -1;
	return s->next(s->arg, &record);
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
replay_advance(struct replay *s, uint64_t time_ns)
{
	if (time_ns > s->flushed_at && time_ns - s->flushed_at >= FLUSH_NS) {
		if (flush(s) < 0)
			return -1;
		s->flushed_at = time_ns;
	}
	while (s->passed < s->held->count &&
	    is_due(s->held->records[s->passed], time_ns))
		if (pass_one(s) < 0)
			return -1;
	/* A damaged timestamp must not date what follows it. */
	if (s->passed < s->held->count)
		s->now = max_u64(s->now,
		    min_u64(time_ns, s->held->records[s->passed]->time_ns));
	return 0;
}

int
replay_flush_if_full(struct replay *s)
{
	return call_stacks_is_full(s->cs) ? flush(s) : 0;
}

int
replay_end(struct replay *s)
{
	if (flush(s) < 0)
		return -1;
	while (s->passed < s->held->count)
		if (pass_one(s) < 0)
			return -1;
	return 0;
}

int
replay_gap(struct replay *s, int32_t cpu)
{
	struct pmc_record record = record_blank(PMC_RECORD_LOST, s->now);

	call_stacks_forget(s->cs);
	record.cpu = cpu;
	record.u.lost = (struct pmc_record_lost) { PMC_LOSS_TRACE, 1 };
	return s->next(s->arg, &record);
}

int
replay_notice(struct replay *s, const char *text)
{
	struct pmc_record record = record_blank(PMC_RECORD_NOTICE, s->now);

	record.u.text.text = text;
	return s->next(s->arg, &record);
}

static const struct pmc_record *
switch_at(const struct replay *s, size_t sw, int32_t cpu)
{
	return sw < s->nswitches && s->switches[sw].cpu == cpu ?
	    s->held->records[s->switches[sw].index] :
	    NULL;
}

void
replay_task_on_cpu(const struct replay *s, int32_t cpu, uint64_t time_ns,
    int32_t *pid, int32_t *tid)
{
	const struct pmc_record *known;
	size_t low = 0, high = s->nswitches;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		const struct cpu_switch *const sw = &s->switches[middle];

		if (sw->cpu < cpu ||
		    (sw->cpu == cpu &&
			s->held->records[sw->index]->time_ns <= time_ns))
			low = middle + 1;
		else
			high = middle;
	}
	/*
	 * A trace's time lags a little. If no task had switched in by then, the
	 * trace belongs to the task of the next switch.
	 */
	known = switch_at(s, low - 1, cpu);
	if ((known == NULL ||
		(known->u.switched.flags & PMC_SWITCH_OUT) != 0) &&
	    switch_at(s, low, cpu) != NULL)
		known = switch_at(s, low, cpu);
	if (known != NULL) {
		*pid = known->pid;
		*tid = known->tid;
	}
}

/* Moves on to a map of the address, if one comes soon. Returns 1 if so. */
static int
await_map(struct replay *s, int32_t pid, uint64_t address, uint64_t until_ns)
{
	const size_t end = min_u64(s->held->count, s->passed + LOOK_AHEAD);

	for (size_t i = s->passed; i < end; i++) {
		const struct pmc_record *const r = s->held->records[i];

		if (r->time_ns > until_ns)
			break;
		if (r->type != PMC_RECORD_MAP || r->pid != pid ||
		    address - r->u.map.start >= r->u.map.length)
			continue;
		while (s->passed <= i)
			if (pass_one(s) < 0)
				return -1;
		return 1;
	}
	return 0;
}

static int
fetch(struct replay *s, struct code *code, uint64_t until_ns)
{
	struct image_info info;
	struct place place;

	code->size = 0;
	if (!machine_locate(s->machine, code->pid, code->address, &place)) {
		const int mapped =
		    await_map(s, code->pid, code->address, until_ns);

		if (mapped <= 0 ||
		    !machine_locate(
			s->machine, code->pid, code->address, &place))
			return mapped;
	}
	image_get_info(place.image, &info);
	/* The kernel and JITs rewrite their code, so no file has what ran. */
	if (info.kind == IMAGE_FILE || info.kind == IMAGE_VDSO)
		code->size = (uint8_t)image_read_code(place.image,
		    place.address, code->bytes, sizeof(code->bytes));
	if (code->size == 0 && s->missing == NULL)
		s->missing = info.path;
	return 0;
}

int
replay_read_code(struct replay *s, int32_t pid, uint64_t address,
    uint64_t until_ns, uint8_t bytes[REPLAY_CODE_MAX])
{
	struct code *const code = &s->codes[address % CACHED_CODES];

	if (address > INT64_MAX)
		pid = -1;
	if (code->address != address || code->pid != pid ||
	    code->generation != s->generation || code->size == 0) {
		code->address = address;
		code->pid = pid;
		if (fetch(s, code, until_ns) < 0)
			return -1;
		code->generation = s->generation;
	}
	memcpy(bytes, code->bytes, REPLAY_CODE_MAX);
	return code->size;
}

const char *
replay_missing_file(const struct replay *s)
{
	return s->missing;
}
