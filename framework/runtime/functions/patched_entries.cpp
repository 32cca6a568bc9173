#include "runtime/functions/patched_entries.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <shim/arch/cpu.hpp>

#include "arch/entries.hpp"
#include "base/text.hpp"
#include "runtime/modules/unwind_tables.hpp"

namespace shim::functions {
namespace {

constexpr std::string_view kEntriesSection = "__patchable_function_entries";

size_t in_whole_pages(size_t bytes) {
  return (bytes + arch::kPageBytes - 1) / arch::kPageBytes * arch::kPageBytes;
}

uint64_t word_at(const char* code) {
  uint64_t word = 0;
  std::memcpy(&word, code, sizeof word);
  return word;
}

// From the address to the end of its segment. Empty unless it is code.
std::string_view code_from(const LoadedObject& object, uintptr_t address) {
  for (const Elf64_Phdr& segment : object.segments()) {
    const uintptr_t offset = address - object.base() - segment.p_vaddr;
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 && offset < segment.p_filesz) {
      return {reinterpret_cast<const char*>(address), segment.p_filesz - offset};
    }
  }
  return {};
}

// Below the code if it can be, since a program's heap grows above it.
char* map_within_reach(uintptr_t first, uintptr_t last, size_t bytes) {
  constexpr uintptr_t kStep = 64 << 20;
  constexpr uintptr_t kSteps = arch::kJumpReach / kStep;
  for (uintptr_t step = 0; step < 2 * kSteps; ++step) {
    const uintptr_t hint = step < kSteps ? first - bytes - step * kStep
                                         : first + arch::kJumpReach - (step - kSteps + 1) * kStep;
    void* memory = mmap(reinterpret_cast<void*>(hint - hint % arch::kPageBytes), bytes,
                        PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
      return nullptr;
    }
    const auto start = reinterpret_cast<uintptr_t>(memory);
    if (std::max(start + bytes, last) - std::min(start, first) < arch::kJumpReach) {
      return static_cast<char*>(memory);
    }
    munmap(memory, bytes);
  }
  errno = ENOMEM;
  return nullptr;
}

}  // namespace

bool has_patchable_entries(const CodeFile& file) { return file.has_section(kEntriesSection); }

PatchedEntries::PatchedEntries(const LoadedObject& object, const CodeFile& file,
                               const CodeSymbols& symbols,
                               const std::function<bool(uint64_t offset)>& wants,
                               arch::Function hook)
    : object_(object) {
  for (const Elf64_Shdr& section : file.sections()) {
    const auto* list = reinterpret_cast<const char*>(object.base() + section.sh_addr);
    if (file.name_of(section) == kEntriesSection && object.contains(list) &&
        object.contains(list + section.sh_size - 1)) {
      for (size_t at = 0; at + sizeof(uint64_t) <= section.sh_size; at += sizeof(uint64_t)) {
        add_site(word_at(list + at), symbols, wants);
      }
    }
  }
  // The words may overlap, so the later one must be stored later.
  std::ranges::sort(sites_, {}, &Site::offset);
  if (!sites_.empty() && !patch(hook)) {
    trouble_ = {trouble_.count + sites_.size(),
                format("their code cannot be changed: {}", std::strerror(errno)),
                "build them with -finstrument-functions"};
    sites_.clear();
  }
}

PatchedEntries::~PatchedEntries() {
  if (room_ != nullptr) {
    munmap(room_, room_bytes_);
  }
}

