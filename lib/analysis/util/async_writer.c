#include "analysis/util/async_writer.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

enum { BLOCKS = 4, BLOCK_BYTES = 256 * 1024 };

struct relay {
	relay_fn *take;
	void *arg;
	size_t used; /* of the block being filled */
	bool threaded;
	pthread_t thread;
	pthread_mutex_t lock; /* over the next three */
	size_t filled, taken; /* whole blocks so far */
	bool finished;
	pthread_cond_t changed;
	char (*blocks)[BLOCK_BYTES];
};

struct relay *
relay_create(relay_fn *take, void *arg)
{
	struct relay *r = malloc(sizeof(*r));

	if (r == NULL)
		return NULL;
	*r = (struct relay) { take, arg, .lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.blocks = malloc(BLOCKS * sizeof(*r->blocks)) };
	if (r->blocks != NULL)
		return r;
	free(r);
	return NULL;
}

static void *
take_blocks(void *arg)
{
	struct relay *r = arg;

	(void)pthread_mutex_lock(&r->lock);
	while (r->taken < r->filled || !r->finished) {
		if (r->taken == r->filled) {
			(void)pthread_cond_wait(&r->changed, &r->lock);
			continue;
		}
		(void)pthread_mutex_unlock(&r->lock);
		r->take(r->arg, r->blocks[r->taken % BLOCKS], BLOCK_BYTES);
		(void)pthread_mutex_lock(&r->lock);
		r->taken++;
		(void)pthread_cond_signal(&r->changed);
	}
	(void)pthread_mutex_unlock(&r->lock);
	return NULL;
}

static void
pass_block(struct relay *r)
{
	r->used = 0;
	if (!r->threaded)
		r->threaded =
		    pthread_create(&r->thread, NULL, take_blocks, r) == 0;
	if (!r->threaded) {
		r->take(r->arg, r->blocks[0], BLOCK_BYTES);
		return;
	}
	(void)pthread_mutex_lock(&r->lock);
	r->filled++;
	(void)pthread_cond_signal(&r->changed);
	while (r->filled - r->taken == BLOCKS)
		(void)pthread_cond_wait(&r->changed, &r->lock);
	(void)pthread_mutex_unlock(&r->lock);
}

void
relay_put(struct relay *r, const void *data, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		part = min_u64(size - done, BLOCK_BYTES - r->used);
		memcpy(r->blocks[r->filled % BLOCKS] + r->used,
		    (const char *)data + done, part);
		r->used += part;
		if (r->used == BLOCK_BYTES)
			pass_block(r);
	}
}

void
relay_finish(struct relay *r)
{
	if (r->threaded) {
		(void)pthread_mutex_lock(&r->lock);
		r->finished = true;
		(void)pthread_cond_signal(&r->changed);
		(void)pthread_mutex_unlock(&r->lock);
		(void)pthread_join(r->thread, NULL);
	}
	r->take(r->arg, r->blocks[r->filled % BLOCKS], r->used);
	free(r->blocks);
	free(r);
}

struct relayed_stream {
	struct relay *relay;
	FILE *target;
	int error; /* the first; the relay's until it has finished */
};

static void
write_target(void *arg, const void *data, size_t size)
{
	struct relayed_stream *s = arg;

	if (s->error == 0 && fwrite(data, 1, size, s->target) != size)
		s->error = errno;
}

static ssize_t
write_stream(void *arg, const char *data, size_t size)
{
	relay_put(((struct relayed_stream *)arg)->relay, data, size);
	return (ssize_t)size;
}

static int
close_stream(void *arg)
{
	struct relayed_stream *s = arg;
	int error;

	relay_finish(s->relay);
	error = s->error;
	free(s);
	if (error == 0)
		return 0;
	errno = error;
	return EOF;
}

FILE *
relay_open(FILE *target)
{
	struct relayed_stream *s = calloc(1, sizeof(*s));
	FILE *stream;

	if (s == NULL || (s->relay = relay_create(write_target, s)) == NULL) {
		free(s);
		return NULL;
	}
	s->target = target;
	stream = fopencookie(s, "w",
	    (cookie_io_functions_t) {
		.write = write_stream, .close = close_stream });
	if (stream == NULL)
		(void)close_stream(s);
	return stream;
}
