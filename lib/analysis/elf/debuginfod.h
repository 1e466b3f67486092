/* Downloads by build id, through one client that all threads share. */
#ifndef ANALYSIS_ELF_DEBUGINFOD_H
#define ANALYSIS_ELF_DEBUGINFOD_H

#include "analysis/elf/binary.h"

enum debuginfod_artifact { DEBUGINFOD_DEBUGINFO, DEBUGINFOD_EXECUTABLE };

/* Whether the user has named servers in DEBUGINFOD_URLS. */
bool debuginfod_has_servers(void);
/* The file's path in the client's cache, for the caller to free; or NULL. */
char *debuginfod_download(
    enum debuginfod_artifact artifact, const struct build_id *id);

#endif
