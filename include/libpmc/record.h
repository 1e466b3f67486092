/*
 * One thing that happened while a program was measured. Samplers deliver
 * records, logs store them and readers give them back, always in time order.
 * Whatever a record points to is valid only during the call that delivers it.
 */
#ifndef LIBPMC_RECORD_H
#define LIBPMC_RECORD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later releases add types: skip those you do not know. */
enum pmc_record_type {
	PMC_RECORD_START = 1,
	PMC_RECORD_EVENT = 2, /* declares `event', before its first use */
	PMC_RECORD_SAMPLE = 3,
	PMC_RECORD_MAP = 4,
	PMC_RECORD_UNMAP = 5, /* uses map.start and map.length */
	PMC_RECORD_FORK = 6,  /* a new thread, or process if pid == tid */
	PMC_RECORD_EXEC = 7,  /* drops the process's maps */
	PMC_RECORD_NAME = 8, /* names a thread, and its process if pid == tid */
	PMC_RECORD_EXIT = 9,
	PMC_RECORD_LOST = 10,
	PMC_RECORD_SWITCH = 11,
	PMC_RECORD_COUNT = 12,
	PMC_RECORD_SYMBOL = 13,
	PMC_RECORD_TIMES = 14,
	PMC_RECORD_NOTICE = 15, /* text that every report should repeat */
	PMC_RECORD_USER = 16,
	PMC_RECORD_ATTACH = 17, /* uses task.path */
	PMC_RECORD_DETACH = 18,
	PMC_RECORD_TRACER = 19, /* how to decode `event's AUX data */
	PMC_RECORD_AUX = 20,
	PMC_RECORD_END = 21,    /* the recording ended in good order */
	PMC_RECORD_WAKEUP = 22, /* uses sample, with the waker's stack */
	PMC_RECORD_REGION = 23,
	PMC_RECORD_ARGUMENTS = 24, /* uses aux: strings, each with a NUL */
	PMC_RECORD_LINE = 25, /* uses symbol: a source line of generated code */
	PMC_RECORD_DATA_MAP = 26 /* uses map: memory that is not executable */
};

enum pmc_origin {
	PMC_ORIGIN_LIBPMC = 0,
	PMC_ORIGIN_FREEBSD = 1,
	PMC_ORIGIN_PERF = 2
};

struct pmc_record_start {
	uint32_t origin;  /* enum pmc_origin */
	uint32_t machine; /* ELF e_machine, or 0 */
	uint32_t cputype; /* enum pmc_cputype */
	uint32_t ncpu;
	uint64_t wall_ns; /* since 1970, at this record's time; or 0 */
	const char *cpuid, *host, *command; /* each may be NULL */
};

/* Its samples' weights are time spent waiting. */
#define PMC_DECLARED_OFF_CPU 0x1u
/* It is counted, not sampled. */
#define PMC_DECLARED_COUNTING 0x2u
/* It follows a CPU, not a process. */
#define PMC_DECLARED_SYSTEM 0x4u
/* Its samples are calls and instructions decoded from a trace. */
#define PMC_DECLARED_TRACE 0x8u
/* The numbers in its samples' raw data are big-endian. */
#define PMC_DECLARED_RAW_BIG_ENDIAN 0x100u

struct pmc_record_event {
	const char *name, *unit;    /* as in pmc_event_info */
	uint64_t period, frequency; /* as configured; 0 if unknown */
	uint32_t flags;             /* PMC_DECLARED_* */
	uint32_t pmc_flags;         /* PMC_F_* */
	uint32_t scope;             /* enum pmc_scope */
	uint32_t precise;
	/* A tracepoint's `format' file, which lays out raw data; or NULL. */
	const char *format;
};

