/* Our own logs: written, read back, cut and damaged. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "pmc/log/parser.h"
#include "records.h"

static struct records all;
static struct bytes whole;

/* As release 1.0 wrote it, so that a test can change its bytes. */
static struct bytes
without_checksums(struct bytes bytes)
{
	size_t kept = 0;

	for (size_t at = 0, size; at < bytes.size; at += size) {
		uint32_t word;

		memcpy(&word, bytes.data + at, sizeof(word));
		size = PMCLOG_HEADER_TO_LENGTH(word);
		if (word == LOG_BLOCK_FIRST_WORD &&
		    (uint8_t)bytes.data[at + LOG_PIECE_KIND] ==
			LOG_EXTENSION_BLOCK)
			continue;
		memmove(bytes.data + kept, bytes.data + at, size);
		kept += size;
	}
	return (struct bytes) { bytes.data, kept };
}

static void *
parser_over(struct bytes bytes)
{
	void *parser = pmclog_open(PMCLOG_FD_NONE);

	assert_pmc(pmclog_feed(parser, bytes.data, (int)bytes.size));
	return parser;
}

/* Returns how many records came, having checked each. */
static size_t
read_in_pieces(struct bytes bytes, size_t piece, const struct pmc_record *want)
{
	void *parser = pmclog_open(PMCLOG_FD_NONE);
	const struct pmc_record *record;
	size_t n = 0;
	int state;

	for (size_t at = 0; at < bytes.size; at += piece) {
		assert_pmc(pmclog_feed(parser, bytes.data + at,
		    (int)min_u64(piece, bytes.size - at)));
		while (
		    (state = pmclog_read_record(parser, &record)) == PMCLOG_OK)
			assert_same_record(record, &want[n++]);
		assert_int_equal(state, PMCLOG_REQUIRE_DATA);
	}
	assert_int_equal(pmclog_pending(parser), 0);
	pmclog_close(parser);
	return n;
}

/* Reads to the end, and returns the last state. */
static int
read_all(void *parser, size_t *n)
{
	const struct pmc_record *record;
	int state;

	for (*n = 0;
	     (state = pmclog_read_record(parser, &record)) == PMCLOG_OK;)
		++*n;
	return state;
}

static void
every_type_comes_back_in_pieces_of_any_size(void **state)
{
	for (size_t piece = 1; piece < 2 * whole.size; piece += 1 + piece / 4)
		assert_int_equal(read_in_pieces(whole, piece, all.at), all.n);
}

static void
tracepoints_keep_their_formats_and_data(void **state)
{
	static const uint8_t raw[LOG_RAW_MAX] = { 1, 2, 3,
		[LOG_RAW_MAX - 1] = 4 };
	static const uint32_t sizes[] = { 1, 13, LOG_RAW_MAX };
	struct pmc_record records[1 + nitems(sizes)];
	struct bytes bytes;

	records[0] = record_blank(PMC_RECORD_EVENT, 1);
	records[0].event = 0;
	records[0].u.event.name = "shop:order";
	records[0].u.event.unit = "";
	records[0].u.event.format = "name: order\nID: 77\n";
	for (size_t i = 0; i < nitems(sizes); i++) {
		struct pmc_record *r = &records[1 + i];

		*r = record_blank(PMC_RECORD_SAMPLE, 2 + i);
		r->event = 0;
		r->u.sample.depth = 1;
		r->u.sample.chain = all.chain;
		r->u.sample.raw = raw;
		r->u.sample.raw_size = sizes[i];
	}
	bytes = encode(records, nitems(records));
	assert_int_equal(read_in_pieces(bytes, 1000, records), nitems(records));
	free(bytes.data);
}

static void
checksums_are_optional(void **state)
{
	struct bytes golden, bare = without_checksums(encode(all.at, all.n));

	assert_int_equal(read_in_pieces(bare, bare.size, all.at), all.n);
	golden.data = test_read_file(CHECKSUMS_LOG, &golden.size);
	assert_int_equal(read_in_pieces(golden, golden.size, all.at), all.n);
	free(golden.data);
	free(bare.data);
}

