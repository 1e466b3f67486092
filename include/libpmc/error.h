/* Why the last libpmc call failed, and what to do about it. */
#ifndef LIBPMC_ERROR_H
#define LIBPMC_ERROR_H

#ifdef __cplusplus
extern "C" {
#endif

enum pmc_cause {
	PMC_CAUSE_NONE = 0,
	PMC_CAUSE_USAGE = 1,         /* a bad argument, handle or call order */
	PMC_CAUSE_UNKNOWN_EVENT = 2, /* the name means nothing here */
	PMC_CAUSE_UNSUPPORTED = 3,   /* this kernel or CPU cannot do it */
	PMC_CAUSE_NO_PMU = 4,        /* it needs hardware counters */
	PMC_CAUSE_PRIVILEGE = 5,     /* paranoid level, or another's process */
	PMC_CAUSE_SANDBOX = 6,       /* seccomp or a security module */
	PMC_CAUSE_DESCRIPTORS = 7,
	PMC_CAUSE_LOCKED_MEMORY = 8,
	PMC_CAUSE_MEMORY = 9,
	PMC_CAUSE_NO_COUNTER = 10, /* every suitable counter is taken */
	PMC_CAUSE_TARGET = 11,     /* the process, CPU or cgroup is gone */
	PMC_CAUSE_IO = 12,
	PMC_CAUSE_FORMAT = 13 /* damaged or unknown input */
};

struct pmc_error {
	int code; /* the errno that the call set */
	enum pmc_cause cause;
	const char *message; /* never NULL */
	const char *remedy;  /* never NULL; empty where there is none */
};

/* The calling thread's last failure, valid until its next libpmc call. */
const struct pmc_error *pmc_last_error(void);

#ifdef __cplusplus
}
#endif
#endif
