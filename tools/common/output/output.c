#include "common/output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "analysis/util/overwrite.h"

static int
cannot_write(const struct output *output)
{
	if (output->path == NULL)
		return failure_set(FAILURE_SYSTEM,
		    "cannot write the output: %s", strerror(errno));
	return failure_set(FAILURE_SYSTEM,
	    "cannot write \"%s\": %s; give %s another file", output->path,
	    strerror(errno), front_end->output);
}

int
output_open(struct output *output, const char *path)
{
	const int flags = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC;
	struct stat st;
	int fd;

	*output = (struct output) { .stream = path == NULL ? stderr : stdout };
	if (path == NULL || strcmp(path, "-") == 0)
		return 0;
	*output = (struct output) { .path = path };
	fd = open(path, flags | O_EXCL, 0666);
	output->created = fd >= 0;
	if (fd < 0 && (fd = open(path, flags, 0666)) < 0)
		return cannot_write(output);
	/* /dev/stdout may lead to a file that the shell is appending to. */
	output->stale = !output->created && fstat(fd, &st) == 0 &&
	    S_ISREG(st.st_mode) && !names_descriptor(path);
	if ((output->stream = fdopen(fd, "a")) == NULL) {
		(void)close(fd);
		return failure_no_memory();
	}
	return 0;
}

int
output_begin(struct output *output)
{
	if (output->stale && ftruncate(fileno(output->stream), 0) != 0)
		return cannot_write(output);
	output->created = output->stale = false;
	return 0;
}

int
output_sync(struct output *output)
{
	if (fflush(output->stream) != 0 || ferror(output->stream))
		return cannot_write(output);
	return 0;
}

void
output_close(struct output *output)
{
	if (output->path != NULL && output->stream != NULL)
		(void)fclose(output->stream);
	if (output->path != NULL && output->created)
		(void)unlink(output->path);
	*output = (struct output) { 0 };
}
