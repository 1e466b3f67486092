#include "analysis/trace/held.h"

#include "analysis/util/failure.h"
#include "base/array.h"

enum { HELD_MEGABYTES_MAX = 160 };

/* Lays what a record points to out behind it; with no `at', only measures. */
struct packer {
	uint8_t *at;
	size_t size;
};

static const void *
pack(struct packer *p, const void *data, size_t size)
{
	const size_t offset = p->size;

	if (data == NULL)
		return NULL;
	p->size += (size + 7) / 8 * 8;
	return p->at != NULL ? memcpy(p->at + offset, data, size) : data;
}

static void
pack_text(struct packer *p, const char **text)
{
	if (*text != NULL)
		*text = pack(p, *text, strlen(*text) + 1);
}

static void
pack_sample(struct packer *p, struct pmc_record_sample *s)
{
	const size_t nregs = (size_t)__builtin_popcountll(s->regs_mask);

	s->chain = pack(p, s->chain, s->depth * sizeof(*s->chain));
	s->values = pack(p, s->values, s->nvalues * sizeof(*s->values));
	s->regs = pack(p, s->regs, nregs * sizeof(*s->regs));
	s->stack = pack(p, s->stack, s->stack_size);
}

static void
pack_record(struct packer *p, struct pmc_record *r)
{
	switch (r->type) {
	case PMC_RECORD_START:
		pack_text(p, &r->u.start.cpuid);
		pack_text(p, &r->u.start.host);
		pack_text(p, &r->u.start.command);
		break;
	case PMC_RECORD_EVENT:
		pack_text(p, &r->u.event.name);
		pack_text(p, &r->u.event.unit);
		break;
	case PMC_RECORD_SAMPLE:
		pack_sample(p, &r->u.sample);
		break;
	case PMC_RECORD_MAP:
	case PMC_RECORD_UNMAP:
		pack_text(p, &r->u.map.path);
		break;
	case PMC_RECORD_FORK:
	case PMC_RECORD_EXEC:
	case PMC_RECORD_NAME:
	case PMC_RECORD_EXIT:
	case PMC_RECORD_ATTACH:
	case PMC_RECORD_DETACH:
		pack_text(p, &r->u.task.name);
		pack_text(p, &r->u.task.path);
		break;
	case PMC_RECORD_SYMBOL:
		pack_text(p, &r->u.symbol.name);
		break;
	case PMC_RECORD_NOTICE:
	case PMC_RECORD_TRACER:
		pack_text(p, &r->u.text.text);
		break;
	case PMC_RECORD_AUX:
		r->u.aux.data = NULL;
		r->u.aux.size = 0;
		break;
	default:
		break;
	}
}

int
held_add(struct held *held, const struct pmc_record *record)
{
	struct pmc_record measured = *record, *copy;
	struct packer packer = { NULL, sizeof(*copy) };

	pack_record(&packer, &measured);
	held->bytes += packer.size;
	if (held->bytes > (size_t)HELD_MEGABYTES_MAX << 20)
		return fail(EX_DATAERR,
		    "more than %d MiB of other records come with the trace; trace for a shorter time, or sample less beside it",
		    HELD_MEGABYTES_MAX);
	if (!ARRAY_RESERVE(held->records, held->capacity, held->count + 1) ||
	    (copy = malloc(packer.size)) == NULL)
		return fail_no_memory();
	*copy = *record;
	packer = (struct packer) { (uint8_t *)copy, sizeof(*copy) };
	pack_record(&packer, copy);
	held->records[held->count++] = copy;
	return 0;
}

void
held_free(struct held *held)
{
	for (size_t i = 0; i < held->count; i++)
		free(held->records[i]);
	free(held->records);
	*held = (struct held) { 0 };
}
