/* A thread paints, since naming or a slow pipe may give no sign for long. */
#include "common/report/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/util/worker.h"
#include "base/clock.h"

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

static void *
keep_painting(void *arg)
{
	struct progress *p = arg;
	bool painted = false;

	(void)pthread_mutex_lock(&p->lock);
	while (p->work != NULL) {
		const uint64_t due = max_u64(p->begun_ns + NS_PER_SECOND,
		    monotonic_ns() + PAINT_MS * NS_PER_MS);
		const struct timespec until = { (time_t)(due / NS_PER_SECOND),
			(long)(due % NS_PER_SECOND) };

		if (pthread_cond_clockwait(
			&p->ended, &p->lock, CLOCK_MONOTONIC, &until) != 0 &&
		    p->work != NULL) {
			paint(p);
			painted = true;
		}
	}
	(void)pthread_mutex_unlock(&p->lock);
	if (painted)
		put_line("");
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
