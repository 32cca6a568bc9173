#include "runtime/dispatch/named_functions.hpp"

#include "runtime/dispatch/gate.hpp"

namespace shim {
namespace {

constexpr std::string_view kOtherNames = "(other names)";

}  // namespace

std::atomic<NamedFunctions::Named*>& NamedFunctions::slot_of(Table& table,
                                                             const shim_function& model,
                                                             std::string_view name) {
  for (size_t index = std::hash<std::string_view>()(name);; ++index) {
    std::atomic<Named*>& slot = table[index % table.size()];
    const Named* named = slot.load(std::memory_order_acquire);
    if (named == nullptr || (named->model == &model && named->name == name)) {
      return slot;
    }
  }
}

NamedFunctions::Named* NamedFunctions::find(const shim_function& model,
                                            std::string_view name) const {
  Table* table = table_.load(std::memory_order_acquire);
  Named* named = table != nullptr ? slot_of(*table, model, name).load() : nullptr;
  // Another thread may have just filled the empty slot with another name.
  return named != nullptr && named->model == &model && named->name == name ? named : nullptr;
}

NamedFunctions::Named& NamedFunctions::add(const shim_function& model, std::string_view name) {
  const HostScope scope;
  runtime_->meet_api(model.api);
  const QuietLock lock(runtime_->mutex());
  if (table_ == nullptr) {
    table_ = new Table();
  }
  name = count_ < SHIM_MAX_NAMES ? name : kOtherNames;
  std::atomic<Named*>& slot = slot_of(*table_, model, name);
  if (slot == nullptr) {
    auto* named = new Named{&model, std::string(name), copy_sized(&model), {}};
    named->function.size = sizeof(shim_function);
    named->function.name = named->name.c_str();
    named->binding.function = &named->function;
    runtime_->add_function(named->binding);
    slot = named;
    if (count_++ == SHIM_MAX_NAMES) {
      runtime_->recorder().warn(
          format("a process used more than {} names for its ranges; the later ones are '{}'",
                 SHIM_MAX_NAMES, kOtherNames));
    }
  }
  return *slot;
}

shim_binding& NamedFunctions::binding(const shim_function& model, const char* name) {
  const std::string_view kept(name, strnlen(name, SHIM_MAX_TEXT_BYTES));
  Named* named = find(model, kept);
  if (named == nullptr && count_ >= SHIM_MAX_NAMES) {
    named = find(model, kOtherNames);
  }
  return (named != nullptr ? *named : add(model, kept)).binding;
}

}  // namespace shim
