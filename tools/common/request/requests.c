#include "common/request/requests.h"

#include <stdlib.h>

void
request_free(struct run_request *request)
{
	event_list_free(&request->events);
	free(request->target.processes.items);
	free(request->target.cgroups.items);
	free(request->logs.items);
	free(request->repeat.thresholds);
}
