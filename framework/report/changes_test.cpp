#include "report/changes.hpp"

#include "report/first_version.hpp"
#include "support/profile.hpp"

namespace shim::compare {

TEST_CASE("changes go by name and API, with the largest change in time first") {
  Json before = parse_json(R"({"functions": [
      {"name": "open", "api": "posix", "calls": 1, "total_ns": 50},
      {"name": "read", "api": "posix", "calls": 2, "total_ns": 100},
      {"name": "sync", "api": "posix", "calls": 1, "total_ns": 900}]})",
                           "before");
  Json after = parse_json(R"({"functions": [
      {"name": "open", "api": "posix", "calls": 1, "total_ns": 50},
      {"name": "read", "api": "posix", "calls": 5, "total_ns": 400},
      {"name": "read", "api": "mine", "calls": 1, "total_ns": 20}]})",
                          "after");
  upgrade_first_version(before);
  upgrade_first_version(after);
  const Changes changes = find_changes(before, after);
  Strings rows;
  for (const RowChange& row : changes.tables.at(0).rows) {
    rows.push_back(format("{}:{} {} {} {}", row.identity[1], row.identity[0], row.status(),
                          row.change_of_count(), row.change()));
  }
  CHECK(rows == Strings{"posix:sync removed -1 -900", "posix:read changed 3 300",
                        "mine:read added 1 20", "posix:open same 0 0"});
}

TEST_CASE("a change from zero has no percentage") {
  CHECK(percent_of(-25, 200) == -12.5);
  CHECK_FALSE(percent_of(25, 0).has_value());
}

}  // namespace shim::compare
