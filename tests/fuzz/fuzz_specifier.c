/*
 * The first byte picks a machine and a use. The rest is a specifier, then
 * perhaps a newline and a filter.
 */
#include <errno.h>
#include <libpmc/error.h>

#include "../pmc/event/machine.h"
#include "analysis/probe/probe.h"
#include "pmc/event/event.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Scans of Intel's whole table would take most of the fuzzer's time. */
static void
import_small_table(const char *cpuid)
{
	static const char table[] =
	    "libpmc-events-1\tsmall\n"
	    "a.one\tcpu_atom\tevent=0x1,umask=0x1\t\t\t\n"
	    "a.one\tcpu_core\tevent=0x2,umask=0x1,ldlat=0x4,period=7\t\t\t\n"
	    "a.two\t\tevent=0x1,umask=0x2\t\t\t\n"
	    "unc_m\timc\tevent=0x4\t\t\t\n";
	char name[96];

	mkdir(test_scratch("imports"), 0755);
	snprintf(name, sizeof(name), "imports/%s.tsv", cpuid);
	test_write_file(test_scratch(name), table, strlen(table));
}

static void
choose_machine(unsigned int index)
{
	static const char *const names[] = { "zen3", "alderlake", "skylakex",
		"biglittle" };
	static char cpuids[nitems(names)][64];

	if (cpuids[index][0] == '\0') {
		machine_use(names[index]);
		strcpy(cpuids[index], getenv("LIBPMC_CPUID"));
		if (cpuids[index][0] == 'G')
			import_small_table(cpuids[index]);
	}
	setenv("LIBPMC_SYSROOT", test_scratch(names[index]), 1);
	setenv("LIBPMC_CPUID", cpuids[index], 1);
}

static void
resolve(const char *spec, const struct pmci_event_use *use)
{
	struct pmci_event *event = pmci_event_resolve(spec, use);

	if (event != NULL ? event->nparts == 0 || event->info.name[0] == '\0' :
			    errno == 0 || errno != pmc_last_error()->code)
		abort();
	pmci_event_free(event);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pmci_event_use use;
	char *spec, *filter, *harmless;

	if (size == 0)
		return 0;
	choose_machine(data[0] & 3);
	filter = strndup((const char *)data + 1, size - 1);
	spec = strsep(&filter, "\n");
	use = (struct pmci_event_use) { .sampling = data[0] & 4,
		.system = data[0] & 8,
		.trace = data[0] & 16,
		.filter = filter };
	if (filter != NULL)
		free(probe_rewrite_filter(filter, "/proc/self/exe"));
	if (!probe_is_specifier(spec)) {
		resolve(spec, &use);
	} else if (asprintf(&harmless, "uprobe:/dev/null/%s", spec) > 0) {
		/* No file has such a path, so no probe is ever registered. */
		resolve(harmless, &use);
		free(harmless);
		free(probe_rewrite_specifier(spec));
	}
	free(spec);
	return 0;
}
