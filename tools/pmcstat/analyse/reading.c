#include "pmcstat/analyse/reading.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "analysis/util/endpoint.h"
#include "base/clock.h"

struct progress {
	uint64_t due_ns;
	int width; /* of what is on the screen */
};

/* The cursor stays at the margin, so that a warning overwrites the line. */
static void
show_progress(void *arg, uint64_t done, uint64_t total)
{
	struct progress *progress = arg;
	const uint64_t now = monotonic_ns();

	if (now < progress->due_ns)
		return;
	progress->due_ns = now + 100 * NS_PER_MS;
	if (total != 0 && done <= total)
		progress->width = fprintf(stderr, "reading: %" PRIu64 "%%\r",
		    mul_div_u64(done, 100, total));
	else
		progress->width = fprintf(
		    stderr, "reading: %" PRIu64 " MB\r", done / 1000000);
}

int
reading_run_fd(const struct reading *reading, const char *name, int fd)
{
	struct progress progress = { .due_ns = monotonic_ns() + NS_PER_SECOND };
	struct input_options options = {
		.name = strcmp(name, "-") == 0 ? "standard input" : name,
		.progress_arg = &progress,
		.native = reading->native,
	};
	int status;

	if (reading->show_progress && isatty(STDERR_FILENO))
		options.progress = show_progress;
	status = input_read(fd, &options, reading->deliver, reading->arg);
	if (progress.width > 0)
		(void)fprintf(stderr, "%*s\r", progress.width, "");
	return status;
}

int
reading_run(const struct reading *reading, const char *name)
{
	const int fd = endpoint_open_input(name);
	int status;

	if (fd < 0)
		return -1;
	status = reading_run_fd(reading, name, fd);
	(void)close(fd);
	return status;
}
