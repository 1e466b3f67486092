/* Specifiers as people type them, and as they mistype them. */
#include <ctype.h>
#include <libpmc/catalog.h>
#include <linux/hw_breakpoint.h>
#include <sys/pmc.h>

#include "machine.h"
#include "pmc/event/specifier.h"
#include "resolve.h"

static void
spellings(void **state)
{
	static const char *const cases[][2] = {
		{ "PAGE_FAULT.ALL", "PAGE_FAULT.ALL" },
		{ "soft-page_fault.all", "PAGE_FAULT.ALL" },
		{ "Page Fault All", "PAGE_FAULT.ALL" },
		{ "SOFT-CLOCK.HARD", "CLOCK.HARD" },
		{ "clock.stat", "CLOCK.STAT" },
		{ "  faults  ", "page-faults" },
		{ "page_faults , USR", "page-faults" },
		{ "TASK-CLOCK", "task-clock" },
		{ "cs", "context-switches" },
		{ "CPU-Cycles:U", "cycles" },
		{ "UNHALTED_CORE_CYCLES", "cycles" },
		{ "branch-mispredicts", "branch-misses" },
		{ "l1-dcache-load-misses", "L1-dcache-load-misses" },
		{ "l1d-load-miss", "L1-dcache-load-misses" },
		{ "Data-TLB-write", "dTLB-stores" },
		{ "iTLB-misses", "iTLB-load-misses" },
		{ "K8-LS_SMI_RX", "ls_smi_rx" },
		{ "interrupts", "ls_int_taken" },
		{ "R00C0", "rc0" },
		{ "cpu/event=0x76, umask=1, name=mine/u", "mine" },
	};

	machine_use("zen3");
	for (size_t i = 0; i < nitems(cases); i++) {
		struct pmci_event *event = resolve(cases[i][0], NULL);

		assert_string_equal(event->info.name, cases[i][1]);
		assert_string_equal(event->info.spec, cases[i][0]);
		pmci_event_free(event);
	}
}

static void
modes(void **state)
{
	static const struct {
		const char *spec;
		enum pmc_scope scope;
	} cases[] = {
		{ "page-faults", PMC_SCOPE_ALL },
		{ "page-faults,usr", PMC_SCOPE_USER },
		{ "page-faults:u", PMC_SCOPE_USER },
		{ "page-faults,os", PMC_SCOPE_KERNEL },
		{ "page-faults:k", PMC_SCOPE_KERNEL },
		{ "page-faults:uk", PMC_SCOPE_ALL },
		{ "page-faults:u,os", PMC_SCOPE_ALL },
		{ "instructions,usr", PMC_SCOPE_USER },
		{ "ex_ret_instr,os", PMC_SCOPE_KERNEL },
		{ "cpu/event=0xc0/k", PMC_SCOPE_KERNEL },
		{ "mem:0x1000:w:u", PMC_SCOPE_USER },
	};

	need_kernel_mode();
	machine_use("zen3");
	for (size_t i = 0; i < nitems(cases); i++) {
		struct pmci_event *event = resolve(cases[i].spec, NULL);
		const struct perf_event_attr *attr = &event->parts[0].attr;

		assert_int_equal(event->info.scope, cases[i].scope);
		assert_int_equal(
		    attr->exclude_user, cases[i].scope == PMC_SCOPE_KERNEL);
		assert_int_equal(
		    attr->exclude_kernel, cases[i].scope == PMC_SCOPE_USER);
		assert_true(attr->exclude_guest && attr->exclude_hv);
		pmci_event_free(event);
	}
}

static void
clocks_count_both_modes_and_say_so(void **state)
{
	struct pmci_event *event = resolve("task-clock:u", NULL);

	assert_int_equal(event->info.scope, PMC_SCOPE_ALL);
	assert_non_null(event->info.notice);
	assert_string_equal(event->info.unit, "ns");
	pmci_event_free(event);
	event = resolve("CLOCK.STAT", NULL);
	assert_int_equal(event->tick_hz, 127);
	assert_null(event->info.notice);
	pmci_event_free(event);
}

