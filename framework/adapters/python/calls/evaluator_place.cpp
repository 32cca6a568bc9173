#include "adapters/python/calls/evaluator_place.hpp"

#include <sys/mman.h>

#include <numeric>
#include <shim/support/memory.hpp>

namespace shim::python {
namespace {

// Its offset differs between releases of one version. The getter only loads that word, so it is
// shown an interpreter whose words are their own numbers, from 1.
size_t number_of_evaluator_word(const Interpreter& python) {
  constexpr size_t kWords = 1 << 17;  // far more than any interpreter has
  auto* words = static_cast<size_t*>(map_unlocked(kWords * sizeof(size_t)));
  if (words == nullptr) {
    return 0;
  }
  std::iota(words, words + kWords, size_t{1});
  const size_t number = python.find<size_t(void*)>("_PyInterpreterState_GetEvalFrameFunc")(words);
  munmap(words, kWords * sizeof(size_t));
  return number <= kWords ? number : 0;
}

}  // namespace

void** place_of_evaluator(const Interpreter& python, void* interpreter) {
  static const size_t number = number_of_evaluator_word(python);
  return number != 0 ? static_cast<void**>(interpreter) + number - 1 : nullptr;
}

}  // namespace shim::python
