#include "results/html/timeline_data.hpp"

#include <shim/traits.h>

#include <algorithm>
#include <unordered_map>

#include "formats/sink.hpp"
#include "formats/timeline/message_json.hpp"
#include "results/html/trimming.hpp"

namespace shim::ctl {
namespace {

constexpr size_t kMostEventBytes = 3 << 20;
constexpr size_t kMostArrows = 50'000;
constexpr size_t kPointsOfAllCounters = 30'000;
constexpr size_t kMostCommandBytes = 200;
constexpr size_t kBinsOfAllLanes = 500'000;

// A list that holds each value once, so that events can name it by its index.
class Dictionary {
 public:
  size_t index_of(Json value) {
    const auto [entry, is_new] = indexes_.try_emplace(to_json(value), indexes_.size());
    if (is_new) {
      bytes_ += entry->first.size();
      values_.append(std::move(value));
    }
    return entry->second;
  }

  size_t bytes() const { return bytes_; }
  Json take() { return std::move(values_); }

 private:
  std::unordered_map<std::string, size_t> indexes_;
  Json values_ = Json::Array();
  size_t bytes_ = 0;
};

// Such as "sent: peer 1, tag 0, bytes 8192".
Strings describe_messages(const SampledEvent& kept) {
  shim_event event = kept.event;
  event.messages = kept.messages.data();
  event.message_count = kept.messages.size();
  const Json messages = messages_json(event);
  Strings lines;
  for (const Json& message : messages.items()) {
    Strings numbers;
    for (const auto& [key, value] : message.members()) {
      if (value.is_number()) {
        numbers.push_back(format("{} {}", key, to_json(value)));
      }
    }
    lines.push_back(format("{}: {}", message["role"].string(), join(numbers, ", ")));
  }
  if (kept.event.message_count > lines.size()) {
    lines.push_back(format("and {} more", kept.event.message_count - lines.size()));
  }
  return lines;
}

class EventWriter {
 public:
  bool is_full() const { return bytes_ + texts_.bytes() + shapes_.bytes() > kMostEventBytes; }

  void add(const SampledEvent& kept) {
    const shim_event& event = kept.event;
    Json row =
        Json::Array{kept.lane, 0, event.start_ns, event.duration_ns, event.self_ns, event.depth};
    // Only the values differ between events of one shape. Numbers come first.
    Json number_keys = Json::Array();
    Json text_keys = Json::Array();
    if (event.type == SHIM_EVENT_COUNTER) {
      number_keys.append(text("value"));
      row.append(event.value);
    }
    for (const shim_attribute& attribute : kept.attributes) {
      if (attribute.text == nullptr) {
        number_keys.append(text(attribute.key));
        row.append(exact_number(attribute.number));
      }
    }
    for (const shim_attribute& attribute : kept.attributes) {
      if (attribute.text != nullptr) {
        text_keys.append(text(attribute.key));
        row.append(text(attribute.text));
      }
    }
    if (!kept.messages.empty()) {
      text_keys.append(text("messages"));
      row.append(text(join(describe_messages(kept), "\n")));
    }
    row.edit_items()[1] = shapes_.index_of(Json::Array{
        text(event.name->name), text(event.name->api), text(name_of_type(event.type)),
        text((event.name->traits & SHIM_TRAIT_RANGE) != 0 ? "range" : name_of_kind(event.kind)),
        (event.flags & SHIM_EVENT_UNFINISHED) != 0, std::move(number_keys), std::move(text_keys)});
    bytes_ += to_json(row).size();
    rows_.append(std::move(row));
  }

  // After the events that arrows join.
  void add_outlines(const std::vector<SampledLane>& lanes) {
    const auto counters = static_cast<size_t>(std::ranges::count_if(
        lanes, [](const SampledLane& lane) { return !lane.outline.is_empty(); }));
    SampledEvent kept{};
    kept.event.type = SHIM_EVENT_COUNTER;
    for (const SampledLane& lane : lanes) {
      kept.event.name = lane.counter;
      for (const auto& point :
           lane.outline.points(kPointsOfAllCounters / std::max<size_t>(counters, 1))) {
        kept.event.start_ns = point.time_ns;
        kept.event.value = point.value;
        add(kept);
      }
      ++kept.lane;
    }
  }

