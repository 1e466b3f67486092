#include "analysis/cfi/rows.h"

#include <dwarf.h>

#include "analysis/cfi/entry_points.h"
#include "analysis/cfi/go_rows.h"
#include "analysis/cfi/heuristics.h"
#include "analysis/dwarf/sections.h"
#include "analysis/elf/debug_file.h"
#include "base/array.h"
#include "base/macros.h"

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
	return table_bytes(&c->row_by_address[false]) +
	    table_bytes(&c->row_by_address[true]) +
	    table_bytes(&c->skipped_callers) +
	    c->rows.capacity * sizeof(*c->rows.items) +
	    c->operation_capacity * sizeof(*c->operations);
}

void
cfi_clear(struct cfi *c)
{
	if (c == NULL)
		return;
	table_free(&c->row_by_address[false]);
	table_free(&c->row_by_address[true]);
	table_free(&c->operations_by_content);
	table_free(&c->skipped_callers);
	table_free(&c->libc_starts);
	free(c->extents.items);
	free(c->frames.validated);
	cfi_row_set_clear(&c->rows);
	free(c->operations);
	if (c->eh_frame != NULL)
		(void)dwarf_cfi_end(c->eh_frame);
	(void)dwarf_end(c->dwarf);
	binary_close(c->debug_file);
	*c = (struct cfi) { 0 };
}

static Dwarf_CFI *
damaged(struct cfi *c)
{
	c->damaged = true;
	return NULL;
}

static void
open_eh_frame(struct cfi *c, const struct binary *b)
{
	if (c->eh_frame_opened)
		return;
	c->eh_frame_opened = true;
	c->eh_frame = cfi_validate_eh_frame(b, &c->frames) ?
	    dwarf_getcfi_elf(b->elf) :
	    damaged(c);
}

static Dwarf_CFI *
eh_frame(struct cfi *c, const struct cfi_source *source, uint64_t address)
{
	open_eh_frame(c, source->binary);
	/* libdw's tree of the entries it has seen soon costs more than the
	 * index. */
	if (c->eh_frame != NULL && c->frames.index.size > 0 &&
	    ++c->reads % READS_MAX == 0) {
		(void)dwarf_cfi_end(c->eh_frame);
		c->eh_frame = dwarf_getcfi_elf(source->binary->elf);
	}
	return c->eh_frame == NULL ||
		cfi_validate_address(&c->frames, address) ?
	    c->eh_frame :
	    damaged(c);
}

static const struct section *
debug_section(const struct binary *b)
{
	const struct section *plain = binary_section(b, ".debug_frame");

	return plain != NULL ? plain : binary_section(b, ".zdebug_frame");
}

static Dwarf_CFI *
debug_frame(struct cfi *c, const struct cfi_source *source)
{
	const struct binary *b = source->binary;

	if (c->debug_frame_opened)
		return c->debug_frame;
	c->debug_frame_opened = true;
	if (debug_section(b) == NULL)
		b = c->debug_file = debug_file_find(
		    &(struct debug_query) { .build_id = &b->build_id,
			.binary = b,
			.path = source->path,
			.root = source->root,
			.local = true });
	if (b != NULL && debug_section(b) != NULL &&
	    (c->dwarf = sections_begin_dwarf(b, DWARF_FOR_FRAMES)) != NULL)
		c->debug_frame = cfi_validate_debug_frame(b, debug_section(b)) ?
		    dwarf_getcfi(c->dwarf) :
		    damaged(c);
	return c->debug_frame;
}

static bool
intern_expression(struct cfi *c, const Dwarf_Op *ops, size_t count,
    struct register_rule *rule)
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
	rule->base = FROM_EXPRESSION;
	rule->source = (uint8_t)count;
	rule->offset = (int32_t)at;
	return true;
}

static bool
set_offset(struct register_rule *rule, Dwarf_Word offset)
{
	rule->offset = (int32_t)offset;
	return rule->offset == (int64_t)offset;
}

