/*
 * The page that describes an event to user space, and rdpmc. The instruction
 * faults in a process that has mapped no real counter, and a handler for
 * SIGSEGV then does its work.
 */
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "model.h"

enum { WIDTH = 48, RDPMC_FIXED = 1 << 30, RDPMC_METRICS = 1 << 29 };

static struct sigaction displaced;

/*
 * arch/x86/events/core.c x86_pmu_event_idx() and x86_assign_hw_event(). With
 * two types of core, the page always sends its reader to read(2).
 */
static uint32_t
index_of(const struct event *e)
{
	if (!settings()->rdpmc || e->counter < 0 || !e->enabled ||
	    !e->leader->enabled || e->pmu->home >= 0)
		return 0;
	if (e->counter >= FIRST_METRIC)
		return RDPMC_METRICS + 1;
	if (e->counter >= FIRST_FIXED)
		return RDPMC_FIXED + (uint32_t)(e->counter - FIRST_FIXED) + 1;
	return (uint32_t)e->counter + 1;
}

/*
 * kernel/events/core.c perf_event_update_userpage(). A counter runs upwards
 * from minus its period (arch/x86/events/core.c x86_perf_event_set_period()),
 * so a reader must extend its sign. The page's clock stands still between
 * updates.
 */
void
userpage_update(struct event *e)
{
	struct perf_event_mmap_page *page = e->page;
	struct tally now;

	if (page == NULL)
		return;
	now = counts_now(e);
	page->lock += 2;
	page->index = index_of(e);
	page->offset = (int64_t)now.value;
	if (page->index != 0 && !e->hw.slots && !e->hw.metric)
		page->offset += (INT64_C(1) << (WIDTH - 1)) - 1;
	page->time_enabled = now.enabled;
	page->time_running = now.running;
}

/*
 * arch/x86/events/intel/core.c icl_get_metrics_event_value(): the register has
 * a byte for each metric, its share of the slots in 255ths.
 */
static uint64_t
packed_metrics(struct event *leader)
{
	uint64_t packed = 0;

	for (const struct event *e = leader; e != NULL; e = e->next)
		if (e->leader == leader && e->counter >= FIRST_METRIC)
			packed |= (uint64_t)(255 * rate_of(e) / rate_of(leader))
			    << 8 * (e->counter - FIRST_METRIC);
	return packed;
}

static uint64_t
register_of(struct event *e)
{
	const uint64_t count = (uint64_t)((double)counts_value(e) *
	    wrong_factor(e, WRONG_USER_READ));

	if (e->hw.metric)
		return packed_metrics(e->leader);
	/*
	 * icl_set_topdown_event_period() puts saved_slots back in the register,
	 * though the page's offset has them too.
	 */
	if (e->hw.slots && packed_metrics(e) != 0)
		return count;
	return (count - (uint64_t)e->page->offset) &
	    ((UINT64_C(1) << WIDTH) - 1);
}

/*
 * Every other read finds the page rewritten, as after a context switch. That
 * brings its times up to date, and tries the reader's loop. An event that needs
 * no stand-in is left alone for longer, so that its reads make next to no
 * read(2).
 */
static bool
read_register(uint32_t number, uint64_t *value)
{
	const pid_t tid = gettid();
	struct event *e;

	events_lock();
	for (e = events_first(); e != NULL; e = e->next)
		if (e->page != NULL && e->tid == tid &&
		    e->page->index == number + 1)
			break;
	if (e != NULL) {
		if (e->register_reads == 0)
			log_action("rdpmc", e);
		if (e->register_reads++ % (rate_of(e) != 0 ? 2 : 16) == 0)
			userpage_update(e);
		*value = register_of(e);
	}
	events_unlock();
	return e != NULL;
}

static void
on_fault(int signal, siginfo_t *info, void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	const uint8_t *code = (const uint8_t *)regs[REG_RIP];
	const int saved = errno;
	uint64_t value;

	if (info->si_code == SI_KERNEL && code[0] == 0x0f && code[1] == 0x33 &&
	    read_register((uint32_t)regs[REG_RCX], &value)) {
		regs[REG_RAX] = (greg_t)(value & UINT32_MAX);
		regs[REG_RDX] = (greg_t)(value >> 32);
		regs[REG_RIP] += 2;
	} else {
		(void)sigaction(signal, &displaced, NULL);
	}
	errno = saved;
}

/* arch/x86/events/core.c arch_perf_update_userpage() */
void *
userpage_map(struct event *event)
{
	const struct sigaction action = { .sa_sigaction = on_fault,
		.sa_flags = SA_SIGINFO };
	const long address = real_call(SYS_mmap, 0, getpagesize(),
	    PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct sigaction before;

	if (address < 0) {
		errno = (int)-address;
		return MAP_FAILED;
	}
	if (sigaction(SIGSEGV, &action, &before) == 0 &&
	    before.sa_sigaction != on_fault)
		displaced = before;
	event->page = (struct perf_event_mmap_page *)address;
	event->page->cap_bit0_is_deprecated = event->page->cap_user_time = 1;
	event->page->cap_user_rdpmc = settings()->rdpmc;
	event->page->pmc_width = WIDTH;
	event->page->time_shift = 31;
	userpage_update(event);
	return event->page;
}
