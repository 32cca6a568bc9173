// Calls as C++ hooks see them.
#pragma once

#include <shim/call.h>

#include <cstddef>
#include <new>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

namespace shim {

// An argument, a result or a struct's member, of any type.
class Value {
 public:
  // With no address, as in an unfinished call, it is void: it reads as empty and cannot be set.
  Value(const shim_type& type, void* address)
      : type_(address != nullptr ? &type : &kVoid), address_(address) {}

  const shim_type& type() const { return *type_; }
  void* address() const { return address_; }

  // Integers, enums, booleans and pointers.
  std::optional<int64_t> integer() const {
    if (!shim_is_integral(type_)) {
      return std::nullopt;
    }
    return shim_load_integer(type_, address_);
  }

  std::optional<double> number() const {
    if (type_->type_class != SHIM_TYPE_FLOAT) {
      return std::nullopt;
    }
    switch (type_->byte_size) {
      case sizeof(float):
        return *static_cast<const float*>(address_);
      case sizeof(double):
        return *static_cast<const double*>(address_);
      default:
        return static_cast<double>(*static_cast<const long double*>(address_));
    }
  }

  // Null unless it is a `const char*`, which is only as valid as the program made it.
  const char* string() const {
    return type_->type_class == SHIM_TYPE_STRING ? *static_cast<const char**>(address_) : nullptr;
  }

  Value member(const shim_field& field) const {
    return {*field.type, static_cast<char*>(address_) + field.offset};
  }

  // Of any pointer, such as a string. False if it is none.
  bool set_pointer(const void* value) const {
    const bool is_pointer =
        type_->type_class == SHIM_TYPE_POINTER || type_->type_class == SHIM_TYPE_STRING;
    return is_pointer && set(reinterpret_cast<intptr_t>(value));
  }

  // Converts to the value's own type. False if that is neither integral nor floating.
  bool set(int64_t value) const {
    if (!shim_is_integral(type_)) {
      return set_number(static_cast<double>(value));
    }
    shim_store_integer(type_, address_, value);
    return true;
  }

  bool set_number(double value) const {
    if (type_->type_class != SHIM_TYPE_FLOAT) {
      return false;
    }
    switch (type_->byte_size) {
      case sizeof(float):
        *static_cast<float*>(address_) = static_cast<float>(value);
        break;
      case sizeof(double):
        *static_cast<double*>(address_) = value;
        break;
      default:
        *static_cast<long double*>(address_) = value;
    }
    return true;
  }

 private:
  static constexpr shim_type kVoid{sizeof(shim_type), SHIM_TYPE_VOID, "void", 0, 0, 0, 0,
                                   nullptr,           nullptr};

  const shim_type* type_;
  void* address_;
};

inline std::span<const shim_field> params_of(const shim_function& function) {
  return {function.params, function.param_count};
}

inline std::span<const shim_fact> facts_of(const shim_function& function) {
  return {function.facts, function.fact_count};
}

// A call of any function. Valid only during the hook.
class AnyCall {
 public:
  AnyCall(shim_call& call, shim_slot& slot, bool is_exiting = false)
      : call_(&call), slot_(&slot), is_exiting_(is_exiting) {}

  shim_call& raw() const { return *call_; }
  shim_slot& raw_slot() const { return *slot_; }
  const shim_function& function() const { return *call_->function; }
  std::string_view name() const { return function().name; }
  uint32_t depth() const { return call_->depth; }
  bool answered() const { return (call_->flags & SHIM_CALL_ANSWERED) != 0; }

  // An unfinished call has no arguments, result or facts.
  bool unfinished() const { return (call_->flags & SHIM_CALL_UNFINISHED) != 0; }

  Value arg(const shim_field& param) const {
    return {*param.type, unfinished() ? nullptr : shim_arg(call_, &param)};
  }

