// A SQLite database, built in a scratch folder so that it can go wherever a file can.
#include <shim/support/scratch.hpp>
#include <utility>

#include "formats/sink.hpp"
#include "formats/sqlite/sqlite_database.hpp"
#include "formats/timeline/message_json.hpp"

namespace shim {
namespace {

// SQLite keeps the comments, and `.schema` shows them.
constexpr const char* kSchema = R"(
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA user_version = 1;
BEGIN;
CREATE TABLE run (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE process (id INTEGER PRIMARY KEY, host TEXT, pid INTEGER, parent_pid INTEGER,
  rank INTEGER, rank_count INTEGER, command TEXT);
CREATE TABLE track ( -- a thread, or a lane of a device or plugin
  id INTEGER PRIMARY KEY, process_id INTEGER REFERENCES process, name TEXT, tid INTEGER,
  recorder TEXT, device TEXT, model TEXT, unit TEXT,
  work INTEGER, -- 1 if its spans are what a device is busy with
  simulated INTEGER);
CREATE TABLE name (id INTEGER PRIMARY KEY, api TEXT, name TEXT);
CREATE TABLE event (id INTEGER PRIMARY KEY,
  type TEXT, -- call, span, instant, counter or totals
  kind TEXT, track_id INTEGER REFERENCES track, name_id INTEGER REFERENCES name,
  start_ns INTEGER, duration_ns INTEGER, self_ns INTEGER, depth INTEGER,
  parent_id INTEGER REFERENCES event, -- the call that it was made within
  calls INTEGER, -- 1, except for totals
  unfinished INTEGER, -- how many of those never ended
  value REAL -- of a counter
);
CREATE TABLE attribute (event_id INTEGER REFERENCES event, key TEXT, value,
  PRIMARY KEY (event_id, key)) WITHOUT ROWID;
CREATE TABLE message (event_id INTEGER REFERENCES event, role TEXT,
  peer INTEGER, -- a rank; the root of a collective
  tag INTEGER, members INTEGER, bytes INTEGER, communicator INTEGER,
  id INTEGER -- equal on all parts of one message or collective
);
CREATE TABLE flow (id INTEGER, event_id INTEGER REFERENCES event,
  name TEXT -- NULL where it starts
);
CREATE VIEW events AS
  SELECT event.id, type, api, name.name, kind, start_ns, duration_ns, self_ns, depth, parent_id,
    calls, unfinished, value, host, pid, rank, tid, track.name AS track, device, unit, work, simulated
  FROM event JOIN name ON name.id = name_id JOIN track ON track.id = track_id
    JOIN process ON process.id = process_id;
CREATE VIEW functions AS
  SELECT api, name, sum(calls) AS calls, sum(duration_ns) AS total_ns, sum(self_ns) AS self_ns
  FROM event JOIN name ON name.id = name_id WHERE type IN ('call', 'totals')
  GROUP BY name_id ORDER BY 5 DESC;
CREATE VIEW arrows AS
  SELECT head.name, tail.event_id AS from_id, head.event_id AS to_id
  FROM flow AS tail JOIN flow AS head USING (id) WHERE tail.name IS NULL AND head.name IS NOT NULL;
)";

constexpr const char* kIndexes = R"(
CREATE INDEX message_by_event ON message (event_id);
CREATE INDEX flow_by_id ON flow (id);
COMMIT;
)";

using Number = std::optional<int64_t>;

Number only_if(bool is_known, int64_t number) { return is_known ? Number(number) : std::nullopt; }
const char* unless_empty(const char* text) { return *text != '\0' ? text : nullptr; }

class SqliteSink : public EventSink {
 public:
  explicit SqliteSink(const SinkContext& context) : run_(context.run), file_(context.file) {
    database_.run(kSchema);
  }

  bool add(const shim_event& event) override {
    Track& track = tracks_.try_emplace(event.track->index, Track{event.track, {}}).first->second;
    names_.try_emplace(event.name->index, event.name);
    const bool is_call = event.type == SHIM_EVENT_CALL;
    const int64_t id = is_call ? id_of_call(event, track) : ++last_id_;
    database_.insert(
        "event", id, name_of_type(event.type), name_of_kind(event.kind), event.track->index,
        event.name->index, only_if(event.type != SHIM_EVENT_TOTALS, event.start_ns),
        event.duration_ns, event.self_ns, event.depth,
        is_call ? id_of_caller(event, track) : std::nullopt, calls_in(event),
        unfinished_count(event), has_value(event) ? std::optional(event.value) : std::nullopt);
    add_details(id, event);
    return true;
  }

