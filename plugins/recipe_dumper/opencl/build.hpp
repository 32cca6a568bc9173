// One call of clBuildProgram, clCompileProgram or clLinkProgram, and its folder under programs/.
#pragma once

#include <map>
#include <mutex>

#include "dump_folder.hpp"
#include "library.hpp"

namespace recipe_dumper::opencl {

// What a program was made from. A source is asked of OpenCL when it is needed.
struct Origin {
  std::string kind = "source";       // or "il", "binary", "built_in" or "objects"
  std::vector<std::string> content;  // the IL, a binary for each device, or the kernels' names
  std::map<cl_uint, std::string> constants;
};

struct Header {
  std::string name;
  std::string text;
};

struct BuildRequest {
  std::string action;  // "build", "compile", "link", or "load" for what is used as it is given
  Origin origin;
  std::string options;
  std::vector<cl_device_id> devices;  // empty means all of the program's
  std::vector<Header> headers;
  std::vector<Path> objects;  // the dumps of what is linked
};

class Build {
 public:
  Build(const shim::Host& host, bool wants_binaries, BuildRequest request)
      : host_(host), wants_binaries_(wants_binaries), request_(std::move(request)) {}

  // Dumps the ended build at the first call. Empty if that failed, which is logged.
  Path folder(cl_program program);

 private:
  const shim::Host& host_;
  bool wants_binaries_;
  std::mutex mutex_;
  std::optional<BuildRequest> request_;
  Path folder_;
};

}  // namespace recipe_dumper::opencl
