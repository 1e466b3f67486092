#include "analysis/format/dump.h"
#include "analysis/view/accounting_gaps.h"

#include <inttypes.h>
#include <pmc.h>
#include <stdarg.h>

#include "analysis/util/text.h"

/* A line's tag and numbers, then `text' in quotes unless that is NULL. */
PRINTF_LIKE(4, 5)
static void
line(struct writer *out, const char *tag, const char *text, const char *format,
    ...)
{
	char numbers[160];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(numbers, sizeof(numbers), format, args);
	va_end(args);
	put_format(out, "%-9s %s", tag, numbers);
	if (text != NULL) {
		put_string(out, " \"");
		text_put(writer_flush(out), text, "\"");
		put_char(out, '"');
	}
	put_char(out, '\n');
}

static void
bare_line(struct writer *out, const char *tag)
{
	line(out, tag, NULL, "%s", "");
}

static const char *
or_empty(const char *text)
{
	return text != NULL ? text : "";
}

static void
frame_line(struct writer *out, uint64_t pc)
{
	put_string(out, "...       ");
	put_hex(out, pc);
	put_char(out, '\n');
}

static void
chain_line(struct writer *out, int32_t pid, uint32_t id, int32_t cpu,
    uint32_t depth, bool user)
{
	line(out, "callchain", NULL, "%d 0x%x %d %u %c", pid, id, cpu, depth,
	    user ? 'u' : 's');
}

static void
start_line(struct writer *out, uint32_t version, uint32_t cputype)
{
	const char *name = pmc_name_of_cputype((enum pmc_cputype)cputype);
	char number[16];

	(void)snprintf(number, sizeof(number), "0x%x", cputype);
	line(out, "initlog", name != NULL ? name : number, "0x%x", version);
}

static void
event_line(struct writer *out, const char *tag, uint32_t id, const char *name,
    uint32_t flags)
{
	put_format(out, "%-9s 0x%x \"", tag, id);
	text_put(writer_flush(out), or_empty(name), "\"");
	put_format(out, "\" 0x%x\n", flags);
}

static void
dump_callchain(struct writer *out, const struct pmclog_ev_callchain *cc)
{
	chain_line(out, (int32_t)cc->pl_pid, cc->pl_pmcid,
	    (int32_t)PMC_CALLCHAIN_CPUFLAGS_TO_CPU(cc->pl_cpuflags), cc->pl_npc,
	    PMC_CALLCHAIN_CPUFLAGS_TO_USERMODE(cc->pl_cpuflags) != 0);
	for (uint32_t i = 0; i < cc->pl_npc; i++)
		frame_line(out, cc->pl_pc[i]);
}

static void
dump_pmclog_task(struct writer *out, const struct pmclog_ev *ev)
{
	const __typeof__(ev->pl_u) *u = &ev->pl_u;

	switch (ev->pl_type) {
	case PMCLOG_TYPE_MAP_IN:
		line(out, "map-in", u->pl_mi.pl_pathname, "%d 0x%" PRIxPTR,
		    u->pl_mi.pl_pid, u->pl_mi.pl_start);
		break;
	case PMCLOG_TYPE_MAP_OUT:
		line(out, "map-out", NULL, "%d 0x%" PRIxPTR " 0x%" PRIxPTR,
		    u->pl_mo.pl_pid, u->pl_mo.pl_start, u->pl_mo.pl_end);
		break;
	case PMCLOG_TYPE_PROCEXEC:
		line(out, "exec", u->pl_x.pl_pathname,
		    "0x%x %d 0x%" PRIxPTR " 0x%" PRIxPTR, u->pl_x.pl_pmcid,
		    u->pl_x.pl_pid, u->pl_x.pl_baseaddr, u->pl_x.pl_dynaddr);
		break;
	case PMCLOG_TYPE_PROCFORK:
		line(out, "fork", NULL, "%d %d", u->pl_f.pl_oldpid,
		    u->pl_f.pl_newpid);
		break;
	case PMCLOG_TYPE_SYSEXIT:
		line(out, "exit", NULL, "%d", u->pl_se.pl_pid);
		break;
	case PMCLOG_TYPE_PROC_CREATE:
		line(out, "create", u->pl_pc.pl_pcomm, "%d %x", u->pl_pc.pl_pid,
		    u->pl_pc.pl_flags);
		break;
	case PMCLOG_TYPE_THR_CREATE:
		line(out, "thr-create", u->pl_tc.pl_tdname, "%d %d %x",
		    u->pl_tc.pl_tid, u->pl_tc.pl_pid, u->pl_tc.pl_flags);
		break;
	case PMCLOG_TYPE_THR_EXIT:
		line(out, "thr-exit", NULL, "%d", u->pl_te.pl_tid);
		break;
	default:
		line(out, "unknown", NULL, "%d", (int)ev->pl_type);
	}
}

