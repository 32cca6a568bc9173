// The overlay's "acquires", "retains" and "releases", and the facts that they become.
#pragma once

#include <functional>

#include "generator/model.hpp"

namespace shim::generator {

// What '$' stands for. Null if the function has no such parameter.
const Member* last_param_of_type(const Function& function, const std::string& type);

void apply_handle_keys(const Json& rule, Function& function);

// Throws an Error if "partly_seen" names a kind that no rule does.
void check_handle_kinds(const Json& overlay, const Model& model);

// The braces of a C function that declares `locals`, and returns an expression over a call.
using ReaderBody =
    std::function<std::string(const char* locals, const std::string& expression, bool is_at_exit)>;

// Adds the readers of one of the function's handle facts to `definitions`, and returns its row.
std::string emit_handle_fact(const Json& overlay, const Function& function, size_t index,
                             const ReaderBody& body, std::string& definitions);

}  // namespace shim::generator
