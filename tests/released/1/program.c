/* A program built on the headers of release 1: ranges, a counter, files, a child and a leak. */
#include <fcntl.h>
#include <shim/annotate.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void* volatile block;

static int save(const char* text, size_t bytes) {
  SHIM_SCOPE("save");
  const int file = open("saved.txt", O_WRONLY | O_CREAT | O_APPEND, 0644);
  const ssize_t written = write(file, text, bytes);
  SHIM_COUNTER("bytes saved", (double)written);
  return close(file);
}

__attribute__((noinline)) static void compute(void) {
  for (volatile long step = 0; step < 20000000; step = step + 1) {
  }
}

int main(void) {
  block = malloc(48);
  block = NULL;
  compute();
  if (fork() == 0) {
    _exit(save("child\n", 6));
  }
  wait(NULL);
  return save("parent\n", 7) != 0 || access("absent.txt", R_OK) == 0;
}
