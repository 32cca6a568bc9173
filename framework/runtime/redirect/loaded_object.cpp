#include "runtime/redirect/loaded_object.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <shim/arch/cpu.hpp>

namespace shim {
namespace {

constexpr uint16_t kHiddenVersion = 0x8000;

uintptr_t page_of(uintptr_t address) { return address & ~(arch::kPageBytes - 1); }

size_t count_gnu_symbols(const uint32_t* table) {
  const uint32_t first_hashed = table[1];
  const std::span buckets(table + 4 + size_t{2} * table[2], table[0]);
  const uint32_t* hashes = buckets.data() + buckets.size();
  size_t index = buckets.empty() ? 0 : *std::ranges::max_element(buckets);
  if (index < first_hashed) {
    return first_hashed;
  }
  while ((hashes[index - first_hashed] & 1) == 0) {  // the low bit ends a chain
    ++index;
  }
  return index + 1;
}

}  // namespace

LoadCounts load_counts() {
  LoadCounts counts{};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* data) {
        *static_cast<LoadCounts*>(data) = {info->dlpi_adds, info->dlpi_subs};
        return 1;
      },
      &counts);
  return counts;
}

LoadedObject::LoadedObject(const dl_phdr_info& info)
    : base_(info.dlpi_addr), path_(info.dlpi_name), segments_(info.dlpi_phdr, info.dlpi_phnum) {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_DYNAMIC) {
      read_dynamic_section(reinterpret_cast<const Elf64_Dyn*>(base_ + segment.p_vaddr));
    }
  }
}

void LoadedObject::read_dynamic_section(const Elf64_Dyn* entries) {
  const auto value = [entries](int64_t tag) -> uint64_t {
    const Elf64_Dyn* entry = entries;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag) {
      ++entry;
    }
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
  };
  // The loader relocates these entries, unless the section is read-only, as the vDSO's is.
  const auto table = [&](int64_t tag) {
    const uint64_t address = value(tag);
    return reinterpret_cast<void*>(address != 0 && address < base_ ? base_ + address : address);
  };
  dynamic_entries_ = entries;
  strings_ = static_cast<const char*>(table(DT_STRTAB));
  symbols_ = static_cast<Elf64_Sym*>(table(DT_SYMTAB));
  versions_ = static_cast<const uint16_t*>(table(DT_VERSYM));
  version_definitions_ = static_cast<const char*>(table(DT_VERDEF));
  gnu_hash_ = static_cast<const uint32_t*>(table(DT_GNU_HASH));
  hash_ = static_cast<const uint32_t*>(table(DT_HASH));
  soname_ = value(DT_SONAME) != 0 ? strings_ + value(DT_SONAME) : nullptr;
  data_relocations_ = std::span(static_cast<const Elf64_Rela*>(table(DT_RELA)),
                                value(DT_RELASZ) / sizeof(Elf64_Rela))
                          .subspan(value(DT_RELACOUNT));
  call_relocations_ = {static_cast<const Elf64_Rela*>(table(DT_JMPREL)),
                       value(DT_PLTRELSZ) / sizeof(Elf64_Rela)};
}

std::vector<LoadedObject> LoadedObject::all() {
  std::vector<LoadedObject> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* data) {
        static_cast<std::vector<LoadedObject>*>(data)->emplace_back(*info);
        return 0;
      },
      &objects);
  return objects;
}

uintptr_t LoadedObject::end() const {
  uintptr_t bytes = 0;
  for (const Elf64_Phdr& segment : segments_) {
    bytes = std::max(bytes, segment.p_type == PT_LOAD ? segment.p_vaddr + segment.p_memsz : 0);
  }
  return base_ + bytes;
}

const char* LoadedObject::soname() const { return soname_ != nullptr ? soname_ : basename(path_); }

std::vector<std::string_view> LoadedObject::needs() const {
  std::vector<std::string_view> names;
  for (const Elf64_Dyn* entry = dynamic_entries_; entry != nullptr && entry->d_tag != DT_NULL;
       ++entry) {
    if (entry->d_tag == DT_NEEDED) {
      names.emplace_back(strings_ + entry->d_un.d_val);
    }
  }
  return names;
}

void LoadedObject::give_up_soname() const {
  for (const Elf64_Dyn* entry = dynamic_entries_; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_SONAME) {  // it loses its first letter
      apply({{const_cast<Elf64_Xword*>(&entry->d_un.d_val), entry->d_un.d_val + 1}});
    }
  }
}

const Elf64_Sym* LoadedObject::definition_of(std::string_view name) const {
  if (name.empty()) {
    return nullptr;
  }
  size_t index = 1;
  size_t end = hash_ != nullptr ? hash_[1] : 0;
  if (gnu_hash_ != nullptr && gnu_hash_[0] != 0) {
    uint32_t hash = 5381;
    for (const char letter : name) {
      hash = hash * 33 + static_cast<unsigned char>(letter);
    }
    const uint32_t* buckets = gnu_hash_ + 4 + size_t{2} * gnu_hash_[2];
    end = index = buckets[hash % gnu_hash_[0]];
    while (index != 0 && (buckets[gnu_hash_[0] + end++ - gnu_hash_[1]] & 1) == 0) {
    }
  }
  for (; index < end; ++index) {
    if (!is_imported(index) && name == name_of_symbol(index)) {
      return &symbols_[index];
    }
  }
  return nullptr;
}

