#include "analysis/record/symbolize_stage.h"

#include "analysis/machine/evict.h"
#include "analysis/machine/unwind.h"
#include "analysis/record/log_preamble.h"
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
	uint64_t chain[UNWIND_DEPTH_MAX];
};

static int
pass_on(void *stage, const struct pmc_record *record)
{
	struct symbolize_stage *const n = stage;

	if (n->held.count == 0 && n->emitter.nloads == 0)
		return n->next(n->arg, record);
	if (n->held.count == 0)
		n->held_since_ns = monotonic_ns();
	return record_list_add(&n->held, record);
}

static int
send_held(struct symbolize_stage *n, bool wait)
{
	if (n->emitter.nloads > 0 &&
	    symbol_emitter_collect(&n->emitter, wait) < 0)
		return -1;
	if (n->emitter.nloads > 0 || n->held.count == 0)
		return 0;
	return record_list_send(&n->held, n->next, n->arg);
}

struct symbolize_stage *
symbolize_stage_create(
    const struct machine_options *options, pmc_record_fn *next, void *arg)
{
	struct machine_options live = *options;
	struct symbolize_stage *n = calloc(1, sizeof(*n));

	live.live = true;
	if (n == NULL || (n->machine = machine_create(&live)) == NULL) {
		free(n);
		return NULL;
	}
	log_preamble_init(&n->preamble);
	n->next = next;
	n->arg = arg;
	n->emitter.next = pass_on;
	n->emitter.arg = n;
	return n;
}

void
symbolize_stage_free(struct symbolize_stage *n)
{
	if (n == NULL)
		return;
	symbol_emitter_free(&n->emitter);
	for (size_t i = 0; i < n->machine->nimages; i++)
		emit_state_free(n->machine->images[i]);
	machine_free(n->machine);
	record_list_free(&n->held);
	log_preamble_free(&n->preamble);
	free(n);
}

/* Its JIT map can be found only while the process lives. NULL if it cannot. */
static struct image *
jit_image_with_map(struct symbolize_stage *n, struct process *p)
{
	struct image *image = process_jit_image(n->machine, p);

	if (image != NULL && image->perf_map == NULL)
		image->perf_map = perf_map_create(
		    &(struct perf_map_origin) { .pid = p->task.id,
			.live = true,
			.born_wall_ns = p->born_wall_ns });
	return image != NULL && image->perf_map != NULL ? image : NULL;
}

/* The first frame is where it was stopped; the rest are return addresses. */
static int
name_frames(
    struct symbolize_stage *n, int32_t pid, const uint64_t *chain, size_t depth)
{
	struct process *p = depth > 0 ? process_find(n->machine, pid) : NULL;
	const struct mapping *in = NULL;
	struct image *image = NULL;

	for (size_t i = 0; p != NULL && i < depth; i++) {
		const uint64_t pc = chain[i] - (i > 0);

		if (in == NULL || pc < in->start || pc >= in->end) {
			if ((in = process_mapping(p, pc)) == NULL)
				continue;
			image =
			    in->image ? in->image : jit_image_with_map(n, p);
			if (image != NULL)
				image->used_at = n->machine->now;
		}
		if (image != NULL &&
		    (in->image != NULL ?
			    symbol_emitter_add(
				&n->emitter, image, pc - in->bias) :
			    symbol_emitter_add_jit(&n->emitter, image, pc)) < 0)
			return -1;
	}
	return 0;
}

static int
add_sample(struct symbolize_stage *n, const struct pmc_record *record)
{
	struct pmc_record unwound = *record;
	const struct pmc_record_sample *s = &unwound.u.sample;
	size_t kernel = 0;

	unwind_sample(n->machine, &unwound, n->chain);
	if (s->kernel_depth != PMC_SAMPLE_KERNEL_UNKNOWN)
		kernel = min_u64(s->kernel_depth, s->depth);
	else
		while (kernel < s->depth && s->chain[kernel] > INT64_MAX)
			kernel++;
	if (s->depth > 0 &&
	    (name_frames(n, -1, s->chain, kernel) < 0 ||
		name_frames(
		    n, record->pid, s->chain + kernel, s->depth - kernel) < 0))
		return -1;
	return pass_on(n, &unwound);
}

static void
complete_map(struct pmc_record_map *map, const struct mapping *mapping)
{
	const struct image *image = mapping->image;

	map->build_id_size = image->from.build_id.size;
	memcpy(
	    map->build_id, image->from.build_id.bytes, sizeof(map->build_id));
	map->object = image_object_number(image);
	if (image->binary != NULL || image->kind == IMAGE_KERNEL) {
		map->flags |= PMC_MAP_BIAS;
		map->bias = mapping->bias;
	}
}

