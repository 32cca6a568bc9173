// Files of schemes/ that the build compiles in.
#pragma once

namespace shim {

extern const char* const kGeneralSettingsScheme;
extern const char* const kSchemeSchema;
extern const char* const kConfigSchema;
extern const char* const kOverlaySchema;

}  // namespace shim
