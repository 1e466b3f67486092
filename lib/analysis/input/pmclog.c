#include "analysis/input/pmclog.h"

#include <libpmc/log.h>
#include <pmclog.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/util/failure.h"
#include "base/record.h"

enum { PIECE_SIZE = 128 << 10, RECORD_MAGIC = 0xee, PAUSE_MS = 100 };

struct pmclog_input {
	struct input_source *source;
	void *parser;
	pmc_record_fn *deliver;
	void *arg;
	bool native, freebsd, begun, ended;
};

bool
pmclog_input_recognise(const uint8_t *head, size_t size)
{
	/* INITIALIZE in each layout, and the preamble of FreeBSD's pmc(8). */
	static const char starts[][4] = { "\x70\x00\x03\xee",
		"\x68\x00\x03\xee", "\x14\x00\x02\xee", "\xee\x03\x00\x70",
		"\xee\x02\x00\x14", "LCMP" };

	for (size_t i = 0; i < nitems(starts); i++)
		if (memcmp(head, starts[i], min_u64(size, 4)) == 0)
			return true;
	/* A version that we do not know: the parser will say which. */
	return size >= 4 &&
	    ((head[3] == RECORD_MAGIC && head[2] < ' ') ||
		(head[0] == RECORD_MAGIC && head[1] < ' '));
}

static int
fail_to_parse(const struct pmclog_input *log)
{
	(void)failure_from_pmc(FAILURE_BAD_INPUT);
	return failure_set(
	    failure_kind(), "%s: %s", log->source->name, failure_text());
}

static int
deliver_whole_events(struct pmclog_input *log)
{
	struct pmclog_ev event;

	/* A parser that is fed says EOF only for CLOSELOG. */
	while (pmclog_read(log->parser, &event) == 0 ||
	    event.pl_state == PMCLOG_EOF)
		if (log->source->options->native(log->arg, &event) < 0)
			return -1;
	return event.pl_state == PMCLOG_ERROR ? fail_to_parse(log) : 0;
}

static int
deliver_record(struct pmclog_input *log, const struct pmc_record *record)
{
	if (record->type == PMC_RECORD_START) {
		log->freebsd = record->u.start.origin == PMC_ORIGIN_FREEBSD;
		log->begun = true;
		log->ended = false;
	} else if (record->type == PMC_RECORD_END) {
		log->ended = true;
	}
	return log->deliver(log->arg, record);
}

static int
deliver_whole_records(struct pmclog_input *log)
{
	const struct pmc_record *record;
	int state;

	while ((state = pmclog_read_record(log->parser, &record)) == PMCLOG_OK)
		if (deliver_record(log, record) < 0)
			return -1;
	return state == PMCLOG_ERROR ? fail_to_parse(log) : 0;
}

/* FreeBSD's logs have no last record as a rule, so a cut needs a notice. */
static int
check_ending(const struct pmclog_input *log)
{
	struct pmc_record notice = record_blank(PMC_RECORD_NOTICE, 0);
	const bool cut = pmclog_pending(log->parser) != 0 ||
	    (source_was_cut(log->source) && !log->ended);

	if (!cut && (log->ended || log->freebsd || log->native))
		return 0;
	warning(
	    "%s is truncated, or still being written; using its whole records",
	    log->source->name);
	notice.u.text.text = "the log is truncated";
	return log->freebsd ? log->deliver(log->arg, &notice) : 0;
}

/* An empty piece tells the parser that the input has ended. */
static int
deliver_piece(struct pmclog_input *log, char *piece, size_t size)
{
	if (pmclog_feed(log->parser, piece, (int)size) < 0)
		return failure_from_pmc(FAILURE_INTERNAL);
	return log->native ? deliver_whole_events(log) :
			     deliver_whole_records(log);
}

/*
 * To skip damage, the parser holds a block back until all of it has come. A
 * block that is entered without that is still checked at its end, but cannot be
 * repaired.
 */
static int
deliver_unfinished_block(struct pmclog_input *log)
{
	const struct pmc_record *record;
	int state;

	(void)pmclog_configure(log->parser, 0);
	state = pmclog_read_record(log->parser, &record);
	(void)pmclog_configure(log->parser, PMCLOG_F_SKIP_DAMAGE);
	if (state == PMCLOG_OK && deliver_record(log, record) < 0)
		return -1;
	return deliver_whole_records(log);
}

/* A full piece may have more behind it that zstd has already taken in. */
static bool
stalls_in_block(const struct pmclog_input *log, size_t got)
{
	return log->source->options->watched && !log->native && got > 0 &&
	    got < PIECE_SIZE && pmclog_pending(log->parser) != 0 &&
	    source_pauses(log->source, PAUSE_MS);
}

/* zstd cannot go on past damage, but the records before it are of use. */
static int
report_unpacking_failure(const struct pmclog_input *log)
{
	struct pmc_record notice = record_blank(PMC_RECORD_NOTICE, 0);

	if (!log->begun || !source_is_damaged(log->source))
		return -1;
	warning("%s; using the records before that", failure_text());
	notice.u.text.text =
	    "the log's compressed data is damaged: the samples after that are left out";
	return log->deliver(log->arg, &notice);
}

static int
read_pieces(struct pmclog_input *log, char *piece)
{
	ssize_t got;

	if (!log->native)
		(void)pmclog_configure(log->parser, PMCLOG_F_SKIP_DAMAGE);
	do {
		if ((got = source_read(log->source, piece, PIECE_SIZE)) < 0)
			return report_unpacking_failure(log);
		if (deliver_piece(log, piece, (size_t)got) < 0 ||
		    (stalls_in_block(log, (size_t)got) &&
			deliver_unfinished_block(log) < 0))
			return -1;
	} while (got > 0);
	return check_ending(log);
}

int
pmclog_input_read(
    struct input_source *source, pmc_record_fn *deliver, void *arg)
{
	struct pmclog_input log = { .source = source,
		.parser = pmclog_open(PMCLOG_FD_NONE),
		.deliver = deliver,
		.arg = arg,
		.native = source->options->native != NULL };
	char *piece = malloc(PIECE_SIZE);
	const int result = log.parser != NULL && piece != NULL ?
	    read_pieces(&log, piece) :
	    failure_no_memory();

	if (log.parser != NULL)
		pmclog_close(log.parser);
	free(piece);
	return result;
}
