/*
 * The log parser's layers: bytes are cut into frames, frames are decoded into
 * FreeBSD's events, and events or extensions become records.
 */
#ifndef PMCI_LOG_PARSER_H
#define PMCI_LOG_PARSER_H

#include <libpmc/log.h>
#include <pmclog.h>

#include "base/cursor.h"
#include "base/macros.h"
#include "base/record_schema.h"
#include "base/table.h"
#include "pmc/log/block.h"

/* One whole pmclog record, still in the producer's layout. */
struct pmci_frame {
	const uint8_t *data;
	uint32_t size;
	enum pmclog_type type;
	uint32_t spare; /* seconds, in the old layout */
	uint64_t stamp; /* the TSC; nanoseconds, in the old layout */
	struct cursor body;
};

/* What the last INITIALIZE, and the records since, say of the producer. */
struct pmci_layout {
	bool swap, old, ours;
	bool word_known;
	uint32_t word; /* bytes in an address */
	uint32_t major;
	uint64_t tsc_hz;
};

struct pmci_framer {
	int fd;
	uint8_t *buffer;     /* for reading `fd' */
	const uint8_t *next; /* input that has not been looked at */
	size_t left;
	uint64_t offset; /* of the frame being read, or last returned */
	uint64_t end;    /* of the frame last returned */
	bool in_preamble, begun;
	size_t skip; /* bytes of preamble to pass over */
	bool ended;  /* the caller has no more to feed */
	/* Input that came in several parts, and goes before `next'. */
	uint8_t *hold;
	size_t hold_start, held, hold_capacity;
};

struct pmci_verifier {
	bool has_blocks; /* the current log has had a BLOCK extension */
	bool searching;  /* for the next block, after damage */
	bool skipped;    /* records have been left out */
	uint64_t block_start, block_end, time; /* of the latest block */
	uint64_t checked_end;             /* block_end, if checked at once */
	uint64_t log_start, damage_start; /* logs may be joined end to end */
	struct pmci_checksum want, got;
	struct pmci_block_counts counts; /* up to block_end */
	uint32_t lost;                   /* samples, to be reported */
	char notice[200], reported[200];
};

/* An extension's pieces so far. */
struct pmci_assembly {
	bool open;
	uint8_t kind;
	uint8_t *bytes;
	size_t size, capacity;
	size_t framed;   /* the pieces' size in the log */
	uint64_t *words; /* a long sample's chain and values, aligned */
	size_t words_capacity;
};

struct pmci_declared {
	uint64_t period;
	uint32_t key, pmc_flags;
};

struct pmci_parser {
	struct pmci_layout layout;
	uint32_t options; /* PMCLOG_F_* */
	size_t count;
	char damage[200]; /* why parsing has ended for good, or empty */
	char remedy[100];
	bool recoverable; /* the damage may be local */

	/* The last event filled: its pl_pc is zero past `dirty' addresses. */
	const struct pmclog_ev *clean;
	uint32_t dirty;

	struct table name_index; /* of `names', by FreeBSD's event number */
	char **names;
	size_t nnames, names_capacity;
	struct table declared_index; /* of `declared', by pmcid */
	struct pmci_declared *declared;
	size_t ndeclared, declared_capacity;

	struct pmci_assembly assembly;
	struct pmc_record record;
	struct pmclog_ev event; /* what `record' points into */
	struct pmc_branch branches[UINT8_MAX / 2]; /* of a multipart sample */
	struct pmci_framer framer;
	struct pmci_verifier verifier;
};

/* The result of converting a frame to a record. */
enum pmci_outcome { PMCI_FAILED = -1, PMCI_NOTHING = 0, PMCI_RECORD = 1 };

/* Each ends parsing for good, records the failure and returns -1. */
int pmci_parser_damaged(struct pmci_parser *p, const char *format, ...)
    PRINTF_LIKE(2, 3);
int pmci_parser_too_new(struct pmci_parser *p, const char *format, ...)
    PRINTF_LIKE(2, 3);
