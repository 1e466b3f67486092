/* Stores a record by its schema, in as many pieces as it needs. */
#include "base/macros.h"
#include "base/record_schema.h"
#include "pmc/log/writer.h"

struct extension {
	struct pmci_output *out;
	uint64_t time;
	pmc_id_t pmcid;
	uint8_t kind, flags;
	uint16_t size; /* of the open piece's payload */
};

static void
open_piece(struct extension *x)
{
	pmci_output_begin(x->out, x->pmcid, x->time);
	output_u32(x->out, LOG_TAG);
	output_u32(x->out, 0);
	x->size = 0;
}

static void
close_piece(struct extension *x, uint8_t more)
{
	uint8_t *at = x->out->buffer + x->out->begun + LOG_HEADER + 4;

	memcpy(at, &x->size, sizeof(x->size));
	at[2] = x->kind;
	at[3] = x->flags | more;
	pmci_output_end(x->out, PMCLOG_TYPE_USERDATA);
	x->out->in_extension = more != 0;
	x->flags = LOG_PIECE_CONTINUES;
}

static void
put(struct extension *x, const void *data, size_t size)
{
	for (size_t done = 0, n; done < size; done += n) {
		if (x->size == LOG_PIECE_MAX) {
			close_piece(x, LOG_PIECE_MORE);
			open_piece(x);
		}
		n = min_u64(size - done, LOG_PIECE_MAX - (size_t)x->size);
		output_bytes(x->out, (const uint8_t *)data + done, n);
		x->size = (uint16_t)(x->size + n);
	}
}

static void
put_u32(struct extension *x, uint32_t value)
{
	put(x, &value, sizeof(value));
}

static void
put_array(struct extension *x, const void *items, uint64_t n, size_t size)
{
	put_u32(x, (uint32_t)n);
	put(x, items, n * size);
}

static void
put_string(struct extension *x, const char *text)
{
	const size_t length = text ? strnlen(text, LOG_STRING_MAX - 1) : 0;

	put_u32(x, text ? (uint32_t)length + 1 : 0);
	put(x, text, length);
	put(x, "", text ? 1 : 0);
}

static void
put_field(struct extension *x, const struct pmc_record *r, struct pmci_field f)
{
	const void *member = (const uint8_t *)r + f.offset;

	switch (f.kind) {
	case PMCI_FIELD_U32:
		put(x, member, sizeof(uint32_t));
		break;
	case PMCI_FIELD_U64:
		put(x, member, sizeof(uint64_t));
		break;
	case PMCI_FIELD_STRING:
		put_string(x, *(const char *const *)member);
		break;
	case PMCI_FIELD_CHAIN:
		put_array(
		    x, r->u.sample.chain, r->u.sample.depth, sizeof(uint64_t));
		break;
	case PMCI_FIELD_VALUES:
		put_array(x, r->u.sample.values, r->u.sample.nvalues,
		    sizeof(uint64_t));
		break;
	case PMCI_FIELD_RAW:
		put_array(x, r->u.sample.raw, r->u.sample.raw_size, 1);
		break;
	case PMCI_FIELD_BRANCHES:
		put_array(x, r->u.sample.branches, r->u.sample.nbranches,
		    sizeof(struct pmc_branch));
		break;
	case PMCI_FIELD_BUILD_ID:
		put_array(x, r->u.map.build_id, r->u.map.build_id_size, 1);
		break;
	default:
		put_array(x, r->u.aux.data, r->u.aux.size, 1);
	}
}

static bool
is_absent(const struct pmc_record *r, struct pmci_field f)
{
	const void *member = (const uint8_t *)r + f.offset;

	if (f.kind == PMCI_FIELD_RAW)
		return r->u.sample.raw_size == 0;
	if (f.kind == PMCI_FIELD_BRANCHES)
		return r->u.sample.nbranches == 0;
	if (r->type == PMC_RECORD_SAMPLE)
		return f.kind == PMCI_FIELD_U64 ?
		    *(const uint64_t *)member == 0 :
		    *(const uint32_t *)member == 0;
	return f.kind == PMCI_FIELD_STRING &&
	    *(const char *const *)member == NULL;
}

/* Optional fields that are absent take no room at a record's end. */
static uint32_t
count_fields(const struct pmc_record *r, const struct pmci_field *fields)
{
	const uint32_t required = pmci_record_required_fields(r->type);
	uint32_t n = required;

	for (uint32_t i = required; fields[i].kind != PMCI_FIELD_END; i++)
		if (!is_absent(r, fields[i]))
			n = i + 1;
	return n;
}

void
pmci_extension_write(
    struct pmci_output *out, const struct pmc_record *record, pmc_id_t pmcid)
{
	struct extension x = { .out = out,
		.time = record->time_ns,
		.pmcid = pmcid,
		.kind = (uint8_t)record->type };
	const struct pmci_field *const fields =
	    pmci_record_schema(record->type);
	const uint32_t nfields = count_fields(record, fields);

	open_piece(&x);
	put_u32(&x, (uint32_t)record->pid);
	put_u32(&x, (uint32_t)record->tid);
	put_u32(&x, (uint32_t)record->cpu);
	put_u32(&x, record->event);
	for (uint32_t i = 0; i < nfields; i++)
		put_field(&x, record, fields[i]);
	close_piece(&x, 0);
}

void
pmci_extension_write_format(struct pmci_output *out, uint64_t time)
{
	struct extension x = { .out = out,
		.time = time,
		.pmcid = PMC_ID_INVALID,
		.kind = LOG_EXTENSION_FORMAT };

	open_piece(&x);
	put_u32(&x, LOG_FORMAT_VERSION);
	put_string(&x, "libpmc " LIBPMC_RELEASE);
	close_piece(&x, 0);
}
