/*
 * Recordings that are cut, dribbled or damaged. With --seeds, it rewrites those
 * of tests/fuzz/corpus/logprofile instead.
 * test-tag: tsan
 */
#include <fcntl.h>
#include <glob.h>
#include <libpmc/log.h>
#include <pthread.h>
#include <sys/socket.h>
#include <zstd.h>

#include "analysis/input/through.h"
#include "base/record.h"
#include "base/table.h"
#include "support/check.h"

enum { RECORDS_MAX = 256, LOG_SIZE_MAX = 32 << 10, LOG_SAMPLES = 12 };

/* A log, and its size after each record. */
struct log {
	uint8_t data[LOG_SIZE_MAX];
	size_t size, count, ends[RECORDS_MAX];
	uint32_t types[RECORDS_MAX];
	ZSTD_CCtx *zstd;
	struct pmc_log *writer;
};

struct seen {
	size_t count, samples;
	uint64_t hash, time_ns;
	bool ended, disordered;
};

static unsigned warnings;

static void
count_warning(const char *text)
{
	warnings += strstr(text, "truncated") != NULL;
}

static int
see(void *arg, const struct pmc_record *r)
{
	struct seen *s = arg;

	/* A trace may come in any pieces. */
	if (r->type == PMC_RECORD_AUX) {
		for (size_t i = 0; i < r->u.aux.size; i++)
			s->hash = hash_mix(
			    s->hash + r->u.aux.offset + i, r->u.aux.data[i]);
		return 0;
	}
	s->count++;
	s->ended = r->type == PMC_RECORD_END;
	s->disordered |= r->time_ns < s->time_ns;
	s->time_ns = r->time_ns;
	s->hash = hash_mix(hash_mix(s->hash, r->type), r->time_ns + r->pid);
	if (r->type == PMC_RECORD_SAMPLE) {
		s->samples++;
		s->hash = hash_bytes(r->u.sample.chain,
		    r->u.sample.depth * sizeof(uint64_t), s->hash);
	}
	return 0;
}

static int
store(void *arg, const void *data, size_t size)
{
	struct log *log = arg;
	ZSTD_outBuffer out = { log->data, sizeof(log->data), log->size };
	ZSTD_inBuffer in = { data, size, 0 };

	if (log->zstd != NULL) {
		assert_int_equal(
		    ZSTD_compressStream2(log->zstd, &out, &in, ZSTD_e_flush),
		    0);
		log->size = out.pos;
		return 0;
	}
	assert_true(size <= sizeof(log->data) - log->size);
	memcpy(log->data + log->size, data, size);
	log->size += size;
	return 0;
}

static struct pmc_record
next(const struct log *log, enum pmc_record_type type)
{
	struct pmc_record r = record_blank(type, 1000 + log->count);

	r.pid = r.tid = 7;
	r.event = 1;
	return r;
}

static void
put(struct log *log, struct pmc_record r)
{
	assert_pmc(pmc_log_write(log->writer, &r));
	assert_pmc(pmc_log_flush(log->writer));
	log->types[log->count] = r.type;
	log->ends[log->count++] = log->size;
}

static void
make_log(struct log *log, bool compressed)
{
	static const uint64_t chain[] = { 0xffffffff81000010, 0x401010,
		0x401234, 0x401300 };
	struct pmc_record r;

	*log = (struct log) { .zstd = compressed ? ZSTD_createCCtx() : NULL };
	log->writer = pmc_log_create(
	    &(struct pmc_log_opts) { .size = sizeof(struct pmc_log_opts),
		.write = store,
		.arg = log,
		.flags = PMC_LOG_F_ALL_FIELDS });
	put(log, next(log, PMC_RECORD_START));
	r = next(log, PMC_RECORD_EVENT);
	r.u.event = (struct pmc_record_event) { "cpu-clock", "ns", 1000 };
	put(log, r);
	r = next(log, PMC_RECORD_EXEC);
	r.u.task.name = "program";
	put(log, r);
	r = next(log, PMC_RECORD_MAP);
	r.u.map = (struct pmc_record_map) { .start = 0x401000,
		.length = 0x1000,
		.path = "/absent/program",
		.flags = PMC_MAP_BIAS,
		.object = 1 };
	put(log, r);
	r = next(log, PMC_RECORD_SYMBOL);
	r.u.symbol = (struct pmc_record_symbol) { 1, 0x401000, 0x100, "leaf" };
	put(log, r);
	for (uint32_t i = 0; i < LOG_SAMPLES; i++) {
		r = next(log, PMC_RECORD_SAMPLE);
		r.u.sample = (struct pmc_record_sample) { .weight = 1000,
			.chain = chain + i % 2,
			.kernel_depth = 1 - i % 2,
			.depth = 1 + i % 3 };
		put(log, r);
	}
	r = next(log, PMC_RECORD_LOST);
	r.u.lost.count = 2;
	put(log, r);
	put(log, next(log, PMC_RECORD_TIMES));
	put(log, next(log, PMC_RECORD_END));
	assert_pmc(pmc_log_release(log->writer));
	ZSTD_freeCCtx(log->zstd);
}

