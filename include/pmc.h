/*
 * FreeBSD's interface to performance counters: see pmc(3). Calls that return
 * int give 0, or -1 with errno and pmc_last_error() set.
 */
#ifndef LIBPMC_PMC_H
#define LIBPMC_PMC_H

#include <sys/pmc.h>
#include <sys/types.h>

#ifdef __cplusplus
/* C++ warns of the flexible array, and of calls that share a struct's name. */
#pragma GCC system_header
extern "C" {
#endif

struct pmc_cpuinfo {
	enum pmc_cputype pm_cputype;
	uint32_t pm_ncpu;
	uint32_t pm_npmc;
	uint32_t pm_nclass;
	struct pmc_classinfo pm_classes[PMC_CLASS_MAX];
};

struct pmc_pmcinfo {
	int32_t pm_cpu;
	struct pmc_info pm_pmcs[];
};

int pmc_init(void);

/* Older programs leave `count' out, which then is 0. */
#ifdef __cplusplus
int pmc_allocate(const char *ctrspec, enum pmc_mode mode, uint32_t flags,
    int cpu, pmc_id_t *pmcid, uint64_t count = 0);
#else
int pmc_allocate(const char *ctrspec, enum pmc_mode mode, uint32_t flags,
    int cpu, pmc_id_t *pmcid, uint64_t count);
#define PMC_FIRST_SIX_(a, b, c, d, e, f, ...) a, b, c, d, e, f
#define pmc_allocate(...) pmc_allocate(PMC_FIRST_SIX_(__VA_ARGS__, 0, 0))
#endif
int pmc_release(pmc_id_t pmc);
int pmc_attach(pmc_id_t pmc, pid_t pid);
int pmc_detach(pmc_id_t pmc, pid_t pid);
int pmc_start(pmc_id_t pmc);
int pmc_stop(pmc_id_t pmc);
int pmc_read(pmc_id_t pmc, pmc_value_t *value);
int pmc_write(pmc_id_t pmc, pmc_value_t value);
int pmc_rw(pmc_id_t pmc, pmc_value_t newvalue, pmc_value_t *oldvalue);
int pmc_set(pmc_id_t pmc, pmc_value_t value);
int pmc_capabilities(pmc_id_t pmc, uint32_t *caps);
int pmc_width(pmc_id_t pmc, uint32_t *width);
int pmc_get_msr(pmc_id_t pmc, uint32_t *msr);

int pmc_allocate_group(const char *ctrspec, enum pmc_mode mode, uint32_t flags,
    int cpu, pmc_id_t *pmcid, uint64_t count);
int pmc_group_create(uint32_t *groupid);
int pmc_group_add(uint32_t groupid, pmc_id_t pmcid, int leader);
int pmc_group_commit(uint32_t groupid);
int pmc_group_read(pmc_id_t leader, uint32_t *nmembers,
    struct pmc_group_member *members, struct pmc_group_times *times);
int pmc_read_pair(
    pmc_id_t pmc, pmc_value_t *value, uint64_t *enabled, uint64_t *running);

int pmc_configure_logfile(int fd);
int pmc_flush_logfile(void);
int pmc_close_logfile(void);
int pmc_writelog(uint32_t udata);

int pmc_disable(int cpu, int pmc);
int pmc_enable(int cpu, int pmc);
int pmc_get_driver_stats(struct pmc_driverstats *gms);
int pmc_ncpu(void);
int pmc_npmc(int cpu);
int pmc_cpuinfo(const struct pmc_cpuinfo **cpu_info);
/* The caller frees *pmc_info. */
int pmc_pmcinfo(int cpu, struct pmc_pmcinfo **pmc_info);

/* The caller frees the array, but not the names. */
int pmc_event_names_of_class(
    enum pmc_class cl, const char ***eventnames, int *nevents);
const char *pmc_name_of_capability(enum pmc_caps cap);
const char *pmc_name_of_class(enum pmc_class pmc_class);
const char *pmc_name_of_cputype(enum pmc_cputype cputype);
const char *pmc_name_of_disposition(enum pmc_disp disp);
const char *pmc_name_of_event(enum pmc_event event);
const char *pmc_name_of_mode(enum pmc_mode mode);
const char *pmc_name_of_state(enum pmc_state state);

/* The vendor's table of events. The print calls write to stdout. */
int pmc_pmu_enabled(void);
void pmc_pmu_print_counters(const char *filter);
void pmc_pmu_print_counter_desc(const char *filter);
void pmc_pmu_print_counter_desc_long(const char *filter);
void pmc_pmu_print_counter_full(const char *filter);
uint64_t pmc_pmu_sample_rate_get(const char *event);
/* Returns 0 or a positive errno. */
int pmc_pmu_pmcallocate(const char *event, struct pmc_op_pmcallocate *request);
const char *pmc_pmu_event_get_by_idx(const char *cpuid, int idx);
int pmc_pmu_idx_get_by_event(const char *cpuid, const char *event);

#ifdef __cplusplus
}
#endif
#endif
