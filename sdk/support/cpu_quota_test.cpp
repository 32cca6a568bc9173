#include <shim/support/cpu_quota.hpp>

#include "support/profile.hpp"

namespace shim::test {

TEST_CASE_FIXTURE(Sandbox, "a CPU quota is the least on the way up the cgroups") {
  std::filesystem::create_directories(*this / "job/step/task");
  std::filesystem::create_directories(*this / "cpu/free");
  write("job/cpu.max", "150000 100000\n");
  write("job/step/cpu.max", "400000 100000\n");
  write("job/step/task/cpu.max", "max 100000\n");
  write("cpu/cpu.cfs_quota_us", "25000\n");
  write("cpu/cpu.cfs_period_us", "50000\n");
  write("cpu/free/cpu.cfs_quota_us", "-1\n");
  write("cpu/free/cpu.cfs_period_us", "100000\n");
  const auto quota = [this](const char* listing) { return find_cpu_quota(listing, *this / "."); };
  CHECK(quota("0::/job/step/task\n").millicpus == 1500);
  CHECK(quota("0::/job/step/task\n").group == quota("0::/job\n").group);
  CHECK(quota("3:cpuset:/job\n0::/\n").millicpus == 0);
  CHECK(quota("2:cpu,cpuacct:/free\n0::/\n").millicpus == 500);
  CHECK(quota("2:cpu:/docker/not-mounted-so\n").millicpus == 500);
  CHECK(quota("2:cpu:/\n").group != quota("0::/job\n").group);
}

}  // namespace shim::test
