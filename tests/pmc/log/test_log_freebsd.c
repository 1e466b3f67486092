/* FreeBSD's logs: real ones, and generated ones in every layout. */
#include <fcntl.h>
#include <libpmc/log.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support/check.h"

#define VALUE UINT64_C(0x1122334455667788)
enum { PMCID = 0x10F03, PID = 41, TID = 100042 };

struct producer {
	unsigned major, word;
	bool big;
	uint8_t bytes[2048];
	size_t size, begun;
};

static bool
is_old(const struct producer *p)
{
	return p->major < 9;
}

static uint64_t
address(const struct producer *p, unsigned page)
{
	return (p->word == 4 ? 0x28000000 : 0x800200000) +
	    4096 * (uint64_t)page;
}

static void
put(struct producer *p, uint64_t value, unsigned size)
{
	for (unsigned i = 0; i < size; i++)
		p->bytes[p->size++] =
		    (uint8_t)(value >> 8 * (p->big ? size - 1 - i : i));
}

static void
put_halves(struct producer *p, uint64_t value, unsigned size)
{
	put(p, value, 4);
	if (size == 8)
		put(p, value >> 32, 4);
}

static void
put_text(struct producer *p, const char *text, size_t size)
{
	memset(p->bytes + p->size, 0, size);
	memcpy(p->bytes + p->size, text, strlen(text) + 1);
	p->size += size;
}

/*
 * Fields: i pmcid, p pid, t tid, n number, 0 garbage, v 64 bits, a address,
 * s path, N event name, T task name, V version, and S the rest of INITIALIZE.
 */
static void
put_field(struct producer *p, char field, unsigned *page)
{
	const unsigned time_size = p->word == 4 && !p->big ? 4 : 8;
	const uint32_t words[] = { PMCID, PID, TID, 7, 0xdeadbeef,
		p->major << 24 };
	const char *word = strchr("iptn0V", field);

	if (word != NULL) {
		put(p, words[6 - strlen(word)], 4);
	} else if (field == 'v' || field == 'a') {
		put_halves(p, field == 'v' ? VALUE : address(p, (*page)++),
		    field == 'v' ? 8 : p->word);
	} else if (field == 'S') {
		put_halves(p, 2000000000, 8);
		put(p, 1700000000, time_size);
		put(p, 5, time_size);
		put_text(p, "cpu", 64);
	} else {
		put_text(p, field == 's' ? "/lib/x.so" : "name",
		    field == 's'     ? 12 :
			field == 'N' ? 64 :
				       20);
	}
}

static void
put_record(struct producer *p, unsigned type, const char *fields)
{
	const size_t begun = p->size;
	unsigned page = 0;
	size_t end;

	p->size += 4;
	put(p, 3, 4);
	put(p, 6000000, is_old(p) ? 4 : 8);
	for (; *fields != '\0'; fields++)
		put_field(p, *fields, &page);
	end = p->size;
	p->size = begun;
	put(p, 0xEE000000 | type << 16 | (end - begun), 4);
	p->size = end;
}

static const struct layout {
	enum pmclog_type type;
	enum pmc_record_type record;
	const char *old, *new; /* NULL where the generation lacks the type */
} layouts[] = {
	{ PMCLOG_TYPE_INITIALIZE, PMC_RECORD_START, "Vn", "VnS" },
	{ PMCLOG_TYPE_PMCALLOCATE, PMC_RECORD_EVENT, "inn", "inn0v" },
	{ PMCLOG_TYPE_MAP_IN, PMC_RECORD_MAP, "pas", "p0as" },
	{ PMCLOG_TYPE_PMCATTACH, PMC_RECORD_ATTACH, "ips", "ips" },
	{ PMCLOG_TYPE_PCSAMPLE, PMC_RECORD_SAMPLE, "pain", NULL },
	{ PMCLOG_TYPE_CALLCHAIN, PMC_RECORD_SAMPLE, "piiaa", "ptitaa" },
	{ PMCLOG_TYPE_PMCALLOCATEDYN, PMC_RECORD_EVENT, "innN", "inn0N" },
	{ PMCLOG_TYPE_PMCDETACH, PMC_RECORD_DETACH, "ip", "ip" },
	{ PMCLOG_TYPE_PROCCSW, PMC_RECORD_COUNT, "ivp", "vipt0" },
	{ PMCLOG_TYPE_PROCEXEC, PMC_RECORD_EXEC, "pais", "piaas" },
	{ PMCLOG_TYPE_PROCEXIT, PMC_RECORD_COUNT, "ivp", "ipv" },
	{ PMCLOG_TYPE_PROCFORK, PMC_RECORD_FORK, "np", "np" },
	{ PMCLOG_TYPE_SYSEXIT, PMC_RECORD_EXIT, "p", "p0" },
	{ PMCLOG_TYPE_USERDATA, PMC_RECORD_USER, "n", "n0" },
	{ PMCLOG_TYPE_MAP_OUT, PMC_RECORD_UNMAP, "paa", "p0aa" },
	{ PMCLOG_TYPE_THR_CREATE, PMC_RECORD_NAME, NULL, "tpn0T" },
	{ PMCLOG_TYPE_THR_EXIT, PMC_RECORD_EXIT, NULL, "t0" },
	{ PMCLOG_TYPE_PROC_CREATE, PMC_RECORD_NAME, NULL, "pnT" },
	{ PMCLOG_TYPE_PMCGROUPINHERITMISS, PMC_RECORD_NOTICE, NULL, "ip" },
	{ PMCLOG_TYPE_DROPNOTIFY, PMC_RECORD_LOST, "", "" },
	{ PMCLOG_TYPE_CLOSELOG, PMC_RECORD_END, "", "" },
};

