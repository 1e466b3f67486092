/* Types and constants of pmc(3). Names and values are FreeBSD's, ABI 10.3. */
#ifndef LIBPMC_SYS_PMC_H
#define LIBPMC_SYS_PMC_H

#include <errno.h>
#include <stdint.h>
#include <sys/types.h>

/* Linux lacks these two; they borrow numbers that pmc(3) has no other use for.
 */
#ifndef EDOOFUS
#define EDOOFUS EBADFD
#endif
#ifndef EPROGMISMATCH
#define EPROGMISMATCH ELIBBAD
#endif

#define PMC_VERSION_MAJOR 0x0A
#define PMC_VERSION_MINOR 0x03
#define PMC_VERSION_PATCH 0x0000
#define PMC_VERSION \
	(PMC_VERSION_MAJOR << 24 | PMC_VERSION_MINOR << 16 | PMC_VERSION_PATCH)

#define PMC_NAME_MAX 64
#define PMC_CLASS_MAX 8
#define PMC_CPUID_LEN 64
#define PMC_SCALE_MAX 10
#define PMC_CALLCHAIN_DEPTH_MAX 512
#define PMC_CALLCHAIN_DEPTH 128
#define PMC_ROW_UNASSIGNED 0xFF
#define PMC_CPU_ANY (~0)

typedef uint32_t pmc_id_t;
typedef uint64_t pmc_value_t;

#define PMC_ID_INVALID (~(pmc_id_t)0)
#define PMC_ID_TO_ROWINDEX(ID) ((ID)&0xFF)
#define PMC_ID_TO_CLASS(ID) (((ID)&0xFF00) >> 8)
#define PMC_ID_TO_MODE(ID) (((ID)&0xF0000) >> 16)
#define PMC_ID_TO_CPU(ID) (((ID)&0xFFF00000) >> 20)
#define PMC_ID_MAKE_ID(CPU, MODE, CLASS, ROWINDEX)        \
	((((CPU)&0xFFFu) << 20) | (((MODE)&0xFu) << 16) | \
	    (((CLASS)&0xFFu) << 8) | ((ROWINDEX)&0xFFu))

/* System or process ("T") scope; sampling or counting. */
enum pmc_mode {
	PMC_MODE_SS = 0,
	PMC_MODE_SC = 1,
	PMC_MODE_TS = 2,
	PMC_MODE_TC = 3
};
#define PMC_MODE_FIRST PMC_MODE_SS
#define PMC_MODE_LAST PMC_MODE_TC

#define PMC_IS_COUNTING_MODE(M) ((M) == PMC_MODE_SC || (M) == PMC_MODE_TC)
#define PMC_IS_SAMPLING_MODE(M) ((M) == PMC_MODE_SS || (M) == PMC_MODE_TS)
#define PMC_IS_SYSTEM_MODE(M) ((M) == PMC_MODE_SS || (M) == PMC_MODE_SC)
#define PMC_IS_VIRTUAL_MODE(M) ((M) == PMC_MODE_TS || (M) == PMC_MODE_TC)

enum pmc_state {
	PMC_STATE_DISABLED = 0,
	PMC_STATE_FREE = 1,
	PMC_STATE_ALLOCATED = 2,
	PMC_STATE_STOPPED = 3,
	PMC_STATE_RUNNING = 4,
	PMC_STATE_DELETED = 5,
	PMC_STATE_MAX = 6
};
#define PMC_STATE_FIRST PMC_STATE_DISABLED
#define PMC_STATE_LAST PMC_STATE_DELETED

enum pmc_disp {
	PMC_DISP_STANDALONE = 0,
	PMC_DISP_FREE = 1,
	PMC_DISP_THREAD = 2,
	PMC_DISP_UNKNOWN = 3
};
#define PMC_DISP_FIRST PMC_DISP_STANDALONE
#define PMC_DISP_LAST PMC_DISP_THREAD

enum pmc_caps {
	PMC_CAP_INTERRUPT = 0x1,
	PMC_CAP_USER = 0x2,
	PMC_CAP_SYSTEM = 0x4,
	PMC_CAP_EDGE = 0x8,
	PMC_CAP_THRESHOLD = 0x10,
	PMC_CAP_READ = 0x20,
	PMC_CAP_WRITE = 0x40,
	PMC_CAP_INVERT = 0x80,
	PMC_CAP_QUALIFIER = 0x100,
	PMC_CAP_PRECISE = 0x200,
	PMC_CAP_TAGGING = 0x400,
	PMC_CAP_CASCADE = 0x800,
	PMC_CAP_SYSWIDE = 0x1000,
	PMC_CAP_DOMWIDE = 0x2000
};
#define PMC_CAP_FIRST PMC_CAP_INTERRUPT
#define PMC_CAP_LAST PMC_CAP_DOMWIDE

