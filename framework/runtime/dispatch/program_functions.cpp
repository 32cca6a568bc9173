#include "runtime/dispatch/program_functions.hpp"

#include <shim/traits.h>
#include <sys/mman.h>

#include <algorithm>
#include <shim/support/described.hpp>
#include <utility>

#include "base/function_name.hpp"
#include "base/raw_bytes.hpp"
#include "capture/format/function_definition.hpp"
#include "runtime/dispatch/attachment.hpp"
#include "runtime/dispatch/cost.hpp"
#include "runtime/dispatch/endings.hpp"
#include "runtime/dispatch/finisher.hpp"
#include "runtime/dispatch/function_hooks.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/open_calls.hpp"
#include "runtime/dispatch/tripwires.hpp"
#include "runtime/functions/private_heap.hpp"
#include "runtime/modules/module_table.hpp"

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

// The answer follows the question in one file. Nothing if that fails.
std::optional<std::string> ask_for_functions(const Path& shim_ctl, const std::string& path) {
  const int file = memfd_create("shim-functions", MFD_CLOEXEC);
  const auto bytes = static_cast<ssize_t>(path.size());
  std::optional<std::string> answer;
  if (file >= 0 && path.size() <= capture::file_size_limit() &&
      pwrite(file, path.data(), path.size(), 0) == bytes &&
      run_helper(shim_ctl, "list-functions", file)) {
    std::string text(static_cast<size_t>(std::max<off_t>(lseek(file, 0, SEEK_END) - bytes, 0)), 0);
    if (pread(file, text.data(), text.size(), bytes) == std::ssize(text)) {
      answer = std::move(text);
    }
  }
  close(file);
  return answer;
}

}  // namespace

void ProgramFunction::describe(const functions::CodeSymbol* code, const std::string& path,
                               uint64_t offset) {
  origin = {sizeof origin, 0, "", nullptr, nullptr, 0};
  if (code != nullptr) {
    functions::Spelling spelling(code->name);
    name = first_bytes(spelling.name, kLongestFunctionName);
    short_name = std::move(spelling.short_name);
    origin.line = code->line;
    origin.file = code->file;
    origin.symbol = code->name;
    origin.short_name = short_name.empty() ? nullptr : short_name.c_str();
  } else {
    name = format("{}+{:#x}", file_name_of(path), offset);
  }
  function.size = sizeof function;
  function.flags = SHIM_FUNCTION_NO_SIGNATURE;
  function.api = kProgramApi;
  function.name = name.c_str();
  function.result = &written::kVoid;
  function.kind = SHIM_KIND_COMPUTE;
  function.traits = SHIM_TRAIT_FRAME;
  function.origin = &origin;
  binding.function = &function;
}

constinit FunctionIndex function_index;

FunctionIndex::Table* FunctionIndex::make_table(size_t slots) {
  auto* table = new (operator new(sizeof(Table) + slots * sizeof(Slot))) Table{slots - 1};
  std::uninitialized_value_construct_n(&table->at(0), slots);
  return table;
}

void FunctionIndex::put(const Table& table, ProgramFunction& function) {
  size_t place = scatter(function.address);
  while (table.at(place) != nullptr) {
    ++place;
  }
  table.at(place) = &function;
}

