/* Turns FreeBSD's events into records. In our logs, only samples need this. */
#include <elf.h>

#include "base/record.h"
#include "pmc/log/parser.h"

_Static_assert(
    sizeof(uintfptr_t) == sizeof(uint64_t), "a chain is pl_pc itself");

enum { COUNTED_DROP_SIZE = 32 };

static uint64_t
time_of(const struct pmci_layout *d, const struct pmci_frame *f)
{
	if (d->old)
		return f->spare * NS_PER_SECOND + f->stamp;
	return d->tsc_hz != 0 ?
	    mul_div_u64(f->stamp, NS_PER_SECOND, d->tsc_hz) :
	    0;
}

static void
start_sample(
    struct pmc_record *r, const struct pmclog_ev_callchain *cc, uint64_t time)
{
	const uint32_t cpu = PMC_CALLCHAIN_CPUFLAGS_TO_CPU(cc->pl_cpuflags);

	*r = record_blank(PMC_RECORD_SAMPLE, time);
	r->pid = (int32_t)cc->pl_pid;
	r->tid = (int32_t)cc->pl_tid;
	r->cpu = cpu != LOG_CC_NO_CPU ? (int32_t)cpu : -1;
	r->u.sample.flags =
	    cc->pl_cpuflags & PMC_CC_F_USERSPACE ? PMC_SAMPLE_USER : 0;
	r->u.sample.depth = cc->pl_npc;
	r->u.sample.chain = cc->pl_pc;
}

static enum pmci_outcome
libpmc_sample(struct pmci_parser *p, const struct pmci_frame *f)
{
	const struct pmclog_ev_callchain *cc = &p->event.pl_u.pl_cc;
	const struct pmci_declared *event = pmci_declared_find(p, cc->pl_pmcid);
	const uint32_t kernel =
	    cc->pl_cpuflags >> LOG_CC_KERNEL_SHIFT & LOG_CC_KERNEL_UNKNOWN;
	struct pmc_record_sample *s = &p->record.u.sample;

	if (cc->pl_cpuflags & LOG_CC_SHADOW)
		return PMCI_NOTHING;
	if ((event == NULL && !p->verifier.skipped) || cc->pl_npc == 0)
		return pmci_parser_damaged(
		    p, "a sample has no address, or no declared event");
	start_sample(&p->record, cc, f->stamp);
	p->record.event = event != NULL ? event->key : PMC_RECORD_NO_EVENT;
	s->weight = f->spare;
	s->flags |= cc->pl_cpuflags >> LOG_CC_FLAGS_SHIFT & LOG_CC_FLAGS;
	s->kernel_depth = kernel == LOG_CC_KERNEL_UNKNOWN || kernel > s->depth ?
	    PMC_SAMPLE_KERNEL_UNKNOWN :
	    kernel;
	return PMCI_RECORD;
}

static void
set_weight(struct pmci_parser *p, pmc_id_t pmcid)
{
	static const uint64_t nowhere = 0;
	const struct pmci_declared *event = pmci_declared_find(p, pmcid);
	struct pmc_record_sample *s = &p->record.u.sample;

	p->record.event = pmcid;
	s->weight = event != NULL && event->period != 0 ? event->period : 1;
	if (s->depth == 0) {
		s->depth = 1;
		s->chain = &nowhere;
	}
	if (s->flags & PMC_SAMPLE_USER)
		s->kernel_depth = 0;
	else if (event != NULL && !(event->pmc_flags & PMC_F_USERCALLCHAIN))
		s->kernel_depth = s->depth;
	else
		s->kernel_depth = PMC_SAMPLE_KERNEL_UNKNOWN;
}

static void
freebsd_sample(struct pmci_parser *p, const struct pmci_frame *f)
{
	const struct pmclog_ev_callchain *cc = &p->event.pl_u.pl_cc;
	struct pmc_record *r = &p->record;

	start_sample(r, cc, r->time_ns);
	if (p->layout.old) {
		r->tid = -1;
	} else if (cc->pl_cpuflags & PMC_CC_F_MULTIPART) {
		pmci_multipart_take(p, f);
	}
	set_weight(p, cc->pl_pmcid);
}

static uint32_t
machine_of(const struct pmci_layout *d, uint32_t cputype)
{
	/* An old log has not yet shown whether it is i386's or amd64's. */
	if (cputype < PMC_CPU_PPC_7450)
		return d->old ? EM_NONE : d->word == 4 ? EM_386 : EM_X86_64;
	if (cputype < PMC_CPU_GENERIC)
		return d->word == 4 ? EM_PPC : EM_PPC64;
	if (cputype < PMC_CPU_ARMV7_CORTEX_A5)
		return EM_NONE;
	return cputype < PMC_CPU_ARMV8_CORTEX_A53 ? EM_ARM : EM_AARCH64;
}

