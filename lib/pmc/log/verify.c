/*
 * Checks each block against its checksum. By default a block's records are
 * passed on as they come, and a mismatch is an error at the block's end. With
 * PMCLOG_F_SKIP_DAMAGE the whole block is checked first; if it cannot be
 * repaired, reading goes on at the next block.
 */
#include <stdio.h>

#include "base/record.h"
#include "pmc/log/parser.h"

/* INITIALIZE and FORMAT end before this offset. */
enum { FIRST_WORD = 4, FIRST_BLOCK_MAX = 512 };

static uint32_t
first_word(const struct pmci_parser *p, const uint8_t *data)
{
	struct cursor c = cursor_over(data, FIRST_WORD);

	c.swap = p->layout.swap;
	return cursor_u32(&c);
}

static bool
input_has_ended(const struct pmci_parser *p, enum pmclog_state state)
{
	return state == PMCLOG_EOF ||
	    (state == PMCLOG_REQUIRE_DATA && p->framer.ended);
}

/* `data' has the BLOCK extension and all of its records. */
static bool
matches(const struct pmci_parser *p, const struct pmci_block *block,
    const uint8_t *data)
{
	struct pmci_checksum got = { 0 };

	pmci_checksum_add(
	    &got, data + LOG_BLOCK_HEADER, block->length, p->layout.swap);
	return pmci_checksum_compare(&got, &block->sum) == 0;
}

/* Passes the BLOCK extension. Unless `checked', its records are summed. */
static void
enter_block(struct pmci_parser *p, const struct pmci_block *block, bool checked)
{
	struct pmci_verifier *v = &p->verifier;

	pmci_framer_consume(&p->framer, LOG_BLOCK_HEADER);
	v->has_blocks = true;
	v->block_start = p->framer.end;
	v->block_end = v->block_start + block->length;
	v->checked_end = checked ? v->block_end : 0;
	v->time = block->time;
	v->want = block->sum;
	v->got = (struct pmci_checksum) { 0 };
	v->counts.samples = block->before.samples + block->held.samples;
	v->counts.naming = block->before.naming + block->held.naming;
}

static void
start_search(struct pmci_parser *p, uint64_t offset)
{
	struct pmci_verifier *v = &p->verifier;

	if (!v->searching)
		v->damage_start = offset;
	v->searching = true;
	v->block_end = v->checked_end = 0;
	p->assembly.open = false;
}

static void
report_repair(struct pmci_parser *p)
{
	struct pmci_verifier *v = &p->verifier;

	(void)snprintf(v->notice, sizeof(v->notice),
	    "the log is damaged in the block at offset %ju, which its checksum has repaired",
	    (uintmax_t)p->framer.end);
}

/* `next' is the first good block after the damage. */
static void
report_skip(struct pmci_parser *p, const struct pmci_block *next)
{
	struct pmci_verifier *v = &p->verifier;
	const uint32_t samples = next->before.samples - v->counts.samples;
	const uint32_t naming = next->before.naming - v->counts.naming;
	/* The counts go back if another log was joined on. */
	const bool known = samples <= INT32_MAX && naming <= INT32_MAX;
	char lost[32] = "its";

	if (known)
		(void)snprintf(lost, sizeof(lost), "%u", samples);
	(void)snprintf(v->notice, sizeof(v->notice),
	    "the log is damaged from offset %ju to %ju: %s samples there are left out%s",
	    (uintmax_t)v->damage_start, (uintmax_t)p->framer.end, lost,
	    known && naming == 0 ?
		"" :
		", and so are maps or symbols, so later names may be missing or wrong");
	v->lost = known ? samples : 0;
	v->searching = false;
	v->skipped = true;
	p->damage[0] = '\0';
	pmci_layout_set_ours(&p->layout);
}

/* The input has ended with no good block after the damage. */
static enum pmclog_state
end_search(struct pmci_parser *p, enum pmclog_state state)
{
	struct pmci_verifier *v = &p->verifier;

	v->searching = false;
	if (!v->has_blocks)
		return PMCLOG_ERROR;
	pmci_framer_consume(&p->framer, p->framer.held);
	p->damage[0] = '\0';
	v->skipped = true;
	(void)snprintf(v->notice, sizeof(v->notice),
	    "the log is damaged from offset %ju to its end: the samples there are left out",
	    (uintmax_t)v->damage_start);
	return state;
}

