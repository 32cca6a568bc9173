#include "runtime/dispatch/program_functions.hpp"

#include <shim/traits.h>

#include <algorithm>
#include <shim/support/described.hpp>
#include <utility>

#include "base/function_name.hpp"
#include "base/raw_bytes.hpp"
#include "capture/format/function_definition.hpp"
#include "runtime/dispatch/cost.hpp"
#include "runtime/dispatch/endings.hpp"
#include "runtime/dispatch/finisher.hpp"
#include "runtime/dispatch/function_hooks.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/functions/private_heap.hpp"

namespace shim {
namespace {

// So that a function's place still fits into its record.
constexpr size_t kLongestFunctionName = 3000;

bool imports_hook(const LoadedObject& object) {
  const auto is_hook = [&object](const Elf64_Rela& relocation) {
    const size_t symbol = ELF64_R_SYM(relocation.r_info);
    return object.is_imported(symbol) && is_function_hook(object.name_of_symbol(symbol));
  };
  return std::ranges::any_of(object.call_relocations(), is_hook) ||
         std::ranges::any_of(object.data_relocations(), is_hook);
}

}  // namespace

constinit FunctionIndex function_index;

FunctionIndex::Table* FunctionIndex::make_table(size_t slots) {
  auto* table = new (operator new(sizeof(Table) + slots * sizeof(Slot))) Table{slots - 1};
  std::uninitialized_value_construct_n(&table->at(0), slots);
  return table;
}

void FunctionIndex::put(const Table& table, const ProgramFunction& function) {
  size_t place = scatter(function.address);
  while (table.at(place) != nullptr) {
    ++place;
  }
  table.at(place) = &function;
}

void FunctionIndex::add(const ProgramFunction& function) {
  // Mostly empty, so that most calls find theirs at once.
  if (const Table& old = *table_; 4 * ++count_ > old.mask) {
    Table* larger = make_table(2 * (old.mask + 1));
    for (size_t place = 0; place <= old.mask; ++place) {
      if (const ProgramFunction* known = old.at(place)) {
        put(*larger, *known);
      }
    }
    table_ = larger;
  }
  put(*table_, function);
}

void FunctionIndex::clear() {
  constexpr size_t kFirstSlots = 1024;
  table_ = table_ != nullptr ? table_.load() : make_table(kFirstSlots);
  for (size_t place = 0; count_ != 0 && place <= table_.load()->mask; ++place) {
    table_.load()->at(place) = nullptr;
  }
  count_ = 0;
}

ProgramFunctions::ProgramFunctions(Runtime& runtime, const Json& general, Path shim_ctl)
    : runtime_(runtime), shim_ctl_(std::move(shim_ctl)), choice_(general) {
  function_index.clear();
  hook_functions(*this, static_cast<uint32_t>(general["functions.max_depth"].integer()));
}

ProgramFunctions::Module& ProgramFunctions::module_of(std::unique_ptr<functions::CodeFile> file) {
  Module& module = modules_[{file->path(), file->stamp()}];
  if (module.file == nullptr) {
    module.file = std::move(file);
  }
  return module;
}

// Debug information takes a library that the program may not have, so another process reads it.
void ProgramFunctions::list_symbols(Module& module) {
  const functions::CodeFile& file = *module.file;
  if (module.symbols || !file.has_content() ||
      !(choice_.goes_by_file() || (choice_.goes_by_name() && !file.has_section(".symtab")))) {
    return;
  }
  if (std::optional<std::string> listing = ask_shim_ctl(shim_ctl_, "list-functions", file.path())) {
    module.symbols.emplace(std::move(*listing));
  } else {
    runtime_.warn(
        format("cannot read the debug information of {}, so its functions may be chosen "
               "wrongly",
               file.path()));
  }
}

// Null if it has no instrumented code.
ProgramFunctions::Module* ProgramFunctions::examine(const LoadedObject& object) {
  if (!imports_hook(object)) {
    return nullptr;
  }
  Module& module =
      module_of(std::make_unique<functions::CodeFile>(object, !may_have_seccomp_filter()));
  list_symbols(module);
  runtime_.note_met(kProgramApi);
  return &module;
}

// A first call runs our own code and the plugins' `prepare`.
void ProgramFunctions::route_allocations(const std::vector<LoadedObject>& objects) {
  std::vector<const void*> ours = runtime_.plugins_code();
  ours.push_back(&function_index);
  for (const LoadedObject& object : objects) {
    if (std::ranges::any_of(ours, [&](const void* code) { return object.contains(code); }) &&
        !functions::route_allocations(object)) {
      runtime_.warn(
          format("cannot change the tables of {}, so a function's first call may hang in "
                 "a signal handler",
                 object.path()));
    }
  }
}

void ProgramFunctions::notice_libraries() {
  const LoadCounts counts = load_counts();
  if (counts.loads == load_counts_.loads) {
    return;
  }
  const HostScope scope;
  const CostScope cost;
  const std::vector<LoadedObject> objects = LoadedObject::all();
  const QuietLock lock(runtime_.mutex());
  route_allocations(objects);
  const bool has_unloaded = std::exchange(load_counts_, counts).unloads != counts.unloads;
  std::map<uintptr_t, Loaded> before;
  if (has_unloaded) {
    before.swap(loaded_);
    function_index.clear();
  }
  for (const LoadedObject& object : objects) {
    if (loaded_.contains(object.end())) {
      continue;
    }
    // Its path may lead to another file by now.
    const auto known = before.find(object.end());
    const bool is_same = known != before.end() && known->second.path == object.path() &&
                         known->second.module != nullptr &&
                         known->second.module->file->is_loaded_as(object);
    loaded_.emplace(object.end(), Loaded{object, object.path(),
                                         is_same ? known->second.module : examine(object)});
  }
}

uint64_t ProgramFunctions::code_word(Module& module, uint64_t offset) {
  if (module.number == 0 && module_count_ < UINT16_MAX) {
    const capture::ModuleStamp stamp = module.file->stamp();
    module.number = ++module_count_;
    runtime_.recorder().define(capture::kCodeModule, module.number,
                               std::string(bytes_of(stamp)) + module.file->path());
  }
  return uint64_t{module.number} << capture::kModuleAddressBits | offset;
}

bool ProgramFunctions::is_chosen(const functions::Spelling& spelling,
                                 const functions::CodeSymbol* symbol) {
  const bool is_taken = choice_.takes(spelling, symbol != nullptr ? symbol->file : "");
  for (const std::string& news : choice_.take_news()) {
    runtime_.note_met(news);
  }
  return is_taken;
}

bool ProgramFunctions::takes(const shim_function& function) {
  const shim_origin* origin = shim_origin_of(&function);
  if ((shim_traits_of(&function) & SHIM_TRAIT_FRAME) == 0 || origin == nullptr ||
      !(choice_.goes_by_name() || choice_.goes_by_file())) {
    return true;
  }
  const HostScope scope;
  const QuietLock lock(runtime_.mutex());
  runtime_.note_met(kProgramApi);
  functions::Spelling spelling("");
  spelling.name = function.name;
  spelling.short_name = origin->short_name != nullptr ? origin->short_name : function.name;
  functions::CodeSymbol symbol{};
  symbol.file = origin->file != nullptr ? origin->file : "";
  return is_chosen(spelling, &symbol);
}

void ProgramFunctions::describe(Module& module, uint64_t offset, ProgramFunction& added) {
  if (!module.symbols) {
    module.symbols.emplace(*module.file);
  }
  const functions::CodeSymbol* symbol = module.symbols->at(offset);
  functions::Spelling spelling(symbol != nullptr ? symbol->name : "");
  if (symbol == nullptr) {
    spelling.name = format("{}+{:#x}", file_name_of(module.file->path()), offset);
  }
  // A library's inline function goes by the address of its copy, which may be our wrapper.
  if (module.file->has_section(".shim_adapter") || !is_chosen(spelling, symbol)) {
    return;
  }
  added.name = first_bytes(spelling.name, kLongestFunctionName);
  added.short_name = std::move(spelling.short_name);
  added.origin.size = sizeof added.origin;
  added.origin.code = code_word(module, offset) | (symbol == nullptr ? capture::kUnnamedCode : 0);
  if (symbol != nullptr) {
    added.origin.file = symbol->file;
    added.origin.line = symbol->line;
    added.origin.symbol = symbol->name;
    added.origin.short_name = added.short_name.c_str();
  }
  added.function.size = sizeof added.function;
  added.function.flags = SHIM_FUNCTION_NO_SIGNATURE;
  added.function.api = kProgramApi;
  added.function.name = added.name.c_str();
  added.function.result = &written::kVoid;
  added.function.traits = SHIM_TRAIT_FRAME;
  added.function.origin = &added.origin;
  added.binding.function = &added.function;
  added.is_wanted = runtime_.add_function(added.binding);
}

ProgramFunction& ProgramFunctions::function_at(uintptr_t address) {
  const auto next = loaded_.upper_bound(address);
  dl_find_object found;
  if (next == loaded_.end() || _dl_find_object(reinterpret_cast<void*>(address), &found) != 0 ||
      found.dlfo_link_map->l_addr != next->second.object.base()) {
    return strays_[address];
  }
  Loaded& loaded = next->second;
  if (loaded.module == nullptr) {
    loaded.module = &module_of(
        std::make_unique<functions::CodeFile>(loaded.object, !may_have_seccomp_filter()));
  }
  const uint64_t offset = address - loaded.object.base();
  const auto [entry, is_new] = loaded.module->functions.try_emplace(offset);
  if (is_new) {
    describe(*loaded.module, offset, entry->second);
  }
  return entry->second;
}

const ProgramFunction* ProgramFunctions::add(uintptr_t address) {
  const HostScope scope;
  const CostScope cost;
  const QuietLock lock(runtime_.mutex());
  if (function_index.find(address) == nullptr && !functions::run_privately([&] {
        ProgramFunction& function = function_at(address);
        __atomic_store_n(&function.address, address, __ATOMIC_RELAXED);
        function_index.add(function);
        runtime_.note_hook_use();
      })) {
    runtime_.recorder().count_lost(1);
  }
  return function_index.find(address);
}

}  // namespace shim
