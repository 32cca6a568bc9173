// GCC 11's containers call this. With it here, the library also links with GCC 10's libstdc++.
#include <new>

#if defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE >= 11
#include <bits/functexcept.h>

[[gnu::weak]] void std::__throw_bad_array_new_length() { throw std::bad_array_new_length(); }
#endif
