#include "formats/chrome/import/batch.hpp"

#include "base/text.hpp"
#include "formats/chrome/import/json_input.hpp"
#include "formats/chrome/import/pytorch.hpp"

namespace shim::chrome {

void Batch::clear() {
  // The records keep their room for arguments, which a huge event must not make permanent.
  if (text_.size() > 2 * kMostBytes) {
    records_.clear();
  }
  text_.clear();
  events_.clear();
  texts_.clear();
}

void Batch::add(std::string_view json, uint64_t offset) {
  events_.push_back({offset, text_.size(), json.size()});
  text_ += json;
}

void Batch::parse() {
  text_.append(JsonInput::kPaddingBytes, ' ');
  records_.resize(std::max(records_.size(), events_.size()));
  try {
    for (parsed_ = 0; parsed_ < events_.size(); ++parsed_) {
      Record& record = records_[parsed_];
      parser_.parse(text_of(events_[parsed_]), record, texts_);
      record.time_ns = nanoseconds_of(record.time);
      record.duration_ns = record.duration.empty() ? std::nullopt : nanoseconds_of(record.duration);
      declare_pytorch(record, texts_);
    }
  } catch (const Error& error) {
    flaw_ = error.what();
  }
}

Record& Batch::record(size_t index) {
  if (index >= parsed_) {
    throw Error("{}", flaw_);
  }
  return records_[index];
}

}  // namespace shim::chrome
