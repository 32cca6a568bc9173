#include "loader/instance.hpp"

#include <shim/writer.h>

#include <algorithm>
#include <cstring>

namespace shim {

namespace {

std::atomic<bool> has_required_failed = false;
const char* first_required_failure = nullptr;  // never freed, as it outlasts its stage

}  // namespace

const char* required_failure() { return first_required_failure; }

Stage::~Stage() = default;

void Stage::load(const std::vector<PlannedPlugin>& plugins) {
  create_instances(plugins, false);
  start_instances();
}

void Stage::create_instances(const std::vector<PlannedPlugin>& plugins, bool lets_wait) {
  for (const PlannedPlugin& planned : plugins) {
    if ((planned.stages & kind_) != 0) {
      Instance& instance =
          instances_.emplace_back(*this, planned, static_cast<uint32_t>(instances_.size()));
      instance.is_waiting_ = lets_wait && planned.may_wait();
      if (!instance.is_waiting()) {
        instance.create();
      }
    }
  }
}

void Stage::start_instances() {
  for (Instance& instance : instances_) {
    instance.notify(&shim_plugin::start);
  }
}

void Stage::destroy_instances() {
  while (!instances_.empty()) {
    // One that has failed may be in any state, so it is left alone.
    instances_.back().notify(&shim_plugin::destroy);
    instances_.pop_back();
  }
}

bool Stage::offer_extension(const std::string& name, const void* table) {
  if (std::ranges::count(extensions_, name, &Extension::name) != 0) {
    return false;
  }
  last_extension_ = &extensions_.emplace_back(Extension{name, table, last_extension_});
  return true;
}

const void* Stage::find_extension(std::string_view name) const {
  for (const Extension* each = last_extension_; each != nullptr; each = each->previous) {
    if (each->name == name) {
      return each->table;
    }
  }
  return nullptr;
}

Instance::Instance(Stage& stage, const PlannedPlugin& planned, uint32_t index)
    : stage_(stage), planned_(planned), index_(index), host_{make_host(), this} {}

Instance& Instance::of(const shim_host* host) {
  return *reinterpret_cast<const Host*>(host)->instance;
}

const shim_setting* Instance::setting(std::string_view path) const {
  constexpr std::string_view kGeneral = "GeneralSettings.";
  return path.starts_with(kGeneral) ? stage_.general_.find(path.substr(kGeneral.size()))
                                    : settings_->find(path);
}

uint32_t Instance::most_functions() const {
  // One that stands for the host has no library.
  return plugin_.abi_minor == 0 && plugin_.create != nullptr ? SHIM_MAX_FUNCTION_ID
                                                             : SHIM_MAX_WIDE_FUNCTION_ID;
}

uint32_t Instance::most_depth() const {
  return plugin_.abi_minor == 0 && !is_waiting() && !has_failed() ? 256 : SHIM_MAX_DEPTH;
}

void Instance::create() {
  try {
    plugin_ = load_plugin(planned_.path);
    settings_.emplace(planned_.unparsed_settings.empty()
                          ? planned_.settings
                          : (parsed_settings_ = planned_.parsed_settings()));
  } catch (const Error& error) {
    fail(error.what());
    is_waiting_ = false;
    return;
  }
  // Its ABI has no chain that records nothing: the run's folder must last for every process.
  if (plugin_.abi_minor == 0) {
    stage_.on_lookup(SHIM_EXTENSION_CAPTURE);
  }
  creating_ = true;
  self_ = plugin_.create(&host_.table);
  creating_ = false;
  is_waiting_ = false;
}

void Instance::fail(const std::string& message) {
  if (!failed_.exchange(true)) {
    stage_.on_failure(*this, message);
    if (is_required() && !has_required_failed.exchange(true)) {
      first_required_failure =
          strdup(format("the required plugin {} failed: {}", name(), message).c_str());
    }
  }
}

bool Instance::may_set_up(const char* service) {
  if (!creating_) {
    fail(format("it called {} after it was created", service));
  }
  return creating_;
}

bool Instance::may_set_up_early(const char* service) {
  if (!only_with_apis().empty()) {
    fail(format("it called {}, which needs a scheme without 'only_with_apis'", service));
    return false;
  }
  return may_set_up(service);
}

shim_host Instance::make_host() {
  return {
      .size = sizeof(shim_host),
      .abi_major = SHIM_ABI_MAJOR,
      .abi_minor = SHIM_ABI_MINOR,
      .stage = stage_.kind_,
      .instance_name = planned_.name.c_str(),
      .run_directory = stage_.run_directory_.c_str(),
      .setting = [](const shim_host* host, const char* path) { return of(host).setting(path); },
      .subscribe =
          [](const shim_host* host, const shim_subscription* subscription) {
            if (of(host).may_set_up("subscribe")) {
              of(host).stage_.subscribe(of(host), copy_sized(subscription));
            }
          },
      .add_thread_state = [](const shim_host* host, const shim_thread_state* state) -> uint32_t {
        return of(host).may_set_up("add_thread_state")
                   ? of(host).stage_.add_thread_state(of(host), copy_sized(state))
                   : 0;
      },
      .log = [](const shim_host* host,
                const char* message) { print_message(of(host).name(), message); },
      .fail = [](const shim_host* host, const char* message) { of(host).fail(message); },
      .find_extension =
          [](const shim_host* host, const char* name) {
            of(host).stage_.on_lookup(name);
            return of(host).stage_.find_extension(name);
          },
      .offer_extension =
          [](const shim_host* host, const char* name, const void* table) {
            return of(host).may_set_up("offer_extension") &&
                   of(host).stage_.offer_extension(name, table);
          },
      .guard_enter = [](const shim_host* host) { return of(host).stage_.guard_enter(); },
      .guard_leave = [](const shim_host* host,
                        uintptr_t token) { of(host).stage_.guard_leave(token); },
      .write_line =
          [](const shim_host*, const char* path, const char* text, size_t length) {
            return write_plugin_line(path, {{text, length}});
          },
      .real = [](const shim_host* host, const char* api,
                 const char* name) { return of(host).stage_.real(api, name); },
      .reject = [](const shim_host* host, const char*,
                   const char*) { of(host).fail("it called reject outside its check"); },
  };
}

}  // namespace shim
