/* How pmc spells what a remedy tells the user to type. */
#ifndef PMC_REMEDY_SPELLINGS_H
#define PMC_REMEDY_SPELLINGS_H

#include "analysis/util/front_end.h"

extern const struct front_end pmc_spellings;

#endif
