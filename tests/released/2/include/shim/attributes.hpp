// Adding to the calls that another plugin records, from C++. See <shim/attributes.h>.
#pragma once

#include <shim/attributes.h>

#include <concepts>
#include <shim/host.hpp>

namespace shim {

// One key. Make it in the plugin's constructor; in the process stage it does nothing.
class Attribute {
 public:
  Attribute(const Host& host, const char* key)
      : host_(host.raw()),
        table_(host.extension<shim_attributes>(SHIM_EXTENSION_ATTRIBUTES)),
        key_id_(table_ != nullptr ? table_->key(host_, key) : 0) {}

  void set(const AnyCall& call, const char* text) const {
    if (table_ != nullptr) {
      table_->add_text(host_, &call.raw(), key_id_, text);
    }
  }

  void set(const AnyCall& call, std::integral auto number) const {
    if (table_ != nullptr) {
      table_->add_number(host_, &call.raw(), key_id_, static_cast<int64_t>(number));
    }
  }

 private:
  const shim_host* host_;
  const shim_attributes* table_;
  uint32_t key_id_;
};

}  // namespace shim
