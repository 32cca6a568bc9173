// Plain values as bytes, for another process of the same build.
#pragma once

#include <shim/saving.hpp>

namespace shim {

// They may hold strings and containers, but no pointers.
template <class... Values>
std::string pack(const Values&... values) {
  struct Output : shim_saved {
    mutable std::string bytes;
  } output{};
  output.write = [](const shim_saved* self, const void* bytes, uint64_t count) {
    static_cast<const Output*>(self)->bytes.append(static_cast<const char*>(bytes), count);
  };
  PartArchive archive(output, false);
  archive(const_cast<Values&>(values)...);
  archive.finish();
  return std::move(output.bytes);
}

template <class... Values>
void unpack(std::string_view bytes, Values&... values) {
  struct Input : shim_saved {
    mutable std::string_view rest;
  } input{{}, bytes};
  input.read = [](const shim_saved* self, void* into, uint64_t most) -> uint64_t {
    std::string_view& rest = static_cast<const Input*>(self)->rest;
    const size_t count = rest.copy(static_cast<char*>(into), most);
    rest.remove_prefix(count);
    return count;
  };
  PartArchive archive(input, true);
  archive(values...);
  archive.finish();
}

}  // namespace shim
