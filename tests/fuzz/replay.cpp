// shim_fuzz --target=NAME SEEDS FINDINGS: runs a target over two folders, without libFuzzer.
// Seeds must be accepted. Findings may be refused, but within the limits on time and memory.
#include <sys/resource.h>

#include <cstdio>

#include "targets.hpp"

namespace {

constexpr rlim_t kMostCpuSeconds = 120;
constexpr long kMostResidentKib = 1 << 20;

std::string replay(const shim::Path& path) {
  std::printf("%s\n", path.c_str());
  std::fflush(stdout);
  std::string refusal = shim::fuzz::refusal_of(shim::File::open(path).read_all(SIZE_MAX));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  shim::fuzz::require(usage.ru_maxrss < kMostResidentKib, "a small input needs little memory");
  return refusal;
}

}  // namespace

int main(int count, char** words) {
  if (count != 4) {
    std::fputs("usage: shim_fuzz --target=NAME SEEDS FINDINGS\n", stderr);
    return 2;
  }
  const rlimit cpu{kMostCpuSeconds, kMostCpuSeconds};
  setrlimit(RLIMIT_CPU, &cpu);
  shim::fuzz::choose_target({words[1], "--every-export"});
  const std::vector<shim::Path> seeds = shim::list_directory(words[2], "");
  shim::fuzz::require(!seeds.empty(), "there are seeds");
  for (const shim::Path& seed : seeds) {
    if (const std::string refusal = replay(seed); !refusal.empty()) {
      std::fprintf(stderr, "the seed is refused: %s\n", refusal.c_str());
      return 1;
    }
  }
  for (const shim::Path& finding : shim::list_directory(words[3], "")) {
    replay(finding);
  }
  return 0;
}
