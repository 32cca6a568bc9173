#include "runtime/dispatch/signatures.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <memory>

#include "base/environment.hpp"
#include "runtime/dispatch/finisher.hpp"
#include "runtime/recorder/run_files.hpp"

namespace shim {
namespace {

uint32_t small_number(const Json& value) { return static_cast<uint32_t>(value.integer()); }

std::vector<arch::Piece> pieces_in(const Json& list) {
  std::vector<arch::Piece> pieces;
  for (const Json& piece : list.items()) {
    pieces.push_back({static_cast<arch::Piece::Place>(piece["place"].integer()),
                      small_number(piece["index"]), small_number(piece["offset"]),
                      small_number(piece["bytes"])});
  }
  return pieces;
}

// The answer follows the question in one file, which the program cannot come across.
std::string ask_for_signatures(const Path& library, const std::string& question) {
  const int file = memfd_create("shim-signatures", MFD_CLOEXEC);
  const std::unique_ptr<const int, void (*)(const int*)> closer(
      &file, [](const int* each) { close(*each); });
  const auto bytes = static_cast<ssize_t>(question.size());
  if (file < 0 || question.size() > capture::file_size_limit() ||
      pwrite(file, question.data(), question.size(), 0) != bytes ||
      !run_helper(install_prefix() / "libexec/shim/shim_signatures", library, file)) {
    throw Error("its debug information cannot be read");
  }
  std::string answer(static_cast<size_t>(std::max<off_t>(lseek(file, 0, SEEK_END) - bytes, 0)), 0);
  answer.resize(
      static_cast<size_t>(std::max<ssize_t>(pread(file, answer.data(), answer.size(), bytes), 0)));
  return answer;
}

}  // namespace

std::vector<shim_field>& Signatures::keep_fields(const Json& fields) {
  std::vector<shim_field>& kept = fields_.emplace_back();
  for (const Json& field : fields.items()) {
    kept.push_back({field["name"].string().c_str(), &types_.at(small_number(field["type"])),
                    small_number(field["offset"]), 0});
  }
  return kept;
}

void Signatures::read(const Path& library, const Json& wanted) {
  const std::string answer = ask_for_signatures(library, to_json(wanted));
  found_ = parse_json(answer, "its signatures", answer.size());
  types_.reserve(found_["types"].items().size());
  for (const Json& type : found_["types"].items()) {
    std::vector<shim_constant>& constants = constants_.emplace_back();
    for (const Json& constant : type["constants"].items()) {
      constants.push_back({constant["name"].string().c_str(), constant["value"].integer()});
    }
    const std::vector<shim_field>& fields = keep_fields(type["fields"]);
    types_.push_back({sizeof(shim_type), small_number(type["class"]), type["name"].string().c_str(),
                      small_number(type["bytes"]), 0, static_cast<uint32_t>(constants.size()),
                      static_cast<uint32_t>(fields.size()), constants.data(), fields.data()});
  }
}

const Passing* Signatures::describe(size_t index, shim_function& function) {
  const Json::Array& all = found_["functions"].items();
  if (index >= all.size() || all[index].is_null()) {
    return nullptr;
  }
  const Json& known = all[index];
  const std::vector<shim_field>& params = keep_fields(known["params"]);
  function.flags = known["changeable"].boolean() ? uint32_t{SHIM_FUNCTION_CHANGEABLE} : 0;
  function.params = params.data();
  function.param_count = static_cast<uint32_t>(params.size());
  function.args_size = small_number(known["args_size"]);
  function.result = &types_.at(small_number(known["result"]));
  return &passings_.emplace_back(
      Passing{pieces_in(known["args_pieces"]), pieces_in(known["result_pieces"])});
}

}  // namespace shim
