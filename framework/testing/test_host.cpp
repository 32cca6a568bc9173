// libshim_test_host.so
#include <dlfcn.h>
#include <shim/origin.h>
#include <shim/test_host.h>

#include <mutex>
#include <optional>
#include <shim/support/scratch.hpp>
#include <span>
#include <utility>

#include "formats/input.hpp"
#include "loader/planner.hpp"
#include "process/process_stage.hpp"
#include "runtime/dispatch/runtime.hpp"
#include "runtime/redirect/loaded_object.hpp"

namespace shim {
namespace {

struct RealFunction {
  void (*real)(void* data, void* args, void* result);
  void* data;
  bool has_run;
};

thread_local RealFunction* current_real = nullptr;

void call_real(void* args, void* result) {
  RealFunction& function = *current_real;
  function.has_run = true;
  if (function.real != nullptr) {
    function.real(function.data, args, result);
  }
}

// For host.real: the functions of those libraries that the test has loaded.
void offer_real_functions(const Plan& plan, Runtime& runtime) {
  for (const LoadedObject& library : LoadedObject::all()) {
    for (const PlannedAdapter& planned : plan.adapters) {
      if (planned.libraries.empty() || !GlobList(planned.libraries).matches(library.soname())) {
        continue;
      }
      const shim_adapter adapter = load_adapter(planned.path);
      const std::span bindings(adapter.bindings, adapter.binding_count);
      void* handle = dlopen(library.path(), RTLD_LAZY | RTLD_NOLOAD);
      for (shim_binding& binding : bindings) {
        if (binding.real == nullptr) {
          binding.real =
              reinterpret_cast<shim_any_function>(dlsym(handle, shim_symbol_of(binding.function)));
        }
      }
      runtime.add_real_functions(bindings);
    }
  }
}

Plan plan_for(const Path& plugin, const char* values, const char* adapter, const Path& directory) {
  Request request;
  request.config_file = "values";
  request.output_directory = directory;
  request.adapters = adapter != nullptr ? Strings{adapter} : Strings{};
  const std::string name = PluginCatalog().find(plugin).scheme.name();
  Json plugins = Json::Array{Json::Object{
      {"name", name}, {"lib", plugin}, {"enable", true}, {"values", parse_json(values, "values")}}};
  if (name != "HostProfiler") {
    plugins.append(Json::Object{{"name", "HostProfiler"}, {"enable", true}});
  }
  const Json config = Json::Object{{"Plugins", plugins}};
  Planner planner(request, &config);
  planner.problems().make_warnings_errors();
  planner.problems().throw_errors();
  return planner.plan();
}

}  // namespace
}  // namespace shim

struct shim_test_host {  // NOLINT(readability-identifier-naming)
 public:
  shim_test_host(const char* plugin, const char* values, const char* adapter) {
    attempt([&] {
      if (open_host != nullptr) {
        throw shim::Error("another test host is still open");
      }
      open_host = this;
      shim::divert_messages([](std::string_view subject, std::string_view message) {
        open_host->hear(subject, message);
      });
      plan_ = shim::plan_for(std::filesystem::absolute(plugin), values != nullptr ? values : "{}",
                             adapter, scratch_.emplace().path());
      plan_text_ = to_raw_json(plan_.json());
      runtime_.emplace(plan_, plan_text_, [this](bool) { return process(); });
      runtime_->stop_waiting();
    });
  }

  shim_test_host(const shim_test_host&) = delete;
  shim_test_host& operator=(const shim_test_host&) = delete;

  ~shim_test_host() {
    runtime_.reset();
    if (open_host == this) {
      shim::divert_messages(nullptr);
      open_host = nullptr;
    }
  }

  const char* error() {
    const std::scoped_lock lock(text_mutex_);
    return error_ ? error_->c_str() : nullptr;
  }

  const char* log() const { return log_.c_str(); }
  const char* report(bool as_json) const { return (as_json ? report_json_ : report_text_).c_str(); }

