#include "capture/reader/stack_table.hpp"

#include <algorithm>
#include <cstring>

namespace shim {
namespace {

constexpr size_t kFramesInText = 8;
constexpr size_t kLongestNameInText = 120;

bool is_unchanged(const char* path, capture::ModuleStamp stamp) {
  struct stat status {};
  return *path == '/' && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
         capture::ModuleStamp::of(status) == stamp;
}

std::string name_by_address(const Module* module, uint64_t address) {
  if (module == nullptr) {
    return "(generated code)";
  }
  return *module->path == '/' ? format("{}+{:#x}", basename(module->path), address) : module->path;
}

std::string describe(const shim_frame& frame) {
  const std::string_view name = frame.function;
  return format("{}{}{}", first_bytes(name, kLongestNameInText),
                name.size() > kLongestNameInText ? "..." : "",
                frame.line != 0 ? format(" ({}:{})", basename(frame.file), frame.line) : "");
}

}  // namespace

size_t StackTable::HashKey::operator()(const Key& key) const {
  constexpr size_t kPrime = 1'000'003;
  return (reinterpret_cast<uintptr_t>(key.caller) * kPrime + key.address) * kPrime +
         reinterpret_cast<uintptr_t>(key.module);
}

StackTable::StackTable(EventTables& tables, std::unique_ptr<Symbolizer> symbolizer)
    : tables_(tables), symbolizer_(std::move(symbolizer)) {}

const Module* StackTable::module(std::string_view path, capture::ModuleStamp stamp) {
  const char* interned = tables_.intern(Path(path).lexically_normal().native());
  const std::lock_guard lock(mutex_);
  const auto index = static_cast<uint32_t>(modules_.size());
  const auto [entry, is_new] = modules_.try_emplace({interned, stamp});
  if (is_new) {
    entry->second = {{sizeof(shim_module), index, interned, is_unchanged(interned, stamp)}, stamp};
  }
  return &entry->second;
}

const std::vector<shim_frame>& StackTable::frames_at(const Module* module, uint64_t address) {
  std::vector<shim_frame>& frames = unlinked_[{module, address, nullptr}];
  if (!frames.empty()) {
    return frames;
  }
  SourcePlaces places;
  if (module != nullptr && symbolizer_ != nullptr) {
    places = symbolizer_->resolve(*module, address);
  }
  if (places.empty()) {
    places.push_back({name_by_address(module, address), "", 0});
  }
  std::ranges::reverse(places);
  for (const SourcePlace& place : places) {
    frames.push_back({sizeof(shim_frame), 0, nullptr, tables_.intern(place.function),
                      tables_.intern(place.file), place.line, !frames.empty(), module, address, 0});
  }
  return frames;
}

StackTable::Frame* StackTable::link(shim_frame frame, const shim_frame* caller) {
  frame.index = static_cast<uint32_t>(frames_.size());
  frame.caller = caller;
  Frame& linked = frames_.emplace_back(Frame{frame, frame.index});
  tables_.frame_numbering().meet(linked.index);
  return &linked;
}

const shim_frame* StackTable::frame(const Module* module, uint64_t address,
                                    const shim_frame* caller) {
  const std::lock_guard lock(mutex_);
  Frame*& innermost = innermost_[{module, address, caller}];
  if (innermost == nullptr) {
    for (const shim_frame& frame : frames_at(module, address)) {
      caller = innermost = link(frame, caller);
    }
    return innermost;
  }
  // Those of one address were made together, and so have neighbouring places.
  size_t count = 1;
  for (const shim_frame* frame = innermost; frame->is_inlined; frame = frame->caller) {
    ++count;
  }
  while (count-- > 0) {
    tables_.frame_numbering().meet(frames_[innermost->place - count].index);
  }
  return innermost;
}

SourcePlace StackTable::definition(const Module& module, uint64_t address) {
  const std::lock_guard lock(mutex_);
  const SourcePlaces places = symbolizer_ != nullptr
                                  ? symbolizer_->resolve(module, address | Symbolizer::kDefinition)
                                  : SourcePlaces();
  return places.empty() ? SourcePlace() : places.back();
}

const ScriptFunction& StackTable::script_function(std::string_view name, std::string_view file,
                                                  uint32_t flags) {
  const std::lock_guard lock(mutex_);
  return *script_functions_
              .insert({tables_.intern(name), tables_.intern(file),
                       SHIM_FRAME_SCRIPT | (flags & SHIM_FRAME_LIBRARY)})
              .first;
}

const shim_frame* StackTable::script_frame(const ScriptFunction& function, uint32_t line,
                                           const shim_frame* caller) {
  const std::lock_guard lock(mutex_);
  Frame*& frame = innermost_[{&function, line, caller}];
  if (frame == nullptr) {
    frame = link({sizeof(shim_frame), 0, nullptr, function.name, function.file, line, false,
                  nullptr, 0, function.flags},
                 caller);
  }
  tables_.frame_numbering().meet(frame->index);
  return frame;
}

shim_attribute StackTable::as_attribute(const shim_frame& stack) {
  const std::lock_guard lock(mutex_);
  const char*& text = frames_[static_cast<const Frame&>(stack).place].text;
  if (text == nullptr) {
    Strings pieces;
    const shim_frame* frame = &stack;
    for (; frame != nullptr && pieces.size() < kFramesInText; frame = frame->caller) {
      pieces.push_back(describe(*frame));
    }
    text = tables_.intern(join(pieces, " < ") + (frame != nullptr ? " < ..." : ""));
  }
  return {attribute_key_, text, 0};
}

void StackTable::end_pass() {
  if (symbolizer_ != nullptr) {
    symbolizer_->store();
  }
}

}  // namespace shim
