// The attributes of a trace's rows. A list holds only its values, and shares its keys with all that
// have the same.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "formats/imported/growing_array.hpp"

namespace shim::imported {

// Of a packed list or row, which need not be aligned.
template <class Value>
Value take_packed(const std::byte*& bytes) {
  Value value;
  std::memcpy(&value, bytes, sizeof value);
  bytes += sizeof value;
  return value;
}

template <class Value>
void put_packed(std::byte*& bytes, const Value& value) {
  std::memcpy(bytes, &value, sizeof value);
  bytes += sizeof value;
}

struct Attribute {
  enum Type : uint8_t {
    kNumber,
    kText,  // the value is its id
    kLate   // the value is a place in Trace::late_numbers
  };

  int64_t value;
  uint32_t key;  // a text's id
  Type type;
};

class AttributeStore {
 public:
  // The list at place 0 is empty.
  AttributeStore() { add({}); }

  // Returns the place of the list.
  uint64_t add(std::span<const Attribute> list);
  std::vector<Attribute> list_at(uint64_t place) const;
  // The first with that key.
  std::optional<Attribute> find(uint64_t place, uint32_t key) const;

  std::span<const std::byte> packed(uint64_t place) const {
    const std::byte* bytes = &lists_[place];
    return {&lists_[place], layouts_[take_packed<uint32_t>(bytes)].bytes};
  }

  // Calls `visit(Attribute)` for each in a packed list, or in a copy of one. Returns its end.
  template <class Visit>
  const std::byte* unpack(const std::byte* bytes, Visit visit) const {
    for (const Field& field : layouts_[take_packed<uint32_t>(bytes)].fields) {
      const int64_t value =
          field.is_wide ? take_packed<int64_t>(bytes) : take_packed<int32_t>(bytes);
      visit(Attribute{value, field.key, field.type});
    }
    return bytes;
  }

  // Frees the lists. Only `unpack` works afterwards.
  void close();

 private:
  struct Field {
    uint32_t key;
    Attribute::Type type;
    bool is_wide;
  };

  struct Layout {
    std::vector<Field> fields;
    size_t bytes;
  };

  uint32_t layout_of(std::span<const Attribute> list);

  GrowingArray<std::byte> lists_;
  std::vector<Layout> layouts_;
  std::unordered_multimap<uint64_t, uint32_t> layouts_by_hash_;
};

}  // namespace shim::imported