std::span<Elf64_Sym> LoadedObject::symbols() const {
  if (gnu_hash_ != nullptr) {
    return {symbols_, count_gnu_symbols(gnu_hash_)};
  }
  return {symbols_, hash_ != nullptr ? hash_[1] : 0};
}

bool LoadedObject::is_default_version(size_t index) const {
  return versions_ == nullptr || (versions_[index] & kHiddenVersion) == 0;
}

const char* LoadedObject::defined_version(size_t index) const {
  const int wanted = versions_ != nullptr ? versions_[index] & ~kHiddenVersion : 0;
  for (const char* next = version_definitions_; next != nullptr && wanted > VER_NDX_GLOBAL;) {
    const auto& definition = *reinterpret_cast<const Elf64_Verdef*>(next);
    if (definition.vd_ndx == wanted) {
      return strings_ + reinterpret_cast<const Elf64_Verdaux*>(next + definition.vd_aux)->vda_name;
    }
    next = definition.vd_next != 0 ? next + definition.vd_next : nullptr;
  }
  return nullptr;
}

const Elf64_Phdr* LoadedObject::segment_of(const void* address) const {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_LOAD &&
        reinterpret_cast<uintptr_t>(address) - base_ - segment.p_vaddr < segment.p_memsz) {
      return &segment;
    }
  }
  return nullptr;
}

[[gnu::no_sanitize_address]] std::vector<void*> LoadedObject::find_in_data(uint64_t value) const {
  std::vector<void*> found;
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) {
      continue;
    }
    auto* first = reinterpret_cast<uint64_t*>((base_ + segment.p_vaddr) / 8 * 8);
    for (uint64_t* word = first; word < first + segment.p_filesz / 8; ++word) {
      if (*word == value) {
        found.push_back(word);
      }
    }
  }
  return found;
}

bool LoadedObject::has_note(std::string_view owner) const {
  for (const Elf64_Phdr& segment : segments_) {
    const auto* notes = reinterpret_cast<const char*>(base_ + segment.p_vaddr);
    if (segment.p_type != PT_NOTE || !contains(notes)) {
      continue;
    }
    const auto padded = [step = segment.p_align == 8 ? size_t{8} : size_t{4}](size_t bytes) {
      return (bytes + step - 1) / step * step;
    };
    Elf64_Nhdr note{};
    for (size_t at = 0; at + sizeof note + owner.size() < segment.p_memsz;
         at += padded(padded(sizeof note + note.n_namesz) + note.n_descsz)) {
      std::memcpy(&note, notes + at, sizeof note);
      if (const char* name = notes + at + sizeof note;
          std::string_view(name, strnlen(name, owner.size() + 1)) == owner) {
        return true;
      }
    }
  }
  return false;
}

int LoadedObject::protection_of(const void* address) const {
  const uintptr_t page = page_of(reinterpret_cast<uintptr_t>(address));
  for (const Elf64_Phdr& segment : segments_) {
    const uintptr_t start = base_ + segment.p_vaddr;
    if (segment.p_type == PT_GNU_RELRO && page >= page_of(start) &&
        page < page_of(start + segment.p_memsz)) {
      return PROT_READ;
    }
  }
  const uint32_t flags = segment_of(address)->p_flags;
  return PROT_READ | ((flags & PF_W) != 0 ? PROT_WRITE : 0) | ((flags & PF_X) != 0 ? PROT_EXEC : 0);
}

bool LoadedObject::apply(const std::vector<Patch>& patches) const {
  // Two system calls for each run of pages that share a protection, not for each patch.
  std::map<std::pair<const Elf64_Phdr*, int>, std::vector<Patch>> regions;
  for (const Patch& patch : patches) {
    regions[{segment_of(patch.address), protection_of(patch.address)}].push_back(patch);
  }
  for (const auto& [region, inside] : regions) {
    const int protection = region.second;
    const auto [lowest, highest] = std::ranges::minmax(inside, {}, &Patch::address);
    const uintptr_t start = page_of(reinterpret_cast<uintptr_t>(lowest.address));
    const size_t bytes = reinterpret_cast<uintptr_t>(highest.address) + sizeof(uint64_t) - start;
    const bool is_writable = (protection & PROT_WRITE) != 0;
    if (!is_writable &&
        mprotect(reinterpret_cast<void*>(start), bytes, protection | PROT_WRITE) != 0) {
      return false;
    }
    for (const Patch& patch : inside) {
      __atomic_store_n(static_cast<uint64_t*>(patch.address), patch.value, __ATOMIC_RELEASE);
    }
    if (!is_writable) {
      mprotect(reinterpret_cast<void*>(start), bytes, protection);
    }
  }
  return true;
}

}  // namespace shim
