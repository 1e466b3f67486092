/*
 * The callgrind format. A call's cost counts only where the callee is not on
 * the stack already, so that no function's inclusive cost exceeds the total.
 */
#include <inttypes.h>

#include "analysis/format/format.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "analysis/util/text.h"
#include "analysis/view/frame_iter.h"
#include "analysis/view/labels.h"
#include "analysis/view/report.h"
#include "analysis/view/tree_walk.h"
#include "base/array.h"

/* What one event cost at a frame: in its own code, or in one callee. */
struct call_cost {
	uint32_t function; /* PROFILE_NONE for the synthetic root */
	struct frame_ref ref;
	uint32_t callee; /* or PROFILE_NONE */
	uint32_t event;
	uint64_t samples, amount;
};

/* Where a function is said to be: at the lowest of its frames. */
struct function_position {
	const char *name, *object, *file; /* escaped */
	struct frame_ref ref;
	uint32_t active; /* how often it is in callgrind.path */
	bool used;
};

/* A frame of the stack in hand, and the cost under it so far. */
struct open_call {
	struct frame_ref ref;
	uint32_t function, node_depth;
	uint64_t samples, amount;
};

struct callgrind {
	const struct report *report;
	const struct profile *profile;
	struct call_cost *costs;
	size_t ncosts, capacity;
	struct table index;
	struct function_position *positions;
	struct node_path node_path;
	struct open_call *path; /* the first is the root */
	size_t depth, path_capacity;
	struct labels texts;
	const char **file_of; /* by frame, escaped */
	struct writer *out;
};

static inline bool
add_cost(struct callgrind *g, struct call_cost wanted)
{
	const uint64_t key =
	    hash_mix((uint64_t)wanted.ref.location << 32 | wanted.ref.frame,
		(uint64_t)wanted.callee << 32 | wanted.event);
	size_t step = 0;
	uint32_t index;

	while ((index = table_next(&g->index, key, &step)) != TABLE_NONE) {
		struct call_cost *old = &g->costs[index];

		if (old->ref.location == wanted.ref.location &&
		    old->ref.frame == wanted.ref.frame &&
		    old->callee == wanted.callee &&
		    old->event == wanted.event) {
			old->samples += wanted.samples;
			old->amount += wanted.amount;
			return true;
		}
	}
	if (!ARRAY_RESERVE(g->costs, g->capacity, g->ncosts + 1) ||
	    !table_add(&g->index, key, (uint32_t)g->ncosts))
		return false;
	g->costs[g->ncosts++] = wanted;
	return true;
}

static inline struct call_cost
cost_at(const struct open_call *at, uint32_t callee, uint32_t event,
    uint64_t samples, uint64_t amount)
{
	return (struct call_cost) { at->function, at->ref, callee, event,
		samples, amount };
}

/* Adds the cost of each call that is not in the first `kept' nodes to its
 * caller. */
static bool
leave_calls(struct callgrind *g, size_t kept, uint32_t event)
{
	while (g->path[g->depth].node_depth > kept) {
		const struct open_call *call = &g->path[g->depth--];
		struct open_call *caller = &g->path[g->depth];

		caller->samples += call->samples;
		caller->amount += call->amount;
		if (--g->positions[call->function].active == 0 &&
		    !add_cost(g,
			cost_at(caller, call->function, event, call->samples,
			    call->amount)))
			return false;
	}
	return true;
}

static bool
enter_calls(struct callgrind *g)
{
	const struct profile *p = g->profile;

	for (size_t i = g->node_path.shared; i < g->node_path.depth; i++) {
		const uint32_t location =
		    p->nodes[g->node_path.nodes[i]].location;
		const struct profile_location *at = &p->locations[location];

		if (!ARRAY_RESERVE(
			g->path, g->path_capacity, g->depth + at->nframes + 1))
			return false;
		for (uint32_t frame = at->first_frame + at->nframes;
		     frame-- > at->first_frame;) {
			const uint32_t function = p->frames[frame].function;

			g->positions[function].active++;
			g->path[++g->depth] =
			    (struct open_call) { { location, frame }, function,
				    .node_depth = (uint32_t)i + 1 };
		}
	}
	return true;
}

static bool
add_entry(struct callgrind *g, const struct profile_entry *entry)
{
	const struct profile *p = g->profile;
	const uint64_t amount =
	    series_amount(series_of_event(g->report, entry->event),
		entry->samples, entry->weight);
	struct open_call *leaf;

	if (!node_path_move(&g->node_path, p->nodes, entry->leaf) ||
	    !leave_calls(g, g->node_path.shared, entry->event) ||
	    !enter_calls(g))
		return false;
	leaf = &g->path[g->depth];
	leaf->samples += entry->samples;
	leaf->amount += amount;
	return add_cost(g,
	    cost_at(leaf, PROFILE_NONE, entry->event, entry->samples, amount));
}