/* Moves to the next BLOCK extension. Damage may have added or dropped bytes. */
static enum pmclog_state
search(struct pmci_parser *p, struct pmci_block *block)
{
	for (;;) {
		const uint8_t *data = NULL;
		const enum pmclog_state state =
		    pmci_framer_peek(&p->framer, LOG_BLOCK_HEADER, &data);

		if (state != PMCLOG_OK)
			return input_has_ended(p, state) ?
			    end_search(p, state) :
			    state;
		if (first_word(p, data) == LOG_BLOCK_FIRST_WORD &&
		    pmci_block_decode(data, p->layout.swap, block) >= 0)
			return PMCLOG_OK;
		pmci_framer_consume(&p->framer, 1);
	}
}

/* Enters the block at the input's head if it is good, or else passes it. */
static enum pmclog_state
check_block(
    struct pmci_parser *p, const struct pmci_block *block, bool repaired)
{
	struct pmci_framer *in = &p->framer;
	const size_t size = LOG_BLOCK_HEADER + (size_t)block->length;
	const uint8_t *data = NULL;
	const enum pmclog_state state = pmci_framer_peek(in, size, &data);
	uint8_t *copy;

	if (state != PMCLOG_OK && !input_has_ended(p, state))
		return state;
	/* The last block of a cut log cannot be checked, but is still read. */
	if (state == PMCLOG_OK && !matches(p, block, data)) {
		if ((copy = pmci_framer_writable(in, size)) == NULL)
			return PMCLOG_ERROR;
		repaired = pmci_checksum_repair(copy + LOG_BLOCK_HEADER,
		    block->length, p->layout.swap, &block->sum);
		if (!repaired) {
			start_search(p, in->end);
			pmci_framer_consume(in, LOG_BLOCK_HEADER);
			p->verifier.has_blocks = true;
			return PMCLOG_OK;
		}
	}
	if (p->verifier.searching || !p->layout.ours) {
		/* A damaged INITIALIZE can make our log look like FreeBSD's. */
		start_search(p, p->verifier.log_start);
		report_skip(p, block);
	} else if (repaired) {
		report_repair(p);
	}
	enter_block(p, block, state == PMCLOG_OK);
	return PMCLOG_OK;
}

static bool
starts_a_log(uint32_t word)
{
	const uint32_t length = PMCLOG_HEADER_TO_LENGTH(word);

	return PMCLOG_HEADER_CHECK_MAGIC(word) &&
	    (PMCLOG_HEADER_TO_TYPE(word) == PMCLOG_TYPE_INITIALIZE ||
		(PMCLOG_HEADER_TO_TYPE(word) == LOG_OLD_INITIALIZE &&
		    length == LOG_OLD_INITIALIZE_SIZE));
}

static bool
is_near_log_start(const struct pmci_parser *p, uint64_t offset)
{
	return offset - p->verifier.log_start < FIRST_BLOCK_MAX;
}

/* Whether a record with that first word can be a BLOCK, perhaps damaged. */
static bool
may_be_block(const struct pmci_parser *p, uint32_t word)
{
	return p->verifier.has_blocks || word == LOG_BLOCK_FIRST_WORD ||
	    ((p->options & PMCLOG_F_SKIP_DAMAGE) && p->layout.ours &&
		is_near_log_start(p, p->framer.end));
}

/*
 * Between blocks: enters the next, if one starts here. Once a log has had a
 * block, only another block or another log may follow.
 */
