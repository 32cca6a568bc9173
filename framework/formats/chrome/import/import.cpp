#include "formats/chrome/import/import.hpp"

#include <algorithm>
#include <array>
#include <shim/support/text.hpp>

#include "capture/reader/crew.hpp"
#include "formats/chrome/import/batch.hpp"
#include "formats/chrome/import/json_input.hpp"
#include "formats/chrome/import/rank_trace.hpp"
#include "formats/imported/in_order.hpp"
#include "formats/imported/slices.hpp"

namespace shim {
namespace chrome {
namespace {

constexpr int64_t kLatestDateNs = 4 * kEarliestDateNs;

int64_t date_of(const Json& value, int64_t unit_ns) {
  return std::clamp(integer_of(value).value_or(0), -kEarliestDateNs / unit_ns,
                    kLatestDateNs / unit_ns) *
         unit_ns;
}

// More would only wait for the one that collects the events.
constexpr size_t kMostParsers = 4;

class Importer {
 public:
  Importer(const Path& path, RunFacts& facts, std::shared_ptr<Shelf> shelf, size_t threads)
      : path_(path),
        facts_(facts),
        shelf_(std::move(shelf)),
        threads_(std::min(threads, kMostParsers)),
        input_(path) {}

  std::unique_ptr<EventSource> read() {
    load();
    RankTrace own{path_, std::move(trace_), header_};
    settle(own);
    place_lanes(own, collector_.own_lanes(), facts_);
    set_start(*own.trace);
    // So that an analysis can tell what a filter has cut.
    facts_.to_ns = std::max(facts_.to_ns, own.trace->length_ns());
    return open_source(std::move(own.trace), facts_.tables);
  }

  RankTrace read_rank() {
    load();
    const int64_t start_ns = start_unix_ns(*trace_);
    RankTrace rank{path_, std::move(trace_), is_own() ? Json() : std::move(header_), start_ns};
    rank.collectives = find_collectives(rank, facts_.tables);
    settle(rank);
    return rank;
  }

 private:
  void settle(RankTrace& rank) const {
    note_lanes(*rank.trace);
    rank.overlaps = separate_overlaps(*rank.trace);
    pack(*rank.trace, shelf_, threads_);
  }

  void load() {
    const bool is_whole = read_file();
    warn("work without a time from the device, which is left out", drop_untimed_work(*trace_));
    const Pairing pairing = pair_and_sort(*trace_);
    if (std::ranges::all_of(trace_->lanes, [](const Lane& lane) { return lane.rows.empty(); })) {
      refuse_empty(is_whole);
    }
    if (!is_whole) {
      facts_.warn(
          format("{}: the file is cut short, after {} whole events", path_.string(), event_count_));
    }
    if (!collector_.skipped().empty()) {
      facts_.warn(format("{}: events that are left out: {}", path_.string(), skipped()));
    }
    warn("slices that have no end, and so last until the trace ends", pairing.lone_begins);
    warn("ends that have no begin, and are left out", pairing.lone_ends);
    warn("calls whose MPI messages are text only; for bytes and waits, use the run or its hltv",
         collector_.calls_with_messages());
    find_devices(*trace_, facts_.tables);
    warn_of_devices();
    cut_frames(*trace_);
    join_launches(*trace_);
    warn("flow events that lack a slice or a start, and are left out", bind_flows(*trace_));
  }

  // These return false if the text ends early.
  bool read_file() {
    if (!(input_.peek() == '[' ? read_events() : read_members())) {
      return false;
    }
    if (input_.peek() != JsonInput::kEnd) {
      input_.refuse(has_events_
                        ? "text follows the end of the trace"
                        : "not a Chrome trace: the object that ends here has no traceEvents");
    }
    return !input_.is_gzip_cut_short();
  }

  // Many writers leave a last comma.
  void take_comma(char closing) {
    if (!input_.take(',') && input_.peek() != closing && input_.peek() != JsonInput::kEnd) {
      input_.refuse(format("damaged JSON: expected ',' or '{}'", closing));
    }
  }

