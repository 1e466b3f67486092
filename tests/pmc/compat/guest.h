/* For tests that change the machine, which only the emulated guest allows. */
#ifndef TEST_FREEBSD_GUEST_H
#define TEST_FREEBSD_GUEST_H

#include "pmc/compat/freebsd.h"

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
