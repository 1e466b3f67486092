#include "analysis/util/record_copy.h"

#include "analysis/util/failure.h"
#include "base/array.h"

/* Measures while `memory' is NULL; then copies. */
struct packing {
	char *memory;
	size_t size;
};

static const void *
pack(struct packing *p, const void *data, size_t size)
{
	const size_t at = p->size;

	if (data == NULL)
		return NULL;
	p->size += (size + 7) / 8 * 8;
	return p->memory != NULL ? memcpy(p->memory + at, data, size) : data;
}

static void
pack_text(struct packing *p, const char **text)
{
	if (*text != NULL)
		*text = pack(p, *text, strlen(*text) + 1);
}

static void
pack_record(struct packing *p, struct pmc_record *r)
{
	struct pmc_record_sample *const s = &r->u.sample;

	switch (r->type) {
	case PMC_RECORD_SAMPLE:
		s->chain = pack(p, s->chain, s->depth * sizeof(*s->chain));
		s->values = pack(p, s->values, s->nvalues * sizeof(*s->values));
		s->regs = pack(p, s->regs,
		    (size_t)__builtin_popcountll(s->regs_mask) *
			sizeof(*s->regs));
		s->stack = pack(p, s->stack, s->stack_size);
		break;
	case PMC_RECORD_START:
		pack_text(p, &r->u.start.cpuid);
		pack_text(p, &r->u.start.host);
		pack_text(p, &r->u.start.command);
		break;
	case PMC_RECORD_EVENT:
		pack_text(p, &r->u.event.name);
		pack_text(p, &r->u.event.unit);
		break;
	case PMC_RECORD_MAP:
	case PMC_RECORD_UNMAP:
		pack_text(p, &r->u.map.path);
		break;
	case PMC_RECORD_SYMBOL:
		pack_text(p, &r->u.symbol.name);
		break;
	case PMC_RECORD_NOTICE:
	case PMC_RECORD_TRACER:
		pack_text(p, &r->u.text.text);
		break;
	case PMC_RECORD_AUX:
		r->u.aux.data = pack(p, r->u.aux.data, r->u.aux.size);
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
	default:
		break;
	}
}

struct pmc_record *
record_copy(const struct pmc_record *record, size_t *bytes)
{
	struct pmc_record measured = *record, *copy;
	struct packing p = { NULL, sizeof(*copy) };

	pack_record(&p, &measured);
	if ((copy = malloc(p.size)) == NULL)
		return NULL;
	*bytes += p.size;
	*copy = *record;
	pack_record(&(struct packing) { (char *)copy, sizeof(*copy) }, copy);
	return copy;
}

int
backlog_add(struct backlog *b, const struct pmc_record *record)
{
	if (!array_reserve(&b->records, &b->capacity, b->count + 1,
		sizeof(struct pmc_record *)) ||
	    (b->records[b->count] = record_copy(record, &b->bytes)) == NULL)
		return failure_no_memory();
	b->count++;
	return 0;
}

int
backlog_send(struct backlog *b, pmc_record_fn *next, void *arg)
{
	int rc = 0;

	for (size_t i = 0; i < b->count && rc == 0; i++)
		rc = next(arg, b->records[i]);
	backlog_free(b);
	return rc;
}

void
backlog_free(struct backlog *b)
{
	for (size_t i = 0; i < b->count; i++)
		free(b->records[i]);
	free(b->records);
	*b = (struct backlog) { 0 };
}