  void finish() override {
    add_tables();
    if (open_promises_ != 0) {
      database_.run(
          "UPDATE event SET parent_id = NULL WHERE parent_id NOT IN (SELECT id FROM event)");
    }
    database_.run(kIndexes);
    const File built = File::open(path());
    constexpr uint64_t kBlockBytes = 1 << 20;
    std::string block;
    for (uint64_t offset = 0, size = built.size(); offset < size; offset += block.size()) {
      block.resize(std::min(kBlockBytes, size - offset));
      if (!built.read_at(offset, block.data(), block.size())) {
        throw Error("{}: a scratch file has shrunk", path().string());
      }
      file_.write(block);
    }
  }

 private:
  // A call comes after those within it, so they promise it an id. A filter may then leave it out.
  struct Promise {
    int64_t id = 0;
    shim_caller caller{};
    int64_t first_child_ns = 0;
  };

  struct Track {
    const shim_track* track;
    std::vector<Promise> promises;  // by depth
  };

  Path path() const { return scratch_.path() / "events.db"; }

  int64_t id_of_call(const shim_event& call, Track& track) {
    const Promise promise = call.caller_count < track.promises.size()
                                ? std::exchange(track.promises[call.caller_count], {})
                                : Promise();
    if (promise.caller.name != call.name || promise.first_child_ns < call.start_ns) {
      return ++last_id_;
    }
    --open_promises_;
    return promise.id;
  }

  Number id_of_caller(const shim_event& call, Track& track) {
    if (call.caller_count == 0) {
      return std::nullopt;
    }
    track.promises.resize(std::max(track.promises.size(), call.caller_count));
    Promise& promise = track.promises[call.caller_count - 1];
    const shim_caller& caller = callers_of(call).back();
    if (promise.caller.name != caller.name || promise.caller.start_ns != caller.start_ns) {
      promise = {++last_id_, caller, call.start_ns};
      ++open_promises_;
    }
    return promise.id;
  }

  void add_details(int64_t id, const shim_event& event) {
    for (const shim_attribute& attribute : attributes_of(event)) {
      if (attribute.text != nullptr) {
        database_.insert("attribute", id, attribute.key, attribute.text);
      } else {
        database_.insert("attribute", id, attribute.key, attribute.number);
      }
    }
    if (event.totals != nullptr && calls_in(event) > unfinished_count(event)) {
      database_.insert("attribute", id, "min_ns", event.totals->min_ns);
      database_.insert("attribute", id, "max_ns", event.totals->max_ns);
    }
    for (const shim_flow& flow : flows_of(event)) {
      database_.insert("flow", flow.id, id, flow.name);
    }
    for (const shim_message& message : messages_of(event)) {
      database_.insert("message", id, name_of_role(message),
                       only_if(message.peer >= 0, message.peer),
                       only_if(!is_collective(message), message.tag),
                       only_if(is_collective(message), message.members), message.bytes,
                       message.communicator, message.id);
    }
  }

  // Last, since a thread takes its latest name.
  void add_tables() {
    bool has_simulated = false;
    std::map<uint32_t, const shim_process*> processes;
    for (const auto& [index, entry] : tracks_) {
      const shim_track& track = *entry.track;
      database_.insert("track", index, track.process->index, track.name,
                       only_if(track.thread_id != 0, track.thread_id), track.recorder,
                       unless_empty(track.device), unless_empty(track.model),
                       unless_empty(track.unit), (track.flags & SHIM_TRACK_WORK) != 0,
                       is_simulated(track));
      processes.emplace(track.process->index, track.process);
      has_simulated = has_simulated || is_simulated(track);
    }
    for (const auto& [index, process] : processes) {
      database_.insert("process", index, process->host_name, process->pid, process->parent_pid,
                       only_if(process->rank >= 0, process->rank),
                       only_if(process->rank >= 0, process->rank_count), process->command);
    }
    for (const auto& [index, name] : names_) {
      database_.insert("name", index, name->api, name->name);
    }
    for (const auto& [key, value] : describe_run(run_, has_simulated)) {
      database_.insert("run", key, value.c_str());
    }
  }

  const RunReader& run_;
  const File& file_;
  ScratchFolder scratch_;
  SqliteDatabase database_{path()};
  std::map<uint32_t, Track> tracks_;
  std::map<uint32_t, const shim_name*> names_;
  int64_t last_id_ = 0;
  uint64_t open_promises_ = 0;
};

}  // namespace

std::unique_ptr<EventSink> open_sqlite_sink(const SinkContext& context) {
  return std::make_unique<SqliteSink>(context);
}

}  // namespace shim