static void
the_first_format_still_opens(void **state)
{
	struct bytes golden;

	golden.data = test_read_file(GOLDEN_LOG, &golden.size);
	assert_int_equal(read_in_pieces(golden, golden.size, all.at), all.n);
	free(golden.data);
}

/* A later release's LOST, with one more field, read from payloads of each age.
 */
static void
a_field_can_be_added(void **state)
{
	const size_t added = offsetof(struct pmc_record, u.reserved[2]);
	const struct pmci_field grown[] = { pmci_record_schema(
						PMC_RECORD_LOST)[0],
		pmci_record_schema(PMC_RECORD_LOST)[1],
		{ PMCI_FIELD_U64, added }, { 0 } };
	const uint32_t payload[] = { 1, 12, 0, 34, 0 };

	for (size_t size = 0; size <= sizeof(payload); size += 4) {
		struct pmc_record r = record_blank(PMC_RECORD_LOST, 0);
		struct cursor c = cursor_over(payload, size);

		pmci_extension_take_fields(&c, &r, grown, NULL);
		assert_int_equal(c.failed, size != 12 && size != 20);
		if (c.failed)
			continue;
		assert_int_equal(r.u.lost.count, 12);
		assert_int_equal(r.u.reserved[2], size == 20 ? 34 : 0);
	}
}

static void
freebsd_programs_see_only_their_types(void **state)
{
	static const enum pmclog_type want[] = { PMCLOG_TYPE_INITIALIZE,
		PMCLOG_TYPE_PMCALLOCATEDYN, PMCLOG_TYPE_PMCALLOCATEDYN,
		PMCLOG_TYPE_PMCATTACH, PMCLOG_TYPE_PROCEXEC, PMCLOG_TYPE_MAP_IN,
		PMCLOG_TYPE_PROCFORK, PMCLOG_TYPE_THR_CREATE,
		PMCLOG_TYPE_THR_CREATE, PMCLOG_TYPE_PROC_CREATE,
		PMCLOG_TYPE_THR_CREATE, PMCLOG_TYPE_CALLCHAIN,
		PMCLOG_TYPE_CALLCHAIN, PMCLOG_TYPE_CALLCHAIN,
		PMCLOG_TYPE_CALLCHAIN, PMCLOG_TYPE_CALLCHAIN,
		PMCLOG_TYPE_CALLCHAIN, PMCLOG_TYPE_DROPNOTIFY,
		PMCLOG_TYPE_PROCCSW, PMCLOG_TYPE_PROCEXIT, PMCLOG_TYPE_USERDATA,
		PMCLOG_TYPE_MAP_OUT, PMCLOG_TYPE_THR_EXIT,
		PMCLOG_TYPE_PMCDETACH, PMCLOG_TYPE_SYSEXIT };
	static struct pmclog_ev seen[nitems(want)];
	void *parser = parser_over(whole);
	struct pmclog_ev ev;

	memset(&ev, 0x5a, sizeof(ev));
	for (size_t i = 0; i < nitems(want); i++) {
		assert_pmc(pmclog_read(parser, &ev));
		assert_int_equal(ev.pl_type, want[i]);
		assert_int_equal(ev.pl_count, i + 1);
		seen[i] = ev;
		if (ev.pl_type != PMCLOG_TYPE_CALLCHAIN)
			continue;
		assert_int_equal(ev.pl_u.pl_cc.pl_pmcid, 0xFFF20F00);
		assert_int_equal(ev.pl_u.pl_cc.pl_cpuflags & 0xFFFE, 0);
		for (size_t j = ev.pl_u.pl_cc.pl_npc;
		     j < PMC_CALLCHAIN_DEPTH_MAX; j++)
			assert_int_equal(ev.pl_u.pl_cc.pl_pc[j], 0);
	}
	assert_int_equal(pmclog_read(parser, &ev), -1);
	assert_int_equal(ev.pl_state, PMCLOG_EOF);
	assert_int_equal(ev.pl_type, PMCLOG_TYPE_CLOSELOG);
	assert_int_equal(ev.pl_offset, whole.size);
	assert_int_equal(seen[0].pl_u.pl_i.pl_version, 0x0A000000);
	assert_int_equal(seen[0].pl_u.pl_i.pl_ts.tv_nsec, 123456789);
	assert_string_equal(seen[1].pl_u.pl_ad.pl_evname, "cpu-clock");
	assert_int_equal(
	    PMC_ID_TO_MODE(seen[2].pl_u.pl_ad.pl_pmcid), PMC_MODE_SC);
	assert_string_equal(seen[4].pl_u.pl_x.pl_pathname, "/bin/prog");
	assert_int_equal(strlen(seen[5].pl_u.pl_mi.pl_pathname), 1023);
	assert_int_equal(seen[11].pl_len, 32 + 7 * 8);
	assert_int_equal(seen[11].pl_tsc, all.at[10].time_ns);
	assert_int_equal(seen[15].pl_u.pl_cc.pl_npc, PMC_CALLCHAIN_DEPTH_MAX);
	assert_int_equal(seen[18].pl_u.pl_c.pl_value, 0x100000002);
	assert_int_equal(seen[19].pl_u.pl_e.pl_value, 0x300000004);
	assert_int_equal(seen[20].pl_u.pl_u.pl_userdata, LOG_TAG);
	pmclog_close(parser);
}

