#include "formats/chrome/import/pytorch.hpp"

#include <shim/workload.h>

#include "base/text.hpp"
#include "formats/chrome/import/pytorch_costs.hpp"

namespace shim::chrome {
namespace {

void declare_text(Record& record, std::string_view key, std::string_view text) {
  record.declared.push_back({key, text, {}});
}

void declare_number(Record& record, std::string_view key, std::optional<int64_t> number) {
  if (number) {
    record.declared.push_back({key, {}, number});
  }
}

// Empty for a name that says nothing. Old traces have ranges among their operators.
std::string_view role_by_name(std::string_view name) {
  if (name.starts_with("ProfilerStep#")) {
    return SHIM_ROLE_STEP;
  }
  if (name.starts_with("Optimizer.step#")) {
    return SHIM_ROLE_STEP_END;
  }
  if (name.starts_with("enumerate(DataLoader)#")) {
    return SHIM_ROLE_LOADING;
  }
  const bool communicates = name.starts_with("gloo:") || name.starts_with("mpi:") ||
                            name == "_c10d_functional::wait_tensor";
  return communicates ? SHIM_ROLE_COMMUNICATION : "";
}

std::string_view remedy_of_loader(std::string_view name) {
  return name.find("_SingleProcess") != std::string_view::npos
             ? "Give the DataLoader num_workers above 0, so that it loads while the step computes."
             : "Raise the DataLoader's num_workers, keep them with persistent_workers, or make "
               "samples cheaper.";
}

// "[[512],[141,512],[]]" becomes "[512, 141x512]". What has no dimensions is left out.
std::string_view shapes_of(std::string_view dimensions, RecordTexts& texts) {
  char* const start = texts.allocate(2 * dimensions.size() + 2);
  char* end = start;
  *end++ = '[';
  char previous = 0;
  for (const char character : dimensions) {
    if (character >= '0' && character <= '9') {
      if (previous == ',') {
        *end++ = 'x';
      } else if (previous == '[' && end - start > 1) {
        *end++ = ',';
        *end++ = ' ';
      }
      *end++ = character;
    }
    previous = character;
  }
  *end++ = ']';
  return {start, end};
}

// Such a kernel multiplies float32 operands in the shorter format, at a far higher rate.
bool uses_tf32(std::string_view kernel) {
  const auto has = [kernel](std::string_view word) {
    return kernel.find(word) != std::string_view::npos;
  };
  return has("tf32") || (has("tensorop_s1688") && has("cutlass_80") && !has("f16"));
}

// By c10::DeviceType.
std::string device_of_memory(int64_t type, int64_t index) {
  switch (type) {
    case 0:
      return "CPU";
    case 1:
    case 6:
      return format("GPU {}", index);
    case 12:
      return format("XPU {}", index);
    case 15:
      return format("HPU {}", index);
    case 19:
      return format("MTIA {}", index);
    default:
      return format("device {} of type {}", index, type);
  }
}

void declare_operator(Record& record, RecordTexts& texts) {
  declare_text(record, SHIM_KEY_ROLE, SHIM_ROLE_OPERATOR);
  const std::string_view shapes = shapes_of(record.argument("Input Dims").text, texts);
  if (shapes == "[]") {
    return;
  }
  declare_text(record, SHIM_KEY_INPUT_SHAPES, shapes);
  if (const std::optional<OperatorCost> cost = cost_of_operator(record)) {
    declare_text(record, SHIM_KEY_DATA_TYPE, cost->data_type);
    declare_number(record, SHIM_KEY_FLOPS, cost->flops);
    declare_number(record, SHIM_KEY_MOVED_BYTES, cost->bytes);
  }
}

void declare_memory(Record& record, RecordTexts& texts) {
  const auto number = [&record](std::string_view key) { return record.argument(key).number; };
  if (!number("Bytes") || !number("Addr")) {
    return;
  }
  const std::string device =
      device_of_memory(number("Device Type").value_or(0), number("Device Id").value_or(0));
  declare_text(record, SHIM_KEY_ROLE, SHIM_ROLE_MEMORY);
  declare_text(record, SHIM_KEY_MEMORY_DEVICE, texts.keep(device));
  declare_number(record, SHIM_KEY_MEMORY_ADDRESS, number("Addr"));
  declare_number(record, SHIM_KEY_MEMORY_CHANGE, number("Bytes"));
  declare_number(record, SHIM_KEY_MEMORY_IN_USE, number("Total Allocated"));
  if (number("Total Reserved") > 0) {  // the CPU's allocator always says 0
    declare_number(record, SHIM_KEY_MEMORY_RESERVED, number("Total Reserved"));
  }
}

}  // namespace

void declare_pytorch(Record& record, RecordTexts& texts) {
  record.declared.clear();
  const bool is_operator = record.category == "cpu_op" || record.category == "Operator";
  if (record.category == "kernel" || record.category == "Kernel") {
    if (uses_tf32(record.name)) {
      declare_text(record, SHIM_KEY_DATA_TYPE, SHIM_TYPE_TF32);
    }
  } else if (record.name == "[memory]") {
    declare_memory(record, texts);
  } else if ((is_operator || record.category == "user_annotation") &&
             record.argument(SHIM_KEY_ROLE).key.empty()) {
    if (const std::string_view role = role_by_name(record.name); !role.empty()) {
      declare_text(record, SHIM_KEY_ROLE, role);
      if (role == SHIM_ROLE_LOADING) {
        declare_text(record, SHIM_KEY_REMEDY, remedy_of_loader(record.name));
      }
    } else if (is_operator) {
      declare_operator(record, texts);
    }
  }
}

}  // namespace shim::chrome
