// Chrome's trace event format, in the subset that Perfetto imports whole, and its Gaudi dialect.
#include <shim/device.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "formats/chrome/forms.hpp"
#include "formats/files/text_output.hpp"
#include "formats/timeline/analyzed_nodes.hpp"
#include "formats/timeline/message_json.hpp"
#include "formats/timeline/timeline_layout.hpp"

namespace shim {
namespace {

// Scripts for the vendor's files take every category that begins with SP or HE for device work.
const char* gaudi_category(const shim_event& event) {
  if (!is_device(*event.track)) {
    return event.type == SHIM_EVENT_CALL ? "Host API" : "Host";
  }
  return is_device_work(event) ? "SP 1" : "Device";
}

// An event that outlasts its visit.
class KeptEvent {
 public:
  explicit KeptEvent(const shim_event& event)
      : event_(event),
        attributes_(event.attributes, event.attributes + event.attribute_count),
        flows_(event.flows, event.flows + event.flow_count),
        messages_(event.messages, event.messages + event.message_count) {}

  int64_t start_ns() const { return event_.start_ns; }

  shim_event event() const {
    shim_event event = event_;
    event.attributes = attributes_.data();
    event.flows = flows_.data();
    event.messages = messages_.data();
    return event;
  }

 private:
  shim_event event_;
  std::vector<shim_attribute> attributes_;
  std::vector<shim_flow> flows_;
  std::vector<shim_message> messages_;
};

class ChromeSink : public EventSink {
 public:
  ChromeSink(const SinkContext& context, bool is_gaudi)
      : run_(context.run), output_(context, json_string), layout_(is_gaudi), is_gaudi_(is_gaudi) {
    output_ << R"({"displayTimeUnit":"ns","traceEvents":[)";
  }

  bool add(const shim_event& event) override {
    if (event.type == SHIM_EVENT_TOTALS) {
      return false;
    }
    if (is_gaudi_ && is_device_work(event)) {
      hold(event);
    } else if (event.type == SHIM_EVENT_CALL && event.flow_count == 0 && !is_device(*event.track)) {
      draw_call(event);
    } else {
      draw(event);
    }
    if (is_gaudi_) {
      nodes_.add(event);
    }
    is_simulated_ = is_simulated_ || is_simulated(*event.track);
    return true;
  }

  void finish() override {
    draw_held();
    for (const auto& [flow, slice] : early_ends_) {
      if (const auto start = starts_.find(flow.id); start != starts_.end()) {
        write_arrow(flow.name, start->second, slice);
      }
    }
    for (const TimelineLabel& label : layout_.labels()) {
      write_label(label, "name", json_string(label.name.empty() ? "?" : label.name));
      if (label.order) {
        write_label(label, "sort_index", std::to_string(*label.order));
      }
    }
    Json metadata = Json::Object{
        {run_.is_dated() ? "start_unix_ns" : "start_ns", std::to_string(run_.start_unix_ns())},
        {"simulated", is_simulated_},
        {"lost_events", run_.lost_events()},
        {"exit", run_.ending()},
        {"unseen", json_of(run_.unseen())},
        {"warnings", run_.warnings()}};
    run_.facts().store_filter(metadata);
    output_ << "\n]," << (nodes_.is_empty() ? "" : nodes_.as_member() + ",")
            << "\"metadata\":" << to_json(metadata) << "}\n";
    output_.finish();
  }

 private:
  struct Slice {
    TimelineRow row;
    int64_t start_ns;
    int64_t end_ns;
  };

  // The text that the calls of one function on one thread share, before and after their start.
  struct CallText {
    const shim_track* track = nullptr;
    const shim_name* name = nullptr;
    uint16_t kind = 0;
    std::string head;
    std::string tail;
  };

