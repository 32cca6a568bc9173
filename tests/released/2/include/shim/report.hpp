// The report, as a C++ process hook fills it. See <shim/report.h>.
#pragma once

#include <shim/report.h>

#include <optional>
#include <shim/host.hpp>

namespace shim {

struct Section {
  const char* id;
  const char* title = nullptr;
  uint32_t flags = 0;
  const char* keys = nullptr;
};

// A value's or a table's key, with how it is shown. A plain string is one too.
struct Key {
  // NOLINTBEGIN(google-explicit-constructor)
  constexpr Key(const char* name, uint32_t flag_set = 0) : key(name), flags(flag_set) {}
  constexpr Key(const char* name, const char* shown_as, uint32_t flag_set = 0,
                const char* in_diff = nullptr)
      : key(name), title(shown_as), flags(flag_set), compared_as(in_diff) {}
  // NOLINTEND(google-explicit-constructor)

  const char* key;
  const char* title = nullptr;
  uint32_t flags;
  const char* compared_as = nullptr;
};

struct Finding {
  std::string id;
  std::string title;
  int64_t stake_ns = 0;
  std::string suggestion;
  std::vector<std::string> evidence;
  bool is_simulated = false;
};

class Report {
 public:
  explicit Report(const Host& host)
      : host_(host.raw()), table_(host.extension<shim_report>(SHIM_EXTENSION_REPORT)) {}

  bool wants(const Section& section) const {
    const shim_section raw = raw_of(section);
    return model().wants(host_, &raw);
  }

  // Calls `fill()` if the section is wanted.
  template <class Fill>
  void section(const Section& section, Fill fill) const {
    if (const shim_section raw = raw_of(section); model().begin_section(host_, &raw)) {
      fill();
      table_->end(host_);
    }
  }

  // Calls `fill(row)`, which adds the cells, for each of `rows` that somebody will see.
  template <class Rows, class Fill>
  void table(const Key& key, const Rows& rows, Fill fill) const {
    const shim_table raw{sizeof raw, key.flags, key.key, key.title, key.compared_as};
    model().begin_table(host_, &raw);
    for (const auto& row : rows) {
      if (table_->begin_row(host_)) {
        fill(row);
        table_->end(host_);
      }
    }
    table_->end(host_);
  }

  // A figure, or within a row a cell. An empty std::optional is unknown.
  template <class T>
  void value(const Key& key, shim_unit unit, const T& value) const {
    shim_value raw{sizeof raw, key.flags, unit, key.key, key.title, key.compared_as, "", 0, 0};
    std::string text;
    fill_in(raw, value, text);
    model().add_value(host_, &raw);
  }

  // The text that names a row.
  void name(Key key, std::string_view name) const {
    key.flags |= SHIM_NAMES;
    text(key, name);
  }

  void text(const Key& key, std::string_view text) const { value(key, SHIM_UNIT_TEXT, text); }
  void flag(const Key& key, bool is_set) const { value(key, SHIM_UNIT_BOOLEAN, is_set); }
  void ratio(const Key& key, double ratio) const { value(key, SHIM_UNIT_RATIO, ratio); }

  template <class T>
  void id(const Key& key, const T& id) const {
    value(key, SHIM_UNIT_ID, id);
  }

  template <class T>
  void count(const Key& key, const T& count) const {
    value(key, SHIM_UNIT_COUNT, count);
  }

  template <class T>
  void bytes(const Key& key, const T& bytes) const {
    value(key, SHIM_UNIT_BYTES, bytes);
  }

  template <class T>
  void time(const Key& key, const T& nanoseconds) const {
    value(key, SHIM_UNIT_NS, nanoseconds);
  }

  void note(const std::string& text, uint32_t flags = 0) const {
    model().add_note(host_, text.c_str(), flags);
  }

  void finding(const Finding& finding) const {
    std::string evidence;
    for (std::string fact : finding.evidence) {
      for (size_t place = 0; (place = fact.find('\n', place)) != std::string::npos;) {
        fact.replace(place, 1, "\\x0a");
      }
      evidence += fact + "\n";
    }
    const shim_finding raw{sizeof raw,
                           finding.is_simulated ? uint32_t{SHIM_SIMULATED} : 0,
                           finding.id.c_str(),
                           finding.title.c_str(),
                           finding.stake_ns,
                           evidence.c_str(),
                           finding.suggestion.c_str()};
    model().add_finding(host_, &raw);
  }

  void warn(const std::string& message) const { model().warn(host_, message.c_str()); }
  void unseen(const shim_unseen& unseen) const { model().add_unseen(host_, &unseen); }
  bool wants_all_rows() const { return model().wants_all_rows(host_); }

  void prefer(const std::string& sections, uint32_t rows) const {
    model().prefer(host_, sections.c_str(), rows);
  }

  // The rest is for free-form results.

  void line(const std::string& text) const { table_->add_line(host_, text.c_str()); }

  template <class T>
  void add(const char* key, const T& value) const {
    if constexpr (std::is_same_v<T, bool>) {
      table_->add_boolean(host_, key, value);
    } else if constexpr (std::is_integral_v<T>) {
      table_->add_integer(host_, key, static_cast<int64_t>(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      table_->add_number(host_, key, value);
    } else {
      table_->add_string(host_, key, std::string(value).c_str());
    }
  }

  // What `fill` adds goes into the new object or list.
  template <class Fill>
  void object(const char* key, Fill fill) const {
    table_->begin_object(host_, key);
    fill();
    table_->end(host_);
  }

  template <class Fill>
  void list(const char* key, Fill fill) const {
    table_->begin_list(host_, key);
    fill();
    table_->end(host_);
  }

 private:
  const shim_report& model() const {
    if (table_->size <= offsetof(shim_report, wants_all_rows)) {
      throw std::runtime_error("its sections, tables and findings need a Shim with ABI 1.1");
    }
    return *table_;
  }

  static shim_section raw_of(const Section& section) {
    return {sizeof(shim_section), section.flags, section.id, section.title, section.keys};
  }

  template <class T>
  static void fill_in(shim_value& raw, const T& value, std::string& text) {
    if constexpr (requires { value.has_value(); }) {
      raw.flags |= value ? 0 : uint32_t{SHIM_UNKNOWN};
      fill_in(raw, value.value_or(typename T::value_type()), text);
    } else if constexpr (std::is_arithmetic_v<T>) {
      raw.number = static_cast<double>(value);
      const bool fits = std::is_integral_v<T> || (raw.number > -9e18 && raw.number < 9e18);
      raw.integer = fits ? static_cast<int64_t>(value) : 0;
    } else {
      raw.text = (text = value).c_str();
    }
  }

  const shim_host* host_;
  const shim_report* table_;
};

}  // namespace shim
