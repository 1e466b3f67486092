/* LLVM's sample profile as text, for clang -fprofile-sample-use. */
#include <inttypes.h>

#include "analysis/dwarf/source_lines.h"
#include "analysis/format/format.h"
#include "analysis/util/failure.h"
#include "analysis/view/code_flow.h"
#include "base/array.h"
#include "base/table.h"

enum { SCOPES_MAX = 64, LINE_OFFSET_MASK = 0xffff };

/* In the order in which a node's children are written. */
enum node_kind { NODE_LINE, NODE_TARGET, NODE_FUNCTION };

/* A function has lines and inlined functions, and a line has call targets. */
struct fdo_node {
	uint32_t parent; /* TABLE_NONE for a function that is not inlined */
	enum node_kind kind;
	uint32_t offset, discriminator; /* of a line, or of an inlined call */
	const char *name;               /* "" for a line */
	uint64_t count, entries;
	uint32_t first_child, next; /* set by link_nodes() */
};

struct fdo_profile {
	struct code_counts counts;
	struct code_flow flow;
	struct fdo_node *nodes;
	size_t count, capacity;
	struct table index;
	uint64_t placed; /* of the counts' samples or runs */
};

/*
 * LLVM packs a base discriminator and a duplication factor, each into 1, 7 or
 * 14 bits. This takes the next off.
 */
static uint32_t
take_component(uint32_t *packed)
{
	const uint32_t bits = *packed >> 1;
	const bool wide = (bits & 0x20) != 0;

	if ((*packed & 1) != 0) {
		*packed = bits;
		return 0;
	}
	*packed >>= wide ? 14 : 7;
	return (wide ? bits >> 1 & 0xfe0 : 0) | (bits & 0x1f);
}

static int
compare_keys(const struct fdo_node *a, const struct fdo_node *b)
{
	int order;

	if ((order = compare_u64(a->parent, b->parent)) != 0 ||
	    (order = compare_u64(a->kind, b->kind)) != 0 ||
	    (order = compare_u64(a->offset, b->offset)) != 0 ||
	    (order = compare_u64(a->discriminator, b->discriminator)) != 0)
		return order;
	return strcmp(a->name, b->name);
}

/* TABLE_NONE if out of memory. The place is in the parent, or NULL. */
static uint32_t
intern_node(struct fdo_profile *f, uint32_t parent, enum node_kind kind,
    const struct lines_scope *place, const char *name)
{
	struct fdo_node node = { parent, kind, .name = name,
		.first_child = TABLE_NONE };
	size_t step = 0;
	uint64_t key;
	uint32_t at;

	if (place != NULL) {
		uint32_t packed = place->discriminator;

		node.offset =
		    (place->line - place->decl_line) & LINE_OFFSET_MASK;
		node.discriminator = take_component(&packed);
	}
	key = hash_bytes(name, strlen(name),
	    hash_mix(parent, (uint64_t)node.offset << 32 | node.discriminator));
	while ((at = table_next(&f->index, key, &step)) != TABLE_NONE)
		if (compare_keys(&f->nodes[at], &node) == 0)
			return at;
	if (!ARRAY_RESERVE(f->nodes, f->capacity, f->count + 1) ||
	    !table_add(&f->index, key, (uint32_t)f->count))
		return TABLE_NONE;
	f->nodes[f->count] = node;
	return (uint32_t)f->count++;
}

/* The format has no quoting, and gives these first characters a meaning. */
static bool
is_writable(const char *name)
{
	if (strchr("#![0123456789", name[0]) != NULL)
		return false;
	for (; *name != '\0'; name++)
		if ((unsigned char)*name <= ' ' || *name == ':' ||
		    *name == 0x7f)
			return false;
	return true;
}

/* Innermost first; 0 if the profile cannot name the address. */
static size_t
find_scopes(const struct fdo_profile *f, uint64_t address, uint64_t entry,
    struct lines_scope scopes[SCOPES_MAX])
{
	const size_t count = image_find_scopes(
	    f->counts.image, address, entry, scopes, SCOPES_MAX);

	for (size_t i = 0; i < count; i++)
		if (!is_writable(scopes[i].function))
			return 0;
	/* A function that the compiler made up has no line, but is only
	 * inlined. */
	return count > 0 && scopes[count - 1].decl_line != 0 ? count : 0;
}

/* The name of the function that ran and that starts at the address, or NULL. */
static const char *
function_at(const struct fdo_profile *f, uint64_t address)
{
	const struct code_list *functions = &f->counts.functions;
	const size_t at = code_list_seek(functions, address);
	struct lines_scope scopes[SCOPES_MAX];
	size_t count;

	if (at == functions->count || functions->items[at].from != address)
		return NULL;
	count = find_scopes(f, address, address, scopes);
	return count > 0 ? scopes[count - 1].function : NULL;
}

static bool
add_target(
    struct fdo_profile *f, uint32_t line, uint64_t address, uint64_t count)
{
	const char *name = count != 0 ? function_at(f, address) : NULL;
	uint32_t target;

	if (name == NULL)
		return true;
	if ((target = intern_node(f, line, NODE_TARGET, NULL, name)) ==
	    TABLE_NONE)
		return false;
	f->nodes[target].count += count;
	return true;
}

/* A jump to the start of another function is a tail call. */
static bool
is_call(const struct flow_instruction *insn, uint64_t target, uint64_t entry)
{
	return insn->kind == INSTRUCTION_CALL ||
	    (insn->kind == INSTRUCTION_JUMP && target != entry);
}

