#include "pmc/counter/per_thread.h"

#include <stdio.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/error.h"
#include "pmc/counter/attrs.h"
#include "pmc/counter/wakeup.h"
#include "pmc/kernel/perf_open.h"
#include "pmc/kernel/tasks.h"

/* The first few trees are the likeliest to grow, and get larger rings. */
enum { TASK_RING_BYTES = 64 * 1024, LARGE_BYTES = 32 * 1024, LARGE_TREES = 8 };

/* Takes the PERF_RECORD_READ of each exiting thread, for one copy of an event.
 */
struct exit_ring {
	struct pmci_ring ring;
	size_t event_index;
};

struct pmci_thread_tree {
	struct pmci_thread_table *table;
	uint32_t root;
	int *task_fds;
	size_t ntask_fds;
	/*
	 * Not inherited, so that the kernel never swaps the root's events
	 * with an inheritor's. They are listed in another order, and
	 * inherit_stat would pair them wrongly.
	 */
	int no_swap_fd;
	/*
	 * Threads that exit together are serialized only by their
	 * event's own lock, so no two events can share a ring.
	 */
	struct exit_ring *exit_rings;
	size_t nexit_rings, capacity, nevent_counts;
};

/* Records wait here, to be taken in order of time. */
struct pmci_thread_record {
	uint64_t time;
	uint32_t type, root;
	bool exec;
	pid_t pid, tid, parent_pid, parent_tid;
	char name[16];
	size_t event_index, nreads_expected;
	struct pmci_raw_count counts;
};

struct thread_ring_source {
	struct pmci_thread_table *table;
	const struct pmci_thread_tree *tree;
	size_t event_index;
};

static struct pmci_thread_counts *
add_thread(struct pmci_thread_table *table, pid_t pid, pid_t tid)
{
	if (!ARRAY_RESERVE(table->threads, table->capacity, table->count + 1) ||
	    !table_set(&table->by_tid, (uint64_t)tid, (uint32_t)table->count)) {
		table->lost = true;
		return NULL;
	}
	table->threads[table->count] = (struct pmci_thread_counts) {
		.pid = pid, .tid = tid, .root = TABLE_NONE
	};
	return &table->threads[table->count++];
}

static struct pmci_thread_counts *
find_thread(const struct pmci_thread_table *table, pid_t tid)
{
	const uint32_t index = table_get(&table->by_tid, (uint64_t)tid);

	return index >= table->count || table->threads == NULL ?
	    NULL :
	    &table->threads[index];
}

