// The modules and frames that events point to. Their addresses never change.
#pragma once

#include <memory>
#include <set>
#include <unordered_map>

#include "capture/format/module_stamp.hpp"
#include "capture/reader/event_source.hpp"

namespace shim {

struct Module : shim_module {
  capture::ModuleStamp stamp;
};

// Its texts are interned.
struct ScriptFunction {
  auto operator<=>(const ScriptFunction&) const = default;

  const char* name;
  const char* file;
  uint32_t flags;  // shim_frame_flag
};

struct SourcePlace {
  std::string function;
  std::string file;
  uint32_t line = 0;
};

// The functions at one address: first the innermost that was inlined, last the real one.
using SourcePlaces = std::vector<SourcePlace>;

class Symbolizer {
 public:
  virtual ~Symbolizer() = default;

  // Added to an address, it asks only for the function around it, and where that is defined.
  static constexpr uint64_t kDefinition = uint64_t{1} << capture::kModuleAddressBits;

  // Empty if nothing is known.
  virtual SourcePlaces resolve(const Module& module, uint64_t address) = 0;

  // Called after each pass over the events.
  virtual void store() = 0;
};

// Any thread may use it. The symbolizer is called by one at a time.
class StackTable {
 public:
  // Without a symbolizer, functions are named by their addresses.
  StackTable(EventTables& tables, std::unique_ptr<Symbolizer> symbolizer);

  const Module* module(std::string_view path, capture::ModuleStamp stamp);

  const auto& modules() const { return modules_; }  // a map to them

  // The innermost frame at an address. `module` and `caller` may be null.
  const shim_frame* frame(const Module* module, uint64_t address, const shim_frame* caller);

  const ScriptFunction& script_function(std::string_view name, std::string_view file,
                                        uint32_t flags);
  const shim_frame* script_frame(const ScriptFunction& function, uint32_t line,
                                 const shim_frame* caller);

  // Of the function around an address. Empty where it is not known.
  SourcePlace definition(const Module& module, uint64_t address);

  // The attribute that shows a stack's innermost frames to whoever knows nothing of stacks.
  shim_attribute as_attribute(const shim_frame& stack);

  void end_pass();

 private:
  struct Key {
    const void* module;  // or a ScriptFunction, with a line as the address
    uint64_t address;
    const shim_frame* caller;

    bool operator==(const Key&) const = default;
  };

  struct Frame : shim_frame {
    uint32_t place;              // in `frames_`, whereas its index may change
    const char* text = nullptr;  // of its attribute, once that is asked for
  };

  struct HashKey {
    size_t operator()(const Key& key) const;
  };

  const std::vector<shim_frame>& frames_at(const Module* module, uint64_t address);

  Frame* link(shim_frame frame, const shim_frame* caller);

  EventTables& tables_;
  std::mutex mutex_;
  std::unique_ptr<Symbolizer> symbolizer_;
  std::map<std::pair<const char*, capture::ModuleStamp>, Module> modules_;
  std::unordered_map<Key, std::vector<shim_frame>, HashKey> unlinked_;  // with no caller or index
  std::unordered_map<Key, Frame*, HashKey> innermost_;
  std::set<ScriptFunction> script_functions_;
  std::deque<Frame> frames_;
  const char* attribute_key_ = tables_.intern("stack");
};

}  // namespace shim
