/* Four steps that compute, wait, write and leak. With "serve", many calls and children first. */
#include <shim/annotate.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shelf.h"

static void* volatile block;

__attribute__((noinline)) static void compute(void) {
  for (volatile long round = 0; round < 5000000; round = round + 1) {
  }
}

__attribute__((noinline)) static void step(long number) {
  SHIM_SCOPE("step");
  compute();
  usleep(20000);
  block = malloc(48);
  block = NULL;
  shelf_begin("store");
  const int shelf = shelf_open("shelf.txt");
  shelf_put(shelf, "overlong", number == 3 ? 8 : 4);
  shelf_close(shelf);
  shelf_end();
  SHIM_COUNTER("steps done", (double)number);
}

static void fork_child(void) {
  if (fork() == 0) {
    _exit(access("absent.txt", R_OK) == 0);
  }
  wait(NULL);
}

static void serve(void) {
  for (int child = 0; child < 100; ++child) {
    fork_child();
  }
  for (int call = 0; call < 140000; ++call) {
    shelf_room();
  }
}

int main(int count, char** arguments) {
  fork_child();
  if (count > 1 && strcmp(arguments[1], "serve") == 0) {
    serve();
  }
  for (long number = 1; number <= 4; ++number) {
    step(number);
  }
  return 0;
}
