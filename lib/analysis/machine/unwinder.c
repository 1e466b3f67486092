#include "analysis/machine/unwinder.h"

#include <dwarf.h>

enum { PC = REGISTERS, IGNORED };

static const struct unwind_arch x86_64 = { EM_X86_64, X86_SP, X86_FP, X86_PC,
	0xf0c8, UINT64_MAX, 24,
	{ 0, 3, 2, 1, 4, 5, 6, 7, PC, IGNORED, IGNORED, IGNORED, IGNORED,
	    IGNORED, IGNORED, IGNORED, 8, 9, 10, 11, 12, 13, 14, 15 } };

static const struct unwind_arch x86_32 = { EM_386, I386_SP, I386_FP, I386_PC,
	0xf8, UINT32_MAX, 9, { 0, 3, 1, 2, 6, 7, 5, 4, PC } };

static const struct unwind_arch arm64 = { EM_AARCH64, ARM64_SP, ARM64_FP,
	IGNORED, 0xbff80000, (UINT64_C(1) << 48) - 1, 33,
	{ 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19,
	    20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, PC } };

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

/* False if the program counter or the stack pointer is missing. */
static bool
take_registers(struct unwinder *w, const struct pmc_record_sample *s)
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

bool
unwinder_begin(
    struct unwinder *w, struct machine *m, const struct pmc_record *record)
{
	const struct pmc_record_sample *s = &record->u.sample;

	w->machine = m;
	w->time_ns = record->time_ns;
	if ((w->arch = arch_of(m, s)) == NULL || !take_registers(w, s))
		return false;
	take_kernel_chain(w, s);
	return true;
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
	const struct register_rule *fp = saved_frame_pointer(w, row);
	uint64_t cfa;

	if (row->kind != ROW_CALL || fp == NULL)
		return false;
	if (fp->base == FROM_EXPRESSION)
		return is_saved_at_itself(w, fp);
	return row->pc.base == FROM_CFA && row->pc.load &&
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

bool
unwinder_step(struct unwinder *w, const struct cfi_row *row,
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
	    (points_at_frame_record(w, row) && step_by_kernel_chain(w));
}

bool
unwinder_step_by_record(struct unwinder *w)
{
	return (!w->joined && step_by_frame_pointer(w)) ||
	    step_by_kernel_chain(w);
}
