#include "top/viewer/cells.hpp"

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <shim/support/text.hpp>

namespace shim::top {
namespace {

// These would turn the figures beside them around.
bool changes_direction(wchar_t letter) {
  return (letter >= 0x202A && letter <= 0x202E) || (letter >= 0x2066 && letter <= 0x2069);
}

}  // namespace

Cells in_cells(std::string_view bytes, size_t most, bool only_ascii) {
  static const auto utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const auto users = uselocale(utf8);  // a null one changes nothing
  const std::string text = printable(bytes);
  Cells cells;
  Cells before_mark;
  for (std::string_view rest = text; !rest.empty() && cells.count <= most;) {
    wchar_t letter = 0;
    std::mbstate_t state{};
    const size_t length = std::mbrtowc(&letter, rest.data(), rest.size(), &state);
    const bool is_read = length != 0 && length <= rest.size();
    const int width = is_read && !changes_direction(letter) ? wcwidth(letter) : -1;
    const size_t count = width < 0 ? 1 : static_cast<size_t>(width);
    if (cells.count < most && cells.count + count >= most) {
      before_mark = cells;
    }
    if (width < 0 || (only_ascii && length > 1)) {
      cells.text.append(count, '?');
    } else {
      cells.text.append(rest.substr(0, length));
    }
    cells.count += count;
    rest.remove_prefix(is_read ? length : 1);
  }
  uselocale(users);
  if (cells.count <= most) {
    return cells;
  }
  return most == 0 ? Cells() : Cells{before_mark.text + "~", before_mark.count + 1};
}

}  // namespace shim::top
