/* Rows inferred from code, against the CFI of the same code: the C library's.
 */
#include "support/check.h"

#include <dlfcn.h>

#include "analysis/cfi/heuristics.h"
#include "analysis/cfi/rows.h"
#include "analysis/cfi/x86_decode.h"

struct score {
	unsigned right, wrong, unknown;
};

static void
compare_at(struct cfi *cfi, const struct cfi_source *source, uint64_t pc,
    bool exact, struct score *score)
{
	const struct cfi_row *truth =
	    cfi_read_row(cfi, source, pc - !exact, exact);
	struct cfi_row row = { 0 };

	if (truth == NULL || truth->kind != ROW_CALL ||
	    truth->cfa.base != FROM_REGISTER || truth->cfa.source != X86_SP)
		return;
	if (!cfi_infer_row(source->binary, pc - !exact, exact, &row))
		score->unknown++;
	else if (row.kind == ROW_CALL && row.cfa.source == X86_SP &&
	    row.cfa.offset == truth->cfa.offset)
		score->right++;
	else
		score->wrong++;
}

static bool
is_call(const struct x86_instruction *i)
{
	return i->map == 0 &&
	    (i->opcode == 0xe8 || (i->opcode == 0xff && i->reg == 2));
}

static bool
is_padding(const struct x86_instruction *i)
{
	return i->map == 0 ? i->opcode == 0x90 :
			     i->map == 1 && i->opcode == 0x1f;
}

static void
inferred_rows_agree_with_the_tables(void **state)
{
	struct score stopped = { 0 }, returning = { 0 };
	struct cfi_source source = { .path = "" };
	struct cfi cfi = { .debug_frame_opened = true };
	const char *problem;
	struct extent function;
	struct binary *libc;
	unsigned count = 0;
	Dl_info info;

	assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &info));
	source.binary = libc = binary_open(info.dli_fname, &problem);
	assert_non_null(libc);
	if (libc->header.e_machine != EM_X86_64) {
		binary_close(libc);
		skip_because("rows are inferred for x86-64 alone");
	}
	for (uint64_t pc = libc->text_start; pc < libc->text_end;) {
		struct x86_instruction i;

		if (!cfi_find_extent(&cfi, libc, pc, &function) ||
		    !x86_decode(binary_code(libc, pc), &i)) {
			pc++;
			continue;
		}
		if (!is_padding(&i) && ++count % 7 == 0)
			compare_at(&cfi, &source, pc, true, &stopped);
		pc += i.length;
		if (is_call(&i))
			compare_at(&cfi, &source, pc, false, &returning);
	}
	print_message("stopped: %u right, %u wrong, %u unknown; "
		      "returning: %u right, %u wrong, %u unknown\n",
	    stopped.right, stopped.wrong, stopped.unknown, returning.right,
	    returning.wrong, returning.unknown);
	/* glibc's own tables are wrong in some of its arithmetic in assembly.
	 */
	assert_true(stopped.wrong < stopped.right / 500);
	assert_true(returning.wrong < returning.right / 500);
	/* Nothing can be known after a call that never returns. */
	assert_true(stopped.unknown < stopped.right / 20);
	assert_true(returning.unknown < returning.right / 5);
	cfi_clear(&cfi);
	binary_close(libc);
}

int
main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
	    inferred_rows_agree_with_the_tables) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
