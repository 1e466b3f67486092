/* The inside of an image: which file it is, and what has been read from it. */
#ifndef ANALYSIS_MACHINE_IMAGE_H
#define ANALYSIS_MACHINE_IMAGE_H

#include <limits.h>

#include "analysis/machine/jit_source.h"
#include "analysis/machine/machine.h"
#include "analysis/machine/runtime.h"
#include "base/strings.h"

enum host { HOST_UNKNOWN, HOST_THIS, HOST_OTHER };

/* What the images of one machine share. */
struct image_context {
	struct machine_options options;
	struct string_set strings; /* what image_describe() hands out */
	struct table demangled;    /* from one index of those to another */
	/* JIT addresses left unnamed at RANGE_SEARCH_STEPS_MAX, as a set. */
	struct table crowded_addresses;
	unsigned warnings, lines_warnings;
};

/* What tells the file that was mapped from another at the same path. */
struct provenance {
	struct build_id build_id;
	uint64_t device, inode;
	uint64_t wall_ns; /* when it was mapped, or its process began; or 0 */
	enum pmc_origin origin;
	enum host host;
	int32_t pid, parent_pid; /* the latest process to map it */
	uint64_t start, end;     /* where that did */
};

/* The later images of a process's generated code: see jit_code.h. */
struct generations {
	struct image **images;
	size_t count, capacity;
	struct table latest_by_address; /* an index of `images' */
	bool name_dropped;              /* so no later sample can be named */
};

struct image {
	struct image_context *context;
	uint32_t id;
	enum image_kind kind;
	enum runtime runtime; /* of which it is the main file */
	char *path;
	uint64_t identity; /* its key in the machine's index, or 0 */
	struct provenance from;
	uint64_t text_start, text_end; /* of a logged one, whatever the file */

	bool logged; /* the recorder has put its sampled functions in the log */
	bool has_elf_addresses; /* and not file offsets */
	bool opened;            /* its file has been looked for */
	bool warned, warned_of_lines, lines_opened, asked_servers;
	bool unchecked;      /* its binary may be another build than perf saw */
	const char *problem; /* why there is no binary */
	const char *lines_problem;
	struct binary *binary;
	uint64_t slide; /* a Linux kernel's addresses less its file's */

	struct range_map logged_names;
	struct symbols *symbols;
	struct symbols *variables; /* NULL until one is looked for */
	struct binary *lines_file;
	struct source_lines *lines;
	struct cfi *cfi;

	/* Generated code. */
	struct jit_source *jit;
	bool ended; /* its process did, during the recording */
	/* Each one's rank is its line; its name the function, '\n', the file.
	 */
	struct range_map logged_lines;
	struct image *first;            /* which has the logged names */
	struct generations generations; /* of the first */
	struct table name_by_address;   /* of the others: an index of those */

	/* For a recorder, whose machine evicts images. */
	struct emit_state *emit_state; /* see record/symbol_emitter.h */
	uint32_t mapped_at, used_at;   /* values of the machine's `now' */
};

/* The directory that stands for its process's root, or NULL. */
const char *image_root(const struct image *image, char buffer[PATH_MAX]);
bool image_is_linux_kernel(const struct image *image);
/* Says, once for each image, what is wrong with it. */
void image_warn(struct image *image, const char *problem);
/* Says once what is wrong with its DWARF, unless image_warn() was called. */
void image_warn_of_lines(struct image *image, const char *problem);

/* The size of what image_unload() frees, which is read again when needed. */
size_t image_bytes(const struct image *image);
void image_unload(struct image *image);
void image_free(struct image *image);

#endif
