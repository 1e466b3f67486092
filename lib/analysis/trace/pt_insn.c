/* From Intel PT to the instructions that ran. Each stream has its own decoder.
 */
#include "analysis/trace/pt_config.h"
#include "analysis/util/failure.h"

/* A stream is decoded this far past the others, and a map may be this late. */
#define STRIDE_NS (100 * NS_PER_US)
#define CLOCK_ERROR_NS NS_PER_MS

struct stream_decoder {
	const struct stream *stream;
	const struct tracer *tracer;
	const struct tracers *tracers;
	struct replay *replay;
	size_t segment;
	bool done, failed;

	struct pt_insn_decoder *decoder; /* NULL between segments */
	int status;                      /* its last; negative if it is lost */
	bool in_gap;                     /* nothing has run since the last */
	bool unrooted;                   /* what led to here is missing */
	uint64_t synced; /* one more than the last PSB's offset */
	/*
	 * The decoder reads ahead, so cannot say in whose chunk tracing came
	 * on. This one follows it from each TIP.PGE packet to the next.
	 */
	struct pt_packet_decoder *packets;

	const struct chunk *chunk;
	uint64_t time_ns;
	bool timed; /* by the trace itself, and not by the chunk */
	/* Tracing has come on, at `entry' if nonzero; its thread is not known
	 * yet. */
	bool entering;
	uint64_t entry;
	int32_t pid;
	struct traced_thread *thread;

	/* Finds a loop of direct jumps, which would run without using trace. */
	uint64_t loop_offset, loop_address, loop_steps;
};

static const struct segment *
segment_of(const struct stream_decoder *sd)
{
	return &sd->stream->segments[sd->segment];
}

static int
read_code(uint8_t *buffer, size_t size, const struct pt_asid *asid,
    uint64_t address, void *arg)
{
	struct stream_decoder *const sd = arg;
	uint8_t code[REPLAY_CODE_MAX];
	const int got = replay_read_code(sd->replay, sd->pid, address,
	    sd->timed ? sd->time_ns + CLOCK_ERROR_NS : UINT64_MAX, code);

	(void)asid;
	sd->failed |= got < 0;
	if (got <= 0)
		return -pte_nomap;
	size = min_u64(size, (size_t)got);
	memcpy(buffer, code, size);
	return (int)size;
}

static int
mark_gap(struct stream_decoder *sd)
{
	sd->unrooted = true;
	if (sd->in_gap)
		return 0;
	sd->in_gap = true;
	return replay_gap(sd->replay, sd->stream->cpu);
}

static void
set_time(struct stream_decoder *sd, bool has_tsc, uint64_t tsc)
{
	sd->timed = has_tsc && tracers_time(sd->tracers, tsc, &sd->time_ns);
	if (!sd->timed)
		sd->time_ns = sd->chunk->time_ns;
}

static void
read_time(struct stream_decoder *sd)
{
	uint64_t tsc = 0;
	const bool has_tsc = pt_insn_time(sd->decoder, &tsc, NULL, NULL) >= 0;

	set_time(sd, has_tsc, tsc);
}

static void
locate(struct stream_decoder *sd, uint64_t offset)
{
	sd->chunk = stream_chunk(sd->stream, segment_of(sd)->begin + offset);
}

static int
find_thread(struct stream_decoder *sd)
{
	int32_t tid = sd->chunk->tid;

	sd->pid = sd->chunk->pid;
	/* A guess would lay one process's trace over another's code. */
	if (tid == -1 && sd->timed)
		replay_task_on_cpu(
		    sd->replay, sd->stream->cpu, sd->time_ns, &sd->pid, &tid);
	sd->thread =
	    call_stacks_thread(replay_call_stacks(sd->replay), sd->pid, tid);
	return sd->thread != NULL ? 0 : -1;
}

static void
close_segment(struct stream_decoder *sd)
{
	pt_insn_free_decoder(sd->decoder);
	pt_pkt_free_decoder(sd->packets);
	sd->decoder = NULL;
	sd->packets = NULL;
}

static int
end_segment(struct stream_decoder *sd)
{
	const bool lost = segment_of(sd)->lost_after;

	close_segment(sd);
	sd->done = ++sd->segment == sd->stream->nsegments;
	return lost ? mark_gap(sd) : 0;
}

