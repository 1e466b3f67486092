#include "analysis/machine/unwind.h"

#include <dwarf.h>

#include "analysis/cfi/call_site.h"
#include "analysis/machine/image_cfi.h"
#include "analysis/machine/jit_unwind.h"
#include "analysis/machine/kernel_chain.h"
#include "analysis/machine/process.h"
#include "base/macros.h"
#include "base/record.h"

/* A read this far past the copy is taken for garbage, not for a deep stack. */
#define STACK_BYTES_MAX (UINT64_C(8) << 20)

enum { PC = REGISTERS, IGNORED };

struct unwind_arch {
	unsigned sp, fp, pc;
	uint32_t preserved;    /* across a call */
	uint64_t address_mask; /* drops a pointer's signature */
	/* From the numbers of <asm/perf_regs.h> to DWARF's. */
	unsigned nsampled;
	uint8_t sampled[REGISTERS + 1];
};

static const struct unwind_arch x86_64 = { X86_SP, X86_FP, X86_PC, 0xf0c8,
	UINT64_MAX, 24,
	{ 0, 3, 2, 1, 4, 5, 6, 7, PC, IGNORED, IGNORED, IGNORED, IGNORED,
	    IGNORED, IGNORED, IGNORED, 8, 9, 10, 11, 12, 13, 14, 15 } };

static const struct unwind_arch x86_32 = { I386_SP, I386_FP, I386_PC, 0xf8,
	UINT32_MAX, 9, { 0, 3, 1, 2, 6, 7, 5, 4, PC } };

static const struct unwind_arch arm64 = { ARM64_SP, ARM64_FP, IGNORED,
	0xbff80000, (UINT64_C(1) << 48) - 1, 33,
	{ 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19,
	    20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, PC } };

struct unwinder {
	struct machine *machine;
	uint64_t time_ns; /* of the sample */
	const struct unwind_arch *arch;
	struct registers regs;
	struct stack_copy stack;
	uint64_t pc;
	bool exact;      /* pc is where it was stopped, not a return address */
	bool sp_guessed; /* it is only a lower bound */
	bool unchecked;  /* no table vouches that pc is a return address */
	const struct operation *operations; /* of the current row */

	struct kernel_chain kernel;
	bool joined; /* it follows `kernel', and knows no registers */
};

/* False if the program counter or the stack pointer is missing. */
static bool
begin(struct unwinder *w, const struct pmc_record_sample *s)
{
	const uint64_t *value = s->regs;
	const bool narrow = w->arch == &x86_32;
	bool have_pc = false;

	w->regs.known = 0;
	for (uint64_t left = s->regs_mask; left != 0;
	     left &= left - 1, value++) {
		const unsigned bit = (unsigned)__builtin_ctzll(left);
		const unsigned number =
		    bit < w->arch->nsampled ? w->arch->sampled[bit] : IGNORED;

		if (number < REGISTERS) {
			w->regs.values[number] =
			    narrow ? (uint32_t)*value : *value;
			w->regs.known |= 1u << number;
		} else if (number == PC) {
			w->pc = narrow ? (uint32_t)*value : *value;
			have_pc = true;
		}
	}
	if (!have_pc || !(w->regs.known >> w->arch->sp & 1))
		return false;
	w->stack = (struct stack_copy) { .bytes = s->stack,
		.address = w->regs.values[w->arch->sp],
		.size = s->stack != NULL ? s->stack_size : 0,
		.narrow = narrow };
	w->exact = true;
	w->sp_guessed = w->unchecked = w->joined = false;
	return true;
}

/* The user's part of the chain begins with the address, which is dropped. */
static void
take_kernel_chain(struct unwinder *w, const struct pmc_record_sample *s)
{
	const bool usable =
	    s->kernel_depth < s->depth && (w->regs.known >> w->arch->fp & 1);

	w->kernel = (struct kernel_chain) { 0 };
	if (usable)
		w->kernel = (struct kernel_chain) { s->chain + s->kernel_depth +
			    1,
			s->depth - s->kernel_depth - 1,
			w->regs.values[w->arch->fp], w->arch->address_mask };
}

