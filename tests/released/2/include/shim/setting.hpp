// The values of a scheme's fields, as a C++ plugin reads them.
#pragma once

#include <shim/plugin.h>

#include <cstring>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace shim {

// A field's value, or a part of one. It lasts as long as the plugin.
class SettingValue {
 public:
  SettingValue(const shim_setting& value, std::string path)
      : value_(&value), path_(std::move(path)) {}

  // As in "rules[2].from".
  const std::string& path() const { return path_; }

  // A field of an object. Throws if it has none of that name.
  SettingValue operator[](const char* key) const {
    require(value_->type == SHIM_SETTING_OBJECT);
    for (uint64_t index = 0; index < value_->item_count; ++index) {
      if (std::strcmp(value_->items[index], key) == 0) {
        return {*value_->values[index], path_ + '.' + key};
      }
    }
    throw std::invalid_argument("its scheme has no field '" + path_ + '.' + key + "'");
  }

  // The value as bool, an arithmetic type, std::string or SettingValue, or as a std::vector of one
  // of these, or a std::map to one. A list read as a string is joined by commas, as a Filter wants.
  // Throws if the value does not fit T.
  template <class T>
  T as() const {
    if constexpr (std::is_same_v<T, SettingValue>) {
      return *this;
    } else if constexpr (std::is_same_v<T, bool>) {
      require(value_->type == SHIM_SETTING_BOOLEAN);
      return value_->integer != 0;
    } else if constexpr (std::is_integral_v<T>) {
      require(value_->type == SHIM_SETTING_INTEGER && std::in_range<T>(value_->integer));
      return static_cast<T>(value_->integer);
    } else if constexpr (std::is_floating_point_v<T>) {
      require(value_->type == SHIM_SETTING_NUMBER || value_->type == SHIM_SETTING_INTEGER);
      return static_cast<T>(value_->number);
    } else if constexpr (std::is_same_v<T, std::string>) {
      require(value_->type == SHIM_SETTING_STRING || value_->type == SHIM_SETTING_LIST);
      return value_->string;
    } else if constexpr (requires { typename T::mapped_type; }) {
      require(value_->type == SHIM_SETTING_OBJECT);
      T map;
      for (uint64_t index = 0; index < value_->item_count; ++index) {
        const char* key = value_->items[index];
        map.emplace(
            key,
            SettingValue(*value_->values[index], path_ + '.' + key).as<typename T::mapped_type>());
      }
      return map;
    } else {
      static_assert(
          requires { typename T::value_type; }, "no setting has this type");
      require(value_->type == SHIM_SETTING_LIST);
      T list;
      for (uint64_t index = 0; index < value_->item_count; ++index) {
        list.push_back(
            SettingValue(*value_->values[index], path_ + '[' + std::to_string(index) + ']')
                .as<typename T::value_type>());
      }
      return list;
    }
  }

 private:
  void require(bool fits) const {
    if (!fits) {
      throw std::invalid_argument("the field '" + path_ +
                                  "' does not fit the type that it is read as");
    }
  }

  const shim_setting* value_;
  std::string path_;
};

// All of an instance's settings.
class InstanceSettings {
 public:
  explicit InstanceSettings(const shim_host* host) : host_(host) {}

  // The field at a dotted path; see SettingValue::as. Throws if the scheme has none.
  template <class T = SettingValue>
  T setting(const char* path) const {
    const shim_setting* value = host_->setting(host_, path);
    if (value == nullptr) {
      throw std::invalid_argument(std::string("its scheme has no field '") + path + "'");
    }
    return SettingValue(*value, path).as<T>();
  }

  const shim_host* raw() const { return host_; }

 private:
  const shim_host* host_;
};

// Handed to a plugin's static member `check`.
class SettingsCheck : public InstanceSettings {
 public:
  using InstanceSettings::InstanceSettings;

  // Refuses the settings, and names the field at fault unless the path is empty.
  void reject(const std::string& path, const std::string& message) const {
    raw()->reject(raw(), path.empty() ? nullptr : path.c_str(), message.c_str());
  }
};

}  // namespace shim