enum pmc_class {
	PMC_CLASS_TSC = 0x0,
	PMC_CLASS_K8 = 0x2,
	PMC_CLASS_IBS = 0x3,
	PMC_CLASS_IAF = 0x6,
	PMC_CLASS_IAP = 0x7,
	PMC_CLASS_UCF = 0x8,
	PMC_CLASS_UCP = 0x9,
	PMC_CLASS_PPC7450 = 0xd,
	PMC_CLASS_PPC970 = 0xe,
	PMC_CLASS_SOFT = 0xf,
	PMC_CLASS_ARMV7 = 0x10,
	PMC_CLASS_ARMV8 = 0x11,
	PMC_CLASS_E500 = 0x13,
	PMC_CLASS_POWER8 = 0x15,
	PMC_CLASS_DMC620_PMU_CD2 = 0x16,
	PMC_CLASS_DMC620_PMU_C = 0x17,
	PMC_CLASS_CMN600_PMU = 0x18,
	PMC_CLASS_RAPL = 0x19
};
#define PMC_CLASS_FIRST PMC_CLASS_TSC
#define PMC_CLASS_LAST PMC_CLASS_RAPL

enum pmc_cputype {
	PMC_CPU_AMD_K8 = 0x1,
	PMC_CPU_INTEL_CORE = 0x87,
	PMC_CPU_INTEL_CORE2 = 0x88,
	PMC_CPU_INTEL_CORE2EXTREME = 0x89,
	PMC_CPU_INTEL_ATOM = 0x8a,
	PMC_CPU_INTEL_COREI7 = 0x8b,
	PMC_CPU_INTEL_WESTMERE = 0x8c,
	PMC_CPU_INTEL_SANDYBRIDGE = 0x8d,
	PMC_CPU_INTEL_IVYBRIDGE = 0x8e,
	PMC_CPU_INTEL_SANDYBRIDGE_XEON = 0x8f,
	PMC_CPU_INTEL_IVYBRIDGE_XEON = 0x90,
	PMC_CPU_INTEL_HASWELL = 0x91,
	PMC_CPU_INTEL_ATOM_SILVERMONT = 0x92,
	PMC_CPU_INTEL_NEHALEM_EX = 0x93,
	PMC_CPU_INTEL_WESTMERE_EX = 0x94,
	PMC_CPU_INTEL_HASWELL_XEON = 0x95,
	PMC_CPU_INTEL_BROADWELL = 0x96,
	PMC_CPU_INTEL_BROADWELL_XEON = 0x97,
	PMC_CPU_INTEL_SKYLAKE = 0x98,
	PMC_CPU_INTEL_SKYLAKE_XEON = 0x99,
	PMC_CPU_INTEL_ATOM_GOLDMONT = 0x9a,
	PMC_CPU_INTEL_ICELAKE = 0x9b,
	PMC_CPU_INTEL_ICELAKE_XEON = 0x9c,
	PMC_CPU_INTEL_ALDERLAKE = 0x9d,
	PMC_CPU_INTEL_ATOM_GOLDMONT_P = 0x9e,
	PMC_CPU_INTEL_ATOM_TREMONT = 0x9f,
	PMC_CPU_INTEL_EMERALD_RAPIDS = 0xa0,
	PMC_CPU_INTEL_ALDERLAKEN = 0xa1,
	PMC_CPU_INTEL_GRANITE_RAPIDS = 0xa2,
	PMC_CPU_INTEL_METEOR_LAKE = 0xa3,
	PMC_CPU_INTEL_SAPPHIRE_RAPIDS = 0xa4,
	PMC_CPU_PPC_7450 = 0x300,
	PMC_CPU_PPC_E500 = 0x340,
	PMC_CPU_PPC_970 = 0x380,
	PMC_CPU_PPC_POWER8 = 0x390,
	PMC_CPU_GENERIC = 0x400,
	PMC_CPU_ARMV7_CORTEX_A5 = 0x500,
	PMC_CPU_ARMV7_CORTEX_A7 = 0x501,
	PMC_CPU_ARMV7_CORTEX_A8 = 0x502,
	PMC_CPU_ARMV7_CORTEX_A9 = 0x503,
	PMC_CPU_ARMV7_CORTEX_A15 = 0x504,
	PMC_CPU_ARMV7_CORTEX_A17 = 0x505,
	PMC_CPU_ARMV8_CORTEX_A53 = 0x600,
	PMC_CPU_ARMV8_CORTEX_A57 = 0x601,
	PMC_CPU_ARMV8_CORTEX_A76 = 0x602
};
#define PMC_CPU_FIRST PMC_CPU_AMD_K8
#define PMC_CPU_LAST PMC_CPU_ARMV8_CORTEX_A76

