#include "runtime/dispatch/libraries.hpp"

#include <shim/origin.h>
#include <shim/traits.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <shim/support/described.hpp>

#include "arch/elf.hpp"
#include "loader/named_libraries.hpp"
#include "loader/preload.hpp"
#include "runtime/dispatch/cost.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/opaque_calls.hpp"
#include "runtime/dispatch/signatures.hpp"
#include "runtime/dispatch/tripwires.hpp"
#include "runtime/dispatch/unwrappable.hpp"
#include "runtime/modules/module_table.hpp"
#include "runtime/redirect/references.hpp"
#include "runtime/redirect/undo.hpp"
#include "runtime/stacks/stacks.hpp"

namespace shim {

struct ExportedFunction : OpaqueFunction {
  ExportingLibrary* library = nullptr;
  const char* api = nullptr;
  uint32_t number = 0;  // among its library's
  uint32_t symbol_index = 0;
  bool is_unlike_header = false;
  shim_any_function stub = nullptr;
};

// One file. It outlasts the library, for when that is loaded again.
struct ExportingLibrary {
  struct Description {
    std::string symbol;
    std::string name;
    shim_origin origin;
    shim_function function;
  };

  std::string path;
  size_t digest = 0;  // of its symbols
  bool has_failed = false;
  std::set<std::string> apis{};
  std::deque<ExportedFunction> functions{};
  std::deque<Description> descriptions{};
  Signatures signatures{};
};

namespace {

// In a library with more, each is described at its first call.
constexpr size_t kMostDescribedAtOnce = 500;

uintptr_t word_of(shim_any_function function) { return reinterpret_cast<uintptr_t>(function); }

bool is_exported_function(const Elf64_Sym& symbol) {
  const int type = ELF64_ST_TYPE(symbol.st_info);
  return symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS &&
         ELF64_ST_BIND(symbol.st_info) != STB_LOCAL && (type == STT_FUNC || type == STT_GNU_IFUNC);
}

// Of what no redirection changes.
size_t digest_of_symbols(const LoadedObject& object) {
  size_t digest = 0;
  const std::span<Elf64_Sym> symbols = object.symbols();
  for (size_t index = 0; index < symbols.size(); ++index) {
    digest = digest * 31 + symbols[index].st_size +
             std::hash<std::string_view>()(object.name_of_symbol(index));
  }
  return digest;
}

// Another adapter may have come to stand in front of some.
bool has_stubs_of(const LoadedObject& object, const ExportingLibrary& library) {
  const std::span<Elf64_Sym> symbols = object.symbols();
  return std::ranges::any_of(library.functions, [&](const ExportedFunction& function) {
    return function.stub != nullptr && function.symbol_index < symbols.size() &&
           object.base() + symbols[function.symbol_index].st_value == word_of(function.stub);
  });
}

// The caller holds the runtime's mutex.
bool add_exported(ExportedFunction& exported) {
  ExportingLibrary::Description& own = exported.library->descriptions.emplace_back();
  own.symbol = exported.symbol;
  own.name = readable_export(own.symbol);
  own.origin = {sizeof(shim_origin), 0, nullptr, own.symbol.c_str(), nullptr, 0};
  own.function = written::describe(exported.api, own.name.c_str(), SHIM_KIND_UNKNOWN,
                                   written::kNoWords, SHIM_TRAIT_DECLARED);
  own.function.flags = SHIM_FUNCTION_NO_SIGNATURE;
  own.function.args_size = 0;
  own.function.origin = &own.origin;
  exported.passing = exported.library->signatures.describe(exported.number, own.function);
  own.function.flags |= exported.is_unlike_header ? kUnlikeItsHeader : 0;
  exported.binding.function = &own.function;
  return Runtime::get().add_own_function(exported.binding);
}

void add_at_first_call(OpaqueFunction& function) {
  const HostScope scope;
  const CostScope cost;
  if (stacks::meets_signal_frame(UINTPTR_MAX)) {
    Runtime::get().recorder().count_lost(1);  // a handler must not allocate
    return;
  }
  const QuietLock lock(Runtime::get().mutex());
  if (function.prepare != nullptr) {
    try {
      add_exported(static_cast<ExportedFunction&>(function));
    } catch (const std::bad_alloc&) {
      Runtime::get().recorder().count_lost(1);
      return;
    }
    __atomic_store_n(&function.prepare, nullptr, __ATOMIC_RELEASE);
  }
}

// Not if the call could come from within the allocator. That of libc calls no other library.
bool may_allocate_in_calls_of(const LoadedObject& object) {
  modules::ModuleFinder finder;
  const modules::Module* libc = finder.at(reinterpret_cast<uintptr_t>(&getauxval));
  return libc != nullptr && libc->contains(reinterpret_cast<uintptr_t>(&malloc)) &&
         !object.contains(reinterpret_cast<void*>(&malloc));
}

const OpaqueFunction* function_of_stub(const void* address) {
  return static_cast<const OpaqueFunction*>(arch::function_of_entry_cell(address));
}

// A library finds its own folder by the address of one of its functions, which is now a stub's.
// It finds its caller by its return address, which is a return cell's.
template <class... Rest>
Redirect see_through_stubs() {
  using Find = int (*)(const void*, Dl_info*, Rest...);
  static shim_any_function real = nullptr;
  const Find find = [](const void* address, Dl_info* info, Rest... rest) {
    if (const auto code = reinterpret_cast<uintptr_t>(address); arch::is_in_return_cell(code)) {
      address = reinterpret_cast<const void*>(arch::return_address_behind(code));
    }
    const OpaqueFunction* function = function_of_stub(address);
    const int is_found = reinterpret_cast<Find>(real)(
        function != nullptr ? reinterpret_cast<void*>(function->binding.real) : address, info,
        rest...);
    if (is_found != 0 && function != nullptr && function->symbol != nullptr) {
      info->dli_sname = function->symbol;
      info->dli_saddr = const_cast<void*>(address);
    }
    return is_found;
  };
  return {reinterpret_cast<shim_any_function>(find), &real};
}

bool is_dladdr_watched = false;

void watch_dladdr(const std::vector<LoadedObject>& objects) {
  for (const LoadedObject& object : objects) {
    if (!is_dladdr_watched && object.soname() == std::string_view("libc.so.6")) {
      is_dladdr_watched = true;
      redirect(object,
               {{"dladdr", see_through_stubs<>()}, {"dladdr1", see_through_stubs<void**, int>()}},
               objects);
    }
  }
}

}  // namespace

Libraries::Libraries(Runtime& runtime, const Plan& plan) : runtime_(runtime), plan_(plan) {
  is_dladdr_watched = false;  // an earlier attach has taken that back
  for (const PlannedAdapter& adapter : plan.adapters) {
    if (adapter.is_headerless) {
      choices_.push_back({&adapter, std::nullopt});
      has_named_ |= is_named_by_user(adapter);
    }
  }
}

Libraries::~Libraries() = default;

bool Libraries::is_shims_own(const LoadedObject& object) const {
  const auto is_it = [&object](const auto& part) { return part.path.native() == object.path(); };
  return std::ranges::any_of(plan_.plugins, is_it) || std::ranges::any_of(plan_.adapters, is_it) ||
         object.contains(arch::stub_room) || file_name_of(object.path()) == kPlanningName;
}

void Libraries::choose_functions(ExportingLibrary& library, const LoadedObject& object,
                                 const WrappedIn& wrapped_in) {
  std::vector<std::pair<const Choice*, const char*>> choices;
  for (Choice& choice : choices_) {
    if (std::string api = api_of_library(*choice.adapter, object.soname(), object.path());
        !api.empty()) {
      choice.globs.emplace(join(choice.adapter->functions, ","));
      choices.emplace_back(&choice, library.apis.insert(std::move(api)).first->c_str());
    }
  }
  const std::vector<const Redirects*> wrapped = wrapped_in(object);
  const bool is_loader = object.base() == getauxval(AT_BASE);
  std::map<std::string_view, std::set<std::string>> left_alone;
  const std::span<Elf64_Sym> symbols = object.symbols();
  std::string name;
  for (uint32_t index = 0; index < symbols.size(); ++index) {
    if (!is_exported_function(symbols[index])) {
      continue;
    }
    name = object.name_of_symbol(index);
    const std::optional<std::string> rust = rust_name(name);
    const auto chosen = std::ranges::find_if(choices, [&](const auto& each) {
      return each.first->globs->matches_name(rust ? *rust : name);
    });
    const auto has_it = [&name](const Redirects* each) { return each->contains(name); };
    if (chosen == choices.end() || std::ranges::any_of(wrapped, has_it)) {
      continue;
    }
    if (const char* why = is_loader ? "they are the loader's" : why_unwrappable(name)) {
      left_alone[why].insert(name);
      continue;
    }
    ExportedFunction& function = library.functions.emplace_back();
    function.library = &library;
    function.api = chosen->second;
    function.number = static_cast<uint32_t>(library.functions.size() - 1);
    function.symbol_index = index;
    function.is_indirect = ELF64_ST_TYPE(symbols[index].st_info) == STT_GNU_IFUNC;
    function.is_unlike_header = std::ranges::any_of(plan_.adapters, [&](const auto& adapter) {
      return !adapter.is_headerless && adapter.name == function.api;
    });
    function.symbol = object.name_of_symbol(index);
  }
  const capture::RunFiles& run = runtime_.recorder().run();
  for (const auto& [why, names] : left_alone) {
    note_unseen(run, {"function", join({names.begin(), names.end()}, ", "),
                      format("these functions of {} are left alone, as {}", object.soname(), why),
                      "sample the program with -t hotspots"});
  }
  if (!library.functions.empty() && is_named_by_user(*choices.front().first->adapter)) {
    note_unseen(run, {"library", "calls within a library",
                      "only those that go through its symbol table are intercepted",
                      "sample the program with -t hotspots"});
  }
}

void Libraries::describe_functions(ExportingLibrary& library, const LoadedObject& object) {
  bool wants_values = false;
  for (const std::string& api : library.apis) {
    runtime_.meet_api(api);
    const QuietLock lock(runtime_.mutex());
    wants_values |= runtime_.may_read_values(api.c_str());
  }
  const std::span<Elf64_Sym> symbols = object.symbols();
  if (wants_values && !library.functions.empty()) {
    Json wanted = Json::Array();
    for (const ExportedFunction& function : library.functions) {
      wanted.append(Json::Object{{"symbol", function.symbol},
                                 {"address", symbols[function.symbol_index].st_value}});
    }
    try {
      library.signatures.read(object.path(), wanted);
    } catch (const Error& error) {
      runtime_.warn(format("the functions of {} have no types: {}", object.path(), error.what()));
    }
  }
  const bool is_deferred =
      library.functions.size() > kMostDescribedAtOnce && may_allocate_in_calls_of(object);
  const QuietLock lock(runtime_.mutex());
  for (ExportedFunction& function : library.functions) {
    function.prepare = is_deferred ? add_at_first_call : nullptr;
    function.binding.real = reinterpret_cast<shim_any_function>(
        address_of_function(object, symbols[function.symbol_index]));
    if ((is_deferred || add_exported(function)) &&
        (function.stub = make_stub(function)) == nullptr) {
      throw Error("there is no room for its stubs, or the system allows no new code");
    }
  }
}

// Null if there is nothing to do for it.
ExportingLibrary* Libraries::find_or_add(const LoadedObject& object, const WrappedIn& wrapped_in) {
  for (const auto& known : libraries_) {
    if (known->path == object.path() && (known->has_failed || has_stubs_of(object, *known))) {
      return nullptr;
    }
  }
  const size_t digest = digest_of_symbols(object);
  for (const auto& known : libraries_) {
    if (known->path == object.path() && known->digest == digest) {
      return known.get();
    }
  }
  ExportingLibrary& library = *libraries_.emplace_back(std::make_unique<ExportingLibrary>());
  library.path = object.path();
  library.digest = digest;
  library.has_failed = true;
  prepare_opaque_calls();
  choose_functions(library, object, wrapped_in);
  describe_functions(library, object);
  library.has_failed = false;
  return &library;
}

void Libraries::install(ExportingLibrary& library, const LoadedObject& object,
                        const std::vector<LoadedObject>& objects, std::vector<Patch>& patches) {
  using Target = std::pair<uintptr_t, const ExportedFunction*>;
  std::vector<Target> targets;
  const std::span<Elf64_Sym> symbols = object.symbols();
  for (ExportedFunction& function : library.functions) {
    const Elf64_Sym& symbol = symbols[function.symbol_index];
    function.symbol = object.name_of_symbol(function.symbol_index);
    if (function.stub != nullptr) {
      targets.emplace_back(address_of_function(object, symbol), &function);
      function.binding.real = reinterpret_cast<shim_any_function>(targets.back().first);
    }
  }
  if (targets.empty()) {
    return;
  }
  std::ranges::stable_sort(targets, {}, &Target::first);
  // The versions of a symbol that have one address must go on having one.
  const auto stub_for = [&targets](uintptr_t address, const char* name) {
    auto each = std::ranges::lower_bound(targets, address, {}, &Target::first);
    for (; each != targets.end() && each->first == address; ++each) {
      if (each->second->symbol == name || std::strcmp(each->second->symbol, name) == 0) {
        return word_of(each->second->stub);
      }
    }
    return address;
  };
  std::vector<Patch> own;
  for (const auto& [address, function] : targets) {
    point_symbol_at(object, symbols[function->symbol_index], stub_for(address, function->symbol),
                    own);
  }
  note_redirects({}, own);
  if (!object.apply(own)) {
    throw Error("cannot change its tables: {}", std::strerror(errno));
  }
  patches.insert(patches.end(), own.begin(), own.end());
  for (const LoadedObject& caller : objects) {
    apply_or_throw(caller, changed_references(caller, [&](uintptr_t target, size_t symbol) {
                     return target >= targets.front().first && target <= targets.back().first
                                ? stub_for(target, caller.name_of_symbol(symbol))
                                : target;
                   }));
  }
}

std::vector<Patch> Libraries::bind(const std::vector<LoadedObject>& objects,
                                   const WrappedIn& wrapped_in) {
  std::vector<Patch> patches;
  for (const LoadedObject& object : objects) {
    const bool is_chosen = std::ranges::any_of(choices_, [&object](const Choice& choice) {
      return !api_of_library(*choice.adapter, object.soname(), object.path()).empty();
    });
    // The program and the kernel's own library have no path.
    if ((!is_chosen && !has_named_) || std::strchr(object.path(), '/') == nullptr ||
        is_shims_own(object)) {
      continue;
    }
    try {
      {
        const QuietLock lock(runtime_.mutex());
        runtime_.note_library(std::filesystem::absolute(object.path()), object.soname());
      }
      if (is_chosen) {
        watch_dladdr(objects);
        if (ExportingLibrary* library = find_or_add(object, wrapped_in)) {
          install(*library, object, objects, patches);
        }
      }
    } catch (const std::exception& error) {
      runtime_.warn(format("calls of {} are missed: {}", object.path(), error.what()));
    }
  }
  // What wrappers and plugins call is not the program's.
  for (const LoadedObject& object : objects) {
    if (!libraries_.empty() && is_shims_own(object)) {
      try {
        apply_or_throw(object, changed_references(object, [](uintptr_t target, size_t /*symbol*/) {
                         const OpaqueFunction* function =
                             function_of_stub(reinterpret_cast<void*>(target));
                         return function != nullptr ? word_of(function->binding.real) : target;
                       }));
      } catch (const Error& error) {
        runtime_.warn(error.what());
      }
    }
  }
  disguise_.renew(objects, patches);
  return patches;
}

}  // namespace shim
