// Putting events in order of time.
#include "formats/timeline/ordered_timeline.hpp"

#include <random>

#include "support/scripted_trace.hpp"

namespace shim::test {
namespace {

struct Transcript : TimelineVisitor {
  void begin(const TimelineSlice& slice) override {
    text += format("{}@{}(", slice.event.name->name, slice.event.start_ns);
  }
  void end(const TimelineSlice& slice) override { text += format("){} ", slice.end_ns()); }
  void point(const TimelineSlice& /*slice*/) override { text += "."; }

  std::string text;
};

std::string transcript_of(RunReader& run) {
  OrderedTimeline timeline(false);
  run.for_each([&](const shim_event& event) { return timeline.add(event), true; });
  Transcript transcript;
  timeline.replay(transcript);
  return transcript.text;
}

}  // namespace

TEST_CASE("the record sorter gives the same in memory and through its file") {
  for (const size_t memory_bytes : {100, 5000, 200'000, 1 << 24}) {
    std::mt19937_64 random(memory_bytes);
    RecordSorter sorter(memory_bytes);
    std::vector<std::pair<RecordSorter::Key, std::string>> expected;
    for (uint64_t index = 0; index < 2000; ++index) {
      const size_t bytes = index % 500 == 0 ? 70'000 : random() % 40;
      expected.push_back({{random() % 3, random() % 50, random(), index},
                          std::string(bytes, static_cast<char>(index))});
      sorter.add(expected.back().first, expected.back().second);
    }
    std::ranges::sort(expected);
    decltype(expected) found;
    sorter.drain([&](const auto& key, std::string_view body) { found.emplace_back(key, body); });
    CHECK(std::ranges::equal(found, expected));
  }
}

TEST_CASE("calls nest as they were made, even on a clock that seldom ticks") {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    std::mt19937_64 random(seed);
    ScriptedTrace trace;
    trace.process("host", 7);
    std::string expected;
    int64_t now_ns = 0;
    for (int step = 0, depth = 0; step < 300 || depth > 0; ++step) {
      now_ns += random() % 3 == 0 ? 1 : 0;
      if (step < 300 && (depth == 0 || random() % 2 == 0)) {
        ++depth;
        trace.enter(format("f{}", step), now_ns);
        expected += format("f{}@{}(", step, now_ns);
      } else {
        --depth;
        trace.leave(now_ns, {});
        expected += format("){} ", now_ns);
      }
    }
    CHECK(transcript_of(trace.reader()) == expected);
  }
}

TEST_CASE_FIXTURE(ScriptedTrace, "spans that touch do not nest, and one that overlaps gets a row") {
  process("host", 7);
  lane("TPC 0");
  event(SHIM_EVENT_SPAN, "c", 5, 9, {});
  event(SHIM_EVENT_SPAN, "a", 0, 5, {});
  event(SHIM_EVENT_SPAN, "b", 5, 5, {});
  event(SHIM_EVENT_SPAN, "d", 3, 7, {});
  event(SHIM_EVENT_INSTANT, "i", 6, 6, {});
  CHECK(transcript_of(reader()) == "a@0()5 b@5()5 c@5(.)9 d@3()7 ");
}

}  // namespace shim::test