static enum pmclog_state
next_block(struct pmci_parser *p, bool *is_record)
{
	struct pmci_verifier *v = &p->verifier;
	const uint8_t *data = NULL;
	struct pmci_block block;
	enum pmclog_state state =
	    pmci_framer_peek(&p->framer, FIRST_WORD, &data);
	int repaired;

	if (state != PMCLOG_OK)
		return state;
	if (starts_a_log(first_word(p, data)))
		*v = (struct pmci_verifier) { .log_start = p->framer.end };
	*is_record = v->log_start == p->framer.end ||
	    !may_be_block(p, first_word(p, data));
	if (*is_record)
		return PMCLOG_OK;
	p->framer.offset = p->framer.end;
	state = pmci_framer_peek(&p->framer, LOG_BLOCK_HEADER, &data);
	if (state != PMCLOG_OK) {
		*is_record = !v->has_blocks && input_has_ended(p, state);
		return *is_record ? PMCLOG_OK : state;
	}
	repaired = pmci_block_decode(data, p->layout.swap, &block);
	if (repaired >= 0 && (p->options & PMCLOG_F_SKIP_DAMAGE))
		return check_block(p, &block, repaired > 0);
	if (repaired == 0 && p->layout.ours) {
		const bool at_hand = p->framer.held == 0 &&
		    p->framer.left - LOG_BLOCK_HEADER >= block.length;

		enter_block(p, &block, at_hand && matches(p, &block, data));
		return PMCLOG_OK;
	}
	*is_record = repaired < 0 && !v->has_blocks &&
	    !(p->layout.ours && first_word(p, data) == LOG_BLOCK_FIRST_WORD &&
		data[LOG_PIECE_KIND] == LOG_EXTENSION_BLOCK);
	if (*is_record)
		return PMCLOG_OK;
	(void)pmci_parser_damaged(p, "a checksum is missing or damaged");
	return PMCLOG_ERROR;
}

static enum pmclog_state
next_unchecked(struct pmci_parser *p, struct pmci_frame *f)
{
	struct pmci_verifier *v = &p->verifier;
	const enum pmclog_state state = pmci_frame_next(p, f);

	if (state != PMCLOG_OK)
		return state;
	pmci_checksum_add(&v->got, f->data, f->size, p->layout.swap);
	if (p->framer.end < v->block_end ||
	    (p->framer.end == v->block_end &&
		pmci_checksum_compare(&v->got, &v->want) == 0))
		return PMCLOG_OK;
	p->framer.offset = v->block_start;
	(void)pmci_parser_damaged(p,
	    "the records from there to %ju do not match their checksum",
	    (uintmax_t)v->block_end);
	return PMCLOG_ERROR;
}

enum pmclog_state
pmci_verified_frame_next(struct pmci_parser *p, struct pmci_frame *f)
{
	struct pmci_verifier *v = &p->verifier;
	enum pmclog_state state = PMCLOG_OK;
	bool is_record = false;

	if (!p->framer.begun)
		state = pmci_framer_begin(p);
	while (state == PMCLOG_OK && v->notice[0] == '\0') {
		struct pmci_block block;

		if (is_record || p->framer.end < v->checked_end)
			return pmci_frame_next(p, f);
		if (p->framer.end < v->block_end)
			return next_unchecked(p, f);
		if (!v->searching)
			state = next_block(p, &is_record);
		else if ((state = search(p, &block)) == PMCLOG_OK)
			state = check_block(p, &block, false);
	}
	return state;
}

bool
pmci_verifier_recover(struct pmci_parser *p)
{
	struct pmci_verifier *v = &p->verifier;

	/* A block that matched its checksum is as its writer made it. */
	if (!(p->options & PMCLOG_F_SKIP_DAMAGE) || !p->recoverable ||
	    p->framer.offset < v->checked_end ||
	    (!v->has_blocks && !is_near_log_start(p, p->framer.offset)))
		return false;
	p->recoverable = false;
	start_search(p, p->framer.offset);
	return true;
}

bool
pmci_verifier_report(struct pmci_parser *p)
{
	struct pmci_verifier *v = &p->verifier;

	if (v->notice[0] == '\0')
		return false;
	if (v->lost > 0) {
		p->record = record_blank(PMC_RECORD_LOST, v->time);
		p->record.u.lost.count = v->lost;
		v->lost = 0;
		return true;
	}
	p->record = record_blank(PMC_RECORD_NOTICE, v->time);
	p->record.u.text.text =
	    memcpy(v->reported, v->notice, sizeof(v->notice));
	v->notice[0] = '\0';
	return true;
}
