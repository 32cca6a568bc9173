// An OTF2 trace: a folder with traces.otf2, traces.def and traces/.
#include <shim/traits.h>

#include <algorithm>

#include "formats/files/whole_folder.hpp"
#include "formats/otf2/locations.hpp"
#include "formats/otf2/mpi_records.hpp"
#include "formats/timeline/ordered_timeline.hpp"

namespace shim {
namespace {

using otf2::Archive;

OTF2_Paradigm paradigm_of(const shim_name& name) {
  const std::string_view api = name.api;
  if ((name.traits & SHIM_TRAIT_JOB) != 0) {
    return OTF2_PARADIGM_MPI;
  }
  if (api == "opencl") {
    return OTF2_PARADIGM_OPENCL;
  }
  if (api == "cuda" || api.starts_with("cuda_")) {
    return OTF2_PARADIGM_CUDA;
  }
  return (name.traits & SHIM_TRAIT_RANGE) != 0 ? OTF2_PARADIGM_USER : OTF2_PARADIGM_NONE;
}

// Writes one location after another, and defines what their events name on the way.
class EventWriter : public TimelineVisitor {
 public:
  EventWriter(Archive& archive, const otf2::Locations& locations, const otf2::Ranks& ranks)
      : archive_(archive),
        locations_(locations),
        mpi_(archive, ranks),
        counts_(locations.count()) {}

  void begin(const TimelineSlice& slice) override {
    const shim_event& event = slice.event;
    switch_to(slice.row);
    // More might not fit into a chunk.
    constexpr size_t kMostAttributes = 1000;
    for (const shim_attribute& attribute :
         attributes_of(event).first(std::min(event.attribute_count, kMostAttributes))) {
      add_attribute(attribute);
    }
    if ((event.flags & SHIM_EVENT_UNFINISHED) != 0) {
      add_attribute({"unfinished", nullptr, 1});
    }
    archive_.check(OTF2_EvtWriter_Enter(writer_, attribute_list_.get(),
                                        static_cast<OTF2_TimeStamp>(event.start_ns),
                                        region_of(event)));
    mpi_.write_starts(writer_, event);
  }

  void end(const TimelineSlice& slice) override {
    mpi_.write_ends(writer_, slice.event);
    archive_.check(OTF2_EvtWriter_Leave(
        writer_, nullptr, static_cast<OTF2_TimeStamp>(slice.end_ns()), region_of(slice.event)));
  }

  void point(const TimelineSlice& slice) override {
    if (slice.event.type == SHIM_EVENT_INSTANT) {
      begin(slice);
      return end(slice);
    }
    switch_to(slice.row);
    const OTF2_Type type = OTF2_TYPE_DOUBLE;
    const OTF2_MetricValue value{.floating_point = slice.event.value};
    archive_.check(OTF2_EvtWriter_Metric(writer_, nullptr,
                                         static_cast<OTF2_TimeStamp>(slice.event.start_ns),
                                         metric_of(slice.event), 1, &type, &value));
  }

  // The number of events of each location. One that has none still needs its file.
  const std::vector<uint64_t>& finish() {
    close();
    for (OTF2_LocationRef location = 0; location < counts_.size(); ++location) {
      if (counts_[location] == 0) {
        archive_.close_events(archive_.open_events(location));
      }
    }
    return counts_;
  }

 private:
  void close() {
    if (writer_ != nullptr) {
      counts_[locations_.of(row_)] = archive_.close_events(writer_);
    }
  }

  void switch_to(TimelineRow row) {
    if (writer_ == nullptr || row.pid != row_.pid || row.tid != row_.tid) {
      close();
      row_ = row;
      writer_ = archive_.open_events(locations_.of(row));
    }
  }

  OTF2_StringRef name_of(const shim_event& event) {
    return archive_.string(format("{}{}", event.name->name, simulation_suffix(*event.track)));
  }

  static uint64_t key_of(const shim_event& event) {
    return uint64_t{event.name->index} << 1 | uint64_t{is_simulated(*event.track)};
  }

  OTF2_RegionRef region_of(const shim_event& event) {
    const auto [entry, is_new] = regions_.try_emplace(key_of(event), regions_.size());
    if (is_new) {
      archive_.check(OTF2_GlobalDefWriter_WriteRegion(
          archive_.definitions(), entry->second, name_of(event),
          archive_.interned(event.name->name), archive_.interned(event.name->api),
          otf2::role_of(event), paradigm_of(*event.name), OTF2_REGION_FLAG_NONE,
          archive_.string(""), 0, 0));
    }
    return entry->second;
  }

  OTF2_MetricRef metric_of(const shim_event& event) {
    const auto [entry, is_new] = metrics_.try_emplace(key_of(event), metrics_.size());
    const OTF2_MetricRef id = entry->second;
    if (is_new) {
      archive_.check(OTF2_GlobalDefWriter_WriteMetricMember(
          archive_.definitions(), id, name_of(event), archive_.interned(event.name->api),
          OTF2_METRIC_TYPE_USER, OTF2_METRIC_ABSOLUTE_NEXT, OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0,
          archive_.string("")));
      archive_.check(OTF2_GlobalDefWriter_WriteMetricClass(
          archive_.definitions(), id, 1, &id, OTF2_METRIC_ASYNCHRONOUS,
          is_device(*event.track) ? OTF2_RECORDER_KIND_GPU : OTF2_RECORDER_KIND_CPU));
    }
    return id;
  }

