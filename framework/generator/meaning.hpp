// The keys of a rule that say what a function is: its traits, ranges, rank and messages.
#pragma once

#include "generator/model.hpp"

namespace shim::generator {

void apply_meaning_keys(const Json& rule, Function& function);

// After the last rule: adds what those keys imply.
void settle_meaning(const Json& overlay, Function& function);

// What the adapter needs for its ranges and messages, if it has any. It goes before the facts.
std::string emit_followed_state(const Model& model);

// The statements with which the wrapper begins.
std::string emit_range_keeping(const Function& function);

// Defines shim_follow_NAME, which evaluates `call` and notes the rank or the messages.
std::string emit_job_keeping(const Function& function, const std::string& call);

}  // namespace shim::generator
