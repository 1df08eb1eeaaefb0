/* A library that submits and waits through one wrapper each, as many solvers do. */
#ifndef SAMPLING_TILE_LIBRARY_H
#define SAMPLING_TILE_LIBRARY_H

void library_factor(long microseconds);
void library_update(long microseconds);
void library_wait(void);

#endif
