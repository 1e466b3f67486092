/* Checks a counter that is read in user space against read(2). */
#ifndef TOOLS_VERIFY_CHECK_USER_READS_H
#define TOOLS_VERIFY_CHECK_USER_READS_H

#include "common/verify/check.h"

check_fn check_user_reads;

#endif
