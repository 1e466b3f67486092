/*
 * The measured machine as a record stream describes it: its processes' address
 * spaces, the files mapped there, and their names. One thread at a time.
 */
#ifndef ANALYSIS_MACHINE_MACHINE_H
#define ANALYSIS_MACHINE_MACHINE_H

#include <libpmc/record.h>
#include <stdbool.h>
#include <sys/stat.h>

struct machine_options {
	const char *root;       /* prefix for paths (-r), or NULL */
	const char *kernel_dir; /* for FreeBSD's bare module names (-k) */
	const char *binary;     /* a file to prefer, for the image that it is */
	bool live;              /* the processes are running here, now */
	bool interpreter_frames; /* Python's are not folded away */
	bool inlines, lines;     /* what image_describe() looks up */
};

struct machine;
/* A mapped file, the kernel, a module, or one process's generated code. */
struct image;

struct machine *machine_create(const struct machine_options *options);
void machine_free(struct machine *machine);
/*
 * Follows START, FILE_DATE, MAP, UNMAP, FORK, EXEC, EXIT, SYMBOL and LINE;
 * ignores the rest.
 */
int machine_apply(struct machine *machine, const struct pmc_record *record);

/* No input is refused for its size. This says what was left out, and why. */
void machine_warn_of_limits(struct machine *machine);

/*
 * Equal for two (pid, moment) pairs only if every address that was mapped at
 * the first means the same at the second: a key for caching look-ups.
 */
uint64_t machine_space_key(struct machine *machine, int32_t pid);

/*
 * Walks the files that were read for a perf.data with no build id to check them
 * by. *at starts as 0. Returns a path, or NULL after the last.
 */
const char *machine_next_unchecked(const struct machine *machine, size_t *at);

struct place {
	struct image *image; /* lives as long as the machine */
	uint64_t address;    /* the image's own, the same in every process */
	uint64_t map_start, map_length, map_offset;
};

/* Pid -1 is the kernel. False if nothing is known to be mapped there. */
bool machine_locate(
    struct machine *machine, int32_t pid, uint64_t pc, struct place *place);

enum image_kind { IMAGE_FILE, IMAGE_KERNEL, IMAGE_VDSO, IMAGE_JIT };

struct image_info {
	uint32_t id; /* counts from 0 within the machine */
	enum image_kind kind;
	const char *path; /* as recorded */
	const uint8_t *build_id;
	size_t build_id_size;
	uint64_t text_start, text_end; /* own addresses; equal if unknown */
};

void image_get_info(struct image *image, struct image_info *info);

enum { INLINE_DEPTH_MAX = 64 };

/* Strings live as long as the machine. */
struct source_frame {
	const char *name; /* demangled */
	const char *linkage_name;
	uint64_t start, end; /* of the enclosing real function */
	const char *file;    /* or NULL */
	uint32_t line;
	bool inlined;
};

/*
 * The functions at an address, innermost first; 0 if it has no name. For a
 * return address, pass one less.
 */
size_t image_describe(struct image *image, uint64_t address,
    struct source_frame *frames, size_t max);

/*
 * As image_describe(), with lines and inlined calls whatever the options. It
 * does not warn of their lack, which image_lines_problem() tells.
 */
size_t image_describe_source(struct image *image, uint64_t address,
    struct source_frame *frames, size_t max);
/* Why an image's lines were last found lacking, or NULL. */
const char *image_lines_problem(const struct image *image);
struct lines_scope;

/* As lines_find_scopes(). If there is no debug information, it warns of why. */
size_t image_find_scopes(struct image *image, uint64_t address, uint64_t entry,
    struct lines_scope *scopes, size_t max);
/* The name of the function that starts at an address, or NULL. */
const char *image_function_at(struct image *image, uint64_t address);

/* For an address with no name: the function that holds it, by unwind tables. */
bool image_find_extent(
    struct image *image, uint64_t address, uint64_t *start, uint64_t *end);

/*
 * Finds the file of the very build that was recorded, and gives its e_machine.
 * Returns NULL, or why there is no code to read.
 */
const char *image_open_code(struct image *image, uint32_t *machine);
/* Of the file that image_open_code() found; NULL if it is none, as the vDSO. */
const struct stat *image_file_status(const struct image *image);
/* Copies code from the image's file; returns how many bytes there were. */
size_t image_read_code(
    struct image *image, uint64_t address, uint8_t *buffer, size_t size);

#endif
