#include "analysis/record/symbolize_stage.h"

#include "analysis/machine/data_space.h"
#include "analysis/machine/evict.h"
#include "analysis/machine/image_table.h"
#include "analysis/machine/jit_code.h"
#include "analysis/machine/remapped_text.h"
#include "analysis/machine/unwind.h"
#include "analysis/record/jit_emitter.h"
#include "analysis/record/log_preamble.h"
#include "analysis/record/map_record.h"
#include "analysis/record/symbol_emitter.h"
#include "analysis/util/failure.h"
#include "base/clock.h"
#include "base/record.h"

enum { PRUNE_EVERY = 64, HELD_BYTES_MAX = 16 << 20 };

#define HELD_NS_MAX (900 * NS_PER_MS)

struct symbolize_stage {
	struct machine *machine;
	pmc_record_fn *next;
	void *arg;
	struct record_list held;
	uint64_t held_since_ns;
	struct symbol_emitter emitter;
	struct log_preamble preamble;
	struct data_spaces data; /* DATA_MAP records, for the next log */
	uint64_t chain[UNWIND_DEPTH_MAX];
};

static int
pass_on(void *stage, const struct pmc_record *record)
{
	struct symbolize_stage *const s = stage;

	if (s->held.count == 0 && s->emitter.nloads == 0)
		return s->next(s->arg, record);
	if (s->held.count == 0)
		s->held_since_ns = monotonic_ns();
	return record_list_add(&s->held, record);
}

static int
send_held(struct symbolize_stage *s, bool wait)
{
	if (s->emitter.nloads > 0 &&
	    symbol_emitter_collect(&s->emitter, wait) < 0)
		return -1;
	if (s->emitter.nloads > 0 || s->held.count == 0)
		return 0;
	return record_list_send(&s->held, s->next, s->arg);
}

struct symbolize_stage *
symbolize_stage_create(
    const struct machine_options *options, pmc_record_fn *next, void *arg)
{
	struct machine_options live = *options;
	struct symbolize_stage *s = calloc(1, sizeof(*s));

	live.live = true;
	if (s == NULL || (s->machine = machine_create(&live)) == NULL) {
		free(s);
		return NULL;
	}
	log_preamble_init(&s->preamble);
	s->next = next;
	s->arg = arg;
	s->emitter.next = pass_on;
	s->emitter.arg = s;
	return s;
}

void
symbolize_stage_free(struct symbolize_stage *s)
{
	if (s == NULL)
		return;
	symbol_emitter_free(&s->emitter);
	for (size_t i = 0; i < s->machine->nimages; i++)
		emit_state_free(s->machine->images[i]);
	machine_free(s->machine);
	record_list_free(&s->held);
	log_preamble_free(&s->preamble);
	data_spaces_free(&s->data);
	free(s);
}

/* Its JIT map can be found only while the process lives. NULL if it cannot. */
static struct image *
jit_image_with_map(struct symbolize_stage *s, struct process *p)
{
	return process_jit_source(s->machine, p) != NULL ? p->jit_image : NULL;
}

/* The first frame is where it was stopped; the rest are return addresses. */
static int
name_frames(
    struct symbolize_stage *s, int32_t pid, const uint64_t *chain, size_t depth)
{
	struct process *p = depth > 0 ? process_find(s->machine, pid) : NULL;
	const struct mapping *in = NULL;
	struct image *image = NULL;

	for (size_t i = 0; p != NULL && i < depth; i++) {
		const uint64_t pc = chain[i] - (i > 0);

		if (in == NULL || pc < in->start || pc >= in->end) {
			if ((in = process_mapping(p, pc)) == NULL)
				continue;
			image =
			    in->image ? in->image : jit_image_with_map(s, p);
			if (image != NULL)
				image->used_at = s->machine->now;
		}
		if (image != NULL &&
		    (in->image != NULL ?
			    symbol_emitter_add(
				&s->emitter, image, pc - in->bias) :
			    jit_emitter_add(&s->emitter, image, pc)) < 0)
			return -1;
	}
	return 0;
}