static const char *
fields_of(const struct producer *p, const struct layout *l)
{
	if (l->type == PMCLOG_TYPE_PROCEXEC && p->major == 9)
		return "pias";
	return is_old(p) ? l->old : l->new;
}

static void
produce(struct producer *p)
{
	for (const struct layout *l = layouts; l < layouts + nitems(layouts);
	     l++)
		if (fields_of(p, l) != NULL)
			put_record(p, l->type - (is_old(p) && l->type <= 3),
			    fields_of(p, l));
}

static bool
is_right(const struct producer *p, const struct pmclog_ev *ev)
{
	const __typeof__(ev->pl_u) *u = &ev->pl_u;
	const uint64_t a = address(p, 0), b = address(p, 1);
	const bool old = is_old(p);

	switch (ev->pl_type) {
	case PMCLOG_TYPE_INITIALIZE:
		return u->pl_i.pl_version == p->major << 24 &&
		    u->pl_i.pl_arch == 7 &&
		    (old ||
			(u->pl_i.pl_ts.tv_sec == 1700000000 &&
			    u->pl_i.pl_tsc_freq == 2000000000 &&
			    !strcmp(u->pl_i.pl_cpuid, "cpu")));
	case PMCLOG_TYPE_PMCALLOCATE:
		return u->pl_a.pl_pmcid == PMCID &&
		    u->pl_a.pl_rate == (old ? 0 : VALUE) &&
		    !strcmp(u->pl_a.pl_evname, "event-7");
	case PMCLOG_TYPE_MAP_IN:
		return u->pl_mi.pl_pid == PID && u->pl_mi.pl_start == a &&
		    !strcmp(u->pl_mi.pl_pathname, "/lib/x.so");
	case PMCLOG_TYPE_PMCATTACH:
		return u->pl_t.pl_pid == PID && u->pl_t.pl_pmcid == PMCID &&
		    !strcmp(u->pl_t.pl_pathname, "/lib/x.so");
	case PMCLOG_TYPE_PCSAMPLE:
		return u->pl_s.pl_pid == PID && u->pl_s.pl_pc == a &&
		    u->pl_s.pl_pmcid == PMCID && u->pl_s.pl_usermode == 7;
	case PMCLOG_TYPE_CALLCHAIN:
		return u->pl_cc.pl_pid == PID && u->pl_cc.pl_pmcid == PMCID &&
		    u->pl_cc.pl_tid == (old ? 0 : TID) &&
		    u->pl_cc.pl_npc == 2 && u->pl_cc.pl_pc[0] == a &&
		    u->pl_cc.pl_pc[1] == b && u->pl_cc.pl_pc[2] == 0;
	case PMCLOG_TYPE_PMCALLOCATEDYN:
		return u->pl_ad.pl_pmcid == PMCID &&
		    !strcmp(u->pl_ad.pl_evname, "name");
	case PMCLOG_TYPE_PMCDETACH:
	case PMCLOG_TYPE_PMCGROUPINHERITMISS:
		return u->pl_d.pl_pid == PID && u->pl_d.pl_pmcid == PMCID;
	case PMCLOG_TYPE_PROCCSW:
		return u->pl_c.pl_pid == PID && u->pl_c.pl_pmcid == PMCID &&
		    u->pl_c.pl_value == VALUE &&
		    u->pl_c.pl_tid == (old ? 0 : TID);
	case PMCLOG_TYPE_PROCEXEC:
		return u->pl_x.pl_pid == PID && u->pl_x.pl_pmcid == PMCID &&
		    u->pl_x.pl_baseaddr == a &&
		    u->pl_x.pl_dynaddr == (p->major == 10 ? b : 0) &&
		    !strcmp(u->pl_x.pl_pathname, "/lib/x.so");
	case PMCLOG_TYPE_PROCEXIT:
		return u->pl_e.pl_pid == PID && u->pl_e.pl_pmcid == PMCID &&
		    u->pl_e.pl_value == VALUE;
	case PMCLOG_TYPE_PROCFORK:
		return u->pl_f.pl_oldpid == 7 && u->pl_f.pl_newpid == PID;
	case PMCLOG_TYPE_SYSEXIT:
		return u->pl_se.pl_pid == PID;
	case PMCLOG_TYPE_USERDATA:
		return u->pl_u.pl_userdata == 7;
	case PMCLOG_TYPE_MAP_OUT:
		return u->pl_mo.pl_pid == PID && u->pl_mo.pl_start == a &&
		    u->pl_mo.pl_end == b;
	case PMCLOG_TYPE_THR_CREATE:
		return u->pl_tc.pl_tid == TID && u->pl_tc.pl_pid == PID &&
		    !strcmp(u->pl_tc.pl_tdname, "name");
	case PMCLOG_TYPE_THR_EXIT:
		return u->pl_te.pl_tid == TID;
	case PMCLOG_TYPE_PROC_CREATE:
		return u->pl_pc.pl_pid == PID && u->pl_pc.pl_flags == 7 &&
		    !strcmp(u->pl_pc.pl_pcomm, "name");
	default:
		return true;
	}
}

