/*
 * Sends the SYMBOL records for sampled addresses. Symbol tables are read on
 * other threads, as the rings would overflow meanwhile.
 */
#ifndef ANALYSIS_RECORD_SYMBOL_EMITTER_H
#define ANALYSIS_RECORD_SYMBOL_EMITTER_H

#include "analysis/machine/image.h"

enum { LOADS_MAX = 4 };

/* What one image has sent and still owes. */
struct naming {
	struct table
	    seen; /* addresses; for generated code, those that are owed */
	struct table sent; /* functions, by start or by line of the JIT map */
	uint64_t *owed;
	size_t nowed, owed_capacity;
	bool waiting;     /* for its symbols */
	uint64_t read_ns; /* when its JIT map was last read */
};

/* Zero it, then set the first two. */
struct name_sender {
	pmc_record_fn *next;
	void *arg;
	uint64_t now_ns;
	struct background_load *loads[LOADS_MAX];
	struct image **queue; /* those that wait for a thread */
	size_t nloads, nqueued, queue_capacity;
};

int naming_add_new(
    struct name_sender *sender, struct image *image, uint64_t address);

/* Sees to it that the function at an address of a file is sent. */
static inline int
naming_add(struct name_sender *sender, struct image *image, uint64_t address)
{
	if (image->naming != NULL &&
	    table_get(&image->naming->seen, address) != TABLE_NONE)
		return 0;
	return naming_add_new(sender, image, address);
}

/* Sends what is owed for the symbol tables that are read; may wait for all. */
int naming_collect(struct name_sender *sender, bool wait);

/* The same pair for a process's generated code, which has a JIT map. */
int naming_add_generated(
    struct name_sender *sender, struct image *image, uint64_t address);
int naming_collect_generated(
    struct name_sender *sender, struct image *image, bool last);

size_t naming_bytes(const struct image *image);
/* Forgets what was sent. The image must not be waiting. */
void naming_free(struct image *image);
/* Waits for the threads, and sends nothing. */
void name_sender_free(struct name_sender *sender);

/* What MAP and SYMBOL records call an image. */
static inline uint32_t
naming_object(const struct image *image)
{
	return image->id + 1;
}

#endif
