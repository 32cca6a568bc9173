#include "runtime/redirect/redirect.hpp"

#include <algorithm>
#include <cstring>
#include <list>

#include "runtime/redirect/references.hpp"
#include "runtime/redirect/undo.hpp"

namespace shim {
namespace {

struct Definition {
  size_t index;
  std::string_view name;
  const Redirect* redirect;
  uintptr_t address;
};

uintptr_t address_of(shim_any_function function) { return reinterpret_cast<uintptr_t>(function); }

std::vector<Definition> find_definitions(const LoadedObject& library, const Redirects& redirects) {
  std::vector<Definition> found;
  found.reserve(redirects.size() * 5 / 4);  // some have several versions
  std::vector<size_t> indices;
  for (const auto& [name, redirect] : redirects) {
    indices.clear();
    library.find_definitions(name, indices);
    for (const size_t index : indices) {
      const Elf64_Sym& symbol = library.symbol(index);
      if (const int type = ELF64_ST_TYPE(symbol.st_info);
          type == STT_FUNC || type == STT_GNU_IFUNC) {
        found.push_back({index, name, &redirect, address_of_function(library, symbol)});
      }
    }
  }
  return found;
}

// The first word of a symbol, with an indirect function turned into a plain one.
Patch as_plain_function(Elf64_Sym& symbol) {
  Elf64_Sym changed = symbol;
  changed.st_info =
      static_cast<unsigned char>(ELF64_ST_INFO(ELF64_ST_BIND(symbol.st_info), STT_FUNC));
  Patch patch{&symbol, 0};
  std::memcpy(&patch.value, &changed, sizeof patch.value);
  return patch;
}

// A reference is rebound if it leads to the real function, or to one of `others`.
void rebind(const LoadedObject& caller, const Redirects& redirects, uintptr_t lowest,
            uintptr_t highest, const std::vector<Definition>& others) {
  const auto change = [&](uintptr_t target, size_t symbol) {
    if (target < lowest || target > highest) {
      return target;
    }
    const auto wanted = redirects.find(caller.name_of_symbol(symbol));
    if (wanted == redirects.end() || wanted->second.wrapper == nullptr) {
      return target;
    }
    for (const Definition& other : others) {
      if (other.address == target && other.name == wanted->first) {
        return address_of(other.redirect->wrapper);
      }
    }
    return address_of(*wanted->second.real) == target ? address_of(wanted->second.wrapper) : target;
  };
  apply_or_throw(caller, changed_references(caller, change));
}

// Makes it stand for the redirect of an older version, which `kept` owns. False if there is none.
bool take_as_older(Definition& definition, std::list<Redirect>& kept) {
  if (definition.redirect->wrapper == nullptr || definition.redirect->for_older == nullptr) {
    return false;
  }
  const Redirect& older = kept.emplace_back(definition.redirect->for_older(definition.name));
  *older.real = reinterpret_cast<shim_any_function>(definition.address);
  note_wrapper(older);
  definition.redirect = &older;
  return older.wrapper != nullptr;
}

void lead_to_wrapper(const LoadedObject& library, const Definition& definition,
                     std::vector<Patch>& patches) {
  const uintptr_t wrapper = address_of(definition.redirect->wrapper);
  if (definition.redirect->is_internal) {
    for (void* slot : library.find_in_data(definition.address)) {
      patches.push_back({slot, wrapper});
    }
  } else {
    point_symbol_at(library, library.symbol(definition.index), wrapper, patches);
  }
}

// Such a part has functions of its own, and copies of some of libc's, such as read and sigaction.
// A copy gets the same wrapper, which goes on to libc's.
void redirect_libc_part(const LoadedObject& part, const Redirects& redirects,
                        const std::vector<LoadedObject>& callers, Redirected& done) {
  const std::vector<Definition> definitions = find_definitions(part, redirects);
  std::vector<Definition> taken;
  std::vector<Patch> patches;
  std::list<Redirect> of_older;
  for (Definition definition : definitions) {
    const auto newest = std::ranges::find_if(definitions, [&](const Definition& each) {
      return each.redirect == definition.redirect && part.is_default_version(each.index);
    });
    const bool is_copy = std::ranges::count(done.functions, definition.name) != 0;
    if (newest != definitions.end() && newest->address != definition.address) {
      if (!take_as_older(definition, of_older)) {
        continue;
      }
    } else if (!is_copy && newest == definitions.end()) {
      continue;
    } else if (!is_copy) {
      done.functions.push_back(definition.name);
      *definition.redirect->real = reinterpret_cast<shim_any_function>(definition.address);
    }
    if (definition.redirect->wrapper != nullptr) {
      taken.push_back(definition);
      point_symbol_at(part, part.symbol(definition.index), address_of(definition.redirect->wrapper),
                      patches);
    }
  }
  if (taken.empty()) {
    return;
  }
  note_redirects(redirects, patches);
  apply_or_throw(part, patches);
  const auto [lowest, highest] = std::ranges::minmax(taken, {}, &Definition::address);
  for (const LoadedObject& caller : callers) {
    rebind(caller, redirects, lowest.address, highest.address, taken);
  }
}

}  // namespace

uintptr_t address_of_function(const LoadedObject& library, const Elf64_Sym& symbol) {
  const uintptr_t address = library.base() + symbol.st_value;
  return ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC
             ? reinterpret_cast<uintptr_t (*)()>(address)()
             : address;
}

void point_symbol_at(const LoadedObject& library, Elf64_Sym& symbol, uintptr_t address,
                     std::vector<Patch>& patches) {
  if (ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC) {
    patches.push_back(as_plain_function(symbol));
  }
  patches.push_back({&symbol.st_value, address - library.base()});
}

bool is_libc_part(std::string_view soname) {
  return soname == "libpthread.so.0" || soname == "libdl.so.2" || soname == "librt.so.1";
}

size_t count_definitions(const LoadedObject& library, const Redirects& redirects) {
  return find_definitions(library, redirects).size();
}

Redirected redirect(const LoadedObject& library, const Redirects& redirects,
                    const std::vector<LoadedObject>& callers) {
  const std::vector<Definition> definitions = find_definitions(library, redirects);
  Redirected done;
  done.functions.reserve(definitions.size());
  for (const Definition& definition : definitions) {
    done.functions.push_back(definition.name);
    if (library.is_default_version(definition.index) && !definition.redirect->is_twin) {
      *definition.redirect->real = reinterpret_cast<shim_any_function>(definition.address);
    }
  }
  std::vector<Patch> patches;
  patches.reserve(definitions.size() * 5 / 4);
  std::list<Redirect> of_older;
  std::vector<Definition> older;
  for (Definition definition : definitions) {
    if (definition.address != address_of(*definition.redirect->real) &&
        take_as_older(definition, of_older)) {
      older.push_back(definition);
    }
    if (definition.redirect->wrapper != nullptr &&
        definition.address == address_of(*definition.redirect->real)) {
      lead_to_wrapper(library, definition, patches);
    }
  }
  if (!patches.empty()) {
    note_redirects(redirects, patches);
    apply_or_throw(library, patches);
    const auto [lowest, highest] = std::ranges::minmax(definitions, {}, &Definition::address);
    for (const LoadedObject& caller : callers) {
      rebind(caller, redirects, lowest.address, highest.address, older);
    }
    done.proof = patches.back();
  }
  if (library.soname() == std::string_view("libc.so.6")) {
    for (const LoadedObject& part : callers) {
      if (is_libc_part(part.soname())) {
        redirect_libc_part(part, redirects, callers, done);
      }
    }
  }
  return done;
}

}  // namespace shim
