#include "runtime/dispatch/own_calls.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>

#include "arch/elf.hpp"
#include "base/raw_bytes.hpp"
#include "base/text.hpp"

namespace shim {
namespace {

// False if another library or the program takes that call.
bool leads_to_wrapper(const LoadedObject& library, const void* target, const char* name,
                      const Redirect& redirect) {
  if (library.contains(target)) {  // it will be bound at its first call
    target = dlsym(RTLD_DEFAULT, name);
    if (target == nullptr) {
      dlerror();
      return true;
    }
  }
  return target == reinterpret_cast<const void*>(redirect.wrapper);
}

// A wrapper may read an old list at any time, also after its host has gone.
const shim_code_range* keep_for_good(const std::vector<shim_code_range>& ranges) {
  static auto* const all = new std::map<std::string, std::vector<shim_code_range>>;
  return all->emplace(bytes_of(ranges.data(), ranges.size()), ranges).first->second.data();
}

}  // namespace

void OwnCalls::prepare(const Path& adapter, std::span<shim_binding> bindings) {
  if (!bindings.empty() && (bindings.front().function->flags & SHIM_FUNCTION_OUTERMOST) != 0) {
    bindings_ = bindings;
    callers_ = static_cast<const shim_code_range**>(
        dlsym(dlopen(adapter.c_str(), RTLD_NOW | RTLD_NOLOAD), "shim_own_callers"));
  }
}

void OwnCalls::leave_out(const Redirects& redirects,
                         const std::vector<const LoadedObject*>& libraries) {
  if (callers_ == nullptr) {
    return;
  }
  std::vector<shim_code_range> own;
  for (const LoadedObject& object : LoadedObject::all()) {
    if (object.contains(callers_) || std::ranges::any_of(libraries, [&object](const auto* library) {
          return library->base() == object.base();
        })) {
      own.push_back({object.base(), object.end() - object.base()});
    }
  }
  own.push_back({0, 0});
  const shim_code_range* ranges = keep_for_good(own);

  for (const LoadedObject* library : libraries) {
    std::vector<Patch> patches;
    const auto examine = [&](const Elf64_Rela& relocation, bool is_only_called) {
      const char* name = library->name_of_symbol(ELF64_R_SYM(relocation.r_info));
      const auto found = redirects.find(name);
      if (!arch::fills_got_slot(ELF64_R_TYPE(relocation.r_info)) || found == redirects.end() ||
          found->second.wrapper == nullptr || *found->second.real == nullptr) {
        return;
      }
      const shim_any_function* real = found->second.real;
      auto** slot = reinterpret_cast<void**>(library->base() + relocation.r_offset);
      if (*slot == reinterpret_cast<void*>(*real)) {
        return;
      }
      if (is_only_called && leads_to_wrapper(*library, *slot, name, found->second)) {
        patches.push_back({slot, reinterpret_cast<uint64_t>(*real)});
        return;
      }
      const auto binding = std::ranges::find_if(
          bindings_, [real](const shim_binding& each) { return &each.real == real; });
      __atomic_store_n(callers_ + (binding - bindings_.begin()), ranges, __ATOMIC_RELEASE);
    };
    for (const Elf64_Rela& relocation : library->call_relocations()) {
      examine(relocation, true);
    }
    for (const Elf64_Rela& relocation : library->data_relocations()) {
      examine(relocation, false);
    }
    if (!library->apply(patches)) {
      throw Error("cannot change the tables of {}: {}", library->path(), std::strerror(errno));
    }
  }
}

}  // namespace shim
