#include "runtime/dispatch/adapters.hpp"

#include <malloc.h>
#include <shim/origin.h>

#include <algorithm>
#include <utility>

#include "base/environment.hpp"
#include "loader/sanitizer.hpp"
#include "runtime/dispatch/attachment.hpp"
#include "runtime/dispatch/confinement.hpp"
#include "runtime/dispatch/endings.hpp"
#include "runtime/dispatch/exec_watch.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/libc_watch.hpp"
#include "runtime/dispatch/memory_lock.hpp"
#include "runtime/dispatch/onlooker.hpp"
#include "runtime/dispatch/pauses.hpp"
#include "runtime/dispatch/required.hpp"
#include "runtime/dispatch/thread_watch.hpp"
#include "runtime/dispatch/tripwires.hpp"
#include "runtime/stacks/stacks.hpp"

namespace shim {
namespace {

constexpr const char* kLibc = "libc.so.6";

// Our own calls go straight to the real functions.
std::vector<LoadedObject> objects_but_ours() {
  std::vector<LoadedObject> objects = LoadedObject::all();
  std::erase_if(objects, [](const LoadedObject& object) {
    return object.contains(reinterpret_cast<const void*>(&objects_but_ours));
  });
  return objects;
}

bool is_programs_sanitizer([[maybe_unused]] std::string_view soname) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  return false;  // we have brought it ourselves
#else
  return (soname.starts_with("libasan.") && environment(kSanitizerVariable).empty()) ||
         soname.starts_with("libtsan.");
#endif
}

// A plugin's sanitizer stands in front of libc and goes to it directly, so its functions are taken
// for libc's.
Redirected redirect_library(const LoadedObject& library, const Redirects& redirects,
                            const std::vector<LoadedObject>& objects) {
  const auto sanitizer =
      library.soname() == std::string_view(kLibc) && !environment(kSanitizerVariable).empty()
          ? std::ranges::find_if(objects, is_address_sanitizer, &LoadedObject::soname)
          : objects.end();
  if (sanitizer == objects.end()) {
    return redirect(library, redirects, objects);
  }
  const Redirected in_front = redirect(*sanitizer, redirects, objects);
  Redirects rest = redirects;
  for (const std::string_view name : in_front.functions) {
    rest.erase(name);
  }
  Redirected done = redirect(library, rest, objects);
  done.functions.insert(done.functions.end(), in_front.functions.begin(), in_front.functions.end());
  return done;
}

// For a runtime that may be linked into the program itself.
bool is_named_by_symbol(const LoadedObject& object, const Strings& libraries) {
  constexpr std::string_view kPrefix = "symbol:";
  return std::ranges::any_of(libraries, [&](std::string_view each) {
    return each.starts_with(kPrefix) &&
           object.definition_of(each.substr(kPrefix.size())) != nullptr;
  });
}

// False after the library was unloaded, even if it has come back at the same address.
bool is_bound(const LoadedObject& library, const Patch& proof) {
  return library.contains(proof.address) && *static_cast<uint64_t*>(proof.address) == proof.value;
}

Redirect watch_older_version(std::string_view symbol) {
  return lay_tripwire({"function", format("an older version of {}", symbol),
                       "its signature may not be the one that the adapter knows",
                       "link its caller with the library that is installed here"});
}

Redirects add_functions(Runtime& runtime, std::span<shim_binding> bindings, bool is_for_libc) {
  // Every process has libc's functions, and most call few of them.
  const std::vector<bool> wanted = runtime.add_adapter(bindings, is_for_libc);
  const bool is_any_wanted = std::find(wanted.begin(), wanted.end(), true) != wanted.end();
  Redirects redirects(bindings.size());
  for (size_t index = 0; index < bindings.size(); ++index) {
    shim_binding& binding = bindings[index];
    const shim_function function = copy_sized(binding.function);
    const bool is_needed = (function.flags & SHIM_FUNCTION_LOOKUP) != 0 ||
                           (is_any_wanted && (function.flags & SHIM_FUNCTION_FOLLOWED) != 0);
    // Even a function that nobody wants may be needed: printf's wrapper calls vprintf.
    const shim_any_function wrapper = wanted[index] || is_needed ? binding.wrapper : nullptr;
    redirects.emplace(
        shim_symbol_of(binding.function),
        Redirect{wrapper, &binding.real, false, (function.flags & SHIM_FUNCTION_INTERNAL) != 0,
                 wanted[index] ? watch_older_version : nullptr});
    if (function.twin != nullptr) {
      redirects.emplace(function.twin, Redirect{wrapper, &binding.real, true});
    }
  }
  return redirects;
}

}  // namespace