static bool
add_entries(struct callgrind *g)
{
	const struct profile *p = g->profile;
	struct sort_key *keys = entries_in_tree_order(p);
	bool ok = keys != NULL && ARRAY_RESERVE(g->path, g->path_capacity, 1);

	if (ok)
		g->path[0] =
		    (struct open_call) { { PROFILE_NONE, PROFILE_NONE },
			    .function = PROFILE_NONE };
	for (size_t i = 0; ok && i < p->nentries; i++) {
		ok = add_entry(g, &p->entries[keys[i].index]);
		if (ok &&
		    (i + 1 == p->nentries ||
			keys[i + 1].part != keys[i].part)) {
			ok = leave_calls(g, 0, keys[i].part);
			g->node_path.depth = 0;
		}
	}
	free(keys);
	table_free(&g->index);
	return ok;
}

static uint64_t
address_of(const struct profile *profile, struct frame_ref ref)
{
	return ref.location != PROFILE_NONE ?
	    profile->locations[ref.location].address :
	    0;
}

/* The root first; then by function, address and callee. */
static int
compare_costs(const void *left, const void *right, void *arg)
{
	const struct callgrind *g = arg;
	const struct call_cost *a = left, *b = right;
	const uint64_t keys[][2] = {
		{ (uint32_t)(a->function + 1), (uint32_t)(b->function + 1) },
		{ address_of(g->profile, a->ref),
		    address_of(g->profile, b->ref) },
		{ (uint32_t)(a->callee + 1), (uint32_t)(b->callee + 1) },
		{ a->event, b->event },
	};

	for (size_t i = 0; i < nitems(keys); i++)
		if (keys[i][0] != keys[i][1])
			return compare_u64(keys[i][0], keys[i][1]);
	return 0;
}

/* Readers take "(1)" at the start of a name for an abbreviation. */
static const char *
escaped_name(struct callgrind *g, const char *text)
{
	uint32_t label;

	if (text == NULL)
		text = "???";
	g->texts.also =
	    text[0] == '(' && text[1] >= '0' && text[1] <= '9' ? "(" : NULL;
	label = labels_intern(&g->texts, text, NULL, LABEL_USER);
	return label != TABLE_NONE ? g->texts.items[label].text : NULL;
}

static bool
position_function(struct callgrind *g, uint32_t index, struct frame_ref ref)
{
	const struct profile *p = g->profile;
	const struct profile_function *function = &p->functions[index];
	struct function_position *position = &g->positions[index];

	if (g->file_of[ref.frame] == NULL &&
	    (g->file_of[ref.frame] =
		    escaped_name(g, p->frames[ref.frame].file)) == NULL)
		return false;
	if (position->used)
		return true;
	*position = (struct function_position) { .name = escaped_name(
						     g, function->name),
		.object = escaped_name(g,
		    function->object != PROFILE_NONE ?
			p->objects[function->object].path :
			NULL),
		.file = g->file_of[ref.frame],
		.ref = ref,
		.used = true };
	return position->name != NULL && position->object != NULL;
}

/*
 * A function that only ever calls back into its callers has no cost of its own
 * to place it, so the frames are gone through as well.
 */
static bool
position_functions(struct callgrind *g)
{
	const struct profile *p = g->profile;

	for (size_t i = 0; i < g->ncosts; i++)
		if (g->costs[i].function != PROFILE_NONE &&
		    !position_function(
			g, g->costs[i].function, g->costs[i].ref))
			return false;
	for (uint32_t i = 0; i < p->nlocations; i++)
		for (uint32_t j = 0; j < p->locations[i].nframes; j++) {
			const struct frame_ref ref = { i,
				p->locations[i].first_frame + j };

			if (!position_function(
				g, p->frames[ref.frame].function, ref))
				return false;
		}
	return true;
}

static bool
has_column(const struct callgrind *g, size_t event)
{
	return g->report->series_of[event] != PROFILE_NONE;
}

static void
put_column_name(struct writer *out, const char *name, size_t index)
{
	put_char(out, ' ');
	for (; *name != '\0'; name++) {
		const char lower = (char)(*name | 0x20);
		const bool plain = (lower >= 'a' && lower <= 'z') ||
		    (*name >= '0' && *name <= '9');

		put_bytes(out, plain ? name : "_", 1);
	}
	put_format(out, "_%zu", index);
}

