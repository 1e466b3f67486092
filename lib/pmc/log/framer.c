/* Cuts input, which comes in pieces of any size, into whole records. */
#include <errno.h>
#include <unistd.h>

#include "base/array.h"
#include "base/error.h"
#include "pmc/log/parser.h"

enum {
	READ_SIZE = 128 * 1024,
	PAGE_ALIGNMENT = 4096,
	FIRST_WORD = 4,
	PREAMBLE_BLOCK = 8
};

/* What FreeBSD's pmc(8) puts before its records. */
static const uint8_t preamble_magic[] = { 0x4C, 0x43, 0x4D, 0x50 };

static enum pmclog_state
refill(struct pmci_framer *in)
{
	ssize_t got;

	if (in->fd == PMCLOG_FD_NONE)
		return PMCLOG_REQUIRE_DATA;
	/* AMD's CPUs copy a page four times slower to just past a page's start.
	 */
	if (in->buffer == NULL &&
	    (in->buffer = aligned_alloc(PAGE_ALIGNMENT, READ_SIZE)) == NULL) {
		(void)pmci_no_memory();
		return PMCLOG_ERROR;
	}
	do
		got = read(in->fd, in->buffer, READ_SIZE);
	while (got < 0 && errno == EINTR);
	if (got < 0 && errno == EAGAIN)
		return PMCLOG_REQUIRE_DATA;
	if (got < 0) {
		(void)pmci_fail(errno, PMC_CAUSE_IO,
		    "cannot read the log at offset %ju: %s",
		    (uintmax_t)(in->end + in->held), strerror(errno));
		return PMCLOG_ERROR;
	}
	in->next = in->buffer;
	in->left = (size_t)got;
	return got > 0 ? PMCLOG_OK : PMCLOG_EOF;
}

/* Moves the next n bytes of input to the end of those that are held. */
static bool
hold(struct pmci_framer *in, size_t n)
{
	if (in->hold_start > 0)
		memmove(in->hold, in->hold + in->hold_start, in->held);
	in->hold_start = 0;
	if (!ARRAY_RESERVE(in->hold, in->hold_capacity, in->held + n)) {
		(void)pmci_no_memory();
		return false;
	}
	memcpy(in->hold + in->held, in->next, n);
	in->held += n;
	in->next += n;
	in->left -= n;
	return true;
}

enum pmclog_state
pmci_framer_gather(struct pmci_framer *in, size_t size, const uint8_t **data)
{
	while (in->held < size) {
		const enum pmclog_state state =
		    in->left > 0 ? PMCLOG_OK : refill(in);
		const size_t n = min_u64(size - in->held, in->left);

		if (state != PMCLOG_OK)
			return state;
		if (in->held == 0 && n == size) {
			*data = in->next;
			return PMCLOG_OK;
		}
		if (!hold(in, n))
			return PMCLOG_ERROR;
	}
	*data = in->hold + in->hold_start;
	return PMCLOG_OK;
}

uint8_t *
pmci_framer_writable(struct pmci_framer *in, size_t size)
{
	return in->held > 0 || hold(in, size) ? in->hold + in->hold_start :
						NULL;
}

static enum pmclog_state
skip_preamble(struct pmci_framer *in)
{
	while (in->in_preamble || in->skip > 0) {
		const size_t size = in->skip > 0 ?
		    min_u64(in->skip, LOG_RECORD_MAX) :
		    PREAMBLE_BLOCK;
		const uint8_t *data = NULL;
		const enum pmclog_state state =
		    pmci_framer_peek(in, size, &data);

		if (state != PMCLOG_OK)
			return state;
		if (in->skip > 0) {
			in->skip -= size;
		} else {
			in->in_preamble = data[0] != 0;
			in->skip = (size_t)(data[2] | data[3] << 8);
		}
		pmci_framer_consume(in, size);
	}
	return PMCLOG_OK;
}

