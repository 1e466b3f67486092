/* Completes the requested events with what depends on this machine. */
#ifndef TOOLS_RUN_PREPARE_EVENTS_H
#define TOOLS_RUN_PREPARE_EVENTS_H

#include "common/request/requests.h"

/*
 * Adds the hardware's default and top-down events, resolves symbols, and gives
 * each system event its CPUs.
 */
int prepare_events(struct run_request *request);

#endif
