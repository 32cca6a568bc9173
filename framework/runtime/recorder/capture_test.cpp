// The capture's writer against its reader, on seeded random input.
#include <shim/attribute_sets.h>
#include <shim/forms.h>

#include <random>

#include "capture/reader/capture_copy.hpp"
#include "formats/export.hpp"
#include "loader/catalog.hpp"
#include "runtime/recorder/recorder.hpp"
#include "support/profile.hpp"

namespace shim::test {
namespace {

struct Expected {
  std::string name;
  uint32_t depth;
  bool is_unfinished;
  Json attributes;
  int64_t device_ns = 0;
};

// Writes a random tree of calls with device events between, and notes the events that reading must
// give.
class TreeWriter {
 public:
  TreeWriter(const Path& directory, uint64_t seed)
      : recorder_({{directory, "{}", 0600}, capture::fastest_clock()}), random_(seed) {
    for (uint32_t id = 1; id <= kFunctions; ++id) {
      recorder_.define(capture::kFunction, id, std::string("api") + '\0' + format("f{}", id));
    }
    recorder_.define(capture::kName, 1, "before");
    recorder_.define(capture::kName, 2, "after");
    recorder_.define(capture::kName, kTextKey, "text");
    recorder_.define(capture::kName, kCountKey, "count");
    recorder_.define(capture::kLane, 1 | SHIM_TRACK_WORK << 24,
                     join({"recorder", "accel0", "Gaudi2", "TPC", "TPC 0"}, {"\0", 1}));
    for (uint32_t id = 1; id <= kTexts; ++id) {
      recorder_.add_text(format("text {}", id).c_str());
    }
    writer_ = recorder_.open_writer(0, 0);
    while (expected_.size() < 5000) {
      call(0);
      if (one_in(4)) {
        device_event();
      }
    }
  }

  const std::vector<Expected>& expected() const { return expected_; }
  const std::vector<Expected>& device_events() const { return device_events_; }

 private:
  static constexpr uint32_t kFunctions = 5;
  static constexpr uint32_t kTexts = 40;  // so that forms replace each other
  static constexpr uint16_t kTextKey = 3;
  static constexpr uint16_t kCountKey = 4;

  bool one_in(uint64_t count) { return random_() % count == 0; }

  Json write_attribute(uint32_t key) {
    if (one_in(2)) {
      const int64_t number = static_cast<int64_t>(random_()) >> (random_() % 64);
      shim_write_number(writer_, key, number);
      return number;
    }
    const std::string text(random_() % 40, static_cast<char>(1 + random_() % 255));
    one_in(2) ? shim_write_text(writer_, key, text.c_str())
              : shim_write_text_id(writer_, key, recorder_.add_text(text.c_str()));
    return text;
  }

  void begin(uint32_t id, shim_slot& slot, Json& attributes) {
    const auto text_id = static_cast<uint32_t>(random_() % (one_in(2) ? 3 : kTexts + 1));
    if (one_in(2) ||
        !shim_write_formed_call_begin(writer_, &forms_, {id, text_id, kTextKey, kCountKey}, &slot,
                                      shim_now(writer_))) {
      shim_write_call_begin(writer_, id, &slot);
    } else if (text_id != 0) {
      attributes.member("text") = format("text {}", text_id);
    }
  }

  void call(uint32_t depth) {
    const auto id = static_cast<uint32_t>(1 + random_() % kFunctions);
    Expected event{format("f{}", id), depth, one_in(50), {}};
    shim_slot slot{};
    begin(id, slot, event.attributes);
    const Json before = one_in(4) ? write_attribute(1) : Json();
    while (depth < 8 && one_in(2)) {
      call(depth + 1);
    }
    if (one_in(2000)) {
      usleep(12000);  // too long for a call's own word, as is the gap that follows
    }
    if (one_in(500)) {
      usleep(100);  // the same for a formed call's
    }
    const uint64_t count = one_in(4) ? 16380 + random_() % 6 : random_() >> (48 + random_() % 16);
    const bool has_count = !event.is_unfinished && !one_in(4) &&
                           shim_is_formed_call(writer_, &slot) &&
                           shim_complete_formed_call(writer_, &slot, shim_now(writer_), count);
    if (has_count) {
      event.attributes.member("count") = static_cast<int64_t>(count);
    }
    if (!before.is_null()) {
      event.attributes.member("before") = before;
    }
    if (!has_count) {
      end(slot, event);
    }
    expected_.push_back(event);
  }

