// A recipe on disk is its graph, as JSON. Reading it compiles the graph again.
#include <rapidjson/document.h>
#include <rapidjson/error/en.h>
#include <rapidjson/writer.h>

#include <boost/algorithm/hex.hpp>
#include <filesystem>

#include "api/rebuild.hpp"
#include "api/text_file.hpp"
#include "core/state.hpp"

using namespace synapse;

namespace {

constexpr const char* kVersionKey = "shim_synapse_recipe";
constexpr uint64_t kVersion = 1;
constexpr uint64_t kMostFileBytes = uint64_t{1} << 31;

class Output {
 public:
  void value(uint64_t number) { writer_.Uint64(number); }
  void value(const std::string& text) {
    writer_.String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
  }
  void value(const Bytes& bytes) {
    const auto* start = reinterpret_cast<const char*>(bytes.data());
    value(boost::algorithm::hex(std::string(start, start + bytes.size())));
  }

  template <class Item>
  void value(const std::vector<Item>& items) {
    writer_.StartArray();
    for (const Item& item : items) {
      value(item);
    }
    writer_.EndArray();
  }

  void value(const Section& section) {
    object("persistent", section.is_persistent, "rmw", section.is_rmw, "group", section.group);
  }
  void value(const RecipeTensor& tensor) {
    const Layout& layout = tensor.layout;
    object("name", tensor.name, "type", layout.type, "sizes",
           std::vector(layout.sizes.begin(), layout.sizes.begin() + layout.dims), "section",
           tensor.section, "offset", tensor.section_offset, "data", tensor.constant);
  }
  void value(const Step& step) {
    object("name", step.name, "guid", step.guid, "params", step.params, "inputs", step.inputs,
           "outputs", step.outputs, "after", step.blockers);
  }
  void value(const Recipe& recipe) {
    object(kVersionKey, kVersion, "name", recipe.name, "device_type", recipe.device_type,
           "sections", recipe.sections, "tensors", recipe.tensors, "nodes", recipe.steps);
  }

  std::string_view text() const { return {buffer_.GetString(), buffer_.GetSize()}; }

 private:
  // Takes keys and their values in turn.
  template <class... Parts>
  void object(const Parts&... parts) {
    writer_.StartObject();
    (value(parts), ...);
    writer_.EndObject();
  }

  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer> writer_{buffer_};
};

// A value of the file, which knows its place for messages.
struct Input {
  const rapidjson::Value& value;
  std::string place;

  void expect(bool holds, const char* what) const {
    if (!holds) {
      fail(synWrongParamsFile, "{} is not {}", place, what);
    }
  }

  Input operator[](const char* key) const {
    if (!value.IsObject() || !value.HasMember(key)) {
      fail(synWrongParamsFile, "{} has no '{}'", place, key);
    }
    return {value[key], place + "." + key};
  }

  std::vector<Input> items() const {
    expect(value.IsArray(), "a list");
    std::vector<Input> result;
    for (const rapidjson::Value& item : value.GetArray()) {
      result.push_back({item, formatted("{}[{}]", place, result.size())});
    }
    return result;
  }

  uint64_t number(uint64_t most = UINT64_MAX) const {
    expect(value.IsUint64() && value.GetUint64() <= most, "a whole number within its range");
    return value.GetUint64();
  }

  std::string text() const {
    expect(value.IsString(), "a text");
    return {value.GetString(), value.GetStringLength()};
  }

  Bytes bytes() const {
    try {
      const std::string raw = boost::algorithm::unhex(text());
      return bytes_at(raw.data(), raw.size());
    } catch (const boost::algorithm::hex_decode_error&) {
      fail(synWrongParamsFile, "{} is not hexadecimal", place);
    }
  }

  template <class Item>
  Item one_of(const std::vector<Item>& known) const {
    expect(number() < known.size(), "the index of something before it");
    return known[number()];
  }