#define PMC_SAMPLE_USER 0x1u      /* taken in user mode */
#define PMC_SAMPLE_TRUNCATED 0x2u /* the chain stops short of its root */
#define PMC_SAMPLE_ABI32 0x4u     /* the registers are a 32-bit task's */
/* With TRUNCATED: the stack was deeper than the kernel's copy of it. */
#define PMC_SAMPLE_OVERFLOW 0x8u
/* The chain is known to reach the thread's entry. */
#define PMC_SAMPLE_WHOLE 0x10u
/* With TRUNCATED: the kernel stopped at kernel.perf_event_max_stack frames. */
#define PMC_SAMPLE_MAX_STACK 0x20u
/* On WAKEUP: an interrupt did it, not the thread that it interrupted. */
#define PMC_SAMPLE_INTERRUPT 0x200u
/* Only some kinds of branch were recorded, so others lie between them. */
#define PMC_SAMPLE_SOME_BRANCHES 0x400u
#define PMC_SAMPLE_KERNEL_UNKNOWN UINT32_MAX

/* With neither, the hardware does not say. */
#define PMC_BRANCH_MISPREDICTED 0x1u
#define PMC_BRANCH_PREDICTED 0x2u

/* A branch that was taken. An address that may not be seen is 0. */
struct pmc_branch {
	uint64_t from, to;
	uint32_t flags;  /* PMC_BRANCH_* */
	uint32_t cycles; /* since the branch before it; 0 if unknown */
};

struct pmc_record_sample {
	uint64_t weight; /* events, or nanoseconds, that it stands for */
	uint32_t flags;
	uint32_t depth;        /* at least 1, unless off-CPU with no stack */
	const uint64_t *chain; /* the address, then return addresses */
	uint32_t kernel_depth; /* leading kernel frames, or KERNEL_UNKNOWN */
	uint32_t nvalues;
	const uint64_t *values; /* with GROUP_VALUES, leader first */
	/* With STACK_COPY; never logged. One value for each bit of the mask. */
	uint64_t regs_mask; /* numbered as in <asm/perf_regs.h> */
	const uint64_t *regs;
	const uint8_t *stack; /* from the stack pointer up */
	uint32_t stack_size;
	uint32_t stack_limit; /* the most that would have been copied */
	/* With RAW: a tracepoint's fields, at any alignment. */
	const uint8_t *raw;
	uint32_t raw_size;
	int32_t woken; /* on WAKEUP: the thread that can now run */
	/* Of the access to data that was sampled. Each is 0 if unknown. */
	uint64_t address;
	uint64_t data_source; /* a union perf_mem_data_src */
	uint32_t latency;     /* in cycles */
	uint32_t nbranches;
	const struct pmc_branch *branches; /* the latest first */
};

#define PMC_BUILD_ID_MAX 32
/* `bias' is known: an ELF address is the run-time address less it. */
#define PMC_MAP_BIAS 0x1u
/* FreeBSD's: no length or offset, and `start' is that of the ELF text. */
#define PMC_MAP_TEXT_START 0x2u

/* Executable memory. The kernel and its modules have pid -1. */
struct pmc_record_map {
	uint64_t start, length, offset, bias;
	uint64_t device, inode; /* 0 if unknown */
	const char *path;
	uint32_t flags;
	uint32_t object; /* what SYMBOL records call this file, or 0 */
	uint32_t build_id_size;
	uint8_t build_id[PMC_BUILD_ID_MAX];
};

/* On EXIT: the whole process has gone, not only thread `tid'. */
#define PMC_TASK_PROCESS 0x1u
/* On NAME: the thread is not recorded, but has woken one that is. */
#define PMC_TASK_OUTSIDE 0x2u

/* FORK, EXEC, NAME, EXIT, ATTACH and DETACH. Strings may be NULL. */
struct pmc_record_task {
	int32_t parent_pid, parent_tid;
	const char *name, *path;
	uint64_t interpreter_base, program_bias; /* as in FreeBSD's PROCEXEC */
	uint32_t flags;
};

enum pmc_loss {
	PMC_LOSS_RECORDS = 0,   /* as a rule, a ring was full */
	PMC_LOSS_THROTTLED = 1, /* times that the kernel paused sampling */
	PMC_LOSS_TRACE = 2      /* gaps in a trace */
};

struct pmc_record_lost {
	uint32_t kind; /* enum pmc_loss */
	uint64_t count;
};

