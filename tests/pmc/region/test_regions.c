/* test-tag: tsan */
#include <libpmc/region.h>
#include <pthread.h>
#include <sys/prctl.h>

#include "pmc/compat/freebsd.h"

enum { ROWS = 600, THREADS = 100, FEW = 200 };

static struct pmc_regions *regions;

static struct row {
	int32_t tid;
	char name[16], thread_name[16];
	uint32_t depth;
	uint64_t calls, wall_ns, missed;
	struct pmc_reading first;
} rows[ROWS];
static size_t nrows;

static int
keep_row(void *unused, const struct pmc_region_row *row)
{
	struct row *kept = &rows[nrows++];

	*kept = (struct row) { row->tid, "", "", row->depth, row->calls,
		row->wall_ns, row->missed, *row->readings[0] };
	snprintf(kept->name, sizeof(kept->name), "%.15s", row->name);
	strcpy(kept->thread_name, row->thread_name);
	return nrows == ROWS;
}

static void
create(const char *events)
{
	if ((regions = pmc_regions_create(events)) == NULL)
		fail_msg("%s", test_last_pmc_error());
}

static void
read_rows(void)
{
	nrows = 0;
	assert_int_equal(pmc_regions_read(regions, keep_row, NULL), 0);
}

static void
check_row(
    size_t i, const char *name, uint32_t depth, uint64_t calls, uint64_t faults)
{
	assert_string_equal(rows[i].name, name);
	assert_int_equal(rows[i].depth, depth);
	assert_int_equal(rows[i].calls, calls);
	assert_int_equal(rows[i].first.status, PMC_STATUS_EXACT);
	assert_faults(rows[i].first.value, faults);
}

static int
visit(const char *name, size_t pages)
{
	const int rc = pmc_region_begin(regions, name);

	touch(pages);
	return rc | pmc_region_end(regions, name);
}

/* The caller frees it. */
static char *
printed(void)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	assert_pmc(pmc_regions_print(regions, out));
	fclose(out);
	return text;
}

static void
nest(void)
{
	char *text, line[64];

	create("page-faults,task-clock");
	assert_pmc(pmc_region_begin(regions, "outer"));
	for (int i = 0; i < 3; i++) {
		assert_pmc(visit("first", PAGES));
		assert_pmc(visit("second", PAGES / 2));
	}
	read_rows();
	assert_int_equal(rows[0].first.status, PMC_STATUS_NOT_COUNTED);
	usleep(20000);
	assert_pmc(pmc_region_end(regions, NULL));
	touch(PAGES);
	assert_pmc(visit("first", PAGES));

	read_rows();
	assert_int_equal(nrows, 8);
	for (size_t i = 0; i < 8; i += 4) {
		assert_int_equal(
		    rows[i].tid, i == 0 ? PMC_REGION_ALL_THREADS : gettid());
		check_row(i, "outer", 0, 1, 9 * PAGES / 2);
		check_row(i + 1, "first", 1, 3, 3 * PAGES);
		check_row(i + 2, "second", 1, 3, 3 * PAGES / 2);
		check_row(i + 3, "first", 0, 1, PAGES);
	}
	assert_true(rows[0].wall_ns >
	    rows[1].wall_ns + rows[2].wall_ns + 20 * NS_PER_MS);
	text = printed();
	snprintf(line, sizeof(line), " %llu ",
	    (unsigned long long)rows[2].first.value);
	assert_non_null(strstr(strstr(text, "\n  second "), line));
	assert_non_null(strstr(text, "task-clock/ms\n"));
	assert_null(strstr(text, "thread "));
	free(text);
	pmc_regions_release(regions);
}

static void
nested_regions_have_known_counts(void **state)
{
	nest();
	test_as_user(nest);
}

static void *
work(void *unused)
{
	int rc = prctl(PR_SET_NAME, "worker");

	rc |= visit("job", FEW / 2);
	return (void *)(intptr_t)(rc | visit("job", FEW / 2));
}

