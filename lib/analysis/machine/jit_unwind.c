#include "analysis/machine/jit_unwind.h"

#include "analysis/cfi/loose_eh_frame.h"
#include "analysis/cfi/x86_decode.h"
#include "analysis/cfi/x86_walk.h"
#include "analysis/machine/jit_code.h"
#include "analysis/symbols/process_memory.h"
#include "base/macros.h"

enum { ROWS_MAX = 4096, ADDRESSES_MAX = 1 << 18, PUSH_RBP = 0x55 };

/* CPython's trampolines, without a frame pointer and with one. */
static const uint8_t plain_trampoline[] = { 0x48, 0x83, 0xec, 0x08, 0xff, 0xd1,
	0x48, 0x83, 0xc4, 0x08, 0xc3 };
static const uint8_t framed_trampoline[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd1,
	0x5d, 0xc3 };

static const struct cfi_row by_frame_pointer = { .kind = ROW_NONE };

/* HotSpot's interpreter widens its caller's frame, and keeps the old rsp. */
static const struct cfi_row interpreter_row = { .kind = ROW_CALL,
	.count = 2,
	.inferred = true,
	.cfa = { .base = FROM_REGISTER, .source = X86_FP, .offset = 16 },
	.pc = { .load = true, .offset = -8 },
	.saved = { { .target = X86_FP, .load = true, .offset = -16 },
	    { .target = X86_SP, .load = true, .offset = -24 } } };

/*
 * Until it has built a frame, that rsp is in r13. The return address is on top
 * of the stack, or under rbp there, or else in rax while the locals are pushed.
 */
#define ENTRY_ROW(...)                                              \
	{                                                           \
		.kind = ROW_CALL, .simple = true, .inferred = true, \
		.cfa = { .base = FROM_REGISTER, .source = 13 },     \
		.pc = {.base = FROM_REGISTER,                       \
			__VA_ARGS__ }                               \
	}
static const struct cfi_row interpreter_entry_rows[] = {
	ENTRY_ROW(.source = X86_SP, .load = true),
	ENTRY_ROW(.source = X86_SP, .load = true, .offset = 8),
	ENTRY_ROW(.source = 0),
};

/* The stub that guards a method's entry keeps -1 under its return address. */
static const struct cfi_row barrier_row = { .kind = ROW_CALL,
	.count = 1,
	.simple = true,
	.inferred = true,
	.cfa = { .base = FROM_REGISTER, .source = X86_FP, .offset = 24 },
	.pc = { .load = true, .offset = -8 },
	.saved = { { .target = X86_FP, .load = true, .offset = -24 } } };

static const struct cfi_row frameless_row = { .kind = ROW_CALL,
	.simple = true,
	.inferred = true,
	.cfa = { .base = FROM_REGISTER, .source = X86_SP, .offset = 8 },
	.pc = { .load = true, .offset = -8 } };

struct subject {
	const struct jit_frame *frame;
	struct jit_source *source;
	struct jit_function function;
};

/* The function's code, where that is at hand without reading. */
static const uint8_t *
known_code(const struct jit_function *f)
{
	if (f->blob != NULL)
		return f->blob->code;
	if (f->symbol == NULL || !runtime_is_python_frame(f->symbol->name))
		return NULL;
	if (f->symbol->size == sizeof(plain_trampoline))
		return plain_trampoline;
	return f->symbol->size == sizeof(framed_trampoline) ?
	    framed_trampoline :
	    NULL;
}

static size_t
copy_from(struct cursor code, uint8_t *to, size_t size)
{
	size = min_u64(size, cursor_left(&code));
	if (size > 0)
		cursor_copy(&code, to, size);
	return size;
}

static size_t
read_code(void *subject, uint64_t address, uint8_t *to, size_t size)
{
	const struct subject *const s = subject;
	const struct jit_function *const f = &s->function;
	const struct mapping *in = process_mapping(s->frame->process, address);
	const uint8_t *const known = known_code(f);
	const struct symbol *dumped;
	size_t got = 0;

	if (in == NULL)
		return 0;
	if (in->image != NULL)
		return in->image->binary == NULL ?
		    0 :
		    copy_from(
			binary_code(in->image->binary, address - in->bias), to,
			size);
	if (known != NULL && address - f->symbol->start < f->symbol->size)
		return copy_from(
		    cursor_over(known + (address - f->symbol->start),
			f->symbol->start + f->symbol->size - address),
		    to, size);
	if (f->dump != NULL)
		got = jitdump_code(f->dump, f->symbol, address, to, size);
	if (got == 0 && s->source->live)
		got = process_memory_read(
		    s->frame->process->task.id, address, to, size);
	if (got == 0 && s->source->dump != NULL &&
	    (dumped = jitdump_find_sole(s->source->dump, address)) != NULL)
		got = jitdump_code(s->source->dump, dumped, address, to, size);
	return got;
}

