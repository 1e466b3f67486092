/*
 * An ELF file, mapped. All but `elf' is fixed once it is open, so another
 * thread may read the sections' bytes.
 */
#ifndef ANALYSIS_ELF_BINARY_H
#define ANALYSIS_ELF_BINARY_H

#include <gelf.h>
#include <libpmc/record.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "base/cursor.h"

enum { BUILD_ID_HEX_SIZE = 2 * PMC_BUILD_ID_MAX + 1 };

struct build_id {
	uint32_t size; /* 0 if there is none */
	uint8_t bytes[PMC_BUILD_ID_MAX];
};

struct section {
	const char *name;
	GElf_Shdr header;
	void *replacement; /* what libelf gives for its contents; or NULL */
};

struct binary {
	Elf *elf;
	const uint8_t *bytes;
	size_t size;
	void *copy;         /* the bytes, if they are not a file's */
	uint64_t loaded_at; /* if they are a process's, and so are relocated */
	int sigbus_slot;    /* from sigbus_protect() */
	int fd; /* kept to watch a file that has no build id; or -1 */
	struct stat status;
	/* As first read: the headers and, in every usual layout, the build id.
	 */
	uint8_t head[1024];
	GElf_Ehdr header;
	struct build_id build_id;
	GElf_Phdr *code; /* the executable segments */
	struct section *sections;
	size_t ncode, nsections;
	uint64_t text_start, text_end;
	GElf_Phdr first_load, dynamic; /* zero if absent */
};

/* NULL on failure; *problem is then the reason, or NULL if there is no file. */
struct binary *binary_open(const char *path, const char **problem);
/* Takes over bytes from malloc(), even on failure. */
struct binary *binary_adopt(void *bytes, size_t size);
void binary_close(struct binary *binary);

/* False once the file has been overwritten in place. */
bool binary_is_intact(const struct binary *binary);
/* Makes no system call, and so can miss a new build that has no build id. */
bool binary_looks_intact(const struct binary *binary);
/* Stricter: whether opening the file again would surely give the same. */
bool binary_is_current(const struct binary *binary);
/* Gives back the resident pages; they return when next read. */
void binary_drop_pages(const struct binary *binary);

/* A section that has contents, or NULL. */
const struct section *binary_section(
    const struct binary *binary, const char *name);
/* Empty if the section is NULL or lies outside the file. */
struct cursor binary_contents(
    const struct binary *binary, const struct section *section);
/* Has libelf give these bytes, from malloc(), as a section's plain contents. */
bool binary_replace_contents(const struct binary *binary,
    const struct section *section, void *bytes, size_t size);
/* Linkers move the debug information of code that they discard to 0, or near.
 */
bool binary_is_code(const struct binary *binary, uint64_t address);
/* The string at an offset of the string table with that index, or NULL. */
const char *binary_string(
    const struct binary *binary, size_t table, uint64_t offset);
/* From an address to the end of its executable segment; or empty. */
struct cursor binary_code(const struct binary *binary, uint64_t address);
/* The same for data, to the end of its section. */
struct cursor binary_data(const struct binary *binary, uint64_t address);
/* Whether the code at an address begins with the bytes of a string literal. */
#define CODE_IS(binary, address, bytes) \
	binary_code_is(binary, address, bytes, sizeof(bytes) - 1)
bool binary_code_is(const struct binary *binary, uint64_t address,
    const char *bytes, size_t size);
/* An ELF address less its file offset, for the code in a range of the file. */
bool binary_displacement(const struct binary *binary, uint64_t offset,
    uint64_t length, uint64_t *displacement);

/* Looks through ELF notes. */
bool build_id_from_notes(struct cursor notes, struct build_id *id);
void build_id_to_hex(const struct build_id *id, char hex[BUILD_ID_HEX_SIZE]);
/* Older perf files pad a short id with zeros, and cut a long one. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);

#endif
