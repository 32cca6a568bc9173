#include "capture/reader/capture_copy.hpp"

#include <shim/writer.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "base/raw_bytes.hpp"
#include "base/text.hpp"
#include "capture/format/attachment.hpp"
#include "capture/format/function_definition.hpp"
#include "capture/format/script_word.hpp"
#include "capture/reader/stack_table.hpp"

namespace shim::capture {
namespace {

constexpr size_t kWordBytes = sizeof(uint64_t);
constexpr size_t kLongestBodyBytes = UINT16_MAX * kWordBytes;
constexpr size_t kChunkBytes = 1 << 16;

size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

// A tick is a nanosecond, and the first is the run's start.
Anchor anchor_at(int64_t start_unix_ns, uint32_t time_ns) {
  return {uint64_t{time_ns} + 1, time_ns,
          static_cast<int64_t>(static_cast<uint64_t>(start_unix_ns) + time_ns)};
}

}  // namespace

// Readers order processes by the time of their first chunk.
CaptureCopy::CaptureCopy(Path path, const shim_process& process, int64_t start_unix_ns,
                         uint64_t lost_events)
    : path_(std::move(path)), chunk_anchor_(anchor_at(start_unix_ns, process.index)) {
  FileHeader header{};
  header.magic = kFileMagic;
  header.version = kVersion;
  header.clock = SHIM_CLOCK_MONOTONIC;
  header.pid = process.pid;
  header.parent_pid = process.parent_pid;
  header.lost_events = lost_events;
  header.facts.cost_ticks = static_cast<uint64_t>(process.profiling_ns);
  header.facts.flags = process.flags & (kHasAllBytes | kIsAttached);
  header.start = header.exit = anchor_at(start_unix_ns, 0);
  std::string_view(process.host_name).copy(header.host_name.data(), header.host_name.size());
  std::string_view(process.command).copy(header.command.data(), header.command.size());
  File::create(path_).write(bytes_of(header));
  for (const char* api : std::span(process.apis, process.api_count)) {
    define(kApi, 0, api);
  }
  if (process.rank >= 0) {
    define(kRank, static_cast<uint32_t>(process.rank), bytes_of(uint64_t{process.rank_count}));
  }
}

void CaptureCopy::add(const shim_event& event) {
  tracks_.try_emplace(event.track->index, event.track);
  if (event.type == SHIM_EVENT_CALL) {
    set_callers({event.callers, event.caller_count});
  }
  const CopiedEvent copied{event.type,
                           event.kind,
                           event.flags,
                           event.depth,
                           event.track->index,
                           copy_of(*event.name),
                           static_cast<uint64_t>(event.start_ns) + 1,
                           event.duration_ns,
                           event.self_ns,
                           event.value};
  std::string body(bytes_of(copied));
  if (const shim_totals* totals = event.totals) {
    body += bytes_of(CopiedTotals{totals->unfinished_calls, totals->min_ns, totals->max_ns});
    for (const shim_bucket& bucket : std::span(totals->buckets, totals->bucket_count)) {
      body += bytes_of(bucket);
    }
  }
  put(events_, kEvents, kCopiedEvent, 0, body);
  for (const shim_attribute& attribute : std::span(event.attributes, event.attribute_count)) {
    const bool is_text = attribute.text != nullptr;
    put(events_, kEvents, is_text ? SHIM_RECORD_TEXT : SHIM_RECORD_NUMBER,
        id_of(names_, kName, attribute.key), is_text ? attribute.text : bytes_of(attribute.number));
  }
  for (const shim_flow& flow : std::span(event.flows, event.flow_count)) {
    put(events_, kEvents, SHIM_RECORD_FLOW,
        flow.name == nullptr ? 0 : id_of(names_, kName, flow.name), bytes_of(flow.id));
  }
  for (const shim_message& message : std::span(event.messages, event.message_count)) {
    put(events_, kEvents, SHIM_RECORD_MESSAGE, 0, bytes_of(message));
  }
  if (event.stack != nullptr) {
    put_stack(*event.stack);
  }
}

CopiedName CaptureCopy::copy_of(const shim_name& name) {
  const bool has_place = *name.file != '\0';
  const uint64_t traits = declared_traits(name);
  if (has_place || traits != 0) {
    const auto [entry, is_new] = defined_names_.try_emplace(&name, 0);
    if (is_new) {
      entry->second = has_place ? ++function_count_ : 0;
      define(kFunctionWithTraits, function_label(entry->second, SHIM_KIND_UNKNOWN),
             std::string(bytes_of(traits)) +
                 function_identity(name.api, name.name, name.file, name.line));
    }
    if (has_place) {
      return {0, entry->second};
    }
  }
  return {id_of(texts_, kText, name.api), id_of(texts_, kText, name.name)};
}

void CaptureCopy::put_stack(const shim_frame& innermost) {
  std::string body;
  for (const shim_frame* frame = &innermost; frame != nullptr; frame = frame->caller) {
    if ((frame->flags & SHIM_FRAME_SCRIPT) != 0) {
      body += bytes_of(script_word_of(*frame));
    } else if (!frame->is_inlined) {
      body += bytes_of(id_of(frame->module) << kModuleAddressBits | frame->address);
    }
  }
  put(events_, kEvents, SHIM_RECORD_STACK, 0, body);
}

uint64_t CaptureCopy::script_word_of(const shim_frame& frame) {
  const auto [entry, is_new] = script_functions_.try_emplace(
      {frame.function, frame.file, frame.flags}, script_functions_.size() + 1);
  if (is_new) {
    define(kScriptFunction, entry->second,
           format("{}{}{}{}", bytes_of(uint64_t{frame.flags}), frame.function, '\0', frame.file));
  }
  return ScriptWord{entry->second, frame.line}.word();
}

uint64_t CaptureCopy::id_of(const shim_module* module) {
  if (module == nullptr) {
    return 0;
  }
  const auto [entry, is_new] = modules_.try_emplace(module, modules_.size() + 1);
  if (is_new) {
    define(kModule, entry->second,
           format("{}{}", bytes_of(static_cast<const Module*>(module)->stamp), module->path));
  }
  return entry->second;
}

void CaptureCopy::set_callers(std::span<const shim_caller> callers) {
  const auto [old, fresh] = std::ranges::mismatch(
      callers_, callers, [](const shim_caller& left, const shim_caller& right) {
        return left.name == right.name && left.start_ns == right.start_ns;
      });
  if (old == callers_.end() && fresh == callers.end()) {
    return;
  }
  std::string body;
  for (const shim_caller& caller : std::span(fresh, callers.end())) {
    body +=
        bytes_of(CopiedCaller{copy_of(*caller.name), static_cast<uint64_t>(caller.start_ns) + 1});
  }
  put(events_, kEvents, kCopiedCallers, static_cast<uint32_t>(fresh - callers.begin()), body);
  callers_.assign(callers.begin(), callers.end());
}

const Path& CaptureCopy::finish() {
  for (const auto& [index, track] : tracks_) {
    if ((track->flags & SHIM_TRACK_DEVICE) != 0) {
      define(kLane, index | track->flags << 24,
             join({track->recorder, track->device, track->model, track->unit, track->name},
                  {"\0", 1}));
    } else {
      define(kHostTrack, index,
             format("{}{}{}{}", bytes_of(uint64_t{track->thread_id}), track->recorder, '\0',
                    track->name));
    }
  }
  write_chunk(events_, kEvents);
  write_chunk(definitions_, kDefinitions);
  return path_;
}

uint32_t CaptureCopy::id_of(Ids& ids, DefinitionCode code, const char* interned) {
  const auto [entry, is_new] = ids.try_emplace(interned, ids.size() + 1);
  if (is_new) {
    define(code, entry->second, interned);
  }
  return entry->second;
}

void CaptureCopy::define(DefinitionCode code, uint32_t b, std::string_view body) {
  put(definitions_, kDefinitions, code, b, body);
}

void CaptureCopy::put(std::string& records, ChunkKind kind, uint16_t code, uint32_t b,
                      std::string_view body) {
  body = body.substr(0, kLongestBodyBytes);
  const size_t padded = round_up(body.size(), kWordBytes);
  if (!records.empty() &&
      sizeof(ChunkHeader) + records.size() + kWordBytes + padded > kChunkBytes) {
    write_chunk(records, kind);
  }
  records += bytes_of(code | uint64_t{padded / kWordBytes} << 16 | uint64_t{b} << 32);
  records.append(body).append(padded - body.size(), '\0');
}

void CaptureCopy::write_chunk(std::string& records, ChunkKind kind) {
  ChunkHeader header{};
  header.magic = kChunkMagic;
  header.bytes = static_cast<uint32_t>(round_up(sizeof header + records.size(), kBlockBytes));
  header.kind = kind;
  header.anchor = chunk_anchor_;
  records.insert(0, bytes_of(header)).resize(header.bytes);
  append(records);
  records.clear();
}

void CaptureCopy::append(std::string_view bytes) const {
  if (!(std::ofstream(path_, std::ios::app) << bytes << std::flush)) {
    throw Error("{}: {}", path_.string(), std::strerror(errno));
  }
}

}  // namespace shim::capture
