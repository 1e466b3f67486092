#include "common/record/runtime_support.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/machine/runtime.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "base/procfs.h"
#include "common/record/runtime_files.h"

enum { VARIABLES_MAX = 2 };

struct variable {
	const char *name, *value;
	/* Ours go before the user's, so that theirs prevail. */
	bool is_list;
	/* What the notice shows of the value; NULL for all of it. */
	const char *gist;
};

/* The patterns are fnmatch(3)'s, with FNM_EXTMATCH. */
static const struct setting {
	const char *title, *cost;
	struct variable variables[VARIABLES_MAX];
	/* A NAME=VALUE, or an argument, with which nothing is set. */
	const char *own_variable, *own_argument;
	/* The files that it causes, but for an argument that asks for each. */
	unsigned files;
	const char *map_argument, *dump_argument;
} settings[RUNTIME_COUNT] = {
	[RUNTIME_PYTHON] = { .title = "Python",
	    .cost =
		"calls may be 10 to 20% slower, and recursion may fail at a depth of 5000",
	    .variables = { { .name = "PYTHONPERFSUPPORT", .value = "1" } },
	    .own_variable = "PYTHON@(PERFSUPPORT|_PERF_JIT_SUPPORT)=?*",
	    .files = RUNTIME_FILE_MAP,
	    .map_argument = "?(* )?(-X)perf?( *)" },
	/* The map is written at once; the dump has lines, but comes late. */
	[RUNTIME_NODE] = { .title = "Node",
	    .cost =
		"it starts and compiles more slowly, and keeps two files in its directory while it runs",
	    .variables = { { .name = "NODE_OPTIONS",
		.value =
		    "--perf-basic-prof --perf-prof --interpreted-frames-native-stack",
		.is_list = true } },
	    .own_variable = "NODE_OPTIONS=*--@(?(no-)perf[-_]|jitless)*",
	    .own_argument =
		"--@(?(no-)perf[-_]@(basic|prof)*|jitless|prof|log[-_]@(all|code|deopt|ic|maps))",
	    .files = RUNTIME_FILE_MAP | RUNTIME_FILE_DUMP,
	    .map_argument = "*--perf[-_]basic[-_]prof*",
	    .dump_argument = "*--perf[-_]prof*" },
	/* An older JVM would refuse to start for the flag it does not know. */
	[RUNTIME_JVM] = { .title = "the JVM",
	    .cost = "compiled code may be a few percent slower",
	    .variables = { { "JAVA_TOOL_OPTIONS",
		"-XX:+PreserveFramePointer -XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:-IgnoreUnrecognizedVMOptions",
		true,
		"-XX:+PreserveFramePointer -XX:+DumpPerfMapAtExit ..." } },
	    .own_variable =
		"@(JAVA_TOOL|JDK_JAVA|_JAVA)_OPTIONS=*DumpPerfMapAtExit*",
	    .own_argument = "*-XX:[-+]DumpPerfMapAtExit*",
	    .files = RUNTIME_FILE_MAP,
	    .map_argument = "*-XX:+DumpPerfMapAtExit*" },
	/* .NET 10 breaks off its dump at the first whole block of stubs. */
	[RUNTIME_DOTNET] = { .title = ".NET",
	    .cost = "it starts and compiles more slowly",
	    .variables = { { .name = "DOTNET_PerfMapEnabled", .value = "2" },
		{ .name = "DOTNET_PerfMapStubGranularity", .value = "2" } },
	    .own_variable = "@(DOTNET|COMPlus)_PerfMapEnabled=?*",
	    .own_argument = "*@(DOTNET|COMPlus)_PerfMapEnabled=*",
	    .files = RUNTIME_FILE_DUMP },
};

struct runtime_support {
	char **environment;
	char *added[RUNTIME_COUNT * VARIABLES_MAX];
	size_t nadded;
	bool set[RUNTIME_COUNT], told[RUNTIME_COUNT];
	char notice[1024];
	struct runtime_files files;
};

static bool
any_matches(const char *pattern, char *const *words)
{
	for (; pattern != NULL && *words != NULL; words++)
		if (fnmatch(pattern, *words, FNM_EXTMATCH) == 0)
			return true;
	return false;
}

static bool
set_variable(struct runtime_support *s, const struct variable *v)
{
	const char *const own = getenv(v->name);
	const bool has_own = own != NULL && own[0] != '\0';
	const size_t length = strlen(v->name);
	char **at = s->environment, *text;

	if (has_own && !v->is_list)
		return true;
	if (asprintf(&text, "%s=%s%s%s", v->name, v->value, has_own ? " " : "",
		has_own ? own : "") < 0)
		return false;
	while (*at != NULL && strncmp(*at, text, length + 1) != 0)
		at++;
	*at = s->added[s->nadded++] = text;
	return true;
}

