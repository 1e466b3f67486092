/* Each sample in turn: its leaf for pmcannotate, or its whole chain. */
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/format/format.h"
#include "analysis/util/failure.h"
#include "analysis/util/text.h"
#include "analysis/view/frame_iter.h"
#include "analysis/view/report.h"
#include "analysis/view/tree_walk.h"
#include "base/array.h"

typedef void describe_fn(FILE *out, const struct profile *profile,
    const struct profile_location *at);

/* Four fields split by blanks, so the name is the linker's. */
static void
describe_leaf(
    FILE *out, const struct profile *profile, const struct profile_location *at)
{
	const struct profile_function *function =
	    location_function(profile, at);

	if (!function->named)
		return;
	(void)fprintf(out, "0x%" PRIx64 " ", at->pc);
	text_put(out,
	    function->linkage_name != NULL ? function->linkage_name :
					     function->name,
	    " ");
	(void)fprintf(out, " 0x%" PRIx64 " 0x%" PRIx64 "\n", function->start,
	    function->end);
}

static void
describe_frames(
    FILE *out, const struct profile *profile, const struct profile_location *at)
{
	for (uint32_t i = 0; i < at->nframes; i++) {
		const struct profile_frame *frame =
		    &profile->frames[at->first_frame + i];
		const struct profile_function *function =
		    &profile->functions[frame->function];
		const bool known = function->named || function->name[0] == '[';

		(void)fprintf(out, "0x%" PRIx64 " ", at->pc);
		text_put(out, known ? function->name : "<unknown>", NULL);
		(void)fputc(' ', out);
		text_put(out, frame->file != NULL ? frame->file : "??", NULL);
		(void)fprintf(out, ":%" PRIu32 "\n", frame->line);
	}
}

/* Each location's lines, which run from starts[i] to starts[i + 1]. */
struct location_lines {
	char *text;
	size_t *starts;
};

static bool
describe_all(const struct profile *profile, describe_fn *describe,
    struct location_lines *lines)
{
	size_t size;
	FILE *out;

	lines->starts = calloc(profile->nlocations + 1, sizeof(size_t));
	if (lines->starts == NULL)
		return false;
	out = open_memstream(&lines->text, &size);
	if (out == NULL)
		return false;
	for (size_t i = 0; i < profile->nlocations; i++) {
		describe(out, profile, &profile->locations[i]);
		lines->starts[i + 1] = (size_t)ftell(out);
	}
	const bool failed = ferror(out) != 0;

	return fclose(out) == 0 && !failed;
}

/* The latest sample's lines, at the end of `text'. The next keeps the outer. */
struct chain_text {
	struct node_path node_path;
	char *text;
	size_t *sizes; /* by the number of outer nodes */
	size_t capacity, sizes_capacity;
};

static bool
put_chain(struct chain_text *c, const struct profile *profile,
    const struct location_lines *lines, uint32_t leaf, struct writer *out)
{
	if (!node_path_move(&c->node_path, profile->nodes, leaf) ||
	    !ARRAY_RESERVE(c->sizes, c->sizes_capacity, c->node_path.depth + 1))
		return false;
	c->sizes[0] = 0;
	for (size_t i = c->node_path.shared; i < c->node_path.depth; i++) {
		const size_t *start =
		    &lines->starts[profile->nodes[c->node_path.nodes[i]]
				       .location];
		const size_t kept = c->sizes[i], before = c->capacity;

		c->sizes[i + 1] = kept + start[1] - start[0];
		if (!ARRAY_RESERVE(c->text, c->capacity, c->sizes[i + 1]))
			return false;
		if (c->capacity != before)
			memmove(c->text + c->capacity - kept,
			    c->text + before - kept, kept);
		memcpy(c->text + c->capacity - c->sizes[i + 1],
		    lines->text + start[0], start[1] - start[0]);
	}
	put_bytes(out, c->text + c->capacity - c->sizes[c->node_path.depth],
	    c->sizes[c->node_path.depth]);
	put_string(out, "--\n");
	return true;
}

/*
 * Readers count what is listed. So where the period varies, a sample is listed
 * once for each mean period in its weight, and the rest is carried to the next.
 */
static uint64_t
times_listed(const struct report *report, const struct profile_entry *entry,
    double *carried)
{
	const struct series *series = series_of_event(report, entry->event);
	double *carry = &carried[report->series_of[entry->event]];
	uint64_t times;

	if (!series_period_varies(series))
		return 1;
	*carry += (double)entry->weight / (double)entry->samples *
	    (double)series->samples / (double)series->weight;
	times = *carry < 0.5 ? 0 : (uint64_t)(*carry + 0.5);
	*carry -= (double)times;
	return times;
}

static int
list_samples(const struct report *report, bool chains, struct writer *out)
{
	const struct profile *profile = report->profile;
	double *carried = calloc(report->nseries + 1, sizeof(*carried));
	struct location_lines lines = { 0 };
	struct chain_text chain = { 0 };
	bool ok = carried != NULL &&
	    describe_all(
		profile, chains ? describe_frames : describe_leaf, &lines);

	for (size_t i = 0; ok && i < profile->norder; i++) {
		const struct profile_entry *entry =
		    &profile->entries[profile->order[i]];
		const uint32_t leaf = entry->leaf;
		const size_t *start =
		    &lines.starts[profile->nodes[leaf].location];

		for (uint64_t n = times_listed(report, entry, carried);
		     ok && n > 0; n--)
			if (chains)
				ok = put_chain(
				    &chain, profile, &lines, leaf, out);
			else
				put_bytes(out, lines.text + start[0],
				    start[1] - start[0]);
	}
	node_path_free(&chain.node_path);
	free(chain.text);
	free(chain.sizes);
	free(carried);
	free(lines.text);
	free(lines.starts);
	return ok ? 0 : failure_no_memory();
}

static int
write_leaves(const struct report *report, struct writer *out)
{
	return list_samples(report, false, out);
}

static int
write_chains(const struct report *report, struct writer *out)
{
	return list_samples(report, true, out);
}

const struct report_format format_leaves = {
	.name = "leaves",
	.letter = 'm',
	.help = "each sample's address",
	.settings = FORMAT_USES_INLINES,
	.needs_order = true,
	.write = write_leaves,
};

const struct report_format format_chains = {
	.name = "chains",
	.letter = 'a',
	.help = "each sample's whole chain",
	.settings = FORMAT_USES_FRAMES,
	.needs_lines = true,
	.needs_order = true,
	.write = write_chains,
};
