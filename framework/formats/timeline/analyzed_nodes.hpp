// The analyzer's spans as the rows that the Gaudi profiler keeps beside its timeline.
#pragma once

#include "formats/sink.hpp"

namespace shim {

class AnalyzedNodes {
 public:
  // Takes any event.
  void add(const shim_event& event) {
    if (!is_analyzed_node(event)) {
      return;
    }
    Json row = Json::Object();
    if (find_attribute(event, "Node Name") == nullptr) {
      row.member("Node Name") = event.name->name;
    }
    for (const shim_attribute& attribute : attributes_of(event)) {
      row.member(attribute.key) =
          attribute.text != nullptr ? Json(attribute.text) : attribute.number;
    }
    rows_.append(rows_.empty() ? "\n" : ",\n").append(to_json(row));
  }

  bool is_empty() const { return rows_.empty(); }
  std::string as_member() const { return "\"analyzer_metadata\":[" + rows_ + "\n]"; }

 private:
  std::string rows_;
};

}  // namespace shim