static bool
evaluate(struct unwinder *w, struct register_rule rule, uint64_t cfa,
    uint64_t *value)
{
	/* A PLT's row asks which of a stub's instructions is next. */
	if (w->arch->pc < REGISTERS) {
		w->regs.values[w->arch->pc] = w->pc;
		w->regs.known |= 1u << w->arch->pc;
	}
	return expression_evaluate(w->operations + rule.offset, rule.source,
	    &(struct evaluation) { &w->regs, &w->stack, cfa }, value);
}

static inline bool
apply_rule(struct unwinder *w, struct register_rule rule, uint64_t cfa,
    uint64_t *value)
{
	if (rule.base == FROM_CFA)
		*value = cfa + (uint64_t)rule.offset;
	else if (rule.base == FROM_REGISTER) {
		if (!(w->regs.known >> rule.source & 1))
			return false;
		*value = w->regs.values[rule.source] + (uint64_t)rule.offset;
	} else if (!evaluate(w, rule, cfa, value))
		return false;
	return !rule.load || stack_read(&w->stack, *value, value);
}

/*
 * An epilogue's CFI goes on naming the slots that it has popped. They are below
 * the copy, and the registers hold their values again.
 */
static inline void
restore_from_cfa(struct unwinder *w, const struct cfi_row *row, uint64_t cfa)
{
	uint32_t known = w->regs.known & w->arch->preserved;

	for (const struct register_rule *r = row->saved;
	     r < row->saved + row->count; r++) {
		const uint64_t slot = cfa + (uint64_t)r->offset;

		if (stack_read(&w->stack, slot, &w->regs.values[r->target]))
			known |= 1u << r->target;
		else if (slot >= w->stack.address)
			known &= ~(1u << r->target);
	}
	w->regs.values[w->arch->sp] = cfa;
	w->regs.known = known | 1u << w->arch->sp;
}

static void
restore(struct unwinder *w, const struct cfi_row *row, uint64_t cfa)
{
	struct registers next = w->regs;

	next.known &= w->arch->preserved;
	next.values[w->arch->sp] = cfa;
	for (const struct register_rule *r = row->saved;
	     r < row->saved + row->count; r++) {
		uint64_t value;

		w->stack.missed = UINT64_MAX;
		if (apply_rule(w, *r, cfa, &value)) {
			next.values[r->target] = value;
			next.known |= 1u << r->target;
		} else if (w->stack.missed >= w->stack.address) {
			next.known &= ~(1u << r->target);
		}
	}
	next.known |= 1u << w->arch->sp;
	w->regs = next;
}

/*
 * On arm64 a frame record may lie anywhere in its frame, so following one loses
 * the stack pointer. The next row tells where its own record lies.
 */
static bool
find_cfa(struct unwinder *w, const struct cfi_row *row, uint64_t *cfa)
{
	if (!w->sp_guessed || row->cfa.base != FROM_REGISTER ||
	    row->cfa.source != w->arch->sp)
		return apply_rule(w, row->cfa, 0, cfa);
	for (const struct register_rule *r = row->saved;
	     r < row->saved + row->count; r++)
		if (r->target == w->arch->fp && r->base == FROM_CFA) {
			*cfa = w->regs.values[r->target] - (uint64_t)r->offset;
			return true;
		}
	return false;
}

static inline bool
step_by_row(struct unwinder *w, const struct cfi_row *row)
{
	const uint64_t sp = w->regs.values[w->arch->sp];
	uint64_t cfa, pc;

	if (!find_cfa(w, row, &cfa) || !apply_rule(w, row->pc, cfa, &pc))
		return false;
	/* Only a function that calls nothing can do without a frame. */
	if (row->kind == ROW_CALL && !w->exact && cfa <= sp)
		return false;
	if (row->simple)
		restore_from_cfa(w, row, cfa);
	else
		restore(w, row, cfa);
	w->pc = pc & w->arch->address_mask;
	w->exact = row->kind == ROW_SIGNAL;
	w->unchecked = row->inferred && !w->exact;
	w->sp_guessed = false;
	return true;
}