  void add_attribute(const shim_attribute& attribute) {
    const bool is_text = attribute.text != nullptr;
    const auto [entry, is_new] =
        attributes_.try_emplace({attribute.key, is_text}, attributes_.size());
    const OTF2_AttributeRef id = entry->second;
    if (is_new) {
      archive_.check(OTF2_GlobalDefWriter_WriteAttribute(
          archive_.definitions(), id, archive_.interned(attribute.key), archive_.string(""),
          is_text ? OTF2_TYPE_STRING : OTF2_TYPE_INT64));
    }
    OTF2_AttributeList* list = attribute_list_.get();
    if (!OTF2_AttributeList_TestAttributeByID(list, id)) {
      archive_.check(
          is_text ? OTF2_AttributeList_AddStringRef(list, id, archive_.interned(attribute.text))
                  : OTF2_AttributeList_AddInt64(list, id, attribute.number));
    }
  }

  Archive& archive_;
  const otf2::Locations& locations_;
  otf2::MpiRecords mpi_;
  std::vector<uint64_t> counts_;
  TimelineRow row_{};
  OTF2_EvtWriter* writer_ = nullptr;
  std::unique_ptr<OTF2_AttributeList, decltype(&OTF2_AttributeList_Delete)> attribute_list_{
      OTF2_AttributeList_New(), OTF2_AttributeList_Delete};
  std::unordered_map<uint64_t, OTF2_RegionRef> regions_;
  std::unordered_map<uint64_t, OTF2_MetricRef> metrics_;
  std::map<std::pair<const char*, bool>, OTF2_AttributeRef> attributes_;
};

class Otf2Sink : public EventSink {
 public:
  Otf2Sink(const RunReader& run, Path folder)
      : run_(run), folder_(std::move(folder)), ranks_(run.tables()) {}

  bool add(const shim_event& event) override {
    if (event.type == SHIM_EVENT_TOTALS) {
      return false;
    }
    const TimelineRow row = timeline_.add(event);
    if (event.type == SHIM_EVENT_COUNTER) {
      counter_pids_.insert(row.pid);
    }
    ranks_.add(event);
    is_simulated_ = is_simulated_ || is_simulated(*event.track);
    return true;
  }

  void finish() override {
    ranks_.number();
    const otf2::Locations locations(timeline_.labels(), counter_pids_, ranks_);
    if (locations.count() == 0) {
      throw Error("there are no timed events, and an OTF2 trace needs some");
    }
    Archive archive(folder_, ranks_.all().size());
    for (const auto& [key, value] : describe_run(run_, is_simulated_)) {
      archive.set_property(key, value);
    }
    constexpr uint64_t kTicksPerSecond = 1'000'000'000;
    archive.check(OTF2_GlobalDefWriter_WriteClockProperties(
        archive.definitions(), kTicksPerSecond, 0, static_cast<uint64_t>(timeline_.end_ns()),
        run_.is_dated() ? static_cast<uint64_t>(run_.start_unix_ns()) : OTF2_UNDEFINED_TIMESTAMP));
    EventWriter writer(archive, locations, ranks_);
    timeline_.replay(writer);
    locations.define(archive, writer.finish());
    ranks_.define(archive);
    archive.finish();
  }

 private:
  const RunReader& run_;
  Path folder_;
  OrderedTimeline timeline_{false};
  otf2::Ranks ranks_;
  std::set<uint32_t> counter_pids_;
  bool is_simulated_ = false;
};

bool is_location_file(const Path& path) {
  return (path.extension() == ".evt" || path.extension() == ".def") &&
         path.stem().native().find_first_not_of("0123456789") == std::string::npos &&
         is_regular_file(symlink_status(path));
}

}  // namespace

std::unique_ptr<EventSink> open_otf2_sink(const RunReader& run, const Path& folder) {
  return std::make_unique<Otf2Sink>(run, folder);
}

std::vector<Path> find_otf2_export(const Path& folder) {
  const Path locations = folder / otf2::kArchiveName;
  const Path anchor = Path(locations).concat(".otf2");
  std::vector<Path> paths{anchor, Path(locations).concat(".def"), locations};
  std::erase_if(paths, [](const Path& path) { return !exists(symlink_status(path)); });
  for (const Path& path : paths) {
    const auto status = symlink_status(path);
    if (!has_mark(anchor, otf2::kCreator) ||
        !(path == locations ? is_directory(status) : is_regular_file(status))) {
      refuse_foreign(path);
    }
  }
  for (const Path& path : list_directory(locations, "")) {
    if (!is_location_file(path)) {
      refuse_foreign(path);
    }
  }
  return paths;
}

}  // namespace shim
