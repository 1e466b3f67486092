/* Decodes FreeBSD's record types, of both generations, into struct pmclog_ev.
 */
#include "pmc/log/parser.h"

enum { LONG_INITIALIZE_SIZE = 112, OLD_SHORT_NAME = 16 };

static pid_t
take_pid(struct cursor *c)
{
	return (pid_t)cursor_u32(c);
}

/* Two words, the low one first, whatever the byte order. */
static uint64_t
take_value(struct cursor *c)
{
	const uint64_t low = cursor_u32(c);

	return low | (uint64_t)cursor_u32(c) << 32;
}

static uintfptr_t
take_address(struct cursor *c, const struct pmci_layout *d)
{
	return d->word == 4 ? cursor_u32(c) : take_value(c);
}

static void
skip_pad(struct cursor *c, const struct pmci_layout *d)
{
	cursor_skip(c, d->old ? 0 : 4);
}

/* A field of `size' bytes, which need not hold a NUL. */
static void
take_name(struct cursor *c, size_t size, char *name, size_t room)
{
	const char *from = (const char *)cursor_take(c, size);
	const size_t length = from ? strnlen(from, min_u64(size, room - 1)) : 0;

	memset(name, 0, min_u64(room, PMC_NAME_MAX + 1));
	if (length > 0)
		memcpy(name, from, length);
}

static void
take_path(struct cursor *c, char path[PMCLOG_PATH_MAX])
{
	const char *from = cursor_string(c);
	const size_t length = strnlen(from, PMCLOG_PATH_MAX - 1);

	memcpy(path, from, length);
	path[length] = '\0';
}

static int
callchain(struct pmci_parser *p, const struct cursor *body,
    struct pmclog_ev_callchain *cc)
{
	const struct pmci_layout *d = &p->layout;
	/* A local copy stays in registers across the stores. */
	struct cursor c = *body;
	size_t n;

	cc->pl_pid = cursor_u32(&c);
	cc->pl_tid = d->old ? 0 : cursor_u32(&c);
	cc->pl_pmcid = cursor_u32(&c);
	cc->pl_cpuflags = cursor_u32(&c);
	cc->pl_cpuflags2 = 0;
	n = d->word == 4 ? cursor_left(&c) / 4 : cursor_left(&c) / 8;
	if (c.failed || n > PMC_CALLCHAIN_DEPTH_MAX ||
	    n * d->word != cursor_left(&c))
		return pmci_parser_damaged(
		    p, "a callchain cannot be %zu bytes long", c.size);
	cc->pl_npc = (uint32_t)n;
	if (d->word == sizeof(cc->pl_pc[0]) && !c.swap &&
	    __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
		/* Not memcpy(), which a compiler inlines slowly at this size.
		 */
		memmove(cc->pl_pc, c.base + c.off, c.size - c.off);
	else
		for (size_t i = 0; i < n; i++)
			cc->pl_pc[i] = take_address(&c, d);
	return 0;
}

static void
initialize(struct cursor *c, const struct pmci_layout *d,
    struct pmclog_ev_initialize *i)
{
	const bool wide = c->size >= LONG_INITIALIZE_SIZE;

	i->pl_version = cursor_u32(c);
	i->pl_arch = cursor_u32(c);
	i->pl_tsc_freq = 0;
	i->pl_ts = (struct timespec) { 0, 0 };
	i->pl_cpuid[0] = '\0';
	if (d->old)
		return;
	i->pl_tsc_freq = take_value(c);
	i->pl_ts.tv_sec = (time_t)(wide ? cursor_u64(c) : cursor_u32(c));
	/* With a 64-bit time_t, a 32-bit producer pads its nanoseconds. */
	i->pl_ts.tv_nsec =
	    (long)(wide && d->word == 8 ? cursor_u64(c) : cursor_u32(c));
	cursor_skip(c, wide && d->word == 4 ? 4 : 0);
	take_name(c, PMC_CPUID_LEN, i->pl_cpuid, sizeof(i->pl_cpuid));
}

static int
allocate(
    struct pmci_parser *p, struct cursor *c, struct pmclog_ev_pmcallocate *a)
{
	a->pl_pmcid = cursor_u32(c);
	a->pl_event = cursor_u32(c);
	a->pl_flags = cursor_u32(c);
	skip_pad(c, &p->layout);
	a->pl_rate = p->layout.old ? 0 : take_value(c);
	a->pl_evname = pmci_event_name_in_log(p, a->pl_event, a->pl_flags);
	return a->pl_evname != NULL ? 0 : -1;
}

static void
allocate_dynamic(struct cursor *c, const struct pmci_layout *d,
    struct pmclog_ev_pmcallocatedyn *a)
{
	size_t size = PMC_NAME_MAX;

