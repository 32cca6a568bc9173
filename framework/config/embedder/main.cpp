// shim_embed_scheme SCHEME OUTPUT: `shim_ctl embed-scheme` alone, so that a plugin's build need not
// wait for all of shim_ctl.
#include <cstdio>
#include <exception>

#include "config/embed_scheme.hpp"

int main(int count, char** arguments) {
  if (count != 3) {
    static_cast<void>(std::fputs("usage: shim_embed_scheme SCHEME OUTPUT\n", stderr));
    return 2;
  }
  try {
    shim::embed_scheme(arguments[1], arguments[2]);
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "shim: %s\n", error.what()));
    return 1;
  }
}
