#include "line.hpp"

#include <fmt/format.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <shim/arch/cpu.hpp>
#include <shim/support/libc.hpp>
#include <utility>

namespace call_logger {
namespace {

// Through the kernel, since the program's pointer may be bad. Returns the bytes that can be read.
size_t read_safely(const char* address, std::span<char> into) {
  using shim::arch::kPageBytes;
  // A piece is read whole or not at all, so the second page is a piece of its own.
  const size_t first =
      std::min(into.size(), kPageBytes - reinterpret_cast<uintptr_t>(address) % kPageBytes);
  char* source = const_cast<char*>(address);
  const iovec local{into.data(), into.size()};
  const std::array<iovec, 2> remote{{{source, first}, {source + first, into.size() - first}}};
  return static_cast<size_t>(std::max<ssize_t>(
      process_vm_readv(shim::libc::gettid(), &local, 1, remote.data(), remote.size(), 0), 0));
}

}  // namespace

void Line::add_formatted(fmt::string_view pattern, fmt::format_args arguments) {
  const size_t free = room_.size() - used_;
  used_ += std::min(fmt::vformat_to_n(room_.data() + used_, free, pattern, arguments).size, free);
}

void Line::add_bit_set(const shim_type& type, int64_t value) {
  const char* separator = "";
  for (const shim_constant& flag : std::span(type.constants, type.constant_count)) {
    if (flag.value != 0 && (value & flag.value) == flag.value) {
      add("{}{}", std::exchange(separator, "|"), flag.name);
      value &= ~flag.value;
    }
  }
  if (value != 0 || *separator == '\0') {
    add("{}{:#x}", separator, static_cast<uint64_t>(value));
  }
}

void Line::add_integer(const shim_type* type, int64_t value) {
  if (const char* name = shim_constant_name(type, value)) {
    add("{}", name);
  } else if (type != nullptr && (type->flags & SHIM_TYPE_BIT_SET) != 0) {
    add_bit_set(*type, value);
  } else if (type != nullptr && std::string_view(type->name) == "mode_t") {
    add("{:#o}", value);
  } else if (type != nullptr && type->type_class == SHIM_TYPE_UNSIGNED) {
    add("{}", static_cast<uint64_t>(value));
  } else {
    add("{}", value);
  }
}

void Line::add_string(const char* address, size_t max_string) {
  std::array<char, 1025> buffer{};
  const size_t readable =
      read_safely(address, std::span(buffer).first(std::min(max_string + 1, buffer.size())));
  if (readable == 0) {
    add("{}", static_cast<const void*>(address));
    return;
  }
  const size_t length = strnlen(buffer.data(), readable);
  add("\"");
  for (const char letter : std::string_view(buffer.data(), std::min(length, max_string))) {
    if (letter == '"' || letter == '\\' || letter == '\n' || letter == '\t') {
      add("\\{}", letter == '\n' ? 'n' : letter == '\t' ? 't' : letter);
    } else if (letter < ' ' || letter == '\x7f') {
      add("\\x{:02x}", static_cast<unsigned char>(letter));
    } else {
      add("{}", letter);
    }
  }
  add("\"{}", length == readable ? "..." : "");
}

void Line::add_struct(const shim::Value& value, size_t max_string) {
  add("{{");
  const char* separator = "";
  for (const shim_field& field : std::span(value.type().fields, value.type().field_count)) {
    add("{}{}=", std::exchange(separator, ", "), field.name);
    add_value(value.member(field), max_string);
  }
  add("}}");
}

void Line::add_value(const shim::Value& value, size_t max_string) {
  const shim_type& type = value.type();
  const int64_t integer = value.integer().value_or(0);
  switch (type.type_class) {
    case SHIM_TYPE_BOOL:
      return add("{}", integer != 0);
    case SHIM_TYPE_SIGNED:
    case SHIM_TYPE_UNSIGNED:
      return add_integer(&type, integer);
    case SHIM_TYPE_FLOAT:
      return type.byte_size == sizeof(float) ? add("{}", static_cast<float>(*value.number()))
                                             : add("{}", *value.number());
    case SHIM_TYPE_POINTER:
      return integer == 0 ? add("NULL") : add("{:#x}", static_cast<uint64_t>(integer));
    case SHIM_TYPE_STRING:
      return integer == 0 ? add("NULL") : add_string(value.string(), max_string);
    case SHIM_TYPE_STRUCT:
      return add_struct(value, max_string);
    default:
      return add("<{} bytes>", type.byte_size);
  }
}

}  // namespace call_logger