int pmci_parser_no_memory(struct pmci_parser *p);
/* Records again the failure that ended parsing. Returns -1. */
int pmci_parser_repeat_error(const struct pmci_parser *p);

/* Passes any preamble, and takes the byte order from the first record. */
enum pmclog_state pmci_framer_begin(struct pmci_parser *p);
enum pmclog_state pmci_framer_gather(
    struct pmci_framer *in, size_t size, const uint8_t **data);

/* Shows the next `size' bytes in one piece, without consuming them. */
static inline enum pmclog_state
pmci_framer_peek(struct pmci_framer *in, size_t size, const uint8_t **data)
{
	if (in->held > 0 || in->left < size)
		return pmci_framer_gather(in, size, data);
	*data = in->next;
	return PMCLOG_OK;
}

/* Passes bytes that a peek has shown. */
static inline void
pmci_framer_consume(struct pmci_framer *in, size_t size)
{
	if (in->held == 0) {
		in->next += size;
		in->left -= size;
	} else {
		in->hold_start += size;
		in->held -= size;
	}
	in->end += size;
}

/* Bytes that a peek has shown, to be changed; NULL if memory runs out. */
uint8_t *pmci_framer_writable(struct pmci_framer *in, size_t size);

enum pmclog_state pmci_frame_next(struct pmci_parser *p, struct pmci_frame *f);
/*
 * The next frame that is not a BLOCK extension. Fills no frame, whatever it
 * returns, if there is damage for pmci_verifier_report() to report first.
 */
enum pmclog_state pmci_verified_frame_next(
    struct pmci_parser *p, struct pmci_frame *f);
/* After damage: whether reading will go on from the next block. */
bool pmci_verifier_recover(struct pmci_parser *p);
/* Fills p->record with a LOST or NOTICE record, if one is due. */
bool pmci_verifier_report(struct pmci_parser *p);

/* Sets the address size, if this frame shows it. */
void pmci_layout_detect_word(struct pmci_layout *d, const struct pmci_frame *f);
void pmci_layout_set_ours(struct pmci_layout *d);
/* Takes the layout from an INITIALIZE frame, of either generation. */
int pmci_layout_reset(
    struct pmci_parser *p, const uint8_t *data, uint32_t size);

/* Fills ev->pl_u, leaving the tail of pl_pc alone. */
int pmci_freebsd_decode(
    struct pmci_parser *p, const struct pmci_frame *f, struct pmclog_ev *ev);
/* The name of FreeBSD's event, kept until the parser is closed; or NULL. */
const char *pmci_event_name_in_log(
    struct pmci_parser *p, uint32_t number, uint32_t flags);

static inline bool
frame_is_extension(const struct pmci_parser *p, const struct pmci_frame *f)
{
	return f->type == PMCLOG_TYPE_USERDATA && p->layout.ours &&
	    f->size > LOG_PIECE_HEADER;
}

/* Refuses a format that is too new; looks at nothing else. */
int pmci_extension_check(struct pmci_parser *p, const struct pmci_frame *f);
/* Fills the zeroed body of `r'. `room' has space for a sample's words. */
void pmci_extension_take_fields(struct cursor *c, struct pmc_record *r,
    const struct pmci_field *fields, uint64_t *room);
/* These fill p->record. The second reads p->event. */
enum pmci_outcome pmci_extension_read(
    struct pmci_parser *p, struct pmci_frame *f);
enum pmci_outcome pmci_freebsd_to_record(
    struct pmci_parser *p, const struct pmci_frame *f);

/* Notes the event that p->record declares, and finds it again by pmcid. */
int pmci_declared_add(struct pmci_parser *p, pmc_id_t pmcid);
const struct pmci_declared *pmci_declared_find(
    const struct pmci_parser *p, pmc_id_t pmcid);

/* Moves the payloads that lead the chain of p->record to their own fields. */
void pmci_multipart_take(struct pmci_parser *p, const struct pmci_frame *f);

#endif
