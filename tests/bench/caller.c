/* caller CALLS THREADS [mixed]: prints the time of a call on each thread, and the peak resident
 * memory. Mixed calls go to two functions by turns, so that no reader can take them as a block. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#include "tiny.h"

static long call_count;

static void* make_calls(void* unused) {
  int value = 0;
  for (long call = 0; call < call_count; ++call) {
    value = tiny_step(value);
  }
  return unused;
}

static void make_mixed_calls(void) {
  int value = 0;
  for (long call = 0; call < call_count; call += 2) {
    value = tiny_other(tiny_step(value));
  }
}

static double now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Not getrusage, whose peak includes the process that this one was forked from. */
static long peak_resident_kib(void) {
  char line[256];
  long peak = 0;
  FILE* status = fopen("/proc/self/status", "r");
  while (status != NULL && fgets(line, sizeof line, status) != NULL) {
    if (strncmp(line, "VmHWM:", 6) == 0) {
      peak = strtol(line + 6, NULL, 10);
    }
  }
  return peak;
}

int main(int count, char** arguments) {
  if (count < 3) {
    return 2;
  }
  call_count = strtol(arguments[1], NULL, 10);
  const int has_second_thread = strcmp(arguments[2], "2") == 0;
  /* With "wait" for THREADS, it lets Shim attach until its input ends. */
  if (strcmp(arguments[2], "wait") == 0) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
    (void)getchar();
  }
  pthread_t second = 0;
  const double start = now_ns();
  if (has_second_thread) {
    pthread_create(&second, NULL, make_calls, NULL);
  }
  if (count > 3) {
    make_mixed_calls();
  } else {
    make_calls(NULL);
  }
  if (has_second_thread) {
    pthread_join(second, NULL);
  }
  const double call_ns = (now_ns() - start) / (double)call_count;
  printf("{\"call_ns\": %f, \"peak_kib\": %ld}\n", call_ns, peak_resident_kib());
  return 0;
}
