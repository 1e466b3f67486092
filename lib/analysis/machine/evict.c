#include "analysis/machine/evict.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>

#include "base/macros.h"

enum {
	LOADED_BYTES_MAX = 32 << 20,
	/* In seconds. */
	UNMAPPED_AGE_MAX = 10,
	DROP_PAGES_EVERY = 4,
	LIVENESS_CHECK_EVERY = 64,
	/* With more images than this, the unmapped go at once. */
	MANY_IMAGES = 2048
};

/*
 * An EXIT can be lost with a full ring. A process that is gone is only marked,
 * as its last samples may be on their way; the next check removes it.
 */
static void
remove_dead_processes(struct machine *m)
{
	for (size_t i = m->processes.count; i-- > 0;) {
		struct process *p = process_at(m, i);

		if (p->ended != 0 || p->missing)
			process_remove(m, p);
		else if (p->task.id > 0)
			p->missing = kill(p->task.id, 0) != 0 && errno == ESRCH;
	}
}

static void
mark_leaf(struct space_leaf *leaf, uint32_t now)
{
	if (leaf->marked_at == now)
		return;
	leaf->marked_at = now;
	for (size_t i = 0; i < leaf->count; i++)
		if (leaf->items[i].image != NULL)
			leaf->items[i].image->mapped_at = now;
}

static void
mark_mapped(struct machine *m)
{
	for (size_t at = 0; at < m->processes.count; at++) {
		const struct process *p = process_at(m, at);
		struct image *const first = p->jit_image;

		for (size_t i = 0; p->space != NULL && i < p->space->nleaves;
		     i++)
			mark_leaf(p->space->leaves[i], m->now);
		if (first == NULL)
			continue;
		first->mapped_at = m->now;
		for (size_t i = 0; i < first->generations.count; i++)
			first->generations.images[i]->mapped_at = m->now;
	}
}

static void
free_unmapped(struct machine *m, const struct evict_hooks *hooks)
{
	const uint32_t age_max =
	    m->nimages > MANY_IMAGES ? 0 : UNMAPPED_AGE_MAX;
	bool freed = false;

	for (size_t i = 0; i < m->nimages; i++) {
		struct image *image = m->images[i];

		if (hooks->is_busy(image) ||
		    m->now - image->mapped_at <=
			(image->kind == IMAGE_JIT ? 0 : age_max))
			continue;
		hooks->release(image);
		image_free(image);
		m->images[i] = NULL;
		freed = true;
	}
	if (freed)
		image_table_reindex(m);
}

/* The longest idle go first. Those in use stay: they would only come back. */
static void
unload_idle(struct machine *m, const struct evict_hooks *hooks)
{
	size_t total = 0;

	for (size_t i = 0; i < m->nimages; i++)
		total += image_bytes(m->images[i]) + hooks->bytes(m->images[i]);
	if (total <= LOADED_BYTES_MAX)
		return;
	for (uint32_t idle = 256; idle >= 2; idle /= 2)
		for (size_t i = 0; i < m->nimages && total > LOADED_BYTES_MAX;
		     i++) {
			struct image *image = m->images[i];

			if (m->now - image->used_at < idle ||
			    hooks->is_busy(image))
				continue;
			total -= image_bytes(image) + hooks->bytes(image);
			image_unload(image);
			if (image->kind != IMAGE_JIT)
				hooks->release(image);
		}
#ifdef __GLIBC__
	(void)malloc_trim(0);
#endif
}

/* Pages of mapped files count towards our size, though they are shared. */
static void
drop_file_pages(const struct machine *m)
{
	for (size_t i = 0; i < m->nimages; i++) {
		const struct image *image = m->images[i];

		if (m->now - image->used_at > DROP_PAGES_EVERY)
			continue;
		binary_drop_pages(image->binary);
		if (image->symbols != NULL)
			binary_drop_pages(image->symbols->debug);
	}
}

bool
machine_evict(
    struct machine *m, uint64_t now_ns, const struct evict_hooks *hooks)
{
	if (now_ns / NS_PER_SECOND == m->clock_second)
		return false;
	m->clock_second = now_ns / NS_PER_SECOND;
	m->now++;
	if (m->now % LIVENESS_CHECK_EVERY == 0)
		remove_dead_processes(m);
	mark_mapped(m);
	free_unmapped(m, hooks);
	unload_idle(m, hooks);
	if (m->now % DROP_PAGES_EVERY == 0)
		drop_file_pages(m);
	return true;
}
