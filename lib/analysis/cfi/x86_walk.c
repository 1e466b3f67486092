#include "analysis/cfi/x86_walk.h"

#include "analysis/cfi/x86_decode.h"
#include "base/table.h"

enum { STEPS_MAX = 4096, PATHS_MAX = 256, OFFSET_MAX = 1 << 24, WORD = 8 };

/* An address on the stack, from rsp or rbp as they were at the first step. */
struct slot {
	uint8_t from; /* X86_SP or X86_FP; or 0 for none */
	int64_t offset;
};

struct path {
	uint64_t pc;
	struct slot sp;
	int64_t added; /* how much of the stack's top this path has put there */
	struct slot fp_target; /* what this path has pointed rbp to */
	struct slot fp_stored; /* where it has stored rbp */
	struct slot fp_loaded; /* where the caller's rbp was before it began */
	struct slot call_sp;   /* where rsp was at its latest call */
	bool released;         /* its latest change of rsp took something off */
	bool after_sum;        /* the last instruction added two registers */
};

enum outcome {
	GO_ON,
	DEAD_END,
	PUT_OFF, /* the path goes on once the others have ended */
	LIKELY,  /* the row holds, unless another path is sure of its own */
	SURE
};

struct walk {
	const struct x86_code *code;
	struct path waiting[PATHS_MAX];
	size_t nwaiting;
	struct table targets; /* of the jumps that have been taken */
	uint8_t window[256];
	uint64_t window_start, window_size;
};

static bool
fetch(struct walk *w, uint64_t pc, struct x86_instruction *i)
{
	const uint64_t at = pc - w->window_start;

	if (at < w->window_size &&
	    x86_decode(cursor_over(w->window + at, w->window_size - at), i))
		return true;
	w->window_start = pc;
	w->window_size =
	    w->code->read(w->code->arg, pc, w->window, sizeof(w->window));
	return x86_decode(cursor_over(w->window, w->window_size), i);
}

static struct slot
moved(struct slot slot, int64_t by)
{
	return (struct slot) { slot.from, slot.offset + by };
}

static bool
same(struct slot a, struct slot b)
{
	return a.from == b.from && a.offset == b.offset;
}

static enum outcome
set_row(struct cfi_row *row, struct slot cfa, struct slot fp, enum outcome how)
{
	*row = (struct cfi_row) { .kind = ROW_NONE };
	if (cfa.from == X86_FP && cfa.offset == 2 * (int64_t)WORD)
		return how;
	if (cfa.offset < WORD || cfa.offset > OFFSET_MAX ||
	    (fp.from != 0 && fp.from != cfa.from))
		return DEAD_END;
	row->kind = ROW_CALL;
	row->simple = true;
	row->cfa = (struct register_rule) { .base = FROM_REGISTER,
		.source = cfa.from,
		.offset = (int32_t)cfa.offset };
	row->pc = (struct register_rule) { .load = true, .offset = -WORD };
	if (fp.from != 0)
		row->saved[row->count++] =
		    (struct register_rule) { .target = X86_FP,
			    .load = true,
			    .offset = (int32_t)(fp.offset - cfa.offset) };
	return how;
}

/* The caller's rbp and the return address lie at `record', or soon will. */
static enum outcome
at_frame_record(const struct path *p, struct slot record, struct cfi_row *row,
    enum outcome how)
{
	return set_row(row, moved(record, 2 * (int64_t)WORD),
	    same(p->fp_stored, record) ? (struct slot) { 0 } : record, how);
}

/* Whether rsp is as far from alignment as a return address is. */
static bool
is_like_return(const struct path *p)
{
	return p->call_sp.from != p->sp.from ||
	    (p->sp.offset - p->call_sp.offset) % 16 == WORD;
}

static enum outcome
at_return(const struct path *p, struct cfi_row *row, enum outcome how)
{
	if (!is_like_return(p))
		return DEAD_END;
	return p->added > 0 ?
	    DEAD_END :
	    set_row(row, moved(p->sp, WORD), p->fp_loaded, how);
}

static enum outcome
in_whole_frame(const struct walk *w, const struct path *p, struct cfi_row *row,
    enum outcome how)
{
	const int64_t size = w->code->frame_size;

	if (p->fp_loaded.from != 0)
		return DEAD_END;
	if (size != 0)
		return at_frame_record(
		    p, moved(p->sp, size - 2 * (int64_t)WORD), row, how);
	return at_frame_record(p,
	    p->fp_target.from != 0 ? p->fp_target : (struct slot) { X86_FP, 0 },
	    row, how);
}

static void
move_sp(struct path *p, int64_t by)
{
	p->sp.offset += by;
	p->released = by > 0;
	p->added = p->added > by ? p->added - by : 0;
}