void FunctionIndex::add(ProgramFunction& function) {
  // Mostly empty, so that most calls find theirs at once.
  if (const Table& old = *table_; 4 * ++count_ > old.mask) {
    Table* larger = make_table(2 * (old.mask + 1));
    for (size_t place = 0; place <= old.mask; ++place) {
      if (ProgramFunction* known = old.at(place)) {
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
  if (is_between_sessions) {
    owner.pid = 0;  // threads run, and their calls must pass until the libraries are known
  }
  function_index.clear();
  hook_functions(*this, static_cast<uint32_t>(general["functions.max_depth"].integer()));
}

ProgramFunctions::~ProgramFunctions() {
  forget_hooked_functions();
  function_index.clear();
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
  if (std::optional<std::string> listing = ask_for_functions(shim_ctl_, file.path())) {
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
  auto file = std::make_unique<functions::CodeFile>(object, !may_have_seccomp_filter());
  if (!functions::has_patchable_entries(*file) && !imports_hook(object)) {
    return nullptr;
  }
  Module& module = module_of(std::move(file));
  list_symbols(module);
  runtime_.note_met(kProgramApi);
  return &module;
}

void ProgramFunctions::patch(Module& module, const LoadedObject& object) {
  if (!functions::has_patchable_entries(*module.file) ||
      (module.entries && module.entries->are_in(object))) {
    return;
  }
  if (is_attached) {
    note_unseen(runtime_.recorder().run(),
                {"function", format("the code of {}", file_name_of(module.file->path())),
                 "a thread may be within an entry that is to be patched",
                 "start it with 'shim_ctl run', or build it with -finstrument-functions"});
    return;
  }
  const auto wants = [&](uint64_t offset) {
    if (const auto known = module.functions.find(offset); known != module.functions.end()) {
      return known->second.is_wanted;
    }
    if (!choice_.goes_by_name() && !choice_.goes_by_file()) {
      return true;
    }
    ProgramFunction trial;
    trial.describe(module.all_symbols().at(offset), module.file->path(), offset);
    return is_chosen(trial.function);
  };
  const functions::PatchedEntries::Trouble& trouble =
      module.entries
          .emplace(object, *module.file, module.all_symbols(), wants, arch::hook_before_prologue())
          .trouble();
  if (trouble.count != 0) {
    note_unseen(runtime_.recorder().run(),
                {"function",
                 format("the code of {} of the functions of {}", trouble.count,
                        file_name_of(module.file->path())),
                 trouble.cause, trouble.remedy});
  }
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
    Module* module = is_same ? known->second.module : examine(object);
    loaded_.emplace(object.end(), Loaded{object, object.path(), module});
    if (module != nullptr) {
      patch(*module, object);
    }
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

bool ProgramFunctions::is_chosen(const shim_function& function) {
  const bool is_taken = choice_.takes(function);
  for (const std::string& news : choice_.take_news()) {
    runtime_.note_met(news);
  }
  return is_taken;
}

bool ProgramFunctions::takes(const shim_function& function) {
  const shim_origin* origin = shim_origin_of(&function);
  if ((shim_traits_of(&function) & SHIM_TRAIT_FRAME) == 0 || origin == nullptr ||
      origin->file == nullptr || !(choice_.goes_by_name() || choice_.goes_by_file())) {
    return true;
  }
  const HostScope scope;
  const QuietLock lock(runtime_.mutex());
  runtime_.note_met(kProgramApi);
  return is_chosen(function);
}

ProgramFunction& ProgramFunctions::function_in(Module& module, uint64_t offset) {
  const auto [entry, is_new] = module.functions.try_emplace(offset);
  ProgramFunction& function = entry->second;
  // A library's inline function goes by the address of its copy, which may be our wrapper or stub.
  if (is_new && !module.file->has_section(".shim_adapter")) {
    const functions::CodeSymbol* symbol = module.all_symbols().at(offset);
    function.describe(symbol, module.file->path(), offset);
    if (is_chosen(function.function)) {
      function.origin.code =
          code_word(module, offset) | (symbol == nullptr ? capture::kUnnamedCode : 0);
      function.is_wanted = runtime_.add_own_function(function.binding);
    }
  }
  return function;
}

// Null unless a patched function's call of its hook returns there. Later calls do without that.
ProgramFunction* ProgramFunctions::patched_function_at(uintptr_t address) {
  for (const auto& [end, loaded] : loaded_) {
    if (loaded.module == nullptr || !loaded.module->entries) {
      continue;
    }
    const functions::PatchedEntries& entries = *loaded.module->entries;
    if (const functions::PatchedEntries::Site* site = entries.site_of(address)) {
      ProgramFunction& function = function_in(*loaded.module, site->offset);
      function.binding.real = entries.rest_of(*site);
      if (!function.is_wanted) {
        may_have_seccomp_filter() ? entries.divert(*site, function.binding.real)
                                  : entries.restore(*site);
      } else if (!depth_limit.is_chosen &&
                 (function.stub != nullptr || (function.stub = make_stub(function)) != nullptr)) {
        entries.divert(*site, function.stub);
      }
      return &function;
    }
  }
  return nullptr;
}

ProgramFunction& ProgramFunctions::function_at(uintptr_t address) {
  if (ProgramFunction* patched = patched_function_at(address)) {
    return *patched;
  }
  const auto next = loaded_.upper_bound(address);
  modules::ModuleFinder finder;
  const modules::Module* found = finder.at(address);
  if (next == loaded_.end() || found == nullptr || found->bias != next->second.object.base() ||
      next->second.object.contains(arch::stub_room)) {
    return strays_[address];
  }
  Loaded& loaded = next->second;
  if (loaded.module == nullptr) {
    loaded.module = &module_of(
        std::make_unique<functions::CodeFile>(loaded.object, !may_have_seccomp_filter()));
  }
  ProgramFunction& function = function_in(*loaded.module, address - loaded.object.base());
  const auto* prologue = reinterpret_cast<const char*>(address - arch::kLongestPrologue);
  function.is_realigned =
      loaded.object.contains(prologue) && arch::may_realign({prologue, arch::kLongestPrologue});
  return function;
}

ProgramFunction* ProgramFunctions::add(uintptr_t address) {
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
