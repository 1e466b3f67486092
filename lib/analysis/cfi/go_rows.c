#include "analysis/cfi/go_rows.h"

#include "analysis/cfi/call_site.h"
#include "base/macros.h"

/* How far before a call its closure is looked for. */
enum { CLOSURE_BYTES_MAX = 512, CALL_BYTES = 5 };

static bool
is_named(const struct go_function *f, const char *name)
{
	static const char prefix[] = "runtime.";

	return strncmp(f->name, prefix, sizeof(prefix) - 1) == 0 &&
	    strcmp(f->name + sizeof(prefix) - 1, name) == 0;
}

/*
 * mcall and morestack leave the goroutine for the scheduler, and gogo leaves
 * that. A signal's handler has a caller that Go's own tracebacks do not follow.
 */
static bool
is_outermost(const struct go_function *f)
{
	return ((f->flags & GO_FUNCTION_TOP_FRAME) &&
		   !is_named(f, "sigtramp")) ||
	    is_named(f, "mcall") || is_named(f, "morestack") ||
	    strcmp(f->name, "gogo") == 0;
}

/* The signal's handler makes it seem that the interrupted code called these. */
static bool
is_injected(const struct go_function *f)
{
	return is_named(f, "asyncPreempt") || is_named(f, "sigpanic0");
}

static void
set_frame(struct cfi_row *row, unsigned base, int32_t cfa_offset, int32_t word)
{
	row->kind = ROW_CALL;
	row->simple = true;
	row->cfa = (struct register_rule) { .base = FROM_REGISTER,
		.source = (uint8_t)base,
		.offset = cfa_offset };
	row->pc = (struct register_rule) {
		.base = FROM_CFA, .load = true, .offset = -word
	};
}

static void
save_frame_pointer(struct cfi_row *row)
{
	row->saved[row->count++] = (struct register_rule) {
		.base = FROM_CFA, .target = X86_FP, .load = true, .offset = -16
	};
}

/* mov %rbp, N(%rsp) */
static bool
stores_frame_pointer(const struct binary *b, uint64_t pc)
{
	return CODE_IS(b, pc, "\x48\x89\x6c\x24") ||
	    CODE_IS(b, pc, "\x48\x89\xac\x24");
}

/* Whether the frame pointer is yet to be set, or is the caller's again. */
static bool
is_in_prologue_or_epilogue(const struct binary *b, uint64_t pc)
{
	return stores_frame_pointer(b, pc) ||
	    CODE_IS(b, pc, "\x48\x8d\x6c\x24") || /* lea N(%rsp), %rbp */
	    CODE_IS(b, pc, "\x48\x89\xe5") ||     /* mov %rsp, %rbp */
	    (CODE_IS(b, pc, "\x48\x83\xc4") &&    /* add $N, %rsp; ret */
		CODE_IS(b, pc + 4, "\xc3"));
}

/* Whether it makes a frame within its first few instructions. */
static bool
has_frame(const struct pclntab *t, const struct go_function *f)
{
	return pclntab_frame_size(t, f, f->start + 1) > 0 ||
	    pclntab_frame_size(t, f, f->start + 8) > 0;
}

static void
x86_64_row(const struct pclntab *t, const struct go_function *f,
    uint64_t address, bool exact, int32_t size, struct cfi_row *row)
{
	const struct binary *b = t->binary;
	const bool switches =
	    (f->flags & GO_FUNCTION_WRITES_SP) && address != f->start;

	if (switches && !has_frame(t, f)) {
		row->kind =
		    is_named(f, "systemstack") || is_named(f, "asmcgocall") ?
		    ROW_SKIPS_CALLER :
		    ROW_NO_CALLER;
		return;
	}
	if (switches && size > 0 &&
	    !(exact && is_in_prologue_or_epilogue(b, address)))
		set_frame(row, X86_FP, 16, 8);
	else
		set_frame(row, X86_SP, size + 8, 8);
	if (size > 0 && !(exact && stores_frame_pointer(b, address)))
		save_frame_pointer(row);
	row->has_record = size > 0 && !exact;
}

/* The return address is at the bottom of a frame, or else in its register. */
static void
arm64_row(int32_t size, struct cfi_row *row)
{
	set_frame(row, ARM64_SP, size, size);
	if (size == 0)
		row->pc = (struct register_rule) { .base = FROM_REGISTER,
			.source = ARM64_LR };
}