static int
name_address(struct symbolize_stage *s, int32_t pid, uint64_t pc)
{
	return name_frames(s, address_is_kernel(pc) ? -1 : pid, &pc, 1);
}

static int
add_sample(struct symbolize_stage *s, const struct pmc_record *record)
{
	struct pmc_record unwound = *record;
	const struct pmc_record_sample *sample = &unwound.u.sample;
	size_t kernel = 0;

	unwind_sample(s->machine, &unwound, s->chain);
	if (sample->kernel_depth != PMC_SAMPLE_KERNEL_UNKNOWN)
		kernel = min_u64(sample->kernel_depth, sample->depth);
	else
		while (
		    kernel < sample->depth && sample->chain[kernel] > INT64_MAX)
			kernel++;
	if (sample->depth > 0 &&
	    (name_frames(s, -1, sample->chain, kernel) < 0 ||
		name_frames(s, record->pid, sample->chain + kernel,
		    sample->depth - kernel) < 0))
		return -1;
	for (uint32_t i = 0; i < sample->nbranches; i++)
		if (name_address(s, record->pid, sample->branches[i].from) <
			0 ||
		    name_address(s, record->pid, sample->branches[i].to) < 0)
			return -1;
	return pass_on(s, &unwound);
}

/* Follows an anonymous mapping with that of the file whose code it holds. */
static int
add_remapped_text(struct symbolize_stage *s, struct process *p,
    const struct pmc_record *record)
{
	const uint64_t start = record->u.map.start;
	const uint64_t end = start + record->u.map.length;
	struct pmc_record text = *record;
	char path[PATH_MAX];

	if (p->born_wall_ns == 0 &&
	    remapped_text_find_earlier(p, start, end, &text.u.map, path) &&
	    machine_apply(s->machine, &text) < 0)
		return -1;
	for (const struct mapping *in = space_next(p->space, start);
	     in != NULL && in->start < end;
	     in = space_next(p->space, in->end)) {
		if (in->image == NULL || process_mapping(p, in->start) == NULL)
			continue;
		text = map_record_of(record->pid, in, record->time_ns);
		if (pass_on(s, &text) < 0)
			return -1;
	}
	return 0;
}

/* The file is opened now, as it may soon be deleted or rebuilt. */
static int
add_map(struct symbolize_stage *s, const struct pmc_record *record)
{
	const char *path = record->u.map.path != NULL ? record->u.map.path : "";
	struct pmc_record copy = *record;
	const struct mapping *mapping;
	struct process *p;

	copy.u.map.object = 0;
	if (machine_apply(s->machine, &copy) < 0)
		return -1;
	p = process_find(s->machine, record->pid);
	mapping = record->u.map.length > 0 ?
	    process_mapping(p, record->u.map.start) :
	    NULL;
	if (mapping != NULL &&
	    (mapping->image == NULL ||
		(map_is_anonymous(&record->u.map) &&
		    strcmp(mapping->image->path, path) != 0))) {
		(void)jit_image_with_map(s, p);
		return pass_on(s, &copy) < 0 ? -1 :
					       add_remapped_text(s, p, record);
	}
	if (mapping != NULL) {
		if (mapping->image->kind != IMAGE_KERNEL)
			(void)image_binary(mapping->image);
		map_record_complete(&copy.u.map, mapping);
	}
	return pass_on(s, &copy);
}

/* Readers name only what is mapped, and the kernel knows nothing of this range.
 */
static int
map_jvm_methods(struct symbolize_stage *s, const struct pmc_record *cause)
{
	const struct process *p = process_find(s->machine, cause->pid);
	struct pmc_record record = *cause;

	if (p == NULL || !process_runs(p, RUNTIME_JVM) ||
	    process_mapping(p, HOTSPOT_METHODS_START) != NULL)
		return 0;
	record.u.map = (struct pmc_record_map) { .start = HOTSPOT_METHODS_START,
		.length = HOTSPOT_METHODS_SIZE,
		.path = "//anon" };
	return add_map(s, &record);
}

static bool
ends_program(const struct pmc_record *r)
{
	return r->type == PMC_RECORD_EXEC ||
	    (r->type == PMC_RECORD_EXIT &&
		(r->u.task.flags & PMC_TASK_PROCESS));
}

