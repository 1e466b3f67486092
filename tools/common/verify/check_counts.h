/* Checks of counts: alone, in a group, multiplexed, and of time. */
#ifndef TOOLS_VERIFY_CHECK_COUNTS_H
#define TOOLS_VERIFY_CHECK_COUNTS_H

#include "common/verify/check.h"

check_fn check_count, check_group, check_kernel_mux, check_library_mux,
    check_time;

#endif