void
dump_pmclog(struct writer *out, const struct pmclog_ev *ev)
{
	const __typeof__(ev->pl_u) *u = &ev->pl_u;

	switch (ev->pl_type) {
	case PMCLOG_TYPE_INITIALIZE:
		start_line(out, u->pl_i.pl_version, u->pl_i.pl_arch);
		break;
	case PMCLOG_TYPE_PMCALLOCATE:
		event_line(out, "allocate", u->pl_a.pl_pmcid, u->pl_a.pl_evname,
		    u->pl_a.pl_flags);
		break;
	case PMCLOG_TYPE_PMCALLOCATEDYN:
		event_line(out, "allocatedyn", u->pl_ad.pl_pmcid,
		    u->pl_ad.pl_evname, u->pl_ad.pl_flags);
		break;
	case PMCLOG_TYPE_PMCATTACH:
		line(out, "attach", u->pl_t.pl_pathname, "0x%x %d",
		    u->pl_t.pl_pmcid, u->pl_t.pl_pid);
		break;
	case PMCLOG_TYPE_PMCDETACH:
		line(out, "detach", NULL, "0x%x %d", u->pl_d.pl_pmcid,
		    u->pl_d.pl_pid);
		break;
	case PMCLOG_TYPE_CALLCHAIN:
		dump_callchain(out, &u->pl_cc);
		break;
	case PMCLOG_TYPE_PCSAMPLE:
		line(out, "sample", NULL, "0x%x %d 0x%" PRIxPTR " %c",
		    u->pl_s.pl_pmcid, u->pl_s.pl_pid, u->pl_s.pl_pc,
		    u->pl_s.pl_usermode != 0 ? 'u' : 's');
		break;
	case PMCLOG_TYPE_PROCCSW:
		line(out, "cswval", NULL, "0x%x %d %" PRIu64, u->pl_c.pl_pmcid,
		    u->pl_c.pl_pid, u->pl_c.pl_value);
		break;
	case PMCLOG_TYPE_PROCEXIT:
		line(out, "exitval", NULL, "0x%x %d %" PRIu64, u->pl_e.pl_pmcid,
		    (int32_t)u->pl_e.pl_pid, u->pl_e.pl_value);
		break;
	case PMCLOG_TYPE_USERDATA:
		line(out, "userdata", NULL, "0x%x", u->pl_u.pl_userdata);
		break;
	case PMCLOG_TYPE_DROPNOTIFY:
		bare_line(out, "drop");
		break;
	case PMCLOG_TYPE_CLOSELOG:
		bare_line(out, "closelog");
		break;
	default:
		dump_pmclog_task(out, ev);
	}
}

static void
dump_detail(struct writer *out, const struct pmc_record *r)
{
	switch (r->type) {
	case PMC_RECORD_SYMBOL:
		line(out, "symbol", or_empty(r->u.symbol.name),
		    "%d %u 0x%" PRIx64 " 0x%" PRIx64, r->pid,
		    r->u.symbol.object, r->u.symbol.start,
		    r->u.symbol.start + r->u.symbol.length);
		break;
	case PMC_RECORD_LINE:
		line(out, "line", or_empty(r->u.symbol.file),
		    "%d 0x%" PRIx64 " 0x%" PRIx64 " %u", r->pid,
		    r->u.symbol.start, r->u.symbol.start + r->u.symbol.length,
		    r->u.symbol.line);
		break;
	case PMC_RECORD_DATA_MAP:
		line(out, "data-map", or_empty(r->u.map.path),
		    "%d 0x%" PRIx64 " 0x%" PRIx64, r->pid, r->u.map.start,
		    r->u.map.start + r->u.map.length);
		break;
	case PMC_RECORD_SWITCH:
		line(out, "switch", NULL, "%d %d %d %s", r->tid, r->pid, r->cpu,
		    (r->u.switched.flags & PMC_SWITCH_OUT) != 0 ? "out" : "in");
		break;
	case PMC_RECORD_TIMES:
		line(out, "times", NULL, "%" PRId64 " %" PRId64 " %" PRId64,
		    (int64_t)r->u.times.wall_ns, (int64_t)r->u.times.cpu_ns,
		    (int64_t)r->u.times.unsampled_ns);
		for (enum pmc_gap cause = 0; cause < GAP_CAUSES; cause++)
			if (r->u.times.gaps[cause] != 0)
				line(out, "gap", NULL, "%s %" PRIu64,
				    gap_name(cause), r->u.times.gaps[cause]);
		break;
	case PMC_RECORD_TRACER:
		line(out, "tracer", or_empty(r->u.text.text), "0x%x", r->event);
		break;
	default:
		break;
	}
}

