// Plain data as bytes and back, in this machine's byte order.
#pragma once

#include <string_view>
#include <type_traits>

namespace shim {

template <class Item>
std::string_view bytes_of(const Item* items, size_t count) {
  return {reinterpret_cast<const char*>(items), count * sizeof(Item)};
}

template <class Item>
std::string_view bytes_of(const Item& item) {
  static_assert(!std::is_pointer_v<Item>);
  return bytes_of(&item, 1);
}

// Copies items from the front of `bytes`, which then begins after them.
template <class Item>
void take_raw(std::string_view& bytes, Item* items, size_t count = 1) {
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(items), count * sizeof(Item)));
}

}  // namespace shim
