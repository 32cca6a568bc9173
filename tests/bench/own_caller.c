/* own_caller CALLS: prints the time of a call of one of its own functions. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

__attribute__((noinline)) int own_step(int value) {
  __asm__ volatile("");
  return value + 1;
}

static double now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int count, char** arguments) {
  const long calls = count > 1 ? strtol(arguments[1], NULL, 10) : 1;
  const double start = now_ns();
  int value = 0;
  for (long call = 0; call < calls; ++call) {
    value = own_step(value);
  }
  printf("{\"call_ns\": %f}\n", (now_ns() - start) / (double)value);
  return 0;
}