  // If events are left out, an arrow from one of them starts at null.
  void add_arrows(const std::vector<SampledEvent>& events, bool has_all_events) {
    std::unordered_map<uint64_t, size_t> starts;
    for (size_t index = 0; index < events.size(); ++index) {
      for (const shim_flow& flow : events[index].flows) {
        if (flow.name == nullptr) {
          starts.try_emplace(flow.id, index);
        }
      }
    }
    for (size_t index = 0; index < events.size() && arrows_.items().size() < kMostArrows; ++index) {
      for (const shim_flow& flow : events[index].flows) {
        if (const auto start = starts.find(flow.id);
            flow.name != nullptr && (start != starts.end() || !has_all_events)) {
          arrows_.append(Json::Array{start != starts.end() ? Json(start->second) : Json(), index,
                                     text(flow.name)});
        }
      }
    }
  }

  size_t count() const { return rows_.items().size(); }

  void move_into(Json& data) {
    data.member("texts") = texts_.take();
    data.member("shapes") = shapes_.take();
    data.member("events") = std::move(rows_);
    data.member("arrows") = std::move(arrows_);
  }

 private:
  size_t text(std::string_view value) { return texts_.index_of(clipped(value)); }

  Dictionary texts_;
  Dictionary shapes_;
  Json rows_ = Json::Array();
  Json arrows_ = Json::Array();
  size_t bytes_ = 0;
};

Json group_data(const shim_track& track) {
  const shim_process& process = *track.process;
  Json group = Json::Object{{"process", process.index},
                            {"pid", process.pid},
                            {"rank", process.rank},
                            {"host", clipped(process.host_name)},
                            {"command", clipped(process.command, kMostCommandBytes)}};
  if (is_device(track)) {
    group.member("device") = clipped(track.device);
    group.member("model") = clipped(track.model);
  }
  return group;
}

// A thread's samples lie beside its calls, and the sampler's counters below all threads.
uint32_t order_of(const shim_track& track, const std::vector<SampledLane>& lanes) {
  if (std::string_view(track.name) == SHIM_COUNTER_LANE) {
    return UINT32_MAX;
  }
  const auto first = std::ranges::find_if(lanes, [&track](const SampledLane& lane) {
    return lane.track->process == track.process && lane.track->thread_id == track.thread_id;
  });
  return track.thread_id != 0 ? first->track->index : track.index;
}

Json lanes_data(const std::vector<SampledLane>& lanes) {
  Dictionary groups;
  Json list = Json::Array();
  for (const SampledLane& lane : lanes) {
    const shim_track& track = *lane.track;
    Json& item = list.append(
        Json::Object{{"name", clipped(lane.counter != nullptr ? lane.counter->name : track.name)},
                     {"order", order_of(track, lanes)},
                     {"group", groups.index_of(group_data(track))}});
    if (track.thread_id != 0) {
      item.member("tid") = track.thread_id;
    }
    if (is_simulated(track)) {
      item.member("simulated") = true;
    }
    if (lane.rest.events() != 0) {
      item.member("rest") = lane.rest.json(kBinsOfAllLanes / lanes.size());
    }
  }
  return Json::Object{{"groups", groups.take()}, {"lanes", std::move(list)}};
}

}  // namespace

Json timeline_data(EventSample sample) {
  if (sample.total_events() == 0) {
    return {};
  }
  sample.keep_longest(kMostTimelineEvents);
  EventWriter writer;
  for (const SampledEvent& kept : sample.events()) {
    if (writer.is_full()) {
      break;
    }
    writer.add(kept);
  }
  sample.keep_longest(writer.count());
  writer.add_arrows(sample.events(), writer.count() == sample.total_events());
  writer.add_outlines(sample.lanes());

  Json data = lanes_data(sample.lanes());
  data.member("start_ns") = sample.start_ns();
  data.member("end_ns") = sample.end_ns();
  data.member("total_events") = sample.total_events();
  data.member("events_without_lane") = sample.events_without_lane();
  data.member("longest_left_out_ns") = sample.longest_left_out_ns();
  writer.move_into(data);
  return data;
}

}  // namespace shim::ctl
