#include "analysis/view/hints.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/elf/debug_package.h"
#include "analysis/util/front_end.h"
#include "analysis/util/number_text.h"
#include "base/macros.h"
#include "base/table.h"

/* A cause is named if it affects this many samples, and one in this many. */
enum { SAMPLES_MIN = 20, SHARE_DIVISOR = 20 };

enum symptom {
	SYMPTOM_CUT, /* the stack's outermost frame is there, and it is cut */
	SYMPTOM_UNNAMED, /* the innermost frame is there, and has no name */
	SYMPTOM_RUNS,    /* the innermost frame is there */
	SYMPTOMS
};

struct hint_text {
	char text[PATH_MAX + 512];
};

/*
 * The patterns are fnmatch(3)'s, with FNM_EXTMATCH; those of objects match the
 * base name, and generated code is "\\[jit]". NULL matches anything.
 */
struct rule {
	enum symptom symptom;
	const char *object, *function; /* where the symptom is */
	const char *runtime; /* an object with samples in the same process */
	/* The cause and the remedy. With neither, the samples get no hint. */
	const char *text;
	void (*describe)(const struct profile_object *, struct hint_text *);
	const char
	    *unless;    /* a function whose presence shows the cause absent */
	bool automatic; /* the tool can apply the remedy as it records */
};

#define JIT "\\[jit]"
#define PYTHON(minor) "?(lib)python" minor "?([a-z])?(.so*)"
#define NODE "?(lib)node?(js)?(.so*)"

static void
describe_stripped(const struct profile_object *object, struct hint_text *out)
{
	char package[DEBUG_PACKAGE_MAX];
	const bool known =
	    debug_package_find(object->path, object->build_id, package);

	(void)snprintf(out->text, sizeof(out->text),
	    "%s lacks their symbols; %s%s, or set DEBUGINFOD_URLS to a server that has them, and make the report again",
	    object->path,
	    known ? "install " : "install its debug package or debug file",
	    known ? package : "");
}

static void
describe_cut(const struct profile_object *object, struct hint_text *out)
{
	(void)snprintf(out->text, sizeof(out->text),
	    "they end in %s, whose code there lacks unwind tables, or ran on a stack that the kernel could not copy; build it with -fasynchronous-unwind-tables -fno-omit-frame-pointer",
	    object->path);
}

/* For each symptom, a sample counts for the first rule that it matches. */
static const struct rule rules[] = {
	{ SYMPTOM_CUT, .function = "?(runtime.)asmcgocall?(.abi0)",
	    .text =
		"C code called through cgo overwrote the frame pointer, the only link to its Go callers; build it with CGO_CFLAGS='-O2 -g -fno-omit-frame-pointer'" },
	{ SYMPTOM_RUNS, .object = PYTHON("@(2.7|3.[0-9]|3.1[01])"),
	    .text =
		"the stacks have no Python functions, as before 3.12 Python keeps its frames where a sample cannot copy them; use Python 3.12 or later" },
	{ SYMPTOM_RUNS, .object = PYTHON("3.@(1[2-9]|[2-9][0-9])"),
	    .unless = "py::*",
	    .text =
		"the stacks have no Python functions; run Python with -X perf",
	    .automatic = true },
	{ SYMPTOM_CUT, JIT, .runtime = PYTHON("3*"), .unless = "py::*",
	    .text =
		"Python's /tmp/perf-PID.map is missing; keep it until the report is made",
	    .automatic = true },
	{ SYMPTOM_CUT, JIT, .runtime = "libjvm.so",
	    .text =
		"the JVM's memory was not read, and its code keeps no frame pointer; run java with -XX:+PreserveFramePointer",
	    .automatic = true },
	{ SYMPTOM_UNNAMED, JIT, .runtime = "libjvm.so",
	    .text =
		"the JVM has not listed its code; while it still runs, run `jcmd PID Compiler.perfmap' and make the report again",
	    .automatic = true },
	{ SYMPTOM_UNNAMED, JIT, .runtime = NODE,
	    .text =
		"Node has not listed its code; run node with --perf-basic-prof --interpreted-frames-native-stack",
	    .automatic = true },
	{ SYMPTOM_UNNAMED, JIT, .runtime = "lib@(coreclr|clrjit).so",
	    .text =
		".NET has not listed its code; run it with DOTNET_PerfMapEnabled=2 DOTNET_PerfMapStubGranularity=2",
	    .automatic = true },
	{ SYMPTOM_UNNAMED, JIT,
	    .text =
		"they are in generated code, which has names only if its runtime writes /tmp/perf-PID.map or a jitdump; see pmc.runtimes(7)" },
	{ SYMPTOM_UNNAMED, .object = "\\[*" },
	{ SYMPTOM_UNNAMED, .describe = describe_stripped },
	{ SYMPTOM_CUT, .object = "\\[*" },
	{ SYMPTOM_CUT, .describe = describe_cut },
};

