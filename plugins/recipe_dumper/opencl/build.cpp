#include "build.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <shim/support/checksum.hpp>

#include "includes.hpp"
#include "library.hpp"
#include "manifest.hpp"
#include "model/files.hpp"

namespace recipe_dumper::opencl {
namespace {

struct DeviceResult {
  cl_device_id device;
  size_t index;  // among the program's devices
  bool is_built;
};

// The folder's name, and what goes into it.
class BuildDump {
 public:
  BuildDump(const BuildRequest& request, cl_program program)
      : request_(request), program_(program) {
    // A link that fails need not give a program.
    const auto all = program == nullptr
                         ? std::vector<cl_device_id>()
                         : list_of<cl_device_id>(cl_.clGetProgramInfo, program, CL_PROGRAM_DEVICES);
    device_count_ = all.size();
    for (size_t index = 0; index < all.size(); ++index) {
      if (request.devices.empty() || std::ranges::count(request.devices, all[index]) > 0) {
        cl_build_status status = CL_BUILD_ERROR;
        cl_.clGetProgramBuildInfo(program, all[index], CL_PROGRAM_BUILD_STATUS, sizeof status,
                                  &status, nullptr);
        devices_.push_back(
            {all[index], index, status == CL_BUILD_SUCCESS || request.action == "load"});
      }
    }
    is_built_ = !devices_.empty() && std::ranges::all_of(devices_, &DeviceResult::is_built);
    if (request.origin.kind == "built_in") {
      kernels_ = request.origin.content.at(0);
    } else if (is_built_ && (request.action == "build" || request.action == "link")) {
      kernels_ = text_of(cl_.clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
    }
    if (request.origin.kind == "source") {
      source_ = text_of(cl_.clGetProgramInfo, program, CL_PROGRAM_SOURCE);
      find_includes(source_, request.options, includes_);
      for (const Header& header : request.headers) {
        find_includes(header.text, request.options, includes_);
      }
    }
  }

  // The first kernel's name, and a checksum of all that the build depends on.
  std::string name() const {
    std::string key;
    const auto add = [&key](std::string_view part) { key += shim::checksum(part); };
    for (const std::string& part : {request_.action, request_.options, source_}) {
      add(part);
    }
    std::ranges::for_each(request_.origin.content, add);
    for (const auto& [id, value] : request_.origin.constants) {
      add(std::to_string(id) + ":" + value);
    }
    for (const Header& header : request_.headers) {
      add(header.name + ":" + header.text);
    }
    for (const auto& include : includes_) {
      add(include.second);
    }
    for (const Path& object : request_.objects) {
      add(object.filename().string());
    }
    for (const DeviceResult& result : devices_) {
      add(device_name(cl_, result.device));
    }
    const std::string label = !is_built_                  ? "failed"
                              : !kernels_.empty()         ? kernels_.substr(0, kernels_.find(';'))
                              : request_.action != "link" ? "object"
                                                          : "library";
    return gaudi::safe_file_name(label) + "_" + shim::checksum(key).substr(0, 12);
  }

  void write(const DumpFolder& folder, bool wants_binaries) const {
    Manifest manifest;
    manifest.text("action", request_.action);
    manifest.text("origin", request_.origin.kind);
    manifest.flag("succeeded", is_built_);
    manifest.text("kernels", kernels_);
    write_inputs(folder, manifest);
    const std::vector<std::string> binaries =
        wants_binaries && is_built_ ? read_binaries() : std::vector<std::string>(device_count_);
    manifest.objects("devices", devices_, [&](const DeviceResult& result) {
      manifest.text("name", device_name(cl_, result.device));
      manifest.flag("succeeded", result.is_built);
      manifest.text("log", folder.write(fmt::format("device_{}.log", result.index),
                                        text_of(cl_.clGetProgramBuildInfo, program_, result.device,
                                                CL_PROGRAM_BUILD_LOG)));
      if (const std::string& binary = binaries[result.index]; !binary.empty()) {
        manifest.text("binary", folder.write(fmt::format("device_{}.bin", result.index), binary));
      }
    });
    folder.write("program.json", manifest.finish());
  }

 private:
  void write_inputs(const DumpFolder& folder, Manifest& manifest) const {
    const auto add_file = [&](const std::string& name, std::string_view bytes) {
      manifest.text("file", folder.write(name, bytes));
      manifest.text("checksum", shim::checksum(bytes));
    };
    const Origin& origin = request_.origin;
    manifest.object("options", [&] { add_file("options.txt", request_.options + "\n"); });
    size_t number = 0;
    if (origin.kind == "source") {
      manifest.object("source", [&] { add_file("source.cl", source_); });
      manifest.objects("includes", includes_,
                       [&](const auto& file) { add_file("include/" + file.first, file.second); });
      manifest.objects("headers", request_.headers, [&](const Header& header) {
        manifest.text("name", header.name);
        add_file(fmt::format("header_{}_{}", number++, gaudi::safe_file_name(header.name)),
                 header.text);
      });
    } else if (origin.kind == "il") {
      manifest.object("il", [&] { add_file("program.spv", origin.content.at(0)); });
      manifest.objects("constants", origin.constants, [&](const auto& constant) {
        manifest.number("id", constant.first);
        manifest.bytes("value", constant.second);
      });
    } else if (origin.kind == "binary") {
      manifest.objects("given", origin.content, [&](const std::string& binary) {
        add_file(fmt::format("given_{}.bin", number++), binary);
      });
    } else if (origin.kind == "built_in") {
      manifest.text("built_in", origin.content.at(0));
    } else {
      manifest.objects("objects", request_.objects, [&](const Path& object) {
        if (object.empty()) {
          throw std::runtime_error("one of the objects that it links was not dumped");
        }
        manifest.text("folder", folder.copy_folder(fmt::format("object_{}", number++), object));
      });
    }
  }

  // By the program's devices. One that is not available is empty.
  std::vector<std::string> read_binaries() const {
    auto sizes = list_of<size_t>(cl_.clGetProgramInfo, program_, CL_PROGRAM_BINARY_SIZES);
    sizes.resize(device_count_);
    std::vector<std::string> binaries(device_count_);
    std::vector<char*> places(device_count_);
    for (size_t index = 0; index < device_count_; ++index) {
      binaries[index].resize(sizes[index]);
      places[index] = sizes[index] > 0 ? binaries[index].data() : nullptr;
    }
    const bool is_read =
        std::ranges::max(sizes) > 0 &&
        cl_.clGetProgramInfo(program_, CL_PROGRAM_BINARIES, places.size() * sizeof(char*),
                             places.data(), nullptr) == CL_SUCCESS;
    return is_read ? binaries : std::vector<std::string>(device_count_);
  }

  const Api& cl_ = loaded();
  const BuildRequest& request_;
  cl_program program_;
  size_t device_count_ = 0;
  std::vector<DeviceResult> devices_;
  bool is_built_ = false;
  std::string kernels_;
  std::string source_;
  Includes includes_;
};

}  // namespace

Path Build::folder(cl_program program) {
  const shim::Uncancellable uncancellable;
  const std::lock_guard lock(mutex_);
  if (request_) {
    try {
      const BuildDump dump(*request_, program);
      const Path folder = Path(host_.run_directory()) / "programs" / dump.name();
      if (!std::filesystem::exists(folder)) {
        const DumpFolder partial(host_, folder.parent_path());
        dump.write(partial, wants_binaries_);
        partial.publish(folder.filename());  // another process may have been quicker
      }
      folder_ = folder;
    } catch (const std::exception& error) {
      host_.log(fmt::format("a program was not dumped: {}", error.what()));
    }
    request_.reset();
  }
  return folder_;
}

}  // namespace recipe_dumper::opencl