static bool
add_targets(struct fdo_profile *f, uint32_t line,
    const struct flow_instruction *insn, uint64_t entry)
{
	const struct code_list *branches = &f->counts.branches;

	if (!f->counts.from_branches)
		return !is_call(insn, insn->target, entry) ||
		    add_target(f, line, insn->target, insn->count);
	for (size_t i = code_list_seek(branches, insn->address);
	     i < branches->count && branches->items[i].from == insn->address;
	     i++)
		if (is_call(insn, branches->items[i].to, entry) &&
		    !add_target(f, line, branches->items[i].to,
			branches->items[i].count))
			return false;
	return true;
}

/* A line's count is the greatest of its instructions'; a function's, their sum.
 */
static bool
add_instruction(
    struct fdo_profile *f, const struct flow_instruction *insn, uint64_t entry)
{
	struct lines_scope scopes[SCOPES_MAX];
	const size_t depth = find_scopes(f, insn->address, entry, scopes);
	uint32_t node = TABLE_NONE, packed;
	uint64_t count;

	if (depth == 0)
		return true;
	f->placed += insn->observed;
	packed = scopes[0].discriminator;
	(void)take_component(&packed);
	count = insn->count * max_u64(take_component(&packed), 1);
	for (size_t i = depth; i-- > 0;) {
		node = intern_node(f, node, NODE_FUNCTION,
		    i + 1 < depth ? &scopes[i + 1] : NULL, scopes[i].function);
		if (node == TABLE_NONE)
			return false;
		f->nodes[node].count += count;
		if (i + 1 == depth && insn->address == entry)
			f->nodes[node].entries += insn->count;
	}
	if (scopes[0].line == 0)
		return true;
	if ((node = intern_node(f, node, NODE_LINE, &scopes[0], "")) ==
	    TABLE_NONE)
		return false;
	f->nodes[node].count = max_u64(f->nodes[node].count, count);
	return add_targets(f, node, insn, entry);
}

static int
add_functions(struct fdo_profile *f)
{
	const struct code_counts *c = &f->counts;
	const struct code_list *seen =
	    c->from_branches ? &c->ranges : &c->samples;
	uint64_t whole = 0;

	for (size_t i = 0; i < c->functions.count; i++) {
		const struct code_count *function = &c->functions.items[i];

		if (code_flow_read(&f->flow, function) < 0)
			return -1;
		for (size_t at = 0; at < f->flow.count; at++)
			if (!add_instruction(
				f, &f->flow.items[at], function->from))
				return failure_no_memory();
	}
	for (size_t i = 0; i < seen->count; i++)
		whole += seen->items[i].count;
	return code_counts_check_left_out(c, whole - min_u64(f->placed, whole),
	    whole,
	    "cannot be tied to a function's lines; build with -g, or with -gline-tables-only -fdebug-info-for-profiling");
}

static int
by_key(const void *a, const void *b, void *arg)
{
	const struct fdo_node *nodes = arg;

	return compare_keys(
	    &nodes[*(const uint32_t *)a], &nodes[*(const uint32_t *)b]);
}

/* Puts each node's children in order, and gives the first outermost function.
 */
static int
link_nodes(struct fdo_profile *f, uint32_t *first)
{
	uint32_t *order = calloc(f->count + 1, sizeof(*order));

	if (order == NULL)
		return failure_no_memory();
	for (uint32_t i = 0; i < f->count; i++)
		order[i] = i;
	qsort_r(order, f->count, sizeof(*order), by_key, f->nodes);
	for (size_t i = f->count; i-- > 0;) {
		struct fdo_node *node = &f->nodes[order[i]];
		uint32_t *head = node->parent != TABLE_NONE ?
		    &f->nodes[node->parent].first_child :
		    first;

		node->next = *head;
		*head = order[i];
	}
	free(order);
	return 0;
}

static void
put_place(struct writer *out, const struct fdo_node *node, size_t depth)
{
	put_blanks(out, depth);
	put_decimal(out, node->offset);
	if (node->discriminator != 0)
		put_format(out, ".%" PRIu32, node->discriminator);
	put_string(out, ": ");
}

/* Writes a node, the siblings after it and all below. Each line ends the last.
 */
static void
put_nodes(
    struct writer *out, const struct fdo_node *nodes, uint32_t at, size_t depth)
{
	for (; at != TABLE_NONE; at = nodes[at].next) {
		const struct fdo_node *node = &nodes[at];

		if (node->kind == NODE_TARGET) {
			put_char(out, ' ');
		} else if (depth > 0) {
			put_char(out, '\n');
			put_place(out, node, depth);
		}
		put_string(out, node->name);
		if (node->kind != NODE_LINE)
			put_char(out, ':');
		put_decimal(out, node->count);
		if (depth == 0)
			put_format(out, ":%" PRIu64, node->entries);
		put_nodes(out, nodes, node->first_child, depth + 1);
		if (depth == 0)
			put_char(out, '\n');
	}
}

static int
write_autofdo(const struct report *report, struct writer *out)
{
	struct fdo_profile f = { 0 };
	uint32_t first = TABLE_NONE;
	const bool ok = code_counts_gather(&f.counts, report) == 0 &&
	    code_flow_open(&f.flow, &f.counts) == 0 && add_functions(&f) == 0 &&
	    link_nodes(&f, &first) == 0;

	if (ok)
		put_nodes(out, f.nodes, first, 0);
	free(f.nodes);
	table_free(&f.index);
	code_flow_free(&f.flow);
	code_counts_free(&f.counts);
	return ok ? 0 : -1;
}

const struct report_format format_autofdo = {
	.name = "autofdo",
	.help = "a profile for clang -fprofile-sample-use",
	.extensions = { { ".afdo", "a profile for clang", NULL } },
	.settings = FORMAT_USES_BINARY,
	.needs_branches = true,
	.write = write_autofdo,
};
