#include "analysis/record/jit_emitter.h"

#include <stdio.h>

#include "analysis/machine/jit_code.h"
#include "analysis/util/failure.h"
#include "base/array.h"
#include "base/record.h"

enum { PENDING_MAX = 1 << 16 };

/* An address that was sampled before the source had all to say of it. */
struct jit_pending {
	uint64_t address, first_ns, last_ns;
	uint64_t unconfirmed; /* the id of a name taken from a lagging dump */
};

static int
send_line(struct symbol_emitter *e, struct image *image,
    const struct jit_function *f, uint64_t address)
{
	struct pmc_record record = record_blank(PMC_RECORD_LINE, e->now_ns);
	struct jit_line line;
	int rc = emit_state_note(image, hash_mix(f->id, address));

	if (rc <= 0 || !jitdump_line(f->dump, f->symbol, address, &line))
		return rc < 0 ? -1 : 0;
	if ((rc = emit_state_note(image, hash_mix(~f->id, line.start))) <= 0)
		return rc;
	record.pid = image->from.pid;
	record.u.symbol = jit_line_body(f->symbol, &line);
	return e->next(e->arg, &record);
}

static int
send(struct symbol_emitter *e, struct image *image,
    const struct jit_function *f, uint64_t address)
{
	if (f->symbol == NULL)
		return 0;
	if (symbol_emitter_send_once(e, image, f->id, f->symbol) < 0)
		return -1;
	return f->dump != NULL &&
		f->dump->loads[f->symbol->rank].lines.size > 0 ?
	    send_line(e, image, f, address) :
	    0;
}

static bool
keep_pending(struct emit_state *state, struct jit_pending pending)
{
	if (!ARRAY_RESERVE(state->jit_pending, state->pending_capacity,
		state->npending + 1) ||
	    !table_add(
		&state->seen, pending.address, (uint32_t)state->npending))
		return false;
	state->jit_pending[state->npending++] = pending;
	return true;
}

int
jit_emitter_add(struct symbol_emitter *e, struct image *image, uint64_t address)
{
	struct emit_state *const state = emit_state_of(image);
	struct jit_function f = jit_source_find(image->jit, address, e->now_ns);
	const struct jitdump *const dump = image->jit->dump;
	const bool has_map = image->jit->map->lines > 0;
	uint32_t at;

	if (state == NULL)
		return failure_no_memory();
	/* Readers give earlier samples the first name that an address gets. */
	if (dump != NULL && dump->names.count != state->dumped) {
		state->dumped = dump->names.count;
		if (jit_emitter_collect(e, image, false) < 0)
			return -1;
		f = jit_source_find(image->jit, address, e->now_ns);
	}
	if (send(e, image, &f, address) < 0)
		return -1;
	if (f.symbol != NULL && !jit_source_lags(image->jit, e->now_ns))
		return 0;
	if ((at = table_get(&state->seen, address)) != TABLE_NONE)
		state->jit_pending[at].last_ns = e->now_ns;
	else if (state->npending < PENDING_MAX &&
	    !keep_pending(state,
		(struct jit_pending) {
		    address, e->now_ns, e->now_ns, has_map ? 0 : f.id }))
		return failure_no_memory();
	return 0;
}

static int
send_doubts(struct symbol_emitter *e, const struct image *image)
{
	struct pmc_record record = record_blank(PMC_RECORD_NOTICE, e->now_ns);
	char text[256];

	image->emit_state->told_of_doubts = true;
	(void)snprintf(text, sizeof(text),
	    "process %d reused addresses of generated code before its jitdump said so, and some samples there have the earlier code's name; give node --perf-basic-prof as well",
	    image->from.pid);
	record.u.text.text = text;
	return e->next(e->arg, &record);
}

/* Returns 1 if it must wait longer. */
static int
settle(struct symbol_emitter *e, struct image *image,
    const struct jit_pending *p, bool last)
{
	struct jit_source *const source = image->jit;
	const bool has_map = source->map->lines > 0;
	struct jit_function f;
	uint64_t first_id;

	if (!last && jit_source_lags(source, p->first_ns))
		return 1;
	f = jit_source_find(source, p->address, p->first_ns);
	/* Some runtimes write their map only as they exit. */
	if (f.symbol == NULL && !last)
		return 1;
	if (f.symbol == NULL)
		(void)jit_listed_function(image, p->address);
	/* Code that has since been replaced must not be named again. */
	first_id = f.id;
	if (f.dump != NULL && has_map &&
	    jitdump_find(f.dump, p->address, UINT64_MAX) != f.symbol)
		return send_line(e, image, &f, p->address);
	if (send(e, image, &f, p->address) < 0)
		return -1;
	if (!last && jit_source_lags(source, p->last_ns))
		return 1;
	f = jit_source_find(source, p->address, p->last_ns);
	if (has_map || f.dump == NULL || image->emit_state->told_of_doubts ||
	    (f.id == first_id &&
		(p->unconfirmed == 0 || p->unconfirmed == f.id)))
		return 0;
	return send_doubts(e, image);
}

int
jit_emitter_collect(struct symbol_emitter *e, struct image *image, bool last)
{
	struct emit_state *const state = image->emit_state;
	const size_t count = state != NULL ? state->npending : 0;

	if (count == 0)
		return 0;
	jit_source_read(image->jit);
	table_free(&state->seen);
	state->npending = 0;
	for (size_t i = 0; i < count; i++) {
		const struct jit_pending pending = state->jit_pending[i];
		const int rc = settle(e, image, &pending, last);

		if (rc < 0)
			return -1;
		if (rc > 0 && !keep_pending(state, pending))
			return failure_no_memory();
	}
	return 0;
}