static void
mistakes(void **state)
{
	static const struct {
		const char *spec;
		enum pmc_cause cause;
		const char *text;
	} cases[] = {
		{ "", PMC_CAUSE_USAGE, "no name" },
		{ ",usr", PMC_CAUSE_USAGE, "no name" },
		{ "page-fualts", PMC_CAUSE_UNKNOWN_EVENT, "mean page-faults" },
		{ "instrucions", PMC_CAUSE_UNKNOWN_EVENT, "mean instructions" },
		{ "SOFT-CLOCK.HRAD", PMC_CAUSE_UNKNOWN_EVENT, "CLOCK.HARD" },
		{ "ls_dispatch", PMC_CAUSE_UNKNOWN_EVENT, "ls_dispatch.ld" },
		{ "ls_dispatch:ld_dispatch", PMC_CAUSE_UNKNOWN_EVENT,
		    "mean ls_dispatch.ld_dispatch" },
		{ "zzzzzzzzzzzz", PMC_CAUSE_UNKNOWN_EVENT, "pmc list" },
		{ "uops_issued.any", PMC_CAUSE_UNKNOWN_EVENT, "not this CPU" },
		{ "duration_time", PMC_CAUSE_UNKNOWN_EVENT, "task-clock" },
		{ "intel_pt//", PMC_CAUSE_USAGE, "--trace" },
		{ "{cycles,instructions}", PMC_CAUSE_USAGE, "one by one" },
		{ "cycles,instructions", PMC_CAUSE_USAGE, "{a,b}" },
		{ "cycles:usr", PMC_CAUSE_USAGE, "use :u" },
		{ "page-faults:kernel", PMC_CAUSE_USAGE, "use :u" },
		{ "cycles:pppp", PMC_CAUSE_USAGE, ":ppp" },
		{ "cycles:D", PMC_CAUSE_USAGE, "pinning" },
		{ "cycles,cmask", PMC_CAUSE_USAGE, "needs a number" },
		{ "cycles,cmask=256", PMC_CAUSE_USAGE, "8 bits" },
		{ "cycles,cmask=99999999999999999999", PMC_CAUSE_USAGE,
		    "number" },
		{ "cycles,any", PMC_CAUSE_UNKNOWN_EVENT, "its terms are" },
		{ "page-faults,edge", PMC_CAUSE_USAGE, "hardware events" },
		{ "cpu/event=0x76", PMC_CAUSE_USAGE, "closing slash" },
		{ "cpu//", PMC_CAUSE_USAGE, "no event between" },
		{ "cpu/event=c0/", PMC_CAUSE_USAGE, "with 0x" },
		{ "cpu/event=1/q", PMC_CAUSE_USAGE, "unknown modifier" },
		{ "cpu/evnet=1/", PMC_CAUSE_UNKNOWN_EVENT, "event, inv" },
		{ "gpu/event=1/", PMC_CAUSE_UNSUPPORTED, "it has amd_l3, cpu" },
		{ "sched:*", PMC_CAUSE_USAGE, "pattern" },
		{ "kprobe:do_exit", PMC_CAUSE_UNSUPPORTED, "perf probe" },
		{ "INTR.WAITING", PMC_CAUSE_UNSUPPORTED, "no equivalent" },
		{ "LLC-MISS-RHITM", PMC_CAUSE_UNSUPPORTED, "no equivalent" },
		{ "mem:counter", PMC_CAUSE_USAGE, "not a number" },
		{ "mem:0x1000/3", PMC_CAUSE_USAGE, "1, 2, 4 or 8" },
		{ "mem:0x1002/4", PMC_CAUSE_USAGE, "multiple" },
		{ "mem:0x1000:wx", PMC_CAUSE_USAGE, "w, rw or x" },
		{ "uprobe:/dev/null:main", PMC_CAUSE_USAGE, "file offsets" },
		{ "uprobe:/dev/null:0x0", PMC_CAUSE_USAGE, "regular file" },
		{ "uprobe:/proc/self/exe:0xffffffffff", PMC_CAUSE_USAGE,
		    "past" },
	};

	machine_use("zen3");
	for (size_t i = 0; i < nitems(cases); i++)
		refuse(cases[i].spec, NULL, cases[i].cause, cases[i].text);
	refuse("page-faults", USE(.filter = "a == 1"), PMC_CAUSE_USAGE,
	    "cannot be filtered");
	assert_null(pmci_event_resolve(NULL, NULL));
}

static void
watchpoints(void **state)
{
	static const struct {
		const char *spec;
		uint64_t address, length;
		uint32_t type;
	} cases[] = {
		{ "mem:0x1000", 0x1000, 4, HW_BREAKPOINT_RW },
		{ "MEM:4096/8:W", 0x1000, 8, HW_BREAKPOINT_W },
		{ "mem:0x1001/1:rw,usr", 0x1001, 1, HW_BREAKPOINT_RW },
		{ "mem:0x1004:x", 0x1004, 0, HW_BREAKPOINT_X },
	};

	for (size_t i = 0; i < nitems(cases); i++) {
		struct pmci_event *event = resolve(cases[i].spec, NULL);
		const struct perf_event_attr *attr = &event->parts[0].attr;

		assert_int_equal(event->pool, PMCI_POOL_BREAKPOINT);
		assert_int_equal(attr->bp_addr, cases[i].address);
		assert_int_equal(attr->bp_type, cases[i].type);
		if (cases[i].length != 0)
			assert_int_equal(attr->bp_len, cases[i].length);
		pmci_event_free(event);
	}
}

static const char *
repeated(const char *head, const char *piece, size_t times, const char *tail)
{
	static char text[4 * PMCI_SPEC_MAX];
	char *at = stpcpy(text, head);

	while (times-- > 0)
		at = stpcpy(at, piece);
	strcpy(at, tail);
	return text;
}

