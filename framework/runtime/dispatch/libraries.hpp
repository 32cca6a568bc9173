// Puts a stub in front of each chosen function that a library with no header exports.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <shim/support/function_globs.hpp>

#include "runtime/dispatch/runtime.hpp"
#include "runtime/dispatch/stub_disguise.hpp"
#include "runtime/redirect/redirect.hpp"

namespace shim {

struct ExportingLibrary;

class Libraries {
 public:
  // The functions of that library which adapters have, and which are left to them.
  using WrappedIn = std::function<std::vector<const Redirects*>(const LoadedObject&)>;

  Libraries(Runtime& runtime, const Plan& plan);
  ~Libraries();

  // As Adapters::bind_new_libraries, and after the adapters. Returns its changes to symbol tables.
  std::vector<Patch> bind(const std::vector<LoadedObject>& objects, const WrappedIn& wrapped_in);

 private:
  struct Choice {
    const PlannedAdapter* adapter;
    std::optional<FunctionGlobs> globs;  // once one of its libraries has come
  };

  bool is_shims_own(const LoadedObject& object) const;
  ExportingLibrary* find_or_add(const LoadedObject& object, const WrappedIn& wrapped_in);
  void choose_functions(ExportingLibrary& library, const LoadedObject& object,
                        const WrappedIn& wrapped_in);
  void describe_functions(ExportingLibrary& library, const LoadedObject& object);
  void install(ExportingLibrary& library, const LoadedObject& object,
               const std::vector<LoadedObject>& objects, std::vector<Patch>& patches);

  Runtime& runtime_;
  const Plan& plan_;
  std::vector<Choice> choices_;
  StubDisguise disguise_{runtime_};
  bool has_named_ = false;
  std::vector<std::unique_ptr<ExportingLibrary>> libraries_;
};

}  // namespace shim
