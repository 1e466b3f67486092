#include "analysis/disasm/llvm.h"

#include <dlfcn.h>
#include <elf.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/macros.h"

enum { VERSION_OLDEST = 14, VERSION_NEWEST = 30, PRINT_HEX = 2 };

/* LLVM 15 was the first to know "+all". */
#define ARM64_FEATURES_14                                                     \
	"+v8.8a,+crypto,+sha3,+sm4,+fp16fml,+rand,+spe,+mte,+tme,+ls64,+sme," \
	"+sve2,+sve2-aes,+sve2-sha3,+sve2-sm4,+sve2-bitperm,+f32mm,+f64mm"

static struct instruction_set {
	uint32_t machine;
	const char *target, *triple;
	void *decoder;
} sets[] = {
	{ EM_X86_64, "X86", "x86_64-linux-gnu", NULL },
	{ EM_386, "X86", "i686-linux-gnu", NULL },
	{ EM_AARCH64, "AArch64", "aarch64-linux-gnu", NULL },
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *library;
static void *(*create)(const char *triple, const char *cpu,
    const char *features, void *info, int tag, void *operands, void *symbols);
static int (*set_options)(void *decoder, uint64_t options);
static size_t (*decode)(void *decoder, const uint8_t *code, uint64_t size,
    uint64_t pc, char *text, size_t text_size);

/* Distributions name it in three ways, each with the version. */
static void *
open_newest(void)
{
	void *found = NULL;
	char names[3][32];

	for (int v = VERSION_NEWEST; found == NULL && v >= VERSION_OLDEST;
	     v--) {
		(void)snprintf(
		    names[0], sizeof(names[0]), "libLLVM.so.%d.1", v);
		(void)snprintf(
		    names[1], sizeof(names[1]), "libLLVM-%d.so.1", v);
		(void)snprintf(names[2], sizeof(names[2]), "libLLVM-%d.so", v);
		for (size_t i = 0; found == NULL && i < nitems(names); i++)
			found = dlopen(names[i], RTLD_LAZY);
	}
	return found;
}

static const char *
load(void)
{
	const char *chosen = getenv("PMC_LIBLLVM");
	const bool has_choice = chosen != NULL && chosen[0] != '\0';

	if (library == NULL)
		library =
		    has_choice ? dlopen(chosen, RTLD_LAZY) : open_newest();
	if (library != NULL) {
		*(void **)&create =
		    dlsym(library, "LLVMCreateDisasmCPUFeatures");
		*(void **)&set_options = dlsym(library, "LLVMSetDisasmOptions");
		*(void **)&decode = dlsym(library, "LLVMDisasmInstruction");
	}
	if (create != NULL && set_options != NULL && decode != NULL)
		return NULL;
	return has_choice ?
	    "PMC_LIBLLVM does not name a libLLVM that loads; correct it, or unset it" :
	    "the disassembler, libLLVM 14 or later, is missing; install it (libllvm14 on Debian 12), or name it in PMC_LIBLLVM";
}

static const char *
create_decoder(struct instruction_set *set)
{
	static const char *const parts[] = { "TargetInfo", "TargetMC",
		"Disassembler" };
	const char *problem = load(), *features = "";
	void (*initialize)(void);
	char name[64];

	if (problem != NULL)
		return problem;
	for (size_t i = 0; i < nitems(parts); i++) {
		(void)snprintf(name, sizeof(name), "LLVMInitialize%s%s",
		    set->target, parts[i]);
		if ((*(void **)&initialize = dlsym(library, name)) != NULL)
			initialize();
	}
	/* This function, which is not called, tells LLVM 15 from 14. */
	if (set->machine == EM_AARCH64)
		features = dlsym(library, "LLVMGetAggregateElement") != NULL ?
		    "+all" :
		    ARM64_FEATURES_14;
	set->decoder = create(set->triple, "", features, NULL, 0, NULL, NULL);
	if (set->decoder == NULL)
		return "this libLLVM was built without its instruction set; name another in PMC_LIBLLVM";
	(void)set_options(set->decoder, PRINT_HEX);
	return NULL;
}

void *
llvm_decoder(uint32_t machine, const char **problem)
{
	void *decoder = NULL;

	*problem = "only x86 and arm64 code can be disassembled";
	(void)pthread_mutex_lock(&lock);
	for (size_t i = 0; i < nitems(sets); i++) {
		if (sets[i].machine != machine)
			continue;
		*problem =
		    sets[i].decoder == NULL ? create_decoder(&sets[i]) : NULL;
		decoder = sets[i].decoder;
	}
	(void)pthread_mutex_unlock(&lock);
	return decoder;
}

size_t
llvm_decode(void *decoder, const uint8_t *code, size_t size, char *text,
    size_t text_size)
{
	return decode(decoder, code, size, 0, text, text_size);
}
