/*
 * jit-PID.dump, where a process logs each function that it generates, with the
 * time, the code, and perhaps source lines and unwind tables. Only names stay
 * in memory; the rest is read from the file when it is asked for.
 */
#ifndef ANALYSIS_SYMBOLS_JITDUMP_H
#define ANALYSIS_SYMBOLS_JITDUMP_H

#include <limits.h>

#include "analysis/symbols/range_map.h"

/* The most that is read of one function's lines, or of its unwind table. */
enum { JITDUMP_TABLE_BYTES_MAX = 4 << 20 };

/* A part of the file. */
struct jitdump_extent {
	uint64_t offset;
	uint32_t size;
};

/* What a JIT_CODE_LOAD, and the records before it, say beside the name. */
struct jitdump_load {
	uint64_t time_ns;
	uint64_t code_offset;
	uint64_t lines_base; /* the function's address, as its lines have it */
	struct jitdump_extent lines, eh_frame;
};

struct jitdump {
	struct range_map names; /* each one's rank is an index of `loads' */
	struct jitdump_load *loads;
	size_t capacity;
	char *path;
	int fd;
	uint64_t offset;          /* of the next record; 0 before the header */
	struct jitdump_load next; /* the tables that wait for their load */
	uint32_t machine;         /* ELF e_machine */
	bool swap;
	bool timed; /* its times are CLOCK_MONOTONIC's, not a cycle counter's */
	bool from_v8; /* which has faults of its own */
	bool stopped; /* at damage, or at the limit of memory */
};

/* The pid in a path that ends in /jit-PID.dump; otherwise -1. */
int32_t jitdump_pid_of(const char *path);

/* Takes over the descriptor, even on failure. The path is for warnings. */
struct jitdump *jitdump_create(int fd, const char *path);
/* Reads the records that are new and whole. Damage costs one warning. */
void jitdump_read(struct jitdump *dump);
/* Frees the names. The next read begins again. */
void jitdump_rewind(struct jitdump *dump);
void jitdump_free(struct jitdump *dump);
size_t jitdump_bytes(const struct jitdump *dump);

/* The function that was last loaded at an address by that time, or NULL. */
const struct symbol *jitdump_find(
    const struct jitdump *dump, uint64_t address, uint64_t time_ns);
/* For when times cannot be compared: NULL if the address had two names. */
const struct symbol *jitdump_find_sole(
    const struct jitdump *dump, uint64_t address);

/* Copies a function's code from an address on; returns how much there was. */
size_t jitdump_code(const struct jitdump *dump, const struct symbol *function,
    uint64_t address, uint8_t *buffer, size_t size);
/*
 * A function's .eh_frame, from malloc(); or NULL. It lies at the function's end
 * rounded up to 8, for the purpose of its relative addresses.
 */
uint8_t *jitdump_eh_frame(
    const struct jitdump *dump, const struct symbol *function, size_t *size);

struct jit_line {
	uint64_t start, end; /* the code that it covers */
	uint32_t line;
	char file[PATH_MAX];
};

/* False if the address has no line, or the function's lines are damaged. */
bool jitdump_line(const struct jitdump *dump, const struct symbol *function,
    uint64_t address, struct jit_line *line);

#endif