static void
dump_task(struct writer *out, const struct pmc_record *r)
{
	const struct pmc_record_task *task = &r->u.task;
	const char *name = or_empty(task->name);

	switch (r->type) {
	case PMC_RECORD_EXEC:
		line(out, "exec", task->path != NULL ? task->path : name,
		    "0x%x %d 0x%" PRIx64 " 0x%" PRIx64, r->event, r->pid,
		    task->interpreter_base, task->program_bias);
		break;
	case PMC_RECORD_FORK:
	case PMC_RECORD_NAME:
		if (r->pid != r->tid)
			line(
			    out, "thr-create", name, "%d %d 0", r->tid, r->pid);
		else if (r->type == PMC_RECORD_NAME)
			line(out, "create", name, "%d 0", r->pid);
		else
			line(out, "fork", NULL, "%d %d", task->parent_pid,
			    r->pid);
		break;
	case PMC_RECORD_EXIT:
		if ((task->flags & PMC_TASK_PROCESS) != 0)
			line(out, "exit", NULL, "%d", r->pid);
		else
			line(out, "thr-exit", NULL, "%d", r->tid);
		break;
	case PMC_RECORD_ATTACH:
		line(out, "attach", or_empty(task->path), "0x%x %d", r->event,
		    r->pid);
		break;
	default:
		line(out, "detach", NULL, "0x%x %d", r->event, r->pid);
	}
}

static void
dump_loss(struct writer *out, const struct pmc_record_lost *lost)
{
	const char *tag = "drop";

	if (lost->kind != PMC_LOSS_RECORDS)
		tag = lost->kind == PMC_LOSS_THROTTLED ? "throttle" : "gap";
	line(out, tag, NULL, "%" PRIu64, lost->count);
}

void
dump_record(struct writer *out, const struct pmc_record *r, bool verbose)
{
	switch (r->type) {
	case PMC_RECORD_START:
		start_line(out, PMC_VERSION, r->u.start.cputype);
		break;
	case PMC_RECORD_EVENT:
		event_line(out, "allocatedyn", r->event, r->u.event.name,
		    r->u.event.pmc_flags);
		break;
	case PMC_RECORD_SAMPLE:
		chain_line(out, r->pid, r->event, r->cpu, r->u.sample.depth,
		    (r->u.sample.flags & PMC_SAMPLE_USER) != 0);
		for (uint32_t i = 0; i < r->u.sample.depth; i++)
			frame_line(out, r->u.sample.chain[i]);
		break;
	case PMC_RECORD_MAP:
		line(out, "map-in", or_empty(r->u.map.path), "%d 0x%" PRIx64,
		    r->pid, r->u.map.start);
		break;
	case PMC_RECORD_UNMAP:
		line(out, "map-out", NULL, "%d 0x%" PRIx64 " 0x%" PRIx64,
		    r->pid, r->u.map.start, r->u.map.start + r->u.map.length);
		break;
	case PMC_RECORD_FORK:
	case PMC_RECORD_EXEC:
	case PMC_RECORD_NAME:
	case PMC_RECORD_EXIT:
	case PMC_RECORD_ATTACH:
	case PMC_RECORD_DETACH:
		dump_task(out, r);
		break;
	case PMC_RECORD_LOST:
		dump_loss(out, &r->u.lost);
		break;
	case PMC_RECORD_COUNT:
		line(out, r->u.count.at_exit != 0 ? "exitval" : "cswval", NULL,
		    "0x%x %d %" PRIu64, r->event, r->pid, r->u.count.value);
		break;
	case PMC_RECORD_USER:
		line(out, "userdata", NULL, "0x%x", r->u.user.value);
		break;
	case PMC_RECORD_NOTICE:
		line(out, "notice", or_empty(r->u.text.text), "%d", r->pid);
		break;
	case PMC_RECORD_AUX:
		line(out, "aux", NULL, "0x%x %d 0x%" PRIx64 " %" PRIu64 " 0x%x",
		    r->event, r->cpu, r->u.aux.offset, r->u.aux.size,
		    r->u.aux.flags);
		break;
	case PMC_RECORD_END:
		bare_line(out, "closelog");
		break;
	default:
		if (verbose)
			dump_detail(out, r);
	}
}
