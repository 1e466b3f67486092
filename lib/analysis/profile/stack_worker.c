#include "analysis/profile/stack_worker.h"

#include "analysis/util/worker.h"

enum { BATCH_SAMPLES = 2048, BATCH_LOCATIONS = 32 << 10, CACHE_LINE = 64 };

struct batch {
	size_t nsamples, nlocations;
	struct stack_sample samples[BATCH_SAMPLES];
	uint32_t locations[BATCH_LOCATIONS];
};

struct clerk {
	struct batch *filling;
	bool tried, threaded;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct batch
	    *handed; /* the thread's, with `stacks', until it is NULL */
	bool failed, stopping;
	struct batch batches[2];
	_Alignas(CACHE_LINE) struct stacks stacks;
};

struct clerk *
clerk_create(bool keep_order)
{
	struct clerk *c = aligned_alloc(CACHE_LINE, sizeof(*c));

	if (c == NULL)
		return NULL;
	memset(c, 0, offsetof(struct clerk, batches));
	c->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	c->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
	c->stacks = (struct stacks) { .keep_order = keep_order };
	c->filling = &c->batches[0];
	c->filling->nsamples = c->filling->nlocations = 0;
	return c;
}

static bool
count_batch(struct stacks *stacks, const struct batch *batch)
{
	return stacks_count(
	    stacks, batch->samples, batch->nsamples, batch->locations);
}

static void *
count_batches(void *arg)
{
	struct clerk *c = arg;

	(void)pthread_mutex_lock(&c->lock);
	while (!c->stopping) {
		const struct batch *batch = c->handed;
		bool counted;

		if (batch == NULL) {
			(void)pthread_cond_wait(&c->changed, &c->lock);
			continue;
		}
		(void)pthread_mutex_unlock(&c->lock);
		counted = count_batch(&c->stacks, batch);
		(void)pthread_mutex_lock(&c->lock);
		c->failed = !counted;
		c->handed = NULL;
		(void)pthread_cond_signal(&c->changed);
	}
	(void)pthread_mutex_unlock(&c->lock);
	return NULL;
}

/* Has the batch counted, by the thread if `elsewhere', and begins another. */
static bool
close_batch(struct clerk *c, bool elsewhere)
{
	struct batch *batch = c->filling;
	bool failed;

	(void)pthread_mutex_lock(&c->lock);
	while (c->handed != NULL)
		(void)pthread_cond_wait(&c->changed, &c->lock);
	if (!c->failed && elsewhere)
		c->handed = batch;
	else if (!c->failed)
		c->failed = !count_batch(&c->stacks, batch);
	failed = c->failed;
	(void)pthread_mutex_unlock(&c->lock);
	if (elsewhere)
		(void)pthread_cond_signal(&c->changed);
	c->filling = &c->batches[batch == &c->batches[0]];
	c->filling->nsamples = c->filling->nlocations = 0;
	return !failed;
}

bool
clerk_count(struct clerk *c, const struct stack_sample *sample,
    const uint32_t *locations)
{
	struct batch *batch = c->filling;

	batch->samples[batch->nsamples++] = *sample;
	memcpy(batch->locations + batch->nlocations, locations,
	    sample->added * sizeof(*locations));
	batch->nlocations += sample->added;
	if (batch->nsamples < BATCH_SAMPLES &&
	    batch->nlocations + STACK_DEPTH_MAX <= BATCH_LOCATIONS)
		return true;
	if (!c->tried)
		c->threaded = helper_start(&c->thread, count_batches, c);
	c->tried = true;
	return close_batch(c, c->threaded);
}

struct stacks *
clerk_settle(struct clerk *c)
{
	return close_batch(c, false) ? &c->stacks : NULL;
}

void
clerk_free(struct clerk *c)
{
	if (c == NULL)
		return;
	if (c->threaded) {
		(void)pthread_mutex_lock(&c->lock);
		c->stopping = true;
		(void)pthread_cond_signal(&c->changed);
		(void)pthread_mutex_unlock(&c->lock);
		(void)pthread_join(c->thread, NULL);
	}
	(void)pthread_cond_destroy(&c->changed);
	(void)pthread_mutex_destroy(&c->lock);
	stacks_free(&c->stacks);
	free(c);
}
