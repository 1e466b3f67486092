/* The calls of pmclog(3), and pmclog_read_record(). */
#include "pmc/log/parser.h"

#include <errno.h>
#include <stdio.h>

#include "base/error.h"

void *
pmclog_open(int fd)
{
	struct pmci_parser *p = calloc(1, sizeof(*p));

	if (p == NULL) {
		(void)pmci_no_memory();
		return NULL;
	}
	p->framer.fd = fd;
	p->layout.word = sizeof(uint64_t);
	p->layout.major = LOG_FREEBSD_VERSION >> 24;
	return p;
}

void
pmclog_close(void *cookie)
{
	struct pmci_parser *p = cookie;

	if (p == NULL)
		return;
	for (size_t i = 0; i < p->nnames; i++)
		free(p->names[i]);
	free(p->names);
	table_free(&p->name_index);
	free(p->declared);
	table_free(&p->declared_index);
	free(p->assembly.bytes);
	free(p->assembly.words);
	free(p->framer.buffer);
	free(p->framer.hold);
	free(p);
}

static int
misuse(const char *what)
{
	return pmci_fail(EINVAL, PMC_CAUSE_USAGE, "%s", what);
}

int
pmclog_configure(void *cookie, uint32_t flags)
{
	const uint32_t words = PMCLOG_F_WORD32 | PMCLOG_F_WORD64;
	struct pmci_parser *p = cookie;

	if (p == NULL ||
	    (flags & ~(words | PMCLOG_F_EXTENSIONS | PMCLOG_F_SKIP_DAMAGE)) !=
		0 ||
	    (flags & words) == words)
		return misuse("the parser is NULL, or the flags are wrong");
	p->options = flags;
	if (flags & words) {
		p->layout.word = flags & PMCLOG_F_WORD32 ? 4 : 8;
		p->layout.word_known = true;
	}
	return 0;
}

int
pmclog_feed(void *cookie, char *data, int len)
{
	struct pmci_parser *p = cookie;

	if (p == NULL || len < 0 || (data == NULL && len > 0))
		return misuse(
		    "the parser or data is NULL, or the length negative");
	if (p->framer.fd != PMCLOG_FD_NONE)
		return misuse("a parser that reads a descriptor cannot be fed");
	if (p->framer.left > 0)
		return misuse("the parser has not finished its earlier data");
	p->framer.next = (const uint8_t *)data;
	p->framer.left = (size_t)len;
	p->framer.ended = len == 0;
	return 0;
}

size_t
pmclog_pending(const void *cookie)
{
	const struct pmci_parser *p = cookie;

	if (p == NULL)
		return 0;
	return p->framer.held + (p->assembly.open ? p->assembly.framed : 0);
}

static enum pmclog_state
next_frame(struct pmci_parser *p, struct pmci_frame *f)
{
	enum pmclog_state state = PMCLOG_ERROR;

	if (p->damage[0] == '\0' || p->verifier.searching)
		state = pmci_verified_frame_next(p, f);
	if (state == PMCLOG_ERROR && p->damage[0] != '\0')
		(void)pmci_parser_repeat_error(p);
	return state;
}

/*
 * Zeroing all of pl_pc's tail would cost more than parsing does. Where the
 * caller brings back the event as we left it, only the last chain is in the
 * way.
 */
static void
zero_tail(struct pmci_parser *p, struct pmclog_ev *ev, bool as_left)
{
	struct pmclog_ev_callchain *cc = &ev->pl_u.pl_cc;
	const uint32_t dirty = as_left ? p->dirty : PMC_CALLCHAIN_DEPTH_MAX;

	if (cc->pl_npc < dirty)
		memset(&cc->pl_pc[cc->pl_npc], 0,
		    (dirty - cc->pl_npc) * sizeof(cc->pl_pc[0]));
	p->clean = ev;
	p->dirty = cc->pl_npc;
}

