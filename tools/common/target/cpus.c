#include "common/target/cpus.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "analysis/util/failure.h"
#include "common/request/values.h"

int
cpus_online(cpu_set_t *cpus)
{
	static const char path[] = "/sys/devices/system/cpu/online";
	FILE *file = fopen(path, "re");
	char text[8192] = "";

	if (file == NULL)
		return failure_set(FAILURE_SYSTEM, "cannot read %s: %s", path,
		    strerror(errno));
	(void)!fread(text, 1, sizeof(text) - 1, file);
	(void)fclose(file);
	return value_cpus(path, text, cpus);
}
