/* A thread paints, since naming or a slow pipe may give no sign for long. */
#include "common/report/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "analysis/util/number_text.h"
#include "analysis/util/worker.h"
#include "base/clock.h"
#include "common/output/message.h"

enum { LINE_WIDTH = 30, PAINT_MS = 100 };

void
progress_init(struct progress *p, bool wanted)
{
	*p = (struct progress) { .begun_ns = monotonic_ns(),
		.wanted = wanted && isatty(STDERR_FILENO),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.ended = PTHREAD_COND_INITIALIZER };
}

/* The cursor stays at the margin, so that a warning overwrites the line. */
static void
put_line(const char *text)
{
	(void)fprintf(stderr, "%-*s\r", LINE_WIDTH, text);
	(void)fflush(stderr);
}

static void
paint(const struct progress *p)
{
	char text[LINE_WIDTH + 1];

	if (p->total != 0)
		(void)snprintf(text, sizeof(text), "%s: %" PRIu64 "%%", p->work,
		    mul_div_u64(min_u64(p->done, p->total), 100, p->total));
	else if (p->done != 0)
		(void)snprintf(text, sizeof(text), "%s: %" PRIu64 " MB",
		    p->work, p->done / 1000000);
	else
		(void)snprintf(text, sizeof(text), "%s: %" PRIu64 " s", p->work,
		    (monotonic_ns() - p->begun_ns) / NS_PER_SECOND);
	put_line(text);
}

/* 0 if the terminal's size is unknown, or it takes no escape codes. */
static unsigned
terminal_rows(void)
{
	struct winsize size;

	return stream_is_terminal(stderr) &&
		ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 &&
		size.ws_row > 2 ?
	    size.ws_row :
	    0;
}

/*
 * `rows' is the height for which the last line is reserved, or 0. The escape
 * codes are the VT100's: 7 and 8 save and restore the cursor, D and M move it
 * down and up, scrolling if need be, and r sets the lines that scroll.
 */
static void
paint_recording(const struct progress *p, unsigned *rows)
{
	const unsigned height = terminal_rows();
	char text[128];

	(void)snprintf(text, sizeof(text), "%s: %" PRIu64 " s, %s samples",
	    p->work, (monotonic_ns() - p->begun_ns) / NS_PER_SECOND,
	    number_count(p->done).text);
	if (height == 0) {
		put_line(text);
		return;
	}
	if (height != *rows)
		(void)fprintf(
		    stderr, "\033D\033M\0337\033[1;%ur\0338", height - 1);
	*rows = height;
	(void)fprintf(stderr, "\0337\033[%u;1H\033[7m %s \033[m\033[K\0338",
	    height, text);
	(void)fflush(stderr);
}

static void
wipe(unsigned rows)
{
	if (rows == 0) {
		put_line("");
		return;
	}
	(void)fprintf(stderr, "\0337\033[r\033[%u;1H\033[K\0338", rows);
	(void)fflush(stderr);
}

/* Another job, or a command that reads single keys, as an editor does. */
static bool
terminal_is_taken(const struct progress *p)
{
	const pid_t front = tcgetpgrp(STDERR_FILENO);
	struct termios modes;

	return (front > 0 && front != getpgrp()) ||
	    (p->of_recording && tcgetattr(STDERR_FILENO, &modes) == 0 &&
		(modes.c_lflag & ICANON) == 0);
}

static void *
keep_painting(void *arg)
{
	struct progress *p = arg;
	bool painted = false;
	unsigned rows = 0;

	(void)pthread_mutex_lock(&p->lock);
	while (p->work != NULL) {
		const uint64_t due = max_u64(p->begun_ns + NS_PER_SECOND,
		    monotonic_ns() + PAINT_MS * NS_PER_MS);
		const struct timespec until = { (time_t)(due / NS_PER_SECOND),
			(long)(due % NS_PER_SECOND) };

		if (pthread_cond_clockwait(
			&p->ended, &p->lock, CLOCK_MONOTONIC, &until) == 0 ||
		    p->work == NULL)
			continue;
		if (terminal_is_taken(p)) {
			if (rows != 0)
				wipe(rows);
			rows = 0;
			painted = false;
			continue;
		}
		if (p->of_recording)
			paint_recording(p, &rows);
		else
			paint(p);
		painted = true;
	}
	(void)pthread_mutex_unlock(&p->lock);
	if (painted)
		wipe(rows);
	return NULL;
}

void
progress_begin(struct progress *p, const char *work)
{
	p->work = work;
	p->done = p->total = 0;
	p->running =
	    p->wanted && worker_start(&p->painter, keep_painting, p) == 0;
}

void
progress_begin_recording(struct progress *p)
{
	p->of_recording = true;
	progress_begin(p, "recording");
}

void
progress_advance(void *progress, uint64_t done, uint64_t total)
{
	struct progress *p = progress;

	(void)pthread_mutex_lock(&p->lock);
	p->done = done;
	p->total = total;
	(void)pthread_mutex_unlock(&p->lock);
}

void
progress_end(struct progress *p)
{
	if (!p->running)
		return;
	(void)pthread_mutex_lock(&p->lock);
	p->work = NULL;
	(void)pthread_cond_signal(&p->ended);
	(void)pthread_mutex_unlock(&p->lock);
	(void)pthread_join(p->painter, NULL);
	p->running = false;
}
