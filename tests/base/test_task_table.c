/* Which tasks exist, when a process ends, and whose name a child takes. */
#include "base/task_table.h"
#include "support/check.h"

struct counted_task {
	struct task_entry entry;
	int *releases;
};

static void
count_release(void *entry)
{
	const struct counted_task *const task = entry;

	if (task->releases != NULL)
		++*task->releases;
}

static void
a_process_lasts_until_its_last_thread_exits(void **state)
{
	struct task_table t = TASK_TABLE_OF(struct counted_task, count_release);
	struct counted_task *process = pmci_task_add_thread(&t, 10, 10);
	int releases = 0;

	process->releases = &releases;
	assert_non_null(pmci_task_add_thread(&t, 10, 11));
	process = pmci_task_add_thread(&t, 10, 11);
	assert_int_equal(process->entry.threads, 2);
	assert_false(pmci_task_remove_thread(&t, 10));
	assert_false(pmci_task_remove_thread(&t, 10));
	assert_int_equal(task_table_pid(&t, 10), -1);
	assert_int_equal(task_table_pid(&t, 11), 10);
	assert_int_equal(releases, 0);
	assert_true(pmci_task_remove_thread(&t, 11));
	assert_int_equal(releases, 1);
	assert_int_equal(t.count, 0);
	pmci_task_clear(&t);
}

static void
a_reused_id_leaves_its_old_process(void **state)
{
	struct task_table t = { 0 };

	assert_non_null(pmci_task_add_thread(&t, 10, 11));
	assert_non_null(pmci_task_add_thread(&t, 20, 11));
	assert_null(task_table_find(&t, 10));
	assert_int_equal(task_table_pid(&t, 11), 20);
	pmci_task_clear(&t);
}

static void
a_child_takes_its_parents_name(void **state)
{
	struct task_table t = { 0 };
	struct pmc_record r = { .type = PMC_RECORD_FORK,
		.u.task = { .parent_pid = 10, .parent_tid = 11 } };

	assert_null(pmci_task_name(&t, &r));
	((struct task_entry *)pmci_task_add(&t, 10))->name = "process";
	assert_string_equal(pmci_task_name(&t, &r), "process");
	((struct task_entry *)pmci_task_add(&t, 11))->name = "thread";
	assert_string_equal(pmci_task_name(&t, &r), "thread");
	r.type = PMC_RECORD_EXEC;
	assert_null(pmci_task_name(&t, &r));
	r.u.task.path = "/bin/file";
	assert_string_equal(pmci_task_name(&t, &r), "file");
	r.u.task.name = "own";
	assert_string_equal(pmci_task_name(&t, &r), "own");
	pmci_task_clear(&t);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_process_lasts_until_its_last_thread_exits),
		cmocka_unit_test(a_reused_id_leaves_its_old_process),
		cmocka_unit_test(a_child_takes_its_parents_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
