#include "formats/files/text_output.hpp"

#include "base/json.hpp"

namespace shim {

std::string json_string(std::string_view bytes) { return to_json(std::string(bytes)); }

TextOutput::TextOutput(const SinkContext& context, Escape escape)
    : file_(context.file), escape_(escape), most_bytes_(context.request.most_bytes) {
  if (context.request.path.extension() == ".gz") {
    compressor_.emplace(file_);
  }
}

void TextOutput::grow(size_t bytes) {
  constexpr size_t kSlackBytes = 4096;
  const size_t used = used_bytes();
  buffer_.resize(used + bytes + kSlackBytes +
                 (used < kBlockBytes ? std::min(3 * used, kBlockBytes - used) : used));
  next_ = buffer_.data() + used;
  end_ = buffer_.data() + buffer_.size();
}

std::string_view TextOutput::escape_anew(const char* interned) {
  const auto [entry, is_new] = escaped_.try_emplace(interned);
  if (is_new) {
    entry->second = escape_(interned);
  }
  recent_.at(place_of(interned)) = {interned, entry->second};
  return entry->second;
}

void TextOutput::flush() {
  if (compressor_) {
    compressor_->add(buffer_, used_bytes());
    written_bytes_ = compressor_->written_bytes();
  } else {
    file_.write({buffer_.data(), used_bytes()});
    written_bytes_ += used_bytes();
  }
  next_ = buffer_.data();
  end_ = next_ + buffer_.size();
  if (written_bytes_ > most_bytes_) {
    throw TooLarge();  // NOLINT(hicpp-exception-baseclass)
  }
}

void TextOutput::finish() {
  flush();
  if (compressor_) {
    compressor_->finish();
    if (compressor_->written_bytes() > most_bytes_) {
      throw TooLarge();  // NOLINT(hicpp-exception-baseclass)
    }
  }
}

}  // namespace shim
