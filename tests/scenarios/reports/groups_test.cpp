// Calls that are analysed in groups count exactly as they do one by one.
#include <bit>
#include <shim/event.hpp>

#include "formats/input.hpp"
#include "support/same_report.hpp"

namespace shim::test {
namespace {

class Grouped : public Profile {
 public:
  // Lines of many lengths, small and large transfers, flushes, and plain calls within a function.
  Grouped() {
    std::string lines;
    for (size_t line = 0; line < kLines; ++line) {
      lines += std::string(line * line % 61 + (line % 2000 == 0 ? 20'000 : 0), 'x') + "\n";
    }
    bytes = std::ssize(lines);
    write("lines", lines);
    succeed({}, {"bash", "-c",
                 "sed p lines >twice; head -300 lines | sed -u p >slowly\n"
                 "dd if=lines of=/dev/null bs=7 count=5000; dd if=lines of=copy bs=1500; true"});
  }

  static constexpr size_t kLines = 12'000;
  int64_t bytes;
};

// What a reading has seen, whatever the order within a stretch.
struct Seen {
  void add(const shim_event& event) {
    const shim_group* group = shim::group_of(event);
    const auto bytes = static_cast<uint64_t>(shim::number_attribute(event, "bytes"));
    const shim_attribute* file = shim::find_attribute(event, "file");
    Figures& own =
        figures[{event.track, event.name, event.depth, file != nullptr ? file->text : nullptr,
                 event.attribute_count, std::bit_width(bytes / shim::calls_in(event))}];
    own.bytes += bytes;
    own.self_ns += event.self_ns;
    own.first_ns = own.calls.empty() ? event.start_ns : own.first_ns;
    own.last_ns = group != nullptr ? group->last.start_ns : event.start_ns;
    const shim_bucket single{event.duration_ns, 1};
    for (const shim_bucket& each : group != nullptr ? buckets_of(*group) : std::span(&single, 1)) {
      own.calls[each.duration_ns] += each.calls;
    }
  }

  struct Figures {
    bool operator==(const Figures&) const = default;

    uint64_t bytes = 0;
    int64_t self_ns = 0;
    int64_t first_ns = 0;
    int64_t last_ns = 0;
    std::map<int64_t, uint64_t> calls;  // by duration
  };

  std::map<std::tuple<const void*, const void*, uint32_t, const void*, uint64_t, uint64_t>, Figures>
      figures;
  EventVisitor singly{[](void* seen, const shim_event* event) {
                        return static_cast<Seen*>(seen)->add(*event), true;
                      },
                      this};
  uint64_t offers = 0;
  uint64_t grouped_calls = 0;
};

}  // namespace

TEST_CASE_FIXTURE(Grouped, "groups: they hold each call once, and a refused one comes singly") {
  RunReader run = open_input(*this / "out");
  Seen plain;
  run.read(plain.singly);
  const uint64_t events = run.count_timed_events(UINT64_MAX);
  Seen mixed;
  EventVisitor visit = mixed.singly;
  visit.offer_groups = [](void* data, shim::Groups groups) -> const EventVisitor* {
    Seen& seen = *static_cast<Seen*>(data);
    if (++seen.offers % 3 == 0) {
      return &seen.singly;
    }
    for (const shim_event* group : groups) {
      seen.add(*group);
      seen.grouped_calls += group->group->calls;
    }
    return nullptr;
  };
  run.read(visit);
  CHECK(mixed.grouped_calls > kLines);
  CHECK((mixed.figures == plain.figures));
  CHECK(run.count_timed_events(UINT64_MAX) == events);
}

TEST_CASE_FIXTURE(Grouped, "groups: the report is that of single calls, on any number of threads") {
  const Strings command{"report", "out", "--json", "--all"};
  const Outcome grouped = ctl(command, {"SHIM_CACHE=off", "SHIM_CORES=1"});
  check_same(ctl(command, {"SHIM_CACHE=off", "SHIM_CORES=12"}).out, grouped.out);
  // A filter gets every call by itself.
  const Json whole = grouped.json();
  const Json singly = ctl(command + Strings{"--from", "0s"}, {"SHIM_CACHE=off"}).json();
  REQUIRE(singly["trust"]["filter"] != Json(""));
  for (const char* key : {"functions", "paths", "threads", "io", "advice"}) {
    CAPTURE(key);
    REQUIRE(whole.has(key));
    check_same(to_json(whole[key]), to_json(singly[key]));
  }
  CHECK(whole["trust"]["calls"] == singly["trust"]["calls"]);
  CHECK(function("getdelim")["bytes"].integer() >= bytes);
}

TEST_CASE_FIXTURE(Profile,
                  "groups: the first of two recorders counts, as it does for single calls") {
  write("waits.c", R"(#include <fcntl.h>
#include <poll.h>
#include <sys/select.h>
int main(void) {
  struct timeval none = {0, 0};
  for (int round = 0; round < 100; ++round) {
    poll(0, 0, 0), select(0, 0, 0, 0, &none), open("absent", O_RDONLY);
  }
})");
  REQUIRE(run({"cc", "waits.c", "-o", "waits"}).exit_code() == 0);
  succeed({"-p", "A=HostProfiler,B=HostProfiler", "--set", "B.functions=poll,select"}, {"./waits"});
  check_same(to_json(ctl({"report", "out", "--json"}).json()["paths"]),
             to_json(ctl({"report", "out", "--json", "--from", "0s"}).json()["paths"]));
}

TEST_CASE_FIXTURE(Profile,
                  "cores: more threads than descriptors do not make a capture look damaged") {
  succeed({}, {"sh", "-c", "seq 1000000 | sed p >/dev/null; seq 40 | xargs -n 1 echo"});
  const Outcome outcome = run(
      {"sh", "-c", "ulimit -n 12; exec \"$0\" report out --json --cores 32", built("bin/shim_ctl")},
      {"SHIM_CACHE=off"});
  CHECK(to_json(outcome.json()["trust"]["warnings"]) == "[]");
}

}  // namespace shim::test
