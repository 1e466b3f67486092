#include "support/check.h"

#include <ftw.h>
#include <grp.h>
#include <libgen.h>
#include <libpmc/error.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/table.h"

enum { NOBODY = 65534 };

static char scratch[] = "/tmp/libpmc-test-XXXXXX";
static pid_t scratch_owner;

const char *
test_last_pmc_error(void)
{
	return pmc_last_error()->message;
}

const char *
test_workload(const char *name)
{
	static char path[PATH_MAX + NAME_MAX];
	char self[PATH_MAX] = "";

	assert_true(readlink("/proc/self/exe", self, sizeof(self) - 1) > 0);
	snprintf(path, sizeof(path), "%s/workloads/%s", dirname(dirname(self)),
	    name);
	return path;
}

const char *
test_data(const char *name)
{
	static char path[PATH_MAX];
	const char *root = getenv("PMC_TEST_DATA");

	snprintf(path, sizeof(path), "%s/%s",
	    root != NULL ? root : PROJECT_SOURCE_DIR "/../shared/data", name);
	if (access(path, R_OK) != 0)
		skip_because("the outside test data is absent (PMC_TEST_DATA)");
	return path;
}

static int
remove_entry(const char *path, const struct stat *st, int kind, struct FTW *ftw)
{
	return remove(path);
}

static void
remove_scratch(void)
{
	if (getpid() == scratch_owner)
		nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *
test_scratch(const char *name)
{
	static char path[PATH_MAX];

	if (scratch_owner == 0) {
		assert_non_null(mkdtemp(scratch));
		assert_int_equal(chmod(scratch, 01777), 0);
		scratch_owner = getpid();
		atexit(remove_scratch);
	}
	snprintf(path, sizeof(path), "%s/%s", scratch, name);
	return path;
}

void *
test_read_file(const char *path, size_t *size)
{
	FILE *in = fopen(path, "re"), *out;
	char *data = NULL, block[4096];

	if (in == NULL)
		fail_msg("cannot read %s", path);
	out = open_memstream(&data, size);
	for (size_t n; (n = fread(block, 1, sizeof(block), in)) > 0;)
		fwrite(block, 1, n, out);
	fclose(out);
	fclose(in);
	return data;
}

void
test_write_file(const char *path, const void *data, size_t size)
{
	FILE *out = fopen(path, "we");

	if (out == NULL || fwrite(data, 1, size, out) != size ||
	    fclose(out) != 0)
		fail_msg("cannot write %s", path);
}

void
test_as_user(void (*body)(void))
{
	int status;
	pid_t child;

	(void)test_scratch("");
	fflush(NULL);
	child = fork();
	assert_true(child >= 0);
	if (child == 0) {
		setenv("CMOCKA_TEST_ABORT", "1", 1);
		if (geteuid() == 0 &&
		    (setgroups(0, NULL) != 0 || setgid(NOBODY) != 0 ||
			setuid(NOBODY) != 0 || prctl(PR_SET_DUMPABLE, 1) != 0))
			_exit(1);
		body();
		fflush(NULL);
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

uint64_t
test_random(uint64_t *state)
{
	*state += UINT64_C(0x2545f4914f6cdd1d);
	return hash_mix(hash_mix(*state, 1), *state);
}
