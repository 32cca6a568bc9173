// For an adapter that stands in front of several libraries with the same functions, as a process
// with Python wheels may have. Each copy needs wrappers of its own, which know its real functions.
#pragma once

#include <algorithm>
#include <array>

#include "runtime/redirect/redirect.hpp"

namespace shim {

class LibraryCopies {
 public:
  static constexpr size_t kMost = 4;

  bool has(const LoadedObject& library) const {
    return std::ranges::any_of(proofs_, [&](const Patch& proof) { return holds(library, proof); });
  }

  // `Wrappers<N>::redirects()` are those of the nth copy. Does nothing for a library that it has
  // redirected already. False if there are too many. Throws as `redirect` does.
  template <template <size_t> class Wrappers>
  bool add(const LoadedObject& library, const std::vector<LoadedObject>& objects) {
    constexpr std::array<Redirects (*)(), kMost> kRedirects{
        Wrappers<0>::redirects, Wrappers<1>::redirects, Wrappers<2>::redirects,
        Wrappers<3>::redirects};
    if (has(library)) {
      return true;
    }
    for (size_t copy = 0; copy < kMost; ++copy) {
      if (std::ranges::none_of(objects,
                               [&](const auto& each) { return holds(each, proofs_[copy]); })) {
        proofs_[copy] = redirect(library, kRedirects[copy](), objects).proof;
        return true;
      }
    }
    return false;
  }

 private:
  static bool holds(const LoadedObject& library, const Patch& proof) {
    return proof.address != nullptr && library.contains(proof.address) &&
           *static_cast<uint64_t*>(proof.address) == proof.value;
  }

  std::array<Patch, kMost> proofs_{};
};

}  // namespace shim