/* FreeBSD's parser ends at an unknown type, a long path or a long record. */
static void
every_byte_is_in_a_record_that_freebsd_accepts(void **state)
{
	void *parser = parser_over(whole);
	struct pmclog_ev ev;
	size_t total = 0;

	assert_pmc(pmclog_configure(parser, PMCLOG_F_EXTENSIONS));
	for (; pmclog_read(parser, &ev) == 0; total += (size_t)ev.pl_len) {
		assert_in_range(ev.pl_type, 2, 20);
		assert_int_not_equal(ev.pl_type, PMCLOG_TYPE_PMCALLOCATE);
		assert_in_range(ev.pl_len, 16,
		    ev.pl_type == PMCLOG_TYPE_MAP_IN ? 32 + 1024 : 4128);
	}
	assert_int_equal(total + 16 + LOG_BLOCK_HEADER, whole.size);
	pmclog_close(parser);
}

static void
a_cut_at_any_byte_yields_the_whole_records(void **state)
{
	size_t before = 0, n;

	for (size_t size = 0; size <= whole.size; size++) {
		void *parser = parser_over((struct bytes) { whole.data, size });

		assert_int_equal(read_all(parser, &n), PMCLOG_REQUIRE_DATA);
		assert_in_range(n, before, before + 1);
		if (n > before)
			assert_int_equal(pmclog_pending(parser), 0);
		else if (size % 4 != 0)
			assert_int_not_equal(pmclog_pending(parser), 0);
		before = n;
		pmclog_close(parser);
	}
	assert_int_equal(before, all.n);
}

static void
a_growing_file_can_be_followed(void **state)
{
	const int out = creat(test_scratch("grows"), 0600);
	const int in = open(test_scratch("grows"), O_RDONLY);
	void *parser = pmclog_open(in);
	size_t first, rest;

	assert_int_equal(pmclog_feed(parser, whole.data, 1), -1);
	assert_int_equal(write(out, whole.data, 5001), 5001);
	assert_int_equal(read_all(parser, &first), PMCLOG_EOF);
	assert_int_not_equal(pmclog_pending(parser), 0);
	assert_true(write(out, whole.data + 5001, whole.size - 5001) > 0);
	assert_int_equal(read_all(parser, &rest), PMCLOG_EOF);
	assert_int_equal(first + rest, all.n);
	pmclog_close(parser);
	assert_int_equal(close(in) | close(out), 0);
}

static void
refused_with(size_t offset, uint8_t byte, const char *message)
{
	const char saved = whole.data[offset];
	void *records = parser_over(whole), *events = parser_over(whole);
	struct pmclog_ev ev;
	size_t n;

	whole.data[offset] = (char)byte;
	for (int again = 0; again < 2; again++) {
		assert_int_equal(read_all(records, &n), PMCLOG_ERROR);
		assert_int_equal(pmc_last_error()->cause, PMC_CAUSE_FORMAT);
		if (strstr(pmc_last_error()->message, message) == NULL)
			fail_msg("%s", pmc_last_error()->message);
	}
	while (pmclog_read(events, &ev) == 0)
		continue;
	assert_int_equal(ev.pl_state, PMCLOG_ERROR);
	whole.data[offset] = saved;
	pmclog_close(records);
	pmclog_close(events);
}

