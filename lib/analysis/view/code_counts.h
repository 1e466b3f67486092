/*
 * What ran in one binary, by address: the input of profiles for compilers. It
 * comes from branch records where there are any, and otherwise from samples.
 */
#ifndef ANALYSIS_VIEW_CODE_COUNTS_H
#define ANALYSIS_VIEW_CODE_COUNTS_H

#include "analysis/machine/machine.h"
#include "analysis/view/report.h"

/* For the end of a branch that is in another binary. */
#define CODE_ELSEWHERE UINT64_MAX

/* Addresses are the binary's own. */
struct code_count {
	uint64_t from, to;
	uint64_t count, mispredicted;
};

/* In order of `from' and then of `to', each pair once. */
struct code_list {
	struct code_count *items;
	size_t count, capacity;
};

struct code_counts {
	const struct series *series;
	const char *path;
	struct image *image;
	uint32_t machine; /* its e_machine */
	bool from_branches;

	struct code_list samples;   /* from and to are the address */
	struct code_list branches;  /* those taken */
	struct code_list ranges;    /* that ran straight through, inclusive */
	struct code_list functions; /* the start and end of those that ran */
};

/* Chooses the event and the binary. Whatever the result, free the counts. */
int code_counts_gather(struct code_counts *counts, const struct report *report);
void code_counts_free(struct code_counts *counts);

/* Appends, and so leaves the list for code_list_settle(). False if out of
 * memory. */
bool code_list_add(struct code_list *list, struct code_count item);
/* Puts the list in order, adding up the counts of each pair. */
void code_list_settle(struct code_list *list);
/* The index of the first item that is from the address or a later one. */
size_t code_list_seek(const struct code_list *list, uint64_t from);

/* Warns if a part of the counts cannot be written, and fails if that is all. */
int code_counts_check_left_out(const struct code_counts *counts,
    uint64_t left_out, uint64_t whole, const char *why);

#endif
