#include "analysis/dwarf/line_table.h"

#include <dwarf.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/leb128.h"
#include "base/macros.h"

enum { ROWS_MAX = 1 << 22 };

struct line_program {
	struct line_table *table;
	const struct binary *binary;
	struct cursor code;
	uint8_t instruction_size, line_range, opcode_base;
	int8_t line_base;
	const uint8_t *operand_counts;

	struct line_row state; /* `start' is the address register */
	struct line_row previous;
	bool in_sequence, live;
};

static bool
read_header(struct line_program *p, struct cursor c)
{
	uint64_t length = cursor_u32(&c), version;
	const bool wide = length == UINT32_MAX;

	if (wide)
		length = cursor_u64(&c);
	if (length > cursor_left(&c))
		return false;
	c.size = c.off + length;
	version = cursor_u16(&c);
	cursor_skip(&c, version >= 5 ? 2 : 0);
	length = wide ? cursor_u64(&c) : cursor_u32(&c);
	p->code = c;
	cursor_skip(&p->code, length);
	p->instruction_size = cursor_u8(&c);
	cursor_skip(&c, version >= 4 ? 2 : 1);
	p->line_base = (int8_t)cursor_u8(&c);
	p->line_range = cursor_u8(&c);
	p->opcode_base = cursor_u8(&c);
	p->operand_counts = cursor_take(&c, (uint64_t)p->opcode_base - 1);
	return !c.failed && version >= 2 && version <= 5 && p->line_range != 0;
}

/* A row ends the one before it. */
static bool
add_row(struct line_program *p)
{
	struct line_table *t = p->table;

	if (!p->in_sequence) {
		p->live = binary_is_code(p->binary, p->state.start);
	} else if (p->live && p->previous.start < p->state.start) {
		if (t->count == ROWS_MAX ||
		    !ARRAY_RESERVE(t->rows, t->capacity, t->count + 1))
			return false;
		p->previous.end = p->state.start;
		t->rows[t->count++] = p->previous;
	}
	p->in_sequence = true;
	p->previous = p->state;
	p->state.discriminator = 0;
	return true;
}

static void
begin_sequence(struct line_program *p)
{
	p->state = (struct line_row) { .file = 1, .line = 1 };
	p->in_sequence = false;
}

static bool
run_extended(struct line_program *p)
{
	const uint64_t size = cursor_uleb128(&p->code);
	struct cursor c = p->code;
	const uint8_t opcode = cursor_u8(&c);

	cursor_skip(&p->code, size);
	if (opcode == DW_LNE_set_address)
		p->state.start = size == 5 ? cursor_u32(&c) : cursor_u64(&c);
	if (opcode == DW_LNE_set_discriminator)
		p->state.discriminator = (uint32_t)cursor_uleb128(&c);
	if (opcode != DW_LNE_end_sequence)
		return true;
	if (!add_row(p))
		return false;
	begin_sequence(p);
	return true;
}

static void
advance(struct line_program *p, uint64_t instructions)
{
	p->state.start += instructions * p->instruction_size;
}

static bool
run_opcode(struct line_program *p, uint8_t opcode)
{
	if (opcode >= p->opcode_base) {
		const unsigned special = (unsigned)(opcode - p->opcode_base);

		advance(p, special / p->line_range);
		p->state.line +=
		    (uint32_t)p->line_base + special % p->line_range;
		return add_row(p);
	}
	switch (opcode) {
	case 0:
		return run_extended(p);
	case DW_LNS_copy:
		return add_row(p);
	case DW_LNS_advance_pc:
		advance(p, cursor_uleb128(&p->code));
		break;
	case DW_LNS_advance_line:
		p->state.line += (uint32_t)cursor_sleb128(&p->code);
		break;
	case DW_LNS_set_file:
		p->state.file = (uint32_t)cursor_uleb128(&p->code);
		break;
	case DW_LNS_const_add_pc:
		advance(p, (255u - p->opcode_base) / p->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		p->state.start += cursor_u16(&p->code);
		break;
	default:
		for (unsigned i = 0; i < p->operand_counts[opcode - 1]; i++)
			(void)cursor_uleb128(&p->code);
	}
	return true;
}

static int
by_start(const void *a, const void *b)
{
	return compare_u64(((const struct line_row *)a)->start,
	    ((const struct line_row *)b)->start);
}

bool
line_table_read(struct line_table *t, const struct binary *b, struct cursor c)
{
	struct line_program p = { .table = t, .binary = b };
	bool ok = read_header(&p, c);

	begin_sequence(&p);
	while (ok && !p.code.failed && cursor_left(&p.code) > 0)
		ok = run_opcode(&p, cursor_u8(&p.code));
	if (t->count > 1)
		qsort(t->rows, t->count, sizeof(*t->rows), by_start);
	return ok && !p.code.failed;
}

static int
covers(const void *key, const void *item)
{
	const uint64_t address = *(const uint64_t *)key;
	const struct line_row *row = item;

	return address < row->start ? -1 : address >= row->end;
}

const struct line_row *
line_table_find(const struct line_table *t, uint64_t address)
{
	return t->count > 0 ?
	    bsearch(&address, t->rows, t->count, sizeof(*t->rows), covers) :
	    NULL;
}
