/*
 * What a process tells of its generated code: its perf map, its jitdump, and a
 * JVM's code cache. One question, "what was at this address then?", is put to
 * whichever of them knows best.
 */
#ifndef ANALYSIS_MACHINE_JIT_SOURCE_H
#define ANALYSIS_MACHINE_JIT_SOURCE_H

#include "analysis/cfi/row_set.h"
#include "analysis/symbols/hotspot.h"
#include "analysis/symbols/jitdump.h"
#include "analysis/symbols/perf_map.h"

/* Its pointers are valid until the source is next used. */
struct jit_function {
	const struct symbol *symbol; /* NULL if nothing is known */
	uint64_t id;                /* no other function of the source has it */
	const struct jitdump *dump; /* if the symbol is one of its names */
	const struct hotspot_blob *blob; /* if it is the JVM's */
};

/* The rows of addresses that have been unwound: see jit_unwind.h. */
struct jit_rows {
	struct table by_address;
	struct cfi_row_set set;
};

struct jit_source {
	struct perf_map *map;
	struct jitdump *dump; /* or NULL */
	struct hotspot *jvm;  /* or NULL */
	/* Of the process that it was forked from, whose code it still runs. */
	struct jit_source *parent;
	unsigned users;
	bool live;
	bool untimed;         /* the samples' times are not CLOCK_MONOTONIC's */
	bool complete;        /* the files have been read, and will not grow */
	bool loading;         /* the map has not been read to its end */
	uint64_t read_for_ns; /* the time of the sample that last had it read */
	uint64_t read_at_ns;  /* when that was done */
	size_t
	    loaded; /* how many of the dump's loads the samples have passed */
	struct jit_recent *recent;
	struct jit_rows rows;
};

struct jit_source *jit_source_create(const struct perf_map_origin *origin);
struct jit_source *jit_source_share(struct jit_source *source);
/* Opens the jitdump at that path. `inode' is that of the mapped file, or 0. */
void jit_source_open_dump(
    struct jit_source *source, const char *path, uint64_t inode);

/* Reads all that the files now hold. */
void jit_source_read(struct jit_source *source);
/* The function at an address when a sample was taken. It reads as needed. */
struct jit_function jit_source_find(
    struct jit_source *source, uint64_t address, uint64_t time_ns);
/* Whether the dump may still come to list code that was loaded by that time. */
bool jit_source_lags(const struct jit_source *source, uint64_t time_ns);

/* These take NULL too. What is unloaded is read again when it is needed. */
size_t jit_source_bytes(const struct jit_source *source);
void jit_source_unload(struct jit_source *source);
void jit_source_release(struct jit_source *source);

void jit_rows_clear(struct jit_rows *rows);

#endif
