// A form of one of Shim's own exports, read back.
#pragma once

#include "formats/chrome/forms.hpp"
#include "formats/chrome/import/record.hpp"

namespace shim::chrome {

struct Form {
  Form(const Record& definition, EventTables& tables);

  const char* api;
  uint16_t kind;
  uint64_t traits;
  bool is_call;
  bool has_flows;
  bool is_empty;  // though it is drawn 1 ns long
  shim_process process{};
  shim_track track{};  // its process is not set
};

}  // namespace shim::chrome
