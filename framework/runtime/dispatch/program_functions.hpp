// The program's own functions, each made known to the chain at its first call.
#pragma once

#include <shim/origin.h>

#include <map>
#include <optional>
#include <unordered_map>

#include "runtime/dispatch/opaque_calls.hpp"
#include "runtime/dispatch/runtime.hpp"
#include "runtime/functions/choice.hpp"
#include "runtime/functions/patched_entries.hpp"

namespace shim {

struct ProgramFunction : OpaqueFunction {
  // Gives it that symbol's names, or else one by its address.
  void describe(const functions::CodeSymbol* code, const std::string& path, uint64_t offset);

  uintptr_t address = 0;  // by which the compiler's hooks know it, where it is loaded now
  bool is_wanted = false;
  bool is_realigned = false;  // see arch::may_realign
  shim_any_function stub = nullptr;
  shim_function function{};
  shim_origin origin{};
  std::string name;
  std::string short_name;
};

// By address. It is read without a lock, so a table that is outgrown stays.
class FunctionIndex {
 public:
  [[gnu::always_inline]] ProgramFunction* find(uintptr_t address) const {
    const Table& table = *table_.load(std::memory_order_acquire);
    size_t place = scatter(address);
    ProgramFunction* found = table.at(place).load(std::memory_order_acquire);
    while (!SHIM_UNLIKELY(found == nullptr) &&
           SHIM_UNLIKELY(__atomic_load_n(&found->address, __ATOMIC_RELAXED) != address)) {
      found = table.at(++place).load(std::memory_order_acquire);
    }
    return found;
  }

  // The caller keeps threads apart. The first call must be of `clear`.
  void add(ProgramFunction& function);
  void clear();

 private:
  using Slot = std::atomic<ProgramFunction*>;

  // Its slots follow it in memory.
  struct Table {
    Slot& at(size_t place) const {
      return reinterpret_cast<Slot*>(const_cast<Table*>(this + 1))[place & mask];
    }
    size_t mask;
  };

  static size_t scatter(uintptr_t address) { return address * 0x9E3779B97F4A7C15 >> 32; }
  static Table* make_table(size_t slots);
  static void put(const Table& table, ProgramFunction& function);

  std::atomic<Table*> table_ = nullptr;
  size_t count_ = 0;
};

extern constinit FunctionIndex function_index __attribute__((visibility("hidden")));

class ProgramFunctions {
 public:
  ProgramFunctions(Runtime& runtime, const Json& general, Path shim_ctl);
  ProgramFunctions(const ProgramFunctions&) = delete;
  ProgramFunctions& operator=(const ProgramFunctions&) = delete;
  ~ProgramFunctions();

  // Call this whenever libraries may have been loaded and relocated, before their code runs.
  void notice_libraries();

  // For an address that the index lacks. It works in a signal handler and within the program's
  // allocator. Null if memory has run out.
  ProgramFunction* add(uintptr_t address);

  // Whether the run wants a source's function. It chooses only among the program's own.
  bool takes(const shim_function& function);

 private:
  // One version of a file. It stays when that is unloaded, as it may come back.
  struct Module {
    const functions::CodeSymbols& all_symbols() {
      return symbols ? *symbols : symbols.emplace(*file);
    }

    std::unique_ptr<functions::CodeFile> file;
    std::optional<functions::CodeSymbols> symbols{};
    std::optional<functions::PatchedEntries> entries{};
    uint32_t number = 0;  // in the capture, once it has a function there
    std::unordered_map<uint64_t, ProgramFunction> functions{};
  };

  struct Loaded {
    LoadedObject object;  // which may be gone
    std::string path;
    Module* module;  // null until it is needed
  };

  Module& module_of(std::unique_ptr<functions::CodeFile> file);
  Module* examine(const LoadedObject& object);
  void list_symbols(Module& module);
  void route_allocations(const std::vector<LoadedObject>& objects);
  ProgramFunction& function_at(uintptr_t address);
  ProgramFunction* patched_function_at(uintptr_t address);
  ProgramFunction& function_in(Module& module, uint64_t offset);
  void patch(Module& module, const LoadedObject& object);
  bool is_chosen(const shim_function& function);
  uint64_t code_word(Module& module, uint64_t offset);

  Runtime& runtime_;
  Path shim_ctl_;
  functions::Choice choice_;
  std::map<std::pair<std::string, capture::ModuleStamp>, Module> modules_;
  std::map<uintptr_t, Loaded> loaded_;                     // by their ends
  std::unordered_map<uintptr_t, ProgramFunction> strays_;  // in no file
  LoadCounts load_counts_{};
  uint32_t module_count_ = 0;
};

}  // namespace shim