static void
put_header(const struct callgrind *g)
{
	const struct profile *p = g->profile;
	const char *command = report_command(g->report);
	struct writer *out = g->out;

	put_format(out, "version: 1\ncreator: %s\n", front_end->name);
	if (command != NULL) {
		put_string(out, "cmd: ");
		text_put(writer_flush(out), command, NULL);
		put_char(out, '\n');
	}
	report_put_notes(g->report, out, "desc: Profile: ");
	put_string(out, "positions: instr line\nevents:");
	for (size_t i = 0; i < p->nevents; i++)
		if (has_column(g, i)) {
			put_column_name(out, p->events[i].name, i);
			if (series_amount_is_ns(series_of_event(g->report, i)))
				put_string(out, "_ns");
		}
	put_string(out,
	    g->report->nseries == 0 ? " samples\nsummary: 0" : "\nsummary:");
	for (size_t i = 0; i < p->nevents; i++)
		if (has_column(g, i))
			put_format(out, " %" PRIu64,
			    series_amount(series_of_event(g->report, i),
				p->events[i].samples, p->events[i].weight));
	put_char(out, '\n');
}

static void
put_field(struct writer *out, const char *field, const char *text)
{
	put_string(out, field);
	put_string(out, text);
	put_char(out, '\n');
}

static void
put_position(const struct callgrind *g, uint64_t address, uint32_t frame)
{
	put_hex(g->out, address);
	put_char(g->out, ' ');
	put_decimal(
	    g->out, frame != PROFILE_NONE ? g->profile->frames[frame].line : 0);
}

static void
put_call(const struct callgrind *g, const struct call_cost *first,
    const struct call_cost *end)
{
	const struct function_position *callee = &g->positions[first->callee];
	uint64_t samples = 0;

	for (const struct call_cost *cost = first; cost < end; cost++)
		samples += cost->samples;
	put_field(g->out, "cob=", callee->object);
	put_field(g->out, "cfi=", callee->file);
	put_field(g->out, "cfn=", callee->name);
	put_string(g->out, "calls=");
	put_decimal(g->out, samples);
	put_char(g->out, ' ');
	put_position(g, address_of(g->profile, callee->ref), callee->ref.frame);
	put_char(g->out, '\n');
}

/* The costs have one function, address and callee. */
static void
put_costs(const struct callgrind *g, const struct call_cost *cost,
    const struct call_cost *end)
{
	if (cost->callee != PROFILE_NONE)
		put_call(g, cost, end);
	put_position(g, address_of(g->profile, cost->ref), cost->ref.frame);
	for (uint32_t event = 0; cost < end; event++) {
		uint64_t amount = 0;

		for (; cost < end && cost->event == event; cost++)
			amount += cost->amount;
		if (has_column(g, event)) {
			put_char(g->out, ' ');
			put_decimal(g->out, amount);
		}
	}
	put_char(g->out, '\n');
}

static void
put_body(const struct callgrind *g)
{
	const struct call_cost *last = g->costs + g->ncosts, *end;
	uint32_t function = PROFILE_NONE;
	const char *file = NULL;

	put_string(g->out, "ob=???\nfl=???\nfn=root\n");
	for (const struct call_cost *cost = g->costs; cost < last; cost = end) {
		if (cost->function != function) {
			function = cost->function;
			file = g->positions[function].file;
			put_field(
			    g->out, "\nob=", g->positions[function].object);
			put_field(g->out, "fl=", file);
			put_field(g->out, "fn=", g->positions[function].name);
		}
		if (function != PROFILE_NONE &&
		    g->file_of[cost->ref.frame] != file) {
			file = g->file_of[cost->ref.frame];
			put_field(g->out, "fi=", file);
		}
		for (end = cost + 1; end < last && end->function == function &&
		     end->callee == cost->callee &&
		     address_of(g->profile, end->ref) ==
			 address_of(g->profile, cost->ref);)
			end++;
		put_costs(g, cost, end);
	}
}

static bool
gather_costs(struct callgrind *g)
{
	if (!add_entries(g))
		return false;
	if (g->ncosts > 0)
		qsort_r(
		    g->costs, g->ncosts, sizeof(*g->costs), compare_costs, g);
	return position_functions(g);
}

static int
write_callgrind(const struct report *report, struct writer *out)
{
	const struct profile *p = report->profile;
	struct callgrind g = { report, p,
		.positions =
		    calloc(p->nfunctions + 1, sizeof(struct function_position)),
		.file_of = calloc(p->nframes + 1, sizeof(char *)), .out = out };
	const bool ready =
	    g.positions != NULL && g.file_of != NULL && gather_costs(&g);

	if (ready)
		put_header(&g);
	if (ready && g.ncosts > 0)
		put_body(&g);
	free(g.costs);
	free(g.positions);
	free(g.path);
	free(g.file_of);
	node_path_free(&g.node_path);
	labels_free(&g.texts);
	return ready ? 0 : failure_no_memory();
}

const struct report_format format_callgrind = {
	.name = "callgrind",
	.letter = 'F',
	.help = "a callgrind file",
	.settings = FORMAT_USES_FRAMES | FORMAT_USES_ARGUMENTS,
	.needs_lines = true,
	.write = write_callgrind,
};
