#include "analysis/format/flame_stacks.h"

#include "analysis/view/frame_iter.h"

/* As in page/profile.js. */
enum { STACK_UNNAMED = 1, STACK_TRUNCATED = 2 };

struct stack_packer {
	struct flame_stacks *out;
	const struct flame *flame;
	struct named_stacks
	    tree; /* the flame's nodes, then those of cut stacks */
	struct table added;
	uint32_t *leaves; /* by item */
};

/*
 * For each node, the nearest one towards the root that is not rare. A heavy
 * sample, such as a long wait, counts as many. NULL if out of memory.
 */
static uint32_t *
find_common_callers(const struct flame *flame, uint64_t rarest)
{
	const struct named_stacks *named = &flame->stacks;
	uint64_t *samples = calloc(named->nnodes + 1, sizeof(*samples));
	uint32_t *common = calloc(named->nnodes + 1, sizeof(*common));

	if (samples == NULL || common == NULL) {
		free(samples);
		free(common);
		return NULL;
	}
	for (size_t i = 0; i < named->count; i++) {
		const struct named_stack *item = &named->items[i];
		const struct series *series = flame->series[item->group].series;
		const uint64_t mean =
		    series->weight / max_u64(series->samples, 1);

		samples[item->leaf] +=
		    max_u64(item->samples, mean != 0 ? item->weight / mean : 0);
	}
	for (size_t i = named->nnodes; i-- > 0;)
		if (named->nodes[i].caller != PROFILE_NONE)
			samples[named->nodes[i].caller] += samples[i];
	for (uint32_t i = 0; i < named->nnodes; i++) {
		const uint32_t caller = named->nodes[i].caller;

		common[i] = samples[i] >= rarest || caller == PROFILE_NONE ?
		    i :
		    common[caller];
	}
	free(samples);
	return common;
}

/* TABLE_NONE if out of memory, as a caller of TABLE_NONE means. */
static uint32_t
add_node(struct stack_packer *p, uint32_t caller, uint32_t label)
{
	const uint64_t key = (uint64_t)caller << 32 | label;
	uint32_t node = table_get(&p->added, key);

	if (node != TABLE_NONE || caller == TABLE_NONE)
		return node;
	node = (uint32_t)p->tree.nnodes++;
	p->tree.nodes[node] = (struct profile_node) { caller, label };
	return table_add(&p->added, key, node) ? node : TABLE_NONE;
}

static bool
shorten_rare_stacks(struct stack_packer *p, uint64_t rarest)
{
	const struct named_stacks *named = &p->flame->stacks;
	uint32_t *common = find_common_callers(p->flame, rarest);
	bool ok;

	p->tree.nodes =
	    calloc(named->nnodes + 2 * named->count + 1, sizeof(*named->nodes));
	ok = common != NULL && p->tree.nodes != NULL;
	if (ok)
		memcpy(p->tree.nodes, named->nodes,
		    named->nnodes * sizeof(*named->nodes));
	for (size_t i = 0; ok && i < named->count; i++) {
		const struct profile_node leaf = named->nodes[p->leaves[i]];

		if (leaf.caller == PROFILE_NONE ||
		    common[leaf.caller] == leaf.caller)
			continue;
		p->leaves[i] = add_node(p,
		    add_node(
			p, common[leaf.caller], (uint32_t)named->labels.count),
		    leaf.location);
		p->out->shortened += named->items[i].samples;
		ok = p->leaves[i] != TABLE_NONE;
	}
	free(common);
	return ok;
}

static unsigned
stack_flags(const struct stack_packer *p, const struct named_stack *item,
    const struct named_path *path)
{
	const struct report *report = p->flame->report;
	const struct profile *profile =
	    item->baseline ? report->baseline->profile : report->profile;
	const uint32_t leaf = profile->entries[item->entry].leaf;
	const struct label *root =
	    &p->flame->stacks.labels.items[named_path_label(path, &p->tree, 1)];

	return (location_function(
		    profile, &profile->locations[profile->nodes[leaf].location])
			   ->named ?
		       0U :
		       STACK_UNNAMED) |
	    (strcmp(root->text, "[truncated]") == 0 ? STACK_TRUNCATED : 0U);
}

