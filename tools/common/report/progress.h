/*
 * A line on standard error, if that is a terminal, about work that has taken
 * over a second. One piece of work at a time.
 */
#ifndef TOOLS_REPORT_PROGRESS_H
#define TOOLS_REPORT_PROGRESS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct progress {
	uint64_t begun_ns;
	bool wanted, running;
	bool of_recording; /* `done' counts samples */
	pthread_t painter;
	/* These two guard the rest while it is running. */
	pthread_mutex_t lock;
	pthread_cond_t ended;
	const char *work; /* NULL once it has ended */
	uint64_t done, total;
};

/* The second counts from here, across the pieces of work that follow. */
void progress_init(struct progress *progress, bool wanted);
void progress_begin(struct progress *progress, const char *work);
/*
 * For a recording, whose command may write to the terminal too. The line is
 * the terminal's last, and stays out of what scrolls.
 */
void progress_begin_recording(struct progress *progress);
/* In bytes; the total is 0 if unknown. The argument is the progress. */
void progress_advance(void *progress, uint64_t done, uint64_t total);
/* Wipes the line. */
void progress_end(struct progress *progress);

#endif