static int
open_segment(struct stream_decoder *sd)
{
	const struct segment *const segment = segment_of(sd);
	struct pt_config config;

	if (segment->begin == segment->end)
		return end_segment(sd);
	config = pt_configure(sd->tracer, sd->stream, segment);
	sd->decoder = pt_insn_alloc_decoder(&config);
	sd->packets = pt_pkt_alloc_decoder(&config);
	if (sd->decoder == NULL || sd->packets == NULL)
		return failure_no_memory();
	(void)pt_image_set_callback(
	    pt_insn_get_image(sd->decoder), read_code, sd);
	sd->status = -pte_nosync;
	sd->synced = 0;
	return 0;
}

/* Whether more than padding comes before a segment's first PSB. */
static bool
skips_trace(const struct stream_decoder *sd, uint64_t offset)
{
	const struct segment *const segment = segment_of(sd);

	for (uint64_t i = 0;
	     sd->synced == 0 && !segment->snapshot && i < offset; i++)
		if (sd->stream->bytes[segment->begin + i] != 0)
			return true;
	return false;
}

/* Finds the next PSB with our own decoder, which never goes backwards. */
static int
synchronise(struct stream_decoder *sd)
{
	const struct segment *const segment = segment_of(sd);
	uint64_t offset = 0, reached = 0;
	bool found;

	/* What the decoder has been through must not be counted again. */
	if (sd->synced != 0)
		(void)pt_insn_get_offset(sd->decoder, &reached);
	while ((found = pt_pkt_sync_forward(sd->packets) >= 0 &&
		       pt_pkt_get_sync_offset(sd->packets, &offset) >= 0) &&
	    (offset < sd->synced || offset < reached))
		continue;
	if (skips_trace(sd, found ? offset : segment->end - segment->begin) &&
	    mark_gap(sd) < 0)
		return -1;
	if (!found)
		return end_segment(sd);
	if (sd->synced == 0 && segment->snapshot)
		sd->unrooted = true;
	sd->synced = offset + 1;
	sd->status = pt_insn_sync_set(sd->decoder, offset);
	if (sd->status < 0)
		return sd->status == -pte_eos ? end_segment(sd) : mark_gap(sd);
	locate(sd, offset);
	read_time(sd);
	sd->entering = true;
	sd->entry = 0;
	return 0;
}

static void
find_enabling_packet(struct stream_decoder *sd)
{
	struct pt_packet packet;
	uint64_t offset;

	while (pt_pkt_get_offset(sd->packets, &offset) >= 0 &&
	    pt_pkt_next(sd->packets, &packet, sizeof(packet)) >= 0) {
		if (packet.type == ppt_tip_pge) {
			locate(sd, offset);
			return;
		}
	}
}

static int
take_event(struct stream_decoder *sd)
{
	struct call_stacks *const cs = replay_call_stacks(sd->replay);
	struct pt_event event;

	sd->status = pt_insn_event(sd->decoder, &event, sizeof(event));
	if (sd->status < 0)
		return 0;
	switch (event.type) {
	case ptev_enabled:
		if (event.status_update)
			return 0;
		find_enabling_packet(sd);
		set_time(sd, event.has_tsc, event.tsc);
		sd->entering = true;
		sd->entry = event.variant.enabled.ip;
		return 0;
	case ptev_disabled:
		call_stacks_leave(sd->thread);
		return 0;
	case ptev_async_disabled:
		return call_stacks_interrupt(
		    cs, sd->thread, event.variant.async_disabled.at, false);
	case ptev_async_branch:
		return call_stacks_interrupt(
		    cs, sd->thread, event.variant.async_branch.from, true);
	case ptev_overflow:
		/* The switch to another thread may be among what was lost. */
		set_time(sd, event.has_tsc, event.tsc);
		sd->entering = true;
		sd->entry = 0;
		return mark_gap(sd);
	default:
		return 0;
	}
}

static enum insn_kind
kind_of(enum pt_insn_class iclass)
{
	switch (iclass) {
	case ptic_call:
		return INSN_CALL;
	case ptic_far_call:
		return INSN_SYSTEM_CALL;
	case ptic_return:
	case ptic_far_return:
		return INSN_RETURN;
	default:
		return INSN_PLAIN;
	}
}

