/* From Intel PT to the instructions that ran. Each stream is a lane. */
#include "analysis/trace/pt.h"
#include "analysis/util/failure.h"

#ifdef HAVE_LIBIPT

/* A lane runs this far past the others, and a map may be this late. */
#define STRIDE_NS (100 * NS_PER_US)
#define CLOCK_ERROR_NS NS_PER_MS

struct lane {
	const struct stream *stream;
	const struct tracer *tracer;
	const struct tracers *tracers;
	struct scene *scene;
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
	struct flow_thread *thread;

	/* Finds a loop of direct jumps, which would run without using trace. */
	uint64_t loop_offset, loop_address, loop_steps;
};

struct pt_config
pt_configure(const struct tracer *tracer, const struct stream *stream,
    const struct segment *segment)
{
	struct pt_config config;

	pt_config_init(&config);
	config.begin = stream->bytes + segment->begin;
	config.end = stream->bytes + segment->end;
	config.mtc_freq = tracer->mtc_freq;
	config.nom_freq = tracer->nom_freq;
	config.cpuid_0x15_eax = tracer->tsc_ctc_d;
	config.cpuid_0x15_ebx = tracer->tsc_ctc_n;
	if (tracer->family != 0) {
		config.cpu = (struct pt_cpu) { pcv_intel, tracer->family,
			tracer->model, tracer->stepping };
		(void)pt_cpu_errata(&config.errata, &config.cpu);
	}
	return config;
}

static const struct segment *
segment_of(const struct lane *lane)
{
	return &lane->stream->segments[lane->segment];
}

static int
read_code(uint8_t *buffer, size_t size, const struct pt_asid *asid,
    uint64_t address, void *arg)
{
	struct lane *const lane = arg;
	uint8_t code[SCENE_CODE_MAX];
	const int got = scene_read_code(lane->scene, lane->pid, address,
	    lane->timed ? lane->time_ns + CLOCK_ERROR_NS : UINT64_MAX, code);

	(void)asid;
	lane->failed |= got < 0;
	if (got <= 0)
		return -pte_nomap;
	size = min_u64(size, (size_t)got);
	memcpy(buffer, code, size);
	return (int)size;
}

static int
mark_gap(struct lane *lane)
{
	lane->unrooted = true;
	if (lane->in_gap)
		return 0;
	lane->in_gap = true;
	return scene_gap(lane->scene, lane->stream->cpu);
}

static void
set_time(struct lane *lane, bool has_tsc, uint64_t tsc)
{
	lane->timed =
	    has_tsc && tracers_time(lane->tracers, tsc, &lane->time_ns);
	if (!lane->timed)
		lane->time_ns = lane->chunk->time_ns;
}

static void
read_time(struct lane *lane)
{
	uint64_t tsc = 0;
	const bool has_tsc = pt_insn_time(lane->decoder, &tsc, NULL, NULL) >= 0;

	set_time(lane, has_tsc, tsc);
}

static void
locate(struct lane *lane, uint64_t offset)
{
	lane->chunk =
	    stream_chunk(lane->stream, segment_of(lane)->begin + offset);
}

static int
find_thread(struct lane *lane)
{
	int32_t tid = lane->chunk->tid;

	lane->pid = lane->chunk->pid;
	/* A guess would lay one process's trace over another's code. */
	if (tid == -1 && lane->timed)
		scene_who_ran(lane->scene, lane->stream->cpu, lane->time_ns,
		    &lane->pid, &tid);
	lane->thread = flow_thread(scene_flow(lane->scene), lane->pid, tid);
	return lane->thread != NULL ? 0 : -1;
}

static void
close_segment(struct lane *lane)
{
	pt_insn_free_decoder(lane->decoder);
	pt_pkt_free_decoder(lane->packets);
	lane->decoder = NULL;
	lane->packets = NULL;
}

static int
end_segment(struct lane *lane)
{
	const bool lost = segment_of(lane)->lost_after;

	close_segment(lane);
	lane->done = ++lane->segment == lane->stream->nsegments;
	return lost ? mark_gap(lane) : 0;
}

