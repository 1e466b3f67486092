#include "analysis/metric/topology.h"

#include <dirent.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/io.h"
#include "base/macros.h"
#include "base/strings.h"

#define CPUS "/sys/devices/system/cpu"
#define PMUS "/sys/bus/event_source/devices"

enum { TEXT_MAX = 4096 };

/* As in libpmc, LIBPMC_SYSROOT describes another machine. */
static const char *
rooted(char full[PATH_MAX], const char *path)
{
	const char *const root = secure_getenv("LIBPMC_SYSROOT");

	(void)snprintf(full, PATH_MAX, "%s%s", root != NULL ? root : "", path);
	return full;
}

static bool
read_text(const char *path, char text[TEXT_MAX])
{
	char full[PATH_MAX];

	return pmci_read_start(rooted(full, path), text, TEXT_MAX) > 0;
}

static double
read_number(const char *path, double otherwise)
{
	char text[TEXT_MAX];

	return read_text(path, text) ? (double)strtoull(text, NULL, 0) :
				       otherwise;
}

/* In a list such as "0-3,8". */
static double
count_cpus(const char *path)
{
	char text[TEXT_MAX], *at = text;
	uint64_t count = 0;

	if (!read_text(path, text))
		return NAN;
	do {
		const uint64_t first = strtoull(at, &at, 10);

		count += 1 +
		    (*at == '-' ? excess(strtoull(at + 1, &at, 10), first) : 0);
	} while (*at++ == ',');
	return (double)count;
}

static double
count_different_texts(const char *pattern)
{
	struct string_set texts = { 0 };
	char full[PATH_MAX];
	glob_t found = { 0 };
	double count = 0;

	(void)glob(rooted(full, pattern), 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char text[TEXT_MAX];

		if (pmci_read_start(found.gl_pathv[i], text, sizeof(text)) >
			0 &&
		    pmci_strings_index(&texts, text) == TABLE_NONE)
			count = NAN;
	}
	count += texts.count > 0 ? (double)texts.count : NAN;
	pmci_strings_free(&texts);
	globfree(&found);
	return count;
}

/* The sum of what `weigh' gives for each PMU's name; NaN if that is 0. */
static double
sum_over_pmus(
    double (*weigh)(const char *pmu, const char *arg), const char *arg)
{
	char full[PATH_MAX];
	DIR *const pmus = opendir(rooted(full, PMUS));
	const struct dirent *entry;
	double sum = 0;

	while (pmus != NULL && (entry = readdir(pmus)) != NULL)
		sum += weigh(entry->d_name, arg);
	if (pmus != NULL)
		(void)closedir(pmus);
	return sum > 0 ? sum : NAN;
}

static double
slots_of(const char *pmu, const char *arg)
{
	char path[PATH_MAX];

	(void)arg;
	(void)snprintf(path, sizeof(path), PMUS "/%s/caps/slots", pmu);
	return read_number(path, 0);
}

static double
has_slots(const char *pmu, const char *arg)
{
	return slots_of(pmu, arg) > 0;
}

/* With several types of core, no one width is right. */
static double
slots(void)
{
	return sum_over_pmus(has_slots, NULL) == 1 ?
	    sum_over_pmus(slots_of, NULL) :
	    NAN;
}

static double
is_instance(const char *pmu, const char *family)
{
	const size_t length = strcspn(family, "/");

	if (strncmp(pmu, family, length) != 0 &&
	    strncmp(pmu, "uncore_", 7) == 0)
		pmu += 7;
	return strncmp(pmu, family, length) == 0 &&
	    (pmu[length] == '\0' || fnmatch("_[0-9]*", pmu + length, 0) == 0);
}

static double
tsc_frequency(void)
{
#ifdef __x86_64__
	unsigned below, above, crystal, unused, megahertz;

	if (__get_cpuid(0x15, &below, &above, &crystal, &unused) &&
	    below != 0 && above != 0 && crystal != 0)
		return (double)crystal * above / below;
	if (__get_cpuid(0x16, &megahertz, &above, &below, &unused) &&
	    megahertz != 0)
		return megahertz * 1e6;
#endif
	return NAN;
}

double
topology_literal(const char *name)
{
	char full[PATH_MAX];

	if (strcmp(name, "smt_on") == 0)
		return read_number(CPUS "/smt/active", 0);
	if (strcmp(name, "num_cpus") == 0)
		return count_cpus(CPUS "/present");
	if (strcmp(name, "num_cpus_online") == 0)
		return count_cpus(CPUS "/online");
	if (strcmp(name, "num_cores") == 0)
		return count_different_texts(
		    CPUS "/cpu[0-9]*/topology/thread_siblings_list");
	if (strcmp(name, "num_dies") == 0)
		return count_different_texts(
		    CPUS "/cpu[0-9]*/topology/die_cpus_list");
	if (strcmp(name, "num_packages") == 0)
		return count_different_texts(
		    CPUS "/cpu[0-9]*/topology/core_siblings_list");
	if (strcmp(name, "system_tsc_freq") == 0)
		return tsc_frequency();
	if (strcmp(name, "has_pmem") == 0)
		return access(rooted(full, "/sys/firmware/acpi/tables/NFIT"),
			   F_OK) == 0;
	return slots();
}

const char *
topology_uncore_pmu(const char *spec)
{
	static const char *const boxes[][2] = { { "unc_cha_", "cha" },
		{ "unc_c_", "cbox" }, { "unc_cbo_", "cbox" },
		{ "unc_m_", "imc" }, { "unc_upi_", "upi" }, { "unc_p_", "pcu" },
		{ "unc_iio_", "iio" }, { "unc_arb_", "arb" } };

	for (size_t i = 0; i < nitems(boxes); i++)
		if (strncasecmp(spec, boxes[i][0], strlen(boxes[i][0])) == 0)
			return boxes[i][1];
	return NULL;
}

double
topology_source_count(const char *spec)
{
	const char *const box = topology_uncore_pmu(spec);

	if (box != NULL || strchr(spec, '/') != NULL)
		return sum_over_pmus(is_instance, box != NULL ? box : spec);
	return strncasecmp(spec, "unc_", 4) == 0 ? NAN : 1;
}