/* More threads than FreeBSD's pool has rows, while another reads. */
static void
each_thread_has_its_own(void **state)
{
	pthread_t threads[THREADS];
	size_t descriptors;
	uint64_t sum = 0;
	void *result;
	char *text;

	create("page-faults");
	descriptors = count_descriptors();
	for (size_t i = 0; i < THREADS; i++) {
		assert_int_equal(
		    pthread_create(&threads[i], NULL, work, NULL), 0);
		read_rows();
	}
	for (size_t i = 0; i < THREADS; i++) {
		pthread_join(threads[i], &result);
		assert_null(result);
	}
	assert_int_equal(count_descriptors(), descriptors);
	read_rows();
	assert_int_equal(nrows, 1 + THREADS);
	for (size_t i = 1; i < nrows; i++) {
		check_row(i, "job", 0, 2, FEW);
		assert_string_equal(rows[i].thread_name, "worker");
		sum += rows[i].first.value;
	}
	assert_int_equal(rows[0].calls, 2 * THREADS);
	assert_int_equal(rows[0].first.value, sum);
	assert_non_null(strstr(text = printed(), " (worker)\njob "));
	free(text);
	pmc_regions_release(regions);
}

static pthread_barrier_t barrier;

static void *
outlive(void *unused)
{
	work(NULL);
	pthread_barrier_wait(&barrier);
	return NULL;
}

static void
release_may_race_with_exits(void **state)
{
	const size_t descriptors = count_descriptors();

	pthread_barrier_init(&barrier, NULL, 2);
	for (int i = 0; i < 50; i++) {
		pthread_t thread;

		create("page-faults");
		assert_int_equal(
		    pthread_create(&thread, NULL, outlive, NULL), 0);
		pthread_barrier_wait(&barrier);
		pmc_regions_release(regions);
		pthread_join(thread, NULL);
	}
	assert_int_equal(count_descriptors(), descriptors);
}

static void
measure_afresh(void)
{
	assert_refused(pmc_region_end(regions, "parent"), EINVAL);
	assert_pmc(visit("child", PAGES));
	read_rows();
	assert_int_equal(nrows, 2);
	check_row(0, "child", 0, 1, PAGES);
	pmc_regions_release(regions);
}

static void
a_child_starts_afresh(void **state)
{
	create("page-faults");
	assert_pmc(pmc_region_begin(regions, "parent"));
	in_child(measure_afresh);
	touch(PAGES);
	assert_pmc(pmc_region_end(regions, "parent"));
	read_rows();
	check_row(0, "parent", 0, 1, PAGES);
	pmc_regions_release(regions);
}

static int
join_names(void *names, const struct pmc_region_row *row)
{
	for (uint32_t i = 0; i < row->nevents; i++)
		sprintf(strchr(names, '\0'), "[%s]", row->events[i]->spec);
	return 5;
}

static void
takes_lists_as_people_type_them(void **state)
{
	static const char *const cases[][2] = {
		{ "task-clock", "[task-clock]" },
		{ " Page-Faults , task-clock", "[Page-Faults][task-clock]" },
		{ "{faults,usr,cs}", "[faults,usr][cs]" },
		{ "{faults,minor-faults}:u,cs",
		    "[faults:u][minor-faults:u][cs]" },
		{ "faults:u,SOFT-CLOCK.HARD,usr",
		    "[faults:u][SOFT-CLOCK.HARD,usr]" },
	};

	for (size_t i = 0; i < nitems(cases); i++) {
		char names[256] = "";

		create(cases[i][0]);
		assert_pmc(visit("x", 1));
		assert_int_equal(
		    pmc_regions_read(regions, join_names, names), 5);
		assert_string_equal(names, cases[i][1]);
		pmc_regions_release(regions);
	}
}

