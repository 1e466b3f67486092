/* Showing a file in the user's browser. */
#ifndef PMC_BROWSER_H
#define PMC_BROWSER_H

/*
 * Runs $BROWSER and waits for it, since it may need the terminal; or else, on a
 * desktop, starts xdg-open(1). Returns 1 if it did, 0 if there is no browser,
 * or -1 after failure_set().
 */
int browser_open(char *path);

#endif
