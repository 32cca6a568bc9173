#include "adapters/python/interpreter.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <shim/support/text.hpp>
#include <shim/support/tool.hpp>

namespace shim::python {
namespace {

constexpr const char* kEvaluator = "_PyEval_EvalFrameDefault";

bool is_program_named_python() {
  std::array<char, PATH_MAX> path{};
  return readlink("/proc/self/exe", path.data(), path.size() - 1) > 0 &&
         file_name_of(path.data()).find("python") != std::string_view::npos;
}

}  // namespace

const Interpreter* Interpreter::open(const char* api) {
  const std::vector<LoadedObject> objects = LoadedObject::all();
  const auto found = std::ranges::find_if(objects, [](const LoadedObject& object) {
    return object.definition_of(kEvaluator) != nullptr;
  });
  if (found == objects.end() || written::open_api(api) == SHIM_API_OFF) {
    return nullptr;
  }
  if (found != objects.begin()) {  // a sample may read it at any moment
    dlopen(found->path(), RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }
  return new Interpreter(
      *found, objects.front(),
      *static_cast<const shim_scripts*>(written::host->find_extension(SHIM_EXTENSION_SCRIPTS)));
}

Interpreter::Interpreter(const LoadedObject& object, const LoadedObject& program,
                         const shim_scripts& scripts)
    : object_(object), program_(program), scripts_(scripts) {
  choose_layout();
  find_own_code();
}

uintptr_t Interpreter::address_of(const char* name) const {
  const Elf64_Sym* symbol = object_.definition_of(name);
  return symbol != nullptr ? object_.base() + symbol->st_value : 0;
}

// The loader moves a library's variable into a program that refers to it.
uintptr_t Interpreter::type(const char* name) const {
  const Elf64_Sym* copy = program_.definition_of(name);
  return copy != nullptr ? program_.base() + copy->st_value : address_of(name);
}

void Interpreter::choose_layout() {
  const auto get_version = find<const char*()>("Py_GetVersion");
  const std::string_view text = get_version != nullptr ? get_version() : "(unknown)";
  version_ = text.substr(0, text.find(' '));
  const auto* layout = std::ranges::find_if(kLayouts, [this](const Layout& each) {
    return version_.starts_with("3." + std::to_string(each.minor) + ".");
  });
  const uintptr_t code_type = type("PyCode_Type");
  if (layout == kLayouts.end() || version_.find_first_of("ab") != std::string::npos) {
    obstacle_ = "Shim does not know this version";
  } else if (address_of("_Py_MergeZeroLocalRefcount") != 0) {
    obstacle_ = "it is a free-threaded build";
  } else if (address_of("_Py_NegativeRefcount") != 0) {
    obstacle_ = "it is a debug build";
  } else if (code_type == 0 || *reinterpret_cast<const uint64_t*>(code_type + kTypeInstanceBytes) !=
                                   layout->code_bytes) {
    obstacle_ = "its objects differ from those of that version";
  } else {
    layout_ = layout;
  }
}

// A program that has Python linked into it has code of its own, which cannot be told apart.
void Interpreter::find_own_code() {
  if (*object_.path() != '\0' || is_program_named_python()) {
    code_start_ = object_.base();
    code_bytes_ = object_.end() - code_start_;
  } else {
    code_start_ = address_of(kEvaluator);
    code_bytes_ = object_.definition_of(kEvaluator)->st_size;
  }
}

}  // namespace shim::python
