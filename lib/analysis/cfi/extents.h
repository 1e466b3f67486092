/* Where functions begin and end, by their entries in .eh_frame. */
#ifndef ANALYSIS_CFI_EXTENTS_H
#define ANALYSIS_CFI_EXTENTS_H

#include "analysis/cfi/validate_sections.h"

struct extent {
	uint64_t start, size;
};

/* Sorted, for a file with no .eh_frame_hdr. A zeroed struct is unread. */
struct extent_list {
	struct extent *items;
	size_t count, capacity;
	bool read;
};

bool extents_find(const struct cfi_section *frames, struct extent_list *list,
    uint64_t address, struct extent *extent);

#endif
