/*
 * The /tmp/perf-PID.map by which perf names a process's generated code. It
 * covers the addresses that the stacks hold, which is all that perf looks up.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/format/format.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "analysis/util/text.h"
#include "analysis/view/frame_iter.h"
#include "analysis/view/report.h"

/* An address of generated code. With no name, it only ends a range. */
struct named_address {
	uint64_t pc;
	const char *name;
};

struct code_map {
	struct named_address *items; /* by address, each once */
	size_t count;
	size_t reused; /* addresses that held several functions in turn */
	int32_t pid, other_pid; /* those that ran generated code, or 0 */
};

static bool
is_generated(const struct profile *p, const struct profile_location *at)
{
	return at->mapping != PROFILE_NONE &&
	    strcmp(p->objects[p->mappings[at->mapping].object].path,
		PROFILE_JIT_PATH) == 0;
}

static bool
same_name(const char *a, const char *b)
{
	return a == b || (a != NULL && b != NULL && strcmp(a, b) == 0);
}

static int
compare_addresses(const void *left, const void *right)
{
	const struct named_address *a = left, *b = right;

	return (a->pc > b->pc) - (a->pc < b->pc);
}

/* A map has no times, so an address with two names gets neither. */
static void
merge_addresses(struct code_map *map)
{
	size_t kept = 0;

	qsort(map->items, map->count, sizeof(*map->items), compare_addresses);
	for (size_t i = 0; i < map->count; i++) {
		if (kept == 0 || map->items[kept - 1].pc != map->items[i].pc) {
			map->items[kept++] = map->items[i];
		} else if (map->items[kept - 1].name != NULL &&
		    !same_name(map->items[kept - 1].name, map->items[i].name)) {
			map->items[kept - 1].name = NULL;
			map->reused++;
		}
	}
	map->count = kept;
}

/* False if out of memory. The caller frees map->items either way. */
static bool
gather(struct code_map *map, const struct profile *p)
{
	bool *seen = calloc(p->nlocations + 1, sizeof(*seen));

	*map = (struct code_map) { .items = calloc(p->nlocations + 1,
				       sizeof(*map->items)) };
	if (seen == NULL || map->items == NULL) {
		free(seen);
		return false;
	}
	for (size_t i = 0; i < p->nentries; i++) {
		const int32_t pid = p->threads[p->entries[i].thread].pid;

		for (uint32_t n = p->entries[i].leaf; n != PROFILE_NONE;
		     n = p->nodes[n].caller) {
			const uint32_t index = p->nodes[n].location;
			const struct profile_location *at =
			    &p->locations[index];
			const struct profile_function *function =
			    location_function(p, at);

			if (!is_generated(p, at))
				continue;
			if (map->pid == 0)
				map->pid = pid;
			else if (pid != map->pid)
				map->other_pid = pid;
			if (!seen[index])
				map->items[map->count++] =
				    (struct named_address) { at->pc,
					    function->named ? function->name :
							      NULL };
			seen[index] = true;
		}
	}
	free(seen);
	merge_addresses(map);
	return true;
}

static void
put_ranges(const struct code_map *map, struct writer *out)
{
	for (size_t first = 0, end; first < map->count; first = end) {
		const struct named_address *start = &map->items[first];

		end = first + 1;
		while (end < map->count &&
		    same_name(map->items[end].name, start->name))
			end++;
		if (start->name == NULL)
			continue;
		put_format(out, "%" PRIx64 " %" PRIx64 " ", start->pc,
		    map->items[end - 1].pc - start->pc + 1);
		text_put(writer_flush(out), start->name, NULL);
		put_char(out, '\n');
	}
}

static int
write_perf_map(const struct report *report, struct writer *out)
{
	struct code_map map;
	int status = 0;

	if (!gather(&map, report->profile))
		status = failure_no_memory();
	else if (map.other_pid != 0)
		status = failure_set(FAILURE_USAGE,
		    "a perf map is for one process, but %" PRId32
		    " and %" PRId32
		    " both ran generated code; choose one with %s",
		    map.pid, map.other_pid, front_end->process);
	else
		put_ranges(&map, out);
	free(map.items);
	return status;
}

static void
explain_perf_map(const struct report *report, struct writer *out)
{
	struct code_map map;

	if (gather(&map, report->profile)) {
		if (map.pid == 0)
			put_string(out,
			    " no sample is in generated code, so the perf map is empty\n");
		else
			put_format(out,
			    " perf looks for this map at /tmp/perf-%" PRId32
			    ".map\n",
			    map.pid);
		if (map.reused != 0)
			put_format(out,
			    " addresses left unnamed, because they held several functions in turn: %zu\n",
			    map.reused);
	}
	free(map.items);
}

const struct report_format format_perf_map = {
	.name = "perf-map",
	.help = "the names of one process's generated code, for perf",
	.write = write_perf_map,
	.explain = explain_perf_map,
};
