// One row for each event.
#include "formats/export.hpp"

namespace shim {
namespace {

std::string cell(std::string_view bytes) {
  std::string text = valid_utf8(bytes);
  // A spreadsheet would run it as a formula.
  if (text.find_first_of("=+-@\t\r") == 0) {
    text.insert(0, "'");
  }
  if (text.find_first_of(",\"\r\n") == std::string::npos) {
    return text;
  }
  std::string quoted = "\"";
  for (const char letter : text) {
    quoted.append(letter == '"' ? 2 : 1, letter);
  }
  return quoted + '"';
}

// The attributes that nearly every run has get columns, and the rest share one as a JSON object.
void write_attributes(const shim_event& event, ExportOutput& output) {
  const shim_attribute* bytes = nullptr;
  const shim_attribute* file = nullptr;
  Json others;
  for (const shim_attribute& attribute : std::span(event.attributes, event.attribute_count)) {
    const std::string_view key = attribute.key;
    if (key == "bytes" && attribute.text == nullptr) {
      bytes = &attribute;
    } else if (key == "file" && attribute.text != nullptr) {
      file = &attribute;
    } else {
      others.member(key) = attribute.text != nullptr ? Json(attribute.text) : attribute.number;
    }
  }
  if (event.type == SHIM_EVENT_COUNTER) {
    others.member("value") = event.value;
  } else if (event.type == SHIM_EVENT_TOTALS) {
    uint64_t calls = event.totals->unfinished_calls;
    for (const shim_bucket& bucket : std::span(event.totals->buckets, event.totals->bucket_count)) {
      calls += bucket.calls;
    }
    others.member("calls") = calls;
  }
  if (bytes != nullptr) {
    output << bytes->number;
  }
  output << "," << (file != nullptr ? output.escaped(file->text, cell) : "") << ","
         << (others.is_null() ? "" : cell(to_json(others)));
}

}  // namespace

uint64_t write_csv(RunReader& run, ExportOutput& output) {
  output << "type,api,name,kind,host,process,pid,tid,track,recorder,start_ns,duration_ns,self_ns,"
            "depth,unfinished,bytes,file,attributes\n";
  uint64_t count = 0;
  run.for_each([&](const shim_event& event) {
    const auto text = [&output](const char* interned) { return output.escaped(interned, cell); };
    const shim_track& track = *event.track;
    output << name_of_type(event.type) << "," << text(event.name->api) << ","
           << text(event.name->name) << "," << name_of_kind(event.kind) << ","
           << text(track.process->host_name) << "," << track.process->index << ","
           << track.process->pid << "," << track.thread_id << "," << text(track.name) << ","
           << text(track.recorder) << "," << event.start_ns << "," << event.duration_ns << ","
           << event.self_ns << "," << event.depth << ","
           << ((event.flags & SHIM_EVENT_UNFINISHED) != 0 ? "1," : "0,");
    write_attributes(event, output);
    output << "\n";
    output.end_event();
    ++count;
    return true;
  });
  return count;
}

}  // namespace shim
