/*
 * The events and counters that this machine has. Calls return -1 with errno
 * and pmc_last_error() set when they fail.
 */
#ifndef LIBPMC_CATALOG_H
#define LIBPMC_CATALOG_H

#include <stdint.h>

#include <libpmc/error.h>
#include <libpmc/event.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PMC_CATALOG_SOFT 0x01u       /* counted by the kernel itself */
#define PMC_CATALOG_GENERIC 0x02u    /* portable names of hardware events */
#define PMC_CATALOG_VENDOR 0x04u     /* this CPU's table */
#define PMC_CATALOG_SYSFS 0x08u      /* named by a PMU's driver */
#define PMC_CATALOG_TRACEPOINT 0x10u /* none if tracefs is out of reach */
#define PMC_CATALOG_TRACER 0x20u
#define PMC_CATALOG_ALL 0xffffffffu

/* It and its strings last until the callback returns. */
struct pmc_catalog_entry {
	uint32_t size;
	uint32_t kind; /* one PMC_CATALOG_* bit */
	const char *name;
	const char *description; /* failing that, the encoding; or "" */
};

/* Calls back for each event until a call returns nonzero, and returns that. */
typedef int pmc_catalog_fn(void *arg, const struct pmc_catalog_entry *entry);
int pmc_catalog_list(uint32_t kinds, pmc_catalog_fn *each, void *arg);

struct pmc_catalog_cpu {
	uint32_t size;
	uint32_t core_types;     /* 0 with no PMU; 2 or more on a hybrid CPU */
	uint32_t general, fixed; /* counters that can be had on every core */
	uint32_t watchdog;       /* further ones that the NMI watchdog holds */
	uint32_t imported;       /* nonzero if the table is an imported one */
	char cpuid[64];          /* as pmu-events spells it */
	char table[64];          /* "amdzen3"; empty if there is none */
	char imports[1024];      /* the user's directory of imported tables */
};

int pmc_catalog_cpu(struct pmc_catalog_cpu *cpu);

#ifdef __cplusplus
}
#endif
#endif
