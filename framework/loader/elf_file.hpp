// Reads an ELF file without loading it, and without trusting it.
#pragma once

#include <elf.h>

#include <optional>

#include "base/files.hpp"

namespace shim {

class ElfFile {
 public:
  // Throws an Error, which does not repeat the path, unless it is a whole ELF file for this
  // machine.
  explicit ElfFile(const Path& path);

  bool is_position_independent() const { return header_.e_type == ET_DYN; }

  // The content of the named section, if there is one.
  std::optional<std::string> section(std::string_view name) const;

  std::optional<std::string> soname() const;
  std::vector<std::string> needed_libraries() const { return dynamic_names(DT_NEEDED); }
  std::vector<std::string> run_paths() const { return dynamic_names(DT_RUNPATH); }

  // The names of the dynamic symbols that it defines.
  std::vector<std::string> exports(bool only_functions = false) const;

 private:
  std::vector<std::string> dynamic_names(int64_t tag) const;
  std::string read(uint64_t offset, uint64_t bytes) const;
  template <class Entry>
  std::vector<Entry> read_table(uint64_t offset, uint64_t count) const;

  File file_;
  uint64_t size_ = 0;
  Elf64_Ehdr header_{};
  std::vector<Elf64_Phdr> segments_;
  std::vector<Elf64_Shdr> sections_;
};

}  // namespace shim
