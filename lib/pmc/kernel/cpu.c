#include "pmc/kernel/cpu.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include "pmc/kernel/shortage.h"
#include "pmc/kernel/sysfs.h"

#define CPU_DIR "/sys/devices/system/cpu"

int
pmci_cpu_count(void)
{
	cpu_set_t possible;
	long count;

	if (pmci_sysfs_cpus(&possible, CPU_DIR "/possible") == 0)
		for (size_t cpu = CPU_SETSIZE; cpu > 0; cpu--)
			if (CPU_ISSET(cpu - 1, &possible))
				return (int)cpu;
	count = sysconf(_SC_NPROCESSORS_CONF);
	return count < 1 ? 1 : count > CPU_SETSIZE ? CPU_SETSIZE : (int)count;
}

int
pmci_cpu_online(cpu_set_t *cpus)
{
	if (pmci_sysfs_cpus(cpus, CPU_DIR "/online") == 0)
		return 0;
	if (pmci_refusal_shortage(errno) < 0)
		return -1;
	CPU_ZERO(cpus);
	for (size_t cpu = (size_t)pmci_cpu_count(); cpu > 0; cpu--)
		CPU_SET(cpu - 1, cpus);
	return 0;
}

/* An Arm id, less the variant and revision, which no table depends on. */
static bool
read_midr(size_t cpu, char id[PMCI_CPU_ID_MAX])
{
	long long midr;

	if (pmci_sysfs_number(
		&midr, CPU_DIR "/cpu%zu/regs/identification/midr_el1", cpu) < 0)
		return false;
	(void)snprintf(id, PMCI_CPU_ID_MAX, "0x%016llx", midr & 0xff0ffff0);
	return true;
}

static char native_id[PMCI_CPU_ID_MAX] = "unknown";

static void
find_native_id(void)
{
#if defined(__x86_64__) || defined(__i386__)
	unsigned int vendor[3], a, b, c, d, family, model;

	__cpuid(0, a, vendor[0], vendor[2], vendor[1]);
	__cpuid(1, a, b, c, d);
	family = a >> 8 & 0xf;
	model = a >> 4 & 0xf;
	if (family >= 6)
		model |= a >> 12 & 0xf0;
	if (family == 0xf)
		family += a >> 20 & 0xff;
	(void)snprintf(native_id, sizeof(native_id), "%.12s-%u-%X-%X",
	    (const char *)vendor, family, model, a & 0xf);
#else
	const int cpu = sched_getcpu();

	if (!read_midr(0, native_id) && cpu > 0)
		(void)read_midr((size_t)cpu, native_id);
#endif
}

const char *
pmci_cpu_id(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const char *given = secure_getenv("LIBPMC_CPUID");

	if (given != NULL && given[0] != '\0')
		return given;
	(void)pthread_once(&once, find_native_id);
	return native_id;
}

void
pmci_cpu_id_of(const cpu_set_t *cpus, char id[PMCI_CPU_ID_MAX])
{
	if (pmci_cpu_vendor() == PMCI_VENDOR_ARM)
		for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
			if (CPU_ISSET(cpu, cpus) && read_midr(cpu, id))
				return;
	(void)snprintf(id, PMCI_CPU_ID_MAX, "%s", pmci_cpu_id());
}

enum pmci_vendor
pmci_vendor_of(const char *id)
{
	if (strncmp(id, "GenuineIntel-", 13) == 0)
		return PMCI_VENDOR_INTEL;
	if (strncmp(id, "AuthenticAMD-", 13) == 0 ||
	    strncmp(id, "HygonGenuine-", 13) == 0)
		return PMCI_VENDOR_AMD;
#ifdef __aarch64__
	return PMCI_VENDOR_ARM;
#else
	return strncmp(id, "0x", 2) == 0 ? PMCI_VENDOR_ARM : PMCI_VENDOR_OTHER;
#endif
}

enum pmci_vendor
pmci_cpu_vendor(void)
{
	return pmci_vendor_of(pmci_cpu_id());
}
