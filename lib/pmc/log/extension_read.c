/* Joins an extension's pieces, and reads the record from them by its schema. */
#include "base/array.h"
#include "base/record.h"
#include "pmc/log/parser.h"

struct piece {
	uint8_t kind, flags;
	struct cursor payload;
};

static int
take_piece(
    struct pmci_parser *p, const struct pmci_frame *f, struct piece *piece)
{
	struct cursor c = f->body;
	const uint32_t tag = cursor_u32(&c);
	const uint16_t size = cursor_u16(&c);

	piece->kind = cursor_u8(&c);
	piece->flags = cursor_u8(&c);
	piece->payload = cursor_over(cursor_take(&c, size), size);
	piece->payload.swap = c.swap;
	if (tag != LOG_TAG || c.failed)
		return pmci_parser_damaged(
		    p, "an extension has a bad tag or length");
	return 0;
}

static const char *
take_string(struct cursor *c)
{
	const uint32_t size = cursor_u32(c);
	const char *text = (const char *)cursor_take(c, size);

	if (size == 0 || text == NULL)
		return NULL;
	if (size > LOG_STRING_MAX || text[size - 1] != '\0')
		c->failed = true;
	return c->failed ? NULL : text;
}

static int
check_format(struct pmci_parser *p, struct cursor payload)
{
	const uint32_t version = cursor_u32(&payload);
	const char *writer = take_string(&payload);
	char shown[40] = "";

	if (version <= LOG_FORMAT_VERSION)
		return version > 0 ?
		    0 :
		    pmci_parser_damaged(p, "the format version is missing");
	for (size_t i = 0; writer != NULL && i < sizeof(shown) - 1 &&
	     writer[i] >= ' ' && writer[i] <= '~';
	     i++)
		shown[i] = writer[i];
	return pmci_parser_too_new(p,
	    "the log has format version %u, from %s, but libpmc " LIBPMC_RELEASE
	    " reads only up to version %u",
	    version, shown[0] ? shown : "an unknown writer",
	    LOG_FORMAT_VERSION);
}

int
pmci_extension_check(struct pmci_parser *p, const struct pmci_frame *f)
{
	struct piece piece;

	if (take_piece(p, f, &piece) < 0)
		return -1;
	return piece.kind == LOG_EXTENSION_FORMAT ?
	    check_format(p, piece.payload) :
	    0;
}

/* `*room' moves past the words, for which the caller has reserved space. */
static const uint64_t *
take_words(struct cursor *c, uint32_t *n, uint64_t **room)
{
	uint64_t *words = *room;

	*n = cursor_u32(c);
	if (*n > LOG_WORDS_MAX || *n > cursor_left(c) / sizeof(*words))
		c->failed = true;
	if (c->failed || *n == 0)
		return NULL;
	for (uint32_t i = 0; i < *n; i++)
		words[i] = cursor_u64(c);
	*room += *n;
	return words;
}

/* As take_words(). */
static void
take_branches(struct cursor *c, struct pmc_record_sample *s, uint64_t **room)
{
	struct pmc_branch *branches = (void *)*room;

	s->nbranches = cursor_u32(c);
	if (s->nbranches > LOG_BRANCHES_MAX ||
	    s->nbranches > cursor_left(c) / sizeof(*branches))
		c->failed = true;
	if (c->failed || s->nbranches == 0)
		return;
	for (uint32_t i = 0; i < s->nbranches; i++) {
		branches[i].from = cursor_u64(c);
		branches[i].to = cursor_u64(c);
		branches[i].flags = cursor_u32(c);
		branches[i].cycles = cursor_u32(c);
	}
	*room = (void *)(branches + s->nbranches);
	s->branches = branches;
}

static void
take_field(struct cursor *c, struct pmc_record *r, struct pmci_field f,
    uint64_t **room)
{
	void *member = (uint8_t *)r + f.offset;

	switch (f.kind) {
	case PMCI_FIELD_U32:
		*(uint32_t *)member = cursor_u32(c);
		break;
	case PMCI_FIELD_U64:
		*(uint64_t *)member = cursor_u64(c);
		break;
	case PMCI_FIELD_STRING:
		*(const char **)member = take_string(c);
		break;
	case PMCI_FIELD_CHAIN:
		r->u.sample.chain = take_words(c, &r->u.sample.depth, room);
		break;
	case PMCI_FIELD_VALUES:
		r->u.sample.values = take_words(c, &r->u.sample.nvalues, room);
		break;
	case PMCI_FIELD_RAW:
		r->u.sample.raw_size = cursor_u32(c);
		c->failed |= r->u.sample.raw_size > LOG_RAW_MAX;
		if (r->u.sample.raw_size > 0)
			r->u.sample.raw = cursor_take(c, r->u.sample.raw_size);
		break;
	case PMCI_FIELD_BRANCHES:
		take_branches(c, &r->u.sample, room);
		break;
	case PMCI_FIELD_BUILD_ID:
		r->u.map.build_id_size = cursor_u32(c);
		if (r->u.map.build_id_size > PMC_BUILD_ID_MAX)
			c->failed = true;
		else
			cursor_copy(
			    c, r->u.map.build_id, r->u.map.build_id_size);
		break;
	default:
		r->u.aux.size = cursor_u32(c);
		r->u.aux.data = cursor_take(c, r->u.aux.size);
	}
}