static enum pmclog_state
next_visible(struct pmci_parser *p, struct pmci_frame *f)
{
	for (;;) {
		const enum pmclog_state state = next_frame(p, f);

		if (state != PMCLOG_OK || !frame_is_extension(p, f))
			return state;
		if (pmci_extension_check(p, f) < 0)
			return PMCLOG_ERROR;
		if (p->options & PMCLOG_F_EXTENSIONS)
			return PMCLOG_OK;
	}
}

static enum pmclog_state
read_event(struct pmci_parser *p, struct pmclog_ev *ev)
{
	const bool as_left = p->clean == ev && ev->pl_count == p->count &&
	    ev->pl_u.pl_cc.pl_pc[PMC_CALLCHAIN_DEPTH_MAX - 1] == 0;
	struct pmci_frame f;
	const enum pmclog_state state = next_visible(p, &f);

	p->clean = NULL;
	if (state != PMCLOG_OK)
		return state;
	if (pmci_freebsd_decode(p, &f, ev) < 0)
		return PMCLOG_ERROR;
	if (f.type == PMCLOG_TYPE_CALLCHAIN) {
		zero_tail(p, ev, as_left);
		if (p->layout.ours)
			ev->pl_u.pl_cc.pl_cpuflags &= ~(uint32_t)LOG_CC_OURS;
	}
	ev->pl_type = f.type;
	ev->pl_data = (void *)f.data;
	ev->pl_len = (int)f.size;
	ev->pl_ts.tv_sec = p->layout.old ? (time_t)f.spare : (time_t)f.stamp;
	ev->pl_ts.tv_nsec = p->layout.old ? (long)f.stamp : 0;
	if (f.type == PMCLOG_TYPE_CLOSELOG)
		return PMCLOG_EOF;
	p->count++;
	return PMCLOG_OK;
}

int
pmclog_read(void *cookie, struct pmclog_ev *ev)
{
	struct pmci_parser *p = cookie;

	if (p == NULL || ev == NULL || (p->options & PMCLOG_F_SKIP_DAMAGE)) {
		if (ev != NULL)
			ev->pl_state = PMCLOG_ERROR;
		return misuse(
		    "the parser or the event is NULL, or the parser skips damage, which only pmclog_read_record() can report");
	}
	ev->pl_state = read_event(p, ev);
	ev->pl_count = p->count;
	ev->pl_offset =
	    (off_t)(p->damage[0] ? p->framer.offset : p->framer.end);
	return ev->pl_state == PMCLOG_OK ? 0 : -1;
}

static enum pmci_outcome
make_record(struct pmci_parser *p, struct pmci_frame *f)
{
	if (frame_is_extension(p, f))
		return pmci_extension_read(p, f);
	if (p->assembly.open)
		return pmci_parser_damaged(p, "a long record stops short");
	if (pmci_freebsd_decode(p, f, &p->event) < 0)
		return PMCI_FAILED;
	return pmci_freebsd_to_record(p, f);
}

int
pmclog_read_record(void *cookie, const struct pmc_record **record)
{
	struct pmci_parser *p = cookie;
	enum pmci_outcome outcome = PMCI_NOTHING;

	if (p == NULL || record == NULL) {
		(void)misuse("the parser or the result pointer is NULL");
		return PMCLOG_ERROR;
	}
	*record = NULL;
	while (outcome != PMCI_RECORD && !pmci_verifier_report(p)) {
		struct pmci_frame f;
		const enum pmclog_state state = next_frame(p, &f);

		if (p->verifier.notice[0] != '\0')
			continue;
		if (state != PMCLOG_OK && state != PMCLOG_ERROR)
			return (int)state;
		outcome = state == PMCLOG_OK ? make_record(p, &f) : PMCI_FAILED;
		if (outcome == PMCI_FAILED && !pmci_verifier_recover(p))
			return PMCLOG_ERROR;
	}
	*record = &p->record;
	return PMCLOG_OK;
}