Adapters::Adapters(Runtime& runtime, const Plan& plan)
    : runtime_(runtime), blind_spots_(plan, runtime.recorder().run()), headerless_(runtime, plan) {
  adapters_.reserve(plan.adapters.size());
  for (const PlannedAdapter& adapter : plan.adapters) {
    if (adapter.is_headerless) {
      continue;
    }
    has_libc_adapter_ |= !adapter.is_reserved && contains(adapter.libraries, kLibc);
    adapters_.push_back({adapter, GlobList(adapter.libraries), false, false, {}, false, {}, {}});
  }
  watch_libc(plan, objects_but_ours());
}

void Adapters::watch_libc(const Plan& plan, const std::vector<LoadedObject>& objects) {
  for (const LoadedObject& object : objects) {
    const std::string_view soname = object.soname();
    if (soname == kLibc) {
      Redirects watched = libc_watch();
      watched.merge(thread_watch_redirects());
      watched.merge(exec_redirects());
      watched.merge(ending_redirects(plan));
      watched.merge(confinement_redirects());
      watched.merge(memory_lock_redirects(plan));
      watched.merge(has_libc_adapter_ ? io_uring_tripwire() : Redirects());
      add_onlooker_to_syscall(watched);
      if (static shim_any_function strict; !environment(kSanitizerVariable).empty()) {
        // The sanitizer's refuses sizes that libc's takes, and that programs such as dd ask for.
        watched.emplace("aligned_alloc", redirect_to(memalign, strict));
      }
      redirect_library(object, watched, objects);
    } else if (!adapters_.empty() && is_programs_sanitizer(soname)) {
      runtime_.warn(format("{} goes to libc directly, so most posix calls are missed", soname));
    }
  }
}

// Loading takes the loader's lock, so ours must not be held unless that one is already.
bool Adapters::load(Adapter& adapter) {
  try {
    const shim_adapter entry = load_adapter(adapter.planned.path);
    stacks::hide_library(entry.bindings);
    adapter.own_calls.prepare(adapter.planned.path, {entry.bindings, entry.binding_count});
    runtime_.meet_api(adapter.planned.name);
    const QuietLock lock(runtime_.mutex());
    if (!std::exchange(adapter.is_loaded, true)) {
      adapter.redirects = add_functions(runtime_, {entry.bindings, entry.binding_count},
                                        contains(adapter.planned.libraries, kLibc));
      adapter.notice = entry.notice;
    }
  } catch (const Error& error) {
    adapter.has_failed = true;
    stop_if_required(&runtime_.recorder().run(), "the API " + adapter.planned.name, error.what());
    runtime_.warn(format("the API {} is not intercepted: {}", adapter.planned.name, error.what()));
  }
  return !adapter.has_failed;
}

