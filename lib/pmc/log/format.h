/* Numbers that the writer and the parser share: see docs/log-format.md. */
#ifndef PMCI_LOG_FORMAT_H
#define PMCI_LOG_FORMAT_H

#include <libpmc/record.h>
#include <pmclog.h>
#include <stdint.h>

#define LOG_FREEBSD_VERSION 0x0A000000u
/* Rises only if a reader of the last version would misread a log. */
#define LOG_FORMAT_VERSION 1u
/* Marks our INITIALIZE record and our extensions: "LPMC", little-endian. */
#define LOG_TAG 0x434D504Cu

enum {
	LOG_OLD_HEADER = 12,
	LOG_OLD_INITIALIZE = 2, /* its type */
	LOG_OLD_INITIALIZE_SIZE = 20,
	LOG_HEADER = 16,
	LOG_RECORD_MAX = 4128,
	LOG_PATH_MAX = 1024, /* FreeBSD's, with the NUL */
	LOG_TASK_NAME = 20,
	LOG_EVENTS_MAX = 65536
};

/* An extension is one or more pieces, each a long USERDATA record. */
enum {
	LOG_PIECE_KIND = 22, /* its offset; the flags follow */
	LOG_PIECE_HEADER = 24,
	LOG_PIECE_MAX = LOG_RECORD_MAX - LOG_PIECE_HEADER,
	LOG_PIECE_MORE = 0x1,      /* another piece follows */
	LOG_PIECE_CONTINUES = 0x2, /* it is not the first */
	LOG_EXTENSION_FORMAT = 0,
	LOG_EXTENSION_BLOCK = 255, /* other kinds are pmc_record_types */
	LOG_STRING_MAX = 1 << 20,
	LOG_WORDS_MAX = 1 << 16, /* of a chain, or of a group's values */
	LOG_BRANCHES_MAX = 4096, /* of a sample */
	LOG_RAW_MAX = 1 << 16,   /* bytes of a sample's raw data */
	LOG_AUX_MAX = 16 << 20,
	LOG_EXTENSION_MAX = LOG_AUX_MAX + 4096
};

/* A block ends with the record or extension that brings it to the target. */
enum {
	LOG_BLOCK_HEADER = 92,
	LOG_BLOCK_TARGET = 32 << 10,
	LOG_BLOCK_MAX = 17 << 20
};
#define LOG_BLOCK_FIRST_WORD                                                \
	(PMCLOG_HEADER_MAGIC << 24 | (uint32_t)PMCLOG_TYPE_USERDATA << 16 | \
	    LOG_BLOCK_HEADER)

/* Our use of a CALLCHAIN's cpuflags. Its spare word holds the weight. */
enum {
	LOG_CC_OURS = 0xFFF8,
	LOG_CC_SHADOW = 0x8, /* an extension has given the sample in full */
	LOG_CC_FLAGS = PMC_SAMPLE_TRUNCATED | PMC_SAMPLE_ABI32 |
	    PMC_SAMPLE_OVERFLOW | PMC_SAMPLE_WHOLE,
	LOG_CC_FLAGS_SHIFT = 3,
	LOG_CC_KERNEL_SHIFT = 8,
	LOG_CC_KERNEL_UNKNOWN = 0xFF,
	LOG_CC_NO_CPU = 0xFFFF
};

#endif