void
pmci_extension_take_fields(struct cursor *c, struct pmc_record *r,
    const struct pmci_field *fields, uint64_t *room)
{
	const uint32_t required = pmci_record_required_fields(r->type);

	for (uint32_t i = 0; fields[i].kind != PMCI_FIELD_END &&
	     (i < required || cursor_left(c) > 0);
	     i++)
		take_field(c, r, fields[i], &room);
}

/* Users of a record may rely on these; only some strings may be NULL. */
static void
normalise(struct pmc_record *r)
{
	const char **text = NULL;

	if (record_has_stack(r->type) &&
	    r->u.sample.kernel_depth > r->u.sample.depth)
		r->u.sample.kernel_depth = PMC_SAMPLE_KERNEL_UNKNOWN;
	else if (r->type == PMC_RECORD_EVENT)
		text = &r->u.event.name;
	else if (r->type == PMC_RECORD_MAP || r->type == PMC_RECORD_DATA_MAP)
		text = &r->u.map.path;
	else if (r->type == PMC_RECORD_SYMBOL || r->type == PMC_RECORD_LINE)
		text = &r->u.symbol.name;
	else if (r->type == PMC_RECORD_NOTICE || r->type == PMC_RECORD_TRACER)
		text = &r->u.text.text;
	if (text != NULL && *text == NULL)
		*text = "";
	if (r->type == PMC_RECORD_EVENT && r->u.event.unit == NULL)
		r->u.event.unit = "";
}

static enum pmci_outcome
take_record(
    struct pmci_parser *p, const struct pmci_frame *f, struct piece *whole)
{
	const struct pmci_field *field = pmci_record_schema(whole->kind);
	struct pmci_assembly *a = &p->assembly;
	struct cursor *c = &whole->payload;
	struct pmc_record *r = &p->record;

	if (whole->kind == LOG_EXTENSION_FORMAT)
		return check_format(p, *c);
	if (field == NULL)
		return PMCI_NOTHING;
	if (record_has_stack(whole->kind) &&
	    !ARRAY_RESERVE(
		a->words, a->words_capacity, c->size / sizeof(*a->words)))
		return pmci_parser_no_memory(p);
	*r = record_blank(whole->kind, f->stamp);
	r->pid = (int32_t)cursor_u32(c);
	r->tid = (int32_t)cursor_u32(c);
	r->cpu = (int32_t)cursor_u32(c);
	r->event = cursor_u32(c);
	pmci_extension_take_fields(c, r, field, a->words);
	if (c->failed)
		return pmci_parser_damaged(
		    p, "an extension of type %u is malformed", r->type);
	normalise(r);
	if (r->type == PMC_RECORD_EVENT && pmci_declared_add(p, f->spare) < 0)
		return PMCI_FAILED;
	return PMCI_RECORD;
}

static int
append(struct pmci_parser *p, const struct pmci_frame *f,
    const struct piece *piece)
{
	struct pmci_assembly *a = &p->assembly;

	if (!a->open)
		a->size = a->framed = 0;
	if (a->size + piece->payload.size > LOG_EXTENSION_MAX)
		return pmci_parser_damaged(p,
		    "a record is longer than the limit of %d bytes",
		    LOG_EXTENSION_MAX);
	if (!ARRAY_RESERVE(a->bytes, a->capacity, a->size + LOG_PIECE_MAX))
		return pmci_parser_no_memory(p);
	memcpy(a->bytes + a->size, piece->payload.base, piece->payload.size);
	a->size += piece->payload.size;
	a->framed += f->size;
	a->kind = piece->kind;
	a->open = piece->flags & LOG_PIECE_MORE;
	return 0;
}

enum pmci_outcome
pmci_extension_read(struct pmci_parser *p, struct pmci_frame *f)
{
	struct pmci_assembly *a = &p->assembly;
	struct piece piece;

	if (take_piece(p, f, &piece) < 0)
		return PMCI_FAILED;
	if (a->open != ((piece.flags & LOG_PIECE_CONTINUES) != 0) ||
	    (a->open && piece.kind != a->kind))
		return pmci_parser_damaged(
		    p, "a piece of a long record is missing");
	if (a->open || (piece.flags & LOG_PIECE_MORE)) {
		if (append(p, f, &piece) < 0)
			return PMCI_FAILED;
		if (a->open)
			return PMCI_NOTHING;
		piece.payload.base = a->bytes;
		piece.payload.size = a->size;
	}
	return take_record(p, f, &piece);
}
