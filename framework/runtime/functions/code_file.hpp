// The file of a loaded program or library, for what the loader has not mapped of it.
#pragma once

#include <string>

#include "capture/format/module_stamp.hpp"
#include "runtime/redirect/loaded_object.hpp"

namespace shim::functions {

// It reads the file without trusting it.
class CodeFile {
 public:
  // It has no content if the file cannot be read, or is no longer the one that was loaded.
  CodeFile(const LoadedObject& object, bool may_open);
  ~CodeFile();
  CodeFile(const CodeFile&) = delete;
  CodeFile& operator=(const CodeFile&) = delete;

  const std::string& path() const { return path_; }
  capture::ModuleStamp stamp() const { return stamp_; }
  bool has_content() const { return !content_.empty(); }
  bool is_loaded_as(const LoadedObject& object) const;

  std::span<const Elf64_Shdr> sections() const { return sections_; }
  std::string_view name_of(const Elf64_Shdr& section) const;
  bool has_section(std::string_view name) const;

  std::span<const Elf64_Sym> symbols_in(const Elf64_Shdr& section) const;
  // Empty if there is none.
  const char* text_at(size_t section, size_t offset) const;

 private:
  template <class Entry>
  std::span<const Entry> table(uint64_t offset, uint64_t bytes) const;
  void unmap();

  std::string path_;
  capture::ModuleStamp stamp_{};
  std::string_view content_;
  std::span<const Elf64_Phdr> segments_;
  std::span<const Elf64_Shdr> sections_;
  size_t names_section_ = 0;
};

}  // namespace shim::functions