static void
set_sp_from_fp(struct path *p, int64_t offset)
{
	const struct slot to = moved(
	    p->fp_target.from != 0 ? p->fp_target : (struct slot) { X86_FP, 0 },
	    offset);

	if (to.from == p->sp.from)
		move_sp(p, to.offset - p->sp.offset);
	else
		p->added = 0;
	p->sp = to;
}

static enum outcome
pop_fp(struct path *p, struct cfi_row *row)
{
	if (same(p->sp, (struct slot) { X86_FP, 0 }))
		return at_frame_record(p, p->sp, row, SURE);
	if (!same(p->sp, p->fp_stored))
		p->fp_loaded = p->sp;
	p->fp_target = (struct slot) { 0 };
	move_sp(p, WORD);
	return GO_ON;
}

static enum outcome
set_fp_from_sp(
    const struct walk *w, struct path *p, int64_t offset, struct cfi_row *row)
{
	p->fp_target = moved(p->sp, offset);
	if (w->code->through_calls || w->code->frame_size != 0)
		return GO_ON;
	if (p->fp_loaded.from != 0)
		return set_row(row, moved(p->fp_target, 2 * (int64_t)WORD),
		    p->fp_loaded, SURE);
	return at_frame_record(p, p->fp_target, row, SURE);
}

/* MOV between registers, and LEA. */
static enum outcome
assign(const struct walk *w, struct path *p, unsigned to, unsigned from,
    int64_t offset, struct cfi_row *row)
{
	if (to == X86_RBP && from == X86_RSP)
		return set_fp_from_sp(w, p, offset, row);
	if (to != X86_RSP)
		return GO_ON;
	if (from == X86_RSP)
		move_sp(p, offset);
	else if (from == X86_RBP)
		set_sp_from_fp(p, offset);
	else
		return DEAD_END;
	return GO_ON;
}

/* An instruction of the one-byte map with a 64-bit operand and ModRM. */
static enum outcome
step_wide(const struct walk *w, struct path *p, const struct x86_instruction *i,
    struct cfi_row *row)
{
	enum { ADD = 0, SUB = 5, CMP = 7 };
	const unsigned base =
	    i->index == X86_NO_REGISTER ? i->base : X86_NO_REGISTER;
	const bool to_sp = i->direct && i->base == X86_RSP;

	switch (i->opcode) {
	case 0x81:
	case 0x83:
		if (to_sp && (i->reg == ADD || i->reg == SUB))
			move_sp(
			    p, i->reg == ADD ? i->immediate : -i->immediate);
		else if (to_sp && i->reg != CMP)
			return DEAD_END;
		return GO_ON;
	case 0x89:
		if (i->direct)
			return assign(w, p, i->base, i->reg, 0, row);
		if (i->reg == X86_RBP && base == X86_RSP && p->added > 0)
			p->fp_stored = moved(p->sp, i->displacement);
		return GO_ON;
	case 0x8b:
		if (!i->direct && i->reg == X86_RBP && base == X86_RBP &&
		    i->displacement == 0 && w->code->frame_size == 0 &&
		    !w->code->compiled_c)
			return in_whole_frame(w, p, row, SURE);
		return assign(w, p, i->reg,
		    i->direct ? i->base : X86_NO_REGISTER, 0, row);
	case 0x8d:
		return assign(w, p, i->reg, base, i->displacement, row);
	default:
		/* Of the arithmetic below CMP, bit 1 tells the destination. */
		return i->opcode < 0x38 &&
			(i->opcode & 2 ? i->reg == X86_RSP : to_sp) ?
		    DEAD_END :
		    GO_ON;
	}
}

static bool
is_new_target(struct walk *w, uint64_t target)
{
	return table_get(&w->targets, target) == TABLE_NONE &&
	    table_add(&w->targets, target, 0);
}

static enum outcome
branch(struct walk *w, const struct path *p, int64_t by)
{
	/* Another path has gone both ways from here. */
	if (w->code->compiled_c && !is_new_target(w, p->pc ^ UINT64_C(1) << 62))
		return DEAD_END;
	if (w->nwaiting < PATHS_MAX && is_new_target(w, p->pc + (uint64_t)by)) {
		w->waiting[w->nwaiting] = *p;
		w->waiting[w->nwaiting++].pc += (uint64_t)by;
	}
	return GO_ON;
}

static enum outcome
call(const struct walk *w, struct path *p, struct cfi_row *row)
{
	if (w->code->compiled_c) {
		if (p->call_sp.from == p->sp.from &&
		    (p->sp.offset - p->call_sp.offset) % 16 != 0)
			return DEAD_END;
		p->call_sp = p->sp;
		return PUT_OFF;
	}
	return w->code->through_calls ? GO_ON : in_whole_frame(w, p, row, SURE);
}

