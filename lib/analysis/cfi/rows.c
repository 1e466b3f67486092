#include "analysis/cfi/rows.h"

#include <dwarf.h>

#include "analysis/dwarf/source_lines.h"
#include "base/array.h"

enum { CACHE_BYTES_MAX = 16 << 20, READS_MAX = 128 };

static size_t
table_bytes(const struct table *t)
{
	return t->mask * sizeof(*t->slots);
}

size_t
cfi_bytes(const struct cfi *c)
{
	if (c == NULL)
		return 0;
	return table_bytes(&c->rule_by_block) +
	    table_bytes(&c->rule_by_address[false]) +
	    table_bytes(&c->rule_by_address[true]) +
	    c->rule_capacity * sizeof(*c->rules) +
	    c->operation_capacity * sizeof(*c->operations);
}

void
cfi_free(struct cfi *c)
{
	if (c == NULL)
		return;
	table_free(&c->rule_by_address[false]);
	table_free(&c->rule_by_address[true]);
	table_free(&c->rule_by_block);
	table_free(&c->rule_by_content);
	table_free(&c->operations_by_content);
	free(c->frames.sound);
	free(c->rules);
	free(c->operations);
	if (c->eh_frame != NULL)
		(void)dwarf_cfi_end(c->eh_frame);
	(void)dwarf_end(c->dwarf);
	binary_close(c->debug_file);
	free(c);
}

static Dwarf_CFI *
damaged(struct image *image)
{
	image_warn(image, "its unwinding tables are damaged");
	return NULL;
}

static Dwarf_CFI *
open_eh_frame(struct image *image)
{
	return screen_eh_frame(image->binary, &image->cfi->frames) ?
	    dwarf_getcfi_elf(image->binary->elf) :
	    damaged(image);
}

static Dwarf_CFI *
eh_frame(struct image *image, uint64_t address)
{
	struct cfi *c = image->cfi;

	/* libdw's tree of the entries it has seen soon costs more than the
	 * index. */
	if (c->eh_frame != NULL && c->frames.index.size > 0 &&
	    ++c->reads % READS_MAX == 0) {
		(void)dwarf_cfi_end(c->eh_frame);
		c->eh_frame = dwarf_getcfi_elf(image->binary->elf);
	}
	return c->eh_frame == NULL || screen_address(&c->frames, address) ?
	    c->eh_frame :
	    damaged(image);
}

static const struct section *
debug_section(const struct binary *b)
{
	const struct section *plain = binary_section(b, ".debug_frame");

	return plain != NULL ? plain : binary_section(b, ".zdebug_frame");
}

static Dwarf_CFI *
debug_frame(struct image *image)
{
	struct cfi *c = image->cfi;
	const struct binary *b = image->binary;
	char root[PATH_MAX];

	if (c->debug_frame_opened)
		return c->debug_frame;
	c->debug_frame_opened = true;
	if (debug_section(b) == NULL)
		b = c->debug_file = debugfile_find(
		    &(struct debug_query) { .build_id = &b->build_id,
			.binary = b,
			.path = image->path,
			.root = image_root(image, root),
			.local = true });
	if (b != NULL && debug_section(b) != NULL &&
	    (c->dwarf = lines_begin_dwarf(b, DWARF_FOR_FRAMES)) != NULL)
		c->debug_frame = screen_debug_frame(b, debug_section(b)) ?
		    dwarf_getcfi(c->dwarf) :
		    damaged(image);
	return c->debug_frame;
}

static bool
keep_expression(
    struct cfi *c, const Dwarf_Op *ops, size_t count, struct recipe *recipe)
{
	const size_t size = count * sizeof(struct operation);
	struct operation *copy;
	uint64_t key;
	uint32_t at;

