// Another tool's trace: rows in memory while it is put in order, and then packed on a shelf.
#pragma once

#include <deque>
#include <unordered_map>

#include "capture/reader/event_source.hpp"
#include "formats/imported/attribute_store.hpp"
#include "formats/imported/shelf.hpp"
#include "formats/imported/texts.hpp"

namespace shim::imported {

// About the year 2116, and 36 years. Their sums and differences cannot overflow.
constexpr int64_t kLatestNs = int64_t{1} << 62;
constexpr int64_t kLongestNs = int64_t{1} << 60;
// September 2001. No clock that counts from a machine's start has come so far.
constexpr int64_t kEarliestDateNs = 1'000'000'000'000'000'000;

constexpr size_t kMostArguments = 1000;
constexpr int64_t kMostRanks = 1 << 20;
constexpr size_t kMostApis = 1000;  // of a process; each costs a search among the others

enum RowFlag : uint8_t {
  kUnfinished = 1,
  kTakesNoFlow = 2,
  kBlocking = 4  // gives it SHIM_KEY_BLOCKING
};

enum class Shape : uint8_t { kSlice, kInstant, kCounter, kBegin, kEnd };

struct Row {
  int64_t end_ns() const { return start_ns + (shape == Shape::kSlice ? duration_ns : 0); }

  int64_t start_ns = 0;
  int64_t duration_ns = 0;  // of a counter: the bits of its value
  uint32_t subject = 0;
  uint32_t last_flow = 0;  // counted from 1
  Shape shape = Shape::kSlice;
  uint8_t flags = 0;             // RowFlag
  uint64_t attributes : 48 = 0;  // their place in the store
};

constexpr uint64_t kPlaceMask = (uint64_t{1} << 48) - 1;

// What the events of one category and name have in common.
struct Subject {
  const shim_name* name;
  uint16_t kind;
};

struct FlowLink {
  static constexpr uint32_t kStart = UINT32_MAX;

  uint64_t id;
  uint32_t name;      // a text's id, or kStart
  uint32_t previous;  // of the same row
};

enum class Role : uint8_t {
  kThread,
  kHostSpans,  // named by `tid`
  kProfiler,   // Kineto's notes on itself
  kStream,
  kStreamSyncs,
  kStreamRanges,
  kOwn  // see forms.hpp
};

struct Lane;

// A begin or an end. An end closes a begin of its group.
struct Mark {
  Row row;
  uint64_t group;
  Lane* lane;
};

struct Lane {
  Role role = Role::kThread;
  uint32_t pid = 0;  // text ids; of a stream, its device and its number
  uint32_t tid = 0;
  bool holds_calls = false;
  bool is_adopted = false;     // its pid is made up, and it belongs to the traced process
  const char* family = "GPU";  // of a device
  const char* unit = nullptr;  // of an engine; null for a stream
  const shim_track* track = nullptr;
  GrowingArray<Row> rows;
  std::vector<Mark> marks;

  // What is left once the trace is packed.
  std::vector<Shelf::Block> blocks;
  size_t own_rows = 0;                 // with those that have moved to its overlap lanes
  std::vector<uint32_t> api_subjects;  // one of each API that it calls
  const Lane* overlapped = nullptr;    // whose overlap lane it is
  size_t layer = 0;
};

// An `s`, `t` or `f` event.
struct FlowPoint {
  uint64_t chain;
  int64_t time_ns;
  uint32_t name;  // text ids
  uint32_t pid;
  uint32_t tid;
  bool arrives;
  bool leaves;
  bool binds_to_next;
  Row* row = nullptr;
};

struct Trace {
  explicit Trace(EventTables& tables) : texts(tables) {}

  void add_flow(Row& row, uint64_t id, uint32_t name = FlowLink::kStart) {
    flows.push_back({id, name, row.last_flow});
    row.last_flow = static_cast<uint32_t>(flows.size());
  }

  // From the origin to the last end.
  int64_t length_ns() const { return std::max<int64_t>(end_ns - origin_ns, 0); }
  const shim_name& name_of(const Row& row) const { return *subjects[row.subject].name; }
  // The key is a text's id.
  std::optional<Attribute> find_attribute(const Row& row, uint32_t key) const {
    return attributes.find(row.attributes, key);
  }
  void set_attributes(Row& row, std::span<const Attribute> list) {
    row.attributes = attributes.add(list) & kPlaceMask;
  }
  void add_attribute(Row& row, std::string_view key, int64_t number,
                     Attribute::Type type = Attribute::kNumber);

  // For a packed trace that was read with tables of its own, and has no tracks yet.
  void move_to(EventTables& tables);

  Texts texts;
  std::vector<Subject> subjects;
  AttributeStore attributes;
  GrowingArray<FlowLink> flows;
  std::deque<Lane> lanes;
  int64_t origin_ns = 0;  // what the rows' times are at the run's start
  int64_t end_ns = 0;

  // Once it is packed.
  std::shared_ptr<const Shelf> shelf;
  uint64_t row_count = 0;
  uint64_t flow_count = 0;
  // For what only the other traces of a job can tell.
  std::vector<int64_t> late_numbers;
  uint64_t earlier_flows = 0;  // is added to the flows' ids

  // Only while it is being read.
  std::vector<Mark> async_marks;
  std::vector<FlowPoint> flow_points;
  std::map<uint32_t, uint32_t> process_names;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> thread_names;
};

// Moves the rows, with their attributes and flows, to the shelf.
void pack(Trace& trace, const std::shared_ptr<Shelf>& shelf, size_t threads);

// The trace must be packed, and have its tracks.
std::unique_ptr<EventSource> open_source(std::unique_ptr<Trace> trace, EventTables& tables);

}  // namespace shim::imported
