#include "common/report/read_log.h"

#include <string.h>
#include <unistd.h>

#include "analysis/util/endpoint.h"
#include "common/report/huge_heap.h"

int
read_log_fd(const struct log_reader *reader, const char *name, int fd)
{
	struct input_options options = {
		.name = strcmp(name, "-") == 0 ? "standard input" : name,
		.native = reader->native,
		.watched = reader->watched,
	};
	int status;

	huge_heap_for_log(fd);
	if (reader->progress != NULL) {
		options.progress = progress_advance;
		options.progress_arg = reader->progress;
		progress_begin(reader->progress, "reading");
	}
	status = input_read(fd, &options, reader->deliver, reader->arg);
	if (reader->progress != NULL)
		progress_end(reader->progress);
	return status;
}

int
read_log(const struct log_reader *reader, const char *name)
{
	const int fd = endpoint_open_input(name);
	int status;

	if (fd < 0)
		return -1;
	status = read_log_fd(reader, name, fd);
	(void)close(fd);
	return status;
}
