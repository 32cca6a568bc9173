// Calls by function and by the value of one attribute, such as a file or an SQL statement.
#pragma once

#include <map>
#include <shim/run.hpp>
#include <shim/saving.hpp>
#include <string>
#include <tuple>
#include <unordered_set>
#include <vector>

#include "sections.hpp"
#include "tools/groups.hpp"

namespace trace_analyzer {

class AttributeGroups {
 public:
  static constexpr shim::Section kSection =
      section::with(section::kGroups, SHIM_LEADS | SHIM_ALWAYS);

  explicit AttributeGroups(std::string key) : key_(std::move(key)) {}

  void add(const shim_event& event);
  AttributeGroups make_part() const { return AttributeGroups(key_); }
  void merge(AttributeGroups&& other);
  void settle(bool /*has_all*/) { spill(); }
  static uint64_t contents() { return 1; }  // the same, whichever other sections are wanted

  // Once, after the last event.
  void report(const shim::Report& report, const std::string& sort);
  static void note_no_key(const shim::Report& report);

 private:
  struct Sums {
    void add(const Sums& more);

    uint64_t calls = 0;
    uint64_t unfinished = 0;
    int64_t total_ns = 0;
    int64_t self_ns = 0;
    int64_t min_ns = INT64_MAX;
    int64_t max_ns = 0;
  };

  // Some or all of the calls of one row.
  struct Group {
    uint64_t key;  // the number, or the text's address
    const char* text;
    const shim_name* name;
    const char* recorder;
    Sums sums;

    void transfer(auto& archive) {
      SHIM_ALL_MEMBERS(key, text, name, recorder, sums)
      archive(text, name, recorder, sums);
      key = text != nullptr ? reinterpret_cast<uintptr_t>(text) : archive.number(key);
    }
  };

  using Id = std::tuple<uint64_t, const char*, const shim_name*, const char*>;
  using Table = std::map<Id, Group>;

  static void add_to_table(Table& table, const Group& group);
  void spill();
  static auto order_by(std::string_view option);
  std::vector<Group> choose_rows(const std::string& sort, Table& rest);
  void warn_of_missing_key(const shim::Report& report) const;

  std::string key_;
  Table recent_;
  Groups<Group> spilled_;
  std::unordered_set<const char*> other_keys_;  // until a call has ours
  bool has_key_ = false;
  bool has_totals_ = false;

  SHIM_SAVED_EXCEPT((key_, recent_), spilled_, other_keys_, has_key_, has_totals_);
};

}  // namespace trace_analyzer
