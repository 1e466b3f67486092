#include "base/record_copy.h"

#include <stdlib.h>
#include <string.h>

#include "base/record.h"
#include "base/record_schema.h"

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
pack_field(struct packing *p, struct pmc_record *r, const struct pmci_field *f)
{
	struct pmc_record_sample *const s = &r->u.sample;

	switch ((enum pmci_field_kind)f->kind) {
	case PMCI_FIELD_STRING:
		pack_text(p, (const char **)(void *)((char *)r + f->offset));
		break;
	case PMCI_FIELD_CHAIN:
		s->chain = pack(p, s->chain, s->depth * sizeof(*s->chain));
		break;
	case PMCI_FIELD_VALUES:
		s->values = pack(p, s->values, s->nvalues * sizeof(*s->values));
		break;
	case PMCI_FIELD_RAW:
		s->raw = pack(p, s->raw, s->raw_size);
		break;
	case PMCI_FIELD_BRANCHES:
		s->branches =
		    pack(p, s->branches, s->nbranches * sizeof(*s->branches));
		break;
	case PMCI_FIELD_AUX_DATA:
		r->u.aux.data = pack(p, r->u.aux.data, r->u.aux.size);
		break;
	case PMCI_FIELD_END:
	case PMCI_FIELD_U32:
	case PMCI_FIELD_U64:
	case PMCI_FIELD_BUILD_ID:
		break;
	}
}

static void
pack_record(struct packing *p, struct pmc_record *r)
{
	const struct pmci_field *f = pmci_record_schema(r->type);
	struct pmc_record_sample *const s = &r->u.sample;

	for (; f != NULL && f->kind != PMCI_FIELD_END; f++)
		pack_field(p, r, f);
	/* These are never logged, so the schema does not list them. */
	if (r->type == PMC_RECORD_UNMAP)
		pack_text(p, &r->u.map.path);
	if (record_has_stack(r->type)) {
		s->regs = pack(p, s->regs,
		    (size_t)__builtin_popcountll(s->regs_mask) *
			sizeof(*s->regs));
		s->stack = pack(p, s->stack, s->stack_size);
	}
}

struct pmc_record *
pmci_record_copy(const struct pmc_record *record, size_t *bytes)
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