static bool
step_by_frame_pointer(struct unwinder *w)
{
	const unsigned sp = w->arch->sp, fp = w->arch->fp;
	const uint64_t word = stack_word(&w->stack);
	uint64_t record, pc;

	if (!(w->regs.known >> fp & 1))
		return false;
	record = w->regs.values[fp];
	if (record < w->regs.values[sp] || record % word != 0 ||
	    !stack_read(&w->stack, record + word, &pc) || pc == 0 ||
	    !stack_read(&w->stack, record, &w->regs.values[fp]))
		return false;
	w->regs.values[sp] = record + 2 * word;
	w->regs.known = 1u << sp | 1u << fp;
	w->pc = pc & w->arch->address_mask;
	w->exact = false;
	w->unchecked = true;
	w->sp_guessed = w->arch == &arm64;
	return true;
}

/*
 * On arm64 a function that calls nothing keeps no frame record, as in the vDSO.
 * The link register tells so if it leads out of the function's mapping, and is
 * not what the nearest record holds.
 */
static bool
step_by_link(
    struct unwinder *w, const struct process *process, const struct mapping *in)
{
	const uint32_t needed = 1u << ARM64_FP | 1u << ARM64_LR;
	const struct mapping *caller;
	uint64_t link, saved;

	if (w->arch != &arm64 || !w->exact ||
	    (w->regs.known & needed) != needed)
		return false;
	link = w->regs.values[ARM64_LR] & arm64.address_mask;
	caller = process_mapping(process, link - 1);
	if (in == NULL || caller == NULL || caller == in ||
	    (stack_read(&w->stack, w->regs.values[ARM64_FP] + 8, &saved) &&
		(saved & arm64.address_mask) == link))
		return false;
	w->regs.known = 1u << ARM64_SP | 1u << ARM64_FP;
	w->pc = link;
	w->exact = false;
	w->sp_guessed = true;
	return true;
}

/* The rule by which a row restores the frame pointer from memory, or NULL. */
static const struct register_rule *
saved_frame_pointer(const struct unwinder *w, const struct cfi_row *row)
{
	for (const struct register_rule *r = row->saved;
	     r < row->saved + row->count; r++)
		if (r->target == w->arch->fp && r->load)
			return r;
	return NULL;
}

/* gcc's rule in a function that realigns its stack: saved where it points. */
static bool
is_saved_at_itself(const struct unwinder *w, const struct register_rule *fp)
{
	const struct operation *last =
	    w->operations + fp->offset + fp->source - 1;

	return fp->source <= 2 && last->code == DW_OP_breg0 + w->arch->fp &&
	    last->operand == 0;
}

/* Whether the row alone shows that the frame pointer leads to the caller. */
static bool
keeps_frame_record(const struct unwinder *w, const struct cfi_row *row)
{
	const struct register_rule *fp = saved_frame_pointer(w, row);

	if (row->kind != ROW_CALL || fp == NULL)
		return false;
	if (fp->base == FROM_EXPRESSION)
		return is_saved_at_itself(w, fp);
	if (fp->base != FROM_CFA || row->pc.base != FROM_CFA || !row->pc.load ||
	    row->pc.offset - (int64_t)fp->offset !=
		(int64_t)stack_word(&w->stack))
		return false;
	/* On arm64 the CFA stays with the stack pointer. */
	return row->has_record || (w->arch == &arm64 && !w->exact) ||
	    (row->cfa.base == FROM_REGISTER && row->cfa.source == w->arch->fp &&
		!row->cfa.load && (int64_t)row->cfa.offset + fp->offset == 0);
}

/* The same, from the registers: it points just below the return address. */
static bool
points_at_frame_record(struct unwinder *w, const struct cfi_row *row)
{
	uint64_t cfa;

	return row->kind == ROW_CALL && saved_frame_pointer(w, row) != NULL &&
	    row->pc.base == FROM_CFA && row->pc.load &&
	    find_cfa(w, row, &cfa) &&
	    cfa + (uint64_t)row->pc.offset ==
	    w->regs.values[w->arch->fp] + stack_word(&w->stack);
}

