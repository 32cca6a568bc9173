// The CPython in this process, which is known by its exported symbols alone.
#pragma once

#include <shim/scripts.h>

#include <string>

#include "adapters/python/layout.hpp"
#include "runtime/redirect/loaded_object.hpp"

namespace shim::python {

class Interpreter {
 public:
  // The first that is loaded, which then stays loaded. Null if there is none, or the API is off.
  static const Interpreter* open(const char* api);

  // Null if this version or build cannot be read.
  const Layout* layout() const { return layout_; }

  // For the report, if it cannot.
  std::string name() const { return "Python " + version_; }
  const char* obstacle() const { return obstacle_; }
  static const char* remedy() { return "use a regular build of CPython 3.10 to 3.14"; }

  // By either name, since some were renamed. Null if it has neither.
  template <class Type>
  Type* find(const char* name, const char* older_name = "") const {
    const uintptr_t address = address_of(name);
    return reinterpret_cast<Type*>(address != 0 ? address : address_of(older_name));
  }

  // One of Python's types, as objects point to it.
  uintptr_t type(const char* name) const;

  // Whether that code is Python's for certain.
  bool owns(uintptr_t address) const { return address - code_start_ < code_bytes_; }

  const shim_scripts& scripts() const { return scripts_; }

 private:
  Interpreter(const LoadedObject& object, const LoadedObject& program, const shim_scripts& scripts);

  uintptr_t address_of(const char* name) const;
  void choose_layout();
  void find_own_code();

  LoadedObject object_;
  LoadedObject program_;
  const shim_scripts& scripts_;
  std::string version_;
  const Layout* layout_ = nullptr;
  const char* obstacle_ = nullptr;
  uintptr_t code_start_ = 0;
  uintptr_t code_bytes_ = 0;
};

}  // namespace shim::python