/* Events a byte at a time, and records from one piece. */
static void
check_dialect(struct producer *p)
{
	void *events = pmclog_open(PMCLOG_FD_NONE),
	     *records = pmclog_open(PMCLOG_FD_NONE);
	const struct pmc_record *record;
	struct pmclog_ev ev;
	size_t fed = 0;

	assert_pmc(pmclog_feed(records, (char *)p->bytes, (int)p->size));
	assert_int_equal(pmclog_feed(records, (char *)p->bytes, 1), -1);
	for (const struct layout *l = layouts; l < layouts + nitems(layouts);
	     l++) {
		if (fields_of(p, l) == NULL)
			continue;
		while (pmclog_read(events, &ev) < 0 &&
		    ev.pl_state == PMCLOG_REQUIRE_DATA)
			assert_pmc(
			    pmclog_feed(events, (char *)p->bytes + fed++, 1));
		if (ev.pl_state == PMCLOG_ERROR || ev.pl_type != l->type ||
		    !is_right(p, &ev))
			fail_msg("version %u, word %u, big %d: type %d",
			    p->major, p->word, p->big, l->type);
		assert_int_equal(ev.pl_offset, fed);
		assert_int_equal(
		    pmclog_read_record(records, &record), PMCLOG_OK);
		assert_int_equal(record->type, l->record);
		assert_int_equal(
		    record->time_ns, is_old(p) ? 3006000000 : 3000000);
	}
	assert_int_equal(ev.pl_state, PMCLOG_EOF);
	pmclog_close(events);
	pmclog_close(records);
}

static const char *seed_directory;

static void
every_type_in_every_layout(void **state)
{
	static const unsigned majors[] = { 3, 9, 10 };

	for (unsigned i = 0; i < 4 * nitems(majors); i++) {
		struct producer p = { majors[i / 4], i & 1 ? 4 : 8, i & 2 };
		char path[4096];

		produce(&p);
		check_dialect(&p);
		if (seed_directory == NULL || i % 3 != 0)
			continue;
		(void)snprintf(path, sizeof(path), "%s/v%u-%u-%s",
		    seed_directory, p.major, p.word * 8,
		    p.big ? "big" : "little");
		test_write_file(path, p.bytes, p.size);
	}
}