	if (count == 0 || count > EXPRESSION_MAX ||
	    !ARRAY_RESERVE(
		c->operations, c->operation_capacity, c->noperations + count))
		return false;
	copy = c->operations + c->noperations;
	for (size_t i = 0; i < count; i++)
		copy[i] =
		    ops[i].atom == DW_OP_bregx && ops[i].number < REGISTERS ?
		    (struct operation) { DW_OP_breg0 + ops[i].number,
			    ops[i].number2 } :
		    (struct operation) { ops[i].atom, ops[i].number };
	key = hash_bytes(copy, size, 0);
	at = table_get(&c->operations_by_content, key);
	if (at == TABLE_NONE || memcmp(c->operations + at, copy, size) != 0) {
		at = (uint32_t)c->noperations;
		c->noperations += count;
		(void)table_set(&c->operations_by_content, key, at);
	}
	recipe->base = FROM_EXPRESSION;
	recipe->source = (uint8_t)count;
	recipe->offset = (int32_t)at;
	return true;
}

static bool
set_offset(struct recipe *recipe, Dwarf_Word offset)
{
	recipe->offset = (int32_t)offset;
	return recipe->offset == (int64_t)offset;
}

static bool
read_cfa(struct cfi *c, Dwarf_Frame *frame, struct recipe *recipe)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) != 0)
		return false;
	if (count != 1 || ops[0].atom != DW_OP_bregx)
		return keep_expression(c, ops, count, recipe);
	recipe->base = FROM_REGISTER;
	recipe->source = (uint8_t)ops[0].number;
	return ops[0].number < REGISTERS && set_offset(recipe, ops[0].number2);
}

enum finding { FOUND, SAME, UNDEFINED, UNREADABLE };

static enum finding
read_register(struct cfi *c, Dwarf_Frame *frame, int number, struct recipe *out)
{
	struct recipe recipe = { .target = (uint8_t)number, .load = true };
	Dwarf_Op memory[3], *ops;
	size_t count;
	bool ok;

	if (dwarf_frame_register(frame, number, memory, &ops, &count) != 0)
		return UNREADABLE;
	if (count == 0)
		return ops == NULL ? SAME : UNDEFINED;
	if (ops[count - 1].atom == DW_OP_stack_value) {
		recipe.load = false;
		count--;
	}
	if (count == 1 && ops[0].atom == DW_OP_regx) {
		recipe.base = FROM_REGISTER;
		recipe.source = (uint8_t)ops[0].number;
		recipe.load = false;
		ok = ops[0].number < REGISTERS;
	} else if (ops[0].atom == DW_OP_call_frame_cfa &&
	    (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst))) {
		ok = set_offset(&recipe, count == 2 ? ops[1].number : 0);
	} else {
		ok = keep_expression(c, ops, count, &recipe);
	}
	if (ok)
		*out = recipe;
	return ok ? FOUND : UNREADABLE;
}

static bool
translate(struct cfi *c, Dwarf_Frame *frame, bool x86, struct rule *rule)
{
	bool signal;
	const int column = dwarf_frame_info(frame, NULL, NULL, &signal);
	enum finding pc;

	if (column < 0 || column >= REGISTERS)
		return false;
	pc = read_register(c, frame, column, &rule->pc);
	if (pc == UNDEFINED) {
		rule->kind = RULE_OUTERMOST;
		return true;
	}
	if (pc == SAME)
		rule->pc = (struct recipe) { .base = FROM_REGISTER,
			.source = (uint8_t)column };
	if (pc == UNREADABLE || (pc == SAME && x86) ||
	    !read_cfa(c, frame, &rule->cfa))
		return false;
	rule->kind = signal ? RULE_SIGNAL : RULE_CALL;
	rule->simple = true;
	/* libdw calls rbx undefined unless saved, so that too means unchanged.
	 */
	for (int i = 0; i < (x86 ? X86_PC : REGISTERS); i++) {
		struct recipe *recipe = &rule->saved[rule->count];

		if (i == column || read_register(c, frame, i, recipe) != FOUND)
			continue;
		if (i == (x86 ? X86_SP : ARM64_SP) &&
		    recipe->base == FROM_CFA && !recipe->load &&
		    recipe->offset == 0)
			continue;
		rule->simple &= recipe->base == FROM_CFA && recipe->load;
		rule->count++;
	}
	return true;
}

