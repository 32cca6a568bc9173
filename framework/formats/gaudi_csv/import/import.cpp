#include "formats/gaudi_csv/import/import.hpp"

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "formats/gaudi_csv/import/marks.hpp"
#include "formats/gaudi_csv/import/rows.hpp"

namespace shim {
namespace gaudi_csv {
namespace {

constexpr const char* kRecorder = "gaudi-csv";

Phase phase_of(const Row& row) {
  constexpr std::array kNames{"begin", "end", "instant", "counter"};
  const auto* found = std::ranges::find(kNames, lower_case(row.cells[kType]));
  if (found == kNames.end()) {
    row.refuse(kType, "BEGIN, END, INSTANT or COUNTER");
  }
  return static_cast<Phase>(found - kNames.begin());
}

double value_of(const Row& row) {
  for (const Column column : {kSpmuValue, kBmonAverage, kBmonMatches, kPackets}) {
    if (!row.cells.at(column).empty()) {
      return row.number(column);
    }
  }
  row.refuse(kSpmuValue, "a number, unless the counter has a BMON avg");
}

uint16_t kind_named(std::string_view name) {
  uint16_t kind = SHIM_KIND_IO;
  for (; kind != SHIM_KIND_UNKNOWN && name != name_of_kind(kind); --kind) {
  }
  return kind;
}

class Importer {
 public:
  Importer(const Path& path, RunFacts& facts) : path_(path), facts_(facts), tables_(facts.tables) {}

  std::unique_ptr<EventSource> read() {
    read_rows(path_, facts_, [this](const Row& row) {
      const Phase phase = phase_of(row);
      marks_.push_back({row.time_ns(), phase == Phase::kCounter ? value_of(row) : 0,
                        subject_of(row, phase), phase});
    });
    if (marks_.empty()) {
      throw Error("{}: there are headings, but no events", path_.string());
    }
    make_tracks();
    qualify_counters();
    return pair_marks(std::move(subjects_), std::move(marks_), path_, facts_);
  }

 private:
  struct Engine {
    const shim_process* process = nullptr;
    bool is_host = false;
    DeviceLane lane;
    std::vector<uint32_t> subjects;
  };

  // Rows that differ only in their time and value share one.
  uint32_t subject_of(const Row& row, Phase phase) {
    key_.clear();
    for (size_t column = 0; column < kColumnCount; ++column) {
      if (column != kTimestamp && column != kSpmuValue && column != kBmonAverage) {
        key_.append(row.cells.at(column)).push_back('\0');
      }
    }
    const auto [entry, is_new] = subject_by_key_.try_emplace(key_, subjects_.size());
    if (is_new) {
      add_subject(row, phase);
      if (row.cells[kName] == SHIM_EVENT_NAME_OVERFLOW) {
        facts_.warn("a trace buffer overflowed, and the file lacks the later events of that trace");
      }
    }
    return entry->second;
  }

  void set_attribute(MarkSubject& subject, std::string_view key, const char* text, int64_t number) {
    const char* interned = tables_.intern(key);
    std::erase_if(subject.attributes,
                  [&](const shim_attribute& old) { return old.key == interned; });
    subject.attributes.push_back({interned, text, number});
  }

  using Notes = std::map<std::string, std::string, std::less<>>;

  // Returns Shim's notes. Whatever else Misc holds becomes attributes.
  Notes read_misc(const Row& row, MarkSubject& subject) {
    constexpr std::array kWords{kSimulated, kSummary, kUnfinished};
    Notes notes;
    Strings others;
    for (const std::string& note : split(row.cells[kMisc], ';')) {
      const std::string key = note.substr(0, note.find('='));
      const std::string value = note.substr(std::min(note.size(), key.size() + 1));
      if (std::ranges::count(kWords, note) != 0 || (is_note_key(key) && !value.empty())) {
        notes[key] = value;
      } else if (const std::optional<int64_t> number = parse_integer(value)) {
        set_attribute(subject, key, nullptr, *number);
      } else {
        others.push_back(note);
      }
    }
    if (!others.empty()) {
      set_attribute(subject, kKeyMisc, tables_.intern(join(others, "; ")), 0);
    }
    return notes;
  }