  template <class Item>
  std::vector<Item> some_of(const std::vector<Item>& known) const {
    std::vector<Item> result;
    for (const Input& item : items()) {
      result.push_back(item.one_of(known));
    }
    return result;
  }
};

Layout read_layout(const Input& tensor) {
  std::vector<uint32_t> sizes;
  for (const Input& size : tensor["sizes"].items()) {
    sizes.push_back(static_cast<uint32_t>(size.number(UINT32_MAX)));
  }
  Layout layout;
  layout.type = static_cast<synDataType>(tensor["type"].number(syn_type_max));
  within(tensor.place,
         [&] { layout.set_sizes(static_cast<uint32_t>(sizes.size()), sizes.data()); });
  return layout;
}

synRecipeHandle rebuild(const Input& recipe) {
  recipe[kVersionKey].expect(recipe[kVersionKey].number() == kVersion, "a known version");
  Rebuild graph(static_cast<synDeviceType>(recipe["device_type"].number(synDeviceGaudi2)));
  std::vector<synSectionHandle> sections;
  for (const Input& section : recipe["sections"].items()) {
    sections.push_back(graph.section(section["persistent"].number(1) != 0,
                                     section["rmw"].number(1) != 0, section["group"].number()));
  }
  std::vector<synTensor> tensors;
  std::deque<Bytes> constants;
  for (const Input& tensor : recipe["tensors"].items()) {
    const Layout layout = read_layout(tensor);
    Bytes& data = constants.emplace_back(tensor["data"].bytes());
    tensor["data"].expect(data.empty() || data.size() == layout.bytes(), "as long as its tensor");
    const Input section = tensor["section"];
    tensors.push_back(
        graph.tensor(tensor["name"].text(), layout, data.empty() ? nullptr : data.data(),
                     section.number() == kNoSection ? nullptr : section.one_of(sections),
                     tensor["offset"].number()));
  }
  std::vector<synNodeId> nodes;
  for (const Input& node : recipe["nodes"].items()) {
    nodes.push_back(graph.node(node["guid"].text(), node["name"].text(),
                               node["inputs"].some_of(tensors), node["outputs"].some_of(tensors),
                               node["params"].bytes(), node["after"].some_of(nodes)));
  }
  return graph.compile(recipe["name"].text());
}

synRecipeHandle read_recipe(const char* path) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  if (error || size > kMostFileBytes) {
    throw Failure(synWrongParamsFile, error ? error.message() : "it is larger than 2 GiB");
  }
  std::string text(size, '\0');
  if (!std::ifstream(path, std::ios::binary)
           .read(text.data(), static_cast<std::streamsize>(size))) {
    throw Failure(synWrongParamsFile, strerror(errno));
  }
  rapidjson::Document document;
  // Iterative, so that no nesting overflows the stack. With a length, it skips a byte order mark.
  if (document.Parse<rapidjson::kParseIterativeFlag>(text.data(), text.size()).HasParseError()) {
    fail(synWrongParamsFile, "not a recipe, at byte {}: {}", document.GetErrorOffset(),
         rapidjson::GetParseError_En(document.GetParseError()));
  }
  return rebuild({document, "recipe"});
}

}  // namespace

synStatus synRecipeSerialize(synRecipeHandle recipe, const char* path) {
  return guarded([&] {
    const auto source = Locked()->recipes.share(recipe);
    uint64_t constant_bytes = 0;
    for (const RecipeTensor& tensor : source->tensors) {
      constant_bytes += tensor.constant.size();
    }
    if (constant_bytes > kMostFileBytes / 4) {
      fail(synUnsupported, "a recipe file holds at most 512 MiB of constants");
    }
    Output output;
    output.value(*source);
    write_text_file(&given(path, "path"), output.text());
  });
}

synStatus synRecipeDeSerialize(synRecipeHandle* recipe, const char* path) {
  return guarded([&] {
    synRecipeHandle& result = given(recipe, "recipe");
    result = within(&given(path, "path"), [path] { return read_recipe(path); });
  });
}
