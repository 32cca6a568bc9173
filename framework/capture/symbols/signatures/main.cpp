// shim_signatures LIBRARY: reads debug information for libshim.so, so that libdw stays out of the
// program. Standard input has the wanted functions, and standard output gets their signatures.
#include <iostream>
#include <iterator>

#include "capture/symbols/signatures/signatures.hpp"

int main(int count, char** arguments) {
  try {
    if (count != 2) {
      throw shim::Error("usage: shim_signatures LIBRARY");
    }
    const std::string wanted(std::istreambuf_iterator<char>(std::cin), {});
    std::cout << to_json(shim::signatures::read_signatures(
        arguments[1], shim::parse_json(wanted, "standard input", wanted.size())));
    return std::cout.flush() ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "shim: " << error.what() << '\n';
    return 1;
  }
}