static void
damage_and_the_future_are_named(void **state)
{
	refused_with(3, 0, "not a pmclog");
	refused_with(112, 0, "offset 112: a record cannot be 0 bytes");
	refused_with(113, 0x20, "offset 112: a record cannot be");
	refused_with(114, 99, "offset 112: there is no record type 99");
	refused_with(115, 0, "offset 112: no record starts");
	refused_with(112 + 21, 1, "offset 112: an extension");
	refused_with(112 + 24, 2, "format version 2, from libpmc");
	refused_with(19, 11, "pmclog version 11.0");
	refused_with(19, 6, "no FreeBSD release");
}

static void
random_damage_always_ends(void **state)
{
	struct bytes bare = without_checksums(encode(all.at, all.n));
	struct bytes copy = { malloc(bare.size), bare.size };
	uint64_t seed = 1;
	size_t refused = 0, n;

	for (int round = 0; round < 3000; round++) {
		void *parser = parser_over(copy);

		memcpy(copy.data, bare.data, bare.size);
		for (int i = 0; i < 8; i++)
			copy.data[test_random(&seed) % copy.size] =
			    (char)test_random(&seed);
		refused += read_all(parser, &n) == PMCLOG_ERROR;
		pmclog_close(parser);
	}
	assert_in_range(refused, 100, 2900);
	free(copy.data);
	free(bare.data);
}

static void
long_traces_are_split_and_longer_records_refused(void **state)
{
	struct pmc_record aux = record_blank(PMC_RECORD_AUX, 1), parts[2];
	uint8_t *data = calloc(1, LOG_AUX_MAX + 9000);
	struct bytes bytes, endless = { 0 };
	void *parser;
	size_t n;

	aux.u.aux = (struct pmc_record_aux) { 7, data, LOG_AUX_MAX + 9000,
		PMC_AUX_TRUNCATED | PMC_AUX_SNAPSHOT };
	parts[0] = parts[1] = aux;
	parts[0].u.aux.size = LOG_AUX_MAX;
	parts[0].u.aux.flags = PMC_AUX_SNAPSHOT;
	parts[1].u.aux.offset += LOG_AUX_MAX;
	parts[1].u.aux.size = 9000;
	parts[1].u.aux.flags = PMC_AUX_TRUNCATED;
	bytes = encode(&aux, 1);
	assert_int_equal(read_in_pieces(bytes, 1 << 16, parts), 2);

	/* The first piece, and then the second again and again. */
	bytes = without_checksums(bytes);
	n = 112 + (uint8_t)bytes.data[112] + LOG_RECORD_MAX;
	endless = (struct bytes) { bytes.data + n, LOG_RECORD_MAX };
	parser = parser_over((struct bytes) { bytes.data, n });
	for (int i = 0; read_all(parser, &n) == PMCLOG_REQUIRE_DATA; i++) {
		assert_true(i < 5000);
		assert_pmc(
		    pmclog_feed(parser, endless.data, (int)endless.size));
	}
	assert_non_null(strstr(pmc_last_error()->message, "limit"));
	pmclog_close(parser);
	free(bytes.data);
	free(data);
}

static void
assert_damaged(struct bytes bytes, const char *message)
{
	void *parser = parser_over(bytes);
	size_t n;

	assert_int_equal(read_all(parser, &n), PMCLOG_ERROR);
	assert_int_equal(errno, EBADMSG);
	if (strstr(pmc_last_error()->message, message) == NULL)
		fail_msg("%s", pmc_last_error()->message);
	pmclog_close(parser);
}

/* The offset of a log's first record, after INITIALIZE and the format. */
static size_t
first_record(struct bytes bytes)
{
	return 112 + (size_t)(uint8_t)bytes.data[112];
}

