#include "library.hpp"

#include "common/loaded_library.hpp"

namespace recipe_dumper::opencl {

const Api& api() {
  static const Api functions(
      common::open_loaded_opencl());  // has no destructor, so it outlasts exit
  return functions;
}

}  // namespace recipe_dumper::opencl
