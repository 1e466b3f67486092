#include "analysis/cfi/heuristics.h"

#include "analysis/cfi/x86_walk.h"
#include "analysis/elf/plt.h"
#include "base/macros.h"

/* musl's entry is short; that of glibc's loader also calls the initialisers. */
enum { START_BYTES = 28, LOADER_START_BYTES = 80 };

static struct register_rule
on_stack(unsigned sp, unsigned target, int32_t offset)
{
	return (struct register_rule) { FROM_REGISTER, (uint8_t)sp,
		(uint8_t)target, true, offset };
}

/* The stack holds a ucontext, whose registers begin 40 bytes in. */
static void
x86_signal_frame(struct cfi_row *row)
{
	static const uint8_t order[] = { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6,
		3, 1, 0, 2 };

	for (int32_t i = 0; i < (int32_t)sizeof(order); i++)
		row->saved[row->count++] =
		    on_stack(X86_SP, order[i], 40 + 8 * i);
	row->cfa = on_stack(X86_SP, 0, 40 + 8 * 15);
	row->pc = on_stack(X86_SP, 0, 40 + 8 * 16);
}

/* A sigcontext has four segments, then edi down to eax; and later eip. */
static void
i386_signal_frame(struct cfi_row *row, int32_t context)
{
	for (int32_t i = 0; i < I386_PC; i++)
		if (i != I386_SP)
			row->saved[row->count++] = on_stack(
			    I386_SP, (unsigned)i, context + 4 * (11 - i));
	row->cfa = on_stack(I386_SP, 0, context + 4 * (11 - I386_SP));
	row->pc = on_stack(I386_SP, 0, context + 4 * 14);
}

/* The stack holds a siginfo, then a ucontext with x0 to x30, sp and pc. */
static void
arm64_signal_frame(struct cfi_row *row)
{
	enum { X0 = 128 + 176 + 8 };

	for (int32_t i = 0; i <= ARM64_LR; i++)
		row->saved[row->count++] =
		    on_stack(ARM64_SP, (unsigned)i, X0 + 8 * i);
	row->cfa = on_stack(ARM64_SP, 0, X0 + 8 * 31);
	row->pc = on_stack(ARM64_SP, 0, X0 + 8 * 32);
}

bool
cfi_guess_signal_return(
    const struct binary *b, uint64_t address, bool exact, struct cfi_row *row)
{
	/* Each loads the number of rt_sigreturn, and makes the call. */
	static const char x86[] = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05";
	static const char arm64[] = "\x68\x11\x80\xd2\x01\x00\x00\xd4";
	const bool narrow = b->header.e_machine == EM_386;
	const uint64_t pc = address + !exact;

	if (b->header.e_machine == EM_X86_64 &&
	    (CODE_IS(b, pc, x86) ||
		(exact &&
		    (CODE_IS(b, pc - 7, x86) || CODE_IS(b, pc - 9, x86)))))
		x86_signal_frame(row);
	else if (b->header.e_machine == EM_AARCH64 &&
	    (CODE_IS(b, pc, arm64) ||
		(exact &&
		    (CODE_IS(b, pc - 4, arm64) || CODE_IS(b, pc - 8, arm64)))))
		arm64_signal_frame(row);
	else if (narrow && CODE_IS(b, pc, "\x58\xb8\x77\x00\x00\x00\xcd\x80"))
		i386_signal_frame(row, 4); /* sigreturn, after the number */
	else if (narrow && CODE_IS(b, pc, "\xb8\xad\x00\x00\x00\xcd\x80"))
		i386_signal_frame(row, 12 + 128 + 20); /* in a ucontext */
	else
		return false;
	row->kind = ROW_SIGNAL;
	return true;
}

/*
 * A goroutine's first function seems to return into goexit, whose CFI does not
 * say that it is the last. It is nop; call; nop, and no call comes before it.
 */
