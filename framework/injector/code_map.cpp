#include "injector/code_map.hpp"

#include <elfutils/libdwfl.h>

#include <cstring>

#include "base/proc.hpp"

namespace shim::injector {
namespace {

constexpr size_t kMostFrames = 4096;
constexpr std::array kLibcParts{"libc", "libpthread", "libdl", "librt"};

// No file of debug information is needed, and none is to be fetched.
const Dwfl_Callbacks kProcessCallbacks{
    dwfl_linux_proc_find_elf,
    [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word, char**) {
      return -1;
    },
    nullptr, nullptr};

std::string path_of(Dwfl_Module* module) {
  return dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
}

// Before version 2.34, glibc is in several files, which are named as in libpthread-2.28.so.
bool is_of_glibc(std::string_view path, const std::string& part) {
  const std::string_view name = file_name_of(path);
  return name.starts_with(part + ".so.") || name.starts_with(part + "-2.");
}

bool is_libc(std::string_view path) {
  return std::ranges::any_of(kLibcParts,
                             [path](const char* part) { return is_of_glibc(path, part); });
}

template <class Visit>
void for_each_definition(Dwfl_Module* module, Visit visit) {
  const int count = dwfl_module_getsymtab(module);
  for (int index = std::max(dwfl_module_getsymtab_first_global(module), 0); index < count;
       ++index) {
    GElf_Sym symbol{};
    GElf_Addr address = 0;
    const char* name =
        dwfl_module_getsym_info(module, index, &symbol, &address, nullptr, nullptr, nullptr);
    if (name != nullptr && symbol.st_shndx != SHN_UNDEF) {
      visit(std::string_view(name, std::strcspn(name, "@")),
            GELF_ST_TYPE(symbol.st_info) == STT_TLS ? symbol.st_value : address);
    }
  }
}

bool defines(Dwfl_Module* module, std::initializer_list<std::string_view> names) {
  bool is_found = false;
  for_each_definition(module, [&](std::string_view name, uintptr_t) {
    is_found = is_found || std::ranges::count(names, name) != 0;
  });
  return is_found;
}

uintptr_t entry_of(pid_t thread) {
  const std::string vector = proc_text(thread, "auxv");
  Elf64_auxv_t item{};
  for (size_t place = 0; place + sizeof item <= vector.size(); place += sizeof item) {
    std::memcpy(&item, vector.data() + place, sizeof item);
    if (item.a_type == AT_ENTRY) {
      return item.a_un.a_val;
    }
  }
  return 0;
}

}  // namespace

CodeMap::CodeMap(pid_t thread)
    : thread_(thread),
      session_(dwfl_begin(&kProcessCallbacks), dwfl_end),
      entry_(entry_of(thread)) {
  read_modules();
  for (const char* part : kLibcParts) {
    std::pair<const char*, Dwfl_Module*> sought(part, nullptr);
    const auto find = [](Dwfl_Module* module, void**, const char* path, Dwarf_Addr, void* data) {
      if (auto& [name, found] = *static_cast<decltype(sought)*>(data); is_of_glibc(path, name)) {
        found = module;  // one of dlmopen's would lie lower
      }
      return int{DWARF_CB_OK};
    };
    dwfl_getmodules(session_.get(), find, &sought, 0);
    if (sought.second != nullptr) {
      for_each_definition(sought.second, [this](std::string_view name, uintptr_t value) {
        libc_symbols_.emplace(name, value);
      });
    }
  }
  if (symbol("fcntl64") == 0) {  // it came with that version
    throw Error("it has no glibc of version 2.28 or later; use a build for such a system");
  }
  if (dwfl_linux_proc_attach(session_.get(), thread, true) != 0) {
    throw Error("its stacks cannot be read: {}", dwfl_errmsg(-1));
  }
  Dwfl_Module* program = dwfl_addrmodule(session_.get(), entry_);
  has_own_allocator_ = program != nullptr && defines(program, {"malloc"});
  if (program != nullptr) {
    owners_[path_of(program)] = Owner::kProgram;
  }
}

void CodeMap::read_modules() {
  dwfl_report_begin(session_.get());
  dwfl_linux_proc_report(session_.get(), thread_);
  dwfl_report_end(session_.get(), nullptr, nullptr);
}

uintptr_t CodeMap::symbol(const std::string& name) const {
  const auto found = libc_symbols_.find(name);
  return found != libc_symbols_.end() ? found->second : 0;
}

CodeMap::Owner CodeMap::owner_at(uintptr_t address) {
  Dwfl_Module* module = dwfl_addrmodule(session_.get(), address);
  Dwarf_Addr end = 0;
  if (module == nullptr ||
      (dwfl_module_info(module, nullptr, nullptr, &end, nullptr, nullptr, nullptr, nullptr),
       address >= end)) {
    return Owner::kProgram;
  }
  const auto [known, is_new] = owners_.try_emplace(path_of(module), Owner::kProgram);
  const std::string_view name = file_name_of(known->first);
  if (!is_new) {
    return known->second;
  }
  if (is_libc(name) || name.starts_with("[vdso")) {
    known->second = Owner::kLibc;
  } else if (name.starts_with("ld-linux") || is_of_glibc(name, "ld") ||
             name.starts_with("libgcc_s") || defines(module, {"malloc"})) {
    known->second = Owner::kDelicate;
  } else if (defines(module, {"shim_attach", "shim_adapter_entry", "shim_plugin_entry"})) {
    known->second = Owner::kShim;
  }
  return known->second;
}

// Innermost first, and without the frames with which every thread begins.
std::vector<CodeMap::Frame> CodeMap::stack_of(pid_t thread) {
  read_modules();
  struct Walk {
    CodeMap& map;
    std::vector<Frame> frames;
  } walk{*this, {}};
  const auto add = [](Dwfl_Frame* frame, void* data) {
    auto& [map, frames] = *static_cast<Walk*>(data);
    Dwarf_Addr address = 0;
    bool is_running = false;
    if (!dwfl_frame_pc(frame, &address, &is_running) || address == 0 ||
        frames.size() == kMostFrames) {
      return int{DWARF_CB_ABORT};
    }
    frames.push_back({address, map.owner_at(address - (is_running ? 0 : 1))});
    return int{DWARF_CB_OK};
  };
  dwfl_getthread_frames(session_.get(), thread, add, &walk);
  std::vector<Frame>& frames = walk.frames;
  constexpr uintptr_t kEntryBytes = 64;
  if (!frames.empty() && frames.back().address - entry_ < kEntryBytes) {
    frames.pop_back();
  }
  for (int count = 0; count < 2 && frames.size() > 1 && frames.back().owner == Owner::kLibc;
       ++count) {
    frames.pop_back();
  }
  return frames;
}

Verdict CodeMap::judge(pid_t thread, const arch::SystemCall& waiting_call, bool shuns_shim) {
  const std::vector<Frame> frames = stack_of(thread);
  const Repose repose = repose_in(waiting_call);
  if (frames.empty() || repose == Repose::kUntouchable) {
    return {false, 0};
  }
  const auto is_busy = [](const Frame& frame) {
    return frame.owner == Owner::kLibc || frame.owner == Owner::kDelicate;
  };
  if (repose != Repose::kRuns) {
    // stdio calls its own functions through wrappers.
    const auto caller = std::ranges::find_if(frames, [](const Frame& frame) {
      return frame.owner != Owner::kLibc && frame.owner != Owner::kShim;
    });
    const bool may_be_locked_out =
        waits_for_lock(waiting_call) &&
        (has_own_allocator_ || (frames.size() > 1 && frames[1].owner == Owner::kLibc));
    return {!may_be_locked_out && std::none_of(caller, frames.end(), is_busy), 0};
  }
  const auto outermost = std::find_if(frames.rbegin(), frames.rend(), is_busy);
  if (has_own_allocator_ || outermost == frames.rbegin()) {
    return {false, 0};
  }
  if (outermost != frames.rend()) {
    return {false, std::prev(outermost)->address};
  }
  // With nothing but Shim in its stack, it may be an onlooker that has yet to name itself.
  return {frames.front().owner != Owner::kShim ||
              (!shuns_shim && std::ranges::count(frames, Owner::kProgram, &Frame::owner) != 0),
          0};
}

}  // namespace shim::injector
