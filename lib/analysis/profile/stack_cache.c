#include "analysis/profile/stack_cache.h"

#include "base/macros.h"

static struct address_space
space_of(struct machine *machine, int32_t pid)
{
	/* The low bit is left for places_find(). */
	const uint64_t key = machine_space_key(machine, pid) << 2;

	return (
	    struct address_space) { machine, pid, pid == -1 ? key | 2 : key };
}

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
add_step(struct path *path, uint32_t location)
{
	if (path->kept > path->depth &&
	    path->locations[path->depth] != location)
		path->kept = path->depth;
	path->locations[path->depth++] = location;
}

static bool
add_marker(struct path *path, struct places *places, enum marker marker)
{
	const uint32_t location = places_marker(places, marker);

	add_step(path, location);
	return location != PROFILE_NONE;
}

/* A wait with no stack can still be told apart by its thread. */
static bool
add_stackless(struct path *path, struct places *places,
    const struct profile_thread *waiter)
{
	uint32_t location;

	if (waiter == NULL)
		return add_marker(path, places, MARKER_NO_STACK);
	location = places_thread(places, waiter);
	add_step(path, location);
	return location != PROFILE_NONE &&
	    add_marker(path, places, MARKER_OFF_CPU);
}

/*
 * Appends one mode's frames, outermost first. The innermost is where that mode
 * was interrupted; the rest are return addresses. Only the first mode, which
 * starts the path, can be reused.
 */
static bool
add_frames(struct lane *l, struct places *places,
    const struct address_space *space, const uint64_t *chain, size_t depth,
    uint64_t *unmapped)
{
	bool remember = l->path.depth == l->truncated;

	if (remember) {
		const size_t most = l->space == space->key ?
		    min_u64(l->nreturns, depth - 1) :
		    0;
		size_t same = 0;

		while (
		    same < most && l->returns[same] == chain[depth - 1 - same])
			same++;
		l->space = space->key;
		l->nreturns = same;
		l->path.depth += same;
		depth -= same;
	}
	for (size_t i = depth; i-- > 0;)
		__builtin_prefetch(
		    places_recent(places, space, chain[i], i > 0));
	while (depth-- > 0) {
		const struct recent_place *place =
		    places_find(places, space, chain[depth], depth > 0);

		if (place == NULL)
			return false;
		add_step(&l->path, place->location_plus_1 - 1);
		*unmapped += place->unmapped_at != 0;
		remember = remember && depth > 0 && place->unmapped_at == 0;
		if (remember)
			l->returns[l->nreturns++] = chain[depth];
	}
	return true;
}

static bool
add_chain(struct lane *l, struct places *places, struct machine *machine,
    const struct pmc_record *record, uint64_t *dubious)
{
	const uint64_t *chain = record->u.sample.chain;
	const size_t depth = min_u64(record->u.sample.depth, UNWIND_DEPTH_MAX);
	const size_t kernel = min_u64(kernel_depth(machine, record), depth);
	struct address_space space;
	uint64_t unmapped = 0;

	if (depth > kernel) {
		space = space_of(machine, record->pid);
		if (!add_frames(l, places, &space, chain + kernel,
			depth - kernel, &unmapped))
			return false;
	}
	if (kernel > 0) {
		space = space_of(machine, -1);
		if (!add_frames(l, places, &space, chain, kernel, &unmapped))
			return false;
	}
	/* The leaf is not a caller. */
	if (unmapped > 0)
		*dubious += unmapped -
		    (places->sites[l->path.locations[l->path.depth - 1]]
			    .image == NULL);
	return true;
}

bool
lane_follow(struct lane *l, struct places *places, struct machine *machine,
    const struct pmc_record *record, const struct profile_thread *waiter,
    struct profile_quality *quality)
{
	const struct pmc_record_sample *sample = &record->u.sample;
	const bool truncated = (sample->flags & PMC_SAMPLE_TRUNCATED) != 0 ||
	    sample->depth > UNWIND_DEPTH_MAX;

	if (truncated != l->truncated || sample->depth == 0)
		l->nreturns = 0;
	l->truncated = truncated;
	l->path.kept = l->path.depth;
	l->path.depth = 0;
	if (truncated) {
		quality->truncated++;
		quality->overflowed +=
		    (sample->flags & PMC_SAMPLE_OVERFLOW) != 0;
		if (!add_marker(&l->path, places, MARKER_TRUNCATED))
			return false;
	}
	if (sample->depth == 0 ? !add_stackless(&l->path, places, waiter) :
				 !add_chain(l, places, machine, record,
				     &quality->dubious_frames))
		return false;
	l->path.kept = min_u64(l->path.kept, l->path.depth);
	return true;
}