static int
queue_record(void *arg, const struct perf_event_header *record)
{
	const struct thread_ring_source *source = arg;
	struct pmci_thread_table *table = source->table;
	const char *body = (const char *)(record + 1);
	struct pmci_thread_record pending = { .type = record->type };
	int32_t ids[4];
	uint64_t words[4];

	memcpy(ids, body, sizeof(ids));
	pending.pid = ids[0];
	pending.tid = ids[1];
	if (record->type == PERF_RECORD_READ && source->tree != NULL) {
		/* A group's record has its size, the times, then its leader's
		 * value. */
		const bool group = record->size >
		    3 * sizeof(uint64_t) + sizeof(struct pmci_raw_count);

		memcpy(words, body + 8, (group ? 4 : 3) * sizeof(*words));
		pending.counts = (struct pmci_raw_count) { words[group ? 3 : 0],
			words[1], words[2] };
		pending.root = source->tree->root;
		pending.event_index = source->event_index;
		pending.nreads_expected = source->tree->nexit_rings;
	} else if (record->type == PERF_RECORD_FORK ||
	    record->type == PERF_RECORD_EXIT) {
		pending.parent_pid = ids[1];
		pending.tid = ids[2];
		pending.parent_tid = ids[3];
	} else if (record->type == PERF_RECORD_COMM) {
		(void)snprintf(
		    pending.name, sizeof(pending.name), "%.15s", body + 8);
		pending.exec = (record->misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
	} else {
		return 0;
	}
	memcpy(&pending.time, (const char *)record + record->size - 8, 8);
	if (!ARRAY_RESERVE(
		table->pending, table->pending_capacity, table->npending + 1))
		table->lost = true;
	else
		table->pending[table->npending++] = pending;
	return 0;
}

static void
apply_fork(
    struct pmci_thread_table *table, const struct pmci_thread_record *pending)
{
	struct pmci_thread_counts *thread = find_thread(table, pending->tid);
	const struct pmci_thread_counts *parent;

	/* One that started during the attach may have an instance of its own.
	 */
	if (thread != NULL && thread->tree_counts != NULL &&
	    !thread->withdrawn && pending->time < thread->opened_at)
		return;
	/* A switch may have been seen first. */
	if (thread == NULL || thread->root != TABLE_NONE)
		thread = add_thread(table, pending->pid, pending->tid);
	if (thread == NULL ||
	    (parent = find_thread(table, pending->parent_tid)) == NULL)
		return;
	memcpy(thread->name, parent->name, sizeof(thread->name));
	thread->root = parent->root;
}

static void
apply_read(struct pmci_thread_table *table,
    const struct pmci_thread_record *pending, size_t nevent_counts)
{
	struct pmci_thread_counts *thread = find_thread(table, pending->tid);

	if (thread == NULL || thread->tree_counts != NULL ||
	    (thread->nreads > 0 && thread->nreads == thread->nreads_expected))
		thread = add_thread(table, pending->pid, pending->tid);
	if (thread == NULL)
		return;
	thread->root = pending->root;
	thread->nreads_expected = pending->nreads_expected;
	if (thread->event_counts == NULL)
		thread->event_counts =
		    calloc(nevent_counts, sizeof(*thread->event_counts));
	if (thread->event_counts != NULL) {
		pmci_raw_count_join(&thread->event_counts[pending->event_index],
		    &pending->counts);
		thread->nreads++;
	}
}

/* A thread that calls exec takes over the id of its process's first. */
static struct pmci_thread_counts *
find_successor(struct pmci_thread_table *table, pid_t pid)
{
	for (size_t i = table->count; i-- > 0;) {
		struct pmci_thread_counts *thread = &table->threads[i];

		if (thread->pid != pid || thread->ended || thread->withdrawn)
			continue;
		/* The key is there, so this allocates nothing. */
		(void)table_set(&table->by_tid, (uint64_t)pid, (uint32_t)i);
		return thread;
	}
	return NULL;
}

static void
apply_comm(
    struct pmci_thread_table *table, const struct pmci_thread_record *pending)
{
	struct pmci_thread_counts *thread = find_thread(table, pending->tid);

	if (thread != NULL && thread->ended && pending->exec)
		thread = find_successor(table, pending->pid);
	if (thread != NULL)
		memcpy(thread->name, pending->name, sizeof(thread->name));
}

static int
by_time(const void *a, const void *b)
{
	return compare_u64(((const struct pmci_thread_record *)a)->time,
	    ((const struct pmci_thread_record *)b)->time);
}

static void
apply_pending(
    struct pmci_thread_table *table, bool descendants, size_t nevent_counts)
{
	if (table->npending > 1)
		qsort(table->pending, table->npending, sizeof(*table->pending),
		    by_time);
	for (size_t i = 0; i < table->npending; i++) {
		const struct pmci_thread_record *pending = &table->pending[i];
		struct pmci_thread_counts *thread;

		if (pending->type == PERF_RECORD_READ)
			apply_read(table, pending, nevent_counts);
		else if (pending->type == PERF_RECORD_FORK &&
		    (descendants || pending->pid == pending->parent_pid))
			apply_fork(table, pending);
		else if (pending->type == PERF_RECORD_COMM)
			apply_comm(table, pending);
		else if (pending->type == PERF_RECORD_EXIT &&
		    (thread = find_thread(table, pending->tid)) != NULL)
			thread->ended = true;
	}
	table->npending = 0;
}

/* Exits are drained first, so that none is seen before its fork. */
void
pmci_thread_tables_drain(struct pmc_counters *set)
{
	if (!pmci_is_per_thread(set))
		return;
	PMCI_EACH_INSTANCE (instance, set) {
		const struct pmci_thread_tree *tree = instance->tree;

		for (size_t i = 0; tree != NULL && i < tree->nexit_rings; i++)
			(void)pmci_cpu_rings_drain_one(
			    &tree->exit_rings[i].ring, queue_record,
			    &(struct thread_ring_source) { tree->table, tree,
				tree->exit_rings[i].event_index });
	}
	for (size_t i = 0; i < nitems(set->thread_tables); i++) {
		struct pmci_thread_table *table = set->thread_tables[i];

		if (table == NULL)
			continue;
		if (!pmci_cpu_rings_drain(&table->rings, queue_record,
			&(struct thread_ring_source) { .table = table }))
			table->lost = true;
		apply_pending(table, i > 0, set->plan.nkernel_events + 1);
	}
}

void
pmci_thread_table_add_switch(
    struct pmci_thread_table *table, const struct perf_event_header *record)
{
	struct pmci_thread_counts *thread;
	int32_t ids[2];

	memcpy(ids, record + 1, sizeof(ids));
	if ((thread = find_thread(table, ids[1])) == NULL &&
	    (thread = add_thread(table, ids[0], ids[1])) == NULL)
		return;
	thread->switches++;
}

static void
close_exit_rings(struct pmci_thread_tree *tree)
{
	while (tree->nexit_rings > 0)
		pmci_ring_unmap(&tree->exit_rings[--tree->nexit_rings].ring);
}

static int
open_exit_ring(struct pmc_counters *set, struct pmci_thread_tree *tree,
    size_t event_index, int fd)
{
	const uint64_t bytes = max_u64((uint64_t)getpagesize(),
	    tree->root < LARGE_TREES ? LARGE_BYTES : 0);
	struct exit_ring exit_ring = { .event_index = event_index };

	if (!ARRAY_RESERVE(
		tree->exit_rings, tree->capacity, tree->nexit_rings + 1))
		return pmci_no_memory();
	if (pmci_ring_map(&exit_ring.ring, fd, bytes) < 0)
		return -1;
	tree->exit_rings[tree->nexit_rings++] = exit_ring;
	return pmci_wakeup_watch(set, fd);
}

/* Without locked memory for these, inheritors are counted with their root. */
static int
open_exit_rings(struct pmc_counters *set, const struct pmci_instance *instance)
{
	for (size_t i = 0; i < instance->tree->nevent_counts; i++) {
		const struct pmci_event_fds *fds = i < instance->nevents ?
		    &instance->events[i] :
		    &instance->clock;

		for (size_t copy = 0; copy < pmci_event_fds_count(fds);
		     copy++) {
			if (open_exit_ring(set, instance->tree, i,
				pmci_event_fds_at(fds, copy)) == 0)
				continue;
			close_exit_rings(instance->tree);
			return pmc_last_error()->cause ==
				PMC_CAUSE_LOCKED_MEMORY ?
			    0 :
			    -1;
		}
	}
	return 0;
}

static int
follow_inheritors(
    struct pmc_counters *set, const struct pmci_instance *instance)
{
	struct pmci_thread_tree *tree = instance->tree;
	struct pmci_cpu_rings *rings = &tree->table->rings;
	struct perf_event_attr attr = pmci_timer_attr();

	tree->no_swap_fd = pmci_perf_open(
	    set->plan.members[0]->info.name, &attr, instance->tid, -1, -1, 0);
	if (tree->no_swap_fd < 0)
		return -1;
	if (rings->count == 0 &&
	    pmci_wakeup_open_rings(set, rings, TASK_RING_BYTES) < 0)
		return -1;
	if ((tree->task_fds = calloc(rings->count, sizeof(int))) == NULL)
		return pmci_no_memory();
	pmci_instance_attr(instance, &attr);
	attr.disabled = attr.enable_on_exec = 0;
	attr.task = attr.comm = attr.sample_id_all = 1;
	attr.sample_type = PERF_SAMPLE_TIME;
	if (pmci_cpu_rings_attach(rings, &attr, instance->tid, tree->task_fds) <
	    0)
		return -1;
	tree->ntask_fds = rings->count;
	return open_exit_rings(set, instance);
}

static int
add_root(struct pmci_thread_tree *tree, const struct pmci_instance *instance)
{
	struct pmci_thread_counts *root =
	    add_thread(tree->table, instance->pid, instance->tid);
	struct pmci_task_state state;

	if (root == NULL)
		return pmci_no_memory();
	root->root = tree->root = (uint32_t)tree->table->count - 1;
	root->withdrawn = true;
	root->opened_at = monotonic_ns();
	if (pmci_task_state(instance->tid, &state))
		memcpy(root->name, state.name, sizeof(root->name));
	root->event_counts =
	    calloc(tree->nevent_counts, sizeof(*root->event_counts));
	root->tree_counts =
	    calloc(tree->nevent_counts, sizeof(*root->tree_counts));
	if (root->event_counts == NULL || root->tree_counts == NULL)
		return pmci_no_memory();
	return 0;
}

int
pmci_thread_tree_open(struct pmc_counters *set, struct pmci_instance *instance)
{
	struct pmci_thread_table **table =
	    &set->thread_tables[instance->descendants];

	if (!pmci_is_per_thread(set) || instance->cpu >= 0)
		return 0;
	if ((*table == NULL && (*table = calloc(1, sizeof(**table))) == NULL) ||
	    (instance->tree = calloc(1, sizeof(*instance->tree))) == NULL)
		return pmci_no_memory();
	instance->tree->table = *table;
	instance->tree->no_swap_fd = -1;
	instance->tree->nevent_counts = instance->nevents + 1;
	if (add_root(instance->tree, instance) < 0)
		return -1;
	return instance->inherits ? follow_inheritors(set, instance) : 0;
}

void
pmci_thread_tree_update(const struct pmci_instance *instance)
{
	struct pmci_thread_counts *root;

	if (instance->tree == NULL)
		return;
	root = &instance->tree->table->threads[instance->tree->root];
	root->withdrawn = false;
	for (size_t i = 0; i < instance->nevents; i++)
		root->tree_counts[i] = instance->events[i].last;
	root->tree_counts[instance->nevents] = instance->clock.last;
}

void
pmci_thread_tree_close(struct pmci_instance *instance)
{
	struct pmci_thread_tree *tree = instance->tree;

	if (tree == NULL)
		return;
	close_exit_rings(tree);
	if (tree->no_swap_fd >= 0)
		(void)close(tree->no_swap_fd);
	while (tree->ntask_fds > 0)
		(void)close(tree->task_fds[--tree->ntask_fds]);
	free(tree->exit_rings);
	free(tree->task_fds);
	free(tree);
	instance->tree = NULL;
}

size_t
pmci_thread_tree_descriptors(
    const struct pmc_counters *set, const struct pmci_instance *instance)
{
	return pmci_is_per_thread(set) && instance->inherits ?
	    pmci_cpu_rings_count() + 1 :
	    0;
}

void
pmci_thread_tables_free(struct pmc_counters *set)
{
	for (size_t i = 0; i < nitems(set->thread_tables); i++) {
		struct pmci_thread_table *table = set->thread_tables[i];

		if (table == NULL)
			continue;
		for (size_t p = 0; p < table->count; p++) {
			free(table->threads[p].event_counts);
			free(table->threads[p].tree_counts);
		}
		pmci_cpu_rings_close(&table->rings);
		table_free(&table->by_tid);
		free(table->threads);
		free(table->pending);
		free(table);
		set->thread_tables[i] = NULL;
	}
}
