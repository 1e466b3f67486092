/* Intel PT as text, with the packets' names from Intel's manual. */
#include <inttypes.h>

#include "analysis/trace/pt_config.h"
#include "analysis/util/failure.h"

static const char *const names[PT_PACKET_KINDS] = { [ppt_unknown] = "unknown",
	[ppt_pad] = "PAD",
	[ppt_psb] = "PSB",
	[ppt_psbend] = "PSBEND",
	[ppt_fup] = "FUP",
	[ppt_tip] = "TIP",
	[ppt_tip_pge] = "TIP.PGE",
	[ppt_tip_pgd] = "TIP.PGD",
	[ppt_tnt_8] = "TNT",
	[ppt_mode] = "MODE",
	[ppt_pip] = "PIP",
	[ppt_vmcs] = "VMCS",
	[ppt_cbr] = "CBR",
	[ppt_tsc] = "TSC",
	[ppt_tma] = "TMA",
	[ppt_mtc] = "MTC",
	[ppt_cyc] = "CYC",
	[ppt_stop] = "STOP",
	[ppt_ovf] = "OVF",
	[ppt_mnt] = "MNT",
	[ppt_exstop] = "EXSTOP",
	[ppt_mwait] = "MWAIT",
	[ppt_pwre] = "PWRE",
	[ppt_pwrx] = "PWRX",
	[ppt_ptw] = "PTW" };

struct packet_printer {
	FILE *out;
	const struct stream *stream;
	struct pt_totals *totals;
	uint64_t last_ip; /* which later packets give only the low bits of */
};

static size_t
kind_of(enum pt_packet_type type)
{
	if (type == ppt_tnt_64)
		return ppt_tnt_8;
	return (size_t)type < PT_PACKET_KINDS && names[type] != NULL ?
	    type :
	    ppt_unknown;
}

static void
print_ip(struct packet_printer *p, const struct pt_packet_ip *packet)
{
	const uint64_t sign = UINT64_C(1) << 47;
	uint64_t kept = 0;

	switch (packet->ipc) {
	case pt_ipc_suppressed:
		(void)fputs(" no address", p->out);
		return;
	case pt_ipc_update_16:
		kept = p->last_ip >> 16 << 16;
		break;
	case pt_ipc_update_32:
		kept = p->last_ip >> 32 << 32;
		break;
	case pt_ipc_update_48:
		kept = p->last_ip >> 48 << 48;
		break;
	case pt_ipc_sext_48:
		kept = (packet->ip & sign) != 0 ? ~(sign - 1) : 0;
		break;
	case pt_ipc_full:
		break;
	}
	p->last_ip = kept | packet->ip;
	(void)fprintf(p->out, " 0x%" PRIx64, p->last_ip);
}

static void
print_branches(FILE *out, const struct pt_packet_tnt *tnt)
{
	(void)putc(' ', out);
	for (unsigned bit = tnt->bit_size; bit-- > 0;)
		(void)putc((tnt->payload >> bit & 1) != 0 ? 'T' : 'N', out);
}

static void
print_mode(FILE *out, const struct pt_packet_mode *mode)
{
	if (mode->leaf == pt_mol_tsx)
		(void)fprintf(out, " TSX intx=%d abort=%d", mode->bits.tsx.intx,
		    mode->bits.tsx.abrt);
	else if (mode->bits.exec.csl)
		(void)fputs(" Exec 64", out);
	else
		(void)fputs(mode->bits.exec.csd ? " Exec 32" : " Exec 16", out);
}

static void
print_number(FILE *out, uint64_t number)
{
	(void)fprintf(out, " 0x%" PRIx64, number);
}

