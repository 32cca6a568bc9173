// Writes events that have been read, or imported, as a capture that gives them back exactly.
#pragma once

#include <map>
#include <tuple>
#include <unordered_map>

#include "base/files.hpp"
#include "capture/format/format.hpp"
#include "capture/reader/event_tables.hpp"

namespace shim::capture {

// Changes the callers of the copied calls after it: the first `b` stay, and the body's follow.
constexpr uint16_t kCopiedCallers = 0xFFB1;

struct CopiedCaller {
  CopiedName name;
  uint64_t start_ticks;
};

// For one process. It holds no descriptor, so there may be thousands.
class CaptureCopy {
 public:
  CaptureCopy(Path path, const shim_process& process, int64_t start_unix_ns, uint64_t lost_events);

  // Its strings must be interned, and its stack be a StackTable's.
  void add(const shim_event& event);

  // Returns the file's path.
  const Path& finish();

 private:
  using Ids = std::unordered_map<const char*, uint32_t>;

  void set_callers(std::span<const shim_caller> callers);
  CopiedName copy_of(const shim_name& name);
  void put_stack(const shim_frame& innermost);
  uint64_t script_word_of(const shim_frame& frame);
  uint64_t id_of(const shim_module* module);
  uint32_t id_of(Ids& ids, DefinitionCode code, const char* interned);
  void put(std::string& records, ChunkKind kind, uint16_t code, uint32_t b, std::string_view body);
  void define(DefinitionCode code, uint32_t b, std::string_view body);
  void write_chunk(std::string& records, ChunkKind kind);
  void append(std::string_view bytes) const;

  Path path_;
  Anchor chunk_anchor_;
  std::string events_;
  std::string definitions_;
  Ids names_;
  Ids texts_;
  std::unordered_map<const shim_name*, uint32_t> defined_names_;  // with their function ids
  uint32_t function_count_ = 0;
  std::unordered_map<const shim_module*, uint32_t> modules_;
  std::map<std::tuple<const char*, const char*, uint32_t>, uint32_t> script_functions_;
  std::vector<shim_caller> callers_;
  std::map<uint32_t, const shim_track*> tracks_;
};

}  // namespace shim::capture