/* Opcode FF, whose operation is in ModRM. */
static enum outcome
step_indirect(const struct walk *w, struct path *p,
    const struct x86_instruction *i, struct cfi_row *row)
{
	enum { CALL = 2, JMP = 4, PUSH = 6 };

	if (i->reg == CALL)
		return call(w, p, row);
	if (i->reg == PUSH)
		move_sp(p, -WORD);
	if (i->reg != JMP)
		return GO_ON;
	/* Through a table it stays in the function; else it is a tail call. A C
	 * compiler puts one of the table's cases next. */
	if (i->index != X86_NO_REGISTER || (i->direct && p->after_sum))
		return w->code->compiled_c ? PUT_OFF :
					     in_whole_frame(w, p, row, LIKELY);
	/* A jump through the GOT is surely one. */
	if (w->code->compiled_c && i->base == X86_NO_REGISTER)
		return at_return(p, row, SURE);
	if (w->code->compiled_c && !p->released)
		return DEAD_END;
	return at_return(p, row, LIKELY);
}

static enum outcome
step_one_byte(struct walk *w, struct path *p, const struct x86_instruction *i,
    struct cfi_row *row)
{
	const uint8_t op = i->opcode;

	if ((op & 0xf0) == 0x70)
		return branch(w, p, i->immediate);
	if ((op & 0xf8) == 0x58 && i->base == X86_RBP)
		return pop_fp(p, row);
	if ((op & 0xf0) == 0x50) {
		move_sp(p, op & 8 ? WORD : -WORD);
		if (i->base == X86_RBP && p->fp_stored.from == 0)
			p->fp_stored = p->sp;
		return op & 8 && i->base == X86_RSP ? DEAD_END : GO_ON;
	}
	switch (op) {
	case 0x68: /* PUSH */
	case 0x6a:
	case 0x9c:
		move_sp(p, -WORD);
		return GO_ON;
	case 0x8f: /* POP */
	case 0x9d:
		move_sp(p, WORD);
		return GO_ON;
	case 0xc2: /* RET */
	case 0xc3:
		return at_return(p, row, SURE);
	case 0xc9: /* LEAVE */
		set_sp_from_fp(p, 0);
		return pop_fp(p, row);
	case 0xc8: /* ENTER, INT3, HLT */
	case 0xcc:
	case 0xf4:
		return DEAD_END;
	case 0xe8:
		return call(w, p, row);
	case 0xe9: /* JMP */
	case 0xeb:
		p->pc += (uint64_t)i->immediate;
		return is_new_target(w, ~p->pc) ? GO_ON : DEAD_END;
	case 0xff:
		return step_indirect(w, p, i, row);
	default:
		return i->wide && i->reg != X86_NO_REGISTER ?
		    step_wide(w, p, i, row) :
		    GO_ON;
	}
}

static enum outcome
step(struct walk *w, struct path *p, struct cfi_row *row)
{
	enum outcome outcome = GO_ON;
	struct x86_instruction i;

	if (!fetch(w, p->pc, &i))
		return DEAD_END;
	p->pc += i.length;
	if (i.map == 0)
		outcome = step_one_byte(w, p, &i, row);
	else if (i.map == 1 && (i.opcode & 0xf0) == 0x80)
		outcome = branch(w, p, i.immediate);
	else if (i.map == 1 && i.opcode == 0x0b) /* UD2 */
		outcome = DEAD_END;
	p->after_sum =
	    i.map == 0 && (i.opcode == 0x01 || i.opcode == 0x03) && i.direct;
	return outcome;
}

static void
put_off(struct walk *w, const struct path *p)
{
	if (w->nwaiting == PATHS_MAX)
		return;
	memmove(w->waiting + 1, w->waiting, w->nwaiting++ * sizeof(*p));
	w->waiting[0] = *p;
}

bool
x86_walk(const struct x86_code *code, uint64_t address, struct cfi_row *row)
{
	struct walk w = { .code = code };
	struct path p = { .pc = address, .sp = { X86_SP, 0 } };
	bool found = false;

	*row = (struct cfi_row) { .kind = ROW_NONE };
	if (code->after_call)
		p.call_sp = p.sp;
	for (unsigned steps = 0; steps < STEPS_MAX; steps++) {
		struct cfi_row candidate;
		const enum outcome outcome = step(&w, &p, &candidate);

		if (outcome == SURE || (outcome == LIKELY && !found)) {
			*row = candidate;
			found = true;
		}
		if (outcome == GO_ON)
			continue;
		if (outcome == PUT_OFF)
			put_off(&w, &p);
		if (outcome == SURE || w.nwaiting == 0)
			break;
		p = w.waiting[--w.nwaiting];
	}
	table_free(&w.targets);
	return found;
}
