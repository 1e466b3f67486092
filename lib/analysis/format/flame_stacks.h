/* The page's distinct stacks, in the order of their tree. */
#ifndef ANALYSIS_FORMAT_FLAME_STACKS_H
#define ANALYSIS_FORMAT_FLAME_STACKS_H

#include "analysis/format/flame.h"
#include "analysis/format/flame_pack.h"

/* Stands for the frames of a rare stack. Its label follows all the others. */
#define FLAME_LEFT_OUT "[rare calls]"

/* A zeroed struct is empty. */
struct flame_stacks {
	struct pack pack;
	size_t count, nodes;
	uint32_t *of_item;  /* the stack of each of flame.stacks.items */
	uint32_t *of_node;  /* the stack of each wanted node */
	uint64_t shortened; /* samples whose stacks lost frames */
};

/*
 * Packs the stacks of the samples, and those that end at the nodes flagged in
 * `wanted'. A path with fewer samples than `rarest' is cut where it becomes so
 * rare, and keeps its sampled function. False if out of memory.
 */
bool flame_stacks_pack(struct flame_stacks *stacks, const struct flame *flame,
    const bool *wanted, uint64_t rarest);
void flame_stacks_free(struct flame_stacks *stacks);

#endif