enum pmclog_state
pmci_framer_begin(struct pmci_parser *p)
{
	struct pmci_framer *in = &p->framer;
	const uint8_t *data = NULL;
	enum pmclog_state state;
	uint32_t word;

	for (;;) {
		if ((state = skip_preamble(in)) != PMCLOG_OK ||
		    (state = pmci_framer_peek(in, FIRST_WORD, &data)) !=
			PMCLOG_OK)
			return state;
		if (in->end > 0 ||
		    memcmp(data, preamble_magic, FIRST_WORD) != 0)
			break;
		in->in_preamble = true;
		in->skip = PREAMBLE_BLOCK;
	}
	memcpy(&word, data, sizeof(word));
	/* No length ends in the magic byte, so only one order can match. */
	p->layout.swap = !PMCLOG_HEADER_CHECK_MAGIC(word) ||
	    (word & 0xFF) == PMCLOG_HEADER_MAGIC;
	in->begun = true;
	return PMCLOG_OK;
}

static int
check_header(struct pmci_parser *p, uint32_t header)
{
	const uint32_t size = PMCLOG_HEADER_TO_LENGTH(header);

	if (!PMCLOG_HEADER_CHECK_MAGIC(header))
		return pmci_parser_damaged(p,
		    p->framer.offset == 0 ? "this is not a pmclog" :
					    "no record starts here");
	if (size < LOG_OLD_HEADER || size > LOG_RECORD_MAX || size % 4 != 0)
		return pmci_parser_damaged(
		    p, "a record cannot be %u bytes long", size);
	return 0;
}

/* The generations number their first four types differently. */
static int
decode_type(struct pmci_parser *p, struct pmci_frame *f, uint32_t type)
{
	/* Logs may be joined end to end, so either INITIALIZE can come next. */
	const bool old_start =
	    type == LOG_OLD_INITIALIZE && f->size == LOG_OLD_INITIALIZE_SIZE;

	if (old_start || type == PMCLOG_TYPE_INITIALIZE) {
		f->type = PMCLOG_TYPE_INITIALIZE;
		p->layout.old = old_start;
		return pmci_layout_reset(p, f->data, f->size);
	}
	if (p->layout.old && type < LOG_OLD_INITIALIZE) {
		f->type = type + 1;
		return 0;
	}
	f->type = type;
	if (p->layout.old ? type >= PMCLOG_TYPE_PCSAMPLE &&
		    type <= PMCLOG_TYPE_PMCALLOCATEDYN :
			    type != 0 && type != PMCLOG_TYPE_PCSAMPLE &&
		    type <= PMCLOG_TYPE_PMCGROUPINHERITMISS)
		return 0;
	return pmci_parser_damaged(p, "there is no record type %u", type);
}

enum pmclog_state
pmci_frame_next(struct pmci_parser *p, struct pmci_frame *f)
{
	struct pmci_framer *in = &p->framer;
	enum pmclog_state state;
	uint32_t header;

	in->offset = in->end;
	if ((state = pmci_framer_peek(in, FIRST_WORD, &f->data)) != PMCLOG_OK)
		return state;
	memcpy(&header, f->data, sizeof(header));
	if (p->layout.swap)
		header = __builtin_bswap32(header);
	if (check_header(p, header) < 0)
		return PMCLOG_ERROR;
	f->size = PMCLOG_HEADER_TO_LENGTH(header);
	if ((state = pmci_framer_peek(in, f->size, &f->data)) != PMCLOG_OK)
		return state;
	pmci_framer_consume(in, f->size);
	if (decode_type(p, f, PMCLOG_HEADER_TO_TYPE(header)) < 0)
		return PMCLOG_ERROR;
	f->body = (struct cursor) { .base = f->data,
		.size = f->size,
		.off = FIRST_WORD,
		.swap = p->layout.swap };
	f->spare = cursor_u32(&f->body);
	f->stamp = p->layout.old ? cursor_u32(&f->body) : cursor_u64(&f->body);
	if (!p->layout.word_known)
		pmci_layout_detect_word(&p->layout, f);
	return PMCLOG_OK;
}
