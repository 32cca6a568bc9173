#include "runtime/functions/code_file.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>

#include "base/raw_file.hpp"

namespace shim::functions {
namespace {

constexpr const char* kOwnProgram = "/proc/thread-self/exe";  // the main thread may have ended

std::string whole_path(const std::string& name) {
  std::array<char, PATH_MAX> found{};
  if (name.empty()) {
    return readlink(kOwnProgram, found.data(), found.size() - 1) > 0 ? found.data() : "";
  }
  const bool is_relative = !name.starts_with('/') && name.find('/') != std::string::npos;
  return is_relative && getcwd(found.data(), found.size()) != nullptr
             ? std::string(found.data()) + "/" + name
             : name;
}

}  // namespace

CodeFile::CodeFile(const LoadedObject& object, bool may_open)
    : path_(may_open ? whole_path(object.path()) : object.path()) {
  if (!path_.starts_with('/') || !may_open) {
    return;
  }
  const RawFile file(*object.path() == '\0' ? kOwnProgram : path_.c_str(), O_RDONLY | O_NONBLOCK);
  struct stat status {};
  if (fstat(file.number(), &status) != 0 || status.st_size < ssize_t{sizeof(Elf64_Ehdr)}) {
    return;
  }
  const auto bytes = static_cast<size_t>(status.st_size);
  const void* memory = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (memory == MAP_FAILED) {
    return;
  }
  content_ = {static_cast<const char*>(memory), bytes};
  const auto& header = *static_cast<const Elf64_Ehdr*>(memory);
  segments_ = table<Elf64_Phdr>(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  if (!is_loaded_as(object)) {
    unmap();
    return;
  }
  sections_ = table<Elf64_Shdr>(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  names_section_ = header.e_shstrndx;
  stamp_ = capture::ModuleStamp::of(status);
}

CodeFile::~CodeFile() { unmap(); }

void CodeFile::unmap() {
  if (has_content()) {
    munmap(const_cast<char*>(content_.data()), content_.size());
  }
  content_ = {};
  segments_ = {};
}

template <class Entry>
std::span<const Entry> CodeFile::table(uint64_t offset, uint64_t bytes) const {
  if (offset > content_.size() || bytes > content_.size() - offset ||
      offset % alignof(Entry) != 0) {
    return {};
  }
  return {reinterpret_cast<const Entry*>(content_.data() + offset), bytes / sizeof(Entry)};
}

// The notes hold the build id.
bool CodeFile::is_loaded_as(const LoadedObject& object) const {
  return std::ranges::equal(std::as_bytes(segments_), std::as_bytes(object.segments())) &&
         std::ranges::all_of(segments_, [&](const Elf64_Phdr& segment) {
           const auto* loaded = reinterpret_cast<const char*>(object.base() + segment.p_vaddr);
           return segment.p_type != PT_NOTE || !object.contains(loaded) ||
                  std::ranges::equal(table<char>(segment.p_offset, segment.p_filesz),
                                     std::span(loaded, segment.p_filesz));
         });
}

const char* CodeFile::text_at(size_t section, size_t offset) const {
  const std::span<const char> texts =
      section < sections_.size()
          ? table<char>(sections_[section].sh_offset, sections_[section].sh_size)
          : std::span<const char>();
  return offset < texts.size() && texts.back() == '\0' ? &texts[offset] : "";
}

std::string_view CodeFile::name_of(const Elf64_Shdr& section) const {
  return text_at(names_section_, section.sh_name);
}

bool CodeFile::has_section(std::string_view name) const {
  return std::ranges::any_of(sections_,
                             [&](const Elf64_Shdr& section) { return name_of(section) == name; });
}

std::span<const Elf64_Sym> CodeFile::symbols_in(const Elf64_Shdr& section) const {
  return table<Elf64_Sym>(section.sh_offset, section.sh_size);
}

}  // namespace shim::functions
