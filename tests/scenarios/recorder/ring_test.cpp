// A ring against a full capture of the same calls, and against its writer's own count.
#include <shim/forms.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <random>
#include <shim/event.hpp>

#include "capture/reader/run_reader.hpp"
#include "runtime/recorder/recorder.hpp"
#include "support/profile.hpp"

namespace shim::test {
namespace {

// Writes random trees of calls to each of its captures, with the same times.
class Forest {
 public:
  Forest(const std::vector<std::pair<Path, uint64_t>>& captures, uint64_t& begun) : begun_(begun) {
    for (const auto& [directory, keep_last_bytes] : captures) {
      capture::Recorder& recorder = recorders_.emplace_back(capture::FileSettings{
          {directory, "{}", 0600}, SHIM_CLOCK_MONOTONIC, {}, false, {}, keep_last_bytes});
      for (uint32_t id = 1; id <= kFunctions; ++id) {
        recorder.define(capture::kFunction, id, std::string("api") + '\0' + format("f{}", id));
      }
      recorder.define(capture::kName, kBytesKey, "bytes");
      recorder.define(capture::kName, kErrorKey, "error");
      recorder.define(capture::kName, kFileKey, "file");
      for (uint32_t id = 1; id <= kFiles; ++id) {
        recorder.add_text(format("/file{}", id).c_str());
      }
      for (std::vector<shim_writer*>& writers : streams_) {
        writers.push_back(recorder.open_writer(0, 0));
      }
    }
  }

  // The second stream is a quiet thread's, and all of the first lies within one call.
  void grow(uint64_t calls) {
    const Slots outermost = begin(streams_[0], 1);
    while (begun_ < calls) {
      call(streams_.at(one_in(200) ? 1 : 0), 0);
    }
    end(streams_[0], outermost, 0);
    for (capture::Recorder& recorder : recorders_) {
      recorder.mark_exit();
    }
  }

 private:
  static constexpr uint32_t kFunctions = 40;
  static constexpr uint32_t kBytesKey = 1;
  static constexpr uint32_t kErrorKey = 2;
  static constexpr uint32_t kFileKey = 3;
  static constexpr uint32_t kFiles = 3;

  using Writers = std::vector<shim_writer*>;
  using Slots = std::array<shim_slot, 2>;

  bool one_in(uint64_t count) { return random_() % count == 0; }

  Slots begin(const Writers& writers, uint32_t id, uint32_t file_id = 0) {
    Slots slots{};
    for (shim_writer* writer : writers) {
      shim_reserve(writer, SHIM_CALL_ROOM, 1);
    }
    const uint64_t now = shim_read_monotonic_ns();
    for (size_t index = 0; index < writers.size(); ++index) {
      shim_writer* writer = writers[index];
      if (file_id != 0 &&
          shim_write_formed_call_begin(writer, &forms_[writer], {id, file_id, kFileKey, kBytesKey},
                                       &slots.at(index), now)) {
        continue;
      }
      if ((now - writer->last_ticks) >> SHIM_CALL_TICK_BITS != 0) {
        shim_append(writer, SHIM_RECORD_TIME, 0, &now, sizeof now);
        writer->last_ticks = now;
      }
      shim_append_call(writer, id, &slots.at(index), now, now - writer->last_ticks);
      if (file_id != 0) {
        shim_write_text_id(writer, kFileKey, file_id);
      }
    }
    __atomic_store_n(&begun_, begun_ + 1, __ATOMIC_RELEASE);
    return slots;
  }

  static void end(const Writers& writers, const Slots& slots, uint32_t flags) {
    const uint64_t now = shim_read_monotonic_ns();
    for (size_t index = 0; index < writers.size(); ++index) {
      shim_write_formed_call_end(writers[index], &slots.at(index), now, flags);
    }
  }

  void end_with_bytes(const Writers& writers, const Slots& slots) {
    const uint64_t bytes = random_() >> (49 + random_() % 15);
    const uint64_t now = shim_read_monotonic_ns();
    for (size_t index = 0; index < writers.size(); ++index) {
      shim_writer* writer = writers[index];
      const shim_slot* slot = &slots.at(index);
      if (!shim_is_formed_call(writer, slot) ||
          !shim_complete_formed_call(writer, slot, now, bytes)) {
        shim_write_formed_call_end(writer, slot, now, SHIM_END_WITH_ATTRIBUTES);
        shim_write_number(writer, kBytesKey, static_cast<int64_t>(bytes));
      }
    }
  }

  uint32_t any_file() { return static_cast<uint32_t>(1 + random_() % kFiles); }

