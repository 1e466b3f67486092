#include "common/report/read_log.h"

#include <string.h>
#include <unistd.h>

#include "analysis/util/endpoint.h"

int
reading_run_fd(const struct reading *reading, const char *name, int fd)
{
	struct input_options options = {
		.name = strcmp(name, "-") == 0 ? "standard input" : name,
		.native = reading->native,
	};
	int status;

	if (reading->progress != NULL) {
		options.progress = progress_advance;
		options.progress_arg = reading->progress;
		progress_begin(reading->progress, "reading");
	}
	status = input_read(fd, &options, reading->deliver, reading->arg);
	if (reading->progress != NULL)
		progress_end(reading->progress);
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
