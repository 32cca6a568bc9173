// Filling a new SQLite database.
#pragma once

#include <sqlite3.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <optional>

#include "base/files.hpp"
#include "base/text.hpp"

namespace shim {

class SqliteDatabase {
 public:
  using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

  explicit SqliteDatabase(Path path) : path_(std::move(path)) {
    sqlite3* opened = nullptr;
    const int status =
        sqlite3_open_v2(path_.c_str(), &opened,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
    handle_.reset(opened);
    check(status);
  }

  void run(const char* sql) { check(sqlite3_exec(handle_.get(), sql, nullptr, nullptr, nullptr)); }

  template <class... Values>
  void insert(const char* table, const Values&... values) {
    auto found = inserts_.find(table);
    if (found == inserts_.end()) {
      // Of equal keys, the last one counts.
      const std::string sql = format("INSERT OR REPLACE INTO {} VALUES ({})", table,
                                     join(Strings(sizeof...(values), "?"), ","));
      sqlite3_stmt* prepared = nullptr;
      check(sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &prepared, nullptr));
      found = inserts_.emplace(table, Statement(prepared, sqlite3_finalize)).first;
    }
    sqlite3_stmt* statement = found->second.get();
    int column = 0;
    (check(bind(statement, ++column, values)), ...);
    sqlite3_step(statement);
    check(sqlite3_reset(statement));
  }

 private:
  void check(int status) const {
    if (status != SQLITE_OK) {
      const int cause = sqlite3_system_errno(handle_.get());
      throw Error("{}: {}", path_.string(),
                  status == SQLITE_IOERR && cause != 0 ? std::strerror(cause)
                                                       : sqlite3_errmsg(handle_.get()));
    }
  }

  static int bind(sqlite3_stmt* statement, int column, std::integral auto number) {
    return sqlite3_bind_int64(statement, column, static_cast<int64_t>(number));
  }
  template <class Value>
  static int bind(sqlite3_stmt* statement, int column, const std::optional<Value>& value) {
    return value ? bind(statement, column, *value) : sqlite3_bind_null(statement, column);
  }
  static int bind(sqlite3_stmt* statement, int column, double number) {
    return sqlite3_bind_double(statement, column, number);
  }
  static int bind(sqlite3_stmt* statement, int column, const char* text) {
    const auto is_ascii = [](char letter) { return static_cast<unsigned char>(letter) < 128; };
    return text == nullptr || std::ranges::all_of(std::string_view(text), is_ascii)
               ? sqlite3_bind_text(statement, column, text, -1, SQLITE_STATIC)
               : sqlite3_bind_text(statement, column, valid_utf8(text).c_str(), -1,
                                   SQLITE_TRANSIENT);
  }

  Path path_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> handle_{nullptr, sqlite3_close};
  std::map<std::string_view, Statement> inserts_;
};

}  // namespace shim
