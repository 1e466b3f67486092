/* A heap of huge pages, for the tables that large recordings fill. */
#ifndef COMMON_REPORT_HUGE_HEAP_H
#define COMMON_REPORT_HUGE_HEAP_H

/* Acts once, for the first log that is a large file. It is only advice. */
void huge_heap_for_log(int fd);

#endif
