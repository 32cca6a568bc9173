// The process's address space, read without faulting while its threads are stopped.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "mapped_array.hpp"

namespace leak_checker {

struct Range {
  uintptr_t start;
  uintptr_t end;

  bool contains(uintptr_t address) const { return address >= start && address < end; }
  uintptr_t bytes() const { return end - start; }
};

struct Mapping : Range {
  bool is_readable;  // and neither a device nor a capture
  bool is_writable;
  bool is_executable;
  bool is_anonymous;
  bool is_main_stack;
  bool is_capture;
};

[[gnu::no_sanitize_address]] inline uintptr_t word_at(uintptr_t address) {
  return *reinterpret_cast<const uintptr_t*>(address);
}

class Memory {
 public:
  // What is mapped later is not among the mappings, and so the scan never meets its own arrays.
  explicit Memory(std::string_view run_name);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  bool is_known() const { return !mappings_.empty() && page_map_ >= 0 && heap_.start != 0; }
  std::span<const Mapping> mappings() const { return mappings_; }
  const Mapping* mapping_of(uintptr_t address) const;

  // The one that brk grows.
  Range heap() const { return heap_; }

  // Calls `visit(Range)` for the parts that can be read, less those never touched.
  template <class Visit>
  void for_each_part(Range range, Visit visit) const {
    for (const Mapping* mapping = first_ending_after(range.start);
         mapping != mappings_.end() && mapping->start < range.end; ++mapping) {
      Range part{std::max(range.start, mapping->start), std::min(range.end, mapping->end)};
      if (!mapping->is_readable) {
        continue;
      }
      if (mapping->is_anonymous && part.bytes() <= kBytesReadBlindly) {
        visit(part);
        continue;
      }
      for (PageStates states; part.start < part.end; part.start = states.end) {
        read_page_states(part, states);
        for (uintptr_t page = states.start; page < states.end; page += kPageBytes) {
          if (states.has_content(page)) {
            visit(Range{std::max(page, part.start), std::min(page + kPageBytes, part.end)});
          }
        }
      }
    }
  }

 private:
  static constexpr uintptr_t kBytesReadBlindly = 16 * kPageBytes;

  struct PageStates : Range {
    std::array<uint64_t, 2048> entries;

    bool has_content(uintptr_t page) const;
    bool is_guard(uintptr_t page) const;
  };

  void add(const Mapping& whole);
  const Mapping* first_ending_after(uintptr_t address) const;
  void read_page_states(Range wanted, PageStates& states) const;

  MappedArray<char> text_{size_t{32} << 20};  // is kept, or a later array might take its place
  MappedArray<Mapping> mappings_;
  Range heap_{};
  int page_map_ = -1;
};

}  // namespace leak_checker
