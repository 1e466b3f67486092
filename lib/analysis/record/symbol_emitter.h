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
	struct table sent; /* functions, by start or by a JIT source's id */
	uint64_t *pending;
	struct jit_pending *jit_pending; /* in place of `pending' */
	size_t npending, pending_capacity;
	bool loading; /* its symbols are not yet all read */
	size_t
	    dumped; /* how many functions its jitdump was last seen to list */
	bool told_of_doubts;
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

/* Sends a function unless one was sent under that key. It needs the state. */
int symbol_emitter_send_once(struct symbol_emitter *emitter,
    struct image *image, uint64_t key, const struct symbol *symbol);

/* Made when first asked for. NULL if out of memory. */
struct emit_state *emit_state_of(struct image *image);
/* Notes a key as sent. Returns 1 if it is new, 0 if not, or -1. */
int emit_state_note(struct image *image, uint64_t key);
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
