/* Each sample in turn: its leaf for pmcannotate, or its whole chain. */
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/report/report.h"
#include "analysis/report/sites.h"
#include "analysis/util/failure.h"
#include "analysis/util/text.h"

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
struct lines {
	char *text;
	size_t *starts;
};

static bool
describe_all(
    const struct profile *profile, describe_fn *describe, struct lines *lines)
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

static int
list_samples(const struct profile *profile, bool chains, struct writer *out)
{
	struct lines lines = { 0 };
	const bool ready = describe_all(
	    profile, chains ? describe_frames : describe_leaf, &lines);

	for (size_t i = 0; ready && i < profile->norder; i++) {
		uint32_t node = profile->entries[profile->order[i]].leaf;

		while (node != PROFILE_NONE) {
			const size_t *start =
			    &lines.starts[profile->nodes[node].location];

			put_bytes(
			    out, lines.text + start[0], start[1] - start[0]);
			node =
			    chains ? profile->nodes[node].caller : PROFILE_NONE;
		}
		if (chains)
			put_string(out, "--\n");
	}
	free(lines.text);
	free(lines.starts);
	return ready ? 0 : fail_no_memory();
}

int
report_leaves(const struct report *report, struct writer *out)
{
	return list_samples(report->profile, false, out);
}

int
report_chains(const struct report *report, struct writer *out)
{
	return list_samples(report->profile, true, out);
}