  bool read_members() {
    input_.take('{');
    while (!input_.take('}')) {
      if (input_.peek() == JsonInput::kEnd || !read_member()) {
        return false;
      }
      take_comma('}');
    }
    return true;
  }

  bool read_member() {
    if (input_.peek() != '"') {
      input_.refuse("damaged JSON: expected a name in quotes");
    }
    const std::optional<std::string_view> quoted = input_.take_value();
    const std::string key(quoted ? quoted->substr(1, quoted->size() - 2) : "");
    if (!quoted || input_.peek() == JsonInput::kEnd) {
      return false;
    }
    if (!input_.take(':')) {
      input_.refuse("damaged JSON: expected ':'");
    }
    return input_.peek() != JsonInput::kEnd && read_value_of(key);
  }

  bool read_value_of(const std::string& key) {
    constexpr std::array kWanted{"baseTimeNanoseconds", "beginningOfTime", "deviceProperties",
                                 "distributedInfo", "host_name"};
    has_trust_ = has_trust_ || key == "trust";
    if (key == "traceEvents") {
      if (input_.peek() != '[') {
        input_.refuse("not a Chrome trace: traceEvents is not an array");
      }
      return read_events();
    }
    if (std::ranges::count(kWanted, key) == 0 && (key != "metadata" || !is_own())) {
      return input_.skip_value();
    }
    const std::optional<std::string_view> value = input_.take_value();
    if (value) {
      try {
        header_.member(key) = parse_json(valid_utf8(*value), key);
      } catch (const Error& error) {
        input_.refuse(*value, input_.offset_of(value->data()), error.what());
      }
    }
    return value.has_value();
  }

  // Batches are cut from the text and collected in the file's order, and parsed side by side.
  bool read_events() {
    has_events_ = true;
    input_.take('[');
    bool has_more = true;
    std::exception_ptr flaw;  // which must wait for those in the events before it
    const auto take = [&](Batch& batch) {
      batch.clear();
      try {
        has_more = has_more && fill(batch);
      } catch (const Error&) {
        flaw = std::current_exception();
        has_more = false;
      }
      return !batch.events().empty();
    };
    in_order<Batch>(threads_, take, std::mem_fn(&Batch::parse),
                    [this](Batch& batch) { collect(batch); });
    if (flaw) {
      std::rethrow_exception(flaw);
    }
    if (input_.take(']')) {
      return true;
    }
    if (input_.peek() != '{' && input_.peek() != JsonInput::kEnd) {
      input_.refuse(event_count_ == 0 ? "not a Chrome trace: its events must be objects"
                                      : "damaged JSON: expected an event");
    }
    return false;
  }

  // False once what follows is no whole event.
  bool fill(Batch& batch) {
    while (!batch.is_full()) {
      const auto text = input_.peek() == '{' ? input_.take_value() : std::nullopt;
      if (!text) {
        return false;
      }
      batch.add(*text, input_.offset_of(text->data()));
      take_comma(']');
    }
    return true;
  }

  void collect(Batch& batch) {
    for (size_t index = 0; index < batch.events().size(); ++index) {
      try {
        read_event(batch.record(index));
      } catch (const Error& error) {
        const Batch::Event& event = batch.events()[index];
        input_.refuse(batch.text_of(event), event.offset, error.what());
      }
    }
  }

  // Some writers end with an empty object, to have something after their last comma.
  void read_event(Record& record) {
    if (record.has_members) {
      if (++event_count_ == 1 && record.phase.empty()) {
        throw Error("not a Chrome trace: its first event has no \"ph\"");
      }
      collector_.add(record);
    }
  }

  bool is_own() const { return !collector_.own_lanes().empty(); }

  std::string skipped() const {
    Strings parts;
    for (const auto& [reason, count] : collector_.skipped()) {
      parts.push_back(format("{} {}", count, reason));
    }
    return join(parts, ", ");
  }