/* Only the start of each class's block of numbers has a name. */
enum pmc_event {
	PMC_EV_TSC_TSC = 0x1000,
	PMC_EV_IBS__BLOCK_START = 0x2000,
	PMC_EV_K8__BLOCK_START = 0x2080,
	PMC_EV_IAF__BLOCK_START = 0x10000,
	PMC_EV_ARMV8__BLOCK_START = 0x14100,
	PMC_EV_RAPL__BLOCK_START = 0x14700,
	PMC_EV__LIMIT = 0x7fffffff /* makes every number a valid value in C++ */
};
#define PMC_EV_TSC_FIRST PMC_EV_TSC_TSC
#define PMC_EV_TSC_LAST PMC_EV_TSC_TSC
#define PMC_EV_SOFT_FIRST 0x20000
#define PMC_EV_SOFT_LAST 0x20FFF

/* Flags for pmc_allocate(). <libpmc/handle.h> adds more. */
#define PMC_F_DESCENDANTS 0x00000002
#define PMC_F_LOG_PROCCSW 0x00000004
#define PMC_F_LOG_PROCEXIT 0x00000008
#define PMC_F_GROUP_DEFER 0x00000040
#define PMC_F_CALLCHAIN 0x00000080
#define PMC_F_USERCALLCHAIN 0x00000100
#define PMC_F_EV_PMU 0x00000200
#define PMC_F_GROUP_MUX 0x00000400
/* These appear in logs and in pmc_info, but pmc_allocate() refuses them. */
#define PMC_F_NEWVALUE 0x00000010
#define PMC_F_OLDVALUE 0x00000020
#define PMC_F_SCALED 0x00000800
#define PMC_F_ATTACHED_TO_OWNER 0x00010000
#define PMC_F_NEEDS_LOGFILE 0x00020000
#define PMC_F_ATTACH_DONE 0x00040000

/* The low bits of a logged callchain's cpuflags. */
#define PMC_CC_F_USERSPACE 0x01
#define PMC_CC_F_MULTIPART 0x02

struct pmc_classinfo {
	enum pmc_class pm_class;
	uint32_t pm_caps;
	uint32_t pm_width;
	uint32_t pm_num; /* rows on each CPU */
};

struct pmc_info {
	char pm_name[PMC_NAME_MAX];
	enum pmc_class pm_class;
	int pm_enabled;
	enum pmc_disp pm_rowdisp;
	pid_t pm_ownerpid; /* -1 if the row is free */
	enum pmc_mode pm_mode;
	enum pmc_event pm_event;
	uint32_t pm_flags;
	pmc_value_t pm_reloadcount;
};

struct pmc_driverstats {
	unsigned int pm_intr_ignored;
	unsigned int pm_intr_processed;
	unsigned int pm_intr_bufferfull;
	unsigned int pm_syscalls;
	unsigned int pm_syscall_errors;
	unsigned int pm_buffer_requests;
	unsigned int pm_buffer_requests_failed;
	unsigned int pm_log_sweeps;
};

#define PMC_GROUP_MAX_MEMBERS 32
#define PMC_GROUP_F_LEADER 0x1
/* In pm_mflags: the value is a number of samples. */
#define PMC_GROUP_MEMBER_F_SAMPLES 0x1
/* In pgt_flags: the clock of pgt_enabled and pgt_running. */
#define PMC_GROUP_F_TIME_THREAD_NS 0x1
#define PMC_GROUP_F_TIME_WALL_NS 0x2

struct pmc_group_member {
	pmc_id_t pm_pmcid;
	uint32_t pm_mflags;
	pmc_value_t pm_value;
};

struct pmc_group_times {
	uint64_t pgt_enabled;
	uint64_t pgt_running;
	uint64_t pgt_enabled_wall;
	uint64_t pgt_wall;
	uint32_t pgt_flags;
};

/* An event as perf_event_open(2) takes it. */
struct pmc_md_perf_op_pmcallocate {
	uint32_t pm_type;
	uint64_t pm_config, pm_config1, pm_config2;
};

union pmc_md_op_pmcallocate {
	struct pmc_md_perf_op_pmcallocate pm_perf;
	uint64_t pm_pad[8];
};

/* Filled in by pmc_pmu_pmcallocate(). */
struct pmc_op_pmcallocate {
	uint32_t pm_caps;
	uint32_t pm_cpu;
	enum pmc_class pm_class;
	enum pmc_event pm_ev;
	uint32_t pm_flags;
	enum pmc_mode pm_mode;
	pmc_id_t pm_pmcid;
	pmc_value_t pm_count;
	union pmc_md_op_pmcallocate pm_md;
};

#endif