static void
print_payload(struct packet_printer *p, const struct pt_packet *packet)
{
	FILE *const out = p->out;

	switch (packet->type) {
	case ppt_psb:
	case ppt_ovf:
		p->last_ip = 0;
		break;
	case ppt_fup:
	case ppt_tip:
	case ppt_tip_pge:
	case ppt_tip_pgd:
		print_ip(p, &packet->payload.ip);
		break;
	case ppt_tnt_8:
	case ppt_tnt_64:
		print_branches(out, &packet->payload.tnt);
		break;
	case ppt_mode:
		print_mode(out, &packet->payload.mode);
		break;
	case ppt_pip:
		(void)fprintf(out, " 0x%" PRIx64 " nr=%d",
		    packet->payload.pip.cr3, packet->payload.pip.nr);
		break;
	case ppt_tma:
		(void)fprintf(out, " ctc=0x%x fc=0x%x", packet->payload.tma.ctc,
		    packet->payload.tma.fc);
		break;
	case ppt_mwait:
		(void)fprintf(out, " hints=0x%" PRIx32 " ext=0x%" PRIx32,
		    packet->payload.mwait.hints, packet->payload.mwait.ext);
		break;
	case ppt_pwre:
		(void)fprintf(out, " state=%d.%d", packet->payload.pwre.state,
		    packet->payload.pwre.sub_state);
		break;
	case ppt_pwrx:
		(void)fprintf(out, " last=%d deepest=%d",
		    packet->payload.pwrx.last, packet->payload.pwrx.deepest);
		break;
	case ppt_vmcs:
		print_number(out, packet->payload.vmcs.base);
		break;
	case ppt_cbr:
		print_number(out, packet->payload.cbr.ratio);
		break;
	case ppt_tsc:
		print_number(out, packet->payload.tsc.tsc);
		break;
	case ppt_mtc:
		print_number(out, packet->payload.mtc.ctc);
		break;
	case ppt_cyc:
		print_number(out, packet->payload.cyc.value);
		break;
	case ppt_mnt:
		print_number(out, packet->payload.mnt.payload);
		break;
	case ppt_ptw:
		print_number(out, packet->payload.ptw.payload);
		break;
	default:
		break;
	}
}

static void
print_offset(const struct packet_printer *p, uint64_t position)
{
	uint64_t offset = 0;

	if (p->stream->nchunks > 0) {
		const struct chunk *const chunk =
		    stream_chunk(p->stream, position);

		offset = chunk->offset + (position - chunk->position);
	}
	(void)fprintf(p->out, "%010" PRIx64 "  ", offset);
}

static void
print_gap(const struct packet_printer *p, uint64_t position, const char *why)
{
	p->totals->gaps++;
	print_offset(p, position);
	(void)fprintf(p->out, "[gap: %s]\n", why);
}

/* Prints packets up to the end, or to an error, which it returns. */
static int
print_run(
    struct packet_printer *p, struct pt_packet_decoder *decoder, uint64_t begin)
{
	struct pt_packet packet;
	uint64_t offset = 0;
	int status;

	while (pt_pkt_get_offset(decoder, &offset) >= 0 && !ferror(p->out)) {
		status = pt_pkt_next(decoder, &packet, sizeof(packet));
		if (status < 0 && status != -pte_eos)
			print_gap(
			    p, begin + offset, pt_errstr(pt_errcode(status)));
		if (status < 0)
			return status;
		p->totals->packets[kind_of(packet.type)]++;
		p->totals->gaps += packet.type == ppt_ovf;
		if (packet.type == ppt_pad)
			continue;
		print_offset(p, begin + offset);
		(void)fputs(names[kind_of(packet.type)], p->out);
		print_payload(p, &packet);
		(void)putc('\n', p->out);
	}
	return -pte_eos;
}

static int
print_segment(struct packet_printer *p, const struct tracer *tracer,
    const struct segment *segment)
{
	const struct pt_config config =
	    pt_configure(tracer, p->stream, segment);
	struct pt_packet_decoder *const decoder = pt_pkt_alloc_decoder(&config);
	uint64_t skipped = segment->end - segment->begin;
	bool synced;

	if (decoder == NULL)
		return failure_no_memory();
	if ((synced = pt_pkt_sync_forward(decoder) >= 0))
		(void)pt_pkt_get_offset(decoder, &skipped);
	if (skipped > 0) {
		print_offset(p, segment->begin);
		(void)fprintf(p->out,
		    "[%" PRIu64 " bytes before the first sync point]\n",
		    skipped);
	}
	while (synced && print_run(p, decoder, segment->begin) != -pte_eos)
		synced = pt_pkt_sync_forward(decoder) >= 0;
	pt_pkt_free_decoder(decoder);
	return 0;
}

int
pt_print_packets(FILE *out, const struct tracer *tracer,
    const struct stream *stream, struct pt_totals *totals)
{
	struct packet_printer p = { out, stream, totals, 0 };

	for (size_t i = 0; i < stream->nsegments; i++) {
		const struct segment *const segment = &stream->segments[i];

		if (segment->begin != segment->end &&
		    print_segment(&p, tracer, segment) < 0)
			return -1;
		if (segment->lost_after)
			print_gap(&p, segment->end, "trace was lost");
	}
	return 0;
}

void
pt_print_totals(FILE *out, const struct pt_totals *totals)
{
	(void)fputs("# totals\n", out);
	for (size_t i = 0; i < PT_PACKET_KINDS; i++)
		if (totals->packets[i] != 0)
			(void)fprintf(out, "%10" PRIu64 " %s\n",
			    totals->packets[i], names[i]);
	(void)fprintf(out, "%10" PRIu64 " gaps\n", totals->gaps);
}
