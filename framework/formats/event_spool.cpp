#include "formats/event_spool.hpp"

#include "base/raw_bytes.hpp"

namespace shim {
namespace {

template <class Item>
Item* take_items(std::string_view& bytes, std::vector<Item>& items, size_t count) {
  items.resize(count);
  take_raw(bytes, items.data(), count);
  return items.data();
}

void replay_block(std::string_view bytes, const TakeEvent& take) {
  std::vector<shim_event> events;
  std::vector<shim_attribute> attributes;
  std::vector<shim_flow> flows;
  std::vector<shim_message> messages;
  std::vector<shim_caller> callers;
  std::vector<shim_totals> all_totals;
  std::vector<shim_bucket> buckets;
  while (!bytes.empty()) {
    shim_event& event = *take_items(bytes, events, 1);
    event.attributes = take_items(bytes, attributes, event.attribute_count);
    event.flows = take_items(bytes, flows, event.flow_count);
    event.messages = take_items(bytes, messages, event.message_count);
    event.callers = take_items(bytes, callers, event.caller_count);
    if (event.totals != nullptr) {
      shim_totals* totals = take_items(bytes, all_totals, 1);
      totals->buckets = take_items(bytes, buckets, totals->bucket_count);
      event.totals = totals;
    }
    take(event);
  }
}

}  // namespace

void EventSpool::add(size_t series, const shim_event& event) {
  std::string& pending = series_[series].pending;
  pending += bytes_of(event);
  pending += bytes_of(event.attributes, event.attribute_count);
  pending += bytes_of(event.flows, event.flow_count);
  pending += bytes_of(event.messages, event.message_count);
  pending += bytes_of(event.callers, event.caller_count);
  if (event.totals != nullptr) {
    pending += bytes_of(*event.totals);
    pending += bytes_of(event.totals->buckets, event.totals->bucket_count);
  }
  constexpr size_t kBlockBytes = 4096;
  if (pending.size() >= kBlockBytes) {
    series_[series].blocks.emplace_back(file_.append(std::as_bytes(std::span(pending))),
                                        pending.size());
    pending.clear();
  }
}

void EventSpool::replay(size_t series, const TakeEvent& take) const {
  std::string block;
  for (const auto& [offset, bytes] : series_[series].blocks) {
    block.resize(bytes);
    file_.read(offset, std::as_writable_bytes(std::span(block)));
    replay_block(block, take);
  }
  replay_block(series_[series].pending, take);
}

}  // namespace shim
