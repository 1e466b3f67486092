#ifndef BASE_PROMPT_WAKEUPS_H
#define BASE_PROMPT_WAKEUPS_H

/* Asks that the calling thread run soon after it is woken, on a busy CPU too.
 */
void pmci_ask_for_prompt_wakeups(void);

#endif