#define PMC_SWITCH_OUT 0x1u
#define PMC_SWITCH_PREEMPTED 0x2u
/* With OUT: its state as reporting began; with PREEMPTED, it may be running. */
#define PMC_SWITCH_EARLIER 0x4u

struct pmc_record_switch {
	uint32_t flags;
	uint64_t futex; /* with OUT: the address that it waits on, or 0 */
};

struct pmc_record_count {
	uint64_t value;
	uint32_t at_exit; /* a process's total; otherwise one time slice */
};

/*
 * A function of the file that MAP records call `object', by ELF address; or,
 * with object 0, generated code of process `pid', by run-time address.
 */
struct pmc_record_symbol {
	uint32_t object;
	uint64_t start, length;
	const char *name; /* as the linker knows it */
	/* On LINE, whose range is a part of that generated function. */
	const char *file;
	uint32_t line;
};

#define PMC_TIME_UNKNOWN UINT64_MAX

/* What the kernel's own accounting shows a measurement to have missed. */
enum pmc_gap {
	PMC_GAP_CHILDREN = 0,  /* ns of descendants that were not followed */
	PMC_GAP_ESCAPED = 1,   /* ns of targets that had no events on them */
	PMC_GAP_UNSAMPLED = 2, /* ns in a clock's scope, yet in no sample */
	PMC_GAP_CPUS = 3,      /* ns on CPUs that had no events on them */
	PMC_GAP_EVENTS = 4,    /* of the first sampled event, in no sample */
	PMC_GAP_OUTLIVING = 5  /* processes that the command left running */
};

/* Totals since START. A later record replaces an earlier one. */
struct pmc_record_times {
	uint64_t wall_ns, cpu_ns;
	uint64_t unsampled_ns; /* CPU time outside the samples' scope */
	uint64_t gaps[8];      /* by enum pmc_gap; 0 if none was found */
};

/* TRACER and NOTICE. */
struct pmc_record_text {
	const char *text; /* for TRACER, lines of key=value */
};

#define PMC_REGION_RECORD_END 0x1u

/* The record's thread began, or ended, a region of <libpmc/region.h>. */
struct pmc_record_region {
	const char *name; /* at an end, NULL for the innermost */
	uint32_t flags;
};

struct pmc_record_user {
	uint32_t value;
};

#define PMC_AUX_TRUNCATED 0x1u /* data after this was lost */
#define PMC_AUX_SNAPSHOT 0x2u  /* older data was overwritten */
#define PMC_AUX_PARTIAL 0x4u   /* the data has holes */
#define PMC_AUX_COLLISION 0x8u

struct pmc_record_aux {
	uint64_t offset; /* in this CPU's or thread's stream */
	const uint8_t *data;
	uint64_t size;
	uint32_t flags;
};

#define PMC_RECORD_NO_EVENT UINT32_MAX

struct pmc_record {
	uint32_t size;    /* sizeof(struct pmc_record) */
	uint32_t type;    /* enum pmc_record_type */
	uint64_t time_ns; /* on one monotonic clock */
	int32_t pid, tid; /* -1 if none */
	int32_t cpu;      /* -1 if unknown */
	uint32_t event;   /* an opaque key, or PMC_RECORD_NO_EVENT */
	union {
		struct pmc_record_start start;
		struct pmc_record_event event;
		struct pmc_record_sample sample;
		struct pmc_record_map map;
		struct pmc_record_task task;
		struct pmc_record_lost lost;
		struct pmc_record_switch switched;
		struct pmc_record_count count;
		struct pmc_record_symbol symbol;
		struct pmc_record_times times;
		struct pmc_record_text text;
		struct pmc_record_user user;
		struct pmc_record_aux aux;
		struct pmc_record_region region;
		uint64_t reserved[16];
	} u;
};

/* Takes one record. Returns 0 to go on, or -1 with errno to stop. */
typedef int pmc_record_fn(void *arg, const struct pmc_record *record);

#ifdef __cplusplus
}
#endif
#endif