static void
start(struct pmci_parser *p)
{
	const struct pmclog_ev_initialize *i = &p->event.pl_u.pl_i;
	struct pmc_record *r = &p->record;

	r->type = PMC_RECORD_START;
	r->u.start.origin = PMC_ORIGIN_FREEBSD;
	r->u.start.machine = machine_of(&p->layout, i->pl_arch);
	r->u.start.cputype = i->pl_arch;
	r->u.start.wall_ns = p->layout.old ?
	    r->time_ns :
	    (uint64_t)i->pl_ts.tv_sec * NS_PER_SECOND +
		(uint64_t)i->pl_ts.tv_nsec;
	r->u.start.cpuid = i->pl_cpuid[0] != '\0' ? i->pl_cpuid : NULL;
}

static enum pmci_outcome
declare(struct pmci_parser *p, pmc_id_t pmcid, struct pmc_record_event event)
{
	const uint32_t cpu = p->layout.old ? pmcid >> 24 : PMC_ID_TO_CPU(pmcid);
	const bool system = cpu != (p->layout.old ? 0xFF : 0xFFF);
	uint32_t mode = PMC_ID_TO_MODE(pmcid);

	/* FreeBSD 12 kept the mode four bits lower. */
	if (!system && mode == 0)
		mode = pmcid >> 12 & 0xF;
	event.unit = "";
	event.flags = (system ? PMC_DECLARED_SYSTEM : 0) |
	    (PMC_IS_COUNTING_MODE(mode) ? PMC_DECLARED_COUNTING : 0);
	p->record.type = PMC_RECORD_EVENT;
	p->record.event = pmcid;
	p->record.cpu = system ? (int32_t)cpu : -1;
	p->record.u.event = event;
	return pmci_declared_add(p, pmcid) < 0 ? PMCI_FAILED : PMCI_RECORD;
}

static void
about(struct pmc_record *r, enum pmc_record_type type, pid_t pid, pid_t tid)
{
	r->type = type;
	r->pid = pid;
	r->tid = tid;
}

static void
task_event(struct pmci_parser *p, enum pmclog_type type)
{
	const struct pmclog_ev *ev = &p->event;
	struct pmc_record *r = &p->record;

	switch (type) {
	case PMCLOG_TYPE_PMCATTACH:
		about(r, PMC_RECORD_ATTACH, ev->pl_u.pl_t.pl_pid,
		    ev->pl_u.pl_t.pl_pid);
		r->event = ev->pl_u.pl_t.pl_pmcid;
		r->u.task.path = ev->pl_u.pl_t.pl_pathname;
		break;
	case PMCLOG_TYPE_PMCDETACH:
		about(r, PMC_RECORD_DETACH, ev->pl_u.pl_d.pl_pid,
		    ev->pl_u.pl_d.pl_pid);
		r->event = ev->pl_u.pl_d.pl_pmcid;
		break;
	case PMCLOG_TYPE_PROCEXEC:
		about(r, PMC_RECORD_EXEC, ev->pl_u.pl_x.pl_pid,
		    ev->pl_u.pl_x.pl_pid);
		r->event = ev->pl_u.pl_x.pl_pmcid;
		r->u.task.path = ev->pl_u.pl_x.pl_pathname;
		r->u.task.name = strrchr(r->u.task.path, '/');
		r->u.task.name =
		    r->u.task.name ? r->u.task.name + 1 : r->u.task.path;
		/* Before version 10 this is the entry point, not a base. */
		if (p->layout.major >= 10)
			r->u.task.interpreter_base = ev->pl_u.pl_x.pl_baseaddr;
		r->u.task.program_bias = ev->pl_u.pl_x.pl_dynaddr;
		break;
	case PMCLOG_TYPE_PROCFORK:
		about(r, PMC_RECORD_FORK, ev->pl_u.pl_f.pl_newpid,
		    ev->pl_u.pl_f.pl_newpid);
		r->u.task.parent_pid = r->u.task.parent_tid =
		    ev->pl_u.pl_f.pl_oldpid;
		break;
	case PMCLOG_TYPE_SYSEXIT:
		about(r, PMC_RECORD_EXIT, ev->pl_u.pl_se.pl_pid,
		    ev->pl_u.pl_se.pl_pid);
		r->u.task.flags = PMC_TASK_PROCESS;
		break;
	case PMCLOG_TYPE_THR_CREATE:
		about(r, PMC_RECORD_NAME, ev->pl_u.pl_tc.pl_pid,
		    ev->pl_u.pl_tc.pl_tid);
		r->u.task.name = ev->pl_u.pl_tc.pl_tdname;
		break;
	case PMCLOG_TYPE_THR_EXIT:
		about(r, PMC_RECORD_EXIT, -1, ev->pl_u.pl_te.pl_tid);
		break;
	default:
		about(r, PMC_RECORD_NAME, ev->pl_u.pl_pc.pl_pid,
		    ev->pl_u.pl_pc.pl_pid);
		r->u.task.name = ev->pl_u.pl_pc.pl_pcomm;
	}
}

