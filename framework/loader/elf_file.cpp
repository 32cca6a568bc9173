#include "loader/elf_file.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "arch/elf.hpp"
#include "base/text.hpp"

namespace shim {
namespace {

constexpr uint64_t kLargestRead = 16 << 20;

const char* name_at(const std::string& names, uint64_t offset) {
  return offset < names.size() ? names.c_str() + offset : "";
}

bool has_elf_magic(const File& file) {
  std::array<char, SELFMAG> magic{};
  return file.read_at(0, magic.data(), SELFMAG) && std::memcmp(magic.data(), ELFMAG, SELFMAG) == 0;
}

}  // namespace

ElfFile::ElfFile(const Path& path) : file_(File::open(path)), size_(file_.size()) {
  if (!has_elf_magic(file_)) {
    throw Error("{}", size_ == 0 ? "the file is empty" : "not an ELF file");
  }
  header_ = read_table<Elf64_Ehdr>(0, 1).front();
  if (header_.e_ident[EI_CLASS] != ELFCLASS64) {
    throw Error("built for another architecture (32-bit)");
  }
  if (!arch::is_for_this_machine(header_)) {
    throw Error("built for another architecture ({})",
                arch::name_of_other_machine(header_.e_machine));
  }
  segments_ = read_table<Elf64_Phdr>(header_.e_phoff, header_.e_phnum);
  sections_ = read_table<Elf64_Shdr>(header_.e_shoff, header_.e_shnum);
  // The dynamic loader would die of SIGBUS on a segment that is cut short.
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_offset > size_ || segment.p_filesz > size_ - segment.p_offset) {
      throw Error("truncated: it ends at byte {}", size_);
    }
  }
}

std::string ElfFile::read(uint64_t offset, uint64_t bytes) const {
  if (offset > size_ || bytes > size_ - offset) {
    throw Error("truncated: it ends at byte {}", size_);
  }
  if (bytes > kLargestRead) {
    throw Error("a section is larger than the limit of {} bytes", kLargestRead);
  }
  std::string content(bytes, '\0');
  file_.read_at(offset, content.data(), bytes);
  return content;
}

template <class Entry>
std::vector<Entry> ElfFile::read_table(uint64_t offset, uint64_t count) const {
  const std::string bytes = read(offset, count * sizeof(Entry));
  std::vector<Entry> table(count);
  std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(table.data()));
  return table;
}

std::optional<std::string> ElfFile::section(std::string_view name) const {
  if (header_.e_shstrndx >= sections_.size()) {
    return std::nullopt;
  }
  const Elf64_Shdr& table = sections_[header_.e_shstrndx];
  const std::string names = read(table.sh_offset, table.sh_size);
  for (const Elf64_Shdr& candidate : sections_) {
    if (name == name_at(names, candidate.sh_name)) {
      return read(candidate.sh_offset, candidate.sh_size);
    }
  }
  return std::nullopt;
}

Strings ElfFile::dynamic_names(int64_t tag) const {
  Strings names;
  for (const Elf64_Shdr& table : sections_) {
    if (table.sh_type != SHT_DYNAMIC) {
      continue;
    }
    for (const auto& entry :
         read_table<Elf64_Dyn>(table.sh_offset, table.sh_size / sizeof(Elf64_Dyn))) {
      if (entry.d_tag == tag) {
        names.emplace_back(name_at(section(".dynstr").value_or(""), entry.d_un.d_val));
      }
    }
  }
  return names;
}

std::optional<std::string> ElfFile::soname() const {
  const Strings names = dynamic_names(DT_SONAME);
  return names.empty() ? std::nullopt : std::optional(names.front());
}

std::vector<std::string> ElfFile::exports(bool only_functions) const {
  Strings found;
  for (const Elf64_Shdr& table : sections_) {
    if (table.sh_type != SHT_DYNSYM || table.sh_link >= sections_.size()) {
      continue;
    }
    const Elf64_Shdr& strings = sections_[table.sh_link];
    const std::string names = read(strings.sh_offset, strings.sh_size);
    for (const auto& symbol :
         read_table<Elf64_Sym>(table.sh_offset, table.sh_size / sizeof(Elf64_Sym))) {
      const int type = ELF64_ST_TYPE(symbol.st_info);
      if (symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS &&
          (!only_functions || type == STT_FUNC || type == STT_GNU_IFUNC) &&
          ELF64_ST_BIND(symbol.st_info) != STB_LOCAL) {
        found.emplace_back(name_at(names, symbol.st_name));
      }
    }
  }
  return found;
}

}  // namespace shim
