/* BOLT's fdata: samples or branches, by symbol and offset. */
#include <inttypes.h>

#include "analysis/elf/symtab.h"
#include "analysis/format/format.h"
#include "analysis/machine/image_file.h"
#include "analysis/util/failure.h"
#include "analysis/view/code_flow.h"
#include "base/array.h"

#define NO_SYMBOL "is in no function of its symbol table; do not strip it"

struct bolt_symbol {
	uint64_t start, size, index;
	const char *name;
	bool local, function;
	uint32_t number; /* BOLT tells local namesakes apart by this, from 1 */
};

struct bolt_profile {
	struct code_counts counts;
	struct bolt_symbol *symbols; /* in order of address */
	size_t count, capacity;
};

static int
by_address(const void *left, const void *right)
{
	const struct bolt_symbol *a = left, *b = right;

	return a->start != b->start ? compare_u64(a->start, b->start) :
				      compare_u64(a->index, b->index);
}

static int
by_name(const void *left, const void *right)
{
	const struct bolt_symbol *a = left, *b = right;
	const int order = a->local != b->local ? a->local - b->local :
						 strcmp(a->name, b->name);

	return order != 0 ? order : by_address(a, b);
}

static bool
is_writable(const char *name)
{
	for (const char *at = name; *at != '\0'; at++)
		if ((unsigned char)*at < ' ' || *at == 0x7f)
			return false;
	return name[0] != '\0';
}

/* Variables count among the namesakes, and are then dropped. */
static void
number_symbols(struct bolt_profile *b)
{
	size_t kept = 0;

	if (b->count == 0)
		return;
	qsort(b->symbols, b->count, sizeof(*b->symbols), by_name);
	for (size_t i = 0; i < b->count; i++) {
		struct bolt_symbol *s = &b->symbols[i];

		if (s->local)
			s->number = i > 0 && strcmp(s[-1].name, s->name) == 0 ?
			    s[-1].number + 1 :
			    1;
	}
	for (size_t i = 0; i < b->count; i++)
		if (b->symbols[i].function)
			b->symbols[kept++] = b->symbols[i];
	b->count = kept;
	qsort(b->symbols, b->count, sizeof(*b->symbols), by_address);
}

/* BOLT goes by the binary's own .symtab, and not by a separate debug file. */
static int
read_symbols(struct bolt_profile *b)
{
	struct symtab_walk walk;
	GElf_Sym entry;

	if (!symtab_begin(&walk, image_binary(b->counts.image), ".symtab"))
		return failure_set(FAILURE_BAD_INPUT,
		    "%s has no symbol table, which BOLT needs; link it with -Wl,-q, and do not strip it",
		    b->counts.path);
	while (symtab_next(&walk, &entry)) {
		const char *name = symtab_name(&walk, &entry);
		const unsigned type = GELF_ST_TYPE(entry.st_info);

		if (name == NULL || !is_writable(name) || type == STT_FILE ||
		    entry.st_shndx == SHN_UNDEF)
			continue;
		if (!ARRAY_RESERVE(b->symbols, b->capacity, b->count + 1))
			return failure_no_memory();
		b->symbols[b->count++] = (struct bolt_symbol) { entry.st_value,
			entry.st_size, walk.index, name,
			GELF_ST_BIND(entry.st_info) == STB_LOCAL,
			.function = type == STT_FUNC && entry.st_size != 0 };
	}
	number_symbols(b);
	return 0;
}

