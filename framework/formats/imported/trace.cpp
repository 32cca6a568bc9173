#include "formats/imported/trace.hpp"

namespace shim::imported {

void Trace::add_attribute(Row& row, std::string_view key, int64_t number, Attribute::Type type) {
  std::vector<Attribute> list = attributes.list_at(row.attributes);
  list.push_back({number, texts.id(key), type});
  set_attributes(row, list);
}

// In the order of the subjects, so that names get the indexes that they would have got at once.
void Trace::move_to(EventTables& tables) {
  texts.move_to(tables);
  for (Subject& subject : subjects) {
    const shim_name& old = *subject.name;
    subject.name = tables.name(old.api, old.name, subject.kind, declared_traits(old));
  }
}

}  // namespace shim::imported
