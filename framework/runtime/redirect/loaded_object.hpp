// The dynamic tables of a program or library as the loader has mapped them.
#pragma once

#include <link.h>

#include <span>
#include <string_view>
#include <vector>

namespace shim {

struct Patch {
  void* address;
  uint64_t value;
};

// How many libraries have come and gone in the life of the process.
struct LoadCounts {
  uint64_t loads;
  uint64_t unloads;
};

LoadCounts load_counts();

class LoadedObject {
 public:
  explicit LoadedObject(const dl_phdr_info& info);

  static std::vector<LoadedObject> all();

  uintptr_t base() const { return base_; }
  uintptr_t end() const;
  const char* path() const { return path_; }
  std::span<const Elf64_Phdr> segments() const { return segments_; }

  // The file's name if it has no soname.
  const char* soname() const;
  // The loader then takes it for another object's need only if the search leads to its file.
  void give_up_soname() const;
  // The sonames of the libraries that it is linked with.
  std::vector<std::string_view> needs() const;
  bool contains(const void* address) const { return segment_of(address) != nullptr; }

  // Counted afresh each time.
  std::span<Elf64_Sym> symbols() const;
  const char* name_of_symbol(size_t index) const { return strings_ + symbols_[index].st_name; }
  bool is_imported(size_t index) const {
    return index != 0 && symbols_[index].st_shndx == SHN_UNDEF;
  }
  Elf64_Sym& symbol(size_t index) const { return symbols_[index]; }
  // Adds the indices of the symbols that export that name: one for each of its versions.
  void find_definitions(std::string_view name, std::vector<size_t>& indices) const;
  // Null unless it exports that name.
  const Elf64_Sym* definition_of(std::string_view name) const;
  bool is_default_version(size_t index) const;
  // Null unless the object defines the symbol, and under a version.
  const char* defined_version(size_t index) const;

  // Those that may name a symbol.
  std::span<const Elf64_Rela> data_relocations() const { return data_relocations_; }
  std::span<const Elf64_Rela> call_relocations() const { return call_relocations_; }

  // The words of its initialised data that have that value.
  std::vector<void*> find_in_data(uint64_t value) const;

  // Whether it has an ELF note of that owner, such as "Go".
  bool has_note(std::string_view owner) const;

  // Writes also to pages that are read-only. Returns false if the kernel refuses.
  bool apply(const std::vector<Patch>& patches) const;

 private:
  void read_dynamic_section(const Elf64_Dyn* entries);
  const Elf64_Phdr* segment_of(const void* address) const;
  // The pages that the loader has made read-only after relocating them.
  std::pair<uintptr_t, uintptr_t> sealed_pages() const;

  uintptr_t base_;
  const char* path_;
  std::span<const Elf64_Phdr> segments_;
  const char* strings_ = nullptr;
  const char* soname_ = nullptr;
  const Elf64_Dyn* dynamic_entries_ = nullptr;
  Elf64_Sym* symbols_ = nullptr;
  const uint16_t* versions_ = nullptr;
  const char* version_definitions_ = nullptr;
  const uint32_t* gnu_hash_ = nullptr;
  const uint32_t* hash_ = nullptr;
  std::span<const Elf64_Rela> data_relocations_;
  std::span<const Elf64_Rela> call_relocations_;
};

}  // namespace shim