void Adapters::bind(Adapter& adapter, const std::vector<LoadedObject>& objects) {
  std::vector<const LoadedObject*> libraries;
  for (const LoadedObject& object : objects) {
    if ((!adapter.planned.libraries.empty() && adapter.libraries.matches(object.soname())) ||
        is_named_by_symbol(object, adapter.planned.libraries)) {
      libraries.push_back(&object);
    }
  }
  if (libraries.empty() || adapter.has_failed || (!adapter.is_loaded && !load(adapter))) {
    return;
  }
  // Such an adapter must be there when its runtime begins, and cannot leave.
  if (is_attached && (adapter.notice != nullptr ? !admit_adapter(adapter.planned.path)
                                                : !adapter.planned.variables.empty())) {
    adapter.has_failed = true;
    note_unseen(runtime_.recorder().run(),
                {"library",
                 *libraries.front()->path() != '\0' ? libraries.front()->soname()
                                                    : program_invocation_short_name,
                 format("the {} adapter cannot be attached", adapter.planned.name),
                 "start the program with 'shim_ctl run'"});
    return;
  }
  if (adapter.notice != nullptr) {
    adapter.notice();
    return;
  }
  const QuietLock lock(runtime_.mutex());
  const auto is_gone = [&libraries](const Redirected& bound) {
    return std::ranges::none_of(
        libraries, [&](const auto* library) { return is_bound(*library, bound.proof); });
  };
  if (std::erase_if(adapter.bound, is_gone) > 0) {
    adapter.passed_over.clear();
  }
  bool has_new_library = false;
  for (const LoadedObject* library : libraries) {
    const auto is_this = [library](const Redirected& bound) {
      return is_bound(*library, bound.proof);
    };
    if (!adapter.wraps_table && std::ranges::none_of(adapter.bound, is_this) &&
        !contains(adapter.passed_over, library->path())) {
      bind_library(adapter, *library, objects);
      has_new_library = true;
    }
  }
  if (has_new_library) {
    adapter.own_calls.leave_out(adapter.redirects, libraries);
  }
}

// Other tools stand in front of libc, or of a function with a twin, and pass its calls on.
void Adapters::find_bypasses(Adapter& adapter, const std::vector<LoadedObject>& objects) const {
  if (adapter.bound.empty() || contains(adapter.planned.libraries, kLibc) ||
      std::ranges::any_of(adapter.redirects,
                          [](const auto& each) { return each.second.is_twin; })) {
    return;
  }
  for (const LoadedObject& object : objects) {
    if (adapter.callers.is_new(object)) {
      blind_spots_.find_bypass(adapter.planned, adapter.redirects, object, objects);
    }
  }
}

// Where an earlier adapter wraps the same function, this one's real function is that wrapper.
Redirected Adapters::redirect_in_front(const Adapter& adapter, const LoadedObject& library,
                                       const Redirects& redirects,
                                       const std::vector<LoadedObject>& objects) {
  std::vector<std::pair<const Adapter*, Redirected*>> behind;
  for (Adapter& other : adapters_) {
    for (Redirected& bound : other.bound) {
      if (&other != &adapter && is_bound(library, bound.proof)) {
        behind.emplace_back(&other, &bound);
      }
    }
  }
  Redirected done = redirect_library(library, redirects, objects);
  for (const auto& [other, bound] : behind) {
    bound->proof.value = *static_cast<uint64_t*>(bound->proof.address);
    for (const std::string_view name : bound->functions) {
      if (const auto front = redirects.find(name); front != redirects.end()) {
        runtime_.put_in_front(front->second.real, other->redirects.at(name).real);
      }
    }
  }
  return done;
}

// An API may be spread over libraries, but each function has one real address.
void Adapters::bind_library(Adapter& adapter, const LoadedObject& library,
                            const std::vector<LoadedObject>& objects) {
  Redirects free = adapter.bound.empty() ? Redirects() : adapter.redirects;
  for (const Redirected& bound : adapter.bound) {
    for (const std::string_view name : bound.functions) {
      free.erase(name);
    }
  }
  Redirected bound = redirect_in_front(adapter, library,
                                       adapter.bound.empty() ? adapter.redirects : free, objects);
  const size_t defined = adapter.bound.empty() ? bound.functions.size()
                                               : count_definitions(library, adapter.redirects);
  if (defined == 0) {
    runtime_.warn(
        format("{} defines no function of the API {}", library.path(), adapter.planned.name));
  } else if (bound.functions.size() < defined) {
    runtime_.warn(format("{} repeats functions of the API {}; its copies are not intercepted",
                         library.path(), adapter.planned.name));
  }
  if (bound.proof.address != nullptr) {
    adapter.bound.push_back(std::move(bound));
    BlindSpots::watch_newer_functions(adapter.planned, adapter.redirects, library, objects);
  } else {
    adapter.passed_over.emplace_back(library.path());
  }
}

