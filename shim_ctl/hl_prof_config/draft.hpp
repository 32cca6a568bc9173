// The config file that is being made.
#pragma once

#include "loader/catalog.hpp"

namespace shim::prof_config {

constexpr const char* kHost = "HostProfiler";
constexpr const char* kHardware = "HwTrace";

// The only ones that flags reach.
struct Schemes {
  explicit Schemes(PluginCatalog& catalog)
      : host(catalog.find(kHost)), hardware(catalog.find(kHardware)) {}

  // Null for another name.
  const Scheme* of(const std::string& owner) const;

  const PluginFile& host;
  const PluginFile& hardware;
};

// An owner is one of the two plugins or GeneralSettings, and a key is "OWNER.field.path".
class Draft {
 public:
  // Lays the template, if one is named, over the document. Both plugins get an entry that says
  // whether they run, so that the file means the same with and without the default template.
  Draft(const Schemes& schemes, Json document, const std::string& template_name);

  const Schemes& schemes() const { return schemes_; }
  SchemeNode node(const std::string& key) const;

  bool is_enabled(const std::string& owner) const;
  void enable(const std::string& owner, bool is_on);

  // What the file gives, or else the default.
  Json get(const std::string& key) const;

  // Stores even a default, so that it holds over any template. Throws an Error that begins with
  // the flag if the value does not fit.
  void set(const std::string& flag, const std::string& key, const Json& value);

  // Stores it only if it is not the default.
  void set_difference(const std::string& key, const Json& value);

  // With sorted keys and an indent of four.
  std::string text() const;

 private:
  const Json& holder(const std::string& owner) const;
  Json& edit_holder(const std::string& owner);
  void lay_template_over(const std::string& name);
  void complete_entry(const PluginFile& plugin, bool is_on);

  const Schemes& schemes_;
  Json document_;
};

}  // namespace shim::prof_config