static void
refuses_bad_lists(void **state)
{
	char many[8 * 40] = "faults";

	assert_refused(pmc_regions_create("") ? 0 : -1, EINVAL);
	assert_refused(pmc_regions_create("faults,,cs") ? 0 : -1, EINVAL);
	/* Commas between a PMU's slashes do not divide the list. */
	assert_refused(
	    pmc_regions_create("cs,nopmu/event=1,umask=2/,cs") ? 0 : -1,
	    EOPNOTSUPP);
	assert_non_null(strstr(pmc_last_error()->message, "nopmu"));
	assert_null(strstr(pmc_last_error()->message, ",cs"));
	for (int i = 0; i < PMC_REGION_EVENTS_MAX; i++)
		strcat(many, ",faults");
	assert_refused(pmc_regions_create(many) ? 0 : -1, E2BIG);

	/* Unchecked, the mistake still comes out at the end. */
	assert_null(regions = pmc_regions_create("page-fautls"));
	assert_non_null(strstr(pmc_last_error()->remedy, "page-faults"));
	assert_refused(pmc_region_begin(regions, "x"), EINVAL);
	assert_refused(pmc_region_end(regions, "x"), EINVAL);
	assert_refused(pmc_regions_read(regions, keep_row, NULL), EINVAL);
	assert_refused(pmc_regions_print(regions, stdout), EINVAL);
	assert_non_null(strstr(pmc_last_error()->message, "page-fautls"));
	pmc_regions_release(regions);
}

static void
misuse_spoils_no_count(void **state)
{
	static char name[PMC_REGION_NAME_MAX + 2];
	FILE *full = fopen("/dev/full", "w");
	char *text;

	create("page-faults");
	assert_refused(pmc_region_end(regions, "x"), EINVAL);
	assert_pmc(pmc_region_begin(regions, "outer"));
	assert_refused(pmc_region_end(regions, "other"), EINVAL);
	assert_refused(pmc_region_begin(regions, NULL), EINVAL);
	assert_refused(pmc_region_end(regions, NULL), ECANCELED);
	memset(name, 'n', sizeof(name) - 1);
	assert_refused(pmc_region_begin(regions, name), EINVAL);
	assert_refused(pmc_region_end(regions, name), ECANCELED);
	for (int i = 1; i < PMC_REGION_DEPTH_MAX; i++)
		assert_pmc(pmc_region_begin(regions, "deep"));
	assert_refused(pmc_region_begin(regions, "deep"), E2BIG);
	assert_refused(pmc_region_begin(regions, "deep"), ECANCELED);
	for (int i = 0; i < 2; i++)
		assert_refused(pmc_region_end(regions, "deep"), ECANCELED);
	for (int i = 1; i < PMC_REGION_DEPTH_MAX; i++)
		assert_pmc(pmc_region_end(regions, "deep"));
	touch(PAGES);
	assert_pmc(pmc_region_end(regions, "outer"));
	read_rows();
	check_row(0, "outer", 0, 1, PAGES);
	assert_int_equal(rows[0].missed, 4);
	assert_non_null(strstr(text = printed(), "could not be measured: 4\n"));
	free(text);

	assert_refused(pmc_regions_read(regions, NULL, NULL), EINVAL);
	assert_refused(pmc_regions_print(regions, NULL), EINVAL);
	assert_refused(pmc_regions_print(regions, full), ENOSPC);
	fclose(full);
	pmc_regions_release(regions);
}

static void
names_stay_text(void **state)
{
	char *text;

	create(NULL);
	assert_pmc(visit("\033[2J\n%s \xff\xc2\x9b caf\xc3\xa9", 1));
	assert_non_null(strstr(text = printed(),
	    "\n\\x1b[2J\\x0a%s \\xff\\xc2\\x9b caf\xc3\xa9 "));
	assert_non_null(strstr(text, "context-switches"));
	free(text);
	pmc_regions_release(regions);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nested_regions_have_known_counts),
		cmocka_unit_test(a_child_starts_afresh),
		cmocka_unit_test(each_thread_has_its_own),
		cmocka_unit_test(release_may_race_with_exits),
		cmocka_unit_test(takes_lists_as_people_type_them),
		cmocka_unit_test(refuses_bad_lists),
		cmocka_unit_test(misuse_spoils_no_count),
		cmocka_unit_test(names_stay_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
