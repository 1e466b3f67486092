/* Checks of sampling: how many samples there are, and their stacks. */
#ifndef TOOLS_VERIFY_CHECK_SAMPLES_H
#define TOOLS_VERIFY_CHECK_SAMPLES_H

#include "common/verify/check.h"

check_fn check_sample_count, check_sample_rate, check_dwarf_stacks,
    check_fp_stacks;

#endif
