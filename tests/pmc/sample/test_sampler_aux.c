/*
 * The AUX consumer, against a thread that follows the kernel's protocol in a
 * tracer's place; and against a real tracer where there is one.
 * test-tag: tsan
 */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "pmc/sample/rings.h"
#include "sink.h"

enum { DATA_BYTES = 4096, AUX_BYTES = 16384, CHUNKS = 6000 };

struct rig {
	struct pmc_sampler *sampler;
	struct perf_event_mmap_page *page;
	uint8_t *data, *aux;
	atomic_bool done;

	/* The producer's. */
	uint64_t data_head, aux_head, truncations;
	/* The consumer's. */
	uint64_t next, gaps, overwritten, wrong;
	uint64_t
	    first_position; /* of a snapshot's data, in all that was written */
};

static uint8_t
byte_at(uint64_t position)
{
	return (uint8_t)(position * 0x9e3779b97f4a7c15 >> 56 | 1);
}

static int
consume(void *arg, const struct pmc_record *record)
{
	const struct pmc_record_aux *const aux = &record->u.aux;
	struct rig *const rig = arg;

	if (record->type != PMC_RECORD_AUX)
		return 0;
	rig->wrong += aux->offset != rig->next;
	/* In place: no copy has been made. */
	rig->wrong += aux->data < rig->aux ||
	    aux->data + aux->size > rig->aux + AUX_BYTES;
	for (uint64_t i = 0; i < aux->size; i++)
		rig->wrong += aux->data[i] !=
		    byte_at(rig->first_position + aux->offset + i);
	rig->next += aux->size;
	rig->gaps += (aux->flags & PMC_AUX_TRUNCATED) != 0;
	rig->overwritten += (aux->flags & PMC_AUX_SNAPSHOT) != 0;
	return 0;
}

