/* Any bytes as a source file: each of its lines is shown as plain text. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/annotate/source_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int fd = memfd_create("source", MFD_CLOEXEC);
	struct source_file file;
	char path[32];

	(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (write(fd, data, size) != (ssize_t)size ||
	    !source_file_read(&file, path, &(struct code_options) { 0 }) ||
	    file.problem != NULL || file.nlines > size)
		abort();
	for (uint32_t line = 1; line <= file.nlines; line++) {
		char *shown = source_line_shown(source_file_line(&file, line));

		if (strpbrk(shown, "\t\r\n\033") != NULL)
			abort();
		free(shown);
	}
	source_file_free(&file);
	(void)close(fd);
	return 0;
}
