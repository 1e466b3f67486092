#include "analysis/profile/stack_cache.h"

#include "base/macros.h"

/*
 * FreeBSD does not mark where a kernel chain passes into the process: it is at
 * the first frame that is mapped there alone.
 */
static size_t
kernel_depth(struct machine *machine, const struct pmc_record *record)
{
	const struct pmc_record_sample *sample = &record->u.sample;
	struct place place;

	if (sample->kernel_depth != PMC_SAMPLE_KERNEL_UNKNOWN)
		return sample->kernel_depth;
	if ((sample->flags & PMC_SAMPLE_USER) != 0)
		return 0;
	for (size_t i = 1; i < sample->depth; i++) {
		const uint64_t pc = sample->chain[i];

		if (pc <= INT64_MAX &&
		    machine_locate(machine, record->pid, pc, &place) &&
		    !machine_locate(machine, -1, pc, &place))
			return i;
	}
	return sample->depth;
}

static void
add_location(struct stack_path *path, uint32_t location)
{
	if (path->kept > path->depth &&
	    path->locations[path->depth] != location)
		path->kept = path->depth;
	path->locations[path->depth++] = location;
}

static bool
add_marker(struct stack_path *path, struct location_table *locations,
    enum marker marker)
{
	const uint32_t location = locations_marker(locations, marker);

	add_location(path, location);
	return location != PROFILE_NONE;
}

/* A wait with no stack can still be told apart by its thread. */
static bool
add_stackless(struct stack_path *path, struct location_table *locations,
    const struct profile_thread *off_cpu_thread)
{
	uint32_t location;

	if (off_cpu_thread == NULL)
		return add_marker(path, locations, MARKER_NO_STACK);
	location = locations_thread(locations, off_cpu_thread);
	add_location(path, location);
	return location != PROFILE_NONE &&
	    add_marker(path, locations, MARKER_OFF_CPU);
}

/* How many of the chain's outer return addresses the last stack had too. */
static size_t
same_returns(const struct stack_cache *c, const struct lookup_scope *scope,
    const uint64_t *chain, size_t depth)
{
	const size_t most =
	    c->scope == scope->key ? min_u64(c->nreturns, depth - 1) : 0;
	size_t same = 0;

	while (same < most && c->returns[same] == chain[depth - 1 - same])
		same++;
	return same;
}

/*
 * Appends one mode's frames, outermost first. The innermost is where that mode
 * was interrupted; the rest are return addresses. Only the first mode, which
 * starts the path, can be reused. The loop works on copies of the counts, which
 * stay in registers.
 */
static bool
add_frames(struct stack_cache *c, struct location_table *locations,
    const struct lookup_scope scope, const uint64_t *chain, size_t depth,
    uint64_t *unmapped)
{
	struct stack_path *const path = &c->path;
	const bool first = path->depth == c->truncated;
	const size_t same = first ? same_returns(c, &scope, chain, depth) : 0;
	size_t at = path->depth + same, kept = path->kept;
	size_t reusable = depth - 1;

	for (size_t i = same; i < depth; i++, at++) {
		const uint64_t pc = chain[depth - 1 - i];
		const struct recent_location *found =
		    locations_find(locations, &scope, pc, i + 1 < depth);

		if (found == NULL) {
			c->nreturns = 0;
			return false;
		}
		if (kept > at &&
		    path->locations[at] != found->location_plus_1 - 1)
			kept = at;
		path->locations[at] = found->location_plus_1 - 1;
		if (found->unmapped_at != 0) {
			++*unmapped;
			reusable = min_u64(reusable, i);
		}
		if (first)
			c->returns[i] = pc;
	}
	path->depth = at;
	path->kept = kept;
	if (first) {
		c->scope = scope.key;
		c->nreturns = reusable;
	}
	return true;
}

static bool
add_chain(struct stack_cache *c, struct location_table *locations,
    struct machine *machine, const struct pmc_record *record, uint64_t *dubious)
{
	const uint64_t *chain = record->u.sample.chain;
	const size_t depth = min_u64(record->u.sample.depth, UNWIND_DEPTH_MAX);
	const size_t kernel = min_u64(kernel_depth(machine, record), depth);
	uint64_t unmapped = 0;

	if (depth > kernel &&
	    !add_frames(c, locations, lookup_scope_of(machine, record->pid),
		chain + kernel, depth - kernel, &unmapped))
		return false;
	if (kernel > 0 &&
	    !add_frames(c, locations, lookup_scope_of(machine, -1), chain,
		kernel, &unmapped))
		return false;
	/* The leaf is not a caller. */
	if (unmapped > 0)
		*dubious += unmapped -
		    (locations->origins[c->path.locations[c->path.depth - 1]]
			    .image == NULL);
	return true;
}

bool
stack_cache_update(struct stack_cache *c, struct location_table *locations,
    struct machine *machine, const struct pmc_record *record,
    const struct profile_thread *off_cpu_thread,
    struct profile_quality *quality)
{
	const struct pmc_record_sample *sample = &record->u.sample;
	const bool truncated = (sample->flags & PMC_SAMPLE_TRUNCATED) != 0 ||
	    sample->depth > UNWIND_DEPTH_MAX;

	if (truncated != c->truncated || sample->depth == 0)
		c->nreturns = 0;
	c->truncated = truncated;
	c->path.kept = c->path.depth;
	c->path.depth = 0;
	if (truncated) {
		quality->truncated++;
		quality->overflowed +=
		    (sample->flags & PMC_SAMPLE_OVERFLOW) != 0;
		quality->at_max_stack +=
		    (sample->flags & PMC_SAMPLE_MAX_STACK) != 0;
		if (!add_marker(&c->path, locations, MARKER_TRUNCATED))
			return false;
	}
	if (sample->depth == 0 ?
		!add_stackless(&c->path, locations, off_cpu_thread) :
		!add_chain(
		    c, locations, machine, record, &quality->dubious_frames))
		return false;
	c->path.kept = min_u64(c->path.kept, c->path.depth);
	return true;
}