/* The file is opened now, as it may soon be deleted or rebuilt. */
static int
add_map(struct symbolize_stage *n, const struct pmc_record *record)
{
	struct pmc_record copy = *record;
	const struct mapping *mapping;
	struct process *p;

	copy.u.map.object = 0;
	if (machine_apply(n->machine, &copy) < 0)
		return -1;
	p = process_find(n->machine, record->pid);
	mapping = record->u.map.length > 0 ?
	    process_mapping(p, record->u.map.start) :
	    NULL;
	if (mapping != NULL && mapping->image == NULL) {
		(void)jit_image_with_map(n, p);
	} else if (mapping != NULL) {
		if (mapping->image->kind != IMAGE_KERNEL)
			(void)image_binary(mapping->image);
		complete_map(&copy.u.map, mapping);
	}
	return pass_on(n, &copy);
}

static bool
ends_program(const struct pmc_record *r)
{
	return r->type == PMC_RECORD_EXEC ||
	    (r->type == PMC_RECORD_EXIT &&
		(r->u.task.flags & PMC_TASK_PROCESS));
}

static int
finish_jit_names(struct symbolize_stage *n, int32_t pid)
{
	const struct process *p = process_find(n->machine, pid);

	if (p == NULL || p->jit_image == NULL)
		return 0;
	if (symbol_emitter_collect_jit(&n->emitter, p->jit_image, true) < 0)
		return -1;
	image_unload(p->jit_image);
	return 0;
}

int
symbolize_stage_add(void *stage, const struct pmc_record *record)
{
	struct symbolize_stage *const n = stage;

	n->emitter.now_ns = max_u64(n->emitter.now_ns, record->time_ns);
	if (send_held(n,
		record->type == PMC_RECORD_END ||
		    n->held.bytes > HELD_BYTES_MAX) < 0)
		return -1;
	if (record->type == PMC_RECORD_SAMPLE)
		return add_sample(n, record);
	if (record->type == PMC_RECORD_MAP)
		return add_map(n, record);
	if ((ends_program(record) && finish_jit_names(n, record->pid) < 0) ||
	    log_preamble_apply(&n->preamble, record) < 0 ||
	    machine_apply(n->machine, record) < 0)
		return -1;
	return pass_on(n, record);
}

static int
send_late_names(struct symbolize_stage *n)
{
	const struct machine *m = n->machine;

	for (size_t i = 0; i < m->processes.count; i++) {
		const struct process *p = process_at(m, i);

		if (p->jit_image != NULL &&
		    symbol_emitter_collect_jit(
			&n->emitter, p->jit_image, p->ended != 0) < 0)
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
symbolize_stage_tick(struct symbolize_stage *n, uint64_t now_ns)
{
	static const struct evict_hooks hooks = { is_busy, emit_state_bytes,
		emit_state_free };

	if (send_held(n,
		n->held.count > 0 &&
		    monotonic_ns() - n->held_since_ns > HELD_NS_MAX) < 0 ||
	    send_late_names(n) < 0)
		return -1;
	if (machine_evict(n->machine, now_ns, &hooks) &&
	    n->machine->now % PRUNE_EVERY == 0)
		log_preamble_prune(&n->preamble);
	return 0;
}

int
symbolize_stage_flush(struct symbolize_stage *n)
{
	machine_warn_of_limits(n->machine);
	return send_held(n, true) < 0 ? -1 : send_late_names(n);
}

static int
replay_maps(struct symbolize_stage *n, const struct process *p)
{
	for (const struct mapping *mapping = space_next(p->space, 0);
	     mapping != NULL; mapping = space_next(p->space, mapping->end)) {
		const struct image *image = mapping->image;
		struct pmc_record record =
		    record_blank(PMC_RECORD_MAP, n->emitter.now_ns);

		if (mapping->state != MAPPING_READY)
			continue;
		record.pid = record.tid = p->task.id;
		record.u.map =
		    (struct pmc_record_map) { .start = mapping->start,
			    .length = mapping->end - mapping->start,
			    .offset = mapping->offset,
			    .path = image != NULL ? image->path : "//anon" };
		if (image != NULL) {
			record.u.map.device = image->from.device;
			record.u.map.inode = image->from.inode;
			complete_map(&record.u.map, mapping);
		}
		if (pass_on(n, &record) < 0)
			return -1;
	}
	return 0;
}

int
symbolize_stage_restart(struct symbolize_stage *n)
{
	const struct machine *m = n->machine;

	if (send_held(n, true) < 0 ||
	    log_preamble_replay(&n->preamble, n->next, n->arg) < 0)
		return -1;
	for (size_t i = 0; i < m->processes.count; i++)
		if (process_at(m, i)->ended == 0 &&
		    replay_maps(n, process_at(m, i)) < 0)
			return -1;
	for (size_t i = 0; i < m->nimages; i++)
		emit_state_free(m->images[i]);
	return 0;
}
