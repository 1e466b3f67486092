/* The language runtimes that get special care, known by the files they map. */
#ifndef ANALYSIS_MACHINE_RUNTIME_H
#define ANALYSIS_MACHINE_RUNTIME_H

#include <stdbool.h>

enum runtime {
	RUNTIME_NONE,
	RUNTIME_PYTHON,
	RUNTIME_NODE,
	RUNTIME_JVM,
	RUNTIME_DOTNET,
	RUNTIME_COUNT
};

/* The first CPython 3 that can give each Python call a native frame. */
enum { PYTHON_MINOR_WITH_FRAMES = 12 };

/* The runtime of which a mapped file is the main part. */
enum runtime runtime_of_file(const char *path);
/* 12 for python3.12 or libpython3.12.so; -1 if the path gives no version. */
int runtime_python_minor(const char *path);
/* Whether generated code of that name stands for a Python function. */
bool runtime_is_python_frame(const char *name);

#endif
