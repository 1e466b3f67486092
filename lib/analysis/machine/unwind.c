#include "analysis/machine/unwind.h"

#include "analysis/cfi/call_site.h"
#include "analysis/machine/image_cfi.h"
#include "analysis/machine/jit_unwind.h"
#include "analysis/machine/unwinder.h"
#include "base/macros.h"
#include "base/record.h"

/* Whether the file's code shows that a frame's pc is no return address. */
static bool
is_false_return(const struct unwinder *w, const struct cfi_row *row,
    const struct mapping *in)
{
	const struct binary *b = in->image != NULL ? in->image->binary : NULL;
	const uint64_t pc = w->pc - in->bias;

	if (b == NULL)
		return false;
	/* A mapping of code is whole pages, which may run on to its data. */
	if (row->kind == ROW_NONE && !binary_is_code(b, pc - !w->exact))
		return true;
	return w->unchecked &&
	    (row->kind == ROW_CALL || row->kind == ROW_NONE) &&
	    !may_follow_call(b, pc);
}

static const struct cfi_row no_row = { .kind = ROW_NONE };

static inline const struct cfi_row *
find_row(struct image *image, uint64_t address, bool exact)
{
	const struct cfi_row *row = image->cfi != NULL ?
	    cfi_cached_row(image->cfi, address, exact) :
	    NULL;

	if (row == NULL)
		row = image_read_row(image, address, exact);
	return row != NULL ? row : &no_row;
}

/* Frames, innermost first. The user's begin at `first'. */
struct frame_list {
	uint64_t *pcs;
	uint32_t first, count;
};

/* Go code keeps the frame pointer even where it has no frame of its own. */
static bool
is_frameless_go(const struct unwinder *w, const struct cfi_row *row,
    const struct mapping *in)
{
	return w->arch->machine == EM_X86_64 && row->kind == ROW_CALL &&
	    row->count == 0 && row->cfa.offset == 8 && in->image != NULL &&
	    in->image->cfi != NULL && in->image->cfi->go.count > 0;
}

/* Past the last in the list, at `address', whose frame pointer is its caller's.
 */
static bool
step_and_add_skipped(struct unwinder *w, const struct mapping *in,
    uint64_t address, struct frame_list *list)
{
	const uint32_t depth = list->count - list->first;
	const uint64_t callee =
	    depth < 2 ? 0 : list->pcs[list->count - 2] - (depth > 2) - in->bias;
	uint64_t skipped;

	if (list->count == UNWIND_DEPTH_MAX || !unwinder_step_by_record(w))
		return false;
	skipped = cfi_skipped_caller(
	    in->image->cfi, address - in->bias, callee, w->pc - in->bias);
	if (skipped != 0)
		list->pcs[list->count++] = skipped + in->bias;
	return skipped != 0;
}

/*
 * Past a ROW_MAY_START. Such a function never returns, so its code does not
 * show its frame's size; but that is small, and the entry called it.
 */
static bool
step_to_entry(struct unwinder *w, const struct process *process)
{
	enum { WORDS_MAX = 8 };
	const uint64_t sp = w->regs.values[w->arch->sp];
	uint64_t pc;

	/* A return address lies 8 bytes off a multiple of 16. */
	for (uint64_t i = 1; !w->joined && i < WORDS_MAX &&
	     stack_read(&w->stack, sp + 8 * i, &pc);
	     i += 2) {
		const struct mapping *in = process_mapping(process, pc - 1);

		if (in == NULL || in->image == NULL ||
		    find_row(in->image, pc - 1 - in->bias, false)->kind !=
			ROW_OUTERMOST ||
		    !may_follow_call(in->image->binary, pc - in->bias))
			continue;
		w->pc = pc;
		return true;
	}
	return false;
}

/*
 * The C library's start-up code keeps no frame records, so the kernel's chain
 * ends in it. What is missing then is only more of that code.
 */
static bool
ends_in_libc_start(const struct unwinder *w, const struct mapping *in)
{
	struct cfi_source source;
	char root[PATH_MAX];

	return w->joined && in->image != NULL &&
	    image_cfi_source(in->image, &source, root) &&
	    cfi_is_libc_start(in->image->cfi, &source, w->pc - in->bias);
}

