#include "analysis/elf/demangle.h"

#include <setjmp.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "analysis/elf/symbols.h"

typedef int demangler_fn(const char *, int, demangle_callbackref, void *);

struct demangle_buffer {
	char *text;
	size_t length;
	jmp_buf full;
};

/* Back references let a short name grow exponentially, so jump out. */
static void
append(const char *text, size_t length, void *arg)
{
	struct demangle_buffer *out = arg;

	if (length >= DEMANGLED_MAX - sizeof("@plt") - out->length)
		longjmp(out->full, 1);
	memcpy(out->text + out->length, text, length);
	out->length += length;
	out->text[out->length] = '\0';
}

static bool
run_demangler(
    demangler_fn *demangler, int options, const char *name, char *plain)
{
	struct demangle_buffer out = { .text = plain };

	if (setjmp(out.full) != 0)
		return false;
	return demangler(name, options, append, &out) != 0 && out.length > 0;
}

bool
demangle_name(const char *name, char plain[DEMANGLED_MAX])
{
	const size_t length = strcspn(name, "@");
	char bare[SYMBOL_NAME_MAX + 1];

	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R') ||
	    length > SYMBOL_NAME_MAX)
		return false;
	memcpy(bare, name, length);
	bare[length] = '\0';
	/*
	 * Rust's older names are valid C++ too, so it goes first. The C++
	 * limit refuses any name over 1024 bytes; ours bounds the stack.
	 */
	if (!run_demangler(rust_demangle_callback, 0, bare, plain) &&
	    !run_demangler(
		cplus_demangle_v3_callback, DMGL_NO_RECURSE_LIMIT, bare, plain))
		return false;
	if (strcmp(name + length, "@plt") == 0)
		memcpy(plain + strlen(plain), "@plt", sizeof("@plt"));
	return true;
}