static void *
anonymous(size_t bytes)
{
	return mmap(NULL, bytes, PROT_READ | PROT_WRITE,
	    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void
rig_up(struct rig *rig, uint32_t flags)
{
	const size_t page = sysconf(_SC_PAGESIZE);
	struct pmci_sampler_ring *ring;

	*rig = (struct rig) { .page = anonymous(page + DATA_BYTES),
		.aux = anonymous(AUX_BYTES) };
	rig->data = (uint8_t *)rig->page + page;
	rig->sampler = make_sampler((struct pmc_sampler_opts) {
	    .flags = flags, .deliver = consume, .arg = rig });
	add(rig->sampler, "page-faults:u", PMC_EVENT_COUNT_ONLY, 0);
	assert_pmc(pmc_sampler_start(rig->sampler));
	ring = pmci_rings_add(rig->sampler, PMCI_RING_TRACE, eventfd(0, 0), 0);
	ring->event = rig->sampler->events[0];
	ring->buffer = (struct pmci_ring) { .page = rig->page,
		.data = { .base = rig->data, .size = DATA_BYTES },
		.aux = { .base = rig->aux, .size = AUX_BYTES },
		.owner = getpid() };
}

static void
write_trace(struct rig *rig, uint64_t size)
{
	for (; size > 0; size--, rig->aux_head++)
		rig->aux[rig->aux_head % AUX_BYTES] = byte_at(rig->aux_head);
}

static void
write_record(struct rig *rig, uint64_t offset, uint64_t size, uint64_t flags)
{
	const struct {
		struct perf_event_header header;
		uint64_t offset, size, flags, task, time, id;
	} record = { { PERF_RECORD_AUX, 0, sizeof(record) }, offset, size,
		flags, 0, monotonic_ns(), 0 };

	while (rig->data_head + sizeof(record) -
		__atomic_load_n(&rig->page->data_tail, __ATOMIC_ACQUIRE) >=
	    DATA_BYTES)
		usleep(50);
	for (size_t i = 0; i < sizeof(record); i += 8, rig->data_head += 8)
		memcpy(rig->data + rig->data_head % DATA_BYTES,
		    (const uint8_t *)&record + i, 8);
	__atomic_store_n(
	    &rig->page->data_head, rig->data_head, __ATOMIC_RELEASE);
}

/* As perf_aux_output_begin() and _end(): take the room, fill it, publish. */
static void *
produce(void *arg)
{
	struct rig *const rig = arg;
	uint64_t seed = 1;

	for (int i = 0; i < CHUNKS; i++) {
		const uint64_t offset = rig->aux_head;
		const uint64_t room = AUX_BYTES - 1 -
		    (offset -
			__atomic_load_n(
			    &rig->page->aux_tail, __ATOMIC_ACQUIRE));
		const uint64_t wanted =
		    1 + test_random(&seed) % (i % 500 == 0 ? 100000 : 700);

		write_trace(rig, min_u64(wanted, room));
		rig->truncations += wanted > room;
		__atomic_store_n(
		    &rig->page->aux_head, rig->aux_head, __ATOMIC_RELEASE);
		write_record(rig, offset, rig->aux_head - offset,
		    wanted > room ? PERF_AUX_FLAG_TRUNCATED : 0);
	}
	rig->done = true;
	return NULL;
}

static void
test_a_stream_arrives_whole_with_its_gaps(void **state)
{
	struct rig rig;
	pthread_t producer;

	rig_up(&rig, 0);
	assert_int_equal(pthread_create(&producer, NULL, produce, &rig), 0);
	while (!rig.done)
		if (pmc_sampler_poll(rig.sampler, 0) == 0)
			usleep(50);
	pthread_join(producer, NULL);
	assert_pmc(pmc_sampler_stop(rig.sampler));
	assert_int_equal(rig.wrong, 0);
	assert_true(rig.aux_head > 10 * AUX_BYTES && rig.truncations > 0);
	assert_int_equal(rig.next, rig.aux_head);
	assert_int_equal(rig.page->aux_tail, rig.aux_head);
	assert_int_equal(rig.gaps, rig.truncations);
	assert_int_equal(stats_of(rig.sampler).aux_gaps, rig.truncations);
	assert_int_equal(stats_of(rig.sampler).aux_bytes, rig.aux_head);
	pmc_sampler_release(rig.sampler);
}

static void
test_an_impossible_range_is_a_gap(void **state)
{
	struct rig rig;

	rig_up(&rig, 0);
	write_trace(&rig, 100);
	rig.page->aux_head = 100;
	write_record(&rig, 0, 101, 0);
	write_record(&rig, UINT64_MAX, 2, 0);
	write_record(&rig, 0, 100, 0);
	write_record(&rig, 50, 50, 0);
	assert_pmc(pmc_sampler_stop(rig.sampler));
	assert_int_equal(rig.next, 100);
	assert_int_equal(rig.wrong, 0);
	assert_int_equal(stats_of(rig.sampler).aux_gaps, 3);
	pmc_sampler_release(rig.sampler);
}

static void
test_snapshots_give_the_newest_trace_once(void **state)
{
	static const uint64_t writes[] = { 0, 3000, 0, 9000, 7000, AUX_BYTES,
		5 * AUX_BYTES + 77, 10, AUX_BYTES + 1 };

	/* Intel PT's head wraps with the buffer. Others' only grows. */
	for (int wraps = 0; wraps <= 1; wraps++) {
		struct rig rig;

		rig_up(&rig, PMC_SAMPLER_SNAPSHOT);
		for (size_t i = 0; i < nitems(writes); i++) {
			const uint64_t kept = min_u64(writes[i], AUX_BYTES);
			const uint64_t before = rig.next;

			write_trace(&rig, writes[i]);
			rig.page->aux_head =
			    wraps ? rig.aux_head % AUX_BYTES : rig.aux_head;
			rig.first_position = rig.aux_head - kept - before;
			rig.overwritten = 0;
			assert_pmc(pmc_sampler_snapshot(rig.sampler));
			assert_int_equal(rig.next - before, kept);
			assert_int_equal(
			    rig.overwritten, writes[i] >= AUX_BYTES);
			assert_int_equal(rig.wrong, 0);
		}
		pmc_sampler_release(rig.sampler);
	}
}

static void
test_a_real_tracer_or_the_lack_of_one(void **state)
{
	static const char *const tracers[] = { "intel_pt//u", "arm_spe_0//u",
		"intel_bts//u" };

	for (uint32_t flags = 0; flags <= PMC_SAMPLER_SNAPSHOT;
	     flags += PMC_SAMPLER_SNAPSHOT) {
		struct sink sink;
		struct pmc_sampler *const s = sink_open(&sink, flags, 0);
		int index = -1;

		for (size_t i = 0; index < 0 && i < nitems(tracers); i++)
			index = try_add(s, tracers[i], PMC_EVENT_TRACE, 0);
		if (index < 0) {
			assert_int_not_equal(
			    pmc_last_error()->cause, PMC_CAUSE_NONE);
			sink_close(&sink);
			skip_because(
			    "this machine has no tracer that may be used");
		}
		assert_pmc(pmc_sampler_start(s));
		burn(5);
		if (flags != 0)
			assert_pmc(pmc_sampler_snapshot(s));
		assert_pmc(pmc_sampler_stop(s));
		assert_non_null(find_text(&sink, PMC_RECORD_TRACER, "pmu="));
		assert_true(stats_of(s).aux_bytes > 0);
		sink_close(&sink);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_stream_arrives_whole_with_its_gaps),
		cmocka_unit_test(test_an_impossible_range_is_a_gap),
		cmocka_unit_test(test_snapshots_give_the_newest_trace_once),
		cmocka_unit_test(test_a_real_tracer_or_the_lack_of_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