static bool
row_from_dump(const struct subject *s, struct cfi_row *row)
{
	const struct jit_function *const f = &s->function;
	const struct jit_frame *const frame = s->frame;
	struct loose_eh_frame table = { .machine =
					    frame->machine->architecture };
	uint8_t *bytes;
	bool found;

	if (f->dump == NULL || f->dump->swap ||
	    (bytes = jitdump_eh_frame(f->dump, f->symbol, &table.size)) == NULL)
		return false;
	table.bytes = bytes;
	table.address =
	    f->symbol->start + ((uint64_t)f->symbol->size + 7) / 8 * 8;
	found = loose_eh_frame_row(&table, frame->pc - !frame->exact, row);
	free(bytes);
	return found;
}

/*
 * V8 drops a call's arguments by: pop REG; add to rsp; push REG; ret. Its
 * callers are found by rbp, so the CFA need not be exact.
 */
static bool
row_while_dropping_arguments(struct subject *s, struct cfi_row *row)
{
	/* From the numbers in instructions to DWARF's. */
	static const uint8_t numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5 };
	enum { PUSH = 0x50, POP = 0x58, RET = 0xc3, ADD = 0x01, LEA = 0x8d };
	uint8_t bytes[32];
	struct cursor c = cursor_over(
	    bytes, read_code(s, s->frame->pc, bytes, sizeof(bytes)));
	struct x86_instruction i;

	*row = frameless_row;
	if (x86_decode(c, &i) && i.map == 0 && (i.opcode & 0xf8) == POP)
		return i.base != X86_RBP;
	while (x86_decode(c, &i) && i.map == 0) {
		cursor_skip(&c, i.length);
		if ((i.opcode & 0xf8) == PUSH) {
			row->pc =
			    (struct register_rule) { .base = FROM_REGISTER,
				    .source = i.base < nitems(numbers) ?
					numbers[i.base] :
					i.base };
			return cursor_u8(&c) == RET;
		}
		if ((i.opcode & ~2) != ADD && i.opcode != LEA)
			break;
	}
	return false;
}

/* The frame of a function of V8's baseline tier is built by its first call. */
static bool
precedes_baseline_frame(struct subject *s)
{
	enum { CALL = 0xe8, INDIRECT = 0xff, INDIRECT_CALL = 2 };
	const struct symbol *const function = s->function.symbol;
	uint8_t bytes[64];
	struct x86_instruction i;
	struct cursor c;

	if (function == NULL || strstr(function->name, ":^") == NULL ||
	    s->frame->pc - function->start >= sizeof(bytes))
		return false;
	c = cursor_over(
	    bytes, read_code(s, function->start, bytes, sizeof(bytes)));
	while (function->start + c.off < s->frame->pc) {
		if (!x86_decode(c, &i) ||
		    (i.map == 0 &&
			(i.opcode == CALL ||
			    (i.opcode == INDIRECT && i.reg == INDIRECT_CALL))))
			return false;
		cursor_skip(&c, i.length);
	}
	return true;
}

static bool
row_from_code(struct subject *s, struct cfi_row *row)
{
	const struct jit_function *const f = &s->function;
	/* Neither keeps a frame record in every function that calls. */
	const struct x86_code code = { .read = read_code,
		.arg = s,
		.frame_size = f->blob != NULL ? f->blob->frame_size : 0,
		.through_calls = f->blob == NULL &&
		    (known_code(f) == plain_trampoline ||
			process_runs(s->frame->process, RUNTIME_DOTNET)) };
	uint8_t first = 0;

	if ((!s->frame->exact && !code.through_calls) ||
	    !x86_walk(&code, s->frame->pc, row))
		return false;
	row->inferred = true;
	row->has_record = !s->frame->exact && f->symbol != NULL &&
	    read_code(s, f->symbol->start, &first, 1) == 1 && first == PUSH_RBP;
	return true;
}

/* The two prologues of -XX:+PreserveFramePointer. */
static bool
sets_frame_pointer(const struct jit_function *f)
{
	const size_t size = min_u64(f->symbol->size, 128);

	return f->blob->code != NULL &&
	    (memmem(f->blob->code, size, "\x55\x48\x8b\xec", 4) != NULL ||
		memmem(f->blob->code, size, "\x48\x8b\xec\x48\x83\xc5", 6) !=
		    NULL);
}

static struct cfi_row
fixed_frame_row(const struct jit_function *f)
{
	struct cfi_row row = interpreter_row;

	row.cfa.source = X86_SP;
	row.cfa.offset = (int32_t)f->blob->frame_size;
	row.has_record = sets_frame_pointer(f);
	row.saved[--row.count] = (struct register_rule) { 0 };
	row.simple = true;
	return row;
}