/* A program written for 1.0 need not have set the bytes after its fields. */
static void
later_fields_are_read_only_on_request(void **state)
{
	const uint64_t pc = 0x1000;
	const size_t known = offsetof(struct pmc_record_sample, raw);
	struct pmc_record clean = record_blank(PMC_RECORD_SAMPLE, 1), dirty;
	struct bytes got = { 0 }, want;
	struct pmc_log *log = pmc_log_create(&(struct pmc_log_opts) {
	    .size = offsetof(struct pmc_log_opts, flags),
	    .write = append,
	    .arg = &got });

	clean.u.sample.depth = 1;
	clean.u.sample.chain = &pc;
	dirty = clean;
	memset((char *)&dirty.u + known, 0xa5, sizeof(dirty.u) - known);
	assert_pmc(pmc_log_write(log, &dirty));
	assert_pmc(pmc_log_release(log));
	want = encode(&clean, 1);
	assert_int_equal(got.size, want.size);
	assert_memory_equal(got.data, want.data, want.size);
	free(got.data);
	free(want.data);
}

static void
the_number_of_events_is_limited(void **state)
{
	struct pmc_record event = record_blank(PMC_RECORD_EVENT, 1);
	struct bytes bytes = { 0 }, last;
	struct pmc_log *log = pmc_log_create(
	    &(struct pmc_log_opts) { .size = sizeof(struct pmc_log_opts),
		.write = append,
		.arg = &bytes });
	void *parser;
	size_t n;

	for (event.event = 0; event.event < LOG_EVENTS_MAX; event.event++)
		assert_pmc(pmc_log_write(log, &event));
	assert_int_equal(pmc_log_write(log, &event), -1);
	assert_int_equal(errno, E2BIG);
	assert_pmc(pmc_log_release(log));
	assert_int_equal(
	    read_all(parser = parser_over(bytes), &n), PMCLOG_REQUIRE_DATA);
	assert_int_equal(n, LOG_EVENTS_MAX);
	pmclog_close(parser);

	/* One more, under a pmcid that no other has. */
	bytes = without_checksums(bytes);
	last = without_checksums(encode(&event, 1));
	n = first_record(last);
	memset(last.data + n + 4, 0x77, 4);
	append(&bytes, last.data + n, last.size - n);
	assert_damaged(bytes, "more than 65536 events");
	free(last.data);
	free(bytes.data);
}

static void
chains_and_strings_are_limited(void **state)
{
	uint64_t *words = calloc(LOG_WORDS_MAX + 1, sizeof(*words));
	char *text = calloc(1, LOG_STRING_MAX + 1);
	struct pmc_record sample = record_blank(PMC_RECORD_SAMPLE, 1);
	struct pmc_record notice = record_blank(PMC_RECORD_NOTICE, 1);
	struct pmc_log *log = pmc_log_create(&(struct pmc_log_opts) {
	    .size = sizeof(struct pmc_log_opts), .fd = STDERR_FILENO });
	const uint32_t too_deep = LOG_WORDS_MAX + 1;
	struct bytes bytes;

	sample.u.sample = (struct pmc_record_sample) { .depth = too_deep,
		.chain = words,
		.nvalues = LOG_WORDS_MAX,
		.values = words };
	assert_int_equal(pmc_log_write(log, &sample), -1);
	assert_int_equal(errno, EINVAL);
	assert_pmc(pmc_log_release(log));
	sample.u.sample.depth = LOG_WORDS_MAX;
	bytes = encode(&sample, 1);
	assert_int_equal(read_in_pieces(bytes, 1 << 16, &sample), 1);
	bytes = without_checksums(bytes);
	/* The depth follows the common fields, the weight and two words. */
	memcpy(bytes.data + first_record(bytes) + LOG_PIECE_HEADER + 32,
	    &too_deep, 4);
	assert_damaged(bytes, "malformed");
	free(bytes.data);

	notice.u.text.text = memset(text, 'x', LOG_STRING_MAX);
	bytes = encode(&notice, 1);
	text[LOG_STRING_MAX - 1] = '\0';
	assert_int_equal(read_in_pieces(bytes, 1 << 16, &notice), 1);
	free(bytes.data);
	free(text);
	free(words);
}

#define assert_misuse(call) assert_true((errno = 0, call) && errno == EINVAL)