// The list has the room's start, and a part of the room may lie before the function.
void PatchedEntries::add_site(uintptr_t address, const CodeSymbols& symbols,
                              const std::function<bool(uint64_t offset)>& wants) {
  std::string_view code = code_from(object_, address);
  const uintptr_t within = address + arch::bytes_of_nops(code);
  if (within == address) {
    return;  // the linker has dropped it, or it is patched already
  }
  const CodeSymbol* symbol = symbols.at(within - object_.base());
  const uintptr_t start =
      symbol != nullptr ? object_.base() + symbol->start
                        : modules::start_of_function(
                              {.bias = object_.base(), .segments = object_.segments()}, within);
  // GCC 10's unwind table begins only behind the room.
  if (start == 0 || (symbol == nullptr && start == within)) {
    trouble_ = {trouble_.count + 1, "no symbol or unwind table says where they begin",
                "do not strip them"};
    return;
  }
  code.remove_prefix(std::max(start, address) - address);
  code.remove_prefix(arch::bytes_of_landing_mark(code));
  const uint64_t offset = reinterpret_cast<uintptr_t>(code.data()) - object_.base();
  const size_t bytes = arch::bytes_of_nops(code, arch::kJumpBytes);
  if (!wants(offset)) {
    return;
  }
  if (bytes >= arch::kJumpBytes && code.size() >= sizeof(uint64_t)) {
    sites_.push_back({offset, word_at(code.data()), static_cast<uint32_t>(bytes)});
  } else {
    trouble_ = {
        trouble_.count + 1,
        format("an entry has room for {} bytes, and a jump takes {}", bytes, arch::kJumpBytes),
        "build with -fpatchable-function-entry=5, or with N,M where N is at least M+5"};
  }
}

char* PatchedEntries::code_of(const Site& site) const {
  return reinterpret_cast<char*>(object_.base() + site.offset);
}

bool PatchedEntries::patch(arch::Function hook) {
  const size_t code_bytes = in_whole_pages((sites_.size() + 1) * arch::kThunkBytes);
  room_bytes_ = code_bytes + in_whole_pages((sites_.size() + 1) * sizeof(uintptr_t));
  room_ = map_within_reach(object_.base() + object_.segments().front().p_vaddr, object_.end(),
                           room_bytes_);
  if (room_ == nullptr) {
    return false;
  }
  slots_ = reinterpret_cast<uintptr_t*>(room_ + code_bytes);
  char* hub = room_ + sites_.size() * arch::kThunkBytes;
  arch::write_hub(hub, slots_[sites_.size()] = reinterpret_cast<uintptr_t>(hook));
  std::vector<Patch> patches;
  for (size_t index = 0; index < sites_.size(); ++index) {
    const Site& site = sites_[index];
    char* thunk = room_ + index * arch::kThunkBytes;
    slots_[index] = reinterpret_cast<uintptr_t>(thunk + arch::kThunkRest);
    arch::write_thunk(thunk, slots_[index], hub, reinterpret_cast<uintptr_t>(rest_of(site)));
    patches.push_back({code_of(site), arch::with_jump(site.original, object_.base() + site.offset,
                                                      reinterpret_cast<uintptr_t>(thunk))});
  }
  return mprotect(room_, code_bytes, PROT_READ | PROT_EXEC) == 0 && object_.apply(patches);
}

bool PatchedEntries::are_in(const LoadedObject& object) const {
  return object.base() == object_.base() && std::ranges::any_of(sites_, [this](const Site& site) {
           const uint64_t word = word_at(code_of(site));
           return arch::without_jump(word, site.original) != word;
         });
}

const PatchedEntries::Site* PatchedEntries::site_of(uintptr_t address) const {
  const size_t index = (address - reinterpret_cast<uintptr_t>(room_)) / arch::kThunkBytes;
  return index < sites_.size() ? &sites_[index] : nullptr;
}

arch::Function PatchedEntries::rest_of(const Site& site) const {
  return reinterpret_cast<arch::Function>(code_of(site) + site.bytes);
}

void PatchedEntries::divert(const Site& site, arch::Function target) const {
  __atomic_store_n(&slots_[&site - sites_.data()], reinterpret_cast<uintptr_t>(target),
                   __ATOMIC_RELEASE);
}

// Where the jump must stay, it leads straight back.
void PatchedEntries::restore(const Site& site) const {
  divert(site, rest_of(site));
  if (char* code = code_of(site); arch::is_replaced_at_once(reinterpret_cast<uintptr_t>(code))) {
    object_.apply({{code, arch::without_jump(word_at(code), site.original)}});
  }
}

}  // namespace shim::functions
