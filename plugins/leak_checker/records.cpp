#include "records.hpp"

namespace leak_checker {

Records::Records(const shim::Host& host)
    : writer_(host, SHIM_WRITER_KEEP_MAPPED),
      stacks_(host),
      lane_id_(shim::name_id(host, SHIM_LEAKS_LANE)),
      kind_key_(shim::name_id(host, SHIM_LEAKS_KIND)),
      function_key_(shim::name_id(host, SHIM_LEAKS_FUNCTION)),
      part_key_(shim::name_id(host, SHIM_LEAKS_PART)),
      site_key_(shim::name_id(host, SHIM_LEAKS_SITE)),
      path_key_(shim::name_id(host, SHIM_LEAKS_PATH)),
      check_(form_of(host, SHIM_LEAKS_CHECK, {SHIM_LEAKS_OUTCOME})),
      use_(form_of(host, SHIM_LEAKS_USE,
                   {SHIM_LEAKS_ACQUIRED, SHIM_LEAKS_PEAK, SHIM_LEAKS_PEAK_BYTES})),
      acquisition_(
          form_of(host, SHIM_LEAKS_ACQUISITION,
                  {SHIM_LEAKS_HELD, SHIM_LEAKS_HELD_BYTES, SHIM_LEAKS_LOST, SHIM_LEAKS_LOST_BYTES,
                   SHIM_LEAKS_INDIRECT, SHIM_LEAKS_INDIRECT_BYTES, SHIM_LEAKS_POSSIBLE,
                   SHIM_LEAKS_POSSIBLE_BYTES, SHIM_LEAKS_PEAK_BYTES})),
      released_twice_(form_of(host, SHIM_LEAKS_RELEASED_TWICE, {SHIM_LEAKS_TIMES})),
      left_open_(form_of(host, SHIM_LEAKS_LEFT_OPEN, {})) {}

Records::Form Records::form_of(const shim::Host& host, const char* name,
                               std::initializer_list<const char*> numbers) {
  Form form{shim::name_id(host, name), {}};
  for (const char* key : numbers) {
    form.number_keys.push_back(shim::name_id(host, key));
  }
  return form;
}

shim_event_record* Records::counter(uint32_t name_id) {
  const shim_event_record event{SHIM_EVENT_COUNTER, 0, lane_id_, now(), 0, 0};
  shim_event_record* written = shim_write_event_in_place(writer_.raw(), name_id, &event);
  return written != nullptr ? written : &lost_counter_;
}

Record Records::write(const Form& form, const Origin& origin, Place place) {
  return write(form, {{{kind_key_, origin.kind}, {function_key_, origin.function}}}, place,
               &origin.stack);
}

Record Records::write(const Form& form, const std::array<Text, 2>& texts, Place place,
                      const shim::Stack* stack) {
  constexpr size_t kWordsOfEventAndPlace = 3 + sizeof(shim_event_record) / 8;
  size_t words = kWordsOfEventAndPlace + form.number_keys.size() * SHIM_NUMBER_STRIDE +
                 (stack != nullptr ? 1 + stack->count : 0);
  for (const Text& text : texts) {
    words += text.text != nullptr ? 2 + strnlen(text.text, SHIM_MAX_TEXT_BYTES) / 8 : 0;
  }
  const Lock lock(mutex_);
  shim_writer* writer = writer_.raw();
  if (!shim_reserve(writer, static_cast<uint32_t>(words), 1)) {
    return {nullptr, lost_numbers_.data(), 0};
  }
  const uint64_t start = writer->next;
  const shim_event_record instant{SHIM_EVENT_INSTANT, 0, lane_id_, now(), 0, 0};
  shim_event_record* event = shim_write_event_in_place(writer, form.name_id, &instant);
  for (const Text& text : texts) {
    if (text.text != nullptr) {
      writer_.attribute(text.key_id, text.text);
    }
  }
  if (place.part != 0) {
    writer_.attribute(part_key_, place.part);
  }
  if (place.site != 0) {
    writer_.attribute(site_key_, place.site);
  }
  int64_t* numbers = nullptr;
  for (const uint32_t key_id : form.number_keys) {
    int64_t* number = shim_write_number_in_place(writer, key_id);
    numbers = numbers != nullptr ? numbers : number;
  }
  if (stack != nullptr) {
    stacks_.write(writer_, *stack);
  }
  return {event, numbers, static_cast<uint32_t>(writer->next - start)};
}

}  // namespace leak_checker