/* Brent's method, over the jumps and calls since trace was last used. */
static bool
is_stuck(struct stream_decoder *sd, const struct pt_insn *insn)
{
	uint64_t offset = 0;

	(void)pt_insn_get_offset(sd->decoder, &offset);
	if ((insn->iclass != ptic_jump && insn->iclass != ptic_call) ||
	    offset != sd->loop_offset) {
		sd->loop_offset = offset;
		sd->loop_steps = sd->loop_address = 0;
		return false;
	}
	if (insn->ip == sd->loop_address)
		return true;
	sd->loop_steps++;
	if ((sd->loop_steps & (sd->loop_steps - 1)) == 0)
		sd->loop_address = insn->ip;
	return false;
}

/* Runs up to the next branch or event. */
static int
take_instructions(struct stream_decoder *sd)
{
	struct call_stacks *const cs = replay_call_stacks(sd->replay);
	struct pt_insn insn;

	do {
		insn.iclass = ptic_error;
		sd->status = pt_insn_next(sd->decoder, &insn, sizeof(insn));
		if (sd->failed)
			return -1;
		/* Where the trace fails, nothing shows that the branch ran. */
		if (sd->status < 0)
			return 0;
		sd->in_gap = false;
		if (call_stacks_run(cs, sd->thread, insn.ip, insn.size,
			kind_of(insn.iclass)) < 0)
			return -1;
	} while (insn.iclass == ptic_other &&
	    (sd->status & (pts_event_pending | pts_eos)) == 0);
	if (insn.iclass != ptic_other && is_stuck(sd, &insn))
		sd->status = -pte_bad_context;
	/* Time that was read ahead may be that of the next thread on the CPU.
	 */
	else if ((sd->status & pts_event_pending) == 0 && sd->timed)
		read_time(sd);
	return replay_flush_if_full(sd->replay);
}

static int
enter(struct stream_decoder *sd)
{
	sd->entering = false;
	sd->loop_steps = sd->loop_address = 0;
	if (sd->unrooted)
		call_stacks_forget(replay_call_stacks(sd->replay));
	sd->unrooted = false;
	if (find_thread(sd) < 0)
		return -1;
	return sd->entry != 0 ?
	    call_stacks_enter(
		replay_call_stacks(sd->replay), sd->thread, sd->entry) :
	    0;
}

/* Runs until tracing comes on again, or the stream's time is past `limit'. */
static int
decode_until(struct stream_decoder *sd, uint64_t limit)
{
	int rc = sd->entering ? enter(sd) : 0;

	while (rc == 0 && !sd->done && !sd->entering && sd->time_ns <= limit) {
		if (sd->decoder == NULL)
			rc = open_segment(sd);
		else if (sd->status == -pte_eos)
			rc = end_segment(sd);
		else if (sd->status < 0)
			rc = sd->synced != 0 && mark_gap(sd) < 0 ?
			    -1 :
			    synchronise(sd);
		else if ((sd->status & pts_event_pending) != 0)
			rc = take_event(sd);
		else if ((sd->status & pts_eos) != 0)
			sd->status = -pte_eos;
		else
			rc = take_instructions(sd);
	}
	return rc;
}

static struct stream_decoder *
earliest(struct stream_decoder *decoders, size_t n)
{
	struct stream_decoder *first = NULL;

	for (struct stream_decoder *sd = decoders; sd < decoders + n; sd++)
		if (!sd->done &&
		    (first == NULL || sd->time_ns < first->time_ns))
			first = sd;
	return first;
}

int
pt_decode(const struct aux_streams *aux, const struct tracers *tracers,
    struct replay *replay)
{
	struct stream_decoder *const decoders =
	    calloc(aux->count + 1, sizeof(*decoders));
	struct stream_decoder *sd;
	int rc = 0;

	if (decoders == NULL)
		return failure_no_memory();
	for (size_t i = 0; i < aux->count; i++) {
		decoders[i] =
		    (struct stream_decoder) { .stream = &aux->streams[i],
			    .tracer =
				tracers_find_pt(tracers, aux->streams[i].event),
			    .tracers = tracers,
			    .replay = replay };
		decoders[i].done = decoders[i].tracer == NULL;
	}
	while (rc == 0 && (sd = earliest(decoders, aux->count)) != NULL) {
		const uint64_t now = sd->time_ns;

		rc = replay_advance(replay, now);
		if (rc == 0)
			rc = decode_until(
			    sd, now + min_u64(STRIDE_NS, UINT64_MAX - now));
	}
	for (size_t i = 0; i < aux->count; i++)
		close_segment(&decoders[i]);
	free(decoders);
	return rc;
}
