/* The call that comes before a return address. */
#ifndef ANALYSIS_CFI_CALL_SITE_H
#define ANALYSIS_CFI_CALL_SITE_H

#include "analysis/elf/binary.h"

/* x86's code cannot be read backwards for sure, so both may be true. */
bool x86_follows_direct_call(
    const struct binary *binary, uint64_t address, uint64_t *target);
bool x86_follows_indirect_call(const struct binary *binary, uint64_t address);

/* False only if the address cannot be a return address. */
bool may_follow_call(const struct binary *binary, uint64_t address);

#endif