/* Returns where the rule ends, or 0 if there is none. */
static uint64_t
read_from(
    struct image *image, Dwarf_CFI *table, uint64_t address, struct rule *rule)
{
	Dwarf_Frame *frame;
	Dwarf_Addr end = 0;

	if (table == NULL || dwarf_cfi_addrframe(table, address, &frame) != 0)
		return 0;
	/* libdw's start is too early after a restore_state, but its end is
	 * right. */
	if (translate(image->cfi, frame,
		image->binary->header.e_machine == EM_X86_64, rule))
		(void)dwarf_frame_info(frame, NULL, &end, NULL);
	else
		memset(rule, 0, sizeof(*rule));
	free(frame);
	return end;
}

static void
read_rule(struct image *image, uint64_t address, bool exact, struct rule *rule)
{
	const struct binary *b = image->binary;

	if (rule_for_goroutine_entry(b, address, exact, rule))
		return;
	/* Where arm64's vDSO has CFI for this, it skips a frame. */
	if (image->kind == IMAGE_VDSO &&
	    rule_for_signal_return(b, address, exact, rule))
		return;
	if (read_from(image, eh_frame(image, address), address, rule) == 0 &&
	    read_from(image, debug_frame(image), address, rule) == 0)
		(void)rule_by_sight(b, address, exact, rule);
}

static uint32_t
keep_rule(struct cfi *c, const struct rule *rule)
{
	const size_t size =
	    offsetof(struct rule, saved) + rule->count * sizeof(struct recipe);
	const uint64_t key = hash_bytes(rule, size, 0);
	const uint32_t at = table_get(&c->rule_by_content, key);

	if (at != TABLE_NONE && memcmp(&c->rules[at], rule, size) == 0)
		return at;
	if (!ARRAY_RESERVE(c->rules, c->rule_capacity, c->nrules + 1))
		return TABLE_NONE;
	c->rules[c->nrules] = *rule;
	(void)table_set(&c->rule_by_content, key, (uint32_t)c->nrules);
	return (uint32_t)c->nrules++;
}

/* The rule of the block that holds the address, or CFI_MIXED. */
static uint32_t
read_block(struct image *image, uint64_t address)
{
	struct cfi *c = image->cfi;
	const uint64_t block = address / CFI_BLOCK, first = block * CFI_BLOCK;
	struct rule rule = { .kind = RULE_NONE };
	uint32_t at = table_get(&c->rule_by_block, block);

	if (at != TABLE_NONE)
		return at;
	if (image->kind == IMAGE_VDSO ||
	    read_from(image, eh_frame(image, first), first, &rule) <
		first + CFI_BLOCK ||
	    (at = keep_rule(c, &rule)) == TABLE_NONE)
		at = CFI_MIXED;
	(void)table_add(&c->rule_by_block, block, at);
	return at;
}

const struct rule *
cfi_read_rule(struct image *image, uint64_t address, bool exact)
{
	static const struct rule none = { .kind = RULE_NONE };
	const struct binary *b = image_binary(image);
	struct rule rule = none;
	uint32_t at;

	if (b == NULL || !binary_is_intact(b) ||
	    b->header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    b->header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    (b->header.e_machine != EM_X86_64 &&
		b->header.e_machine != EM_AARCH64))
		return &none;
	if (cfi_bytes(image->cfi) > CACHE_BYTES_MAX) {
		cfi_free(image->cfi);
		image->cfi = NULL;
	}
	if (image->cfi == NULL) {
		if ((image->cfi = calloc(1, sizeof(*image->cfi))) == NULL)
			return &none;
		image->cfi->eh_frame = open_eh_frame(image);
	}
	if (exact && (at = read_block(image, address)) != CFI_MIXED)
		return &image->cfi->rules[at];
	read_rule(image, address, exact, &rule);
	if ((at = keep_rule(image->cfi, &rule)) == TABLE_NONE)
		return &none;
	(void)table_add(&image->cfi->rule_by_address[exact], address, at);
	return &image->cfi->rules[at];
}
