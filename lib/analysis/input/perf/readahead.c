#include "analysis/input/perf/readahead.h"

#include <stdlib.h>

#include "analysis/util/worker.h"
#include "base/macros.h"

enum {
	PIECE_SIZE = BLOCK_BYTES - AHEAD_MARGIN,
	SLOTS = 16,
	/* Waking a thread is dear, so each side sleeps for this many pieces. */
	BATCH = 4,
	WORTHWHILE_SIZE = 16 << 20
};

struct slot {
	struct block *block;
	ssize_t got;
};

struct ahead {
	struct source *source;
	uint64_t from, to;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	/* Piece n is in slot n % SLOTS: the thread's until `filled' passes n.
	 */
	struct slot slots[SLOTS];
	uint64_t filled, taken, pieces;
	bool stopping;
};

static ssize_t
read_piece(const struct ahead *a, uint64_t piece, struct block *block)
{
	/* Only the first starts off a multiple of the size. */
	const uint64_t start = (a->from / PIECE_SIZE + piece) * PIECE_SIZE;
	const uint64_t offset = max_u64(start, a->from);

	return source_reread(a->source, block->data + AHEAD_MARGIN,
	    min_u64(start + PIECE_SIZE, a->to) - offset, offset);
}

static void *
fill_slots(void *arg)
{
	struct ahead *a = arg;

	(void)pthread_mutex_lock(&a->lock);
	while (!a->stopping && a->filled < a->pieces) {
		const uint64_t piece = a->filled;
		struct slot *slot = &a->slots[piece % SLOTS];

		if (piece - a->taken == SLOTS) {
			(void)pthread_cond_wait(&a->changed, &a->lock);
			continue;
		}
		(void)pthread_mutex_unlock(&a->lock);
		slot->got = read_piece(a, piece, slot->block);
		(void)pthread_mutex_lock(&a->lock);
		if (++a->filled - a->taken == BATCH || a->filled == a->pieces)
			(void)pthread_cond_signal(&a->changed);
	}
	(void)pthread_mutex_unlock(&a->lock);
	return NULL;
}

static void
discard(struct ahead *a)
{
	for (size_t i = 0; i < SLOTS; i++)
		block_release(a->slots[i].block);
	(void)pthread_cond_destroy(&a->changed);
	(void)pthread_mutex_destroy(&a->lock);
	free(a);
}

struct ahead *
ahead_start(
    struct source *source, struct block_pool *pool, uint64_t from, uint64_t to)
{
	struct ahead *a;
	bool ready = true;

	to = min_u64(to, source->total);
	if (to < from || to - from < WORTHWHILE_SIZE ||
	    (a = malloc(sizeof(*a))) == NULL)
		return NULL;
	*a = (struct ahead) { .source = source,
		.from = from,
		.to = to,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.pieces = (to - 1) / PIECE_SIZE - from / PIECE_SIZE + 1 };
	for (size_t i = 0; ready && i < SLOTS; i++)
		ready = (a->slots[i].block = block_get(pool)) != NULL;
	if (ready && helper_start(&a->thread, fill_slots, a))
		return a;
	discard(a);
	return NULL;
}

ssize_t
ahead_trade(struct ahead *a, struct block **block)
{
	const uint64_t piece = a->taken;
	struct slot full;

	if (piece == a->pieces)
		return 0;
	(void)pthread_mutex_lock(&a->lock);
	while (a->filled == piece)
		(void)pthread_cond_wait(&a->changed, &a->lock);
	full = a->slots[piece % SLOTS];
	a->slots[piece % SLOTS].block = *block;
	if (a->filled - ++a->taken == SLOTS - BATCH)
		(void)pthread_cond_signal(&a->changed);
	(void)pthread_mutex_unlock(&a->lock);
	*block = full.block;
	/* A failure is recorded for the thread that meets it. */
	if (full.got < 0)
		full.got = read_piece(a, piece, full.block);
	if (full.got > 0)
		source_advance(a->source, (size_t)full.got);
	return full.got;
}

void
ahead_stop(struct ahead *a)
{
	if (a == NULL)
		return;
	(void)pthread_mutex_lock(&a->lock);
	a->stopping = true;
	(void)pthread_cond_signal(&a->changed);
	(void)pthread_mutex_unlock(&a->lock);
	(void)pthread_join(a->thread, NULL);
	discard(a);
}
