// The lists of names that users give, such as "read*,!readlink".
#pragma once

#include <shim/support/text.hpp>

namespace shim {

// Globs that a name must fit one of, and '!' globs that it must fit none of. With only those,
// or with no glob at all, every other name fits.
class GlobList {
 public:
  explicit GlobList(const Strings& globs);

  // The name is known under `alias` too, unless that is null.
  bool matches(const char* name, const char* alias = nullptr) const;

  bool matches_any(const Strings& names) const;

 private:
  Strings wanted_;
  Strings excluded_;
};

}  // namespace shim
