/* A model of Linux 5.10, whose attributes end before build_id. */
#include <dlfcn.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "resolve.h"

/* The library is linked statically, so its calls come here. */
long /* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	const struct perf_event_attr *attr;
	long words[5];
	va_list args;

	va_start(args, number);
	attr = va_arg(args, const struct perf_event_attr *);
	for (size_t i = 0; i < nitems(words); i++)
		words[i] = va_arg(args, long);
	va_end(args);
	if (number == SYS_perf_event_open &&
	    (attr->build_id || attr->inherit_thread)) {
		errno = EINVAL;
		return -1;
	}
	return real(
	    number, attr, words[0], words[1], words[2], words[3], words[4]);
}

static void
the_kernel_is_blamed_and_not_the_event(void **state)
{
	struct pmci_event *event = resolve("page-faults:u", NULL);
	struct perf_event_attr attr = event->parts[0].attr;

	attr.inherit = attr.inherit_thread = 1;
	assert_int_equal(pmci_event_open(event, &attr, 0, -1, -1, 0), -1);
	check_failure("page-faults", PMC_CAUSE_UNSUPPORTED, "Linux 5.15");
	pmci_event_free(event);
}

int
main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
	    the_kernel_is_blamed_and_not_the_event) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
