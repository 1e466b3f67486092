/* What the samples' data addresses fall in. Reports read it, as a profile. */
#ifndef ANALYSIS_PROFILE_DATA_PROFILE_H
#define ANALYSIS_PROFILE_DATA_PROFILE_H

#include <stddef.h>

#include "analysis/util/data_source.h"

enum data_by {
	DATA_BY_NOTHING,
	DATA_BY_VARIABLE,
	DATA_BY_MAPPING,
	DATA_BY_PAGE
};

enum { DATA_PAGE_BYTES = 4096 };

enum data_kind {
	DATA_VARIABLE,
	DATA_SECTION, /* the part of it that no symbol covers */
	DATA_FILE,
	DATA_ANONYMOUS, /* the heap and stack too */
	DATA_KERNEL,
	DATA_UNMAPPED, /* in no mapping that was reported */
	DATA_OTHER     /* all that is past the limit of items */
};

/* A variable, mapping or page. A member that does not apply is 0, or pid -1. */
struct data_item {
	enum data_kind kind; /* of a page: that of its mapping */
	const char *name;
	const char
	    *object; /* the path of a variable's file, or of a page's mapping */
	const char *process;
	int32_t pid;
	/* The innermost of the stack of each sample that falls in it. */
	uint32_t location;
	uint64_t start, size; /* a variable starts at its file's own address */
};

/* The samples of one event in one item. The profile's entries have their sums.
 */
struct data_access {
	uint32_t event, item;
	/* Distinct, in each process, among all the events of that name. */
	uint64_t pages;
	uint64_t timed, latency; /* the samples that have one, and their sum */
	uint32_t levels;         /* an index of `levels', or UINT32_MAX */
};

struct data_levels {
	uint64_t samples[DATA_LEVEL_COUNT];
};

struct data_profile {
	enum data_by by;
	struct data_item *items;
	struct data_access *accesses;
	struct data_levels *levels;
	size_t nitems, naccesses, nlevels;
	uint64_t uncounted_pages; /* samples past the limit of pages */
};

#endif
