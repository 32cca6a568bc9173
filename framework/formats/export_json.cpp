// Chrome's trace event format, in the subset that Perfetto imports whole.
#include <algorithm>
#include <cmath>
#include <unordered_set>
#include <utility>

#include "formats/export.hpp"

namespace shim {
namespace {

std::string json_string(std::string_view text) { return to_json(std::string(text)); }

// Viewers need every process and thread id to be unique, which exec and other hosts break.
class UniqueIds {
 public:
  uint32_t claim(uint32_t wanted) {
    while (wanted == 0 || !taken_.insert(wanted).second) {
      wanted = next_spare_++;
    }
    return wanted;
  }

 private:
  std::unordered_set<uint32_t> taken_;
  uint32_t next_spare_ = 5'000'000;  // above every id that Linux gives
};

class ChromeWriter {
 public:
  ChromeWriter(RunReader& run, ExportOutput& output) : run_(run), output_(output) {
    for (const shim_process& process : run.tables().processes()) {
      pids_.push_back(ids_.claim(process.pid));
    }
  }

  uint64_t write() {
    output_ << R"({"displayTimeUnit":"ns","traceEvents":[)";
    uint64_t count = 0;
    run_.for_each([&](const shim_event& event) {
      if (event.type != SHIM_EVENT_TOTALS) {
        write_event(event);
        ++count;
      }
      return true;
    });
    write_names();
    output_ << "\n],\"metadata\":"
            << to_json(Json::Object{{run_.is_dated() ? "start_unix_ns" : "start_ns", std::to_string(run_.start_unix_ns())},
                                    {"lost_events", run_.lost_events()},
                                    {"warnings", run_.warnings()}})
            << "}\n";
    return count;
  }

 private:
  // Slices of one row must nest. Calls do; spans get as many rows as their overlaps need.
  struct Row {
    uint32_t tid;
    int64_t start_ns;
    int64_t end_ns;
  };

  struct TrackRows {
    const shim_track* track = nullptr;
    uint32_t own_tid = 0;
    std::vector<Row> span_rows;
  };

  uint32_t own_tid(const shim_track& track) {
    // A main thread shares its process's id.
    const bool is_main = track.thread_id == track.process->pid &&
                         with_main_thread_.insert(track.process->index).second;
    return is_main ? pids_[track.process->index] : ids_.claim(track.thread_id);
  }

  uint32_t tid_of(const shim_event& event) {
    tracks_.resize(std::max<size_t>(tracks_.size(), event.track->index + 1));
    TrackRows& rows = tracks_[event.track->index];
    rows.track = event.track;
    if (event.type != SHIM_EVENT_SPAN) {
      return rows.own_tid != 0 ? rows.own_tid : rows.own_tid = own_tid(*event.track);
    }
    const int64_t end_ns = event.start_ns + event.duration_ns;
    for (Row& row : rows.span_rows) {
      if (event.start_ns >= row.end_ns || end_ns <= row.start_ns) {
        row = {row.tid, std::min(row.start_ns, event.start_ns), std::max(row.end_ns, end_ns)};
        return row.tid;
      }
    }
    rows.span_rows.push_back({ids_.claim(0), event.start_ns, end_ns});
    return rows.span_rows.back().tid;
  }

  void begin(const char* phase, uint32_t pid) {
    output_ << (std::exchange(is_first_, false) ? "\n" : ",\n") << R"({"ph":")" << phase
            << R"(","pid":)" << pid;
  }

  void write_microseconds(int64_t nanoseconds) {
    const int64_t fraction = nanoseconds % 1000;
    output_ << nanoseconds / 1000 << "." << fraction / 100 << fraction / 10 % 10 << fraction % 10;
    // Some readers multiply the nearest double and truncate. A tenth more keeps those exact too.
    if (static_cast<int64_t>(static_cast<double>(nanoseconds) / 1000 * 1000) < nanoseconds) {
      output_ << "1";
    }
  }

  void write_event(const shim_event& event) {
    const uint32_t pid = pids_.at(event.track->process->index);
    if (event.type == SHIM_EVENT_COUNTER) {
      begin("C", pid);
    } else if (event.type == SHIM_EVENT_INSTANT) {
      begin("i", pid);
      output_ << R"(,"s":"t","tid":)" << tid_of(event);
    } else {
      begin("X", pid);
      output_ << R"(,"tid":)" << tid_of(event) << R"(,"dur":)";
      write_microseconds(event.duration_ns);
    }
    output_ << R"(,"ts":)";
    write_microseconds(event.start_ns);
    output_ << R"(,"cat":)" << output_.escaped(event.name->api, json_string) << R"(,"name":)"
            << output_.escaped(event.name->name, json_string);
    write_arguments(event);
    output_ << "}";
    output_.end_event();
  }

  void write_arguments(const shim_event& event) {
    if (event.type == SHIM_EVENT_COUNTER) {
      output_ << R"(,"args":{"value":)" << to_json(std::isfinite(event.value) ? event.value : 0.0)
              << "}";
      return;
    }
    const bool is_unfinished = (event.flags & SHIM_EVENT_UNFINISHED) != 0;
    if (event.attribute_count == 0 && !is_unfinished) {
      return;
    }
    output_ << (is_unfinished ? R"(,"args":{"unfinished":true)" : R"(,"args":{)");
    const char* separator = is_unfinished ? "," : "";
    for (const shim_attribute& attribute : std::span(event.attributes, event.attribute_count)) {
      output_ << std::exchange(separator, ",") << output_.escaped(attribute.key, json_string)
              << ":";
      constexpr int64_t kLargestExactDouble = int64_t{1} << 53;
      if (attribute.text != nullptr) {
        output_ << output_.escaped(attribute.text, json_string);
      } else if (attribute.number > kLargestExactDouble ||
                 attribute.number < -kLargestExactDouble) {
        output_ << "\"" << attribute.number << "\"";
      } else {
        output_ << attribute.number;
      }
    }
    output_ << "}";
  }

  void write_name(const char* what, uint32_t pid, uint32_t tid, const std::string& name) {
    begin("M", pid);
    output_ << R"(,"tid":)" << tid << R"(,"cat":"__metadata","name":")" << what
            << R"(","args":{"name":)" << json_string(name.empty() ? "?" : name) << "}}";
    output_.end_event();
  }

  void write_names() {
    for (const shim_process& process : run_.tables().processes()) {
      const uint32_t pid = pids_[process.index];
      write_name("process_name", pid, pid,
                 pid == process.pid ? process.command
                                    : format("{} (pid {})", process.command, process.pid));
    }
    for (const TrackRows& rows : tracks_) {
      if (rows.track == nullptr) {
        continue;
      }
      const shim_track& track = *rows.track;
      const uint32_t pid = pids_[track.process->index];
      const std::string qualified =
          track.thread_id == 0 ? track.name : format("{} ({})", track.name, track.recorder);
      if (rows.own_tid != 0) {
        const bool is_plain = rows.own_tid == track.thread_id || rows.own_tid == pid;
        write_name("thread_name", pid, rows.own_tid, is_plain ? track.name : qualified);
      }
      for (const Row& row : rows.span_rows) {
        write_name("thread_name", pid, row.tid, qualified);
      }
    }
  }

  RunReader& run_;
  ExportOutput& output_;
  UniqueIds ids_;
  std::vector<uint32_t> pids_;
  std::unordered_set<uint32_t> with_main_thread_;
  std::vector<TrackRows> tracks_;
  bool is_first_ = true;
};

}  // namespace

uint64_t write_chrome_json(RunReader& run, ExportOutput& output) {
  return ChromeWriter(run, output).write();
}

}  // namespace shim
