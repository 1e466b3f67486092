#include "analysis/machine/missing_file.h"

#include <pthread.h>
#include <stdio.h>

#include "analysis/util/front_end.h"

static char texts[MISSING_KINDS][256];

static void
format_texts(void)
{
	const char *root = front_end->root, *kernel_dir = front_end->kernel_dir;
	const char *const parts[MISSING_KINDS][3] = {
		[MISSING_OTHER_BUILD] = { "the file there is another build",
		    root, "a root that holds the recorded one" },
		[MISSING_OTHER_MACHINE] = { "it was recorded on another machine, with no build id",
		    root, "a root that holds it" },
		[MISSING_CHANGED] = { "it has no recorded build id, and has changed since",
		    root, "a root that holds the recorded file" },
		[MISSING_NOT_HERE] = { "the file is not here", root,
		    "a root that holds it" },
		[MISSING_OTHER_KERNEL] = { "another kernel is running here",
		    kernel_dir,
		    "a folder that holds the recorded vmlinux and modules" },
		[MISSING_NO_KERNEL_DEBUG] = { "its debug file is not here",
		    kernel_dir,
		    "a folder that holds the recorded vmlinux and modules" },
	};

	for (size_t i = 0; i < MISSING_KINDS; i++)
		(void)snprintf(texts[i], sizeof(texts[i]), "%s; give %s %s",
		    parts[i][0], parts[i][1], parts[i][2]);
}

const char *
missing_file_text(enum missing_file why)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	(void)pthread_once(&once, format_texts);
	return texts[why];
}
