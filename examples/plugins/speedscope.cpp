// An exporter: shim_ctl export RUN --format speedscope -o run.speedscope.json
// Each thread's calls, and each device lane's work, become a profile in time. Samples and totals
// become profiles of weighted stacks.
#include <shim/samples.h>

#include <algorithm>
#include <map>
#include <shim/format.hpp>
#include <shim/support/text.hpp>
#include <tuple>

namespace {

std::string in_quotes(std::string_view bytes) {
  std::string text = "\"";
  for (const char letter : shim::printable(bytes)) {
    text.append(letter == '"' || letter == '\\' ? "\\" : "").push_back(letter);
  }
  return text + '"';
}

class Document {
 public:
  Document(const shim::Export& out, bool has_lines) : out_(out), has_lines_(has_lines) {}

  bool add(const shim_event& event) {
    if (shim_is_sample(&event) && event.stack != nullptr) {
      std::vector<size_t> stack;
      for (const shim_frame* each = event.stack; each != nullptr; each = each->caller) {
        stack.push_back(frame(each->function, each->file, has_lines_ ? each->line : 0));
      }
      std::reverse(stack.begin(), stack.end());
      profile_of(event, " samples").weights[stack] += shim_sample_ns(&event);
    } else if (event.type == SHIM_EVENT_TOTALS && shim::calls_in(event) != 0) {
      profile_of(event, " totals").weights[{frame(event.name->name, event.name->api, 0)}] +=
          event.self_ns;
    } else if (event.type == SHIM_EVENT_CALL || shim::is_device_work(event)) {
      profile_of(event, shim::is_simulated(*event.track) ? " (simulated)" : "")
          .slices.push_back({event.start_ns, event.start_ns + event.duration_ns, event.depth,
                             frame(event.name->name, event.name->api, 0)});
    } else {
      return false;
    }
    return true;
  }

  // Returns how many slices were cut to fit within another.
  size_t write() {
    if (profiles_.empty()) {
      throw std::runtime_error("there are no calls, samples or work to show");
    }
    out_ << R"({"$schema":"https://www.speedscope.app/file-format-schema.json",)"
         << R"("exporter":"Shim","shared":{"frames":[)" << shim::join(frames_, ",\n")
         << R"(]},"profiles":[)";
    const char* comma = "";
    for (auto& [key, profile] : profiles_) {
      out_ << std::exchange(comma, ",") << "\n{\"name\":" << in_quotes(profile.name)
           << R"(,"unit":"nanoseconds",)";
      profile.slices.empty() ? write_sampled(profile.weights) : write_evented(profile.slices);
    }
    out_ << "]}\n";
    return cut_;
  }

 private:
  struct Slice {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t depth;
    size_t frame;
  };
  using Weights = std::map<std::vector<size_t>, int64_t>;
  struct Profile {
    std::string name;
    std::vector<Slice> slices;
    Weights weights;
  };

  // Equal strings of events have one address.
  size_t frame(const char* name, const char* file, uint32_t line) {
    const auto [entry, is_new] = frame_indexes_.try_emplace({name, file, line}, frames_.size());
    if (is_new) {
      frames_.push_back("{\"name\":" + in_quotes(name) + ",\"file\":" + in_quotes(file) +
                        (line != 0 ? ",\"line\":" + std::to_string(line) : "") + "}");
    }
    return entry->second;
  }

  Profile& profile_of(const shim_event& event, std::string_view suffix) {
    const shim_track& track = *event.track;
    Profile& profile = profiles_[{track.index, suffix}];
    if (profile.name.empty()) {
      profile.name = shim::shortened(track.process->command) + " (pid " +
                     std::to_string(track.process->pid) + "): " + track.device +
                     (*track.device != '\0' ? " " : "") + track.name + std::string(suffix);
    }
    return profile;
  }

  // Frames must open in order of time, and close from the inside out.
  void write_evented(std::vector<Slice>& slices) {
    std::sort(slices.begin(), slices.end(), [](const Slice& a, const Slice& b) {
      return std::tie(a.start_ns, b.end_ns, a.depth) < std::tie(b.start_ns, a.end_ns, b.depth);
    });
    out_ << R"("type":"evented","startValue":)" << slices.front().start_ns << R"(,"events":[)";
    std::vector<Slice> open;
    const char* comma = "";
    int64_t now_ns = 0;
    const auto mark = [&](const char* type, int64_t at_ns, size_t index) {
      now_ns = at_ns;
      out_ << std::exchange(comma, ",\n") << R"({"type":")" << type << R"(","at":)" << at_ns
           << R"(,"frame":)" << index << "}";
    };
    const auto close_until = [&](int64_t time_ns) {
      for (; !open.empty() && open.back().end_ns <= time_ns; open.pop_back()) {
        mark("C", open.back().end_ns, open.back().frame);
      }
    };
    for (Slice slice : slices) {
      close_until(slice.start_ns);
      if (!open.empty() && slice.end_ns > open.back().end_ns) {
        slice.end_ns = open.back().end_ns;
        ++cut_;
      }
      mark("O", slice.start_ns, slice.frame);
      open.push_back(slice);
    }
    close_until(INT64_MAX);
    out_ << R"(],"endValue":)" << now_ns << "}";
  }

  void write_sampled(const Weights& weights) {
    shim::Strings stacks;
    shim::Strings amounts;
    int64_t sum_ns = 0;
    for (const auto& [stack, weight_ns] : weights) {
      shim::Strings indexes;
      for (const size_t index : stack) {
        indexes.push_back(std::to_string(index));
      }
      stacks.push_back("[" + shim::join(indexes, ",") + "]");
      amounts.push_back(std::to_string(weight_ns));
      sum_ns += weight_ns;
    }
    out_ << R"("type":"sampled","startValue":0,"endValue":)" << sum_ns << R"(,"samples":[)"
         << shim::join(stacks, ",") << R"(],"weights":[)" << shim::join(amounts, ",") << "]}";
  }

  const shim::Export& out_;
  bool has_lines_;
  std::map<std::tuple<const char*, const char*, uint32_t>, size_t> frame_indexes_;
  shim::Strings frames_;
  std::map<std::pair<uint32_t, std::string_view>, Profile> profiles_;
  size_t cut_ = 0;
};

struct Speedscope {
  explicit Speedscope(shim::Host& host) {
    shim::offer_exporter(host, "speedscope", [&host](const shim::Export& out) {
      Document document(out, host.setting<bool>("lines"));
      out.for_each_event([&](const shim_event& event) { return document.add(event); });
      if (const size_t cut = document.write(); cut != 0) {
        host.log("spans that are cut short, since a profile's must nest: " + std::to_string(cut));
      }
    });
  }
};

}  // namespace

SHIM_FORMAT_PLUGIN(Speedscope);