static bool
set_all(struct runtime_support *s, char *const *command)
{
	size_t count = 0;

	while (environ[count] != NULL)
		count++;
	s->environment =
	    calloc(count + nitems(s->added) + 1, sizeof(*s->environment));
	if (s->environment == NULL)
		return false;
	memcpy(s->environment, environ, count * sizeof(*environ));
	for (size_t r = RUNTIME_NONE + 1; r < RUNTIME_COUNT; r++) {
		const struct variable *const variables = settings[r].variables;

		s->set[r] = !any_matches(settings[r].own_variable, environ) &&
		    !any_matches(settings[r].own_argument, command + 1);
		for (size_t i = 0; s->set[r] && i < VARIABLES_MAX; i++)
			if (variables[i].name != NULL &&
			    !set_variable(s, &variables[i]))
				return false;
	}
	return true;
}

struct runtime_support *
runtime_support_create(char *const *command)
{
	struct runtime_support *const s = calloc(1, sizeof(*s));

	if (s != NULL) {
		runtime_files_init(&s->files, command);
		if (set_all(s, command))
			return s;
	}
	runtime_support_free(s);
	(void)failure_no_memory();
	return NULL;
}

char **
runtime_support_environment(const struct runtime_support *s)
{
	return s->environment;
}

void
runtime_support_follow(struct runtime_support *s, int32_t pid)
{
	if (s->files.command_pid == 0)
		s->files.command_pid = pid;
}

/* For a process that has gone, the command's own arguments stand in. */
static bool
has_argument(const struct runtime_support *s, int32_t pid, const char *pattern)
{
	char text[16384] = "";

	if (pattern == NULL)
		return false;
	if (!pmci_proc_read(pid, 0, "cmdline", text, sizeof(text) - 1) ||
	    text[0] == '\0')
		return any_matches(pattern, s->files.command + 1);
	for (const char *at = text; *at != '\0'; at += strlen(at) + 1)
		if (fnmatch(pattern, at, FNM_EXTMATCH) == 0)
			return true;
	return false;
}

static unsigned
files_caused(
    const struct runtime_support *s, int32_t pid, const struct setting *setting)
{
	unsigned files = setting->files;

	if (has_argument(s, pid, setting->map_argument))
		files &= ~RUNTIME_FILE_MAP;
	if (has_argument(s, pid, setting->dump_argument))
		files &= ~RUNTIME_FILE_DUMP;
	return files;
}

static const char *
compose_notice(struct runtime_support *s, const struct setting *setting)
{
	FILE *const out = fmemopen(s->notice, sizeof(s->notice) - 1, "w");

	if (out == NULL)
		return NULL;
	(void)fprintf(out, "for %s, recording sets", setting->title);
	for (size_t i = 0; i < VARIABLES_MAX; i++) {
		const struct variable *const v = &setting->variables[i];

		if (v->name != NULL && (v->is_list || getenv(v->name) == NULL))
			(void)fprintf(out, v->is_list ? " %s='%s'" : " %s=%s",
			    v->name, v->gist != NULL ? v->gist : v->value);
	}
	(void)fprintf(out, "; %s; to avoid that, %s", setting->cost,
	    front_end->no_runtime_support);
	(void)fclose(out);
	return s->notice;
}

const char *
runtime_support_observe(
    struct runtime_support *s, const struct pmc_record *record)
{
	const struct pmc_record_map *const map = &record->u.map;
	enum runtime r;
	int minor;

	runtime_files_observe(&s->files, record);
	if (record->type != PMC_RECORD_MAP || map->path == NULL ||
	    !s->set[r = runtime_of_file(map->path)])
		return NULL;
	minor = runtime_python_minor(map->path);
	if ((minor >= 0 && minor < PYTHON_MINOR_WITH_FRAMES) ||
	    !runtime_files_is_of_command(&s->files, record->pid))
		return NULL;
	runtime_files_expect(
	    &s->files, record->pid, files_caused(s, record->pid, &settings[r]));
	if (s->told[r] || (r == RUNTIME_PYTHON && minor < 0))
		return NULL;
	s->told[r] = true;
	return compose_notice(s, &settings[r]);
}

void
runtime_support_free(struct runtime_support *s)
{
	if (s == NULL)
		return;
	runtime_files_remove_all(&s->files);
	for (size_t i = 0; i < s->nadded; i++)
		free(s->added[i]);
	free(s->environment);
	free(s);
}
