#include "formats/imported/texts.hpp"

namespace shim::imported {

uint32_t Texts::add(std::string_view text, Print print, Slot& slot) {
  const auto id = static_cast<uint32_t>(texts_.size());
  texts_.emplace_back(tables_->intern(text), text.size());
  slot = {print, id};
  if (texts_.size() > slots_.size() / 4 * 3) {
    std::vector<Slot> larger(2 * slots_.size());
    for (const Slot& each : slots_) {
      if (each.id == kFree) {
        continue;
      }
      size_t place = each.print.hash();
      while (larger[place & (larger.size() - 1)].id != kFree) {
        ++place;
      }
      larger[place & (larger.size() - 1)] = each;
    }
    slots_ = std::move(larger);
  }
  return id;
}

void Texts::move_to(EventTables& tables) {
  tables_ = &tables;
  for (std::string_view& text : texts_) {
    text = {tables.intern(text), text.size()};
  }
}

}  // namespace shim::imported
