/* For defining a function of the C library in its place. */
#ifndef MODEL_INTERPOSE_H
#define MODEL_INTERPOSE_H

#include <dlfcn.h>

#define EXPORT __attribute__((visibility("default")))

/* The definition that ours hides. */
#define NEXT(name)                                      \
	__extension__({                                 \
		static void *_Atomic next;              \
		if (next == NULL)                       \
			next = dlsym(RTLD_NEXT, #name); \
		(__typeof__(&(name)))next;              \
	})

/* The name that a program built for large files calls. */
#define ALSO_64(name) __asm__(".globl " #name "64\n.set " #name "64, " #name)

#endif
