#include "pmc/counter/pace.h"

#include "base/macros.h"
#include "base/table.h"

uint64_t
pmci_pace_random(struct pmci_pace *pace)
{
	return hash_mix(++pace->random, 0);
}

uint64_t
pmci_pace_next(struct pmci_pace *pace)
{
	pace->slice = NS_PER_MS;
	return pace->slice / 2 + pmci_pace_random(pace) % pace->slice;
}
