#include "model/description.hpp"

#include <rapidjson/document.h>
#include <rapidjson/error/en.h>
#include <rapidjson/pointer.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <set>
#include <shim/support/text.hpp>
#include <stdexcept>

namespace gaudi {
namespace {

constexpr size_t kMostBytes = 64 << 10;

std::string read_file(const std::string& path) {
  std::string text(kMostBytes + 1, '\0');
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fopen(path.c_str(), "rbe"), fclose);
  if (file != nullptr) {
    text.resize(fread(text.data(), 1, text.size(), file.get()));
  }
  if (file == nullptr || ferror(file.get()) != 0) {
    throw std::runtime_error(path + ": " + std::strerror(errno));
  }
  if (text.size() > kMostBytes) {
    throw std::runtime_error(path + ": a chip description has at most 64 KiB");
  }
  return text;
}

void parse(std::string_view text, const std::string& origin, rapidjson::Document& document) {
  text = shim::without_byte_order_mark(text);
  document.Parse<rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag |
                 rapidjson::kParseIterativeFlag>(text.data(), text.size());
  if (document.HasParseError()) {
    const auto line = 1 + std::ranges::count(text.substr(0, document.GetErrorOffset()), '\n');
    throw std::runtime_error(origin + ":" + std::to_string(line) + ": " +
                             rapidjson::GetParseError_En(document.GetParseError()));
  }
  if (!document.IsObject()) {
    throw std::runtime_error(origin + ":1: a chip description is a JSON object");
  }
}

std::string show(double number) {
  std::string text = std::to_string(number);
  text.erase(text.find_last_not_of('0') + 1);
  return text.ends_with('.') ? text.substr(0, text.size() - 1) : text;
}

}  // namespace

struct Description::Documents {
  static const rapidjson::Value* find(const rapidjson::Value& root, const std::string& path) {
    return rapidjson::Pointer(path.c_str()).Get(root);
  }

  const rapidjson::Value& read(const std::string& path) {
    static const rapidjson::Value missing;
    for (size_t end = path.size(); end != 0; end = path.rfind('/', end - 1)) {
      read_paths.insert(path.substr(0, end));
    }
    const rapidjson::Value* top = find(changes, path.substr(0, path.find('/', 1)));
    const rapidjson::Value* value = find(changes, path);
    if (value == nullptr && (top == nullptr || top->IsObject())) {
      value = find(built_in, path);
    }
    return value != nullptr ? *value : missing;
  }

  // Empty if there is none. It goes no deeper than reading has.
  std::string first_unread(const rapidjson::Value& value, const std::string& path) const {
    std::string unread = path.empty() || read_paths.contains(path) ? "" : path;
    if (value.IsObject()) {
      for (auto member = value.MemberBegin(); unread.empty() && member != value.MemberEnd();
           ++member) {
        unread = first_unread(member->value, path + "/" + member->name.GetString());
      }
    } else if (value.IsArray()) {
      for (rapidjson::SizeType index = 0; unread.empty() && index < value.Size(); ++index) {
        unread = first_unread(value[index], path + "/" + std::to_string(index));
      }
    }
    return unread;
  }

  rapidjson::Document built_in;
  rapidjson::Document changes;
  std::set<std::string> read_paths;
};

Description::Description(std::string_view built_in, const std::string& file)
    : file_(file), documents_(std::make_unique<Documents>()) {
  parse(built_in, "the built-in chip description", documents_->built_in);
  parse(file.empty() ? "{}" : read_file(file), file, documents_->changes);
}

Description::~Description() = default;

void Description::refuse(const std::string& path, const std::string& cause) const {
  std::string key = path.substr(1);
  std::ranges::replace(key, '/', '.');
  throw std::runtime_error(file_ + ": " + key + ": " + cause);
}

bool Description::has(const std::string& path) {
  return !documents_->read(path).IsNull() || is_changed(path);
}

bool Description::is_changed(const std::string& path) const {
  return Documents::find(documents_->changes, path) != nullptr;
}

double Description::number(const std::string& path, double least, double most) {
  const rapidjson::Value& value = documents_->read(path);
  if (!value.IsNumber() || value.GetDouble() < least || value.GetDouble() > most) {
    refuse(path, "expected a number from " + show(least) + " to " + show(most));
  }
  return value.GetDouble();
}

uint32_t Description::whole_number(const std::string& path, uint32_t least, uint32_t most) {
  const double value = number(path, least, most);
  if (value != static_cast<uint32_t>(value)) {
    refuse(path, "expected a whole number");
  }
  return static_cast<uint32_t>(value);
}

std::string Description::text(const std::string& path) {
  const rapidjson::Value& value = documents_->read(path);
  if (!value.IsString()) {
    refuse(path, "expected a string");
  }
  return value.GetString();
}

size_t Description::choice(const std::string& path, const std::vector<std::string>& options) {
  const auto chosen = std::ranges::find(options, text(path));
  if (chosen == options.end()) {
    std::string cause = "expected one of:";
    for (const std::string& option : options) {
      cause += " " + option;
    }
    refuse(path, cause);
  }
  return static_cast<size_t>(chosen - options.begin());
}

size_t Description::list_length(const std::string& path, size_t most) {
  const rapidjson::Value& value = documents_->read(path);
  if (!value.IsArray() || value.Size() > most) {
    refuse(path, "expected a list of at most " + std::to_string(most) + " entries");
  }
  return value.Size();
}

void Description::refuse_unread_keys() const {
  if (const std::string path = documents_->first_unread(documents_->changes, ""); !path.empty()) {
    refuse(path, "a chip description has no such key");
  }
}

}  // namespace gaudi