/* False if nothing says how the frame is laid out. */
static bool
make_row(struct subject *s, struct cfi_row *row)
{
	const struct hotspot_blob *const blob = s->function.blob;
	const bool x86 = s->frame->machine->architecture == EM_X86_64;
	/* V8's tables come too late for a recorder; a perf.data is read alike.
	 */
	const bool code_first = s->frame->exact && s->function.dump != NULL &&
	    s->function.dump->from_v8;
	bool found;

	if (!(x86 && code_first) && row_from_dump(s, row))
		return true;
	if (!x86)
		return false;
	found = row_from_code(s, row);
	if (s->frame->exact && process_runs(s->frame->process, RUNTIME_NODE)) {
		if (!precedes_baseline_frame(s))
			return found || row_while_dropping_arguments(s, row);
		*row = frameless_row;
		return true;
	}
	if (blob != NULL && blob->is_interpreter) {
		/* It has yet to build the frame. */
		if (found && row->kind != ROW_NONE)
			return false;
		*row = interpreter_row;
		return true;
	}
	if (found || blob == NULL || blob->frame_size == 0)
		return found;
	*row = fixed_frame_row(&s->function);
	return true;
}

/* Which of the stack's top two words is an address of code; 2 if neither. */
static size_t
return_address_on_top(const struct jit_frame *frame)
{
	struct stack_copy stack = *frame->stack;
	uint64_t word;
	size_t i = 0;

	while (i < 2 &&
	    !(stack_read(&stack, frame->sp + 8 * i, &word) &&
		process_mapping(frame->process, word) != NULL))
		i++;
	return i;
}

/* With a return address on top of the stack, the frame may not be built. */
static const struct cfi_row *
without_row(const struct jit_frame *frame)
{
	return frame->exact && frame->machine->architecture == EM_X86_64 &&
		return_address_on_top(frame) < 2 ?
	    NULL :
	    &by_frame_pointer;
}

/* The frame holds its Method, and so the sample does. */
static void
find_interpreted_method(const struct subject *s, uint64_t *address)
{
	struct stack_copy stack = *s->frame->stack;
	uint64_t method, found;

	if (stack_read(&stack, s->frame->fp - 24, &method) &&
	    (found = hotspot_method(
		 s->source->jvm, method, s->frame->time_ns)) != 0)
		*address = found;
}

/* An adapter moves the stack, which matters to all but the interpreter. */
static bool
returns_to_interpreter(const struct subject *s)
{
	struct stack_copy stack = *s->frame->stack;
	const struct hotspot_blob *blob;
	uint64_t top;

	return s->frame->exact && stack_read(&stack, s->frame->sp, &top) &&
	    process_mapping(s->frame->process, top) != NULL &&
	    hotspot_find(s->source->jvm, top, s->frame->time_ns, &blob) !=
	    NULL &&
	    blob->is_interpreter;
}

/* Settles what the address alone cannot: `row' is what that gave, or NULL. */
static const struct cfi_row *
hotspot_row(
    const struct subject *s, const struct cfi_row *row, uint64_t *address)
{
	struct stack_copy stack = *s->frame->stack;
	uint64_t word;

	if (s->function.blob->is_interpreter) {
		if (row == NULL)
			return &interpreter_entry_rows[return_address_on_top(
			    s->frame)];
		find_interpreted_method(s, address);
		return row;
	}
	if (row != NULL && row->kind != ROW_NONE)
		return row;
	if (strstr(s->function.symbol->name, "adapters") != NULL &&
	    returns_to_interpreter(s))
		return &frameless_row;
	return stack_read(&stack, s->frame->fp + 8, &word) &&
		word == UINT64_MAX ?
	    &barrier_row :
	    row;
}

const struct cfi_row *
jit_find_row(const struct jit_frame *frame, uint64_t *address)
{
	enum { NO_ROW = TABLE_NONE - 1 };
	const struct image *const file = frame->in->image;
	struct subject s = { .frame = frame,
		.source = process_jit_source(frame->machine, frame->process) };
	const struct cfi_row *found;
	struct jit_rows *rows;
	struct cfi_row row;
	uint64_t id, key;
	uint32_t at;

	if (s.source == NULL || frame->stack->narrow)
		return &by_frame_pointer;
	if (file == NULL)
		s.function = jit_source_find(
		    s.source, frame->pc - !frame->exact, frame->time_ns);
	id = file != NULL ? (uint64_t)file->id + 1 : s.function.id;
	key = hash_mix(frame->pc, id << 1 | frame->exact);
	rows = &s.source->rows;
	if ((at = table_get(&rows->by_address, key)) == TABLE_NONE) {
		if (rows->set.count >= ROWS_MAX ||
		    rows->by_address.count >= ADDRESSES_MAX)
			jit_rows_clear(rows);
		at = make_row(&s, &row) ? cfi_row_set_intern(&rows->set, &row) :
					  NO_ROW;
		/* Code that has no name may change unseen. */
		if (id != 0 && at != TABLE_NONE)
			(void)table_add(&rows->by_address, key, at);
	}
	found = at < rows->set.count ? &rows->set.items[at] : NULL;
	if (s.function.blob != NULL &&
	    frame->machine->architecture == EM_X86_64)
		found = hotspot_row(&s, found, address);
	return found != NULL ? found : without_row(frame);
}
