// An API as the emitters see it: what its headers declare, plus what its overlay adds.
#pragma once

#include <shim/call.h>

#include <map>
#include <optional>
#include <set>

#include "base/json.hpp"

namespace shim::generator {

struct Constant {
  std::string name;
  int64_t value;
};

struct Member;

struct Type {
  std::string name;         // as the header spells it
  std::string declaration;  // can stand before a variable's name, in C and in C++
  shim_type_class type_class = SHIM_TYPE_VOID;
  int64_t byte_size = 0;
  bool is_bit_set = false;
  std::vector<Constant> constants;
  std::vector<Member> members;
  bool is_va_list = false;
};

struct Member {
  std::string name;
  Type type;
  int64_t offset = 0;  // within a struct
  uint32_t flags = 0;  // shim_field_flag
};

struct Fact {
  std::string name;
  shim_fact_role role;
  std::string expression;
};

// Its parts are C expressions, and empty where the overlay leaves them out.
struct HandleFact {
  std::string name;
  shim_fact_role role;
  std::string kind;
  std::string handle;
  std::string count;
  std::string when;
  std::string bytes;
  std::string done;
};

struct Function {
  std::string name;    // in C source; for a function of C++ it is made up, as in "ns_Class_method"
  std::string symbol;  // in the library
  std::string alias_of;
  Type result;
  std::vector<Member> params;

  // The members of the argument block: those of the function that it is an alias of, then its own.
  std::vector<Member> block;
  uint64_t signature = 0;  // see shim_function
  std::string kind = "unknown";
  std::vector<Fact> facts;
  std::vector<HandleFact> handles;
  std::set<std::string> traits;
  bool is_internal = false;
  std::string unless;  // a condition under which the call goes straight through
  std::string around;  // the companion's function that makes the real call, if any

  // The last parameter of a variadic function is made up: either one optional argument, which is
  // there when `optional_when` holds, or the va_list that goes to `va_list_form`. With
  // `array_index`, it has all the parameters of that form, and gathers its list into that one.
  bool is_variadic = false;
  std::string optional_when;
  std::string va_list_form;
  std::optional<size_t> array_index;

  // A lookup gives the function that this parameter names, which is a fetched one. It returns that,
  // or returns 0 and stores it through `lookup_into`.
  std::string lookup_param;
  std::string lookup_into;
  bool is_fetched = false;

  // For one that a runtime's callback reports: a C expression of its group and id.
  std::string callback_key;

  std::string range_name;  // an expression, if it begins a range
  bool ends_range = false;
  Json job;  // what its rules say of the rank and of messages; null for nothing

  bool keeps_state() const { return !range_name.empty() || ends_range || !job.is_null(); }

  bool is_cxx() const { return symbol.starts_with("_Z"); }

  // Whether an overlay's globs choose it, by any name that a subscription could use or its own.
  bool fits(const Strings& globs) const;

  bool is_callback() const { return !callback_key.empty(); }

  // Whether its wrapper is told which real function to call.
  bool takes_target() const { return is_fetched || !lookup_param.empty(); }
};

struct Unwrapped {
  std::string name;
  std::string reason;
};

// A function of the library that a rule calls.
struct LibraryCall {
  std::string name;
  std::string symbol;
  bool is_plain;  // and not only through SHIM_REAL
};

struct Model {
  std::vector<Function> functions;
  std::vector<Unwrapped> unwrapped;
  std::vector<LibraryCall> library_calls;
  // By symbol, for each declared function: its header, or nothing if "files" has that.
  std::map<std::string, std::string> headers;
  std::set<std::string> inherited;  // the functions of the overlay that this one extends
  std::set<std::string> macro_names;
  std::vector<Constant> macro_values;  // of those that the overlay asks for, in the headers' order
  Type error_type;
  // The adapter of a C++ header includes no header, and has these structs in place of its classes.
  std::optional<std::string> cxx_typedefs;
};

// Throws an Error with the compiler's messages if the headers do not parse.
Model read_headers(const Json& overlay, const Strings& compiler_flags);

void apply_overlay(const Json& overlay, Model& model);

// <shim/api/NAME.h>, for plugins.
std::string emit_header(const Json& overlay, const Model& model);

// The C source of the adapter.
std::string emit_adapter(const Json& overlay, const Model& model);

// The overlay's "lookups", and the wrappers of the functions that take a target.
void apply_lookups(const Json& overlay, Function& function);
std::string emit_lookups(const Model& model);

// shim_companion.h, for the adapter's hand-written sources.
std::string emit_companion_header(const Json& overlay, const Model& model);

// Defines SHIM_REAL, after a declaration of shim_bindings.
std::string emit_real_functions(const Model& model);

// As in a prototype.
std::string parameter_list(const Function& function);

std::string upper_case(std::string text);

// The overlay with the keys of one of its "variants". Throws an Error if there is no such variant.
Json choose_variant(Json overlay, const std::string& variant);

// NAME, or NAME_VARIANT: what the generated files are named after.
std::string stem_of(const Json& overlay);

// The #define and #include lines that bring in the API's types.
std::string preamble(const Json& overlay);

// Gives each parameter a name that can be used beside those `taken`.
void name_params(Function& function, std::set<std::string> taken);

// A name that neither C++ nor the preprocessor would take for something else.
std::string usable_name(std::string name, const std::set<std::string>& taken);

}  // namespace shim::generator