static int
open_segment(struct lane *lane)
{
	const struct segment *const segment = segment_of(lane);
	struct pt_config config;

	if (segment->begin == segment->end)
		return end_segment(lane);
	config = pt_configure(lane->tracer, lane->stream, segment);
	lane->decoder = pt_insn_alloc_decoder(&config);
	lane->packets = pt_pkt_alloc_decoder(&config);
	if (lane->decoder == NULL || lane->packets == NULL)
		return failure_no_memory();
	(void)pt_image_set_callback(
	    pt_insn_get_image(lane->decoder), read_code, lane);
	lane->status = -pte_nosync;
	lane->synced = 0;
	return 0;
}

/* Whether more than padding comes before a segment's first PSB. */
static bool
skips_trace(const struct lane *lane, uint64_t offset)
{
	const struct segment *const segment = segment_of(lane);

	for (uint64_t i = 0;
	     lane->synced == 0 && !segment->snapshot && i < offset; i++)
		if (lane->stream->bytes[segment->begin + i] != 0)
			return true;
	return false;
}

/* Finds the next PSB with our own decoder, which never goes backwards. */
static int
synchronise(struct lane *lane)
{
	const struct segment *const segment = segment_of(lane);
	uint64_t offset = 0, reached = 0;
	bool found;

	/* What the decoder has been through must not be counted again. */
	if (lane->synced != 0)
		(void)pt_insn_get_offset(lane->decoder, &reached);
	while ((found = pt_pkt_sync_forward(lane->packets) >= 0 &&
		       pt_pkt_get_sync_offset(lane->packets, &offset) >= 0) &&
	    (offset < lane->synced || offset < reached))
		continue;
	if (skips_trace(lane, found ? offset : segment->end - segment->begin) &&
	    mark_gap(lane) < 0)
		return -1;
	if (!found)
		return end_segment(lane);
	if (lane->synced == 0 && segment->snapshot)
		lane->unrooted = true;
	lane->synced = offset + 1;
	lane->status = pt_insn_sync_set(lane->decoder, offset);
	if (lane->status < 0)
		return lane->status == -pte_eos ? end_segment(lane) :
						  mark_gap(lane);
	locate(lane, offset);
	read_time(lane);
	lane->entering = true;
	lane->entry = 0;
	return 0;
}

static void
find_enabling_packet(struct lane *lane)
{
	struct pt_packet packet;
	uint64_t offset;

	while (pt_pkt_get_offset(lane->packets, &offset) >= 0 &&
	    pt_pkt_next(lane->packets, &packet, sizeof(packet)) >= 0) {
		if (packet.type == ppt_tip_pge) {
			locate(lane, offset);
			return;
		}
	}
}

static int
take_event(struct lane *lane)
{
	struct flow *const flow = scene_flow(lane->scene);
	struct pt_event event;

	lane->status = pt_insn_event(lane->decoder, &event, sizeof(event));
	if (lane->status < 0)
		return 0;
	switch (event.type) {
	case ptev_enabled:
		if (event.status_update)
			return 0;
		find_enabling_packet(lane);
		set_time(lane, event.has_tsc, event.tsc);
		lane->entering = true;
		lane->entry = event.variant.enabled.ip;
		return 0;
	case ptev_disabled:
		flow_leave(lane->thread);
		return 0;
	case ptev_async_disabled:
		return flow_interrupt(
		    flow, lane->thread, event.variant.async_disabled.at, false);
	case ptev_async_branch:
		return flow_interrupt(
		    flow, lane->thread, event.variant.async_branch.from, true);
	case ptev_overflow:
		/* The switch to another thread may be among what was lost. */
		set_time(lane, event.has_tsc, event.tsc);
		lane->entering = true;
		lane->entry = 0;
		return mark_gap(lane);
	default:
		return 0;
	}
}

static enum flow_kind
kind_of(enum pt_insn_class iclass)
{
	switch (iclass) {
	case ptic_call:
		return FLOW_CALL;
	case ptic_far_call:
		return FLOW_SYSTEM_CALL;
	case ptic_return:
	case ptic_far_return:
		return FLOW_RETURN;
	default:
		return FLOW_PLAIN;
	}
}

/* Brent's method, over the jumps and calls since trace was last used. */
static bool
is_stuck(struct lane *lane, const struct pt_insn *insn)
{
	uint64_t offset = 0;

	(void)pt_insn_get_offset(lane->decoder, &offset);
	if ((insn->iclass != ptic_jump && insn->iclass != ptic_call) ||
	    offset != lane->loop_offset) {
		lane->loop_offset = offset;
		lane->loop_steps = lane->loop_address = 0;
		return false;
	}
	if (insn->ip == lane->loop_address)
		return true;
	lane->loop_steps++;
	if ((lane->loop_steps & (lane->loop_steps - 1)) == 0)
		lane->loop_address = insn->ip;
	return false;
}