static bool
read_cfa(struct cfi *c, Dwarf_Frame *frame, struct register_rule *rule)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) != 0)
		return false;
	if (count != 1 || ops[0].atom != DW_OP_bregx)
		return intern_expression(c, ops, count, rule);
	rule->base = FROM_REGISTER;
	rule->source = (uint8_t)ops[0].number;
	return ops[0].number < REGISTERS && set_offset(rule, ops[0].number2);
}

enum register_state { FOUND, SAME, UNDEFINED, UNREADABLE };

static enum register_state
read_register(
    struct cfi *c, Dwarf_Frame *frame, int number, struct register_rule *out)
{
	struct register_rule rule = { .target = (uint8_t)number, .load = true };
	Dwarf_Op memory[3], *ops;
	size_t count;
	bool ok;

	if (dwarf_frame_register(frame, number, memory, &ops, &count) != 0)
		return UNREADABLE;
	if (count == 0)
		return ops == NULL ? SAME : UNDEFINED;
	if (ops[count - 1].atom == DW_OP_stack_value) {
		rule.load = false;
		count--;
	}
	if (count == 1 && ops[0].atom == DW_OP_regx) {
		rule.base = FROM_REGISTER;
		rule.source = (uint8_t)ops[0].number;
		rule.load = false;
		ok = ops[0].number < REGISTERS;
	} else if (ops[0].atom == DW_OP_call_frame_cfa &&
	    (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst))) {
		ok = set_offset(&rule, count == 2 ? ops[1].number : 0);
	} else {
		ok = intern_expression(c, ops, count, &rule);
	}
	if (ok)
		*out = rule;
	return ok ? FOUND : UNREADABLE;
}

static bool
convert_frame(
    struct cfi *c, Dwarf_Frame *frame, unsigned machine, struct cfi_row *row)
{
	const bool x86 = machine != EM_AARCH64, narrow = machine == EM_386;
	const int sp = narrow ? I386_SP : x86 ? X86_SP : ARM64_SP;
	const int count = narrow ? I386_PC : x86 ? X86_PC : REGISTERS;
	bool signal;
	const int column = dwarf_frame_info(frame, NULL, NULL, &signal);
	enum register_state pc;

	if (column < 0 || column >= REGISTERS)
		return false;
	pc = read_register(c, frame, column, &row->pc);
	if (pc == UNDEFINED) {
		row->kind = ROW_OUTERMOST;
		return true;
	}
	if (pc == SAME)
		row->pc = (struct register_rule) { .base = FROM_REGISTER,
			.source = (uint8_t)column };
	if (pc == UNREADABLE || (pc == SAME && x86) ||
	    !read_cfa(c, frame, &row->cfa))
		return false;
	row->kind = signal ? ROW_SIGNAL : ROW_CALL;
	row->simple = true;
	/* libdw calls rbx undefined unless saved, so that too means unchanged.
	 */
	for (int i = 0; i < count; i++) {
		struct register_rule *rule = &row->saved[row->count];

		if (i == column || read_register(c, frame, i, rule) != FOUND)
			continue;
		if (i == sp && rule->base == FROM_CFA && !rule->load &&
		    rule->offset == 0)
			continue;
		row->simple &= rule->base == FROM_CFA && rule->load && i != sp;
		row->count++;
	}
	return true;
}

/* False if the table has no usable row for the address. */
static bool
read_from(struct cfi *c, const struct cfi_source *source, Dwarf_CFI *table,
    uint64_t address, struct cfi_row *row)
{
	Dwarf_Frame *frame;
	bool found;

	if (table == NULL || dwarf_cfi_addrframe(table, address, &frame) != 0)
		return false;
	found = convert_frame(c, frame, source->binary->header.e_machine, row);
	if (!found)
		memset(row, 0, sizeof(*row));
	free(frame);
	return found;
}