	a->pl_pmcid = cursor_u32(c);
	a->pl_event = cursor_u32(c);
	a->pl_flags = cursor_u32(c);
	skip_pad(c, d);
	if (d->old && cursor_left(c) == OLD_SHORT_NAME)
		size = OLD_SHORT_NAME;
	/* FreeBSD's kernel, unlike its parser, puts a rate before the name. */
	if (!d->old && cursor_left(c) >= size &&
	    memchr(c->base + c->off, 0, 8) != NULL &&
	    c->base[c->off + 8] != 0) {
		cursor_skip(c, 8);
		size -= 8;
	}
	take_name(c, size, a->pl_evname, sizeof(a->pl_evname));
}

static void
context_switch(
    struct cursor *c, const struct pmci_layout *d, struct pmclog_ev_proccsw *s)
{
	if (d->old) {
		s->pl_pmcid = cursor_u32(c);
		s->pl_value = take_value(c);
	} else {
		s->pl_value = take_value(c);
		s->pl_pmcid = cursor_u32(c);
	}
	s->pl_pid = take_pid(c);
	s->pl_tid = d->old ? 0 : take_pid(c);
}

static void
exec(
    struct cursor *c, const struct pmci_layout *d, struct pmclog_ev_procexec *x)
{
	x->pl_pid = take_pid(c);
	if (d->old) {
		x->pl_entryaddr = take_address(c, d);
		x->pl_pmcid = cursor_u32(c);
	} else {
		x->pl_pmcid = cursor_u32(c);
		x->pl_baseaddr = take_address(c, d);
	}
	x->pl_dynaddr = d->major >= 10 ? take_address(c, d) : 0;
	take_path(c, x->pl_pathname);
}

static void
process_exit(
    struct cursor *c, const struct pmci_layout *d, struct pmclog_ev_procexit *e)
{
	e->pl_pmcid = cursor_u32(c);
	if (d->old) {
		e->pl_value = take_value(c);
		e->pl_pid = cursor_u32(c);
	} else {
		e->pl_pid = cursor_u32(c);
		e->pl_value = take_value(c);
	}
}

/* The types whose fields have one order in both generations. */
static void
plain(struct cursor *c, const struct pmci_layout *d, enum pmclog_type type,
    struct pmclog_ev *ev)
{
	switch (type) {
	case PMCLOG_TYPE_PCSAMPLE:
		ev->pl_u.pl_s.pl_pid = take_pid(c);
		ev->pl_u.pl_s.pl_pc = take_address(c, d);
		ev->pl_u.pl_s.pl_pmcid = cursor_u32(c);
		ev->pl_u.pl_s.pl_usermode = cursor_u32(c);
		break;
	case PMCLOG_TYPE_PMCATTACH:
		ev->pl_u.pl_t.pl_pmcid = cursor_u32(c);
		ev->pl_u.pl_t.pl_pid = take_pid(c);
		take_path(c, ev->pl_u.pl_t.pl_pathname);
		break;
	case PMCLOG_TYPE_PMCDETACH:
	case PMCLOG_TYPE_PMCGROUPINHERITMISS:
		ev->pl_u.pl_d.pl_pmcid = cursor_u32(c);
		ev->pl_u.pl_d.pl_pid = take_pid(c);
		break;
	case PMCLOG_TYPE_PROCFORK:
		ev->pl_u.pl_f.pl_oldpid = take_pid(c);
		ev->pl_u.pl_f.pl_newpid = take_pid(c);
		break;
	case PMCLOG_TYPE_SYSEXIT:
		ev->pl_u.pl_se.pl_pid = take_pid(c);
		break;
	case PMCLOG_TYPE_USERDATA:
		ev->pl_u.pl_u.pl_userdata = cursor_u32(c);
		break;
	case PMCLOG_TYPE_MAP_IN:
		ev->pl_u.pl_mi.pl_pid = take_pid(c);
		skip_pad(c, d);
		ev->pl_u.pl_mi.pl_start = take_address(c, d);
		take_path(c, ev->pl_u.pl_mi.pl_pathname);
		break;
	case PMCLOG_TYPE_MAP_OUT:
		ev->pl_u.pl_mo.pl_pid = take_pid(c);
		skip_pad(c, d);
		ev->pl_u.pl_mo.pl_start = take_address(c, d);
		ev->pl_u.pl_mo.pl_end = take_address(c, d);
		break;
	case PMCLOG_TYPE_THR_CREATE:
		ev->pl_u.pl_tc.pl_tid = take_pid(c);
		ev->pl_u.pl_tc.pl_pid = take_pid(c);
		ev->pl_u.pl_tc.pl_flags = cursor_u32(c);
		skip_pad(c, d);
		take_name(
		    c, LOG_TASK_NAME, ev->pl_u.pl_tc.pl_tdname, LOG_TASK_NAME);
		break;
	case PMCLOG_TYPE_THR_EXIT:
		ev->pl_u.pl_te.pl_tid = take_pid(c);
		break;
	case PMCLOG_TYPE_PROC_CREATE:
		ev->pl_u.pl_pc.pl_pid = take_pid(c);
		ev->pl_u.pl_pc.pl_flags = cursor_u32(c);
		take_name(
		    c, LOG_TASK_NAME, ev->pl_u.pl_pc.pl_pcomm, LOG_TASK_NAME);
		break;
	default:
		break;
	}
}

int
pmci_freebsd_decode(
    struct pmci_parser *p, const struct pmci_frame *f, struct pmclog_ev *ev)
{
	const struct pmci_layout *d = &p->layout;
	struct cursor body, *c = &body;

	if (f->type == PMCLOG_TYPE_CALLCHAIN)
		return callchain(p, &f->body, &ev->pl_u.pl_cc);
	body = f->body;
	switch (f->type) {
	case PMCLOG_TYPE_INITIALIZE:
		initialize(c, d, &ev->pl_u.pl_i);
		break;
	case PMCLOG_TYPE_PMCALLOCATE:
		if (allocate(p, c, &ev->pl_u.pl_a) < 0)
			return -1;
		break;
	case PMCLOG_TYPE_PMCALLOCATEDYN:
		allocate_dynamic(c, d, &ev->pl_u.pl_ad);
		break;
	case PMCLOG_TYPE_PROCCSW:
		context_switch(c, d, &ev->pl_u.pl_c);
		break;
	case PMCLOG_TYPE_PROCEXEC:
		exec(c, d, &ev->pl_u.pl_x);
		break;
	case PMCLOG_TYPE_PROCEXIT:
		process_exit(c, d, &ev->pl_u.pl_e);
		break;
	default:
		plain(c, d, f->type, ev);
	}
	if (c->failed)
		return pmci_parser_damaged(p,
		    "a record of type %u does not fit its %u bytes", f->type,
		    f->size);
	return 0;
}
