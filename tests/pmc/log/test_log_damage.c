/* Checksums: what is repaired, what is left out, and what is reported. */
#include <stdbool.h>

#include "pmc/log/format.h"
#include "records.h"

enum { SAMPLES = 2000, DEPTH = 8, HEAD = 160 };

/* A sample's weight is its number, and its chain follows from that. */
static uint64_t
address_of(uint64_t weight, size_t frame)
{
	return 0x7f0000001000 + weight * 64 + frame;
}

static struct bytes
make_log(size_t nsamples)
{
	struct pmc_record *records = calloc(nsamples + 3, sizeof(*records));
	uint64_t(*chains)[DEPTH] = calloc(nsamples, sizeof(*chains));
	struct bytes log;

	records[0] = record_blank(PMC_RECORD_START, 1);
	records[1] = record_blank(PMC_RECORD_EVENT, 1);
	records[1].event = 0;
	for (size_t i = 0; i < nsamples; i++) {
		for (size_t frame = 0; frame < DEPTH; frame++)
			chains[i][frame] = address_of(i, frame);
		records[i + 2] = record_blank(PMC_RECORD_SAMPLE, i + 2);
		records[i + 2].event = 0;
		records[i + 2].u.sample =
		    (struct pmc_record_sample) { i, 0, DEPTH, chains[i] };
	}
	records[nsamples + 2] = record_blank(PMC_RECORD_END, nsamples + 2);
	log = encode(records, nsamples + 3);
	free(records);
	free(chains);
	return log;
}

struct outcome {
	int state;
	size_t samples, wrong, lost, notices, pending;
	char notice[200];
};

static void
take(struct outcome *o, const struct pmc_record *r)
{
	if (r->type == PMC_RECORD_LOST) {
		o->lost += r->u.lost.count;
	} else if (r->type == PMC_RECORD_NOTICE) {
		o->notices++;
		strncpy(o->notice, r->u.text.text, sizeof(o->notice) - 1);
	} else if (r->type == PMC_RECORD_SAMPLE) {
		const struct pmc_record_sample *s = &r->u.sample;
		bool right = s->depth == DEPTH && r->time_ns == s->weight + 2 &&
		    r->pid == -1 && s->flags == 0;

		for (size_t frame = 0; right && frame < DEPTH; frame++)
			right = s->chain[frame] == address_of(s->weight, frame);
		o->samples++;
		o->wrong += !right;
	}
}

static struct outcome
read_log(struct bytes log, size_t piece, uint32_t flags)
{
	void *parser = pmclog_open(PMCLOG_FD_NONE);
	struct outcome o = { .state = PMCLOG_REQUIRE_DATA };
	const struct pmc_record *record;

	assert_pmc(pmclog_configure(parser, flags));
	for (size_t at = 0, n = 1; n > 0 && o.state != PMCLOG_ERROR; at += n) {
		n = min_u64(piece, log.size - at);
		assert_pmc(pmclog_feed(parser, log.data + at, (int)n));
		while ((o.state = pmclog_read_record(parser, &record)) ==
		    PMCLOG_OK)
			take(&o, record);
	}
	o.pending = pmclog_pending(parser);
	pmclog_close(parser);
	return o;
}

static void
flip(struct bytes log, size_t bit)
{
	log.data[bit / 8] = (char)(log.data[bit / 8] ^ 1 << bit % 8);
}

static void
every_flipped_bit_is_repaired_or_refused(void **state)
{
	const struct bytes log = make_log(3);

	for (size_t bit = 0; bit < 8 * log.size; bit++) {
		struct outcome skipping, strict;

		flip(log, bit);
		skipping = read_log(log, 1 + bit % 97, PMCLOG_F_SKIP_DAMAGE);
		strict = read_log(log, log.size, 0);
		flip(log, bit);
		assert_int_equal(skipping.wrong, 0);
		/* INITIALIZE and FORMAT are in no block: their damage only has
		 * to show. */
		if (bit < 8 * HEAD &&
		    (skipping.state == PMCLOG_ERROR || skipping.pending > 0 ||
			skipping.notices > 0))
			continue;
		if (skipping.samples != 3 || skipping.lost != 0)
			fail_msg("bit %zu: %s", bit, skipping.notice);
		if (bit < 8 * HEAD)
			continue;
		assert_int_equal(skipping.notices, 1);
		/* A longer record can pass for a cut one, but never for a whole
		 * log. */
		assert_true(strict.state == PMCLOG_ERROR || strict.wrong == 0);
	}
	free(log.data);
}