static void
limits(void **state)
{
	machine_use("zen3");
	pmci_event_free(
	    resolve(repeated("cs", " ", PMCI_SPEC_MAX - 2, ""), NULL));
	refuse(repeated("cs", " ", PMCI_SPEC_MAX - 1, ""), NULL,
	    PMC_CAUSE_USAGE, "longer than 16384");
	refuse(repeated("", "x", PMCI_SPEC_MAX, ""), NULL,
	    PMC_CAUSE_UNKNOWN_EVENT, "unknown event");
	refuse(repeated("cycles", ",edge", 100, ""), NULL, PMC_CAUSE_USAGE,
	    "too many qualifiers");
	refuse(repeated("cpu/", "e", 128, "/"), NULL, PMC_CAUSE_USAGE,
	    "longer than 127");
	refuse(repeated("uprobe:/dev/null:0x1", "+0x1", 512, ""), NULL,
	    PMC_CAUSE_USAGE, "1 to 512");
	machine_use("alderlake");
	refuse("intel_pt",
	    USE(.trace = true, .filter = repeated("", "f", 4096, "")),
	    PMC_CAUSE_USAGE, "longer than 4095");
}

static int
check_respelt(void *seed, const struct pmc_catalog_entry *entry)
{
	const struct pmci_event_use *use = USE(.system = false);
	struct pmci_event *plain = pmci_event_resolve(entry->name, use), *other;
	char name[128];

	if (plain == NULL)
		return 0;
	snprintf(name, sizeof(name), "%s", entry->name);
	for (char *at = name; *at != '\0'; at++) {
		if (strchr("._-", *at) != NULL)
			*at = "._- "[test_random(seed) % 4];
		else if (test_random(seed) % 2 == 0)
			*at =
			    (char)(isupper(*at) ? tolower(*at) : toupper(*at));
	}
	other = resolve(name, use);
	assert_string_equal(other->info.name, plain->info.name);
	assert_int_equal(
	    other->parts[0].attr.config, plain->parts[0].attr.config);
	pmci_event_free(plain);
	pmci_event_free(other);
	return 0;
}

static void
case_and_separators_never_matter(void **state)
{
	uint64_t seed = 1;

	machine_use("zen3");
	assert_pmc(pmc_catalog_list(
	    PMC_CATALOG_SOFT | PMC_CATALOG_GENERIC | PMC_CATALOG_VENDOR,
	    check_respelt, &seed));
}

static void
random_terms_land_in_their_bits(void **state)
{
	uint64_t seed = 2;

	machine_use("zen3");
	for (int i = 0; i < 200; i++) {
		const uint64_t r = test_random(&seed), code = r & 0xfff;
		const uint64_t umask = r >> 12 & 0xff, cmask = r >> 20 & 0xff;
		const uint64_t inv = r >> 28 & 1, edge = r >> 29 & 1;
		struct pmci_event *event;
		char spec[96];

		snprintf(spec, sizeof(spec),
		    "cpu/umask=%d,event=%#x/,cmask=%d%s%s", (int)umask,
		    (int)code, (int)cmask, inv ? ",inv" : "",
		    edge ? ", EDGE" : "");
		event = resolve(spec, NULL);
		assert_int_equal(event->parts[0].attr.config,
		    (code & 0xff) | code >> 8 << 32 | umask << 8 | edge << 18 |
			inv << 23 | cmask << 24);
		pmci_event_free(event);
	}
}

static void
any_jumble_is_an_event_or_an_explained_error(void **state)
{
	static const char *const pieces[] = { "cpu", "/", "/", ",", ":", "=",
		"u", "p", "event", "0x76", "cycles", "mem:", "r1", " ", "usr",
		"inv", "SOFT-", ".all", "ls_dispatch", "name", "..", "{",
		"\xff", "%n" };
	uint64_t seed = 3;
	int accepted = 0;

	machine_use("zen3");
	for (int i = 0; i < 300; i++) {
		struct pmci_event *event;
		char spec[128] = "";

		for (uint64_t n = 1 + test_random(&seed) % 6; n > 0; n--)
			strcat(
			    spec, pieces[test_random(&seed) % nitems(pieces)]);
		if ((event = pmci_event_resolve(spec, NULL)) == NULL) {
			assert_int_equal(errno, pmc_last_error()->code);
			assert_true(pmc_last_error()->remedy[0] != '\0');
			continue;
		}
		assert_true(event->nparts > 0 && event->info.name[0] != '\0');
		pmci_event_free(event);
		accepted++;
	}
	assert_true(accepted > 0);
}

#define TEST(f) cmocka_unit_test_teardown(f, machine_leave)

int
main(void)
{
	const struct CMUnitTest tests[] = { TEST(spellings), TEST(modes),
		TEST(clocks_count_both_modes_and_say_so), TEST(mistakes),
		TEST(watchpoints), TEST(limits),
		TEST(case_and_separators_never_matter),
		TEST(random_terms_land_in_their_bits),
		TEST(any_jumble_is_an_event_or_an_explained_error) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