static void
cut_log_everywhere(bool compressed)
{
	static struct log log;
	size_t whole = 0, samples = 0;

	make_log(&log, compressed);
	for (size_t size = 1; size <= log.size; size++) {
		struct seen seen = { 0 };

		for (; whole < log.count && log.ends[whole] <= size; whole++)
			samples += log.types[whole] == PMC_RECORD_SAMPLE;
		warnings = 0;
		if (read_bytes(log.data, size, see, &seen) < 0)
			fail_msg("cut at %zu: %s", size, failure_text());
		/* FreeBSD's form of a record may follow ours, or precede it. */
		assert_in_range(seen.count, whole, whole + 1);
		assert_in_range(seen.samples, samples, samples + compressed);
		if (size == log.size)
			assert_true(seen.ended && warnings == 0);
		else if (!seen.ended)
			assert_int_equal(warnings, 1);
	}
	assert_int_equal(samples, LOG_SAMPLES);
}

static void
plain_log_cut_anywhere(void **state)
{
	cut_log_everywhere(false);
}

static void
compressed_log_cut_anywhere(void **state)
{
	cut_log_everywhere(true);
}

/* The whole samples among a little-endian perf.data's first bytes. */
static size_t
whole_samples(const uint8_t *data, size_t size, size_t cut, bool *boundary)
{
	uint64_t at = 16, end = size;
	size_t count = 0;
	uint16_t length;

	if (data[8] != 16) {
		memcpy(&at, data + 40, sizeof(at));
		memcpy(&end, data + 48, sizeof(end));
		end = end != 0 ? at + end : size;
	}
	for (; at < end; at += length) {
		memcpy(&length, data + at + 6, sizeof(length));
		if (at + length > cut)
			break;
		count += data[at] == 9;
	}
	*boundary = at == cut;
	return count;
}

static void
perf_data_cut_anywhere(void **state)
{
	static const char *const paths[] = { CORPUS "/perfdata/file",
		CORPUS "/perfdata/killed", CORPUS "/perfdata/pipe" };

	for (size_t i = 0; i < nitems(paths); i++) {
		size_t size;
		uint8_t *data = test_read_file(paths[i], &size);
		const bool piped = data[8] == 16;

		for (size_t cut = 4; cut < size; cut++) {
			struct seen seen = { 0 };
			bool boundary;

			warnings = 0;
			if (read_bytes(data, cut, see, &seen) < 0)
				fail_msg("%s cut at %zu: %s", paths[i], cut,
				    failure_text());
			assert_int_equal(seen.samples,
			    whole_samples(data, size, cut, &boundary));
			assert_false(seen.disordered);
			/* The pipe form has no end mark. */
			if (!piped || !boundary)
				assert_int_equal(warnings, 1);
		}
		free(data);
	}
}

static void
packed_perf_data_cut_anywhere(void **state)
{
	static const char *const paths[] = { CORPUS "/perfdata/packed",
		CORPUS "/perfdata/zstd" };

	for (size_t i = 0; i < nitems(paths); i++) {
		size_t size, samples = 0;
		uint8_t *data = test_read_file(paths[i], &size);

		for (size_t cut = 16; cut < size; cut++) {
			struct seen seen = { 0 };

			warnings = 0;
			if (read_bytes(data, cut, see, &seen) < 0)
				fail_msg("%s cut at %zu: %s", paths[i], cut,
				    failure_text());
			assert_in_range(seen.samples, samples, 12);
			assert_int_equal(warnings, 1);
			samples = seen.samples;
		}
		assert_int_equal(samples, 12);
		free(data);
	}
}

struct sender {
	int fd;
	const uint8_t *data;
	size_t size;
	uint64_t seed;
};

static void *
dribble(void *arg)
{
	struct sender *s = arg;

	for (size_t at = 0, n; at < s->size; at += n) {
		n = min_u64(1 + test_random(&s->seed) % 40, s->size - at);
		MUST(write(s->fd, s->data + at, n) == (ssize_t)n);
		sched_yield();
	}
	close(s->fd);
	return NULL;
}

static glob_t
seeds(void)
{
	glob_t found;

	assert_int_equal(glob(CORPUS "/perfdata/*", 0, NULL, &found), 0);
	assert_int_equal(
	    glob(CORPUS "/logprofile/*", GLOB_APPEND, NULL, &found), 0);
	assert_int_equal(
	    glob(CORPUS "/pmclog/v*", GLOB_APPEND, NULL, &found), 0);
	return found;
}

