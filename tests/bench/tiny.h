/* A library whose functions do next to nothing, so that a tracer's cost stands out. */
#ifndef TINY_H
#define TINY_H

int tiny_step(int value);
int tiny_other(int value);

#endif
