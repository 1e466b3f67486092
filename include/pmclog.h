/* FreeBSD's parser for counter logs: see pmclog(3). */
#ifndef LIBPMC_PMCLOG_H
#define LIBPMC_PMCLOG_H

#include <stddef.h>
#include <stdint.h>
#include <sys/pmclog.h>
#include <sys/types.h>
#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PMCLOG_FD_NONE (-1)
/* Linux's PATH_MAX, which strict C does not declare. */
#define PMCLOG_PATH_MAX 4096

typedef uintptr_t uintfptr_t;

enum pmclog_state {
	PMCLOG_OK = 0,
	PMCLOG_EOF = 1,
	PMCLOG_REQUIRE_DATA = 2,
	PMCLOG_ERROR = 3
};

struct pmclog_ev_callchain {
	uint32_t pl_pid;
	uint32_t pl_tid;
	uint32_t pl_pmcid;
	uint32_t pl_cpuflags;
	uint32_t pl_cpuflags2;
	uint32_t pl_npc;
	uintfptr_t pl_pc[PMC_CALLCHAIN_DEPTH_MAX];
};

struct pmclog_ev_dropnotify {
	char pl_unused;
};

struct pmclog_ev_closelog {
	char pl_unused;
};

struct pmclog_ev_initialize {
	uint32_t pl_version;
	uint32_t pl_arch;
	uint64_t pl_tsc_freq;
	struct timespec pl_ts;
	char pl_cpuid[PMCLOG_PATH_MAX];
};

struct pmclog_ev_map_in {
	pid_t pl_pid;
	uintfptr_t pl_start;
	char pl_pathname[PMCLOG_PATH_MAX];
};

struct pmclog_ev_map_out {
	pid_t pl_pid;
	uintfptr_t pl_start;
	uintfptr_t pl_end;
};

struct pmclog_ev_pcsample {
	uintfptr_t pl_pc;
	pid_t pl_pid;
	pmc_id_t pl_pmcid;
	uint32_t pl_usermode;
};

struct pmclog_ev_pmcallocate {
	const char *pl_evname; /* valid until pmclog_close() */
	uint64_t pl_rate;
	uint32_t pl_event;
	uint32_t pl_flags;
	pmc_id_t pl_pmcid;
};

struct pmclog_ev_pmcallocatedyn {
	char pl_evname[PMC_NAME_MAX];
	uint32_t pl_event;
	uint32_t pl_flags;
	pmc_id_t pl_pmcid;
};

struct pmclog_ev_pmcattach {
	pmc_id_t pl_pmcid;
	pid_t pl_pid;
	char pl_pathname[PMCLOG_PATH_MAX];
};

/* PMCDETACH and PMCGROUPINHERITMISS. */
struct pmclog_ev_pmcdetach {
	pmc_id_t pl_pmcid;
	pid_t pl_pid;
};

struct pmclog_ev_proccsw {
	pid_t pl_pid;
	pid_t pl_tid;
	pmc_id_t pl_pmcid;
	pmc_value_t pl_value;
};

struct pmclog_ev_proccreate {
	pid_t pl_pid;
	uint32_t pl_flags;
	char pl_pcomm[20];
};

struct pmclog_ev_procexec {
	pid_t pl_pid;
	pmc_id_t pl_pmcid;
	__extension__ union {
		uintptr_t pl_baseaddr;
		uintfptr_t pl_entryaddr; /* in logs before version 10 */
	};
	uintptr_t pl_dynaddr;
	char pl_pathname[PMCLOG_PATH_MAX];
};

struct pmclog_ev_procexit {
	uint32_t pl_pid;
	pmc_id_t pl_pmcid;
	pmc_value_t pl_value;
};

struct pmclog_ev_procfork {
	pid_t pl_oldpid;
	pid_t pl_newpid;
};

struct pmclog_ev_sysexit {
	pid_t pl_pid;
};

struct pmclog_ev_threadcreate {
	pid_t pl_tid;
	pid_t pl_pid;
	uint32_t pl_flags;
	char pl_tdname[20];
};

struct pmclog_ev_threadexit {
	pid_t pl_tid;
};

struct pmclog_ev_userdata {
	uint32_t pl_userdata;
};

struct pmclog_ev {
	enum pmclog_state pl_state;
	off_t pl_offset; /* of the next record */
	size_t pl_count; /* of this record, from 1 */
	__extension__ union {
		struct timespec pl_ts; /* logs before version 9 */
		uint64_t pl_tsc;       /* later logs */
	};
	enum pmclog_type pl_type;
	void *pl_data; /* the raw record, valid until the next call */
	int pl_len;
	union {
		struct pmclog_ev_callchain pl_cc;
		struct pmclog_ev_closelog pl_cl;
		struct pmclog_ev_dropnotify pl_dn;
		struct pmclog_ev_initialize pl_i;
		struct pmclog_ev_map_in pl_mi;
		struct pmclog_ev_map_out pl_mo;
		struct pmclog_ev_pcsample pl_s;
		struct pmclog_ev_pmcallocate pl_a;
		struct pmclog_ev_pmcallocatedyn pl_ad;
		struct pmclog_ev_pmcattach pl_t;
		struct pmclog_ev_pmcdetach pl_d;
		struct pmclog_ev_proccsw pl_c;
		struct pmclog_ev_proccreate pl_pc;
		struct pmclog_ev_procexec pl_x;
		struct pmclog_ev_procexit pl_e;
		struct pmclog_ev_procfork pl_f;
		struct pmclog_ev_sysexit pl_se;
		struct pmclog_ev_threadcreate pl_tc;
		struct pmclog_ev_threadexit pl_te;
		struct pmclog_ev_userdata pl_u;
	} pl_u;
};

/* With PMCLOG_FD_NONE, input comes from pmclog_feed(). NULL: out of memory. */
void *pmclog_open(int fd);
/* The data must stay in place until a read asks for more. */
int pmclog_feed(void *cookie, char *data, int len);
/* Returns 0, or -1 with the reason in ev->pl_state. */
int pmclog_read(void *cookie, struct pmclog_ev *ev);
/* Leaves the descriptor open. */
void pmclog_close(void *cookie);

#ifdef __cplusplus
}
#endif
#endif