static void
compare_with_stream(const uint8_t *data, size_t size, bool socket)
{
	struct sender sender = { .data = data, .size = size, .seed = size };
	struct seen stored = { 0 }, streamed = { 0 };
	pthread_t thread;
	int fds[2];

	if (read_bytes(data, size, see, &stored) < 0)
		return;
	assert_int_equal(
	    socket ? socketpair(AF_UNIX, SOCK_STREAM, 0, fds) : pipe(fds), 0);
	if (socket)
		assert_int_equal(fcntl(fds[0], F_SETFL, O_NONBLOCK), 0);
	sender.fd = fds[1];
	assert_int_equal(pthread_create(&thread, NULL, dribble, &sender), 0);
	assert_int_equal(
	    input_read(fds[0], &(struct input_options) { 0 }, see, &streamed),
	    0);
	pthread_join(thread, NULL);
	close(fds[0]);
	assert_int_equal(streamed.count, stored.count);
	assert_int_equal(streamed.hash, stored.hash);
}

static void
pipes_and_sockets_give_what_files_do(void **state)
{
	glob_t found = seeds();

	for (size_t i = 0; i < found.gl_pathc; i++) {
		size_t size;
		uint8_t *data = test_read_file(found.gl_pathv[i], &size);

		compare_with_stream(data, size, false);
		compare_with_stream(data, size, true);
		free(data);
	}
	globfree(&found);
}

static void
mutate(uint8_t *data, size_t size, uint64_t *seed)
{
	static const uint64_t edges[] = { 0, 1, 8, 0xffff, INT32_MAX,
		UINT32_MAX, INT64_MAX, UINT64_MAX };

	for (uint64_t n = 1 + test_random(seed) % 3; n > 0; n--) {
		const size_t at = test_random(seed) % (size - 8);
		const uint64_t choice = test_random(seed);

		if (choice % 2 == 0)
			data[at] ^= (uint8_t)(1 << choice / 2 % 8);
		else
			memcpy(data + at / 4 * 4,
			    &edges[choice / 4 % nitems(edges)],
			    choice & 2 ? 4 : 8);
	}
}

static void
damage_is_refused_or_gives_a_sound_profile(void **state)
{
	glob_t found = seeds();
	size_t accepted = 0, refused = 0;
	uint64_t seed = 1;

	for (size_t i = 0; i < found.gl_pathc; i++) {
		size_t size;
		uint8_t *data = test_read_file(found.gl_pathv[i], &size);
		uint8_t *copy = malloc(size);

		for (int round = 0; size > 8 && round < 100; round++) {
			memcpy(copy, data, size);
			mutate(copy, size, &seed);
			++*(through_to_profile(copy, size) ? &accepted :
							     &refused);
		}
		free(copy);
		free(data);
	}
	globfree(&found);
	assert_true(accepted > 100 && refused > 100);
}

static int
refuse_samples(void *arg, const struct pmc_record *r)
{
	assert_int_equal(*(int *)arg, 0);
	if (r->type != PMC_RECORD_SAMPLE)
		return 0;
	*(int *)arg = 1;
	return failure_set(FAILURE_IO, "the disk is full");
}

static void
a_failed_consumer_is_not_called_again(void **state)
{
	static const char *const paths[] = { CORPUS "/perfdata/file",
		CORPUS "/perfdata/packed-pipe", CORPUS "/logprofile/plain" };

	for (size_t i = 0; i < nitems(paths); i++) {
		size_t size;
		uint8_t *data = test_read_file(paths[i], &size);
		int failed = 0;

		assert_int_equal(
		    read_bytes(data, size, refuse_samples, &failed), -1);
		assert_string_equal(failure_text(), "the disk is full");
		free(data);
	}
}

static int
write_seeds(void)
{
	static struct log log;

	make_log(&log, false);
	test_write_file(CORPUS "/logprofile/plain", log.data, log.size);
	make_log(&log, true);
	test_write_file(CORPUS "/logprofile/zstd", log.data, log.size);
	return 0;
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(plain_log_cut_anywhere),
		cmocka_unit_test(compressed_log_cut_anywhere),
		cmocka_unit_test(perf_data_cut_anywhere),
		cmocka_unit_test(packed_perf_data_cut_anywhere),
		cmocka_unit_test(pipes_and_sockets_give_what_files_do),
		cmocka_unit_test(damage_is_refused_or_gives_a_sound_profile),
		cmocka_unit_test(a_failed_consumer_is_not_called_again),
	};

	if (argc == 2 && strcmp(argv[1], "--seeds") == 0)
		return write_seeds();
	warning_set_handler(count_warning);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
