// Numbers that the environment sets at synInitialize, and synConfigurationSet later.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace synapse {

struct Setting {
  const char* name;
  uint32_t initial;
  std::atomic<uint32_t> value = initial;

  void set(std::string_view text);
};

extern Setting log_setting;
extern Setting timeout_ms_setting;

Setting& setting_named(std::string_view name);
void read_settings_from_environment();

}  // namespace synapse