bool
cfi_guess_goroutine_entry(
    const struct binary *b, uint64_t address, bool exact, struct cfi_row *row)
{
	if (exact || address % 16 != 0 || b->header.e_machine != EM_X86_64 ||
	    binary_section(b, ".go.buildinfo") == NULL ||
	    !CODE_IS(b, address, "\x90\xe8") ||
	    !CODE_IS(b, address + 6, "\x90") || CODE_IS(b, address - 4, "\xe8"))
		return false;
	row->kind = ROW_OUTERMOST;
	return true;
}

static const struct section *
section_at(const struct binary *b, uint64_t address)
{
	for (const struct section *s = b->sections;
	     s < b->sections + b->nsections; s++)
		if ((s->header.sh_flags & SHF_EXECINSTR) &&
		    address - s->header.sh_addr < s->header.sh_size)
			return s;
	return NULL;
}

/* _init and _fini: [endbr64] sub $8, %rsp ... add $8, %rsp; ret */
static bool
is_init_or_fini(const struct section *s)
{
	return s != NULL &&
	    (strcmp(s->name, ".init") == 0 || strcmp(s->name, ".fini") == 0);
}

/* A lazy stub pushes its number, and jumps to a header that pushes again. */
static int
x86_plt_depth(const struct binary *b, const struct section *plt, uint64_t pc)
{
	const uint64_t entry = pc - (pc - plt->header.sh_addr) % 16;

	if (CODE_IS(b, entry, "\xff\x35"))
		return pc == entry ? 8 : 16;
	return pc - entry >= 5 && CODE_IS(b, pc - 5, "\x68") &&
		(CODE_IS(b, pc, "\xe9") || CODE_IS(b, pc, "\xf2\xe9")) ?
	    8 :
	    0;
}

/* How many bytes lie on top of the return address, or -1 if unknown. */
static int
x86_depth(const struct binary *b, uint64_t pc, bool exact)
{
	const struct section *s = section_at(b, pc);

	if (!exact)
		return is_init_or_fini(s) ? 8 : -1;
	if (s != NULL && section_is_plt(s))
		return x86_plt_depth(b, s, pc);
	/* endbr64, push %rbp, ret */
	if (CODE_IS(b, pc, "\xf3\x0f\x1e\xfa") || CODE_IS(b, pc, "\x55") ||
	    CODE_IS(b, pc, "\xc3"))
		return 0;
	if (is_init_or_fini(s))
		return CODE_IS(b, pc, "\x48\x83\xec\x08") ? 0 : 8;
	/* glibc ends the CFI of clone before its syscall; test %rax, %rax. */
	if (CODE_IS(b, pc - 2, "\x0f\x05\x48\x85\xc0") ||
	    CODE_IS(b, pc - 2, "\x0f\x05\x85\xc0"))
		return 0;
	/* push %rbp has run, and mov %rsp, %rbp is next. */
	return CODE_IS(b, pc - 1, "\x55\x48\x89\xe5") ? 8 : -1;
}

/* Linkers keep one copy of each get_pc_thunk, and may drop its CFI. */
static int
i386_depth(const struct binary *b, uint64_t pc, bool exact)
{
	struct cursor code = binary_code(b, pc);

	/* mov (%esp), REGISTER; ret */
	return exact &&
		(CODE_IS(b, pc, "\xc3") ||
		    (cursor_u32(&code) & 0xffffc7ff) == 0xc324048b) ?
	    0 :
	    -1;
}

/* The header of the PLT pushes two registers; its stubs push none. */
static int
arm64_depth(const struct binary *b, uint64_t pc, bool exact)
{
	static const char push[] = "\xf0\x7b\xbf\xa9";
	const struct section *s = section_at(b, pc);
	uint64_t first;

	if (!exact || s == NULL)
		return -1;
	if (!section_is_plt(s))
		return CODE_IS(b, pc, "\xc0\x03\x5f\xd6") ? 0 : -1; /* ret */
	first = s->header.sh_addr;
	return pc - first < 32 &&
		((pc > first && CODE_IS(b, first, push)) ||
		    (pc > first + 4 && CODE_IS(b, first + 4, push))) ?
	    16 :
	    0;
}

