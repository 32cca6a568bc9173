#include "runtime/dispatch/stub_disguise.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "arch/elf.hpp"
#include "arch/operands.hpp"
#include "loader/named_libraries.hpp"
#include "runtime/dispatch/opaque_calls.hpp"
#include "runtime/dispatch/tripwires.hpp"
#include "runtime/redirect/redirect.hpp"
#include "runtime/redirect/references.hpp"

namespace shim {
namespace {

// They search from the file that calls them. An adapter is least likely to wrap the first.
constexpr std::array kAskersForCaller{"dlmopen", "dlopen", "dlsym", "dlvsym"};

void watch_askers_for_caller(const LoadedObject& libc, const std::vector<LoadedObject>& objects,
                             std::vector<Patch>& patches) {
  static constinit std::array<OpaqueFunction, kAskersForCaller.size()> functions{};
  static constinit std::array<shim_any_function, kAskersForCaller.size()> stubs{};
  const auto has_real_one = [&libc](const LoadedObject& part) {
    const Elf64_Sym* first = part.base() == libc.base() || is_libc_part(part.soname())
                                 ? part.definition_of(kAskersForCaller.front())
                                 : nullptr;
    return first != nullptr &&
           part.contains(reinterpret_cast<void*>(part.base() + first->st_value));
  };
  if (std::ranges::none_of(objects, has_real_one)) {
    return;
  }
  for (size_t index = 0; index < functions.size(); ++index) {
    OpaqueFunction& function = functions[index];
    function.symbol = kAskersForCaller[index];
    stubs[index] = stubs[index] != nullptr ? stubs[index] : make_caller_stub(function);
    const Redirects one{{function.symbol, {stubs[index], &function.binding.real}}};
    patches.push_back(redirect(libc, one, objects).proof);
  }
}

// Those that have all of these flags.
std::vector<std::string_view> segments_with(const LoadedObject& object, uint32_t flags) {
  std::vector<std::string_view> found;
  for (const Elf64_Phdr& segment : object.segments()) {
    if (segment.p_type == PT_LOAD && (segment.p_flags & flags) == flags) {
      found.emplace_back(reinterpret_cast<const char*>(object.base() + segment.p_vaddr),
                         segment.p_filesz);
    }
  }
  return found;
}

// Of its own code, as its code or data has them without the symbol table. They are in order.
[[gnu::no_sanitize_address]] std::vector<uintptr_t> find_taken_addresses(
    const LoadedObject& library) {
  std::vector<uintptr_t> taken;
  for (const std::string_view code : segments_with(library, PF_R | PF_X)) {
    const auto note = [&](uintptr_t address) {
      if (address - reinterpret_cast<uintptr_t>(code.data()) < code.size()) {
        taken.push_back(address);
      }
    };
    arch::for_each_taken_address(code, note);
    for (const std::string_view data : segments_with(library, PF_R | PF_W)) {
      const auto start = reinterpret_cast<uintptr_t>(data.data());
      for (uintptr_t word = (start + 7) / 8 * 8; word + 8 <= start + data.size(); word += 8) {
        note(*reinterpret_cast<const uintptr_t*>(word));
      }
    }
  }
  std::ranges::sort(taken);
  return taken;
}

}  // namespace

bool StubDisguise::is_taken_within(const LoadedObject& library, uintptr_t function) {
  const auto [known, is_new] = taken_addresses_.try_emplace(library.end());
  if (is_new) {
    known->second = find_taken_addresses(library);
  }
  return std::ranges::binary_search(known->second, function);
}

// A library that takes a function's address by itself may compare that with a pointer from outside.
void StubDisguise::give_true_addresses(const LoadedObject& user,
                                       const std::vector<LoadedObject>& objects) {
  struct Pointer {
    const OpaqueFunction* function;
    const LoadedObject* library;
    bool is_read;  // and not only called through
  };
  std::map<uintptr_t, Pointer> pointers;  // by their places
  for (const Elf64_Rela& relocation : user.data_relocations()) {
    const uint64_t type = ELF64_R_TYPE(relocation.r_info);
    const uintptr_t place = user.base() + relocation.r_offset;
    const auto* target = reinterpret_cast<const void*>(
        arch::stores_address(type) ? stored_at(reinterpret_cast<void*>(place)) : 0);
    const auto* function = static_cast<const OpaqueFunction*>(arch::function_of_entry_cell(target));
    if (function == nullptr || function->is_indirect) {
      continue;
    }
    const auto* real = reinterpret_cast<const void*>(function->binding.real);
    const auto library =
        std::ranges::find_if(objects, [real](const auto& each) { return each.contains(real); });
    if (library != objects.end() && is_taken_within(*library, reinterpret_cast<uintptr_t>(real))) {
      pointers[place] = {function, &*library, !arch::fills_got_slot(type)};
    }
  }
  if (std::ranges::any_of(pointers, [](const auto& each) { return !each.second.is_read; })) {
    const uintptr_t lowest = pointers.begin()->first;
    const uintptr_t highest = pointers.rbegin()->first;
    for (const std::string_view code : segments_with(user, PF_R | PF_X)) {
      arch::for_each_read_address(code, [&](uintptr_t address) {
        if (address >= lowest && address <= highest && pointers.contains(address)) {
          pointers[address].is_read = true;
        }
      });
    }
  }
  std::vector<Patch> patches;
  std::map<const LoadedObject*, std::set<std::string>> names;
  for (const auto& [place, pointer] : pointers) {
    if (pointer.is_read) {
      patches.push_back({reinterpret_cast<void*>(place),
                         reinterpret_cast<uintptr_t>(pointer.function->binding.real)});
      names[pointer.library].insert(readable_export(pointer.function->symbol));
    }
  }
  if (!user.apply(patches)) {
    throw Error("cannot change the tables of {}: {}", user.path(), std::strerror(errno));
  }
  for (const auto& [library, functions] : names) {
    note_unseen(runtime_.recorder().run(),
                {"function", join({functions.begin(), functions.end()}, ", "),
                 format("calls from {} may be missing: it takes their addresses, which must be "
                        "those that {} has for them",
                        *user.path() != '\0' ? user.soname() : "the program", library->soname()),
                 "sample the program with -t hotspots"});
  }
}

void StubDisguise::renew(const std::vector<LoadedObject>& objects, std::vector<Patch>& patches) {
  if (arch::stub_room == nullptr) {
    return;
  }
  // Another file may have come to the place of one that has gone. If it has stubs, they are new.
  const uint64_t unloads = load_counts().unloads;
  if (std::exchange(unloads_, unloads) != unloads || !patches.empty()) {
    examined_.clear();
  }
  if (!patches.empty()) {
    taken_addresses_.clear();
  }
  for (const LoadedObject& object : objects) {
    try {
      if (examined_.insert(object.end()).second) {
        give_true_addresses(object, objects);
      }
      if (object.soname() == std::string_view("libc.so.6")) {
        watch_askers_for_caller(object, objects, patches);
      }
    } catch (const Error& error) {
      runtime_.warn(error.what());
    }
  }
}

}  // namespace shim
