/* Prints what some constructs of each runtime take, in nanoseconds, as JSON. */
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#ifdef WITH_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

enum { kCount = 20000, kLongRegions = 1000, kLongRegionSteps = 100000 };

static void work(int steps) {
  for (int step = 0; step < steps; ++step) {
    __asm__ volatile("");
  }
}

static void regions(int count, int steps) {
  for (int index = 0; index < count; ++index) {
#pragma omp parallel num_threads(2)
    work(steps);
  }
}

static void empty_regions(int count) { regions(count, 0); }
static void long_regions(int count) { regions(count, kLongRegionSteps); }

static void tasks(int count) {
#pragma omp parallel num_threads(2)
  for (int index = 0; index < count; ++index) {
#pragma omp task
    work(1);
  }
}

static void free_locks(int count) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  for (int index = 0; index < count; ++index) {
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
  }
}

static void measure(const char* name, void (*run)(int), int count) {
  run(count / 100);
  const double start_s = omp_get_wtime();
  run(count);
  printf("\"%s\": %.1f", name, (omp_get_wtime() - start_s) * 1e9 / count);
}

#ifdef WITH_NVTX
static void ranges(int count) {
  for (int index = 0; index < count; ++index) {
    nvtxRangePushA("forward pass");
    nvtxRangePop();
  }
}
#endif

int main(void) {
  printf("{");
  measure("a free mutex", free_locks, 50 * kCount);
#ifdef WITH_NVTX
  printf(", ");
  measure("an NVTX range", ranges, 50 * kCount);
#endif
  printf(", ");
  measure("an empty region", empty_regions, kCount);
  printf(", ");
  measure("a region with work", long_regions, kLongRegions);
  printf(", ");
  measure("an empty task", tasks, kCount);
  printf("}\n");
  return 0;
}
