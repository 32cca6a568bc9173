#include "runtime/dispatch/blind_spots.hpp"

#include <algorithm>
#include <cstring>

#include "arch/elf.hpp"
#include "runtime/dispatch/tripwires.hpp"

namespace shim {
namespace {

std::string shown_name(const LoadedObject& object) {
  return *object.path() != '\0' ? object.soname() : program_invocation_short_name;
}

// Null if that is not known.
const void* bound_address(const LoadedObject& caller, const Elf64_Rela& relocation,
                          const char* name) {
  const void* target = nullptr;
  std::memcpy(&target, reinterpret_cast<const void*>(caller.base() + relocation.r_offset),
              sizeof target);
  if (!caller.contains(target)) {
    return target;
  }
  target = dlsym(RTLD_DEFAULT, name);  // it will be bound at its first call
  if (target == nullptr) {
    dlerror();
  }
  return target;
}

}  // namespace

void BlindSpots::examine(const std::vector<LoadedObject>& objects, bool wants_file_io) {
  for (const LoadedObject& object : objects) {
    if (!examined_.is_new(object)) {
      continue;
    }
    if (const std::optional<Unseen> unseen = unadapted_.examine(object.soname())) {
      note_unseen(run_, *unseen);
    }
    const bool is_go = object.has_note("Go");
    has_go_runtime = has_go_runtime || is_go;
    if (is_go && wants_file_io) {
      note_unseen(run_, {*object.path() == '\0' ? kUnseenProcess : "library", shown_name(object),
                         "Go makes its system calls itself, so only its calls of C are recorded",
                         "watch its system calls with strace, or use Go's own profiler"});
    }
    if (wants_file_io && std::string_view(object.soname()).starts_with("liburing")) {
      redirect(object,
               {{"io_uring_queue_init", lay_tripwire(unseen_io_uring())},
                {"io_uring_queue_init_params", lay_tripwire(unseen_io_uring())}},
               objects);
    }
  }
}

void BlindSpots::watch_newer_functions(const PlannedAdapter& adapter, const Redirects& known,
                                       const LoadedObject& library,
                                       const std::vector<LoadedObject>& objects) {
  if (adapter.family.empty()) {
    return;
  }
  const GlobList family(adapter.family);
  Redirects wires;
  const std::span<Elf64_Sym> symbols = library.symbols();
  for (size_t index = 0; index < symbols.size(); ++index) {
    const char* name = library.name_of_symbol(index);
    if (!library.is_imported(index) && ELF64_ST_TYPE(symbols[index].st_info) == STT_FUNC &&
        !known.contains(name) && !wires.contains(name) && family.matches(name)) {
      wires.emplace(
          name, lay_tripwire({"function", name,
                              format("{} has it, and the {} adapter was built from older headers",
                                     library.soname(), adapter.name),
                              "build Shim with this library's headers"}));
    }
  }
  redirect(library, wires, objects);
}

void BlindSpots::find_bypass(const PlannedAdapter& adapter, const Redirects& known,
                             const LoadedObject& caller,
                             const std::vector<LoadedObject>& objects) const {
  for (const auto relocations : {caller.call_relocations(), caller.data_relocations()}) {
    for (const Elf64_Rela& relocation : relocations) {
      const size_t symbol = ELF64_R_SYM(relocation.r_info);
      if (!arch::fills_got_slot(ELF64_R_TYPE(relocation.r_info)) || !caller.is_imported(symbol)) {
        continue;
      }
      const char* name = caller.name_of_symbol(symbol);
      const auto wrapped = known.find(name);
      if (wrapped == known.end() || wrapped->second.wrapper == nullptr) {
        continue;
      }
      const void* target = bound_address(caller, relocation, name);
      const auto rival = std::ranges::find_if(
          objects, [target](const LoadedObject& object) { return object.contains(target); });
      if (target != reinterpret_cast<const void*>(wrapped->second.wrapper) &&
          rival != objects.end() && *rival->path() != '\0' &&
          !GlobList(adapter.libraries).matches(rival->soname())) {
        note_unseen(run_,
                    {"library", rival->soname(),
                     format("{} takes {} from it, and the {} adapter is for {}", shown_name(caller),
                            name, adapter.name, join(adapter.libraries, ", ")),
                     format("make the adapter with --library {}", rival->soname())});
        return;
      }
    }
  }
}

}  // namespace shim
