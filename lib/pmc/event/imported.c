/*
 * Imported tables. CPUID.tsv starts with "libpmc-events-1", a tab and the
 * table's name. Each further line is a row: six fields, with tabs between.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "pmc/event/name_match.h"
#include "pmc/event/table.h"
#include "pmc/kernel/open_errors.h"
#include "pmc/kernel/sysfs.h"

#define MAGIC "libpmc-events-1\t"

enum { FIELDS = 6, FILE_MAX = 32 << 20 };

struct loaded {
	struct loaded *next;
	struct pmci_table table;
	char path[PATH_MAX];
	char text[];
};

/* It only grows, so it is read without a lock. */
static _Atomic(struct loaded *) cache;

bool
pmci_import_directory(char *path, size_t size)
{
	static const struct {
		char variable[16], below[32];
	} places[] = {
		{ "LIBPMC_EVENTS", "" },
		{ "XDG_DATA_HOME", "/libpmc/events" },
		{ "HOME", "/.local/share/libpmc/events" },
	};

	for (size_t i = 0; i < nitems(places); i++) {
		const char *top = secure_getenv(places[i].variable);

		if (top != NULL && top[0] != '\0')
			return (size_t)snprintf(path, size, "%s%s", top,
				   places[i].below) < size;
	}
	return false;
}

/* Ends each field with NUL. Returns 0, or the number of the first bad line. */
static size_t
split(char *text, struct pmci_table *table)
{
	size_t line = 2;

	if (strncmp(text, MAGIC, strlen(MAGIC)) != 0)
		return 1;
	text += strlen(MAGIC);
	table->name = strsep(&text, "\n");
	table->rows = text;
	table->imported = true;
	for (; text != NULL; line++) {
		char *fields = strsep(&text, "\n");
		int count = 0;

		if (fields[0] == '\t')
			return line;
		while (strsep(&fields, "\t") != NULL)
			count++;
		if (count != FIELDS)
			return line;
	}
	return table->rows != NULL ? 0 : line;
}

static int
unusable(const char *path, const char *why)
{
	(void)pmci_fail(EINVAL, PMC_CAUSE_FORMAT,
	    "the imported event table %.300s %s", path, why);
	return pmci_remedy("delete it, or run pmc list --import again");
}

static int
read_table(struct loaded *loaded, size_t room)
{
	char why[48];
	size_t line;

	if (pmci_read_text_at(AT_FDCWD, loaded->path, loaded->text, room) < 0)
		return pmci_refusal_shortage(errno) < 0 ?
		    -1 :
		    unusable(loaded->path, "cannot be read");
	line = split(loaded->text, &loaded->table);
	(void)snprintf(why, sizeof(why), "is damaged at line %zu", line);
	return line == 0 ? 0 : unusable(loaded->path, why);
}

static int
load(const char *directory, const char *cpuid, struct pmci_table *table)
{
	char path[PATH_MAX];
	struct loaded *loaded;
	struct stat status;

	if (snprintf(path, sizeof(path), "%s/%s.tsv", directory, cpuid) >=
	    PATH_MAX)
		return 0;
	for (loaded = atomic_load(&cache); loaded; loaded = loaded->next) {
		*table = loaded->table;
		if (strcmp(loaded->path, path) == 0)
			return 1;
	}
	if (stat(path, &status) < 0)
		return 0;
	if (!S_ISREG(status.st_mode) || status.st_size > FILE_MAX)
		return unusable(path, "is not a file of at most 32 MiB");
	/* Two NULs follow the text: the last field's, and an empty name. */
	loaded = calloc(1, sizeof(*loaded) + (size_t)status.st_size + 2);
	if (loaded == NULL)
		return pmci_no_memory();
	memcpy(loaded->path, path, strlen(path) + 1);
	if (read_table(loaded, (size_t)status.st_size + 1) < 0) {
		free(loaded);
		return -1;
	}
	while (!atomic_compare_exchange_weak(&cache, &loaded->next, loaded))
		continue;
	*table = loaded->table;
	return 1;
}

int
pmci_table_imported(const char *cpuid, struct pmci_table *table)
{
	char own[PATH_MAX];
	int found = 0;

	/* An id may come from a log. */
	if (strchr(cpuid, '/') != NULL)
		return 0;
	if (pmci_import_directory(own, sizeof(own)))
		found = load(own, cpuid, table);
	return found != 0 ? found :
			    load(LIBPMC_DATADIR "/events", cpuid, table);
}