enum harm { OVERWRITE, DROP, INSERT, HARMS };

static struct bytes
harm(struct bytes log, enum harm how, size_t at, size_t size, uint64_t *seed)
{
	struct bytes harmed = { 0 };
	const size_t resume = how == INSERT ? at : at + size;
	char noise[5000];

	for (size_t i = 0; i < size; i++)
		noise[i] = (char)test_random(seed);
	append(&harmed, log.data, at);
	append(&harmed, noise, how == DROP ? 0 : size);
	append(&harmed, log.data + resume, log.size - resume);
	return harmed;
}

static void
wider_damage_costs_its_blocks_and_is_counted(void **state)
{
	const size_t in_a_block = LOG_BLOCK_TARGET / (32 + 8 * DEPTH) + 1;
	const struct bytes log = make_log(SAMPLES);
	uint64_t seed = 1;

	for (int round = 0; round < 300; round++) {
		const size_t size = 9 + test_random(&seed) % 4990;
		const size_t at = HEAD + test_random(&seed) % (log.size / 2);
		const struct bytes harmed =
		    harm(log, round % HARMS, at, size, &seed);
		const struct outcome o = read_log(harmed,
		    1 + test_random(&seed) % 100000, PMCLOG_F_SKIP_DAMAGE);

		assert_int_equal(o.state, PMCLOG_REQUIRE_DATA);
		assert_int_equal(o.wrong, 0);
		assert_int_equal(o.notices, 1);
		if (o.samples + o.lost != SAMPLES || o.lost > 3 * in_a_block)
			fail_msg("round %d: %zu + %zu: %s", round, o.samples,
			    o.lost, o.notice);
		assert_int_equal(strstr(o.notice, "names may be") != NULL,
		    at < HEAD + LOG_BLOCK_HEADER + LOG_BLOCK_TARGET);
		assert_int_equal(
		    read_log(harmed, harmed.size, 0).state, PMCLOG_ERROR);
		free(harmed.data);
	}
	free(log.data);
}

static void
a_damaged_end_is_reported(void **state)
{
	const struct bytes log = make_log(SAMPLES);
	struct outcome o;

	memset(log.data + log.size - 300, 0, 300);
	o = read_log(log, 4096, PMCLOG_F_SKIP_DAMAGE);
	assert_int_equal(o.state, PMCLOG_REQUIRE_DATA);
	assert_int_equal(o.wrong, 0);
	assert_in_range(o.samples, SAMPLES - 400, SAMPLES - 3);
	assert_non_null(strstr(o.notice, "to its end"));
	free(log.data);
}

static void
a_cut_log_gives_its_whole_records(void **state)
{
	const struct bytes log = make_log(20);

	for (size_t size = 0; size <= log.size; size++) {
		const struct bytes cut = { log.data, size };
		const struct outcome o =
		    read_log(cut, 50, PMCLOG_F_SKIP_DAMAGE);

		assert_int_equal(o.state, PMCLOG_REQUIRE_DATA);
		assert_int_equal(o.samples, read_log(cut, 50, 0).samples);
		assert_int_equal(o.wrong + o.notices, 0);
	}
	free(log.data);
}

static void
logs_can_be_joined_whole_or_cut(void **state)
{
	const struct bytes log = make_log(SAMPLES);
	struct bytes joined = { 0 };
	struct outcome o;

	append(&joined, log.data, log.size);
	append(&joined, log.data, log.size);
	o = read_log(joined, 1000, PMCLOG_F_SKIP_DAMAGE);
	assert_int_equal(o.samples, 2 * SAMPLES);
	assert_int_equal(o.wrong + o.notices, 0);
	joined.size = log.size / 2 + 1;
	append(&joined, log.data, log.size);
	o = read_log(joined, 1000, PMCLOG_F_SKIP_DAMAGE);
	assert_in_range(
	    o.samples, SAMPLES + SAMPLES / 4, SAMPLES + SAMPLES / 2);
	assert_int_equal(o.wrong, 0);
	assert_int_equal(o.notices, 1);
	free(joined.data);
	free(log.data);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_flipped_bit_is_repaired_or_refused),
		cmocka_unit_test(wider_damage_costs_its_blocks_and_is_counted),
		cmocka_unit_test(a_damaged_end_is_reported),
		cmocka_unit_test(a_cut_log_gives_its_whole_records),
		cmocka_unit_test(logs_can_be_joined_whole_or_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
