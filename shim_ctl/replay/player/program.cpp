#include "program.hpp"

#include <algorithm>
#include <shim/support/checksum.hpp>
#include <shim/support/text.hpp>

namespace shim::replay {
namespace {

constexpr size_t kMostObjects = 256;

// The compiler's refusal, as against a damaged dump.
struct BuildFailure : Error {
  using Error::Error;
};

// A program's manifest, and those of all that it links.
struct Sources {
  Sources(const Path& folder, size_t& total)
      : manifest(Node::read(folder, "program.json", kProgramSchema)) {
    std::vector<Node> files = manifest.items("includes");
    std::ranges::copy(manifest.items("headers"), std::back_inserter(files));
    for (const char* key : {"options", "source", "il"}) {
      if (manifest.has(key)) {
        files.push_back(manifest[key]);
      }
    }
    for (const Node& file : files) {
      is_edited |= checksum(file["file"].file_bytes()) != file.json()["checksum"].string();
    }
    for (const Node& object : manifest.items("objects")) {
      if (++total > kMostObjects) {
        object.fail(format("a program may link at most {} objects", kMostObjects));
      }
      is_edited |= objects.emplace_back(object["folder"].path(), total).is_edited;
    }
  }

  Node manifest;
  std::vector<Sources> objects;
  bool is_edited = false;
};

std::string text_in(const Node& file) {
  const std::string text = file["file"].file_bytes();
  return std::string(without_byte_order_mark(text));
}

std::string options_of(const Node& manifest) {
  std::string options = text_in(manifest["options"]);
  std::ranges::replace_if(
      options, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
  return options.substr(0, options.find_last_not_of(' ') + 1);
}

// Compilers disagree on how to quote a path, so the dump's includes are named from its folder.
class InFolder {
 public:
  explicit InFolder(const Path& folder) { std::filesystem::current_path(folder); }
  ~InFolder() { std::filesystem::current_path(previous_); }
  InFolder(const InFolder&) = delete;
  InFolder& operator=(const InFolder&) = delete;

 private:
  Path previous_ = std::filesystem::current_path();
};

class Builder {
 public:
  explicit Builder(const Device& device) : device_(device) {}

  cl_program build(const Sources& sources) const {
    const Node& manifest = sources.manifest;
    const std::string action = manifest["action"].text();
    if (action == "link") {
      return link(sources);
    }
    cl_program program = create(manifest);
    std::string options = options_of(manifest);
    if (manifest["origin"].text() == "source") {
      options = format("{}{} -cl-kernel-arg-info",
                       manifest.items("includes").empty() ? "" : "-I include ", options);
    }
    std::vector<cl_program> headers;
    std::vector<const char*> names;
    for (const Node& header : manifest.items("headers")) {
      headers.push_back(from_source(header));
      names.push_back(header["name"].text().c_str());
    }
    const InFolder inside(manifest.folder());
    if (action == "compile") {
      check_build(cl().clCompileProgram(program, 1, &device_.id, options.c_str(),
                                        static_cast<cl_uint>(headers.size()),
                                        headers.empty() ? nullptr : headers.data(),
                                        names.empty() ? nullptr : names.data(), nullptr, nullptr),
                  program, manifest);
    } else if (action == "build") {
      check_build(cl().clBuildProgram(program, 1, &device_.id, options.c_str(), nullptr, nullptr),
                  program, manifest);
    }
    return program;
  }

  // Null if the dump has none.
  cl_program build_binary(const Node& manifest) const {
    std::vector<Node> binaries;
    for (const Node& device : manifest.items("devices")) {
      if (device.has("binary")) {
        binaries.insert(device["name"].text() == device_.name ? binaries.begin() : binaries.end(),
                        device["binary"]);
      }
    }
    if (binaries.empty()) {
      return nullptr;
    }
    cl_program program = from_binaries(binaries, manifest);
    const std::string options = manifest["action"].text() == "build" ? options_of(manifest) : "";
    check_build(cl().clBuildProgram(program, 1, &device_.id, options.c_str(), nullptr, nullptr),
                program, manifest);
    return program;
  }

 private:
  cl_program create(const Node& manifest) const {
    const std::string origin = manifest["origin"].text();
    if (origin == "binary") {
      std::vector<Node> binaries;
      for (const Node& given : manifest["given"].items()) {
        binaries.push_back(given["file"]);
      }
      return from_binaries(binaries, manifest);
    }
    if (origin == "built_in") {
      cl_int status = CL_SUCCESS;
      cl_program program = cl().clCreateProgramWithBuiltInKernels(
          device_.context, 1, &device_.id, manifest["built_in"].text().c_str(), &status);
      check(status, "clCreateProgramWithBuiltInKernels", manifest["built_in"]);
      return program;
    }
    return origin == "il" ? from_il(manifest) : from_source(manifest["source"]);
  }

  cl_program from_source(const Node& file) const {
    const std::string text = text_in(file);
    const char* start = text.c_str();
    cl_int status = CL_SUCCESS;
    cl_program program =
        cl().clCreateProgramWithSource(device_.context, 1, &start, nullptr, &status);
    check(status, "clCreateProgramWithSource", file);
    return program;
  }

  cl_program from_il(const Node& manifest) const {
    const std::string il = manifest["il"]["file"].file_bytes();
    if (cl().clSetProgramSpecializationConstant == nullptr ||
        opencl::text_of(cl().clGetDeviceInfo, device_.id, CL_DEVICE_IL_VERSION).empty()) {
      throw BuildFailure("{} takes no programs in IL", device_.name);
    }
    cl_int status = CL_SUCCESS;
    cl_program program = cl().clCreateProgramWithIL(device_.context, il.data(), il.size(), &status);
    check(status, "clCreateProgramWithIL", manifest["il"]);
    for (const Node& constant : manifest.items("constants")) {
      const std::string value = constant["value"].hex_bytes();
      check(cl().clSetProgramSpecializationConstant(
                program, static_cast<cl_uint>(constant["id"].count()), value.size(), value.data()),
            "clSetProgramSpecializationConstant", constant);
    }
    return program;
  }

  // The first that the device takes.
  cl_program from_binaries(const std::vector<Node>& files, const Node& manifest) const {
    cl_int status = CL_INVALID_BINARY;
    for (const Node& file : files) {
      const std::string binary = file.file_bytes();
      const size_t size = binary.size();
      const auto* start = reinterpret_cast<const unsigned char*>(binary.data());
      if (cl_program program = cl().clCreateProgramWithBinary(device_.context, 1, &device_.id,
                                                              &size, &start, nullptr, &status)) {
        return program;
      }
    }
    throw BuildFailure("{}: {} takes none of its binaries ({})", manifest.folder().string(),
                       device_.name, error_name(status));
  }

  cl_program link(const Sources& sources) const {
    std::vector<cl_program> objects;
    for (const Sources& object : sources.objects) {
      objects.push_back(build(object));
    }
    cl_int status = CL_SUCCESS;
    cl_program program = cl().clLinkProgram(
        device_.context, 1, &device_.id, options_of(sources.manifest).c_str(),
        static_cast<cl_uint>(objects.size()), objects.data(), nullptr, nullptr, &status);
    check_build(status, program, sources.manifest);
    return program;
  }

  void check_build(cl_int status, cl_program program, const Node& manifest) const {
    if (status != CL_SUCCESS) {
      const std::string log = program == nullptr
                                  ? ""
                                  : opencl::text_of(cl().clGetProgramBuildInfo, program, device_.id,
                                                    CL_PROGRAM_BUILD_LOG);
      throw BuildFailure("{} does not {} ({}){}", manifest.folder().string(),
                         manifest["action"].text(), error_name(status),
                         log.empty() ? "" : ":\n" + log.substr(0, log.find_last_not_of('\n') + 1));
    }
  }

  const Device& device_;
};

}  // namespace

Program rebuild(const Path& folder, const Device& device, bool from_binary, Strings& notes) {
  size_t total = 0;
  const Sources sources(folder, total);
  const Builder builder(device);
  const std::string origin = sources.manifest["origin"].text();
  if (from_binary && origin != "binary") {
    cl_program program = builder.build_binary(sources.manifest);
    if (program == nullptr) {
      sources.manifest["devices"].fail("no binary was dumped, so --binary cannot be used");
    }
    if (sources.is_edited) {
      notes.emplace_back("--binary leaves out the edits to the source");
    }
    return {program, "binary"};
  }
  try {
    return {builder.build(sources), (sources.is_edited ? "edited " : "") + origin};
  } catch (const BuildFailure& failure) {
    // The binary must not hide a mistake in an edit.
    cl_program program = nullptr;
    try {
      program = sources.is_edited ? nullptr : builder.build_binary(sources.manifest);
    } catch (const BuildFailure&) {
      throw failure;
    }
    if (program == nullptr) {
      throw;
    }
    notes.push_back(format("the dumped binary is used, as {}", failure.what()));
    return {program, "binary"};
  }
}

}  // namespace shim::replay
