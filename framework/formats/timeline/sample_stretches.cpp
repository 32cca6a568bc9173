#include "formats/timeline/sample_stretches.hpp"

#include <shim/waits.h>

#include <algorithm>
#include <array>
#include <shim/event.hpp>

namespace shim {
namespace {

// The shortest stretch, unless its thread pauses; and the shortest pause.
constexpr int64_t kWindowNs = 10'000'000;

}  // namespace

bool SampleStretches::add_mark(const shim_event& event) {
  if (!shim_is_sample(&event)) {
    // The report tells of these.
    return shim_is_wait(&event) || std::string_view(event.track->name) == SHIM_COUNTER_LANE;
  }
  const int64_t cpu_ns = shim_sample_ns(&event);
  const int64_t start_ns = std::max<int64_t>(event.start_ns - cpu_ns, 0);
  const Stretch& last = window_.track != nullptr ? window_ : held_;
  if (event.track != last.track || start_ns > last.end_ns + kWindowNs) {
    finish();
  }
  if (window_.track == nullptr) {
    window_.track = event.track;
    window_.start_ns = held_.track != nullptr ? held_.end_ns : start_ns;
  }
  window_.end_ns = std::max(event.start_ns, window_.start_ns);
  ++window_.samples;
  window_.cpu_ns += cpu_ns;
  Share& share =
      shares_[event.stack != nullptr ? shim_sampled_frame(event.stack)->function : "(no stack)"];
  share = {share.cpu_ns + cpu_ns, text_attribute(event, "stack")};
  if (window_.cpu_ns >= kWindowNs) {
    close_window();
  }
  return true;
}

void SampleStretches::close_window() {
  if (window_.track == nullptr) {
    return;
  }
  const auto& [function, share] =
      *std::ranges::max_element(shares_, {}, [](const auto& each) { return each.second.cpu_ns; });
  if (held_.track != nullptr && held_.function == function) {
    held_.end_ns = window_.end_ns;
    held_.samples += window_.samples;
    held_.cpu_ns += window_.cpu_ns;
  } else {
    draw();
    held_ = window_;
    held_.function = function;
    held_.stack = share.stack;
  }
  window_ = {};
  shares_.clear();
}

void SampleStretches::draw() {
  if (held_.track == nullptr) {
    return;
  }
  const shim_name name{sizeof name, 0, held_.track->recorder, held_.function.data(), 0, "", 0};
  const std::array<shim_attribute, 3> attributes{{{"samples", nullptr, held_.samples},
                                                  {"cpu_ns", nullptr, held_.cpu_ns},
                                                  {"stack", held_.stack, 0}}};
  auto& [label, track] =
      renamed_tracks_
          .try_emplace(held_.track, format("samples of {}", held_.track->name), *held_.track)
          .first->second;
  track.name = label.c_str();
  shim_event span{};
  span.size = sizeof span;
  span.type = SHIM_EVENT_SPAN;
  span.name = &names_.try_emplace(held_.function, name).first->second;
  span.track = &track;
  span.start_ns = held_.start_ns;
  span.duration_ns = span.self_ns = held_.end_ns - held_.start_ns;
  span.attributes = attributes.data();
  span.attribute_count = attributes.size();
  take_(span);
  held_ = {};
}

void SampleStretches::finish() {
  close_window();
  draw();
}

Exported export_timeline(RunReader& run, const Path& path, uint64_t most_bytes) {
  std::optional<SampleStretches> stretches;
  return export_selection(run, {.format = "json", .path = path, .most_bytes = most_bytes},
                          [&](const TakeEvent& take) {
                            stretches.emplace(take);
                            run.for_each([&](const shim_event& event) {
                              if (!stretches->add(event)) {
                                take(event);
                              }
                              return true;
                            });
                            stretches->finish();
                          });
}

}  // namespace shim
