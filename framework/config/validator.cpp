#include "config/validator.hpp"

// For "multipleOf". libm's own would bring that library into every program.
namespace valijson {
inline double remainder(double value, double divisor) {
  constexpr double kDropsFraction = 0x1.8p52;
  return value - (value / divisor + kDropsFraction - kDropsFraction) * divisor;
}
}  // namespace valijson

// valijson includes <iostream> and never uses it. Its initialiser would set up C++'s locales in
// every program, since no linker drops one.
#include <sstream>
#define _GLIBCXX_IOSTREAM 1  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)

// The adapter defines its own RapidJSON assertion, so this file keeps its RapidJSON code apart.
#define RAPIDJSON_NAMESPACE valijson_rapidjson
#define rapidjson valijson_rapidjson  // NOLINT(readability-identifier-naming)
#include <valijson/adapters/rapidjson_adapter.hpp>
#undef rapidjson

#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

namespace shim {

std::map<std::string, std::string> find_violations(const Json& value, const Json& schema) {
  using valijson::adapters::RapidJsonAdapter;
  valijson_rapidjson::Document schema_document;
  valijson_rapidjson::Document document;
  constexpr unsigned kFlags = valijson_rapidjson::kParseFullPrecisionFlag;
  schema_document.Parse<kFlags>(to_json(schema).c_str());
  document.Parse<kFlags>(to_json(value).c_str());

  valijson::Schema compiled;
  valijson::SchemaParser(valijson::SchemaParser::kDraft7)
      .populateSchema(RapidJsonAdapter(schema_document), compiled);
  valijson::ValidationResults results;
  valijson::Validator().validate(compiled, RapidJsonAdapter(document), &results);

  std::map<std::string, std::string> violations;
  for (const valijson::ValidationResults::Error& error : results) {
    violations.emplace(join({error.context.begin() + 1, error.context.end()}, ""),
                       error.description);
  }
  return violations;
}

}  // namespace shim
