// The functions of the API `python`, one for each name and place. The GIL guards them.
#pragma once

#include <shim/origin.h>
#include <shim/source.h>

#include <map>
#include <tuple>

#include "adapters/python/interpreter.hpp"
#include "adapters/python/objects.hpp"

namespace shim::python {

class Functions {
 public:
  struct Function {
    shim_binding binding;
    bool is_initializer;
    shim_function function;
    shim_origin origin;
    std::string short_name;
  };

  explicit Functions(const Interpreter& python) : python_(python), layout_(*python.layout()) {}

  // For each new interpreter. False if its code objects have no slot left.
  bool claim_slot();

  // A code object keeps its function in that slot, so one at the same address cannot inherit it.
  Function& of(uintptr_t code) {
    const uintptr_t extra = load(code + layout_.code_extra);  // a count, and the slots
    Function* function = extra != 0 && load<int64_t>(extra) > slot_
                             ? reinterpret_cast<Function* const*>(extra)[1 + slot_]
                             : nullptr;
    return function != nullptr ? *function : add(code);
  }

 private:
  Function& add(uintptr_t code);
  Function& named(const CodeName& name);

  const Interpreter& python_;
  const Layout layout_;
  int64_t slot_ = 0;
  size_t generated_count_ = 0;
  Function unreported_{};
  std::map<std::tuple<std::string, std::string, int32_t>, Function> functions_;
};

}  // namespace shim::python