  bool call(const char* api, const char* name, void* args, void* result, shim::RealFunction real) {
    const shim_chain* chain = nullptr;
    if (!runtime_ || !attempt([&] { chain = shim_chain_of(&binding(api, name)); })) {
      return false;
    }
    shim::RealFunction* const outer = std::exchange(shim::current_real, &real);
    chain != nullptr ? chain->invoke(chain, args, result) : shim::call_real(args, result);
    shim::current_real = outer;
    return real.has_run;
  }

  void set_recording(bool recording) {
    if (runtime_) {
      runtime_->set_recording(recording);
    }
  }

  void finish() {
    if (runtime_) {
      runtime_->finish();
      runtime_->recorder().ensure_open();
      runtime_->recorder().mark_exit();
      process();
    }
  }

 private:
  template <class Body>
  bool attempt(Body body) {
    try {
      body();
      return true;
    } catch (const std::exception& failure) {
      hear("", failure.what());
      return false;
    }
  }

  // The host's own messages, which have no subject, are all about failures.
  void hear(std::string_view subject, std::string_view message) {
    const std::scoped_lock lock(text_mutex_);
    if (!subject.empty()) {
      log_.append(message) += '\n';
    } else if (!error_) {
      error_ = message;
    }
  }

  shim_binding& binding(const std::string& api, const std::string& name) {
    const shim::QuietLock lock(runtime_->mutex());
    if (const auto known = bindings_.find({api, name}); known != bindings_.end()) {
      return known->second;
    }
    if (bindings_.empty()) {
      shim::offer_real_functions(plan_, *runtime_);
    }
    for (const shim::PlannedAdapter& planned : plan_.adapters) {
      const shim_adapter adapter =
          planned.name == api ? shim::load_adapter(planned.path) : shim_adapter{};
      for (const shim_binding& original : std::span(adapter.bindings, adapter.binding_count)) {
        if (shim_symbol_of(original.function) == name) {
          shim_binding& added = bindings_[{api, name}];
          added.function = original.function;
          added.call_real = shim::call_real;
          runtime_->add_function(added);
          return added;
        }
      }
    }
    throw shim::Error("no adapter has the function {} of the API {}", name, api);
  }

  bool process() {
    return attempt([this] {
      shim::RunReader run = shim::open_run(shim::RunFolder::locate(plan_.run_directory));
      const shim::Report report = shim::process_run(run, plan_, SHIM_OCCASION_RUN_ENDED);
      report_text_ = report.text();
      report_json_ = shim::to_json(report.json);
      if (!report.failures.empty()) {
        throw shim::Error("{}", report.failures.front());
      }
    });
  }

  static inline shim_test_host* open_host = nullptr;

  std::mutex text_mutex_;
  std::optional<std::string> error_;
  std::string log_;
  std::string report_text_;
  std::string report_json_;
  std::optional<shim::ScratchFolder> scratch_;
  shim::Plan plan_;
  std::string plan_text_;
  std::map<std::pair<std::string, std::string>, shim_binding> bindings_;
  std::optional<shim::Runtime> runtime_;
};

shim_test_host* shim_test_open(const char* plugin, const char* values, const char* adapter) {
  return new shim_test_host(plugin, values, adapter);
}

void shim_test_close(shim_test_host* host) { delete host; }
const char* shim_test_error(shim_test_host* host) { return host->error(); }
const char* shim_test_log(shim_test_host* host) { return host->log(); }
const char* shim_test_report(shim_test_host* host, bool as_json) { return host->report(as_json); }
void shim_test_finish(shim_test_host* host) { host->finish(); }

void shim_test_set_recording(shim_test_host* host, bool recording) {
  host->set_recording(recording);
}

bool shim_test_call(shim_test_host* host, const char* api, const char* name, void* args,
                    void* result, void (*real)(void* data, void* args, void* result), void* data) {
  return host->call(api, name, args, result, {real, data, false});
}