/* One development tree counts what it dropped; the others lost at least one. */
static uint64_t
dropped(const struct pmci_frame *f)
{
	struct cursor c = f->body;

	cursor_skip(&c, 3 * sizeof(uint32_t));
	return f->size == COUNTED_DROP_SIZE ? max_u64(cursor_u32(&c), 1) : 1;
}

static enum pmci_outcome
freebsd_event(struct pmci_parser *p, const struct pmci_frame *f)
{
	const struct pmclog_ev *ev = &p->event;
	struct pmc_record *r = &p->record;

	switch (f->type) {
	case PMCLOG_TYPE_CALLCHAIN:
		freebsd_sample(p, f);
		break;
	case PMCLOG_TYPE_PCSAMPLE:
		about(r, PMC_RECORD_SAMPLE, ev->pl_u.pl_s.pl_pid, -1);
		r->u.sample.flags =
		    ev->pl_u.pl_s.pl_usermode ? PMC_SAMPLE_USER : 0;
		r->u.sample.depth = 1;
		r->u.sample.chain = &ev->pl_u.pl_s.pl_pc;
		set_weight(p, ev->pl_u.pl_s.pl_pmcid);
		break;
	case PMCLOG_TYPE_INITIALIZE:
		start(p);
		break;
	case PMCLOG_TYPE_PMCALLOCATE:
		return declare(p, ev->pl_u.pl_a.pl_pmcid,
		    (struct pmc_record_event) { .name = ev->pl_u.pl_a.pl_evname,
			.period = ev->pl_u.pl_a.pl_rate,
			.pmc_flags = ev->pl_u.pl_a.pl_flags });
	case PMCLOG_TYPE_PMCALLOCATEDYN:
		return declare(p, ev->pl_u.pl_ad.pl_pmcid,
		    (struct pmc_record_event) {
			.name = ev->pl_u.pl_ad.pl_evname,
			.pmc_flags = ev->pl_u.pl_ad.pl_flags });
	case PMCLOG_TYPE_MAP_IN:
		about(r, PMC_RECORD_MAP, ev->pl_u.pl_mi.pl_pid, -1);
		r->u.map.start = ev->pl_u.pl_mi.pl_start;
		r->u.map.path = ev->pl_u.pl_mi.pl_pathname;
		r->u.map.flags = PMC_MAP_TEXT_START;
		break;
	case PMCLOG_TYPE_MAP_OUT:
		if (ev->pl_u.pl_mo.pl_start >= ev->pl_u.pl_mo.pl_end)
			return PMCI_NOTHING;
		about(r, PMC_RECORD_UNMAP, ev->pl_u.pl_mo.pl_pid, -1);
		r->u.map.start = ev->pl_u.pl_mo.pl_start;
		r->u.map.length = ev->pl_u.pl_mo.pl_end - r->u.map.start;
		break;
	case PMCLOG_TYPE_PROCCSW:
		about(r, PMC_RECORD_COUNT, ev->pl_u.pl_c.pl_pid,
		    p->layout.old ? -1 : ev->pl_u.pl_c.pl_tid);
		r->event = ev->pl_u.pl_c.pl_pmcid;
		r->u.count.value = ev->pl_u.pl_c.pl_value;
		break;
	case PMCLOG_TYPE_PROCEXIT:
		about(r, PMC_RECORD_COUNT, (pid_t)ev->pl_u.pl_e.pl_pid, -1);
		r->event = ev->pl_u.pl_e.pl_pmcid;
		r->u.count =
		    (struct pmc_record_count) { ev->pl_u.pl_e.pl_value, 1 };
		break;
	case PMCLOG_TYPE_USERDATA:
		r->type = PMC_RECORD_USER;
		r->u.user.value = ev->pl_u.pl_u.pl_userdata;
		break;
	case PMCLOG_TYPE_DROPNOTIFY:
		r->type = PMC_RECORD_LOST;
		r->u.lost.count = dropped(f);
		break;
	case PMCLOG_TYPE_PMCGROUPINHERITMISS:
		about(r, PMC_RECORD_NOTICE, ev->pl_u.pl_d.pl_pid, -1);
		r->event = ev->pl_u.pl_d.pl_pmcid;
		r->u.text.text =
		    "a child process did not inherit a group of counters";
		break;
	case PMCLOG_TYPE_CLOSELOG:
		r->type = PMC_RECORD_END;
		break;
	default:
		task_event(p, f->type);
	}
	return PMCI_RECORD;
}

enum pmci_outcome
pmci_freebsd_to_record(struct pmci_parser *p, const struct pmci_frame *f)
{
	if (p->layout.ours)
		return f->type == PMCLOG_TYPE_CALLCHAIN ? libpmc_sample(p, f) :
							  PMCI_NOTHING;
	p->record = record_blank(PMC_RECORD_END, time_of(&p->layout, f));
	return freebsd_event(p, f);
}