  void call(const Writers& writers, int depth) {
    const auto id = static_cast<uint32_t>(1 + random_() % kFunctions);
    for (int count = one_in(100) ? 150 : 0; count > 0; --count) {
      end(writers, begin(writers, one_in(2) ? id : static_cast<uint32_t>(1 + random_() % 10)), 0);
    }
    for (int count = one_in(100) ? 50 : 0; count > 0; --count) {
      const Slots slots = begin(writers, static_cast<uint32_t>(1 + random_() % 4), any_file());
      one_in(10) ? end(writers, slots, 0) : end_with_bytes(writers, slots);
    }
    const Slots slots = begin(writers, id, one_in(3) ? any_file() : 0);
    while (depth < 8 && one_in(2)) {
      call(writers, depth + 1);
    }
    if (one_in(4)) {
      end_with_bytes(writers, slots);
      return;
    }
    if (!one_in(4)) {
      end(writers, slots, one_in(50) ? SHIM_END_UNFINISHED : 0);
      return;
    }
    end(writers, slots, SHIM_END_WITH_ATTRIBUTES);
    const auto bytes = static_cast<int64_t>(random_() >> (24 + random_() % 40));
    const bool fails = one_in(3);
    for (shim_writer* writer : writers) {
      shim_write_number(writer, kBytesKey, bytes);
      if (fails) {
        shim_write_text(writer, kErrorKey, "EIO");
      }
    }
  }

  uint64_t& begun_;
  std::deque<capture::Recorder> recorders_;
  std::array<Writers, 2> streams_;
  std::map<const shim_writer*, shim_forms> forms_;
  std::mt19937_64 random_{1};  // NOLINT(cert-*)
};

struct Counted {
  uint64_t calls = 0;
  uint64_t kept = 0;
  Strings warnings;
};

Counted count_calls(const Path& input) {
  RunReader run(RunFolder::locate(input));
  Counted counted;
  run.for_each([&counted](const shim_event& event) {
    counted.calls +=
        event.type == SHIM_EVENT_CALL || event.type == SHIM_EVENT_TOTALS ? calls_in(event) : 0;
    counted.kept += event.type == SHIM_EVENT_CALL ? 1 : 0;
    return true;
  });
  counted.warnings = run.warnings();
  return counted;
}

}  // namespace

TEST_CASE_FIXTURE(Sandbox, "a flight recorder's figures are those of a full capture") {
  uint64_t begun = 0;
  Forest({{*this / "full", 0}, {*this / "ring", 1 << 20}}, begun).grow(600'000);
  const auto figures = [this](const char* run) {
    const Json report = ctl({"report", run, "--json", "--show", "trust,functions"}).json();
    CHECK(report["trust"]["warnings"].strings() == Strings{});
    std::map<std::string, Json> rows;
    for (const Json& row : report["functions"].items()) {
      for (const char* key :
           {"calls", "unfinished", "total_ns", "self_ns", "min_ns", "max_ns", "bytes", "errors"}) {
        rows[row["name"].string()].member(key) = row[key];
      }
    }
    return rows;
  };
  const std::map<std::string, Json> ring = figures("ring");
  REQUIRE(ring.size() == 40);
  for (const auto& [name, row] : figures("full")) {
    CHECK(ring.at(name) == row);
  }
  CHECK(count_calls(*this / "ring").kept < begun / 4);
  CHECK(std::filesystem::file_size(list_directory(*this / "ring", ".capture").at(0)) <= 1 << 20);
}

TEST_CASE_FIXTURE(Sandbox, "a flight recorder has each call once, at whatever instant it is read") {
  auto& begun = *static_cast<uint64_t*>(
      mmap(nullptr, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  const auto count = [&begun] { return __atomic_load_n(&begun, __ATOMIC_ACQUIRE); };
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    Forest({{*this / "ring", 256 << 10}}, begun).grow(UINT64_MAX);
  }
  while (count() < 100'000 && waitpid(child, nullptr, WNOHANG) == 0) {
    usleep(1000);
  }
  const Path capture = list_directory(*this / "ring", ".capture").at(0);
  for (int round = 0; round < 150; ++round) {
    // The file of a stopped process is as a kill would leave it.
    kill(child, SIGSTOP);
    waitpid(child, nullptr, WUNTRACED);
    const uint64_t before = count();
    const Counted killed = count_calls(write("killed.capture", read_text(capture)));
    kill(child, SIGCONT);
    CHECK(killed.calls - before <= 1);
    CHECK(killed.warnings == Strings{});

    const Counted running = count_calls(capture);
    CHECK(running.calls >= before);
    CHECK(running.calls <= count() + 1);
    CHECK(running.kept > 1000);
  }
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
}

}  // namespace shim::test