  // As `draw`, but several times faster.
  void draw_call(const shim_event& event) {
    CallText& text = call_texts_[event.name->index % call_texts_.size()];
    if (text.track != event.track || text.name != event.name || text.kind != event.kind) {
      draw(event);
      const TimelineRow row = layout_.place(event, 0);
      text = {event.track, event.name, event.kind,
              format(",\n{{\"ph\":\"X\",\"pid\":{},\"tid\":{},\"ts\":", row.pid, row.tid),
              format(R"(,"shim":{},"cat":{},"name":{},"dur":)", forms_.number_of(event).value,
                     category_of(event), output_.escaped(event.name->name))};
      return;
    }
    output_.end_event();
    write_microseconds(text.head, event.start_ns);
    write_microseconds(text.tail, std::max<int64_t>(event.duration_ns, 0));
    write_arguments(event);
    output_ << "}";
  }

  std::string_view category_of(const shim_event& event) {
    return output_.escaped(is_gaudi_ ? gaudi_category(event) : event.name->api);
  }

  // Some viewers keep the file's order within one moment, so a B must follow the E that it meets.
  void hold(const shim_event& event) {
    constexpr size_t kMostHeld = 1 << 16;
    held_.emplace_back(event);
    if (held_.size() == kMostHeld) {
      draw_held();
    }
  }

  void draw_held() {
    std::ranges::stable_sort(held_, {}, &KeptEvent::start_ns);
    for (const KeptEvent& kept : held_) {
      draw(kept.event());
    }
    held_.clear();
  }

  void draw(const shim_event& event) {
    // An arrow cannot hold on to a slice of no length.
    const int64_t shortest_ns = event.type == SHIM_EVENT_SPAN && event.flow_count != 0 ? 1 : 0;
    const int64_t end_ns = event.start_ns + std::max(event.duration_ns, shortest_ns);
    const Slice slice{layout_.place(event, end_ns), event.start_ns, end_ns};
    write_event(event, slice);
    if (event.type != SHIM_EVENT_COUNTER) {
      add_flows(event, slice);
    }
  }

  void begin(const char* phase, TimelineRow row) {
    output_.end_event();
    output_ << (std::exchange(is_first_, false) ? "\n" : ",\n") << R"({"ph":")" << phase
            << R"(","pid":)" << row.pid << R"(,"tid":)" << row.tid;
  }

  void write_microseconds(std::string_view key, int64_t nanoseconds) {
    const auto fraction = static_cast<unsigned>(std::abs(nanoseconds % 1000));
    const auto digit = [](unsigned value) { return static_cast<char>('0' + value % 10); };
    const std::array rest{'.', digit(fraction / 100), digit(fraction / 10), digit(fraction)};
    output_ << key << nanoseconds / 1000 << std::string_view(rest.data(), rest.size());
    // Some readers multiply the nearest double and truncate. A tenth more keeps those exact too.
    if (static_cast<int64_t>(static_cast<double>(nanoseconds) / 1000 * 1000) < nanoseconds) {
      output_ << "1";
    }
  }

  void begin_event(const char* phase, const shim_event& event, TimelineRow row, int64_t time_ns) {
    const auto [form, is_new] = forms_.number_of(event);
    if (is_new) {
      begin("M", row);
      output_ << R"(,"cat":"__metadata","name":")" << chrome::kFormEvent << R"(","args":)"
              << to_json(chrome::FormWriter::define(event, form)) << "}";
    }
    begin(phase, row);
    write_microseconds(R"(,"ts":)", time_ns);
    output_ << R"(,"shim":)" << form << R"(,"cat":)" << category_of(event) << R"(,"name":)"
            << output_.escaped(event.name->name);
    if (is_gaudi_ && is_device_work(event)) {
      output_ << R"(,"id":)" << number_attribute(event, SHIM_KEY_NODE_ID);
    }
  }

  void write_event(const shim_event& event, const Slice& slice) {
    // Viewers put an E before the B of the same moment.
    const bool is_pair = is_gaudi_ && is_device_work(event) && slice.end_ns > slice.start_ns;
    if (event.type == SHIM_EVENT_COUNTER) {
      begin_event("C", event, slice.row, slice.start_ns);
      output_ << R"(,"args":{"value":)" << to_json(std::isfinite(event.value) ? event.value : 0.0)
              << "}}";
      return;
    }
    if (event.type == SHIM_EVENT_INSTANT) {
      begin_event("i", event, slice.row, slice.start_ns);
      output_ << R"(,"s":"t")";
    } else if (is_pair) {
      begin_event("B", event, slice.row, slice.start_ns);
    } else {
      begin_event("X", event, slice.row, slice.start_ns);
      write_microseconds(R"(,"dur":)", slice.end_ns - slice.start_ns);
    }
    write_arguments(event);
    output_ << "}";
    if (is_pair) {
      begin_event("E", event, slice.row, slice.end_ns);
      output_ << "}";
    }
  }

