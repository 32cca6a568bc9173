#include "formats/files/text_output.hpp"

#include <unistd.h>
#include <zlib.h>

#include <array>
#include <charconv>
#include <cstring>

#include "base/json.hpp"

namespace shim {

std::string json_string(std::string_view bytes) { return to_json(std::string(bytes)); }

TextOutput::TextOutput(const SinkContext& context, Escape escape)
    : file_(context.file), escape_(escape), most_bytes_(context.request.most_bytes) {
  if (context.request.path.extension() == ".gz") {
    compressor_ = {gzdopen(dup(file_.descriptor()), "wb1"), gzclose};
    if (compressor_ == nullptr) {
      throw Error("{}", std::strerror(errno));
    }
  }
}

TextOutput& TextOutput::operator<<(int64_t number) {
  std::array<char, 24> digits{};
  buffer_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  return *this;
}

std::string_view TextOutput::escaped(const char* interned) {
  const auto [entry, is_new] = escaped_.try_emplace(interned);
  if (is_new) {
    entry->second = escape_(interned);
  }
  return entry->second;
}

void TextOutput::end_event() {
  constexpr size_t kBufferBytes = 1 << 18;
  if (buffer_.size() >= kBufferBytes) {
    flush();
  }
}

void TextOutput::flush() {
  if (compressor_ == nullptr) {
    file_.write(buffer_);
    written_bytes_ += buffer_.size();
  } else if (gzfwrite(buffer_.data(), 1, buffer_.size(), compressor_.get()) == buffer_.size()) {
    written_bytes_ = static_cast<uint64_t>(std::max<int64_t>(gzoffset(compressor_.get()), 0));
  } else {
    throw Error("{}", std::strerror(errno));
  }
  buffer_.clear();
  if (written_bytes_ > most_bytes_) {
    throw TooLarge();  // NOLINT(hicpp-exception-baseclass)
  }
}

void TextOutput::finish() {
  flush();
  if (compressor_ != nullptr && gzclose(compressor_.release()) != Z_OK) {
    throw Error("{}", std::strerror(errno));
  }
}

}  // namespace shim
