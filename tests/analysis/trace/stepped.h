/*
 * True Intel PT for this very program, on any x86-64 machine: a child is
 * stepped through traced_main() with ptrace(2), and libipt's encoder writes the
 * packets that a CPU would have written for those steps.
 */
#ifndef TEST_TRACE_STEPPED_H
#define TEST_TRACE_STEPPED_H

#include <intel-pt.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "support/check.h"

#ifdef __clang__
#define TRACED                                          \
	__attribute__((noinline, optnone, aligned(512), \
	    no_sanitize("address", "thread", "undefined")))
#else
#define TRACED                                              \
	__attribute__((noipa, optimize("O0"), aligned(512), \
	    no_sanitize("address", "thread", "undefined")))
#endif

enum { FUNCTION_BYTES = 512, ROUNDS = 40 };
/* Where traced_main() returns to, outside an address filter's range. */
enum { UNTRACED = 0x1000 };

static TRACED int
traced_leaf(int x)
{
	return x % 3 == 0 ? x / 3 : x + 1;
}

/* traced_tree(4) is 9 calls of itself, and 5 of the leaf. */
static TRACED int
traced_tree(int n)
{
	return n < 2 ? traced_leaf(n) : traced_tree(n - 1) + traced_tree(n - 2);
}

static TRACED int
traced_system(int x)
{
	long result = SYS_getppid;

	__asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11", "memory");
	return x;
}

static TRACED int
traced_main(void)
{
	int (*volatile indirect)(int) = traced_leaf;
	int sum = 0;

	for (int i = 0; i < ROUNDS; i++) {
		sum += traced_tree(4) + indirect(i);
		if (i % 4 == 0)
			sum += traced_system(i);
	}
	return sum;
}

struct steps {
	uint64_t *addresses;
	size_t count, capacity;
};

static inline uint64_t
step(pid_t child, uint64_t *stack_pointer)
{
	struct user_regs_struct regs;
	int status;

	assert_int_equal(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL), 0);
	assert_true(waitpid(child, &status, 0) == child && WIFSTOPPED(status));
	assert_int_equal(ptrace(PTRACE_GETREGS, child, NULL, &regs), 0);
	*stack_pointer = regs.rsp;
	return regs.rip;
}

/* Every instruction of one call of traced_main(), in order. */
static inline const struct steps *
true_steps(void)
{
	static struct steps steps;
	uint64_t address, entry, sp;
	pid_t child;
	int status;

	if (steps.count > 0)
		return &steps;
	if ((child = fork()) == 0) {
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 &&
		    syscall(SYS_kill, getpid(), SIGSTOP) == 0)
			traced_main();
		_exit(0);
	}
	if (waitpid(child, &status, 0) != child || !WIFSTOPPED(status))
		skip_because("ptrace is not allowed");
	while ((address = step(child, &entry)) != (uintptr_t)traced_main)
		continue;
	for (sp = entry; sp <= entry; address = step(child, &sp)) {
		assert_true(ARRAY_RESERVE(
		    steps.addresses, steps.capacity, steps.count + 1));
		steps.addresses[steps.count++] = address;
	}
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return &steps;
}

enum branch {
	NONE,
	SHORT_JCC,
	NEAR_JCC,
	CALL,
	INDIRECT_CALL,
	INDIRECT_JUMP,
	RETURN,
	SYSTEM_CALL
};

static inline enum branch
branch_at(uint64_t address)
{
	const uint8_t *op = (const uint8_t *)address;

	if (op[0] >> 4 == 7)
		return SHORT_JCC;
	if (op[0] == 0x0f)
		return op[1] >> 4 == 8 ? NEAR_JCC :
		    op[1] == 5         ? SYSTEM_CALL :
					 NONE;
	op += op[0] >> 4 == 4; /* REX */
	if (op[0] == 0xff && (op[1] >> 3 & 7) == 2)
		return INDIRECT_CALL;
	if (op[0] == 0xff && (op[1] >> 3 & 7) == 4)
		return INDIRECT_JUMP;
	return op[0] == 0xe8 ? CALL : op[0] == 0xc3 ? RETURN : NONE;
}

/* One CPU's tracer. */
struct tracer_model {
	uint8_t bytes[1 << 17];
	struct pt_encoder *encoder;
	struct pt_packet_tnt branches;
	uint64_t last_ip;
	unsigned
	    calls; /* since the last PSB, so their returns are compressed */
	unsigned since_sync, sync_every;
};

static inline uint64_t
model_size(const struct tracer_model *m)
{
	uint64_t offset;

	assert_int_equal(pt_enc_get_offset(m->encoder, &offset), 0);
	return offset;
}