/*
 * Most coroutine libraries give a new stack a return address of 0. It counts if
 * a table led to it, over a frame that is aligned as a call's would be.
 */
static bool
returns_to_nothing(const struct unwinder *w, const struct cfi_row *row)
{
	return w->pc == 0 && w->arch->machine == EM_X86_64 && !w->unchecked &&
	    row->kind == ROW_CALL && w->regs.values[X86_SP] % 16 == 0 &&
	    w->regs.values[X86_SP] - w->stack.address > 8;
}

/*
 * Assembly code may push registers without telling its table, as some of
 * glibc's does. The return address is then a little higher, and is known by the
 * call before it, which must be to this very function.
 */
static bool
step_over_pushes(
    struct unwinder *w, const struct process *process, uint64_t leaf)
{
	enum { PUSHES_MAX = 8 };
	const struct mapping *in = process_mapping(process, leaf);
	const uint64_t word = stack_word(&w->stack);
	uint64_t *const sp = &w->regs.values[w->arch->sp];
	struct stack_copy stack = w->stack;
	struct extent function;
	uint64_t pc, target;

	if (w->arch->machine == EM_AARCH64 || w->unchecked || w->exact ||
	    *sp != stack.address + word || in == NULL || in->image == NULL ||
	    !image_cfi_extent(in->image, leaf - in->bias, &function))
		return false;
	for (uint64_t i = 0;
	     i < PUSHES_MAX && stack_read(&stack, *sp + i * word, &pc); i++) {
		if (!x86_follows_direct_call(
			in->image->binary, pc - in->bias, &target) ||
		    target != function.start)
			continue;
		*sp += (i + 1) * word;
		w->regs.known = 1u << w->arch->sp;
		w->pc = pc;
		return true;
	}
	return false;
}

/* NULL if the frame's caller is in doubt. */
static const struct cfi_row *
generated_row(const struct unwinder *w, struct process *process,
    const struct mapping *in, uint64_t *address)
{
	const bool has_fp = !w->joined && (w->regs.known >> w->arch->fp & 1);

	return jit_find_row(
	    &(struct jit_frame) { w->machine, process, in, w->time_ns, w->pc,
		w->regs.values[w->arch->sp],
		has_fp ? w->regs.values[w->arch->fp] : 0, w->exact, &w->stack },
	    address);
}

/* Appends the user's frames. Returns whether they reach the thread's entry. */
static bool
walk_stack(struct unwinder *w, struct process *process, struct frame_list *list)
{
	const struct mapping *in = NULL;

	while (list->count < UNWIND_DEPTH_MAX) {
		const uint64_t address = w->pc - !w->exact;
		const bool is_caller = list->count > list->first;
		const struct cfi_row *row = &no_row;

		if (in == NULL || address < in->start || address >= in->end)
			in = process_mapping(process, address);
		/* What is not in code is no return address. */
		if (in == NULL && is_caller) {
			if (list->count - list->first == 1 &&
			    step_over_pushes(
				w, process, list->pcs[list->first]))
				continue;
			return false;
		}
		if (in != NULL && in->image != NULL) {
			row = find_row(in->image, address - in->bias, w->exact);
			if (row->kind != ROW_NONE)
				w->operations = in->image->cfi->operations;
		}
		if (is_caller && (row->kind == ROW_NONE || w->unchecked) &&
		    is_false_return(w, row, in))
			return false;
		/* Readers look one byte before every frame but the first. */
		list->pcs[list->count++] = w->pc +
		    (is_caller &&
			(w->exact || row->kind == ROW_SIGNAL ||
			    row->never_called));
		if (row->kind == ROW_NONE && in != NULL &&
		    jit_unwinds(process, in, w->exact) &&
		    (row = generated_row(
			 w, process, in, &list->pcs[list->count - 1])) == NULL)
			return false;
		switch (row->kind) {
		case ROW_OUTERMOST:
			return true;
		case ROW_NO_CALLER:
			return false;
		case ROW_SKIPS_CALLER:
			if (!step_and_add_skipped(w, in, address, list))
				return false;
			break;
		case ROW_MAY_START:
			if (ends_in_libc_start(w, in))
				return true;
			if (!step_to_entry(w, process) &&
			    !unwinder_step(w, &no_row, process, in))
				return false;
			break;
		default:
			if (unwinder_step(w, row, process, in)) {
				if (returns_to_nothing(w, row))
					return true;
			} else if (ends_in_libc_start(w, in)) {
				return true;
			} else if (!is_frameless_go(w, row, in) ||
			    !step_and_add_skipped(w, in, address, list)) {
				return false;
			}
		}
	}
	return false;
}

