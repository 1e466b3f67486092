/* Why an image's file cannot be used, and which option would supply it. */
#ifndef ANALYSIS_MACHINE_MISSING_FILE_H
#define ANALYSIS_MACHINE_MISSING_FILE_H

enum missing_file {
	MISSING_OTHER_BUILD,
	MISSING_OTHER_MACHINE,
	MISSING_CHANGED,
	MISSING_NOT_HERE,
	MISSING_OTHER_KERNEL,
	MISSING_NO_KERNEL_DEBUG,
	MISSING_KINDS
};

/* "CAUSE; give OPTION ...", which lasts. Any thread may call it. */
const char *missing_file_text(enum missing_file why);

#endif