static inline void
put_branches(struct tracer_model *m)
{
	const struct pt_packet packet = { ppt_tnt_8,
		.payload.tnt = m->branches };

	if (m->branches.bit_size > 0)
		assert_true(pt_enc_next(m->encoder, &packet) > 0);
	m->branches = (struct pt_packet_tnt) { 0 };
}

static inline void
put(struct tracer_model *m, struct pt_packet packet)
{
	put_branches(m);
	assert_true(pt_enc_next(m->encoder, &packet) > 0);
}

static inline void
put_branch(struct tracer_model *m, bool taken)
{
	m->branches.payload = m->branches.payload << 1 | taken;
	if (++m->branches.bit_size == 6)
		put_branches(m);
}

static inline void
put_ip(struct tracer_model *m, enum pt_packet_type type, uint64_t ip)
{
	struct pt_packet_ip payload = { pt_ipc_sext_48, ip };

	if (ip == 0)
		payload.ipc = pt_ipc_suppressed;
	else if (ip >> 16 == m->last_ip >> 16)
		payload =
		    (struct pt_packet_ip) { pt_ipc_update_16, ip & 0xffff };
	m->last_ip = ip != 0 ? ip : m->last_ip;
	put(m, (struct pt_packet) { type, .payload.ip = payload });
}

static inline void
put_time(struct tracer_model *m, uint64_t tsc)
{
	put(m, (struct pt_packet) { ppt_tsc, .payload.tsc.tsc = tsc });
}

static inline void
put_mode(struct tracer_model *m)
{
	put(m,
	    (struct pt_packet) { ppt_mode,
		.payload.mode = { pt_mol_exec, .bits.exec.csl = 1 } });
}

/* A PSB+, with tracing on at `ip', or off with 0. */
static inline void
put_sync(struct tracer_model *m, uint64_t ip, uint64_t tsc)
{
	put(m, (struct pt_packet) { ppt_psb });
	m->last_ip = m->calls = m->since_sync = 0;
	if (tsc != 0)
		put_time(m, tsc);
	put_mode(m);
	if (ip != 0)
		put_ip(m, ppt_fup, ip);
	put(m, (struct pt_packet) { ppt_psbend });
}

static inline struct tracer_model *
model_create(unsigned sync_every, uint64_t tsc)
{
	struct tracer_model *const m = calloc(1, sizeof(*m));
	struct pt_config config;

	pt_config_init(&config);
	config.begin = m->bytes;
	config.end = m->bytes + sizeof(m->bytes);
	m->encoder = pt_alloc_encoder(&config);
	m->sync_every = sync_every;
	put_sync(m, 0, tsc);
	return m;
}

static inline void
model_free(struct tracer_model *m)
{
	pt_free_encoder(m->encoder);
	free(m);
}

/* Traces the steps from `first' up to `end', with tracing already on. */
static inline void
put_steps(struct tracer_model *m, size_t first, size_t end, uint64_t tsc)
{
	const struct steps *const steps = true_steps();

	for (size_t i = first; i < end && i + 1 < steps->count; i++) {
		const uint64_t at = steps->addresses[i],
			       next = steps->addresses[i + 1];
		const enum branch branch = branch_at(at);

		m->calls += branch == CALL || branch == INDIRECT_CALL;
		if (branch == SHORT_JCC || branch == NEAR_JCC) {
			put_branch(
			    m, next != at + (branch == SHORT_JCC ? 2 : 6));
		} else if (branch == RETURN && m->calls > 0) {
			m->calls--;
			put_branch(m, true);
		} else if (branch == SYSTEM_CALL) {
			put_ip(m, ppt_tip_pgd, 0);
			put_ip(m, ppt_tip_pge, next);
		} else if (branch != NONE && branch != CALL) {
			put_ip(m, ppt_tip, next);
		}
		if (++m->since_sync == m->sync_every)
			put_sync(m, next, tsc);
	}
}

/* A thread's turn on the CPU, which ends at an interrupt or at its last step.
 */
static inline void
put_turn(struct tracer_model *m, size_t first, size_t end, uint64_t tsc)
{
	const struct steps *const steps = true_steps();

	if (tsc != 0)
		put_time(m, tsc);
	put_ip(m, ppt_tip_pge, steps->addresses[first]);
	put_steps(m, first, end, tsc);
	if (end < steps->count)
		put_ip(m, ppt_fup, steps->addresses[end]);
	put_ip(m, ppt_tip_pgd, end < steps->count ? 0 : UNTRACED);
	/* Whether a CPU remembers calls across a switch is its own affair. */
	put_sync(m, 0, tsc);
}

#endif
