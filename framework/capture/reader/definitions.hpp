// What the ids in one capture file stand for.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <unordered_map>

#include "base/text.hpp"
#include "capture/format/stream_fold.hpp"
#include "capture/reader/capture_index.hpp"
#include "capture/reader/stack_table.hpp"

namespace shim::capture {

// An id whose definition is lost stands for "?".
class Definitions {
 public:
  struct Function {
    const shim_name* name = nullptr;
    uint16_t kind = SHIM_KIND_UNKNOWN;
    uint32_t open_calls = 0;  // on the stream being decoded
  };

  // By a kFunctionList's body. Most processes of a run have the same ones.
  using FunctionLists = std::map<std::string, std::vector<Function>, std::less<>>;

  // `load` is asked for each of the index's chunks of definitions in turn. `known`, unless it is
  // null, has what earlier captures have listed in the same tables, and gets this one's too.
  Definitions(const CaptureIndex& index, EventTables& tables, StackTable& stacks,
              const shim_process* process,
              const std::function<const ChunkBuffer&(ChunkPlace)>& load,
              FunctionLists* known = nullptr);
  Definitions(const CaptureIndex& index, const File& file, EventTables& tables, StackTable& stacks,
              const shim_process* process);

  // For those that come later, in a capture that is being written.
  void add(const Record& record, EventTables& tables);
  // Before those: ids of 16 bits will then not move the functions that a decoder points to.
  void keep_functions_in_place() { functions_.reserve(UINT16_MAX + 1); }

  Function& function(uint32_t id) {
    if (id < functions_.size() && functions_[id].name != nullptr) {
      return functions_[id];
    }
    looks_damaged_ = true;
    return unknown_;
  }

  const char* name(uint32_t id) const { return names_.find(id); }
  const char* text(uint32_t id) const { return texts_.find(id); }
  const char* instance(uint32_t index) const { return instances_.find(index); }
  std::string_view thread_name(uint32_t thread_id, std::string_view otherwise) const {
    const auto found = thread_names_.find(thread_id);
    return found != thread_names_.end() ? found->second : otherwise;
  }
  const shim_track* lane(uint32_t id) const {
    const auto found = lanes_.find(id);
    return found != lanes_.end() ? found->second : nullptr;
  }
  uint64_t message_id(uint64_t recorded) const {
    const auto found = settled_messages_.find(recorded);
    return found != settled_messages_.end() ? found->second : recorded;
  }
  // Null if it is not defined.
  const std::vector<shim_attribute>* attribute_set(uint32_t id) const {
    return id - 1U < sets_.size() ? &sets_[id - 1U] : nullptr;
  }
  // Of a stack record's body; null if that is empty.
  const shim_frame* stack(std::span<const uint64_t> words) const;
  const ShareKeys& share_keys() const { return share_keys_; }
  const Strings& warnings() const { return warnings_; }
  const Strings& followers() const { return followers_; }

  // Whether they have a hole, or a call has been looked up that they do not know.
  bool look_damaged() const { return looks_damaged_; }

 private:
  // Each call with attributes looks some up, mostly the same as the call before.
  class Table {
   public:
    void set(uint32_t id, const char* text) {
      all_[id] = text;
      recent_.at(id % recent_.size()) = {};
    }

    const char* find(uint32_t id) const {
      auto& [recent_id, text] = recent_.at(id % recent_.size());
      if (text == nullptr || recent_id != id) {
        const auto found = all_.find(id);
        recent_id = id;
        text = found != all_.end() ? found->second : "?";
      }
      return text;
    }

   private:
    std::unordered_map<uint32_t, const char*> all_;
    mutable std::array<std::pair<uint32_t, const char*>, 64> recent_{};
  };

  void add_function(Record record, EventTables& tables);
  void add_function_list(const Record& record, EventTables& tables);
  bool set_function(size_t id, Function function);
  void add_lane(const Record& record, EventTables& tables);
  void add_host_track(Record record, EventTables& tables);
  void add_attribute_set(const Record& record);
  void add_script_function(Record record);
  const Module* read_module(Record record);
  SourcePlace look_up(uint64_t code, SourcePlace recorded) const;

  const shim_process* process_;
  StackTable& stacks_;
  FunctionLists* known_lists_;  // null after the constructor

  std::vector<Function> functions_;
  Function unknown_;
  Table names_;
  ShareKeys share_keys_;
  Table texts_;
  Table instances_;
  std::vector<std::vector<shim_attribute>> sets_;
  std::unordered_map<uint32_t, const char*> thread_names_;
  std::unordered_map<uint32_t, const shim_track*> lanes_;
  std::unordered_map<uint64_t, uint64_t> settled_messages_;
  std::unordered_map<uint64_t, const Module*> modules_;
  std::unordered_map<uint32_t, const ScriptFunction*> script_functions_;
  std::unordered_map<uint64_t, const Module*> code_modules_;
  Strings warnings_;
  Strings followers_;
  bool looks_damaged_ = false;
};

}  // namespace shim::capture