/* Runs up to the next branch or event. */
static int
take_instructions(struct lane *lane)
{
	struct flow *const flow = scene_flow(lane->scene);
	struct pt_insn insn;

	do {
		insn.iclass = ptic_error;
		lane->status = pt_insn_next(lane->decoder, &insn, sizeof(insn));
		if (lane->failed)
			return -1;
		/* Where the trace fails, nothing shows that the branch ran. */
		if (lane->status < 0)
			return 0;
		lane->in_gap = false;
		if (flow_run(flow, lane->thread, insn.ip, insn.size,
			kind_of(insn.iclass)) < 0)
			return -1;
	} while (insn.iclass == ptic_other &&
	    (lane->status & (pts_event_pending | pts_eos)) == 0);
	if (insn.iclass != ptic_other && is_stuck(lane, &insn))
		lane->status = -pte_bad_context;
	/* Time that was read ahead may be that of the next thread's turn. */
	else if ((lane->status & pts_event_pending) == 0 && lane->timed)
		read_time(lane);
	return scene_relieve(lane->scene);
}

static int
enter(struct lane *lane)
{
	lane->entering = false;
	lane->loop_steps = lane->loop_address = 0;
	if (lane->unrooted)
		flow_forget_stacks(scene_flow(lane->scene));
	lane->unrooted = false;
	if (find_thread(lane) < 0)
		return -1;
	return lane->entry != 0 ?
	    flow_enter(scene_flow(lane->scene), lane->thread, lane->entry) :
	    0;
}

/* Runs until tracing comes on again, or the lane's time is past `limit'. */
static int
run_lane(struct lane *lane, uint64_t limit)
{
	int rc = lane->entering ? enter(lane) : 0;

	while (rc == 0 && !lane->done && !lane->entering &&
	    lane->time_ns <= limit) {
		if (lane->decoder == NULL)
			rc = open_segment(lane);
		else if (lane->status == -pte_eos)
			rc = end_segment(lane);
		else if (lane->status < 0)
			rc = lane->synced != 0 && mark_gap(lane) < 0 ?
			    -1 :
			    synchronise(lane);
		else if ((lane->status & pts_event_pending) != 0)
			rc = take_event(lane);
		else if ((lane->status & pts_eos) != 0)
			lane->status = -pte_eos;
		else
			rc = take_instructions(lane);
	}
	return rc;
}

static struct lane *
earliest(struct lane *lanes, size_t n)
{
	struct lane *first = NULL;

	for (struct lane *lane = lanes; lane < lanes + n; lane++)
		if (!lane->done &&
		    (first == NULL || lane->time_ns < first->time_ns))
			first = lane;
	return first;
}

int
pt_decode(const struct spool *spool, const struct tracers *tracers,
    struct scene *scene)
{
	struct lane *const lanes = calloc(spool->count + 1, sizeof(*lanes));
	struct lane *lane;
	int rc = 0;

	if (lanes == NULL)
		return failure_no_memory();
	for (size_t i = 0; i < spool->count; i++) {
		lanes[i] = (struct lane) { .stream = &spool->streams[i],
			.tracer =
			    tracers_find_pt(tracers, spool->streams[i].event),
			.tracers = tracers,
			.scene = scene };
		lanes[i].done = lanes[i].tracer == NULL;
	}
	while (rc == 0 && (lane = earliest(lanes, spool->count)) != NULL) {
		const uint64_t now = lane->time_ns;

		rc = scene_advance(scene, now);
		if (rc == 0)
			rc = run_lane(
			    lane, now + min_u64(STRIDE_NS, UINT64_MAX - now));
	}
	for (size_t i = 0; i < spool->count; i++)
		close_segment(&lanes[i]);
	free(lanes);
	return rc;
}

#else

int
pt_decode(const struct spool *spool, const struct tracers *tracers,
    struct scene *scene)
{
	(void)spool;
	(void)tracers;
	(void)scene;
	return failure_set(FAILURE_UNSUPPORTED, "this build has no libipt");
}

#endif
