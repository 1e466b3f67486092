/* For tests that change the machine, which only the emulated guest allows. */
#ifndef TEST_GUEST_H
#define TEST_GUEST_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pmc/kernel/cpu.h"
#include "support/check.h"

static inline void
need_counters(void)
{
	if (pmci_core_pmu()->general == 0)
		skip_because("this machine has no PMU");
}

static inline bool
in_guest(void)
{
	return getenv("PMU_GUEST") != NULL;
}

static inline void
need_guest(void)
{
	if (!in_guest())
		skip_because("this runs only in the emulated guest");
}

static inline void
set_sysctl(const char *name, const char *value)
{
	char path[128];

	assert_true(in_guest());
	snprintf(path, sizeof(path), "/proc/sys/kernel/%s", name);
	test_write_file(path, value, strlen(value));
}

#endif
