/*
 * usage: report_cost FILE COPIES COMMAND...
 * Runs copies of a command at once, then writes their wall and CPU seconds, and
 * the peak resident kilobytes of this program's parent.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

static long
parents_peak(void)
{
	char text[256];
	FILE *status;
	long peak = 0;

	(void)snprintf(text, sizeof(text), "/proc/%d/status", (int)getppid());
	status = fopen(text, "r");
	if (status == NULL)
		err(1, "%s", text);
	while (fgets(text, sizeof(text), status) != NULL)
		if (strncmp(text, "VmHWM:", 6) == 0)
			peak = strtol(text + 6, NULL, 10);
	(void)fclose(status);
	return peak;
}

static double
seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int
main(int argc, char **argv)
{
	const uint64_t begun = monotonic_ns();
	struct rusage usage;
	double wall;
	FILE *out;
	int status;

	if (argc < 4)
		errx(64, "usage: report_cost FILE COPIES COMMAND...");
	for (long n = strtol(argv[2], NULL, 10); n > 0; n--) {
		const pid_t child = fork();

		if (child == 0)
			(void)execvp(argv[3], argv + 3);
		if (child <= 0)
			err(1, "%s", argv[3]);
	}
	while (wait(&status) > 0)
		if (status != 0)
			errx(1, "%s failed", argv[3]);
	wall = (double)(monotonic_ns() - begun) / 1e9;
	out = fopen(argv[1], "w");
	if (out == NULL || getrusage(RUSAGE_CHILDREN, &usage) < 0)
		err(1, "%s", argv[1]);
	(void)fprintf(out, "%f %f %ld\n", wall,
	    seconds(usage.ru_utime) + seconds(usage.ru_stime), parents_peak());
	return fclose(out) == 0 ? 0 : 1;
}