/* The function that holds the address, or NULL. */
static const struct bolt_symbol *
find_symbol(const struct bolt_profile *b, uint64_t address)
{
	size_t low = 0;

	for (size_t high = b->count; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (b->symbols[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low > 0 &&
		address - b->symbols[low - 1].start < b->symbols[low - 1].size ?
	    &b->symbols[low - 1] :
	    NULL;
}

static void
put_address(struct writer *out, const struct bolt_profile *b, uint64_t address)
{
	const struct bolt_symbol *symbol = find_symbol(b, address);

	if (symbol == NULL) {
		put_string(out, "0 [unknown] 0 ");
		return;
	}
	put_string(out, "1 ");
	for (const char *at = symbol->name; *at != '\0'; at++) {
		if (*at == ' ' || *at == '\\')
			put_char(out, '\\');
		put_char(out, *at);
	}
	if (symbol->local)
		put_format(out, "/%" PRIu32, symbol->number);
	put_format(out, " %" PRIx64 " ", address - symbol->start);
}

static int
check_named(const struct bolt_profile *b, const struct code_list *list)
{
	uint64_t whole = 0, left_out = 0;

	for (size_t i = 0; i < list->count; i++) {
		whole += list->items[i].count;
		if (find_symbol(b, list->items[i].from) == NULL)
			left_out += list->items[i].count;
	}
	return code_counts_check_left_out(
	    &b->counts, left_out, whole, NO_SYMBOL);
}

/* BOLT looks for "cycles" and "instructions" in the event's name. */
static void
put_heading(struct writer *out, const char *event)
{
	put_string(out, "no_lbr ");
	for (; *event != '\0'; event++)
		put_char(
		    out, (char)(*event > ' ' && *event < 0x7f ? *event : '_'));
	put_string(out, ":\n");
}

static int
write_samples(const struct bolt_profile *b, struct writer *out)
{
	const struct code_list *samples = &b->counts.samples;

	if (check_named(b, samples) < 0)
		return -1;
	put_heading(out, b->counts.series->event->name);
	for (size_t i = 0; i < samples->count; i++) {
		if (find_symbol(b, samples->items[i].from) == NULL)
			continue;
		put_address(out, b, samples->items[i].from);
		put_format(out, "%" PRIu64 "\n", samples->items[i].count);
	}
	return 0;
}

/* Adds the edges that leave an instruction. BOLT takes no returns. */
static bool
add_edges(struct code_list *edges, const struct code_flow *flow, size_t index)
{
	const struct code_list *branches = &flow->counts->branches;
	const struct flow_instruction *insn = &flow->items[index];

	if (insn->fell_through != 0 && insn[1].starts_block &&
	    !code_list_add(edges,
		(struct code_count) { insn->address, insn[1].address,
		    .count = insn->fell_through }))
		return false;
	if (insn->kind == INSTRUCTION_RETURN || insn->kind == INSTRUCTION_PLAIN)
		return true;
	for (size_t i = code_list_seek(branches, insn->address);
	     i < branches->count && branches->items[i].from == insn->address;
	     i++)
		if (!code_list_add(edges, branches->items[i]))
			return false;
	return true;
}

/* The calls of the binary's functions from code that has no symbol in it. */
static bool
add_entries(struct code_list *edges, const struct bolt_profile *b)
{
	for (size_t i = 0; i < b->counts.branches.count; i++) {
		struct code_count edge = b->counts.branches.items[i];
		const struct bolt_symbol *callee = find_symbol(b, edge.to);

		if (callee == NULL || callee->start != edge.to ||
		    find_symbol(b, edge.from) != NULL)
			continue;
		edge.from = CODE_ELSEWHERE;
		if (!code_list_add(edges, edge))
			return false;
	}
	return true;
}

static int
find_edges(struct code_list *edges, const struct bolt_profile *b)
{
	const struct code_list *functions = &b->counts.functions;
	struct code_flow flow;
	int status = code_flow_open(&flow, &b->counts);

	for (size_t i = 0; status == 0 && i < functions->count; i++) {
		if (find_symbol(b, functions->items[i].from) == NULL)
			continue;
		status = code_flow_read(&flow, &functions->items[i]);
		for (size_t at = 0; status == 0 && at < flow.count; at++)
			if (!add_edges(edges, &flow, at))
				status = failure_no_memory();
	}
	code_flow_free(&flow);
	if (status == 0 && !add_entries(edges, b))
		status = failure_no_memory();
	code_list_settle(edges);
	return status;
}

static int
write_branches(const struct bolt_profile *b, struct writer *out)
{
	struct code_list edges = { 0 };
	const bool ok = check_named(b, &b->counts.ranges) == 0 &&
	    find_edges(&edges, b) == 0;

	for (size_t i = 0; ok && i < edges.count; i++) {
		const struct code_count *edge = &edges.items[i];

		put_address(out, b, edge->from);
		put_address(out, b, edge->to);
		put_format(out, "%" PRIu64 " %" PRIu64 "\n", edge->mispredicted,
		    edge->count);
	}
	free(edges.items);
	return ok ? 0 : -1;
}

static int
write_bolt(const struct report *report, struct writer *out)
{
	struct bolt_profile b = { 0 };
	const bool ok = code_counts_gather(&b.counts, report) == 0 &&
	    read_symbols(&b) == 0 &&
	    (b.counts.from_branches ? write_branches : write_samples)(
		&b, out) == 0;

	free(b.symbols);
	code_counts_free(&b.counts);
	return ok ? 0 : -1;
}

const struct report_format format_bolt = {
	.name = "bolt",
	.help = "a profile for llvm-bolt -data",
	.extensions = { { ".fdata", "a profile for BOLT", NULL } },
	.settings = FORMAT_USES_BINARY,
	.needs_branches = true,
	.write = write_bolt,
};
