/* cmocka, and what most tests need beside it. */
#ifndef TEST_CHECK_H
#define TEST_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* After the four above, which it needs. */
#include <cmocka.h>

#include "base/macros.h"

/* Unlike cmocka's, this tells the static analyser that it does not return. */
#undef fail_msg
#define fail_msg(...)                      \
	do {                               \
		print_error(__VA_ARGS__);  \
		print_error("\n");         \
		_fail(__FILE__, __LINE__); \
		__builtin_trap();          \
	} while (0)

#define skip_because(reason)                         \
	do {                                         \
		print_message("SKIP: %s\n", reason); \
		skip();                              \
	} while (0)

/* A libpmc call must succeed; if not, its message is shown. */
#define assert_pmc(call)                                                  \
	do {                                                              \
		if ((call) < 0)                                           \
			fail_msg("%s: %s", #call, test_last_pmc_error()); \
	} while (0)

const char *test_last_pmc_error(void);

/* Each returns a path that lasts until the function's next call. */
const char *test_workload(const char *name);
/* A file of the outside test data; skips the test if that is absent. */
const char *test_data(const char *name);
/* A name in a directory that is removed when the program exits. */
const char *test_scratch(const char *name);

/* The contents with a NUL after them, for the caller to free. */
void *test_read_file(const char *path, size_t *size);
void test_write_file(const char *path, const void *data, size_t size);

/*
 * Runs body() in a child, as user nobody if we are root. The test fails with
 * any assertion that fails there.
 */
void test_as_user(void (*body)(void));

/* The next number of a repeatable sequence. */
uint64_t test_random(uint64_t *state);

#endif