static void
the_newest_additions(void **state)
{
	static const uint8_t preamble[] = { 0x4C, 0x43, 0x4D, 0x50, 0, 0, 1, 0,
		1, 0, 3, 0, 0, 0, 0, 0, 'a', 'b', 'c', 0, 0, 0, 0, 0, 0, 0, 0 };
	struct producer p = { 10, 8, .size = sizeof(preamble) };
	void *parser = pmclog_open(PMCLOG_FD_NONE);
	const struct pmc_record *r;
	size_t at;

	memcpy(p.bytes, preamble, sizeof(preamble));
	put_record(&p, PMCLOG_TYPE_INITIALIZE, "VnS");
	at = p.size;
	put_record(&p, PMCLOG_TYPE_PMCALLOCATEDYN, "inn0N");
	memcpy(p.bytes + at + 32, "\0\0\1\0\0\0\0\0after a rate", 21);
	at = p.size;
	put_record(&p, PMCLOG_TYPE_CALLCHAIN, "ptinaaaaa");
	memcpy(p.bytes + at + 32, "\3\2\1\0\0\0\0", 8);
	assert_pmc(pmclog_feed(parser, (char *)p.bytes, (int)p.size));
	assert_int_equal(pmclog_read_record(parser, &r), PMCLOG_OK);
	assert_int_equal(r->u.start.origin, PMC_ORIGIN_FREEBSD);
	assert_int_equal(pmclog_read_record(parser, &r), PMCLOG_OK);
	assert_string_equal(r->u.event.name, "after a rate");
	assert_int_equal(pmclog_read_record(parser, &r), PMCLOG_OK);
	assert_int_equal(r->u.sample.depth, 2);
	assert_int_equal(r->u.sample.chain[0], address(&p, 3));
	pmclog_close(parser);
}

static void
the_address_size_can_be_stated(void **state)
{
	struct producer p = { 3, 4 };
	void *parser = pmclog_open(PMCLOG_FD_NONE);
	struct pmclog_ev ev;

	put_record(&p, 2, "Vn");
	put_record(&p, PMCLOG_TYPE_CALLCHAIN, "piiaa");
	assert_int_equal(pmclog_configure(parser, 0x100), -1);
	assert_pmc(pmclog_configure(parser, PMCLOG_F_WORD32));
	assert_pmc(pmclog_feed(parser, (char *)p.bytes, (int)p.size));
	assert_pmc(pmclog_read(parser, &ev) | pmclog_read(parser, &ev));
	assert_true(is_right(&p, &ev));
	pmclog_close(parser);
}

static void
real_logs_give_their_known_counts(void **state)
{
	static const struct {
		const char *file, *event;
		size_t records, events, maps, samples, of_one;
		uint32_t one;
	} logs[] = {
		{ "pmclog/v3-amd64-forwarding.pmclog", "CPU_CLK_UNHALTED_CORE",
		    18419, 4, 81, 18333, 4580, 0x1000614 },
		{ "pmclog/v10-amd64-forwarding.pmclog", "event-106", 5512, 8,
		    189, 5118, 2568, 0x400711 },
		{ "pmclog/v10-amd64-pf.pmclog", "event-106", 4355, 8, 190, 3957,
		    1982, 0x300711 },
	};

	for (size_t i = 0; i < nitems(logs); i++) {
		const int fd = open(test_data(logs[i].file), O_RDONLY);
		size_t by_type[PMC_RECORD_END + 1] = { 0 }, of_one = 0;
		void *parser = pmclog_open(fd);
		const struct pmc_record *r;
		struct pmclog_ev ev;

		while (pmclog_read(parser, &ev) == 0)
			continue;
		assert_int_equal(ev.pl_state, PMCLOG_EOF);
		assert_int_equal(ev.pl_count, logs[i].records);
		assert_int_equal(lseek(fd, 0, SEEK_SET), 0);
		while (pmclog_read_record(parser, &r) == PMCLOG_OK) {
			by_type[r->type]++;
			of_one += r->type == PMC_RECORD_SAMPLE &&
			    r->event == logs[i].one;
			if (r->type != PMC_RECORD_EVENT)
				continue;
			assert_string_equal(r->u.event.name, logs[i].event);
			assert_int_equal(r->u.event.flags, PMC_DECLARED_SYSTEM);
		}
		assert_int_equal(by_type[PMC_RECORD_EVENT], logs[i].events);
		assert_int_equal(by_type[PMC_RECORD_MAP], logs[i].maps);
		assert_int_equal(by_type[PMC_RECORD_SAMPLE], logs[i].samples);
		assert_int_equal(of_one, logs[i].of_one);
		pmclog_close(parser);
		close(fd);
	}
}

/* With an argument, writes seeds for fuzz_pmclog into that directory. */
int
main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_type_in_every_layout),
		cmocka_unit_test(the_newest_additions),
		cmocka_unit_test(the_address_size_can_be_stated),
		cmocka_unit_test(real_logs_give_their_known_counts),
	};

	seed_directory = argc > 1 ? argv[1] : NULL;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