/*
 * Any linker gives a library an entry, so the code there must look like one:
 * it clears the frame pointer, or hands the stack pointer to a function.
 */
static bool
is_entry(const struct binary *b, uint64_t address)
{
	const uint64_t entry = b->header.e_entry, into = address - entry;

	if (b->header.e_machine == EM_AARCH64)
		return into < START_BYTES &&
		    CODE_IS(b, entry, "\x1d\x00\x80\xd2");
	if (CODE_IS(b, entry, "\x48\x89\xe7\xe8") ||
	    (b->header.e_machine == EM_386 && CODE_IS(b, entry, "\x89\xe0")))
		return into < LOADER_START_BYTES;
	return into < START_BYTES && CODE_IS(b, entry, "\x48\x31\xed");
}

bool
cfi_guess_known_code(
    const struct binary *b, uint64_t address, bool exact, struct cfi_row *row)
{
	if (cfi_guess_signal_return(b, address, exact, row))
		return true;
	if (is_entry(b, address))
		row->kind = ROW_OUTERMOST;
	return row->kind == ROW_OUTERMOST;
}

bool
cfi_guess_row(
    const struct binary *b, uint64_t address, bool exact, struct cfi_row *row)
{
	const unsigned machine = b->header.e_machine;
	const int word = machine == EM_386 ? 4 : 8;
	int depth;

	if (cfi_guess_known_code(b, address, exact, row))
		return true;
	depth = machine == EM_X86_64 ? x86_depth(b, address, exact) :
	    machine == EM_386        ? i386_depth(b, address, exact) :
				       arm64_depth(b, address, exact);
	if (depth < 0)
		return false;
	row->kind = ROW_CALL;
	row->simple = row->inferred = true;
	if (machine == EM_AARCH64) {
		row->cfa = (struct register_rule) { .base = FROM_REGISTER,
			.source = ARM64_SP,
			.offset = depth };
		row->pc = (struct register_rule) { .base = FROM_REGISTER,
			.source = ARM64_LR };
		return true;
	}
	row->cfa = (struct register_rule) { .base = FROM_REGISTER,
		.source = machine == EM_386 ? I386_SP : X86_SP,
		.offset = depth + word };
	row->pc = (struct register_rule) {
		.base = FROM_CFA, .load = true, .offset = -word
	};
	return true;
}

static size_t
read_code(void *binary, uint64_t address, uint8_t *to, size_t size)
{
	struct cursor code = binary_code(binary, address);

	size = min_u64(size, code.size);
	cursor_copy(&code, to, size);
	return size;
}

bool
cfi_infer_row(
    const struct binary *b, uint64_t address, bool exact, struct cfi_row *row)
{
	const struct x86_code code = { .read = read_code,
		.arg = (void *)b,
		.through_calls = true,
		.compiled_c = true,
		.after_call = !exact };

	if (!x86_walk(&code, address + !exact, row))
		return false;
	row->inferred = true;
	return true;
}

/*
 * A program that has tables for most of its code may hold generated code too,
 * as Node does, whose functions take their arguments off the stack.
 */
bool
cfi_can_infer(const struct binary *b)
{
	enum { TEXT_PER_TABLE_BYTE = 100 };
	const struct section *frames = binary_section(b, ".eh_frame");

	/* musl's entry: xor %rbp, %rbp; mov %rsp, %rdi */
	return b->header.e_machine == EM_X86_64 &&
	    CODE_IS(b, b->header.e_entry, "\x48\x31\xed\x48\x89\xe7") &&
	    (binary_section(b, ".interp") == NULL || frames == NULL ||
		frames->header.sh_size <
		    (b->text_end - b->text_start) / TEXT_PER_TABLE_BYTE);
}
