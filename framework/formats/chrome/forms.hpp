// What Shim's own exports add to Chrome's format, so that they read back as they were. An event's
// member "shim" is the number of its form, which an earlier `M` event named "shim_form" defines.
#pragma once

#include <shim/events.h>

#include <map>

#include "base/json.hpp"
#include "capture/reader/event_tables.hpp"

namespace shim::chrome {

constexpr std::string_view kFormEvent = "shim_form";

class FormWriter {
 public:
  struct Number {
    int64_t value;
    bool is_new;  // then it has yet to be defined
  };

  Number number_of(const shim_event& event);

  // The `args` of the definition.
  static Json define(const shim_event& event, int64_t number);

 private:
  std::map<std::tuple<uint32_t, const char*, uint16_t, uint16_t, bool, bool, uint64_t>, int64_t>
      numbers_;
};

}  // namespace shim::chrome