const struct pclntab *
cfi_pclntab(struct cfi *c, const struct binary *b)
{
	if (!c->go_opened)
		(void)pclntab_open(&c->go, b);
	c->go_opened = true;
	return &c->go;
}

/* Tries each source of rows in order, and leaves ROW_NONE if none has one. */
static void
read_row(struct cfi *c, const struct cfi_source *source, uint64_t address,
    bool exact, struct cfi_row *row)
{
	const struct binary *b = source->binary;

	if (cfi_pclntab(c, b)->count > 0 ?
		cfi_guess_signal_return(b, address, exact, row) ||
		    go_read_row(&c->go, address, exact, row) :
		cfi_guess_goroutine_entry(b, address, exact, row))
		return;
	if (!exact && entry_guess_coroutine(b, address + 1, row))
		return;
	/* Where arm64's vDSO has CFI for this, it skips a frame. */
	if (source->is_vdso && cfi_guess_signal_return(b, address, exact, row))
		return;
	if (read_from(c, source, eh_frame(c, source, address), address, row) ||
	    read_from(c, source, debug_frame(c, source), address, row))
		return;
	if (!exact && entry_guess_without_cfi(b, address + 1, row))
		return;
	if (!cfi_can_infer(b)) {
		(void)cfi_guess_row(b, address, exact, row);
	} else if (!cfi_guess_known_code(b, address, exact, row) &&
	    !cfi_infer_row(b, address, exact, row)) {
		/* Such code seldom keeps a frame pointer. */
		row->kind = ROW_NO_CALLER;
	}
}

static bool
is_supported(const struct binary *b)
{
	const unsigned machine = b->header.e_machine;

	return b->header.e_ident[EI_DATA] == ELFDATA2LSB &&
	    (b->header.e_ident[EI_CLASS] == ELFCLASS32 ?
		    machine == EM_386 :
		    machine == EM_X86_64 || machine == EM_AARCH64);
}

const struct cfi_row *
cfi_read_row(struct cfi *c, const struct cfi_source *source, uint64_t address,
    bool exact)
{
	const struct binary *b = source->binary;
	struct cfi_row row = { .kind = ROW_NONE };
	uint32_t at;

	if (!binary_is_intact(b) || !is_supported(b))
		return NULL;
	if (cfi_bytes(c) > CACHE_BYTES_MAX)
		cfi_clear(c);
	read_row(c, source, address, exact, &row);
	if ((at = cfi_row_set_intern(&c->rows, &row)) == TABLE_NONE)
		return NULL;
	(void)table_add(&c->row_by_address[exact], address, at);
	return &c->rows.items[at];
}

uint64_t
cfi_skipped_caller(
    struct cfi *c, uint64_t address, uint64_t callee, uint64_t return_address)
{
	const uint64_t key =
	    hash_mix(hash_mix(address, callee), return_address);
	uint32_t offset = table_get(&c->skipped_callers, key);

	if (offset == TABLE_NONE) {
		offset = (uint32_t)excess(
		    go_skipped_caller(&c->go, address, callee, return_address),
		    c->go.text_start);
		(void)table_add(&c->skipped_callers, key, offset);
	}
	return offset != 0 ? c->go.text_start + offset : 0;
}

bool
cfi_find_extent(struct cfi *c, const struct binary *b, uint64_t address,
    struct extent *extent)
{
	if (!is_supported(b) || !binary_looks_intact(b))
		return false;
	open_eh_frame(c, b);
	return c->eh_frame != NULL &&
	    extents_find(&c->frames, &c->extents, address, extent);
}

bool
cfi_is_libc_start(
    struct cfi *c, const struct cfi_source *source, uint64_t address)
{
	uint32_t answer = table_get(&c->libc_starts, address);
	struct extent extent;

	if (answer == TABLE_NONE) {
		answer = entry_is_libc_start(source->binary, address,
		    cfi_find_extent(c, source->binary, address - 1, &extent) ?
			&extent :
			NULL);
		(void)table_add(&c->libc_starts, address, answer);
	}
	return answer != 0;
}
