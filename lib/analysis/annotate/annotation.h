/* One function's instructions and source lines, each with its samples. */
#ifndef ANALYSIS_ANNOTATE_ANNOTATION_H
#define ANALYSIS_ANNOTATE_ANNOTATION_H

#include "analysis/annotate/hot_functions.h"
#include "analysis/annotate/source_file.h"
#include "analysis/disasm/disassembler.h"
#include "analysis/machine/machine.h"

/* Of a larger function, only the sampled instructions are decoded. */
enum { FUNCTION_BYTES_MAX = 1 << 20 };

struct sampled_address {
	uint64_t address;
	struct image *image;
	struct tallies self;
};

struct annotated_instruction {
	uint64_t address;
	struct instruction decoded; /* zeroed if it was not decoded */
	const struct sampled_address *samples; /* or NULL */
	bool shown;
	bool is_target; /* of a jump in the function */
	/* The rest are known only if it is shown or sampled. */
	const char *callee;  /* the name of its target, or NULL */
	const char *inlined; /* the innermost inlined function, or NULL */
	uint32_t file, line; /* the line is 0 if there is none */
};

struct annotated_file {
	const char *name; /* as compiled */
	struct source_file source;
	struct tallies self;
	bool own;   /* the function itself has lines in it */
	bool newer; /* than the build */
	uint32_t rank;
};

struct annotated_line {
	uint32_t file, line;
	struct tallies self;
	struct tallies total; /* with the code that was inlined at this line */
	const char *inlined;  /* the inlined function that it is in, or NULL */
	bool shown;
};

struct annotation {
	const struct hot_functions *hot;
	const struct hot_function *function;
	const struct code_options *options;
	/* Why there is nothing else: the recorded build is not at hand. */
	const char *problem;
	struct image *image;
	uint64_t start, end;
	struct tallies whole; /* what shares are of */

	struct sampled_address *addresses;
	struct annotated_instruction *instructions; /* by address */
	struct annotated_file *files;
	/* The function's own file first, then the hottest; and by number. */
	struct annotated_line *lines;
	size_t naddresses, ninstructions, nfiles, nlines;
	size_t address_capacity, instruction_capacity, file_capacity,
	    line_capacity;
	bool decoded;           /* the instructions have their text */
	bool has_inlined;       /* some samples are in inlined code */
	struct tallies no_line; /* samples at no known line */
	struct notes warnings;  /* of what may mislead */
	struct notes notes;     /* of what is missing */
};

/* A line of one of its files as it stands, or NULL. */
static inline const char *
annotation_source(const struct annotation *a, uint32_t file, uint32_t line)
{
	return line != 0 ? source_file_line(&a->files[file].source, line) :
			   NULL;
}

static inline const struct tallies *
instruction_tallies(const struct annotated_instruction *insn)
{
	static const struct tallies none;

	return insn->samples != NULL ? &insn->samples->self : &none;
}

/* Whether something so hot is to be shown, with its context. */
static inline bool
annotation_is_hot(const struct annotation *a, const struct tallies *part)
{
	return tallies_samples(part) != 0 &&
	    tallies_greatest_share(part, &a->whole) >= a->options->least;
}

#endif
