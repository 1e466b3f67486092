/* Refuses file names that clash or cannot serve, and warns of odd ones. */
#ifndef TOOLS_REQUEST_CHECK_FILES_H
#define TOOLS_REQUEST_CHECK_FILES_H

#include "common/request/requests.h"

/* Declares all of the request's files to overwrite.h. */
int request_check_files(const struct run_request *request);
/* For a command that only prints: declares the inputs and `output' alone. */
int request_check_output(const struct run_request *request);

#endif
