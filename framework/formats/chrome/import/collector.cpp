#include "formats/chrome/import/collector.hpp"

#include <shim/device.h>
#include <shim/relations.h>
#include <shim/traits.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "formats/chrome/import/words.hpp"

namespace shim::chrome {
namespace {

int64_t time_of(std::optional<int64_t> time_ns, std::string_view text, const char* key,
                int64_t most_ns) {
  if (!time_ns || *time_ns > most_ns || *time_ns < -kLongestNs) {
    throw Error("{} is '{}', but must be a number of microseconds, at most {}", key,
                printable(text.substr(0, 40)), most_ns / 1000);
  }
  return *time_ns;
}

std::optional<int64_t> counter_bits(std::string_view text) {
  const std::optional<double> value = parse_number<double>(text);
  return value && std::isfinite(*value) ? std::optional(std::bit_cast<int64_t>(*value))
                                        : std::nullopt;
}

uint64_t hash_of(std::initializer_list<std::string_view> parts) {
  uint64_t hash = 0;
  for (const std::string_view part : parts) {
    hash = hash * 0x9E3779B97F4A7C15 + std::hash<std::string_view>()(part);
  }
  return hash;
}

// What ties the parts of an asynchronous slice, or of a flow, together.
uint64_t group_of(const Record& record, std::string_view name) {
  return hash_of(
      {record.category, record.scope, record.id, record.is_id_local ? record.pid : "", name});
}

Shape shape_of(char phase) {
  switch (phase) {
    case 'X':
      return Shape::kSlice;
    case 'B':
    case 'b':
    case 'S':
      return Shape::kBegin;
    case 'E':
    case 'e':
    case 'F':
      return Shape::kEnd;
    case 'C':
      return Shape::kCounter;
    default:
      return Shape::kInstant;
  }
}

}  // namespace

void Collector::add(Record& record) {
  constexpr std::string_view kPhases = "XfsBEiIRCbenSTpFtM";
  if (record.phase.size() != 1 || std::ranges::count(kPhases, record.phase[0]) == 0) {
    return skip(record.phase.empty() ? "without a phase"
                                     : "of phase " + printable(record.phase.substr(0, 1)));
  }
  const char phase = record.phase[0];
  if (phase == 'M') {
    return add_metadata(record);
  }
  if (record.time.empty()) {
    return skip("without a time");
  }
  const bool is_flow = phase == 's' || phase == 't' || phase == 'f';
  if (is_flow && is_launch_arrow(record.category, record.name)) {
    return;
  }
  Row row{.start_ns = time_of(record.time_ns, record.time, "ts", kLatestNs),
          .shape = shape_of(phase)};
  if (phase == 'X') {
    row.duration_ns = record.duration.empty()
                          ? -1
                          : time_of(record.duration_ns, record.duration, "dur", kLongestNs);
  }
  if (is_flow) {
    add_flow_point(record, row.start_ns, phase != 's', phase != 'f');
  } else if (const Form* form = form_of(record)) {
    add_own(record, row, *form);
  } else if (phase == 'C') {
    add_counters(record, row);
  } else if (phase == 'X' || std::ranges::count(std::string_view("BEiIR"), phase) != 0) {
    add_to_thread(record, row);
  } else {
    add_async(record, row);
  }
}

void Collector::add_metadata(const Record& record) {
  Texts& texts = trace_.texts;
  if (record.name == "process_name") {
    trace_.process_names[texts.id(record.pid)] = texts.id(record.argument("name").text);
  } else if (record.name == "thread_name") {
    trace_.thread_names[{texts.id(record.pid), texts.id(record.tid)}] =
        texts.id(record.argument("name").text);
  } else if (record.name == kFormEvent) {
    forms_.try_emplace(record.argument("form").number.value_or(0), record, tables_);
  }
}

void Collector::add_to_thread(Record& record, Row row) {
  const auto& [meaning, subject] = known(record.category, record.name);
  row.subject = subject;
  Lane& chosen = lane_of(record, row, meaning);
  record.arguments.insert(record.arguments.end(), record.declared.begin(), record.declared.end());
  add_attributes(record, row);
  add_row(chosen, row);
  if (!record.bind_id.empty() && (record.has_flow_in || record.has_flow_out)) {
    add_flow_point(record, row.start_ns, record.has_flow_in, record.has_flow_out);
  }
}

// Null if nothing bears out that it is a device's. Adds to the arguments what a copy's name says.
Lane* Collector::stream_of(Record& record, const Meaning& meaning) {
  const Argument stream = record.argument("stream");
  const Argument device = record.argument("device");
  const bool has_stream = stream.number.value_or(-1) != -1 || meaning.role == Role::kStreamSyncs;
  // An XPU's queue, and a Gaudi's engine, is only in the tid.
  if (!has_stream && meaning.api != "mtia_ccp_events" &&
      (meaning.api == "collective_comm" ||
       (!device.number && !record.argument("correlation").number))) {
    return nullptr;
  }
  if (!meaning.direction.empty()) {
    record.arguments.push_back({SHIM_KEY_DIRECTION, meaning.direction, {}});
  }
  if (meaning.is_pageable) {
    record.arguments.push_back({SHIM_KEY_PAGEABLE, {}, 1});
  }
  return &lane(meaning.role, device.number ? device.text : record.pid,
               has_stream ? stream.text : record.tid);
}

Lane& Collector::lane_of(Record& record, const Row& row, const Meaning& meaning) {
  if (meaning.traits == SHIM_TRAIT_FRAME && record.pid == "0" && record.tid == "0" &&
      record.argument("Python id").number) {
    return unnamed_thread_of(record, row);
  }
  if (meaning.role == Role::kProfiler) {
    return lane(meaning.role, "", "PyTorch Profiler");
  }
  if (meaning.role == Role::kStreamRanges) {
    return lane(meaning.role, record.pid, record.tid);
  }
  if (is_on_device(meaning.role) && record.phase != "B" && record.phase != "E") {
    if (Lane* stream = stream_of(record, meaning)) {
      return *stream;
    }
  }
  // These begin within the operator that starts them, and end when they have been waited for.
  if (meaning.kind == SHIM_KIND_COMMUNICATION && row.shape == Shape::kSlice &&
      begins_with(record.name, {"gloo:send", "gloo:recv", "mpi:send", "mpi:recv"})) {
    return lane(Role::kHostSpans, record.pid, "Sends and receives");
  }
  // clang's sums of its other slices.
  if (record.name.starts_with("Total ") && record.argument("avg ms").number) {
    return lane(Role::kHostSpans, record.pid, "Totals");
  }
  return lane(Role::kThread, record.pid, record.tid);
}

// Kineto gives all Python threads that ran no operator the ids 0, so their frames' parents must
// tell them apart.
Lane& Collector::unnamed_thread_of(const Record& frame, const Row& row) {
  constexpr size_t kMostThreads = 1000;
  constexpr int64_t kInGroup = (1 << kFrameGroupBits) - 1;
  const int64_t parent = frame.argument("Python parent id").number.value_or(-1);
  const auto group = unnamed_threads_by_frame_.find(parent >> kFrameGroupBits);
  uint16_t number = group != unnamed_threads_by_frame_.end()
                        ? group->second.at(static_cast<size_t>(parent & kInGroup))
                        : 0;
  if (number == 0) {
    auto free = std::ranges::find_if(
        unnamed_threads_, [&row](const auto& thread) { return thread.second <= row.start_ns; });
    if (free == unnamed_threads_.end()) {
      if (unnamed_threads_.size() < kMostThreads) {
        const std::string name = format("Python thread {}", unnamed_threads_.size() + 1);
        unnamed_threads_.emplace_back(&lane(Role::kThread, frame.pid, name), 0);
      }
      free = unnamed_threads_.end() - 1;
    }
    free->second = row.end_ns();
    free->first->is_adopted = true;
    number = static_cast<uint16_t>(free - unnamed_threads_.begin() + 1);
  }
  const int64_t own = frame.argument("Python id").number.value_or(0);
  unnamed_threads_by_frame_[own >> kFrameGroupBits].at(static_cast<size_t>(own & kInGroup)) =
      number;
  return *unnamed_threads_[number - 1U].first;
}

void Collector::add_own(Record& record, Row row, const Form& form) {
  row.subject = known(form.api, record.name, &form).subject;
  const size_t notes = std::erase_if(record.arguments, [](const Argument& argument) {
    return argument.key == "unfinished" && argument.text == "true";
  });
  row.flags = (form.has_flows ? 0 : kTakesNoFlow) | (notes != 0 ? kUnfinished : 0);
  if (row.shape == Shape::kCounter) {
    row.duration_ns = counter_bits(record.argument("value").text).value_or(0);
  } else {
    row.duration_ns = form.is_empty ? 0 : row.duration_ns;
    add_attributes(record, row);
  }
  calls_with_messages_ += record.argument("messages").text.starts_with("[{") ? 1 : 0;
  row.start_ns -= form.is_empty && row.shape == Shape::kEnd ? 1 : 0;
  Lane& chosen = lane(Role::kOwn, record.pid, record.tid, form.track.index);
  if (chosen.rows.empty() && chosen.marks.empty()) {
    own_lanes_.emplace_back(&chosen, &form);
  }
  chosen.holds_calls = chosen.holds_calls || form.is_call;
  add_row(chosen, row);
}

void Collector::add_counters(const Record& record, Row row) {
  for (const Argument& series : record.arguments) {
    const std::optional<int64_t> bits = counter_bits(series.text);
    if (!bits) {
      skip("counter values that are no numbers");
      continue;
    }
    std::string name(record.name);
    for (const std::string_view part : {record.id, series.key == "value" ? "" : series.key}) {
      name.append(part.empty() ? "" : " ").append(part);
    }
    row.subject = known(record.category, name).subject;
    row.duration_ns = *bits;
    add_row(lane(Role::kHostSpans, record.pid, "Counters"), row);
  }
}

void Collector::add_async(const Record& record, Row row) {
  row.subject = known(record.category, record.name).subject;
  add_attributes(record, row);
  Lane& chosen =
      lane(Role::kHostSpans, record.pid, record.category.empty() ? "Async" : record.category);
  if (row.shape == Shape::kInstant) {
    add_row(chosen, row);
  } else {
    trace_.async_marks.push_back({row, group_of(record, ""), &chosen});
  }
}

void Collector::add_flow_point(const Record& record, int64_t time_ns, bool arrives, bool leaves) {
  Texts& texts = trace_.texts;
  const bool is_bound = !record.bind_id.empty();
  trace_.flow_points.push_back(
      {is_bound ? hash_of({record.bind_id}) : group_of(record, record.name), time_ns,
       texts.id(is_bound ? "flow" : record.name), texts.id(record.pid), texts.id(record.tid),
       arrives, leaves, record.phase == "f" && !record.binds_to_enclosing});
}

void Collector::add_attributes(const Record& record, Row& row) {
  if (record.arguments.size() > kMostArguments) {
    throw Error("an event with more than the limit of {} args", kMostArguments);
  }
  attributes_.resize(record.arguments.size());
  auto attribute = attributes_.begin();
  for (const auto& [key, text, number] : record.arguments) {
    attribute->value = number ? *number : trace_.texts.id(text);
    attribute->key = trace_.texts.id(key);
    attribute++->type = number ? Attribute::kNumber : Attribute::kText;
  }
  trace_.set_attributes(row, attributes_);
}

void Collector::add_row(Lane& lane, const Row& row) {
  if (row.shape == Shape::kBegin || row.shape == Shape::kEnd) {
    lane.marks.push_back({row, 0, &lane});
  } else {
    lane.rows.push_back(row);
  }
}

const Collector::Known& Collector::known(std::string_view category, std::string_view name,
                                         const Form* form) {
  std::string shortened;
  if (form == nullptr && name.starts_with('<') && category == "python_function") {
    name = shortened = without_address(name);
  }
  const Key key{trace_.texts.id(category), trace_.texts.id(name),
                form != nullptr ? form->traits << 8 | (form->kind + 1U) : 0};
  const auto [entry, is_new] = known_.try_emplace(key);
  if (is_new) {
    const Meaning meaning = form != nullptr ? Meaning{form->api, form->kind}
                                            : meaning_of(trace_.texts[key.first], name);
    entry->second = {meaning, static_cast<uint32_t>(trace_.subjects.size())};
    trace_.subjects.push_back({tables_.name(meaning.api, name, meaning.kind,
                                            form != nullptr ? form->traits : meaning.traits),
                               meaning.kind});
  }
  return entry->second;
}

Lane& Collector::lane(Role role, std::string_view pid, std::string_view tid, uint32_t own_track) {
  const Key key{trace_.texts.id(pid), trace_.texts.id(tid),
                uint64_t{own_track} << 8 | static_cast<uint8_t>(role)};
  Lane*& found = lanes_[key];
  if (found == nullptr) {
    found = &trace_.lanes.emplace_back();
    found->role = role;
    found->pid = key.first;
    found->tid = key.second;
    found->holds_calls = role == Role::kThread;
  }
  return *found;
}

const Form* Collector::form_of(const Record& record) const {
  const auto found =
      record.form.empty() ? forms_.end() : forms_.find(whole_number(record.form).value_or(-1));
  return found != forms_.end() ? &found->second : nullptr;
}

void Collector::skip(std::string reason) { ++skipped_[std::move(reason)]; }

}  // namespace shim::chrome
