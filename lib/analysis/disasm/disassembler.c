#include "analysis/disasm/disassembler.h"

#include <elf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/disasm/llvm.h"
#include "base/macros.h"

enum {
	ARM64_INSTRUCTION_BYTES = 4,
	ARM64_PAGE_BYTES = 4096,
	X86_NOTRACK = 0x3e
};

#define X86_PREFIXES                                                        \
	" lock rep repne xacquire xrelease notrack data16 addr32 rex64 cs " \
	"ds es fs gs ss "

const char *
disassembler_open(struct disassembler *d, uint32_t machine)
{
	const char *problem;

	d->decoder = llvm_decoder(machine, &problem);
	d->arm64 = machine == EM_AARCH64;
	return problem;
}

/* Whether the text's first word is in a list that has a blank round each. */
static bool
is_among(const char *text, const char *list)
{
	const size_t length = strcspn(text, " ");

	for (const char *at = list; at[1] != '\0'; at = strchr(at + 1, ' '))
		if (strncmp(at + 1, text, length) == 0 && at[1 + length] == ' ')
			return true;
	return false;
}

static bool
begins(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

/* Appends LLVM's words with single blanks, and without its remarks. */
static void
append_words(char text[INSTRUCTION_TEXT_MAX], char *words, const char *remark)
{
	char *state = NULL;

	for (const char *word = strtok_r(words, " \t\n", &state);
	     word != NULL && strcmp(word, remark) != 0;
	     word = strtok_r(NULL, " \t\n", &state)) {
		const size_t used = strlen(text);

		(void)snprintf(text + used, INSTRUCTION_TEXT_MAX - used, "%s%s",
		    used > 0 ? " " : "", word);
	}
}

/* What follows any prefixes; the empty string if there are only those. */
static char *
x86_mnemonic(char *text)
{
	while (*text != '\0' && is_among(text, X86_PREFIXES)) {
		text += strcspn(text, " ");
		text += *text == ' ';
	}
	return text;
}

static enum instruction_kind
x86_kind(const char *mnemonic)
{
	if (begins(mnemonic, "call") || begins(mnemonic, "lcall"))
		return INSTRUCTION_CALL;
	if (begins(mnemonic, "ret") || begins(mnemonic, "lret") ||
	    begins(mnemonic, "iret"))
		return INSTRUCTION_RETURN;
	if (begins(mnemonic, "jmp") || begins(mnemonic, "ljmp"))
		return INSTRUCTION_JUMP;
	if (mnemonic[0] == 'j' || begins(mnemonic, "loop") ||
	    begins(mnemonic, "xbegin"))
		return INSTRUCTION_CONDITIONAL_JUMP;
	return INSTRUCTION_PLAIN;
}

static enum instruction_kind
arm64_kind(const char *mnemonic)
{
	if (is_among(mnemonic, " bl blr blraa blraaz blrab blrabz "))
		return INSTRUCTION_CALL;
	if (begins(mnemonic, "ret") || begins(mnemonic, "eret"))
		return INSTRUCTION_RETURN;
	if (is_among(mnemonic, " b br braa braaz brab brabz "))
		return INSTRUCTION_JUMP;
	if (begins(mnemonic, "b.") || begins(mnemonic, "bc.") ||
	    is_among(mnemonic, " cbz cbnz tbz tbnz "))
		return INSTRUCTION_CONDITIONAL_JUMP;
	return INSTRUCTION_PLAIN;
}

/*
 * LLVM prints a relative address as its distance. If the last operand is a bare
 * number, this makes it the address that it means.
 */
static bool
resolve_operand(char text[INSTRUCTION_TEXT_MAX], uint64_t base, uint64_t *sum)
{
	char *blank = strrchr(text, ' '), *number, *end;

	if (blank == NULL)
		return false;
	number = blank + 1 + (blank[1] == '#');
	*sum = base + strtoull(number, &end, 0);
	if (end == number || *end != '\0')
		return false;
	(void)snprintf(blank, INSTRUCTION_TEXT_MAX - (size_t)(blank - text),
	    " 0x%" PRIx64, *sum);
	return true;
}

static bool
can_have_target(const struct instruction *insn)
{
	return insn->kind != INSTRUCTION_PLAIN &&
	    insn->kind != INSTRUCTION_RETURN;
}

/* Follows an operand such as 0x10(%rip) with the address that it means. */
static void
remark_on_rip(char text[INSTRUCTION_TEXT_MAX], uint64_t next)
{
	const char *number = strstr(text, "(%rip)");
	const size_t used = strlen(text);

	if (number == NULL)
		return;
	while (number > text && strchr(" *:", number[-1]) == NULL)
		number--;
	(void)snprintf(text + used, INSTRUCTION_TEXT_MAX - used,
	    "  # 0x%" PRIx64, next + (uint64_t)strtoull(number, NULL, 0));
}

/* LLVM takes some prefixes, such as lock, for instructions of their own. */
static bool
decode_x86(void *decoder, const uint8_t *code, size_t size, uint64_t address,
    struct instruction *insn)
{
	char words[2 * INSTRUCTION_TEXT_MAX];
	const char *mnemonic;

	size = min_u64(size, INSTRUCTION_BYTES_MAX);
	do {
		const size_t taken = llvm_decode(decoder, code + insn->size,
		    size - insn->size, words, sizeof(words));

		if (taken == 0)
			return false;
		insn->size += (uint32_t)taken;
		append_words(insn->text, words, "#");
		mnemonic = x86_mnemonic(insn->text);
	} while (*mnemonic == '\0');
	insn->kind = x86_kind(mnemonic);
	insn->has_target = can_have_target(insn) &&
	    resolve_operand(insn->text, address + insn->size, &insn->target);
	/* LLVM 14 passes over this prefix of an indirect jump or call. */
	if (code[0] == X86_NOTRACK && mnemonic == insn->text &&
	    can_have_target(insn) && !insn->has_target) {
		(void)snprintf(words, sizeof(words), "notrack %s", insn->text);
		insn->text[0] = '\0';
		append_words(insn->text, words, "#");
	}
	remark_on_rip(insn->text, address + insn->size);
	return true;
}

static bool
decode_arm64(void *decoder, const uint8_t *code, size_t size, uint64_t address,
    struct instruction *insn)
{
	char words[2 * INSTRUCTION_TEXT_MAX];
	uint64_t data;

	insn->size =
	    (uint32_t)llvm_decode(decoder, code, size, words, sizeof(words));
	if (insn->size == 0)
		return false;
	append_words(insn->text, words, "//");
	insn->kind = arm64_kind(insn->text);
	if (can_have_target(insn))
		insn->has_target =
		    resolve_operand(insn->text, address, &insn->target);
	else if (is_among(insn->text, " adrp "))
		(void)resolve_operand(
		    insn->text, address - address % ARM64_PAGE_BYTES, &data);
	else if (is_among(insn->text, " adr ldr ldrsw prfm ") &&
	    strchr(insn->text, '[') == NULL)
		(void)resolve_operand(insn->text, address, &data);
	return true;
}

void
disassemble(const struct disassembler *d, const uint8_t *code, size_t size,
    uint64_t address, struct instruction *insn)
{
	*insn = (struct instruction) { 0 };
	if ((d->arm64 ? decode_arm64 : decode_x86)(
		d->decoder, code, size, address, insn))
		return;
	*insn = (struct instruction) { .kind = INSTRUCTION_INVALID,
		.size = (uint32_t)min_u64(
		    size, d->arm64 ? ARM64_INSTRUCTION_BYTES : 1),
		.text = ".byte" };
	for (uint32_t i = 0; i < insn->size; i++) {
		const size_t used = strlen(insn->text);

		(void)snprintf(insn->text + used, sizeof(insn->text) - used,
		    "%s 0x%02x", i > 0 ? "," : "", code[i]);
	}
}