static int
finish_jit_names(struct symbolize_stage *s, int32_t pid)
{
	const struct process *p = process_find(s->machine, pid);

	if (p == NULL || p->jit_image == NULL)
		return 0;
	if (jit_emitter_collect(&s->emitter, p->jit_image, true) < 0)
		return -1;
	/* Its forks may still be running what it generated. */
	if (p->jit_image->jit == NULL || p->jit_image->jit->users == 1)
		image_unload(p->jit_image);
	return 0;
}

int
symbolize_stage_add(void *stage, const struct pmc_record *record)
{
	struct symbolize_stage *const s = stage;

	s->emitter.now_ns = max_u64(s->emitter.now_ns, record->time_ns);
	if (send_held(s,
		record->type == PMC_RECORD_END ||
		    s->held.bytes > HELD_BYTES_MAX) < 0)
		return -1;
	if (record_has_stack(record->type))
		return add_sample(s, record);
	if (record->type == PMC_RECORD_MAP)
		return add_map(s, record) < 0 ? -1 : map_jvm_methods(s, record);
	if (ends_program(record))
		data_spaces_forget(&s->data, record->pid);
	if (data_spaces_apply(&s->data, record) < 0 ||
	    (ends_program(record) && finish_jit_names(s, record->pid) < 0) ||
	    log_preamble_apply(&s->preamble, record) < 0 ||
	    machine_apply(s->machine, record) < 0)
		return -1;
	return pass_on(s, record);
}

static int
send_late_names(struct symbolize_stage *s)
{
	const struct machine *m = s->machine;

	for (size_t i = 0; i < m->processes.count; i++) {
		const struct process *p = process_at(m, i);

		if (p->jit_image != NULL &&
		    jit_emitter_collect(
			&s->emitter, p->jit_image, p->ended != 0) < 0)
			return -1;
	}
	return 0;
}

/* Another thread is reading its symbols, or is about to. */
static bool
is_busy(const struct image *image)
{
	return image->kind != IMAGE_JIT && image->emit_state != NULL &&
	    image->emit_state->loading;
}

int
symbolize_stage_tick(struct symbolize_stage *s, uint64_t now_ns)
{
	static const struct evict_hooks hooks = { is_busy, emit_state_bytes,
		emit_state_free };

	if (send_held(s,
		s->held.count > 0 &&
		    monotonic_ns() - s->held_since_ns > HELD_NS_MAX) < 0 ||
	    send_late_names(s) < 0)
		return -1;
	if (machine_evict(s->machine, now_ns, &hooks) &&
	    s->machine->now % PRUNE_EVERY == 0)
		log_preamble_prune(&s->preamble);
	return 0;
}

int
symbolize_stage_flush(struct symbolize_stage *s)
{
	machine_warn_of_limits(s->machine);
	return send_held(s, true) < 0 ? -1 : send_late_names(s);
}

static int
replay_maps(struct symbolize_stage *s, const struct process *p)
{
	for (const struct mapping *mapping = space_next(p->space, 0);
	     mapping != NULL; mapping = space_next(p->space, mapping->end)) {
		struct pmc_record record;

		if (mapping->state != MAPPING_READY)
			continue;
		record = map_record_of(p->task.id, mapping, s->emitter.now_ns);
		if (pass_on(s, &record) < 0)
			return -1;
	}
	return 0;
}

int
symbolize_stage_restart(struct symbolize_stage *s)
{
	const struct machine *m = s->machine;

	if (send_held(s, true) < 0 ||
	    log_preamble_replay(&s->preamble, s->next, s->arg) < 0)
		return -1;
	/* These come first, since code may have been mapped over them. */
	if (data_spaces_replay(&s->data, s->emitter.now_ns, pass_on, s) < 0)
		return -1;
	for (size_t i = 0; i < m->processes.count; i++)
		if (process_at(m, i)->ended == 0 &&
		    replay_maps(s, process_at(m, i)) < 0)
			return -1;
	for (size_t i = 0; i < m->nimages; i++)
		emit_state_free(m->images[i]);
	return 0;
}