  void write_arguments(const shim_event& event) {
    const bool is_unfinished = (event.flags & SHIM_EVENT_UNFINISHED) != 0;
    if (event.attribute_count == 0 && event.message_count == 0 && !is_unfinished) {
      return;
    }
    output_ << R"(,"args":{)";
    bool is_first = true;
    const auto begin_member = [&](std::string_view key) {
      if (!std::exchange(is_first, false)) {
        output_ << ",";
      }
      output_ << key << ":";
    };
    if (is_unfinished) {
      begin_member(R"("unfinished")");
      output_ << "true";
    }
    if (event.message_count != 0) {
      begin_member(R"("messages")");
      output_ << messages_text(event);
    }
    for (const shim_attribute& attribute : attributes_of(event)) {
      begin_member(output_.escaped(attribute.key));
      constexpr int64_t kLargestExactDouble = int64_t{1} << 53;
      if (attribute.text != nullptr) {
        output_ << output_.escaped(attribute.text);
      } else if (attribute.number > kLargestExactDouble ||
                 attribute.number < -kLargestExactDouble) {
        output_ << "\"" << attribute.number << "\"";
      } else {
        output_ << attribute.number;
      }
    }
    output_ << "}";
  }

  void add_flows(const shim_event& event, const Slice& slice) {
    for (const shim_flow& flow : flows_of(event)) {
      if (flow.name == nullptr) {
        starts_.try_emplace(flow.id, slice);
      } else if (const auto start = starts_.find(flow.id); start != starts_.end()) {
        write_arrow(flow.name, start->second, slice);
      } else {
        early_ends_.emplace_back(flow, slice);
      }
    }
  }

  // An arrow cannot point back in time, and an id serves only one.
  void write_arrow(const char* name, const Slice& from, const Slice& to) {
    if (from.start_ns > to.start_ns && from.start_ns >= to.end_ns) {
      return;
    }
    ++arrows_;
    const auto write_point = [&](const char* phase, TimelineRow row, int64_t time_ns) {
      begin(phase, row);
      write_microseconds(R"(,"ts":)", time_ns);
      output_ << R"(,"cat":"flow","name":)" << output_.escaped(name) << R"(,"id":)" << arrows_;
    };
    write_point("s", from.row, from.start_ns);
    output_ << "}";
    write_point("f", to.row, std::max(from.start_ns, to.start_ns));
    output_ << R"(,"bp":"e"})";
  }

  void write_label(const TimelineLabel& label, const char* key, const std::string& value) {
    begin("M", label.row);
    output_ << R"(,"cat":"__metadata","name":")" << (label.is_process ? "process_" : "thread_")
            << key << R"(","args":{")" << key << R"(":)" << value << "}}";
  }

  const RunReader& run_;
  TextOutput output_;
  TimelineLayout layout_;
  chrome::FormWriter forms_;
  std::array<CallText, 61> call_texts_;  // the latest, by their names' indexes
  AnalyzedNodes nodes_;
  std::vector<KeptEvent> held_;
  std::unordered_map<uint64_t, Slice> starts_;
  std::vector<std::pair<shim_flow, Slice>> early_ends_;  // which came before their starts
  int64_t arrows_ = 0;
  bool is_gaudi_;
  bool is_simulated_ = false;
  bool is_first_ = true;
};

}  // namespace

std::unique_ptr<EventSink> open_json_sink(const SinkContext& context) {
  return std::make_unique<ChromeSink>(context, false);
}

std::unique_ptr<EventSink> open_gaudi_json_sink(const SinkContext& context) {
  return std::make_unique<ChromeSink>(context, true);
}

}  // namespace shim
