/*
 * A profile: distinct stacks with their weights, named once each. Reports read
 * it and never change it. Indexes refer to its own arrays.
 */
#ifndef ANALYSIS_PROFILE_H
#define ANALYSIS_PROFILE_H

#include <libpmc/record.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PROFILE_NONE UINT32_MAX
#define PROFILE_THREAD_PREFIX "[thread "
#define PROFILE_JIT_PATH "[jit]" /* the one object of all generated code */

/* One for each declared counter, in that order: FreeBSD has one per CPU. */
struct profile_event {
	const char *name, *unit;
	uint64_t period, frequency;
	uint32_t flags; /* PMC_DECLARED_* */
	uint32_t scope, precise;
	uint64_t samples, weight;
	uint64_t min_weight, max_weight; /* of one sample, if there are any */
	/* With profile.branches: the samples that have any, and their records.
	 */
	uint64_t branch_samples, branches;
	uint64_t branch_squares; /* the sum of each sample's number squared */
};

/* A thread appears again if it execs or is renamed between its samples. */
struct profile_thread {
	int32_t pid, tid;
	const char *process, *name; /* never NULL */
};

struct profile_object {
	const char *path;
	const char *build_id;          /* in hex, or "" */
	uint64_t text_start, text_end; /* own addresses; equal if unknown */
	bool kernel;
};

struct profile_mapping {
	uint32_t object;
	uint64_t start, length, offset;
};

/*
 * A function with no symbol is called "0x...", by its start in the unwind
 * table; if it is not there either, each address is a function of its own. The
 * root of a cut stack is one called "[truncated]", and a sample with no stack
 * is in
 * "[unknown]", or in "[off-cpu]" called by "[thread NAME TID]". A function that
 * was only seen inlined has no extent: for offsets, use a location's last
 * frame.
 */
struct profile_function {
	const char *name, *linkage_name;
	uint32_t object;     /* or PROFILE_NONE */
	uint64_t start, end; /* the object's own addresses */
	bool named;
};

struct profile_frame {
	uint32_t function;
	uint32_t line;    /* 0 if unknown */
	const char *file; /* or NULL */
};

struct profile_location {
	uint32_t mapping; /* or PROFILE_NONE */
	/* Its frames, innermost first: one, unless calls were inlined here. */
	uint32_t first_frame, nframes;
	uint64_t pc;      /* at run time */
	uint64_t address; /* the object's own */
};

/* Stacks share their outer frames. A caller's index is below its callees'. */
struct profile_node {
	uint32_t caller; /* PROFILE_NONE at a root */
	uint32_t location;
};

struct profile_entry {
	uint32_t event, thread;
	uint32_t leaf; /* a node */
	uint64_t samples, weight;
	double squares; /* the sum of each sample's weight squared */
};

/* A taken branch. Each record of it counts once, whatever the sample's weight.
 */
struct profile_branch {
	uint32_t event;
	uint32_t from, to; /* locations */
	uint64_t count;
	uint64_t mispredicted, predicted; /* of the rest, nothing is known */
	uint64_t timed,
	    cycles; /* the records that have cycles, and their sum */
	/*
	 * For its sampling error: the sums over samples of its count there
	 * squared, and of that count times the sample's number of records.
	 */
	uint64_t squares, products;
};

/*
 * Code that ran straight through, from one branch's target to the next taken
 * branch, inclusive. Both lie in one mapping, and in that order.
 */
struct profile_range {
	uint32_t event;
	uint32_t first, last; /* locations */
	uint64_t count;
};

/* What the profile lacks. Times may be PMC_TIME_UNKNOWN. */
#define GAP_CAUSES (PMC_GAP_OUTLIVING + 1)

struct profile_quality {
	uint64_t samples; /* in the profile */
	uint64_t lost, throttled, trace_gaps;
	uint64_t truncated, overflowed; /* the second are among the first */
	uint64_t at_max_stack;   /* truncated at the kernel's limit of frames */
	uint64_t unnamed;        /* samples whose leaf has no name */
	uint64_t unmapped;       /* of those, in no known object */
	uint64_t unclaimed;      /* of no declared event */
	uint64_t filtered;       /* left out on request */
	uint64_t dubious_frames; /* callers in no known object */
	uint64_t execs;
	uint64_t wall_ns, cpu_ns, unsampled_ns;
	uint64_t cpu_wall_ns;      /* the wall time that the last two are of */
	uint64_t gaps[GAP_CAUSES]; /* as in pmc_record_times */
	bool unfinished; /* the recording was cut, or is still going on */
	bool ranged; /* it is of a stretch of time, but `gaps' are of it all */
};

struct profile {
	uint32_t origin, machine; /* as in pmc_record_start */
	const char *command;      /* or NULL */
	uint64_t start_wall_ns;
	struct profile_quality quality;

	struct profile_event *events;
	struct profile_thread *threads;
	struct profile_object *objects;
	struct profile_mapping *mappings;
	struct profile_function *functions;
	struct profile_frame *frames;
	struct profile_location *locations;
	/* By location: the way to its code and source. See locations.h. */
	const struct location_origin *origins;
	struct profile_node *nodes;
	struct profile_entry *entries;
	const char **notices;
	const struct timeline *timeline; /* on request; otherwise NULL */
	/* On request. The data is then the leaf of each stack that has any. */
	const struct data_profile *data;
	uint32_t *order; /* on request, each sample's entry in turn */
	struct profile_branch *branches; /* on request, with `ranges' */
	struct profile_range *ranges;
	size_t nbranches, nranges;
	size_t nevents, nthreads, nobjects, nmappings, nfunctions, nframes;
	size_t nlocations, nnodes, nentries, nnotices, norder;
};

#endif
