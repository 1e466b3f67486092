#include "pmc/kernel/shortage.h"

#include <errno.h>
#include <sys/resource.h>

#include "base/error.h"

int
pmci_refusal_shortage(int code)
{
	struct rlimit limit = { 0, 0 };

	if (code == ENOMEM)
		return pmci_no_memory();
	if (code == ENFILE) {
		(void)pmci_fail(code, PMC_CAUSE_DESCRIPTORS,
		    "the system is out of file descriptors");
		return pmci_remedy("raise the sysctl fs.file-max");
	}
	if (code != EMFILE)
		return 0;
	(void)getrlimit(RLIMIT_NOFILE, &limit);
	(void)pmci_fail(code, PMC_CAUSE_DESCRIPTORS,
	    "the limit of %llu file descriptors is reached",
	    (unsigned long long)limit.rlim_cur);
	return pmci_remedy("raise it with ulimit -n: each event takes a "
			   "descriptor for each thread or CPU");
}
