/* Reading a running process's memory, without stopping it. */
#ifndef ANALYSIS_SYMBOLS_PROCESS_MEMORY_H
#define ANALYSIS_SYMBOLS_PROCESS_MEMORY_H

#include <sys/uio.h>

#include <stdint.h>

/*
 * Returns how many bytes could be read: none if the process has gone, or if
 * ptrace(2) would refuse to attach to it.
 */
static inline size_t
process_memory_read(int32_t pid, uint64_t address, void *to, size_t size)
{
	const struct iovec local = { to, size };
	const struct iovec remote = { (void *)(uintptr_t)address, size };
	const ssize_t got = process_vm_readv(pid, &local, 1, &remote, 1, 0);

	return got > 0 ? (size_t)got : 0;
}

#endif
