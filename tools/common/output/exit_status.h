/* How a tool ends after a failure. */
#ifndef TOOLS_OUTPUT_EXIT_STATUS_H
#define TOOLS_OUTPUT_EXIT_STATUS_H

/* For the last failure: a code of sysexits(3), or the command's own status. */
int exit_status_of_failure(void);

#endif
