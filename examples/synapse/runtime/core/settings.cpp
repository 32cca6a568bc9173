#include "core/settings.hpp"

#include <charconv>
#include <cstdlib>

#include "core/failure.hpp"

namespace synapse {

constinit Setting log_setting{"SHIM_SYNAPSE_LOG", 0};
constinit Setting timeout_ms_setting{"SHIM_SYNAPSE_TIMEOUT_MS", 10'000};

void Setting::set(std::string_view text) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  require(error == std::errc() && end == text.end(), "{} takes a whole number, not '{}'", name,
          text);
  value = number;
}

Setting& setting_named(std::string_view name) {
  for (Setting* setting : {&log_setting, &timeout_ms_setting}) {
    if (name == setting->name) {
      return *setting;
    }
  }
  fail(synInvalidArgument, "there is no setting '{}'", name);
}

void read_settings_from_environment() {
  // So that a bad value of the log's own variable is reported.
  log_setting.value = 1;
  for (Setting* setting : {&log_setting, &timeout_ms_setting}) {
    const char* text = secure_getenv(setting->name);
    if (text != nullptr && *text != '\0') {
      setting->set(text);
    } else {
      setting->value = setting->initial;
    }
  }
}

}  // namespace synapse
