#include "node.hpp"

#include <boost/algorithm/hex.hpp>

#include "config/schema_check.hpp"

namespace shim::replay {

Node Node::read(const Path& folder, const char* name, const char* schema) {
  Node node;
  node.root_ = std::make_shared<Json>(read_json(folder / name));
  node.value_ = node.root_.get();
  node.place_ = {(folder / name).string(), node.value_->line(), ""};
  node.folder_ = folder;
  Problems problems;
  check_against_schema(node.json(), parse_json(schema, "schema"), node.place_, problems);
  problems.throw_errors();
  return node;
}

Node Node::operator[](std::string_view key) const {
  if (!has(key)) {
    fail(format("'{}' is missing", key));
  }
  return below(json()[key], place_.at(key, json()[key]));
}

std::vector<Node> Node::items() const {
  std::vector<Node> nodes;
  for (const Json& item : json().items()) {
    nodes.push_back(below(item, place_.at(nodes.size(), item)));
  }
  return nodes;
}

std::vector<Node> Node::items(std::string_view key) const {
  return has(key) ? (*this)[key].items() : std::vector<Node>();
}

std::vector<size_t> Node::counts() const {
  std::vector<size_t> numbers;
  for (const Node& item : items()) {
    numbers.push_back(item.count());
  }
  return numbers;
}

std::string Node::hex_bytes() const {
  try {
    return boost::algorithm::unhex(text());
  } catch (const boost::algorithm::hex_decode_error&) {
    fail("expected two hexadecimal digits for each byte");
  }
}

Path Node::path() const {
  Path named = folder_ / text();
  std::error_code error;
  const Path inside = std::filesystem::weakly_canonical(named, error)
                          .lexically_relative(std::filesystem::canonical(folder_));
  if (!error && (inside.empty() || *inside.begin() == ".." || inside == ".")) {
    fail(format("'{}' is not inside the dump's folder", printable(text())));
  }
  if (error || !is_present(named)) {
    fail(format("cannot find '{}'{}", printable(text()), error ? ": " + error.message() : ""));
  }
  return named;
}

std::string Node::file_bytes() const {
  constexpr size_t kLargestFile = size_t{1} << 31;
  const Path named = path();
  try {
    const File file = File::open(named);
    if (file.size() > kLargestFile) {
      throw Error("{} is larger than the limit of 2 GiB", named.string());
    }
    return file.read_all(kLargestFile);
  } catch (const Error& error) {
    fail(error.what());
  }
}

void Node::fail(const std::string& cause) const {
  throw Error("{}", Problem{Severity::kError, place_, cause}.text());
}

Node Node::below(const Json& value, Place place) const {
  Node node = *this;
  node.value_ = &value;
  node.place_ = std::move(place);
  return node;
}

}  // namespace shim::replay
