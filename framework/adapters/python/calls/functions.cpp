#include "adapters/python/calls/functions.hpp"

#include <shim/traits.h>

#include <algorithm>
#include <cerrno>
#include <shim/support/tool.hpp>
#include <utility>

namespace shim::python {
namespace {

// Where the standard library imports, and waits for threads, processes and descriptors.
bool is_uncharged(std::string_view file) {
  constexpr std::array kEndings{"importlib._bootstrap>",
                                "importlib._bootstrap_external>",
                                "/threading.py",
                                "/selectors.py",
                                "/multiprocessing/connection.py",
                                "/multiprocessing/popen_fork.py",
                                "/multiprocessing/queues.py",
                                "/multiprocessing/synchronize.py"};
  return std::ranges::any_of(kEndings,
                             [file](const char* ending) { return file.ends_with(ending); });
}

uint64_t traits_of(const CodeName& name) {
  if (!name.is_library()) {
    return SHIM_TRAIT_FRAME;
  }
  return SHIM_TRAIT_FRAME | SHIM_TRAIT_LIBRARY_FRAME |
         (is_uncharged(name.file) ? SHIM_TRAIT_UNCHARGED_FRAME : 0);
}

}  // namespace

bool Functions::claim_slot() {
  slot_ = python_.find<int64_t(void*)>("PyUnstable_Eval_RequestCodeExtraIndex",
                                       "_PyEval_RequestCodeExtraIndex")(nullptr);
  return slot_ >= 0;
}

Functions::Function& Functions::named(const CodeName& name) {
  // A function is never forgotten, and a program can compile new ones without end.
  constexpr size_t kMostGenerated = 1000;
  decltype(functions_)::key_type key{name.function, name.file, name.first_line};
  if (name.file.starts_with('<') && !name.file.starts_with("<frozen ") &&
      !functions_.contains(key) && ++generated_count_ > kMostGenerated) {
    key = {"(further generated code)", "<generated>", 0};
  }
  const auto [entry, is_new] = functions_.try_emplace(std::move(key));
  const auto& [full_name, file, line] = entry->first;
  auto& [binding, is_initializer, function, origin, short_name] = entry->second;
  if (is_new) {
    short_name = full_name.substr(0, full_name.find(':'));
    short_name.erase(0, short_name.rfind('.') + 1);
    is_initializer = short_name == "__init__";
    origin.size = sizeof origin;
    origin.short_name = short_name.c_str();
    origin.line = static_cast<uint32_t>(std::max(line, 0));
    origin.file = file.c_str();
    function = written::describe("python", full_name.c_str(), SHIM_KIND_COMPUTE, written::kNoWords,
                                 traits_of(name));
    function.flags = SHIM_FUNCTION_NO_SIGNATURE;
    function.args_size = 0;
    function.origin = &origin;
    binding.function = &function;
    written::host->add_function(&binding);
  }
  return entry->second;
}

[[gnu::noinline]] Functions::Function& Functions::add(uintptr_t code) {
  const written::Unseen unseen;
  const int error_number = errno;
  const CodeName name(layout_, Memory(nullptr), code);
  Function& function = name.is_shims() ? unreported_ : named(name);
  const uintptr_t earlier = load(code + layout_.code_extra);
  const int64_t slots = std::max(earlier != 0 ? load<int64_t>(earlier) : 0, slot_ + 1);
  python_.find<int(uintptr_t, int64_t, void*)>("PyUnstable_Code_SetExtra", "_PyCode_SetExtra")(
      code, slot_, &function);
  // Python has made room for every tool, and would call the later ones when it frees this code.
  if (auto* count = load<int64_t*>(code + layout_.code_extra)) {
    *count = std::min(*count, slots);
  }
  errno = error_number;
  return function;
}

}  // namespace shim::python
