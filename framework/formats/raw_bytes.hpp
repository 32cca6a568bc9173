// Plain data as bytes and back, for scratch files that never leave the process.
#pragma once

#include <string_view>

namespace shim {

template <class Item>
std::string_view raw_bytes(const Item* items, size_t count = 1) {
  return {reinterpret_cast<const char*>(items), count * sizeof(Item)};
}

// Copies items from the front of `bytes`, which then begins after them.
template <class Item>
void take_raw(std::string_view& bytes, Item* items, size_t count = 1) {
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(items), count * sizeof(Item)));
}

}  // namespace shim
