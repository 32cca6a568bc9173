// The binary interface of ABI 1. A struct with a size may grow; nothing here may ever change.
#include <shim/control.h>
#include <shim/events.h>
#include <shim/handles.h>
#include <shim/source.h>
#include <shim/stack.h>
#include <shim/threads.h>
#include <shim/writer.h>

#include "support/profile.hpp"

namespace shim::test {
namespace {

template <class... Offsets>
std::string pins(Offsets... offsets) {
  return join({std::to_string(offsets)...}, " ");
}

#define AT(member) offsetof(Pinned, member)

}  // namespace

TEST_CASE("ABI: calls and their descriptions") {
  {
    using Pinned = shim_call;
    CHECK(pins(AT(depth), AT(function), AT(args), AT(result), AT(error_number), AT(flags),
               AT(thread_memory), AT(flow_id), AT(proceed),
               AT(allocate)) == "4 8 16 24 32 36 40 48 56 64");
  }
  {
    using Pinned = shim_function;
    CHECK(pins(AT(flags), AT(api), AT(name), AT(alias_of), AT(result), AT(params), AT(facts),
               AT(param_count), AT(fact_count), AT(kind), AT(args_size), AT(signature),
               AT(twin)) == "4 8 16 24 32 40 48 56 60 64 68 72 80");
  }
  {
    using Pinned = shim_type;
    CHECK(pins(AT(type_class), AT(name), AT(byte_size), AT(flags), AT(constant_count),
               AT(field_count), AT(constants), AT(fields)) == "4 8 16 20 24 28 32 40");
  }
  {
    using Pinned = shim_field;
    CHECK(pins(AT(type), AT(offset), AT(flags), sizeof(Pinned)) == "8 16 20 24");
  }
  {
    using Pinned = shim_fact;
    CHECK(pins(AT(read), AT(type), AT(role), sizeof(Pinned)) == "8 16 24 32");
  }
  CHECK(pins(sizeof(shim_slot), sizeof(shim_constant), sizeof(shim_hooks)) == "16 16 24");
}

TEST_CASE("ABI: the plugin and its host") {
  {
    using Pinned = shim_plugin;
    CHECK(pins(AT(abi_major), AT(abi_minor), AT(stages), AT(create), AT(start),
               AT(recording_changed), AT(after_fork), AT(finish), AT(process), AT(destroy),
               AT(check)) == "4 6 8 16 24 32 40 48 56 64 72");
  }
  {
    using Pinned = shim_host;
    CHECK(pins(AT(stage), AT(instance_name), AT(run_directory), AT(setting), AT(subscribe),
               AT(add_thread_state), AT(log), AT(fail), AT(find_extension), AT(offer_extension),
               AT(guard_enter), AT(guard_leave), AT(write_line), AT(real),
               AT(reject)) == "8 16 24 32 40 48 56 64 72 80 88 96 104 112 120");
  }
  {
    using Pinned = shim_subscription;
    CHECK(pins(AT(apis), AT(functions), AT(hooks), AT(prepare), AT(flags)) == "8 16 24 48 56");
  }
  {
    using Pinned = shim_setting;
    CHECK(pins(AT(type), AT(integer), AT(number), AT(string), AT(items), AT(item_count),
               AT(values)) == "4 8 16 24 32 40 48");
  }
  {
    using Pinned = shim_thread_state;
    CHECK(pins(AT(byte_size), AT(data), AT(start), AT(end)) == "4 8 16 24");
  }
}

TEST_CASE("ABI: recording and control") {
  {
    using Pinned = shim_writer;
    CHECK(pins(AT(clock), AT(origin), AT(first), AT(next), AT(end), AT(last_ticks), AT(refill)) ==
          "4 8 16 24 32 40 48");
  }
  {
    using Pinned = shim_capture;
    CHECK(pins(AT(open_writer), AT(close_writer), AT(name_id), AT(text_id), AT(device_lane),
               AT(flow_ids), AT(count_lost), AT(warn)) == "8 16 24 32 40 48 56 64");
  }
  {
    using Pinned = shim_lane;
    CHECK(pins(AT(flags), AT(device), AT(model), AT(unit), AT(name)) == "4 8 16 24 32");
  }
  {
    using Pinned = shim_device_record;
    CHECK(pins(AT(kind), AT(lane_id), AT(base_ticks), AT(offset_ns), AT(duration_ns), AT(value),
               sizeof(Pinned)) == "2 4 8 16 24 32 40");
  }
  {
    using Pinned = shim_control;
    CHECK(pins(AT(follow), AT(set_recording), AT(process_now), AT(process_quietly),
               AT(read_own_events)) == "8 16 24 32 40");
  }
  CHECK(pins(sizeof(shim_event_record), sizeof(shim_totals_record)) == "32 22056");
}

TEST_CASE("ABI: events and the report") {
  {
    using Pinned = shim_event;
    CHECK(pins(AT(type), AT(kind), AT(flags), AT(depth), AT(name), AT(track), AT(start_ns),
               AT(duration_ns), AT(self_ns), AT(value), AT(attributes), AT(attribute_count),
               AT(totals), AT(flows), AT(flow_count), AT(messages), AT(message_count), AT(repeats),
               AT(repeat_count), AT(callers), AT(caller_count), sizeof(shim_caller), AT(stack),
               AT(group)) ==
          "4 6 8 12 16 24 32 40 48 56 64 72 80 88 96 104 112 120 128 136 144 16 152 160");
  }
  {
    using Pinned = shim_frame;
    CHECK(pins(AT(index), AT(caller), AT(function), AT(file), AT(line), AT(is_inlined), AT(module),
               AT(address)) == "4 8 16 24 32 36 40 48");
  }
  {
    using Pinned = shim_module;
    CHECK(pins(AT(index), AT(path), AT(is_unchanged)) == "4 8 16");
  }
  {
    using Pinned = shim_stacks;
    CHECK(pins(AT(unwind), AT(write)) == "8 16");
  }
  {
    using Pinned = shim_message;
    CHECK(pins(AT(communicator), AT(bytes), AT(peer), AT(tag), AT(members), AT(role), AT(pattern),
               sizeof(Pinned)) == "8 16 24 28 32 36 38 40");
  }
  {
    using Pinned = shim_track;
    CHECK(pins(AT(index), AT(process), AT(name), AT(recorder), AT(thread_id), AT(flags), AT(device),
               AT(model), AT(unit)) == "4 8 16 24 32 36 40 48 56");
  }
  {
    using Pinned = shim_process;
    CHECK(pins(AT(index), AT(pid), AT(parent_pid), AT(host_name), AT(command), AT(apis),
               AT(api_count), AT(rank), AT(rank_count)) == "4 8 12 16 24 32 40 48 52");
  }
  {
    using Pinned = shim_totals;
    CHECK(pins(AT(bucket_count), AT(buckets), AT(unfinished_calls), AT(min_ns), AT(max_ns)) ==
          "4 8 16 24 32");
  }
  {
    using Pinned = shim_run;
    CHECK(pins(AT(process_count), AT(start_unix_ns), AT(lost_events), AT(warnings),
               AT(warning_count), AT(processes), AT(occasion), AT(clock_count), AT(clock_error_ns),
               AT(filter), AT(from_ns), AT(to_ns),
               AT(has_holes)) == "4 8 16 24 32 40 48 52 56 64 72 80 88");
  }
  {
    using Pinned = shim_events;
    CHECK(pins(AT(run), AT(read), AT(add), AT(export_to), AT(write_later), AT(read_grouped)) ==
          "8 16 24 32 40 48");
  }
  {
    using Pinned = shim_file;
    CHECK(pins(AT(flags), AT(format), AT(path), AT(process), AT(window), AT(from_ns), AT(to_ns),
               AT(attachments), AT(attachment_count)) == "4 8 16 24 32 40 48 56 64");
  }
  {
    using Pinned = shim_report;
    CHECK(pins(AT(add_line), AT(begin_object), AT(begin_list), AT(end), AT(add_string),
               AT(add_integer), AT(add_number), AT(add_boolean)) == "8 16 24 32 40 48 56 64");
  }
  CHECK(pins(offsetof(shim_name, api), offsetof(shim_name, name), sizeof(shim_attribute),
             sizeof(shim_bucket), offsetof(shim_flow, name), sizeof(shim_flow),
             offsetof(shim_repeat, duration_ns), sizeof(shim_repeat)) == "8 16 24 16 8 16 8 16");
}

TEST_CASE("ABI: what 1.1 added") {
  CHECK(pins(offsetof(shim_capture, make_room), offsetof(shim_capture, claim_all_bytes)) ==
        "72 80");
  CHECK(pins(offsetof(shim_function, traits), offsetof(shim_name, traits)) == "88 24");
  {
    using Pinned = shim_process;
    CHECK(pins(AT(profiling_ns), AT(flags), AT(kernel_read_bytes), AT(kernel_written_bytes)) ==
          "56 64 72 80");
    CHECK(pins(AT(parent), AT(start_ns), AT(end_ns), AT(cpu_ns), AT(peak_bytes), AT(exit_status),
               AT(exit_signal)) == "88 96 104 112 120 128 136");
  }
  {
    using Pinned = shim_run;
    CHECK(pins(AT(exit_status), AT(exit_signal), AT(unseen), AT(unseen_count), AT(totals_from_ns),
               sizeof(shim_unseen)) == "92 96 104 112 120 32");
  }
  {
    using Pinned = shim_share_record;
    CHECK(pins(AT(source_id), AT(calls), AT(self_ticks), AT(errors), AT(calls_with_bytes),
               AT(bytes), AT(mapped_bytes), AT(stream_bytes)) == "4 8 16 24 32 40 48 56");
  }
}

TEST_CASE("ABI: threads") {
  {
    using Pinned = shim_threads;
    CHECK(pins(AT(watch), AT(memory), AT(borrow_signal)) == "8 16 24");
  }
  {
    using Pinned = shim_signal_handler;
    CHECK(pins(AT(data), AT(owns), AT(handle), AT(give_back)) == "8 16 24 32");
  }
  {
    using Pinned = shim_interruption;
    CHECK(pins(AT(is_in_shim), AT(info), AT(context), AT(call)) == "4 8 16 24");
  }
}

TEST_CASE("ABI: sources") {
  {
    using Pinned = shim_binding;
    CHECK(pins(AT(real), AT(function), AT(call_real), AT(wrapper), sizeof(Pinned)) ==
          "8 16 24 32 40");
  }
  {
    using Pinned = shim_source_host;
    CHECK(pins(AT(add_function), AT(enter), AT(exit), AT(wrap_table), AT(set_recording),
               AT(annotation), AT(set_rank), AT(settle_message), AT(open_adapter), AT(named),
               AT(now), AT(name_thread), AT(warn), AT(guard_enter),
               AT(guard_leave)) == "8 16 24 32 40 48 56 64 72 80 88 96 104 112 120");
  }
  {
    using Pinned = shim_adapter;
    CHECK(pins(AT(abi_major), AT(abi_minor), AT(bindings), AT(binding_count), AT(notice)) ==
          "4 6 8 16 24");
  }
  {
    using Pinned = shim_handles;
    CHECK(pins(AT(flags), AT(kind), AT(count), AT(exists), AT(value), AT(bytes), AT(is_released)) ==
          "4 8 16 24 32 40 48");
  }
  CHECK(pins(offsetof(shim_chain, invoke), offsetof(shim_table_entry, slot),
             sizeof(shim_table_entry), offsetof(shim_message_list, count),
             sizeof(shim_message_list)) == "0 8 16 8 16");
}

TEST_CASE_FIXTURE(Sandbox, "ABI: what each library exports") {
  const auto exports = [this](const Path& library) {
    return run({"nm", "-Dj", "--defined-only", library}).out;
  };
  for (const Path& plugin : list_directory(built("lib/shim/plugins"), ".so")) {
    CHECK(exports(plugin) == "shim_plugin_entry\n");
  }
  for (const Path& adapter : list_directory(built("lib/shim/adapters"), ".so")) {
    // An adapter that a runtime loads as its tool also has the names that the runtime looks up. One
    // that leaves out a library's calls of itself, or that can be detached, has one for the host.
    Strings names = split(exports(adapter), '\n');
    std::erase_if(names, [](const std::string& name) {
      return name.starts_with("InitializeInjection") || name.starts_with("kokkosp_") ||
             name == "ompt_start_tool" || name == "acc_register_library" ||
             name == "shim_own_callers" || name == "shim_adapter_leave";
    });
    CHECK(names == Strings{"shim_adapter_entry"});
  }
  CHECK(exports(built("lib/libshim_test_host.so")) ==
        "shim_test_call\nshim_test_close\nshim_test_error\nshim_test_finish\nshim_test_log\n"
        "shim_test_open\nshim_test_report\nshim_test_set_recording\n");
}

}  // namespace shim::test