// A stub stands in front of a wrapper that not every plugin sees, and gives way to any other.
void Adapters::bind_headerless(const std::vector<LoadedObject>& objects) {
  const auto wrapped_in = [this](const LoadedObject& library) {
    std::vector<const Redirects*> wrapped;
    for (const Adapter& adapter : adapters_) {
      if (!adapter.planned.is_reserved && !adapter.planned.libraries.empty() &&
          adapter.libraries.matches(library.soname())) {
        wrapped.push_back(&adapter.redirects);
      }
    }
    return wrapped;
  };
  const std::vector<Patch> patches = headerless_.bind(objects, wrapped_in);
  for (Adapter& adapter : adapters_) {
    for (Redirected& bound : adapter.bound) {
      const auto later = std::ranges::find(patches, bound.proof.address, &Patch::address);
      bound.proof = later != patches.end() ? *later : bound.proof;
    }
  }
}

void Adapters::bind_new_libraries() {
  // The loader's lock keeps other threads out; loading an adapter brings this one back here.
  if (is_binding_ || load_counts().loads == load_count_) {
    return;
  }
  const HostScope scope;
  const Pause pause(PauseCause::kBindLibrary);
  is_binding_ = true;
  const size_t waiting = runtime_.waiting_plugins();
  const std::vector<LoadedObject> objects = objects_but_ours();
  for (Adapter& adapter : adapters_) {
    try {
      bind(adapter, objects);
      find_bypasses(adapter, objects);
    } catch (const Error& error) {
      adapter.has_failed = true;
      stop_if_required(&runtime_.recorder().run(), "the API " + adapter.planned.name, error.what());
      runtime_.warn(
          format("calls of the API {} are missed: {}", adapter.planned.name, error.what()));
    }
  }
  bind_headerless(objects);
  try {
    blind_spots_.examine(objects, has_libc_adapter_);
  } catch (const Error& error) {
    runtime_.warn(error.what());
  }
  is_binding_ = false;
  if (runtime_.waiting_plugins() != waiting) {
    bind_new_libraries();  // those that a plugin has brought along
  }
  load_count_ = load_counts().loads;
}

bool Adapters::open(std::string_view api) {
  const HostScope scope;
  bool is_open = false;
  for (Adapter& adapter : adapters_) {
    if (adapter.planned.name == api && !adapter.has_failed && load(adapter)) {
      is_open = true;
    }
  }
  return is_open;
}

void Adapters::wrap_table(std::string_view api, std::span<const shim_table_entry> entries) {
  const HostScope scope;
  for (Adapter& adapter : adapters_) {
    if (adapter.planned.name != api || adapter.has_failed || !load(adapter)) {
      continue;
    }
    const QuietLock lock(runtime_.mutex());
    if (!adapter.bound.empty()) {
      continue;  // its calls are seen already, on their way into the library
    }
    adapter.wraps_table = true;
    for (const shim_table_entry& entry : entries) {
      const auto known = adapter.redirects.find(entry.name);
      if (known == adapter.redirects.end() || *entry.slot == known->second.wrapper) {
        continue;
      }
      *known->second.real = *entry.slot;
      if (known->second.wrapper != nullptr) {
        __atomic_store_n(entry.slot, known->second.wrapper, __ATOMIC_RELEASE);
      }
    }
  }
}

}  // namespace shim
