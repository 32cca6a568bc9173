# diff and check. They write numbers and names as the analyzer does.
set(analyzer "${PROJECT_SOURCE_DIR}/plugins/trace_analyzer")
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(shim_compare OBJECT ${sources} ${analyzer}/tools/text_table.cpp ${analyzer}/tools/units.cpp)
shim_embed_text(shim_compare kRulesSchema rules.schema.json)
target_include_directories(shim_compare PRIVATE .. ${analyzer})
target_include_directories(shim_compare SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIRS})
target_link_libraries(shim_compare PRIVATE shim_process fmt::fmt)
target_link_libraries(shim_ctl PRIVATE shim_compare)