enum { RULES = nitems(rules) };
typedef uint64_t rule_set;
_Static_assert(RULES <= 64, "a rule_set has a bit for each rule");

struct rule_counts {
	const struct profile *profile;
	rule_set by_symptom[SYMPTOMS];
	/* For each object, the rules that it matches in either way. */
	rule_set *as_object, *as_runtime;
	struct table process_by_pid;
	rule_set *runtimes;  /* by process */
	uint32_t *outermost; /* by node: its stack's first real location */
	uint64_t *samples;   /* by rule, then object */
};

static bool
matches(const char *pattern, const char *name)
{
	return pattern == NULL || fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

static void
match_objects(struct rule_counts *t)
{
	for (size_t i = 0; i < t->profile->nobjects; i++) {
		const struct profile_object *object = &t->profile->objects[i];
		const char *const name = basename(object->path);

		for (size_t r = 0; r < RULES && !object->kernel; r++) {
			t->as_object[i] |=
			    (rule_set)matches(rules[r].object, name) << r;
			t->as_runtime[i] |=
			    (rule_set)matches(rules[r].runtime, name) << r;
		}
	}
}

/* The function that the location's code belongs to, not one inlined there. */
static const struct profile_function *
function_at(const struct profile *p, uint32_t location)
{
	const struct profile_location *l = &p->locations[location];

	return &p->functions[p->frames[l->first_frame + l->nframes - 1]
				 .function];
}

/* PROFILE_NONE for a stack that is not cut. */
static void
find_outermost(struct rule_counts *t)
{
	const struct profile *p = t->profile;
	const uint32_t marker = PROFILE_NONE - 1;

	for (size_t i = 0; i < p->nnodes; i++) {
		const struct profile_node *node = &p->nodes[i];

		if (node->caller == PROFILE_NONE)
			t->outermost[i] =
			    strcmp(function_at(p, node->location)->name,
				"[truncated]") == 0 ?
			    marker :
			    PROFILE_NONE;
		else if (t->outermost[node->caller] == marker)
			t->outermost[i] = node->location;
		else
			t->outermost[i] = t->outermost[node->caller];
	}
}

/* NULL if out of memory. */
static rule_set *
runtimes_of(struct rule_counts *t, const struct profile_entry *entry)
{
	const uint32_t pid = (uint32_t)t->profile->threads[entry->thread].pid;
	const uint32_t known = table_get(&t->process_by_pid, pid);

	if (known != TABLE_NONE)
		return &t->runtimes[known];
	return table_add(&t->process_by_pid, pid, entry->thread) ?
	    &t->runtimes[entry->thread] :
	    NULL;
}

static bool
find_runtimes(struct rule_counts *t)
{
	const struct profile *p = t->profile;

	for (size_t i = 0; i < p->nentries; i++) {
		const struct profile_entry *entry = &p->entries[i];
		const uint32_t object =
		    function_at(p, p->nodes[entry->leaf].location)->object;
		rule_set *const runtimes = runtimes_of(t, entry);

		if (runtimes == NULL)
			return false;
		if (object != PROFILE_NONE)
			*runtimes |= t->as_runtime[object];
	}
	return true;
}

static void
count(struct rule_counts *t, const struct profile_entry *entry,
    const struct profile_function *function, rule_set candidates)
{
	if (function->object == PROFILE_NONE)
		return;
	for (candidates &= t->as_object[function->object]; candidates != 0;
	     candidates &= candidates - 1) {
		const size_t r = (size_t)__builtin_ctzll(candidates);

		if (!matches(rules[r].function, function->name))
			continue;
		t->samples[r * t->profile->nobjects + function->object] +=
		    entry->samples;
		return;
	}
}

static void
count_entry(struct rule_counts *t, const struct profile_entry *entry)
{
	const struct profile *p = t->profile;
	const struct profile_function *leaf =
	    function_at(p, p->nodes[entry->leaf].location);
	const uint32_t outermost = t->outermost[entry->leaf];
	const rule_set runtimes = *runtimes_of(t, entry);

	if (outermost < p->nlocations)
		count(t, entry, function_at(p, outermost),
		    runtimes & t->by_symptom[SYMPTOM_CUT]);
	if (!leaf->named)
		count(
		    t, entry, leaf, runtimes & t->by_symptom[SYMPTOM_UNNAMED]);
	count(t, entry, leaf, runtimes & t->by_symptom[SYMPTOM_RUNS]);
}

static void
give(const struct profile *p, uint64_t samples, enum symptom symptom,
    const char *text, hint_fn *take, void *arg)
{
	static const char *const effects[SYMPTOMS] = { [SYMPTOM_CUT] =
							   "stacks are cut",
		[SYMPTOM_UNNAMED] = "samples are unnamed",
		[SYMPTOM_RUNS] = "samples are affected" };
	char line[sizeof(struct hint_text) + 128];

	(void)snprintf(line, sizeof(line), "%s%% of %s: %s",
	    number_percent(samples, p->quality.samples, 0).text,
	    effects[symptom], text);
	take(arg, line);
}

static bool
is_large(const struct profile *p, uint64_t samples)
{
	return samples >= SAMPLES_MIN &&
	    samples >= p->quality.samples / SHARE_DIVISOR;
}

static bool
has_function(const struct profile *p, const char *pattern)
{
	for (size_t i = 0; pattern != NULL && i < p->nfunctions; i++)
		if (matches(pattern, p->functions[i].name))
			return true;
	return false;
}

/* A rule with a fixed text gets one hint; any other, one for each object. */
static void
give_for_rule(const struct rule_counts *t, size_t r, hint_fn *take, void *arg)
{
	const struct profile *p = t->profile;
	const struct rule *rule = &rules[r];
	const uint64_t *samples = &t->samples[r * p->nobjects];
	struct hint_text described;
	/* Which stacks were cut at a limit is not kept, only how many. */
	const uint64_t explained = rule->describe == describe_cut ?
	    p->quality.overflowed + p->quality.at_max_stack :
	    0;
	uint64_t total = 0;

	for (size_t i = 0; i < p->nobjects; i++) {
		total += samples[i];
		if (rule->describe == NULL ||
		    !is_large(p, excess(samples[i], explained)))
			continue;
		rule->describe(&p->objects[i], &described);
		give(p, samples[i] - explained, rule->symptom, described.text,
		    take, arg);
	}
	if (rule->text == NULL || !is_large(p, total) ||
	    has_function(p, rule->unless))
		return;
	(void)snprintf(described.text, sizeof(described.text), "%s%s%s",
	    rule->text, rule->automatic ? ", or " : "",
	    rule->automatic ? front_end->runtime_support : "");
	give(p, total, rule->symptom, described.text, take, arg);
}

static void
give_for_limits(const struct profile *p, hint_fn *take, void *arg)
{
	const struct profile_quality *q = &p->quality;

	if (is_large(p, q->overflowed))
		give(p, q->overflowed, SYMPTOM_CUT,
		    "they are deeper than the kernel's copy of the stack (64 KiB at most), past which only frame pointers can be followed; build with -fno-omit-frame-pointer",
		    take, arg);
	if (is_large(p, q->at_max_stack))
		give(p, q->at_max_stack, SYMPTOM_CUT,
		    "the kernel stopped following frame pointers at its limit; raise the sysctl kernel.perf_event_max_stack (127 by default), and record again",
		    take, arg);
}

bool
hints_compose(const struct profile *p, hint_fn *take, void *arg)
{
	struct rule_counts t = { .profile = p,
		.as_object = calloc(p->nobjects + 1, sizeof(*t.as_object)),
		.as_runtime = calloc(p->nobjects + 1, sizeof(*t.as_runtime)),
		.runtimes = calloc(p->nthreads + 1, sizeof(*t.runtimes)),
		.outermost = calloc(p->nnodes + 1, sizeof(*t.outermost)),
		.samples =
		    calloc(p->nobjects + 1, RULES * sizeof(*t.samples)) };
	bool ok = t.as_object != NULL && t.as_runtime != NULL &&
	    t.runtimes != NULL && t.outermost != NULL && t.samples != NULL;

	give_for_limits(p, take, arg);
	for (size_t r = 0; r < RULES; r++)
		t.by_symptom[rules[r].symptom] |= (rule_set)1 << r;
	if (ok) {
		match_objects(&t);
		find_outermost(&t);
		ok = find_runtimes(&t);
	}
	for (size_t i = 0; ok && i < p->nentries; i++)
		count_entry(&t, &p->entries[i]);
	for (size_t r = 0; ok && r < RULES; r++)
		give_for_rule(&t, r, take, arg);
	table_free(&t.process_by_pid);
	free(t.as_object);
	free(t.as_runtime);
	free(t.runtimes);
	free(t.outermost);
	free(t.samples);
	return ok;
}
