#include "scan/memory.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <charconv>
#include <shim/support/text.hpp>

namespace leak_checker {
namespace {

// Empty if the file cannot be read or does not fit.
std::string_view read_file(const char* path, std::span<char> buffer) {
  const int file = open(path, O_RDONLY);
  size_t size = 0;
  ssize_t bytes = 0;
  while ((bytes = read(file, buffer.data() + size, buffer.size() - size)) > 0) {
    size += static_cast<size_t>(bytes);
  }
  close(file);
  return {buffer.data(), bytes < 0 || size == buffer.size() ? 0 : size};
}

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(separator, taken.size())));
  return taken;
}

uintptr_t number_in(std::string_view text, int base) {
  uintptr_t number = 0;
  std::from_chars(text.begin(), text.end(), number, base);
  return number;
}

Mapping parse_mapping(std::string_view line, std::string_view run_name) {
  const Range range{number_in(take_until(line, '-'), 16), number_in(take_until(line, ' '), 16)};
  const std::string_view rights = take_until(line, ' ');
  take_until(line, ' ');  // the offset
  take_until(line, ' ');  // the device
  const bool has_inode = take_until(line, ' ') != "0";
  const bool is_device =
      line.starts_with("/dev/") && !line.starts_with("/dev/zero") && !line.starts_with("/dev/shm");
  // Not by the run's whole path, which the kernel shows with its links resolved.
  const bool is_capture = shim::file_name_of(line.substr(0, line.rfind('/'))) == run_name;
  return {range,
          rights.starts_with('r') && !is_device && !is_capture,
          rights.find('w') != std::string_view::npos,
          rights.find('x') != std::string_view::npos,
          !has_inode,
          line == "[stack]",
          is_capture};
}

uintptr_t start_of_heap(std::string_view status) {
  constexpr int kFieldsBefore = 45;  // counted from the parenthesis after the command's name
  status.remove_prefix(std::min(status.size(), status.rfind(')')));
  for (int field = 0; field < kFieldsBefore; ++field) {
    take_until(status, ' ');
  }
  return number_in(status, 10);
}

}  // namespace

Memory::Memory(std::string_view run_name) {
  heap_ = {start_of_heap(read_file("/proc/self/stat", text_)),
           reinterpret_cast<uintptr_t>(sbrk(0))};
  std::string_view text = read_file("/proc/self/maps", text_);
  page_map_ = open("/proc/self/pagemap", O_RDONLY);  // only now, as one descriptor may be left
  while (!text.empty()) {
    add(parse_mapping(take_until(text, '\n'), run_name));
  }
}

// From glibc 2.42 on, a stack's guard lies within its mapping, and stacks share one mapping. Each
// guard becomes a mapping of its own, as it used to be.
void Memory::add(const Mapping& whole) {
  Mapping part = whole;
  PageStates states;  // NOLINT(*-member-init): clearing it for each mapping would be slow
  states.end = whole.start;
  for (uintptr_t page = whole.start;
       whole.is_anonymous && whole.is_readable && whole.is_writable && page < whole.end;
       page += kPageBytes) {
    if (page == states.end) {
      read_page_states({page, whole.end}, states);
    }
    if (const bool is_usable = !states.is_guard(page); is_usable != part.is_readable) {
      part.end = page;
      if (part.start < part.end) {
        mappings_.push_back(part);
      }
      part.start = page;
      part.is_readable = part.is_writable = is_usable;
    }
  }
  part.end = whole.end;
  mappings_.push_back(part);
}

Memory::~Memory() { close(page_map_); }

const Mapping* Memory::first_ending_after(uintptr_t address) const {
  return std::ranges::upper_bound(mappings_, address, {}, &Mapping::end);
}

const Mapping* Memory::mapping_of(uintptr_t address) const {
  const Mapping* mapping = first_ending_after(address);
  return mapping != mappings_.end() && mapping->contains(address) ? mapping : nullptr;
}

void Memory::read_page_states(Range wanted, PageStates& states) const {
  const uintptr_t first = wanted.start / kPageBytes;
  const size_t count = std::min((wanted.end - 1) / kPageBytes + 1 - first, states.entries.size());
  states.start = first * kPageBytes;
  states.end = (first + count) * kPageBytes;
  std::fill_n(states.entries.begin(), count, 0);
  static_cast<void>(!pread(page_map_, states.entries.data(), count * sizeof(uint64_t),
                           static_cast<off_t>(first * sizeof(uint64_t))));
}

bool Memory::PageStates::has_content(uintptr_t page) const {
  constexpr uint64_t kPresentOrSwapped = uint64_t{3} << 62;
  return (entries[(page - start) / kPageBytes] & kPresentOrSwapped) != 0 && !is_guard(page);
}

bool Memory::PageStates::is_guard(uintptr_t page) const {
  constexpr uint64_t kGuard = uint64_t{1} << 58;
  return (entries[(page - start) / kPageBytes] & kGuard) != 0;
}

}  // namespace leak_checker
