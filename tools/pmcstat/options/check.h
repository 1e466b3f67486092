/*
 * Refuses options that contradict each other. One that would do nothing is
 * refused too, or gets a warning if a released version accepted it.
 */
#ifndef PMCSTAT_OPTIONS_CHECK_H
#define PMCSTAT_OPTIONS_CHECK_H

#include "common/options/parser.h"

/* Call it after fill_defaults(). It also checks the request's files. */
int check_options(struct option_parser *parser);

#endif
