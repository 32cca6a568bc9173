#include "tiny.h"

int tiny_step(int value) { return value + 1; }
int tiny_other(int value) { return value + 2; }
