#include "runtime/dispatch/scripts.hpp"

#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/runtime.hpp"
#include "runtime/stacks/script_frames.hpp"

namespace shim {

const shim_scripts* offer_scripts() {
  static constexpr shim_scripts kScripts{
      .size = sizeof(shim_scripts),
      .add_source = stacks::ScriptFrames::add_source,
      .note_unseen = [](const shim_unseen* unseen) {
        const HostScope scope;
        Runtime::get().recorder().run().note(
            {capture::kUnseenEntry, unseen->kind, unseen->what, unseen->why, unseen->remedy});
      }};
  return &kScripts;
}

}  // namespace shim