  void end(const shim_slot& slot, Expected& event) {
    const bool has_attribute = one_in(3);
    shim_write_formed_call_end(writer_, &slot, shim_now(writer_),
                               (event.is_unfinished ? SHIM_END_UNFINISHED : 0) |
                                   (has_attribute ? SHIM_END_WITH_ATTRIBUTES : 0));
    if (has_attribute) {
      event.attributes.member("after") = write_attribute(2);
    }
  }

  // It replaces an earlier value, and a later one replaces its own.
  void add_set(Expected& event) {
    const std::array records{shim_short_record(SHIM_RECORD_SMALL_NUMBER, 2, 5),
                             shim_short_record(SHIM_RECORD_TEXT_ID, kTextKey, 7),
                             shim_short_record(SHIM_RECORD_SMALL_NUMBER, 2, UINT32_MAX)};
    set_ = set_ == 0 || one_in(9) ? recorder_.add_attribute_set(records.data(), 3) : set_;
    shim_write_attribute_set(writer_, set_);
    event.attributes.member("after") = int64_t{UINT32_MAX};
    event.attributes.member("text") = one_in(2) ? write_attribute(kTextKey) : Json("text 7");
  }

  void device_event() {
    Expected event{
        format("node {}", random_() % 9), 0, false, {}, static_cast<int64_t>(random_() % 5000)};
    const shim_device_record record{
        SHIM_EVENT_SPAN, SHIM_KIND_COMPUTE, 1, shim_now(writer_), 10, event.device_ns, 0};
    shim_write_device_event(writer_, recorder_.add_text(event.name.c_str()), &record);
    shim_write_flow_start(writer_, expected_.size());
    if (one_in(2)) {
      event.attributes.member("after") = write_attribute(2);
    }
    if (one_in(2)) {
      add_set(event);
    }
    shim_write_flow_end(writer_, 1, random_() % expected_.size());
    device_events_.push_back(event);
  }

  capture::Recorder recorder_;
  std::mt19937_64 random_;
  shim_writer* writer_ = nullptr;
  shim_forms forms_{};
  uint32_t set_ = 0;
  std::vector<Expected> expected_;
  std::vector<Expected> device_events_;
};

std::string damaged(std::string bytes, std::mt19937_64& random) {
  for (int count = 0; count < 20; ++count) {
    // Often near the start, where the headers are.
    bytes[random() % (count % 2 == 0 ? bytes.size() : 200)] = static_cast<char>(random());
  }
  return bytes;
}

}  // namespace

TEST_CASE_FIXTURE(Sandbox, "any tree of calls reads back as it was written") {
  for (uint64_t seed = 1; seed <= 8; ++seed) {
    const Path directory = *this / std::to_string(seed);
    const TreeWriter written(directory, seed);
    std::vector<Event> events;
    size_t spans = 0;
    for (const Event& event : read_events(directory)) {
      if (event.type == "call") {
        events.push_back(event);
        continue;
      }
      const Expected& expected = written.device_events().at(spans++);
      REQUIRE(std::tie(event.name, event.duration_ns, event.attributes) ==
              std::tie(expected.name, expected.device_ns, expected.attributes));
      REQUIRE(event.track == "TPC 0");
    }
    REQUIRE(spans == written.device_events().size());
    REQUIRE(events.size() == written.expected().size());
    int64_t previous_end_ns = 0;
    for (size_t index = 0; index < events.size(); ++index) {
      const Event& event = events[index];
      const Expected& expected = written.expected()[index];
      REQUIRE(std::tie(event.name, event.depth, event.is_unfinished) ==
              std::tie(expected.name, expected.depth, expected.is_unfinished));
      REQUIRE(event.attributes == expected.attributes);
      REQUIRE(event.self_ns >= 0);
      REQUIRE(event.start_ns + event.duration_ns >= previous_end_ns);
      previous_end_ns = event.start_ns + event.duration_ns;
    }
  }
}

TEST_CASE_FIXTURE(Sandbox, "a capture that is cut short gives what it holds, with a warning") {
  const TreeWriter written(*this / "run", 1);
  const std::string whole = read_text(RunFolder::locate(*this / "run").captures.at(0));
  size_t previous_count = 0;
  for (size_t size = 30001; size < whole.size(); size += 9002) {
    const Path cut = write("cut.capture", whole.substr(0, size));
    const size_t count = read_events(cut).size();
    CHECK(count >= std::max<size_t>(previous_count, 1));
    CHECK_HAS(ctl({"report", cut}).out, "is cut short");
    previous_count = count;
  }
  CHECK_THROWS_WITH(read_events(write("new.capture", std::string(whole).replace(8, 1, "\3"))),
                    format("{}: capture format 3, but this Shim reads formats 1 to 2",
                           (*this / "new.capture").string())
                        .c_str());
}

TEST_CASE_FIXTURE(Sandbox, "a damaged capture still exports as valid JSON") {
  const TreeWriter written(*this / "run", 2);
  const std::string whole = read_text(RunFolder::locate(*this / "run").captures.at(0));
  int exported = 0;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    std::mt19937_64 random(seed);
    const Path path = write("bad.capture", damaged(whole, random).replace(0, 12, whole, 0, 12));
    RunReader run(RunFolder::locate(path));
    exported += export_run(run, "json", *this / "bad.json").events > 0 ? 1 : 0;
    CHECK(read_json(*this / "bad.json").has("traceEvents"));
  }
  CHECK(exported > 90);
}

