#include "analysis/record/symbol_emitter.h"

#include <stdatomic.h>

#include "analysis/machine/image_cfi.h"
#include "analysis/machine/symbol_loader.h"
#include "analysis/util/failure.h"
#include "analysis/util/worker.h"
#include "base/array.h"
#include "base/record.h"

enum { SEEN_MAX = 3 << 16 };

struct background_load {
	struct symbol_load load;
	struct image *image;
	pthread_t thread;
	bool threaded;
	atomic_bool done;
};

struct emit_state *
emit_state_of(struct image *image)
{
	if (image->emit_state == NULL)
		image->emit_state = calloc(1, sizeof(*image->emit_state));
	return image->emit_state;
}

int
emit_state_note(struct image *image, uint64_t key)
{
	struct table *sent = &image->emit_state->sent;

	if (table_get(sent, key) != TABLE_NONE)
		return 0;
	if (sent->count >= SEEN_MAX)
		table_free(sent);
	return table_add(sent, key, 0) ? 1 : failure_no_memory();
}

int
symbol_emitter_send_once(struct symbol_emitter *e, struct image *image,
    uint64_t key, const struct symbol *symbol)
{
	const int is_new = emit_state_note(image, key);
	struct pmc_record record;

	if (is_new <= 0)
		return is_new;
	record = record_blank(PMC_RECORD_SYMBOL, e->now_ns);
	record.u.symbol = (struct pmc_record_symbol) { .start = symbol->start,
		.length = symbol->size,
		.name = symbol->name };
	if (image->kind == IMAGE_JIT)
		record.pid = image->from.pid;
	else
		record.u.symbol.object = image_object_number(image);
	return e->next(e->arg, &record);
}

/* The key differs from that of a symbol with the same start. */
static int
send_nameless(struct symbol_emitter *e, struct image *image, uint64_t address)
{
	char name[SYMBOL_NAME_MAX + 1];
	struct extent extent;
	struct symbol symbol;

	if (!image_cfi_extent(image, address, &extent) ||
	    table_get(&image->emit_state->sent, ~extent.start) != TABLE_NONE)
		return 0;
	symbol = symbol_nameless(&extent, name);
	return symbol_emitter_send_once(e, image, ~extent.start, &symbol);
}

static int
send_function(struct symbol_emitter *e, struct image *image, uint64_t address)
{
	const struct symbols *symbols = image->symbols;
	const struct symbol *found = symbols != NULL ?
	    symbols_find(symbols, address - symbols->slide) :
	    NULL;
	char name[SYMBOL_NAME_MAX + 1];
	struct symbol symbol;

	if (found == NULL)
		return send_nameless(e, image, address);
	/* Reading the name from its file is the costly part. */
	if (table_get(&image->emit_state->sent,
		found->start + symbols->slide) != TABLE_NONE)
		return 0;
	return image_find_symbol(image, address, &symbol, name) ?
	    symbol_emitter_send_once(e, image, symbol.start, &symbol) :
	    0;
}

static bool
add_pending(struct emit_state *state, uint64_t address)
{
	if (!ARRAY_RESERVE(
		state->pending, state->pending_capacity, state->npending + 1))
		return false;
	state->pending[state->npending++] = address;
	return true;
}

static void *
run_load(void *arg)
{
	struct background_load *b = arg;

	symbol_load_run(&b->load);
	b->done = true;
	return NULL;
}

/* Where no thread can be had, the work is done here. */
static int
start_load(struct symbol_emitter *e, struct image *image)
{
	struct background_load *b = calloc(1, sizeof(*b));

	if (b == NULL)
		return failure_no_memory();
	b->image = image;
	symbol_load_prepare(&b->load, image, false);
	b->threaded = worker_start(&b->thread, run_load, b) == 0;
	if (!b->threaded)
		(void)run_load(b);
	e->loads[e->nloads++] = b;
	return 0;
}

static struct image *
end_load(struct symbol_emitter *e, size_t index)
{
	struct background_load *b = e->loads[index];
	struct image *image = b->image;

	if (b->threaded)
		(void)pthread_join(b->thread, NULL);
	symbol_load_finish(&b->load, image);
	image->emit_state->loading = false;
	e->loads[index] = e->loads[--e->nloads];
	free(b);
	return image;
}

static int
send_pending(struct symbol_emitter *e, struct image *image)
{
	struct emit_state *state = image->emit_state;

	while (state->npending > 0)
		if (send_function(e, image, state->pending[--state->npending]) <
		    0)
			return -1;
	return 0;
}

int
symbol_emitter_collect(struct symbol_emitter *e, bool wait)
{
	for (size_t i = 0;;) {
		while (e->nqueued > 0 && e->nloads < LOADS_MAX)
			if (start_load(e, e->queue[--e->nqueued]) < 0)
				return -1;
		if (i >= e->nloads)
			return 0;
		if (!wait && !e->loads[i]->done)
			i++;
		else if (send_pending(e, end_load(e, i)) < 0)
			return -1;
	}
}

int
symbol_emitter_add_new(
    struct symbol_emitter *e, struct image *image, uint64_t address)
{
	struct emit_state *state = emit_state_of(image);

	if (state != NULL && state->seen.count >= SEEN_MAX)
		table_free(&state->seen);
	if (state == NULL || !table_add(&state->seen, address, 0))
		return failure_no_memory();
	if (image->symbols != NULL)
		return send_function(e, image, address);
	if (!add_pending(state, address) ||
	    !ARRAY_RESERVE(e->queue, e->queue_capacity, e->nqueued + 1))
		return failure_no_memory();
	if (state->loading)
		return 0;
	state->loading = true;
	e->queue[e->nqueued++] = image;
	return symbol_emitter_collect(e, false);
}

size_t
emit_state_bytes(const struct image *image)
{
	const struct emit_state *state = image->emit_state;

	if (state == NULL)
		return 0;
	return (state->seen.mask + state->sent.mask) *
	    sizeof(struct table_slot) +
	    state->pending_capacity * sizeof(*state->pending);
}

void
emit_state_free(struct image *image)
{
	struct emit_state *state = image->emit_state;

	if (state == NULL)
		return;
	table_free(&state->seen);
	table_free(&state->sent);
	free(state->pending);
	free(state->jit_pending);
	free(state);
	image->emit_state = NULL;
}

void
symbol_emitter_free(struct symbol_emitter *e)
{
	while (e->nloads > 0)
		(void)end_load(e, 0);
	free(e->queue);
}
