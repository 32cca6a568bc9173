// Describes the functions of hand-written adapters, whose arguments are a few words.
#pragma once

#include <shim/runtimes.h>

#include <array>
#include <initializer_list>

namespace shim::written {

constexpr size_t kMostWords = 4;
using Words = std::array<int64_t, kMostWords>;

inline int64_t word_of(const void* pointer) { return reinterpret_cast<int64_t>(pointer); }

constexpr shim_type plain_type(shim_type_class type_class, const char* name, uint32_t bytes) {
  return {sizeof(shim_type), type_class, name, bytes, 0, 0, 0, nullptr, nullptr};
}

inline constexpr shim_type kVoid = plain_type(SHIM_TYPE_VOID, "void", 0);
inline constexpr shim_type kInt = plain_type(SHIM_TYPE_SIGNED, "int", sizeof(int));
inline constexpr shim_type kNumber = plain_type(SHIM_TYPE_SIGNED, "int64_t", sizeof(int64_t));
inline constexpr shim_type kPointer = plain_type(SHIM_TYPE_POINTER, "void *", sizeof(void*));

template <size_t Index>
int64_t read_word(const shim_call* call) {
  return (*static_cast<const Words*>(call->args))[Index];
}

struct Word {
  const char* name = nullptr;
  uint32_t role = SHIM_FACT_NUMBER;
  const shim_type* type = &kNumber;
};

inline constexpr Word kPlace{"place", SHIM_FACT_PLACE, &kPointer};
inline constexpr Word kSince{"since", SHIM_FACT_SINCE};

// Each word is a parameter, and a fact too.
struct Signature {
  constexpr Signature(std::initializer_list<Word> words) {
    constexpr std::array kReaders{read_word<0>, read_word<1>, read_word<2>, read_word<3>};
    for (const Word& word : words) {
      params[count] = {word.name, word.type, count * uint32_t{sizeof(int64_t)}, 0};
      facts[count] = {word.name, kReaders[count], nullptr, word.role, 0};
      ++count;
    }
  }

  std::array<shim_field, kMostWords> params{};
  std::array<shim_fact, kMostWords> facts{};
  uint32_t count = 0;
};

inline constexpr Signature kNoWords{};
inline constexpr Signature kOnlySince{kSince};

constexpr shim_function describe(const char* api, const char* name, shim_kind kind,
                                 const Signature& signature, uint64_t traits = 0) {
  shim_function function{};
  function.size = sizeof function;
  function.api = api;
  function.name = name;
  function.result = &kVoid;
  function.params = signature.params.data();
  function.facts = signature.facts.data();
  function.param_count = function.fact_count = signature.count;
  function.kind = kind;
  function.args_size = sizeof(Words);
  function.traits = traits;
  return function;
}

}  // namespace shim::written