  [[noreturn]] void refuse_empty(bool is_whole) const {
    if (!is_whole) {
      throw Error("{}: the file is cut short before its first slice", path_.string());
    }
    if (!has_events_) {
      throw Error("{}: not a Chrome trace: it is JSON, but has no traceEvents{}", path_.string(),
                  has_trust_ ? "; a saved report has no events" : "");
    }
    throw Error("{}: the trace has no slices, instants or counters{}", path_.string(),
                collector_.skipped().empty() ? "" : "; left out: " + skipped());
  }

  void warn(const char* what, uint64_t count) {
    if (count != 0) {
      facts_.warn(format("{}: {}: {}", path_.string(), what, count));
    }
  }

  void warn_of_devices() {
    constexpr size_t kMostNamed = 5;
    Strings parts;
    for (const auto& [category, count] : count_doubtful_calls(*trace_)) {
      if (parts.size() <= kMostNamed) {
        parts.push_back(parts.size() < kMostNamed ? format("{} of '{}'", count, category) : "...");
      }
    }
    if (!parts.empty()) {
      facts_.warn(
          format("{}: slices that look like the work of an unknown kind of device, and are counted "
                 "as the host's calls: {}",
                 path_.string(), join(parts, ", ")));
    }
  }

  void set_start(Trace& trace) {
    const Json& header = header_;
    if (const Json& own = header["metadata"]; own.is_object()) {
      facts_.is_dated = own.has("start_unix_ns");
      facts_.start_unix_ns = date_of(own[facts_.is_dated ? "start_unix_ns" : "start_ns"], 1);
      trace.origin_ns = std::min<int64_t>(trace.origin_ns, 0);
      facts_.lost_events =
          static_cast<uint64_t>(std::max<int64_t>(own["lost_events"].integer(), 0));
      facts_.ending = own["exit"].string();
      facts_.load_filter(own);
      for (const Json& each : own["unseen"].items()) {
        facts_.unseen.push_back(Unseen::from_json(each));
      }
      for (const std::string& warning : own["warnings"].strings()) {
        facts_.warn(warning);
      }
      return;
    }
    facts_.start_unix_ns = start_unix_ns(trace);
    facts_.is_dated = facts_.start_unix_ns >= kEarliestDateNs;
  }

  int64_t start_unix_ns(const Trace& trace) const {
    const int64_t base_ns = header_.has("baseTimeNanoseconds")
                                ? date_of(header_["baseTimeNanoseconds"], 1)
                                : date_of(header_["beginningOfTime"], 1000);
    return trace.origin_ns + (trace.origin_ns < kEarliestDateNs ? base_ns : 0);
  }

  const Path& path_;
  RunFacts& facts_;
  std::shared_ptr<Shelf> shelf_;
  size_t threads_;
  JsonInput input_;
  std::unique_ptr<Trace> trace_ = std::make_unique<Trace>(facts_.tables);
  Collector collector_{*trace_, facts_.tables};
  Json header_;
  uint64_t event_count_ = 0;
  bool has_events_ = false;
  bool has_trust_ = false;
};

}  // namespace

RankTrace read_rank_trace(const Path& path, RunFacts& facts, const std::shared_ptr<Shelf>& shelf,
                          size_t threads) {
  return Importer(path, facts, shelf, threads).read_rank();
}

void place_lanes(RankTrace& rank, const Collector::OwnLanes& own_lanes, RunFacts& facts) {
  make_tracks(*rank.trace, own_lanes, rank.header, rank.path.filename().native(), facts.tables);
  if (rank.overlaps != 0) {
    facts.warn(
        format("{}: slices that do not nest in their thread, and are on its overlap lanes: {}",
               rank.path.string(), rank.overlaps));
  }
}

}  // namespace chrome

std::unique_ptr<EventSource> import_chrome_json(const Path& path, RunFacts& facts) {
  const size_t threads = Cores::wanted().threads_for(guess_unpacked_bytes(path));
  return chrome::Importer(path, facts, std::make_shared<imported::Shelf>(), threads).read();
}

}  // namespace shim
