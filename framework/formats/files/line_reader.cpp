#include "formats/files/line_reader.hpp"

#include <utility>

#include "base/text.hpp"

namespace shim {

bool LineReader::refill() {
  constexpr unsigned kBlockBytes = 64 << 10;
  if (rest_.empty()) {
    block_ = file_.read(kBlockBytes);
    rest_ = block_;
  }
  return !rest_.empty();
}

std::optional<LineReader::Line> LineReader::read_line() {
  constexpr size_t kMostLineBytes = 16 << 20;
  if (!refill()) {
    return std::nullopt;
  }
  if (std::exchange(is_at_start_, false)) {
    if (rest_.starts_with("\xFF\xFE") || rest_.starts_with("\xFE\xFF")) {
      throw Error("UTF-16 text; save the file as UTF-8");
    }
    rest_ = without_byte_order_mark(rest_);
    ending_ = rest_.find('\n') == std::string_view::npos && rest_.find('\r') < rest_.size() - 1
                  ? '\r'
                  : '\n';
  }
  line_.clear();
  bool is_ended = false;
  while (!is_ended && refill()) {
    const size_t end = rest_.find(ending_);
    is_ended = end != std::string_view::npos;
    line_.append(rest_.substr(0, end));
    rest_.remove_prefix(is_ended ? end + 1 : rest_.size());
    if (line_.size() > kMostLineBytes) {
      throw Error("the line is longer than the limit of {} MiB", kMostLineBytes >> 20);
    }
  }
  if (line_.ends_with('\r')) {
    line_.pop_back();
  }
  return Line{line_, is_ended};
}

size_t LineReader::read(char* to, size_t count) {
  is_at_start_ = false;
  size_t done = 0;
  while (done < count && refill()) {
    const size_t copied = rest_.copy(to + done, count - done);
    rest_.remove_prefix(copied);
    done += copied;
  }
  return done;
}

}  // namespace shim
