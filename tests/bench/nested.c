/* A fixed amount of work, 30 calls deep, with no frame pointers. Prints the seconds that it took.
 */
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum { kSlots = 1 << 15, kDepth = 30, kRounds = 1600, kSteps = 100000 };

static uint32_t table[kSlots];

__attribute__((noinline)) static uint64_t shuffle(uint64_t state) {
  for (int step = 0; step < kSteps; ++step) {
    state = state * 6364136223846793005U + table[state >> 49] + 1;
    table[(state >> 20) % kSlots] ^= (uint32_t)state;
  }
  return state;
}

__attribute__((noinline)) static uint64_t descend(int depth, uint64_t state) {
  volatile uint64_t result = depth == 0 ? shuffle(state) : descend(depth - 1, state);
  return result;
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(void) {
  const double start = seconds();
  uint64_t state = 1;
  for (int round = 0; round < kRounds; ++round) {
    state = descend(kDepth, state);
  }
  printf("%f\n", seconds() - start);
  return state == 0;
}