static bool
step_by_kernel_chain(struct unwinder *w)
{
	if (!w->joined &&
	    (!(w->regs.known >> w->arch->fp & 1) ||
		!kernel_chain_seek(
		    &w->kernel, w->stack, w->regs.values[w->arch->fp])))
		return false;
	w->joined = true;
	if (w->kernel.count == 0)
		return false;
	w->pc = *w->kernel.returns++ & w->arch->address_mask;
	w->kernel.count--;
	w->exact = false;
	w->unchecked = true;
	return true;
}

/*
 * Code without tables may use the frame pointer for anything, so it is followed
 * out of the copy only up the same stack.
 */
static bool
points_up_the_stack(const struct unwinder *w)
{
	return w->regs.values[w->arch->fp] - w->regs.values[w->arch->sp] <
	    STACK_BYTES_MAX;
}

/*
 * Moves to the caller, by the copy as far as that goes, and then by the
 * kernel's chain for as long as each frame is known to keep a frame record.
 */
static inline bool
step(struct unwinder *w, const struct cfi_row *row,
    const struct process *process, const struct mapping *in)
{
	if (w->joined)
		return (row->kind == ROW_NONE || keeps_frame_record(w, row)) &&
		    step_by_kernel_chain(w);
	w->stack.missed = 0;
	if (row->kind == ROW_NONE)
		return step_by_link(w, process, in) ||
		    step_by_frame_pointer(w) ||
		    (points_up_the_stack(w) && step_by_kernel_chain(w));
	return step_by_row(w, row) ||
	    ((keeps_frame_record(w, row) || points_at_frame_record(w, row)) &&
		step_by_kernel_chain(w));
}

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

/* Past a ROW_SKIPS_CALLER at `address', the last in the list. */
static bool
step_and_add_skipped(struct unwinder *w, const struct mapping *in,
    uint64_t address, struct frame_list *list)
{
	const uint32_t depth = list->count - list->first;
	const uint64_t callee =
	    depth < 2 ? 0 : list->pcs[list->count - 2] - (depth > 2) - in->bias;
	uint64_t skipped;

	if (list->count == UNWIND_DEPTH_MAX ||
	    ((w->joined || !step_by_frame_pointer(w)) &&
		!step_by_kernel_chain(w)))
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
	return w->pc == 0 && w->arch == &x86_64 && !w->unchecked &&
	    row->kind == ROW_CALL && w->regs.values[X86_SP] % 16 == 0 &&
	    w->regs.values[X86_SP] - w->stack.address > 8;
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
		if (in == NULL && is_caller)
			return false;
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
			    !step(w, &no_row, process, in))
				return false;
			break;
		default:
			if (!step(w, row, process, in))
				return ends_in_libc_start(w, in);
			if (returns_to_nothing(w, row))
				return true;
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

static const struct unwind_arch *
arch_of(const struct machine *m, const struct pmc_record_sample *s)
{
	if (m->architecture == EM_386)
		return &x86_32;
	if (m->architecture == EM_X86_64)
		return s->flags & PMC_SAMPLE_ABI32 ? &x86_32 : &x86_64;
	return m->architecture == EM_AARCH64 && !(s->flags & PMC_SAMPLE_ABI32) ?
	    &arm64 :
	    NULL;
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
	w.arch = arch_of(m, s);
	s->flags &=
	    ~(PMC_SAMPLE_TRUNCATED | PMC_SAMPLE_OVERFLOW | PMC_SAMPLE_WHOLE);
	if (w.arch != NULL && begin(&w, s)) {
		/* With skid, a precise sample's address is not the register's.
		 */
		const uint64_t sampled =
		    depth == 0 && given > 0 ? s->chain[0] : 0;
		struct frame_list list = { chain, depth, depth };

		s->flags &= ~PMC_SAMPLE_MAX_STACK;
		w.machine = m;
		w.time_ns = record->time_ns;
		take_kernel_chain(&w, s);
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
