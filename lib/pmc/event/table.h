/* A CPU's table of events: built in, or imported by pmcstat --import-events. */
#ifndef PMCI_EVENT_TABLE_H
#define PMCI_EVENT_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Tables, and so their strings, last as long as the process. */
struct pmci_table {
	const char *name;
	const char *rows; /* fields that each end in NUL; then an empty name */
	bool imported;    /* rows have all six fields; or three, and letters */
	char letter;      /* that of the built-in rows which are this table's */
};

struct pmci_row {
	const char *name;
	const char *pmu; /* "" for any core */
	const char *encoding;
	const char *topic, *description, *long_description;
	uint32_t index;
	const char *next;
};

/* 1, or 0 if the CPU has no table, or -1 with the cause recorded. */
int pmci_table_find(const char *cpuid, struct pmci_table *table);
/* Each built-in table in turn, from 0. */
bool pmci_table_builtin(unsigned int index, struct pmci_table *table);
/* The name of a built-in table that has the event, or NULL. */
const char *pmci_table_having(const char *event);
/* The imported table of a CPU: 1, 0 if it has none, or -1. */
int pmci_table_imported(const char *cpuid, struct pmci_table *table);
/* Where this user's imported tables are kept. False if nowhere. */
bool pmci_import_directory(char *path, size_t size);

/* Steps a row, zeroed at first, through a table in the order of its names. */
bool pmci_table_next(const struct pmci_table *table, struct pmci_row *row);
/* Steps a row to the next one called `name'. */
bool pmci_table_seek(
    const struct pmci_table *table, const char *name, struct pmci_row *row);

/* The value of a term in an encoding, or 0. */
uint64_t pmci_encoding_term(const char *encoding, const char *term);

#endif
