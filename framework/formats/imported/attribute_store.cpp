#include "formats/imported/attribute_store.hpp"

namespace shim::imported {
namespace {

bool is_wide(const Attribute& attribute) {
  return attribute.value != static_cast<int32_t>(attribute.value);
}

}  // namespace

uint32_t AttributeStore::layout_of(std::span<const Attribute> list) {
  uint64_t hash = 0;
  for (const Attribute& attribute : list) {
    hash = hash * 1'000'003 +
           (uint64_t{attribute.key} << 3 | uint64_t{attribute.type} * 2 |
            (is_wide(attribute) ? 1U : 0U)) +
           1;
  }
  const auto fits = [](const Field& field, const Attribute& attribute) {
    return field.key == attribute.key && field.type == attribute.type &&
           field.is_wide == is_wide(attribute);
  };
  for (auto entry = layouts_by_hash_.find(hash);
       entry != layouts_by_hash_.end() && entry->first == hash; ++entry) {
    if (std::ranges::equal(layouts_[entry->second].fields, list, fits)) {
      return entry->second;
    }
  }
  Layout& layout = layouts_.emplace_back(Layout{{}, sizeof(uint32_t)});
  layout.fields.reserve(list.size());
  for (const Attribute& attribute : list) {
    layout.fields.push_back({attribute.key, attribute.type, is_wide(attribute)});
    layout.bytes += is_wide(attribute) ? sizeof(int64_t) : sizeof(int32_t);
  }
  return layouts_by_hash_.emplace(hash, layouts_.size() - 1)->second;
}

uint64_t AttributeStore::add(std::span<const Attribute> list) {
  const uint64_t place = lists_.size();
  if (list.empty() && place != 0) {
    return 0;
  }
  const uint32_t layout = layout_of(list);
  std::byte* bytes = lists_.extend(layouts_[layout].bytes);
  put_packed(bytes, layout);
  for (const Attribute& attribute : list) {
    if (is_wide(attribute)) {
      put_packed(bytes, attribute.value);
    } else {
      put_packed(bytes, static_cast<int32_t>(attribute.value));
    }
  }
  return place;
}

std::vector<Attribute> AttributeStore::list_at(uint64_t place) const {
  std::vector<Attribute> list;
  unpack(&lists_[place], [&](const Attribute& attribute) { list.push_back(attribute); });
  return list;
}

std::optional<Attribute> AttributeStore::find(uint64_t place, uint32_t key) const {
  const std::byte* bytes = &lists_[place];
  for (const Field& field : layouts_[take_packed<uint32_t>(bytes)].fields) {
    if (field.key == key) {
      return Attribute{field.is_wide ? take_packed<int64_t>(bytes) : take_packed<int32_t>(bytes),
                       key, field.type};
    }
    bytes += field.is_wide ? sizeof(int64_t) : sizeof(int32_t);
  }
  return std::nullopt;
}

void AttributeStore::close() {
  lists_.free();
  layouts_by_hash_ = decltype(layouts_by_hash_)();
}

}  // namespace shim::imported
