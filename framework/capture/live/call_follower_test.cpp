#include "capture/live/call_follower.hpp"

#include <doctest/doctest.h>

#include <random>

namespace shim::live {

TEST_CASE("a follower counts the bytes of formed calls once, whenever it looks") {
  constexpr uint16_t kFileKey = 1;
  constexpr uint16_t kBytesKey = 2;
  std::vector<uint64_t> words(1 << 16);
  shim_writer writer{sizeof writer,
                     SHIM_CLOCK_MONOTONIC,
                     reinterpret_cast<uintptr_t>(words.data()),
                     1,
                     1,
                     words.size(),
                     0,
                     nullptr};
  shim_forms forms{};
  Sums sums;
  sums.keys.file = kFileKey;
  sums.keys.bytes = kBytesKey;
  CallFollower follower(sums);
  uint64_t now = 0;
  uint64_t position = 1;
  const auto look = [&] {
    follower.complete(1, [&words](uint64_t at) { return words.at(at); });
    std::span rest = std::span<const uint64_t>(words).subspan(position);
    follower.add(rest, position, now + 1, true);
    position = static_cast<uint64_t>(rest.data() - words.data());
    follower.pass_to(now);
  };
  std::mt19937_64 random(1);  // NOLINT(cert-*)
  std::map<uint32_t, Figures> expected;
  for (int call = 0; call < 5000; ++call) {
    const shim_form form{static_cast<uint32_t>(1 + random() % 4),
                         static_cast<uint32_t>(1 + random() % 30), kFileKey, kBytesKey};
    shim_slot slot{};
    REQUIRE(shim_write_formed_call_begin(&writer, &forms, form, &slot, now += 1 + random() % 99));
    if (random() % 3 == 0) {
      look();
      REQUIRE(follower.detail(0)->text_id == form.text_id);
    }
    const uint64_t ticks = 1 + random() % 999;
    const uint64_t bytes = random() % 20'000;
    if (!shim_complete_formed_call(&writer, &slot, now += ticks, bytes)) {
      shim_write_formed_call_end(&writer, &slot, now, SHIM_END_WITH_ATTRIBUTES);
      shim_write_number(&writer, kBytesKey, static_cast<int64_t>(bytes));
    }
    expected[form.function_id].add({.calls = 1, .bytes = bytes, .total_time = ticks});
  }
  look();
  for (const auto& [id, figures] : expected) {
    const Figures& found = sums.functions.at({id, 0});
    CHECK(std::tie(found.calls, found.bytes, found.total_time) ==
          std::tie(figures.calls, figures.bytes, figures.total_time));
  }
}

}  // namespace shim::live
