#include "pmc/kernel/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "pmc/kernel/shortage.h"
#include "pmc/kernel/sysfs.h"

enum { FORMAT_BYTES_MAX = 64 << 10 };

static int
open_mounted(const char *path)
{
	const int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct statfs fs;

	if (fd < 0)
		return -1;
	if (fstatfs(fd, &fs) == 0 && fs.f_type == TRACEFS_MAGIC &&
	    faccessat(fd, "events/header_page", R_OK, AT_EACCESS) == 0)
		return fd;
	(void)close(fd);
	return -1;
}

static int
open_detached(void)
{
	const int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	int fd = -1, code;

	if (context < 0)
		return -1;
	if (syscall(
		SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
		fd = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
	code = errno;
	(void)close(context);
	errno = code;
	return fd;
}

int
pmci_tracefs_open(const char *name)
{
	int fd = open_mounted("/sys/kernel/tracing");

	if (fd < 0)
		fd = open_detached();
	if (fd >= 0 || pmci_refusal_shortage(errno) < 0)
		return fd;
	if (errno == ENODEV) {
		(void)pmci_fail(EOPNOTSUPP, PMC_CAUSE_UNSUPPORTED,
		    "%s needs tracefs, which this kernel lacks", name);
		return pmci_remedy("use a kernel with CONFIG_EVENT_TRACING");
	}
	(void)pmci_fail(EACCES, PMC_CAUSE_PRIVILEGE,
	    "%s needs tracefs, which this user can neither read nor mount",
	    name);
	return pmci_remedy("%s",
	    geteuid() == 0 ? "give the container CAP_SYS_ADMIN, or the host's "
			     "/sys/kernel/tracing" :
			     "run with sudo");
}

int64_t
pmci_tracefs_id(int tracefs, const char *event)
{
	char path[PATH_MAX], text[32];

	(void)snprintf(path, sizeof(path), "events/%s/id", event);
	if (pmci_read_text_at(tracefs, path, text, sizeof(text)) < 0)
		return -1;
	return strtoll(text, NULL, 10);
}

char *
pmci_tracefs_format(int tracefs, const char *event)
{
	char path[PATH_MAX], *text = malloc(FORMAT_BYTES_MAX), *copy = NULL;

	(void)snprintf(path, sizeof(path), "events/%s/format", event);
	if (text != NULL &&
	    pmci_read_text_at(tracefs, path, text, FORMAT_BYTES_MAX) >= 0)
		copy = strdup(text);
	free(text);
	return copy;
}