  std::optional<Value> arg(const char* name) const {
    const shim_field* param = shim_find_param(call_->function, name);
    if (param == nullptr || unfinished()) {
      return std::nullopt;
    }
    return arg(*param);
  }

  Value result() const { return {*function().result, call_->result}; }

  // A fact such as "bytes" or "error"; empty in the hook that cannot know it.
  std::optional<int64_t> fact(std::string_view name) const {
    for (const shim_fact& fact : facts_of(function())) {
      const bool is_known_at_exit = fact.role != SHIM_FACT_DESCRIPTOR &&
                                    fact.role != SHIM_FACT_CLOSES &&
                                    fact.role != SHIM_FACT_SOURCE && fact.role != SHIM_FACT_AWAITS;
      if (fact.name == name && is_known_at_exit == is_exiting_ && !unfinished()) {
        return fact.read(call_);
      }
    }
    return std::nullopt;
  }

  // The errno that the program will see.
  int32_t& error_number() const { return call_->error_number; }

  // Skips the real function; see shim_answer.
  bool answer() const { return shim_answer(call_); }

  // Zeroed memory for a replacement argument, which lasts until this plugin has left the call.
  template <class T>
  std::span<T> allocate(size_t count) const {
    static_assert(std::is_trivially_copyable_v<T>, "such memory is never constructed or destroyed");
    static_assert(alignof(T) <= 16, "such memory is aligned to 16 bytes");
    size_t bytes = 0;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
    const bool is_possible = !__builtin_mul_overflow(count, sizeof(T), &bytes) &&
                             call_->size > offsetof(shim_call, allocate);
    void* memory = is_possible ? call_->allocate(call_, bytes) : nullptr;
    if (memory == nullptr) {
      throw std::bad_alloc();
    }
    return {static_cast<T*>(memset(memory, 0, bytes)), count};
  }

  // The texts, joined and terminated, in such memory.
  template <class... Texts>
  char* keep(const Texts&... texts) const {
    char* joined = allocate<char>((std::string_view(texts).size() + ... + 1)).data();
    char* end = joined;
    ((end += std::string_view(texts).copy(end, std::string_view::npos)), ...);
    return joined;
  }

  // Carries a value from the enter hook to the exit hook. It starts as zero bytes.
  template <class T>
  T& slot() const {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
    static_assert(sizeof(T) <= sizeof(shim_slot), "a slot holds at most 16 bytes");
    static_assert(alignof(T) <= alignof(shim_slot), "a slot is aligned to 8 bytes");
    static_assert(std::is_trivially_copyable_v<T>, "a slot is never constructed or destroyed");
    return *std::launder(reinterpret_cast<T*>(slot_));
  }

 protected:
  void set_exiting() { is_exiting_ = true; }

 private:
  shim_call* call_;
  shim_slot* slot_;
  bool is_exiting_;
};

// A call of one function, named by a tag from a generated header such as <shim/api/posix.h>.
template <class Function>
class Call : public AnyCall {
 public:
  using Args = typename Function::Args;
  using Result = typename Function::Result;
  using AnyCall::AnyCall;

  Args& args() const { return *static_cast<Args*>(raw().args); }

  std::add_lvalue_reference_t<Result> result() const {
    static_assert(!std::is_void_v<Result>, "this function returns nothing");
    return *static_cast<Result*>(raw().result);
  }

  using AnyCall::answer;

  bool answer(
      const std::conditional_t<std::is_void_v<Result>, std::nullptr_t, Result>& value) const {
    const bool accepted = answer();
    if (accepted) {
      result() = value;
    }
    return accepted;
  }
};

// A call as a hook of Host::wrap sees it. Its facts at exit are those of the latest pass.
template <class CallType>
class Wrapped : public CallType {
 public:
  using CallType::CallType;

  // Runs the rest of the chain and the real function; see shim_call.proceed.
  void proceed() {
    this->raw().proceed(&this->raw(), &this->raw_slot());
    this->set_exiting();
  }
};

}  // namespace shim
