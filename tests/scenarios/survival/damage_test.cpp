// Damage to a capture never passes in silence.
#include <random>

#include "capture/format/format.hpp"
#include "formats/input.hpp"
#include "support/unchanged.hpp"

namespace shim::test {
namespace {

struct Damage : Unchanged {
  // The calls and their bytes, or else that there was a warning or an error.
  std::string figures() const {
    try {
      RunReader run = open_input(*this / "out");
      int64_t count = 0;
      int64_t bytes = 0;
      run.for_each([&](const shim_event& event) {
        bytes += event.attribute_count == 2 ? event.attributes[1].number : 0;
        return ++count > 0;
      });
      return run.warnings().empty() ? format("{} calls, {} bytes", count, bytes) : kWarned;
    } catch (const Error&) {
      return kWarned;
    }
  }

  static constexpr size_t kSeal =
      offsetof(capture::FileHeader, facts) + offsetof(capture::ProcessFacts, seal);
  static constexpr const char* kWarned = "warned";
  const Strings program{"dd", "if=/dev/zero", "of=/dev/null", "bs=3", "count=3000", "status=none"};
};

}  // namespace

TEST_CASE_FIXTURE(Damage,
                  "damage: every zeroed page and flipped bit of a finished run is noticed") {
  SUBCASE("launched") { succeed({}, program); }
  SUBCASE("preloaded") { run(program, preloading()); }
  REQUIRE(figures() != kWarned);
  const Path capture = captures().at(0);
  const std::string whole = read_text(capture);
  for (size_t offset = 0; offset < whole.size(); offset += capture::kBlockBytes) {
    const std::string zeroed =
        std::string(whole).replace(offset, capture::kBlockBytes, capture::kBlockBytes, '\0');
    write(capture, zeroed);
    CHECK_MESSAGE((figures() == kWarned) == (zeroed != whole), offset);
  }
  std::mt19937_64 random(1);  // NOLINT(cert-msc51-cpp)
  for (size_t turn = 0; turn < 300; ++turn) {
    // The first turns are for the format's version and the seal itself.
    const size_t bit = turn < 8    ? 64 + turn
                       : turn < 72 ? 8 * kSeal + turn - 8
                                   : random() % (8 * (turn % 2 == 0 ? whole.size() : 2048));
    std::string flipped = whole;
    flipped[bit / 8] = static_cast<char>(flipped[bit / 8] ^ 1 << bit % 8);
    write(capture, flipped);
    CHECK_MESSAGE(figures() == kWarned, bit);
  }
}

TEST_CASE_FIXTURE(Damage, "damage: without a seal, the structure shows a zeroed page") {
  succeed({}, program);
  const Path capture = captures().at(0);
  const std::string whole = read_text(capture).replace(kSeal, 8, 8, '\0');
  write(capture, whole);
  const std::string sound = figures();
  REQUIRE(sound != kWarned);
  // Without its last records, it looks as if the process had died earlier.
  const size_t last_page =
      whole.find_last_not_of('\0') / capture::kBlockBytes * capture::kBlockBytes;
  for (size_t offset = 0; offset < last_page; offset += capture::kBlockBytes) {
    write(capture,
          std::string(whole).replace(offset, capture::kBlockBytes, capture::kBlockBytes, '\0'));
    CHECK_MESSAGE(contains({sound, kWarned}, figures()), offset);
  }
}

TEST_CASE_FIXTURE(Damage, "damage: threads that go on while a run is finished break no seal") {
  for (int turn = 0; turn < 5; ++turn) {
    CHECK(run(hazard("exit-while-busy", 2000), preloading()).wait_status == 0);
    CHECK_LACKS(warnings(), "damaged");
  }
}

}  // namespace shim::test
