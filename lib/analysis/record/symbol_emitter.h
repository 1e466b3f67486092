/*
 * Sends the SYMBOL records for sampled addresses. Symbol tables are read on
 * other threads, as the rings would overflow meanwhile.
 */
#ifndef ANALYSIS_RECORD_SYMBOL_EMITTER_H
#define ANALYSIS_RECORD_SYMBOL_EMITTER_H

#include "analysis/machine/image.h"

enum { LOADS_MAX = 4 };

/* The SYMBOL records that have been sent for one image, and those pending. */
struct emit_state {
	/* Sampled addresses; of JIT code, only those that are pending. */
	struct table seen;
	struct table sent; /* functions, by start or by line of the JIT map */
	uint64_t *pending;
	size_t npending, pending_capacity;
	bool loading;     /* its symbols, or JIT map, are not yet all read */
	uint64_t read_ns; /* when its JIT map was last read */
};

/* Zero it, then set `next' and `arg'. */
struct symbol_emitter {
	pmc_record_fn *next;
	void *arg;
	uint64_t now_ns;
	struct background_load *loads[LOADS_MAX];
	struct image **queue; /* images that wait for a thread */
	size_t nloads, nqueued, queue_capacity;
};

int symbol_emitter_add_new(
    struct symbol_emitter *emitter, struct image *image, uint64_t address);

/* Sends the function at an address of a file, now or once symbols are read. */
static inline int
symbol_emitter_add(
    struct symbol_emitter *emitter, struct image *image, uint64_t address)
{
	if (image->emit_state != NULL &&
	    table_get(&image->emit_state->seen, address) != TABLE_NONE)
		return 0;
	return symbol_emitter_add_new(emitter, image, address);
}

/* Sends what is pending for the tables that are read; with `wait', for all. */
int symbol_emitter_collect(struct symbol_emitter *emitter, bool wait);

/* Sends the JIT function at an address, now or once its map names it. */
int symbol_emitter_add_jit(
    struct symbol_emitter *emitter, struct image *image, uint64_t address);
/* Sends the pending names that the map now has; `last' drops the others. */
int symbol_emitter_collect_jit(
    struct symbol_emitter *emitter, struct image *image, bool last);

size_t emit_state_bytes(const struct image *image);
/* Forgets what was sent. The image must not be loading. */
void emit_state_free(struct image *image);
/* Waits for the threads, and sends nothing. */
void symbol_emitter_free(struct symbol_emitter *emitter);

/* What MAP and SYMBOL records call an image. */
static inline uint32_t
image_object_number(const struct image *image)
{
	return image->id + 1;
}

#endif