static void
misuse_is_an_error(void **state)
{
	void *fed = parser_over(whole),
	     *reading = pmclog_open(open("/", O_RDONLY));
	const struct pmc_record *record;
	struct pmclog_ev ev;

	assert_misuse(pmclog_feed(NULL, whole.data, 1) == -1);
	assert_misuse(pmclog_feed(fed, whole.data, 1) == -1);
	assert_misuse(pmclog_feed(fed, whole.data, -1) == -1);
	assert_misuse(pmclog_feed(reading, whole.data, 1) == -1);
	assert_misuse(pmclog_read(NULL, &ev) == -1);
	assert_misuse(pmclog_read(fed, NULL) == -1);
	assert_misuse(pmclog_read_record(NULL, &record) == PMCLOG_ERROR);
	assert_misuse(pmclog_configure(fed, 0x100) == -1);
	assert_misuse(
	    pmclog_configure(fed, PMCLOG_F_WORD32 | PMCLOG_F_WORD64) == -1);
	assert_misuse(pmc_log_create(NULL) == NULL);
	assert_misuse(pmc_log_create(&(struct pmc_log_opts) { 0 }) == NULL);
	assert_misuse(pmc_log_flush(NULL) == -1);
	assert_int_equal(pmclog_read(reading, &ev), -1);
	assert_int_equal(ev.pl_state, PMCLOG_ERROR);
	assert_int_equal(errno, EISDIR);
	pmclog_close(reading);
	pmclog_close(fed);
	pmclog_close(NULL);
}

static void
write_fails_with(int fd, int code)
{
	struct pmc_log *log = pmc_log_create(
	    &(struct pmc_log_opts) { sizeof(struct pmc_log_opts), fd });
	sigset_t pending;

	assert_int_equal(pmc_log_write(log, NULL), -1);
	for (size_t i = 0; i < all.n; i++)
		assert_pmc(pmc_log_write(log, &all.at[i]));
	assert_int_equal(pmc_log_flush(log), -1);
	assert_int_equal(errno, code);
	assert_int_equal(pmc_log_write(log, &all.at[0]), -1);
	assert_int_equal(pmc_log_release(log), -1);
	assert_int_equal(errno, code);
	assert_int_equal(sigpending(&pending), 0);
	assert_true(sigisemptyset(&pending));
	close(fd);
}

static void
failed_writes_stick_and_raise_no_signal(void **state)
{
	struct rlimit limit;
	int ends[2];

	(void)signal(SIGPIPE, SIG_DFL);
	assert_int_equal(pipe(ends) | close(ends[0]), 0);
	write_fails_with(ends[1], EPIPE);
	write_fails_with(open("/dev/full", O_WRONLY), ENOSPC);
	assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
	assert_int_equal(
	    setrlimit(RLIMIT_FSIZE, &(struct rlimit) { 8000, limit.rlim_max }),
	    0);
	write_fails_with(creat(test_scratch("big"), 0600), EFBIG);
	assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

/* With an argument, writes the log there: a new format's golden log. */
int
main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_type_comes_back_in_pieces_of_any_size),
		cmocka_unit_test(the_first_format_still_opens),
		cmocka_unit_test(tracepoints_keep_their_formats_and_data),
		cmocka_unit_test(checksums_are_optional),
		cmocka_unit_test(a_field_can_be_added),
		cmocka_unit_test(freebsd_programs_see_only_their_types),
		cmocka_unit_test(
		    every_byte_is_in_a_record_that_freebsd_accepts),
		cmocka_unit_test(a_cut_at_any_byte_yields_the_whole_records),
		cmocka_unit_test(a_growing_file_can_be_followed),
		cmocka_unit_test(damage_and_the_future_are_named),
		cmocka_unit_test(random_damage_always_ends),
		cmocka_unit_test(
		    long_traces_are_split_and_longer_records_refused),
		cmocka_unit_test(later_fields_are_read_only_on_request),
		cmocka_unit_test(the_number_of_events_is_limited),
		cmocka_unit_test(chains_and_strings_are_limited),
		cmocka_unit_test(misuse_is_an_error),
		cmocka_unit_test(failed_writes_stick_and_raise_no_signal),
	};

	every_record(&all);
	whole = encode(all.at, all.n);
	if (argc > 1)
		test_write_file(argv[1], whole.data, whole.size);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