/* Whether the copy would have held what was missed, had it not stopped early.
 */
static bool
copy_stopped_early(const struct unwinder *w, const struct pmc_record_sample *s)
{
	const uint64_t at = w->stack.missed - w->stack.address;

	return at >= s->stack_size && at < s->stack_limit;
}

static bool
ran_off_the_copy(const struct unwinder *w, const struct pmc_record_sample *s)
{
	return s->stack_size > 0 && s->stack_size >= s->stack_limit &&
	    w->stack.missed - w->stack.address < STACK_BYTES_MAX;
}

void
unwind_sample(struct machine *m, struct pmc_record *record,
    uint64_t chain[UNWIND_DEPTH_MAX])
{
	struct pmc_record_sample *s = &record->u.sample;
	const uint32_t given = (uint32_t)min_u64(s->depth, UNWIND_DEPTH_MAX);
	uint32_t depth = (uint32_t)min_u64(given, UNWIND_DEPTH_MAX - 1);
	const uint32_t at_max_stack = s->flags & PMC_SAMPLE_MAX_STACK;
	struct unwinder w;

	if (!record_has_stack(record->type) || s->regs == NULL)
		return;
	if (s->kernel_depth != PMC_SAMPLE_KERNEL_UNKNOWN)
		depth = (uint32_t)min_u64(depth, s->kernel_depth);
	else if (s->flags & PMC_SAMPLE_USER)
		depth = 0;
	s->flags &=
	    ~(PMC_SAMPLE_TRUNCATED | PMC_SAMPLE_OVERFLOW | PMC_SAMPLE_WHOLE);
	if (unwinder_begin(&w, m, record)) {
		/* With skid, a precise sample's address is not the register's.
		 */
		const uint64_t sampled =
		    depth == 0 && given > 0 ? s->chain[0] : 0;
		struct frame_list list = { chain, depth, depth };

		s->flags &= ~PMC_SAMPLE_MAX_STACK;
		if (depth > 0)
			memmove(chain, s->chain, depth * sizeof(*chain));
		s->kernel_depth = depth;
		if (walk_stack(&w, process_find(m, record->pid), &list))
			s->flags |= PMC_SAMPLE_WHOLE;
		else if (w.joined && w.kernel.count == 0 && at_max_stack)
			s->flags |= PMC_SAMPLE_TRUNCATED | at_max_stack;
		else if (list.count == UNWIND_DEPTH_MAX ||
		    ran_off_the_copy(&w, s))
			s->flags |= PMC_SAMPLE_TRUNCATED | PMC_SAMPLE_OVERFLOW;
		else
			s->flags |= PMC_SAMPLE_TRUNCATED;
		if (m->context.options.live && !(s->flags & PMC_SAMPLE_WHOLE) &&
		    copy_stopped_early(&w, s))
			untouched_stack_read(&m->untouched, record->pid,
			    w.stack.address + s->stack_size, w.stack.missed);
		if (sampled != 0 && (s->flags & PMC_SAMPLE_USER) &&
		    chain[0] - HOTSPOT_METHODS_START >= HOTSPOT_METHODS_SIZE)
			chain[0] = sampled;
		s->chain = chain;
		s->depth = list.count;
	} else {
		s->flags |= PMC_SAMPLE_TRUNCATED;
	}
	s->regs = NULL;
	s->stack = NULL;
	s->regs_mask = 0;
	s->stack_size = s->stack_limit = 0;
}
