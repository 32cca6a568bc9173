// The Gaudi profiler's event CSV.
#include <algorithm>
#include <shim/support/text.hpp>

#include "formats/files/text_output.hpp"
#include "formats/gaudi_csv/gaudi_csv.hpp"
#include "formats/sink.hpp"
#include "formats/timeline/row_packer.hpp"

namespace shim {
namespace gaudi_csv {
namespace {

// Beyond this, the file is a series of sorted parts.
constexpr size_t kMostSortedBytes = 256 << 20;

using Cells = std::array<std::string, kColumnCount>;

// The hardware events at which the profiler begins and ends a unit's work.
std::pair<const char*, const char*> edges_of(std::string_view unit) {
  if (unit == "TPC") {
    return {"TPC_SPU_START", "TPC_SPU_START_TO_SPU_HALT"};
  }
  if (unit == "MME") {
    return {"SB0_START_EVT", "WB0_END"};
  }
  return {"", ""};
}

class Sink : public EventSink {
 public:
  explicit Sink(const SinkContext& context) : run_(context.run), output_(context, csv_cell) {
    output_ << join({kHeadings.begin(), kHeadings.end()}, ",") << "\n";
  }

  // What is derived would be derived again from the file.
  bool add(const shim_event& event) override {
    if (event.type == SHIM_EVENT_TOTALS || is_analyzed_node(event)) {
      return false;
    }
    Cells cells = cells_of(event);
    const int64_t end_ns = event.start_ns + event.duration_ns;
    if (event.type == SHIM_EVENT_INSTANT) {
      add_row(cells, "INSTANT", event.start_ns, kLast);
    } else if (event.type == SHIM_EVENT_COUNTER) {
      cells[cells[kBmonMax].empty() ? kSpmuValue : kBmonAverage] = format("{}", event.value);
      add_row(cells, "COUNTER", event.start_ns, kLast);
    } else {
      const auto [first, last] = edges_of(is_device_work(event) ? event.track->unit : "");
      const int64_t level = int64_t{event.depth} + 1;
      cells[kDescription] = cells[kDescription].empty() ? first : cells[kDescription];
      add_row(cells, "BEGIN", event.start_ns, event.duration_ns == 0 ? kLast : level);
      cells[kDescription] = last;
      cells[kPort].clear();
      add_row(cells, "END", end_ns, event.duration_ns == 0 ? kLast : -level);
    }
    if (text_.size() > kMostSortedBytes) {
      write_sorted();
    }
    return true;
  }

  void finish() override {
    write_sorted();
    output_.finish();
  }

 private:
  struct Row {
    int64_t time_ns;
    int64_t rank;  // within one moment: ends from the inside out, then begins from the outside in
    size_t offset;
    size_t bytes;
  };

  struct Engine {
    std::string name;
    Unit unit;
    RowPacker packer;
  };

  static constexpr int64_t kLast = INT64_MAX;

  // The file knows an engine or a thread by its name alone.
  Engine& engine_of(const shim_track& track) {
    const auto [entry, is_new] = engines_.try_emplace(track.index);
    if (is_new) {
      const int count = ++name_counts_[{track.process->pid, track.device, track.unit, track.name}];
      entry->second.name = csv_cell(count == 1 ? track.name : format("{} ({})", track.name, count));
      entry->second.unit = unit_of_engine(track.name);
    }
    return entry->second;
  }

  Strings notes_of(const shim_event& event, Engine& engine) const {
    const shim_track& track = *event.track;
    Strings notes;
    const auto note = [&notes](bool is_due, const char* key, std::string value = "") {
      if (is_due) {
        std::ranges::replace(value, ';', ',');
        notes.push_back(value.empty() ? key : format("{}={}", key, value));
      }
    };
    const size_t row =
        event.type != SHIM_EVENT_SPAN
            ? 0
            : engine.packer.place(event.start_ns,
                                  event.start_ns + std::max<int64_t>(event.duration_ns, 1));
    note(is_simulated(track), kSimulated);
    note(event.type == SHIM_EVENT_SPAN && !is_device_work(event), kSummary);
    note((event.flags & SHIM_EVENT_UNFINISHED) != 0, kUnfinished);
    note(*track.model != '\0', kNoteModel, track.model);
    note(*track.unit != '\0' && engine.unit.name != track.unit, kNoteUnit, track.unit);
    note(event.type == SHIM_EVENT_CALL && std::string_view(event.name->api) != kHostApi, kNoteApi,
         event.name->api);
    note(event.kind != (is_device_work(event) ? engine.unit.kind : 0), kNoteKind,
         name_of_kind(event.kind));
    note(run_.tables().processes().size() > 1, kNotePid, std::to_string(track.process->pid));
    note(row != 0, kNotePair, std::to_string(row));
    return notes;
  }

  Cells cells_of(const shim_event& event) {
    Engine& engine = engine_of(*event.track);
    Cells cells;
    cells[kName] = output_.escaped(event.name->name);
    cells[kSource] = is_device(*event.track) ? "HW" : "SW";
    cells[kEngine] = engine.name;
    cells[kDevice] = output_.escaped(event.track->device);
    Strings notes = notes_of(event, engine);
    for (const shim_attribute& attribute : attributes_of(event)) {
      const std::string_view key = attribute.key;
      const bool is_number = attribute.text == nullptr;
      bool has_column = false;
      for (const AttributeColumn& known : kAttributeColumns) {
        if (known.key == key && (is_number || known.content != kNumber)) {
          cells.at(known.column) = is_number ? std::to_string(attribute.number)
                                             : std::string(output_.escaped(attribute.text));
          has_column = true;
        }
      }
      if (!is_number && key == kKeyMisc) {
        notes.emplace_back(attribute.text);
      } else if (is_number && !has_column && !is_note_key(key) &&
                 key.find_first_of(";=") == std::string_view::npos) {
        notes.push_back(format("{}={}", key, attribute.number));
      }
    }
    cells[kMisc] = csv_cell(join(notes, "; "));
    return cells;
  }

  void add_row(Cells& cells, const char* type, int64_t time_ns, int64_t rank) {
    // A trace that came with a clock of its own keeps it.
    const uint64_t shown_ns = static_cast<uint64_t>(time_ns) +
                              static_cast<uint64_t>(run_.is_dated() ? 0 : run_.start_unix_ns());
    cells[kType] = type;
    cells[kTimestamp] = format("{}.{:03}", shown_ns / 1000, shown_ns % 1000);
    const size_t offset = text_.size();
    for (const std::string& cell : cells) {
      text_.append(cell).push_back(',');
    }
    text_.back() = '\n';
    rows_.push_back({time_ns, rank, offset, text_.size() - offset});
  }

  void write_sorted() {
    std::ranges::sort(rows_, {},
                      [](const Row& row) { return std::tie(row.time_ns, row.rank, row.offset); });
    for (const Row& row : rows_) {
      output_ << std::string_view(text_).substr(row.offset, row.bytes);
      output_.end_event();
    }
    rows_.clear();
    text_.clear();
  }

  const RunReader& run_;
  TextOutput output_;
  std::map<uint32_t, Engine> engines_;
  std::map<std::tuple<uint32_t, const char*, const char*, const char*>, int> name_counts_;
  std::vector<Row> rows_;
  std::string text_;
};

}  // namespace
}  // namespace gaudi_csv

std::unique_ptr<EventSink> open_gaudi_csv_sink(const SinkContext& context) {
  return std::make_unique<gaudi_csv::Sink>(context);
}

}  // namespace shim