TEST_CASE_FIXTURE(Sandbox, "a damaged copy of a capture still exports in every format") {
  const TreeWriter written(*this / "run", 3);
  RunReader original(RunFolder::locate(*this / "run"));
  capture::CaptureCopy copy(*this / "copy.capture", original.tables().processes().front(), 0, 0);
  int remaining = 300;
  original.for_each([&](const shim_event& event) {
    copy.add(event);
    return --remaining > 0;
  });
  const std::string whole = read_text(copy.finish());
  int exported = 0;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    std::mt19937_64 random(seed);
    RunReader run(RunFolder::locate(
        write("bad.capture", damaged(whole, random).replace(0, 12, whole, 0, 12))));
    const std::string format_name = export_formats().at(seed % export_formats().size());
    const Path path = *this / format_name;
    exported +=
        !is_format_built(format_name) || export_run(run, format_name, path).events > 0 ? 1 : 0;
    CHECK((!format_name.ends_with("json") || read_json(path).has("traceEvents")));
  }
  CHECK(exported > 90);
}

TEST_CASE_FIXTURE(Sandbox, "a damaged plugin file is read or refused, and nothing worse") {
  const std::string whole = read_text(fixture("libaborts_on_load.so"));
  int refused = 0;
  for (uint64_t seed = 0; seed < 500; ++seed) {
    std::mt19937_64 random(seed);
    try {
      inspect_plugin(write("libbad.so", damaged(whole, random)));
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > 100);
}

TEST_CASE("a histogram bucket's middle is within its stated error") {
  std::mt19937_64 random(7);  // NOLINT(cert-msc51-cpp)
  for (int count = 0; count < 100000; ++count) {
    const uint64_t value = random() >> (16 + random() % 48);
    const uint32_t bucket = shim_bucket_of(value, SHIM_TOTALS_BITS);
    REQUIRE(bucket < SHIM_BUCKET_COUNT(SHIM_TOTALS_BITS));
    const uint64_t middle = shim_bucket_middle(bucket, SHIM_TOTALS_BITS);
    REQUIRE((std::max(middle, value) - std::min(middle, value)) * 128 <= value);
  }
  CHECK(shim_bucket_of(UINT64_MAX, SHIM_TOTALS_BITS) == SHIM_BUCKET_COUNT(SHIM_TOTALS_BITS) - 1);
}

}  // namespace shim::test
