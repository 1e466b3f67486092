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
	bool is_list; /* ours go before the user's, so that theirs prevail */
	const char
	    *gist; /* of the value, for the notice; or NULL for all of it */
};

/* The patterns are fnmatch(3)'s, with FNM_EXTMATCH. */
static const struct setting {
	const char *title, *cost;
	struct variable variables[VARIABLES_MAX];
	/* NAME=VALUE, or an argument, by which the user has made the choice. */
	const char *own_variable, *own_argument;
} settings[RUNTIME_COUNT] = {
	[RUNTIME_PYTHON] = { "Python",
	    "calls may be 10 to 20% slower, and deep recursion uses the C stack",
	    { { "PYTHONPERFSUPPORT", "1" } },
	    "PYTHON@(PERFSUPPORT|_PERF_JIT_SUPPORT)=?*", "?(-X)perf?(_jit)" },
	/* The map is written at once; the dump has lines, but comes late. */
	[RUNTIME_NODE] = { "Node",
	    "it starts and compiles more slowly, and keeps two files in its directory while it runs",
	    { { "NODE_OPTIONS",
		"--perf-basic-prof --perf-prof --interpreted-frames-native-stack",
		true } },
	    "NODE_OPTIONS=*--@(?(no-)perf[-_]|jitless)*",
	    "--@(?(no-)perf[-_]@(basic|prof)*|jitless|prof|log[-_]@(all|code|deopt|ic|maps))" },
	/* Before Java 17, the JVM would refuse to start for the unknown flag.
	 */
	[RUNTIME_JVM] = { "the JVM",
	    "compiled code may be a few percent slower",
	    { { "JAVA_TOOL_OPTIONS",
		"-XX:+PreserveFramePointer -XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:-IgnoreUnrecognizedVMOptions",
		true,
		"-XX:+PreserveFramePointer -XX:+DumpPerfMapAtExit ..." } },
	    "@(JAVA_TOOL|JDK_JAVA|_JAVA)_OPTIONS=*@(DumpPerfMapAtExit|IgnoreUnrecognized)*",
	    "*-XX:[-+]DumpPerfMapAtExit*" },
	/* .NET 10 breaks off its dump at the first whole block of stubs. */
	[RUNTIME_DOTNET] = { ".NET", "it starts and compiles more slowly",
	    { { "DOTNET_PerfMapEnabled", "2" },
		{ "DOTNET_PerfMapStubGranularity", "2" } },
	    "@(DOTNET|COMPlus)_PerfMapEnabled=?*", NULL },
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

		/* "perf" may be an argument of anything, but does no harm. */
		s->set[r] = !any_matches(settings[r].own_variable, environ) &&
		    (r == RUNTIME_PYTHON ||
			!any_matches(settings[r].own_argument, command + 1));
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

/* Whether the process would have written its files without us. */
static bool
has_own_argument(const struct runtime_support *s, int32_t pid, enum runtime r)
{
	char text[16384] = "";

	if (settings[r].own_argument == NULL)
		return false;
	if (!pmci_proc_read(pid, 0, "cmdline", text, sizeof(text) - 1) ||
	    text[0] == '\0')
		return any_matches(
		    settings[r].own_argument, s->files.command + 1);
	for (const char *at = text; *at != '\0'; at += strlen(at) + 1)
		if (fnmatch(settings[r].own_argument, at, FNM_EXTMATCH) == 0)
			return true;
	return false;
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
	    !runtime_files_is_of_command(&s->files, record->pid) ||
	    has_own_argument(s, record->pid, r))
		return NULL;
	runtime_files_expect(&s->files, record->pid);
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
