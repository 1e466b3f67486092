#include "analysis/machine/runtime.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

static const char *
name_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash != NULL ? slash + 1 : path;
}

enum runtime
runtime_of_file(const char *path)
{
	static const struct {
		const char *stem;
		enum runtime runtime;
	} files[] = { { "python", RUNTIME_PYTHON },
		{ "libpython", RUNTIME_PYTHON }, { "node", RUNTIME_NODE },
		{ "nodejs", RUNTIME_NODE }, { "libnode", RUNTIME_NODE },
		{ "libjvm", RUNTIME_JVM }, { "libcoreclr", RUNTIME_DOTNET },
		{ "memfd:doublemapper", RUNTIME_DOTNET } };
	const char *const name = name_of(path);
	/* A version, a suffix or " (deleted)" may follow. */
	const size_t length = strcspn(name, "0123456789. ");

	for (size_t i = 0; i < nitems(files); i++)
		if (strlen(files[i].stem) == length &&
		    strncmp(name, files[i].stem, length) == 0)
			return files[i].runtime;
	return RUNTIME_NONE;
}

int
runtime_python_minor(const char *path)
{
	static const char stem[] = "python3.";
	const char *at = strstr(name_of(path), stem);
	size_t digits;

	if (at == NULL)
		return -1;
	at += strlen(stem);
	digits = strspn(at, "0123456789");
	return digits == 1 || digits == 2 ? (int)strtol(at, NULL, 10) : -1;
}

bool
runtime_is_python_frame(const char *name)
{
	return strncmp(name, "py::", 4) == 0;
}
