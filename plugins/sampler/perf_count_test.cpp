#include "perf_count.hpp"

#include "support/profile.hpp"

namespace shim::test {

TEST_CASE("a counter that shares the hardware is scaled up to the present") {
  perf_event_mmap_page page{};
  page.offset = 1000;
  page.time_enabled = page.time_running = 100;
  page.cap_user_time = 1;
  page.time_offset = 300;  // with a factor of 0, all the time since the update
  CHECK(sampler::read_count(page).value == 1000);
  CHECK_FALSE(sampler::read_count(page).is_scaled);

  page.time_enabled = 200;
  CHECK(sampler::read_count(page).value == 5000);
  CHECK(sampler::read_count(page).is_scaled);

  page.index = 1;  // it is counting now
  CHECK(sampler::read_count(page).value == 1250);
}

}  // namespace shim::test
