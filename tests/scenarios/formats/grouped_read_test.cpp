// Reading with repeats grouped must give the same calls as reading them one by one.
#include "capture/reader/run_reader.hpp"
#include "support/profile.hpp"

namespace shim::test {

TEST_CASE_FIXTURE(Profile, "grouped calls are the same calls, and the summary counts them all") {
  succeed({}, {fixture("calls"), "add", "3000"});
  Strings singly;
  int64_t total_ns = 0;
  for (const Event& event : events()) {
    singly.push_back(format("{} {} {}", event.name, event.start_ns, event.duration_ns));
    total_ns += event.name == "sample_add" ? event.duration_ns : 0;
  }
  struct Reading {
    Strings calls;
    size_t groups = 0;
  } grouped;
  const auto visit = [](void* data, const shim_event* event) {
    Reading& reading = *static_cast<Reading*>(data);
    ++reading.groups;
    reading.calls.push_back(
        format("{} {} {}", event->name->name, event->start_ns, event->duration_ns));
    for (const shim_repeat& repeat : std::span(event->repeats, event->repeat_count)) {
      reading.calls.push_back(
          format("{} {} {}", event->name->name, repeat.start_ns, repeat.duration_ns));
    }
    return true;
  };
  RunReader(RunFolder::locate(run_directory())).read({visit, &grouped, true});
  CHECK((grouped.calls == singly));
  CHECK(grouped.groups < singly.size() / 10);
  CHECK(calls("sample_add") == 3000);
  CHECK(function("sample_add")["total_ns"] == Json(total_ns));
}

}  // namespace shim::test
