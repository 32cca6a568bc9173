// Perfetto's protobuf trace, with track events.
#include <protozero/pbf_writer.hpp>
#include <unordered_map>

#include "formats/perfetto/perfetto_fields.hpp"
#include "formats/timeline/message_json.hpp"
#include "formats/timeline/ordered_timeline.hpp"

namespace shim {
namespace {

using namespace perfetto;
using Message = protozero::pbf_writer;

// A thread's track has its tid as its uuid.
uint64_t process_uuid(uint32_t pid) { return uint64_t{1} << 32 | pid; }
constexpr uint64_t kFirstCounterUuid = uint64_t{2} << 32;

class PerfettoSink : public EventSink, TimelineVisitor {
 public:
  explicit PerfettoSink(const SinkContext& context) : run_(context.run), file_(context.file) {}

  bool add(const shim_event& event) override {
    if (event.type == SHIM_EVENT_TOTALS) {
      return false;
    }
    timeline_.add(event);
    is_simulated_ = is_simulated_ || is_simulated(*event.track);
    return true;
  }

  void finish() override {
    write_packet(packet::kStateCleared, packet::kChromeEvents, {}, [&](Message& bundle) {
      for (const auto& [key, value] : describe_run(run_, is_simulated_)) {
        Message entry(bundle, chrome::kMetadata);
        entry.add_string(chrome::kName, key);
        entry.add_string(chrome::kString, valid_utf8(value));
      }
    });
    for (const TimelineLabel& label : timeline_.labels()) {
      write_descriptor([&](Message& track) { describe(label, track); });
    }
    timeline_.replay(*this);
    file_.write(buffer_);
  }

 private:
  template <class Fill>
  void write_packet(uint32_t flags, uint32_t field, std::optional<int64_t> time_ns, Fill fill) {
    {
      Message whole(buffer_);
      Message message(whole, trace::kPacket);
      if (time_ns) {
        message.add_uint64(packet::kTimestamp, static_cast<uint64_t>(*time_ns));
      }
      message.add_uint32(packet::kSequenceId, 1);
      message.add_uint32(packet::kSequenceFlags, flags);
      {
        Message content(message, field);
        fill(content);
      }
      if (!new_strings_.empty()) {
        message.add_message(packet::kInternedData, new_strings_);
        new_strings_.clear();
      }
    }
    constexpr size_t kBufferBytes = 1 << 18;
    if (buffer_.size() >= kBufferBytes) {
      file_.write(buffer_);
      buffer_.clear();
    }
  }

  template <class Fill>
  void write_descriptor(Fill fill) {
    write_packet(0, packet::kTrackDescriptor, {}, fill);
  }

  template <class Fill>
  void write_event(track_event::Type type, uint64_t track, int64_t time_ns, Fill fill) {
    write_packet(packet::kNeedsState, packet::kTrackEvent, time_ns, [&](Message& event) {
      event.add_enum(track_event::kType, type);
      event.add_uint64(track_event::kTrack, track);
      fill(event);
    });
  }

  static void describe(const TimelineLabel& label, Message& track) {
    const auto [pid, tid] = label.row;
    track.add_uint64(descriptor::kUuid, label.is_process ? process_uuid(pid) : tid);
    Message owner(track, label.is_process ? descriptor::kProcess : descriptor::kThread);
    owner.add_int32(descriptor::kPid, static_cast<int32_t>(pid));
    if (!label.is_process) {
      owner.add_int32(descriptor::kTid, static_cast<int32_t>(tid));
    }
    owner.add_string(label.is_process ? descriptor::kProcessName : descriptor::kThreadName,
                     valid_utf8(label.name));
  }

  // The text is defined by the first packet that uses it.
  uint64_t intern(interned::Table table, const char* text) {
    auto& ids = ids_[table];
    const auto [entry, is_new] = ids.try_emplace(text, ids.size() + 1);
    if (is_new) {
      Message data(new_strings_);
      Message definition(data, table);
      definition.add_uint64(interned::kId, entry->second);
      definition.add_string(interned::kText, valid_utf8(text));
    }
    return entry->second;
  }

  static void add_arrows(const std::vector<uint64_t>& arrows, Message& event) {
    for (const uint64_t arrow : arrows) {
      event.add_fixed64(track_event::kFlowIds, arrow);
    }
  }

  void add_details(const TimelineSlice& slice, Message& event) {
    event.add_uint64(track_event::kCategoryIds,
                     intern(interned::kCategories, slice.event.name->api));
    event.add_uint64(track_event::kNameId, intern(interned::kNames, slice.event.name->name));
    add_arrows(slice.arrows_at_start, event);
    const auto annotate = [&](const char* key) {
      Message note(event, track_event::kAnnotations);
      note.add_uint64(annotation::kNameId, intern(interned::kAnnotationNames, key));
      return note;
    };
    for (const shim_attribute& attribute : slice.attributes) {
      if (attribute.text != nullptr) {
        annotate(attribute.key)
            .add_uint64(annotation::kStringId, intern(interned::kStrings, attribute.text));
      } else {
        annotate(attribute.key).add_int64(annotation::kInteger, attribute.number);
      }
    }
    if ((slice.event.flags & SHIM_EVENT_UNFINISHED) != 0) {
      annotate("unfinished").add_bool(annotation::kBool, true);
    }
    if (!slice.messages.empty()) {
      annotate("messages").add_string(annotation::kJson, messages_text(slice.event));
    }
  }

  void begin(const TimelineSlice& slice) override {
    write_event(track_event::kBegin, slice.row.tid, slice.event.start_ns,
                [&](Message& event) { add_details(slice, event); });
  }

  void end(const TimelineSlice& slice) override {
    write_event(track_event::kEnd, slice.row.tid, slice.end_ns(),
                [&](Message& event) { add_arrows(slice.arrows_at_end, event); });
  }

  void point(const TimelineSlice& slice) override {
    if (slice.event.type == SHIM_EVENT_INSTANT) {
      return write_event(track_event::kInstant, slice.row.tid, slice.event.start_ns,
                         [&](Message& event) { add_details(slice, event); });
    }
    write_event(track_event::kCounter, counter_track(slice.row.pid, slice.event.name->name),
                slice.event.start_ns, [&](Message& event) {
                  event.add_double(track_event::kDoubleCounterValue, slice.event.value);
                });
  }

  uint64_t counter_track(uint32_t pid, const char* name) {
    const auto [entry, is_new] =
        counters_.try_emplace({pid, name}, kFirstCounterUuid + counters_.size());
    const uint64_t uuid = entry->second;
    if (is_new) {
      write_descriptor([&](Message& track) {
        track.add_uint64(descriptor::kUuid, uuid);
        track.add_uint64(descriptor::kParent, process_uuid(pid));
        track.add_string(descriptor::kName, valid_utf8(name));
        track.add_message(descriptor::kCounter, std::string());
      });
    }
    return uuid;
  }

  const RunReader& run_;
  const File& file_;
  OrderedTimeline timeline_{true};
  std::string buffer_;
  std::string new_strings_;
  std::map<interned::Table, std::unordered_map<const char*, uint64_t>> ids_;
  std::map<std::pair<uint32_t, const char*>, uint64_t> counters_;
  bool is_simulated_ = false;
};

}  // namespace

std::unique_ptr<EventSink> open_perfetto_sink(const SinkContext& context) {
  return std::make_unique<PerfettoSink>(context);
}

}  // namespace shim