/* A key's index is an item's, or else a node's after those of the items. */
static bool
pack_in_order(struct stack_packer *p, const struct sort_key *keys, size_t count)
{
	const struct named_stacks *named = &p->flame->stacks;
	struct flame_stacks *out = p->out;
	struct named_path path = { 0 };
	size_t i;

	for (i = 0; i < count; i++) {
		const uint32_t index = keys[i].index;
		const bool is_item = index < named->count;
		const struct named_stack stack = { .process = keys[i].part,
			.leaf = is_item ? p->leaves[index] :
					  index - (uint32_t)named->count };

		if (i == 0 || keys[i].part != keys[i - 1].part ||
		    keys[i].rank != keys[i - 1].rank) {
			if (!named_path_move(&path, &p->tree, &stack))
				break;
			pack_number(&out->pack, path.shared);
			pack_number(&out->pack, path.depth - path.shared);
			pack_number(&out->pack,
			    is_item ?
				stack_flags(p, &named->items[index], &path) :
				0);
			for (size_t j = path.shared; j < path.depth; j++)
				pack_number(&out->pack,
				    named_path_label(&path, &p->tree, j));
			out->nodes += path.depth - path.shared;
			out->count++;
		}
		*(is_item ? &out->of_item[index] : &out->of_node[stack.leaf]) =
		    (uint32_t)out->count - 1;
	}
	node_path_free(&path.node_path);
	return i == count;
}

static bool
pack_tree(struct stack_packer *p, const bool *wanted)
{
	const struct named_stacks *named = &p->flame->stacks;
	uint32_t *ranks =
	    tree_ranks(p->tree.nodes, p->tree.nnodes, named->labels.count + 1);
	struct sort_key *keys =
	    calloc(named->count + named->nnodes + 1, sizeof(*keys));
	uint32_t count = 0;
	bool ok = ranks != NULL && keys != NULL;

	for (; ok && count < named->count; count++)
		keys[count] = (struct sort_key) { named->items[count].process,
			ranks[p->leaves[count]], count };
	for (uint32_t i = 0; ok && i < named->nnodes; i++)
		if (wanted[i])
			keys[count++] = (struct sort_key) { TABLE_NONE,
				ranks[i], (uint32_t)named->count + i };
	ok = ok && sort_keys(keys, count) && pack_open(&p->out->pack) &&
	    pack_in_order(p, keys, count) && pack_close(&p->out->pack);
	free(ranks);
	free(keys);
	return ok;
}

bool
flame_stacks_pack(struct flame_stacks *stacks, const struct flame *flame,
    const bool *wanted, uint64_t rarest)
{
	const struct named_stacks *named = &flame->stacks;
	struct stack_packer p = { stacks, flame,
		.tree = { .nodes = named->nodes, .nnodes = named->nnodes },
		.leaves = calloc(named->count + 1, sizeof(uint32_t)) };
	bool ok;

	flame_stacks_free(stacks);
	stacks->of_item = calloc(named->count + 1, sizeof(uint32_t));
	stacks->of_node = calloc(named->nnodes + 1, sizeof(uint32_t));
	ok = p.leaves != NULL && stacks->of_item != NULL &&
	    stacks->of_node != NULL;
	for (size_t i = 0; ok && i < named->count; i++)
		p.leaves[i] = named->items[i].leaf;
	ok = ok && (rarest <= 1 || shorten_rare_stacks(&p, rarest)) &&
	    pack_tree(&p, wanted);
	if (p.tree.nodes != named->nodes)
		free(p.tree.nodes);
	table_free(&p.added);
	free(p.leaves);
	return ok;
}

void
flame_stacks_free(struct flame_stacks *stacks)
{
	pack_free(&stacks->pack);
	free(stacks->of_item);
	free(stacks->of_node);
	*stacks = (struct flame_stacks) { 0 };
}
