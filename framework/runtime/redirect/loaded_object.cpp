#include "runtime/redirect/loaded_object.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <cwchar>
#include <shim/arch/cpu.hpp>
#include <shim/support/libc.hpp>

namespace shim {
namespace {

constexpr uint16_t kHiddenVersion = 0x8000;

uintptr_t page_of(uintptr_t address) { return address & ~(arch::kPageBytes - 1); }

uint32_t gnu_hash_of(std::string_view name) {
  uint32_t hash = 5381;
  for (const char letter : name) {
    hash = hash * 33 + static_cast<unsigned char>(letter);
  }
  return hash;
}

uint32_t classic_hash_of(std::string_view name) {
  uint32_t hash = 0;
  for (const char letter : name) {
    hash = hash * 16 + static_cast<unsigned char>(letter);
    hash = (hash ^ hash >> 28 << 4) & 0x0FFFFFFF;
  }
  return hash;
}

// Patched pages that share a segment and a protection, and so the system calls that change it.
struct Region {
  const Elf64_Phdr* segment;
  int protection;
  uintptr_t start;
  uintptr_t end;
  size_t patch_count = 0;

  // Where most pages will be written, one call copies them in less time than a fault for each.
  void copy_pages() const {
    const size_t pages = (end - start) / arch::kPageBytes;
    if (pages >= 4 && 2 * patch_count >= 3 * pages) {
      madvise(reinterpret_cast<void*>(start), end - start, libc::kPopulateWrite);
    }
  }

  bool protect(int added) const {
    return (protection & PROT_WRITE) != 0 ||
           mprotect(reinterpret_cast<void*>(start), end - start, protection | added) == 0;
  }
};

int protection_of(const Elf64_Phdr& segment) {
  return PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
         ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
}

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
  // In one pass, as every process does this for all its libraries at each load.
  std::array<uint64_t, DT_JMPREL + 1> common{};
  std::array<uint64_t, DT_VERSIONTAGNUM> of_versions{};
  uint64_t gnu_hash = 0;
  const auto place_of = [&](int64_t tag) -> uint64_t* {
    if (const auto index = static_cast<uint64_t>(tag); index < common.size()) {
      return &common[index];
    }
    if (const auto index = static_cast<uint64_t>(DT_VERSIONTAGIDX(tag));
        index < of_versions.size()) {
      return &of_versions[index];
    }
    return tag == DT_GNU_HASH ? &gnu_hash : nullptr;
  };
  for (const Elf64_Dyn* entry = entries; entry->d_tag != DT_NULL; ++entry) {
    if (uint64_t* place = place_of(entry->d_tag)) {
      *place = entry->d_un.d_val;
    }
  }
  const auto value = [&](int64_t tag) { return *place_of(tag); };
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
  constexpr size_t kUsualCount = 8;
  std::vector<LoadedObject> objects;
  objects.reserve(kUsualCount);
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

void LoadedObject::find_definitions(std::string_view name, std::vector<size_t>& indices) const {
  const auto examine = [&](size_t index) {
    if (!is_imported(index) && name == name_of_symbol(index)) {
      indices.push_back(index);
    }
  };
  if (gnu_hash_ != nullptr && gnu_hash_[0] != 0) {
    const uint32_t hash = gnu_hash_of(name);
    const uint32_t* buckets = gnu_hash_ + 4 + size_t{2} * gnu_hash_[2];
    for (size_t index = buckets[hash % gnu_hash_[0]]; index != 0;) {
      const uint32_t stored = buckets[gnu_hash_[0] + index - gnu_hash_[1]];
      if ((stored | 1) == (hash | 1)) {
        examine(index);
      }
      index = (stored & 1) == 0 ? index + 1 : 0;  // the low bit ends a chain
    }
  } else if (hash_ != nullptr && hash_[0] != 0) {
    const uint32_t* buckets = hash_ + 2;
    for (size_t index = buckets[classic_hash_of(name) % hash_[0]]; index != 0;
         index = buckets[hash_[0] + index]) {
      examine(index);
    }
  }
}

const Elf64_Sym* LoadedObject::definition_of(std::string_view name) const {
  std::vector<size_t> indices;
  if (!name.empty()) {
    find_definitions(name, indices);
  }
  return indices.empty() ? nullptr : &symbols_[indices.front()];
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
    // libc finds the value's low half with vector instructions.
    auto* next = reinterpret_cast<wchar_t*>((base_ + segment.p_vaddr) / 8 * 8);
    const wchar_t* end = next + segment.p_filesz / 8 * 2;
    for (; (next = std::wmemchr(next, static_cast<wchar_t>(value),
                                static_cast<size_t>(end - next))) != nullptr;
         ++next) {
      if (reinterpret_cast<uintptr_t>(next) % 8 == 0 &&
          *reinterpret_cast<uint64_t*>(next) == value) {
        found.push_back(next);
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

std::pair<uintptr_t, uintptr_t> LoadedObject::sealed_pages() const {
  const auto sealed = std::ranges::find(segments_, uint32_t{PT_GNU_RELRO}, &Elf64_Phdr::p_type);
  if (sealed == segments_.end()) {
    return {};
  }
  return {page_of(base_ + sealed->p_vaddr), page_of(base_ + sealed->p_vaddr + sealed->p_memsz)};
}

bool LoadedObject::apply(const std::vector<Patch>& patches) const {
  const auto [first_sealed, end_of_sealed] = sealed_pages();
  std::vector<Region> regions;
  for (const Patch& patch : patches) {
    const auto address = reinterpret_cast<uintptr_t>(patch.address);
    const Elf64_Phdr* segment = segment_of(patch.address);
    const int protection =
        address >= first_sealed && address < end_of_sealed ? PROT_READ : protection_of(*segment);
    const auto known = std::ranges::find_if(regions, [&](const Region& each) {
      return each.segment == segment && each.protection == protection;
    });
    Region& region = known != regions.end()
                         ? *known
                         : regions.emplace_back(Region{segment, protection, UINTPTR_MAX, 0});
    region.start = std::min(region.start, page_of(address));
    region.end = std::max(region.end, address + sizeof patch.value);
    ++region.patch_count;
  }
  const auto refused =
      std::ranges::find_if(regions, [](const Region& each) { return !each.protect(PROT_WRITE); });
  if (refused == regions.end()) {
    std::ranges::for_each(regions, &Region::copy_pages);
    for (const Patch& patch : patches) {
      __atomic_store_n(static_cast<uint64_t*>(patch.address), patch.value, __ATOMIC_RELEASE);
    }
  }
  std::for_each(regions.begin(), refused, [](const Region& each) { each.protect(0); });
  return refused == regions.end();
}

}  // namespace shim
