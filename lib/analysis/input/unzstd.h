/* Unpacks a zstd stream that comes in pieces, and may stop anywhere. */
#ifndef ANALYSIS_INPUT_UNZSTD_H
#define ANALYSIS_INPUT_UNZSTD_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* 128 MiB: what zstd's highest level uses, and `zstd -d' accepts. */
enum { UNZSTD_WINDOW_LOG_MAX = 27 };

struct unzstd;

/* `name' is for messages, and must outlive the decoder. */
struct unzstd *unzstd_create(const char *name);
void unzstd_free(struct unzstd *z);

/* The piece must stay in place until unzstd_read() has returned 0. */
void unzstd_feed(struct unzstd *z, const void *data, size_t size);
/* Returns how many bytes it gave, 0 if it needs another piece, or -1. */
ssize_t unzstd_read(struct unzstd *z, void *buffer, size_t size);
bool unzstd_in_frame(const struct unzstd *z);
bool unzstd_is_damaged(const struct unzstd *z);

#endif