  void add_subject(const Row& row, Phase phase) {
    MarkSubject subject;
    for (const auto& [column, key, content] : kAttributeColumns) {
      if (const std::string_view text = row.cells.at(column); !text.empty()) {
        const std::optional<int64_t> number = content == kText ? std::nullopt : row.integer(column);
        if (!number && content == kNumber) {
          row.refuse(column, "a whole number");
        }
        set_attribute(subject, key, number ? nullptr : tables_.intern(text), number.value_or(0));
      }
    }
    Notes notes = read_misc(row, subject);
    const Unit unit = unit_of_engine(row.cells[kEngine]);
    notes.try_emplace(kNoteUnit, unit.name);
    notes.try_emplace(kNoteApi, kHostApi);
    Engine& engine = engine_of(row, notes);
    const bool is_primary =
        (phase == Phase::kBegin || phase == Phase::kEnd) && !notes.contains(kSummary);
    engine.lane.flags |= (is_primary ? SHIM_TRACK_WORK : 0) |
                         (notes.contains(kSimulated) ? SHIM_TRACK_SIMULATED : 0);
    subject.is_call = engine.is_host && is_primary;
    subject.kind = is_primary && !engine.is_host ? unit.kind : uint16_t{SHIM_KIND_UNKNOWN};
    subject.kind = notes.contains(kNoteKind) ? kind_named(notes[kNoteKind]) : subject.kind;
    subject.name =
        tables_.name(subject.is_call ? notes[kNoteApi] : kRecorder, row.cells[kName], subject.kind);
    subject.flags = notes.contains(kUnfinished) ? SHIM_EVENT_UNFINISHED : 0;
    subject.pair = parse_integer(notes[kNotePair]).value_or(0);
    if (subject.is_call) {
      tables_.add_api(engine.process, subject.name->api);
    } else if (phase == Phase::kCounter) {
      counters_.push_back(subjects_.size());
    }
    engine.subjects.push_back(static_cast<uint32_t>(subjects_.size()));
    subjects_.push_back(std::move(subject));
  }

  Engine& engine_of(const Row& row, Notes& notes) {
    const std::string source = lower_case(row.cells[kSource]);
    if (source != "hw" && source != "sw" && !source.empty()) {
      row.refuse(kSource, "HW or SW");
    }
    const auto pid = static_cast<uint32_t>(parse_integer(notes[kNotePid]).value_or(1));
    const shim_process*& process = processes_[pid];
    if (process == nullptr) {
      process = tables_.add_process(pid, 0, "", path_.filename().native());
    }
    const bool is_host = source == "sw";
    const std::string_view device = row.cells[kDevice].empty() ? "device" : row.cells[kDevice];
    const DeviceLane lane{0, tables_.intern(is_host ? "" : device),
                          tables_.intern(notes[kNoteModel]), tables_.intern(notes[kNoteUnit]),
                          tables_.intern(row.cells[kEngine])};
    return engines_
        .try_emplace({pid, lane.device, lane.unit, lane.name}, Engine{process, is_host, lane, {}})
        .first->second;
  }

  // Only now is it known which engines do work.
  void make_tracks() {
    std::vector<const Engine*> ordered;
    for (const auto& [key, engine] : engines_) {
      ordered.push_back(&engine);
    }
    std::ranges::stable_sort(ordered, [](const Engine* left, const Engine* right) {
      return left->lane.unit != right->lane.unit
                 ? left->lane.unit < right->lane.unit
                 : strverscmp(std::string(left->lane.name).c_str(),
                              std::string(right->lane.name).c_str()) < 0;
    });
    uint32_t thread_id = 0;
    for (const Engine* next : ordered) {
      const Engine& engine = *next;
      const shim_track* track =
          engine.is_host ? tables_.track(engine.process, kRecorder, ++thread_id, engine.lane.name)
                         : tables_.device_track(engine.process, kRecorder, engine.lane);
      for (const uint32_t subject : engine.subjects) {
        subjects_[subject].track = track;
      }
    }
  }

  // A counter's name must be unique within its device.
  void qualify_counters() {
    const auto key_of = [](const MarkSubject& subject) {
      return std::tuple(subject.track->process, subject.track->device, subject.name);
    };
    std::map<decltype(key_of({})), std::set<const shim_track*>> users;
    for (const size_t index : counters_) {
      users[key_of(subjects_[index])].insert(subjects_[index].track);
    }
    for (const size_t index : counters_) {
      if (MarkSubject& subject = subjects_[index]; users[key_of(subject)].size() > 1) {
        subject.name =
            tables_.name(kRecorder, format("{}: {}", subject.track->name, subject.name->name));
      }
    }
  }

  const Path& path_;
  RunFacts& facts_;
  EventTables& tables_;
  std::vector<Mark> marks_;
  std::vector<MarkSubject> subjects_;
  std::unordered_map<std::string, uint32_t> subject_by_key_;
  std::string key_;
  std::vector<size_t> counters_;
  std::map<uint32_t, const shim_process*> processes_;
  std::map<std::tuple<uint32_t, std::string_view, std::string_view, std::string_view>, Engine>
      engines_;
};

}  // namespace
}  // namespace gaudi_csv

std::unique_ptr<EventSource> import_gaudi_csv(const Path& path, RunFacts& facts) {
  return gaudi_csv::Importer(path, facts).read();
}

}  // namespace shim