bool
go_read_row(
    const struct pclntab *t, uint64_t address, bool exact, struct cfi_row *row)
{
	const unsigned machine = t->binary->header.e_machine;
	struct go_function f;
	int32_t size;

	if (!pclntab_find(t, address, &f) ||
	    (size = pclntab_frame_size(t, &f, address)) < 0 ||
	    size > INT32_MAX - 8)
		return false;
	if (is_outermost(&f))
		row->kind = ROW_OUTERMOST;
	else if (machine == EM_X86_64)
		x86_64_row(t, &f, address, exact, size, row);
	else if ((f.flags & GO_FUNCTION_WRITES_SP) ||
	    (machine != EM_386 && is_injected(&f)))
		row->kind = ROW_NO_CALLER;
	else if (machine == EM_386)
		set_frame(row, I386_SP, size + 4, 4);
	else
		arm64_row(size, row);
	if (row->kind == ROW_CALL && is_injected(&f))
		row->kind = ROW_SIGNAL;
	return true;
}

/* Whether code takes a function's address, or that of a pointer to it. */
static bool
refers_to(const struct binary *b, uint64_t start, uint64_t end, uint64_t entry)
{
	for (uint64_t at = start; at < end; at++) {
		struct cursor c = binary_code(b, at), data;
		uint64_t target;

		/* lea N(%rip), REGISTER */
		if ((cursor_u8(&c) & 0xfb) != 0x48 || cursor_u8(&c) != 0x8d ||
		    (cursor_u8(&c) & 0xc7) != 0x05)
			continue;
		target = at + 7 + (uint64_t)(int32_t)cursor_u32(&c);
		data = binary_data(b, target);
		if (target == entry || cursor_u64(&data) == entry)
			return true;
	}
	return false;
}

/* The calls that were found, by their return addresses. */
struct call_search {
	uint64_t any, passing; /* the second are passed the closure */
	unsigned nany, npassing;
};

static struct call_search
find_calls(const struct pclntab *t, uint64_t start, uint64_t end,
    uint64_t called, uint64_t closure)
{
	const struct binary *b = t->binary;
	const struct cursor code = binary_code(b, start);
	const uint8_t *const last = code.base + min_u64(code.size, end - start);
	struct call_search found = { 0 };
	uint64_t previous = start;

	for (const uint8_t *at = code.base;
	     (at = memchr(at, 0xe8, (size_t)(last - at))) != NULL; at++) {
		const uint64_t site =
		    start + (uint64_t)(at - code.base) + CALL_BYTES;
		struct go_function in;
		uint64_t target;

		if (!x86_follows_direct_call(b, site, &target) ||
		    target != called || !pclntab_find(t, site - 1, &in))
			continue;
		found.any = site;
		found.nany++;
		previous = max_u64(previous, in.start);
		if (closure != 0 &&
		    refers_to(b,
			max_u64(previous, excess(site, CLOSURE_BYTES_MAX)),
			site, closure)) {
			found.passing = site;
			found.npassing++;
		}
		previous = site;
	}
	return found;
}

uint64_t
go_skipped_caller(const struct pclntab *t, uint64_t address, uint64_t callee,
    uint64_t return_address)
{
	const struct binary *b = t->binary;
	struct go_function called, passed, caller;
	struct call_search found;
	uint64_t target;

	if (!pclntab_find(t, address, &called))
		return 0;
	if (!pclntab_find(t, callee, &passed))
		passed.start = 0;
	if (!x86_follows_direct_call(b, return_address, &target) ||
	    !pclntab_find(t, target, &caller) || caller.start != target) {
		/* Only the closure is left to tell who it is. */
		if (passed.start == 0)
			return 0;
		found = find_calls(
		    t, t->text_start, b->text_end, called.start, passed.start);
		return found.npassing == 1 ? found.passing : 0;
	}
	found =
	    find_calls(t, caller.start, caller.end, called.start, passed.start);
	if (found.npassing == 1)
		return found.passing;
	/* With several calls the function is certain, but not the line. */
	return found.nany > 1 ? caller.start + 1 : found.any;
}
