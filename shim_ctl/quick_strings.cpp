// The linker takes the first copy of each function of std::string for the whole program. This file
// comes first and is built for speed, while the rest of shim_ctl is built for size.
#include <string>

template class std::basic_string<char>;
