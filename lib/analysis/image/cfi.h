/* An image's unwinding rules: read through libdw, and kept by address. */
#ifndef ANALYSIS_CFI_H
#define ANALYSIS_CFI_H

#include <elfutils/libdw.h>

#include "analysis/image/image.h"
#include "analysis/image/rule.h"
#include "analysis/image/screen.h"

struct cfi {
	/* Apart, the few return addresses stay in the CPU's cache. */
	struct table rule_by_address[2];
	struct table rule_by_content, operations_by_content;
	struct rule *rules; /* few, as most addresses share theirs */
	struct operation *operations;
	size_t nrules, rule_capacity, noperations, operation_capacity;

	struct frames frames;
	Dwarf_CFI *eh_frame, *debug_frame;
	Dwarf *dwarf;
	struct binary *debug_file;
	bool debug_frame_opened;
};

const struct rule *cfi_read_rule(
    struct image *image, uint64_t address, bool exact);

/*
 * Never NULL; valid until the next call. `exact' is false if the address is one
 * less than a return address.
 */
static inline const struct rule *
cfi_rule(struct image *image, uint64_t address, bool exact)
{
	const struct cfi *cfi = image->cfi;
	const uint32_t at = cfi != NULL ?
	    table_get(&cfi->rule_by_address[exact], address) :
	    TABLE_NONE;

	return at != TABLE_NONE ? &cfi->rules[at] :
				  cfi_read_rule(image, address, exact);
}

size_t cfi_bytes(const struct cfi *cfi);
void cfi_free(struct cfi *cfi);

#endif
