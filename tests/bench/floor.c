/* The least that any tracer must do: two counter readings and an id, into a ring in memory. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <stdint.h>
#include <unistd.h>

#include "tiny.h"

enum { kRingSize = 1024 };

struct entry {
  uint64_t start;
  uint64_t end;
  uint64_t id;
};

static __thread volatile struct entry ring[kRingSize] __attribute__((tls_model("initial-exec")));
static __thread unsigned next __attribute__((tls_model("initial-exec")));
static int (*real_step)(int);
static ssize_t (*real_write)(int, const void*, size_t);

__attribute__((constructor)) static void find_real(void) {
  *(void**)&real_step = dlsym(RTLD_NEXT, "tiny_step");
  *(void**)&real_write = dlsym(RTLD_NEXT, "write");
}

static inline void record(uint64_t start) {
  volatile struct entry* entry = &ring[next++ % kRingSize];
  entry->end = __builtin_ia32_rdtsc();
  entry->start = start;
  entry->id = 1;
}

int tiny_step(int value) {
  const uint64_t start = __builtin_ia32_rdtsc();
  const int result = real_step(value);
  record(start);
  return result;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t write(int file, const void* bytes, size_t count) {
  const uint64_t start = __builtin_ia32_rdtsc();
  const ssize_t result = real_write(file, bytes, count);
  record(start);
  return result;
}
