/* A memory node for any StarPU: a disk that keeps its data in memory, and copies at a known pace. */
#ifndef TIMED_DISK_H
#define TIMED_DISK_H

/* Copies are asynchronous, and take this long, one after another. Gives the node, or aborts. */
unsigned timed_disk_register(double seconds);

#endif
