#include "analysis/cfi/entry_points.h"

#include "analysis/cfi/call_site.h"
#include "analysis/elf/symtab.h"
#include "base/macros.h"

enum { FUNCTION_ALIGNMENT = 16, START_THREAD_BYTES_MAX = 4096 };

bool
entry_guess_coroutine(
    const struct binary *b, uint64_t address, struct cfi_row *row)
{
	/* glibc's __start_context: mov %rbx, %rsp; mov (%rsp), %rdi; test */
	static const char start[] = "\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff";

	if (address % FUNCTION_ALIGNMENT != 0 ||
	    b->header.e_machine != EM_X86_64)
		return false;
	if (CODE_IS(b, address, "\xf3\x0f\x1e\xfa")) /* endbr64 */
		address += 4;
	if (!CODE_IS(b, address, start))
		return false;
	row->kind = ROW_OUTERMOST;
	row->never_called = true;
	return true;
}

/* A call through a pointer, whose result is at once passed to a function. */
static bool
passes_result_on(const struct binary *b, uint64_t address)
{
	return (CODE_IS(b, address, "\x89\xc7\xe8") ||
		   CODE_IS(b, address, "\x48\x89\xc7\xe8")) &&
	    x86_follows_indirect_call(b, address);
}

bool
entry_guess_without_cfi(
    const struct binary *b, uint64_t address, struct cfi_row *row)
{
	/* In musl's clone, the child calls its function and makes SYS_exit. */
	static const char clone[] = "\x89\xc7\x31\xc0\xb0\x3c\x0f\x05";

	if (b->header.e_machine != EM_X86_64)
		return false;
	/* make_fcontext: xor %rdi, %rdi; call _exit; hlt */
	if (CODE_IS(b, address, clone) ||
	    (CODE_IS(b, address, "\x48\x31\xff\xe8") &&
		CODE_IS(b, address + 8, "\xf4")))
		row->kind = ROW_OUTERMOST;
	else if (passes_result_on(b, address))
		row->kind = ROW_MAY_START;
	return row->kind != ROW_NONE;
}

/* 0 if the file is no C library, or is a stripped static program. */
static uint64_t
libc_start_main(const struct binary *b)
{
	struct symtab_walk walk;
	GElf_Sym entry;

	if (!symtab_begin(&walk, b, ".symtab") &&
	    !symtab_begin(&walk, b, ".dynsym"))
		return 0;
	while (symtab_next(&walk, &entry)) {
		const char *name = symtab_name(&walk, &entry);

		if (name != NULL && strcmp(name, "__libc_start_main") == 0)
			return entry.st_shndx != SHN_UNDEF ? entry.st_value : 0;
	}
	return 0;
}

/* It loads the number of SYS_exit, and makes a system call soon after. */
static bool
ends_thread(const struct binary *b, const struct extent *function)
{
	enum { SYS_EXIT = 60, BETWEEN_MAX = 24 };

	for (uint64_t i = 0;
	     i < min_u64(function->size, START_THREAD_BYTES_MAX); i++) {
		struct cursor c = binary_code(b, function->start + i);

		if ((cursor_u8(&c) & 0xf8) == 0xb8 &&
		    cursor_u32(&c) == SYS_EXIT &&
		    memmem(c.base + c.off,
			min_u64(cursor_left(&c), BETWEEN_MAX), "\x0f\x05",
			2) != NULL)
			return true;
	}
	return false;
}

bool
entry_is_libc_start(
    const struct binary *b, uint64_t address, const struct extent *function)
{
	uint64_t start_main;

	if (b->header.e_machine == EM_AARCH64 ||
	    !x86_follows_indirect_call(b, address) ||
	    (start_main = libc_start_main(b)) == 0)
		return false;
	if (function == NULL)
		return passes_result_on(b, address);
	/* From glibc 2.34, main() is called by the function just before it. */
	return start_main == function->start ||
	    start_main - (function->start + function->size) <
	    FUNCTION_ALIGNMENT ||
	    (b->header.e_machine == EM_X86_64 && ends_thread(b, function));
}
