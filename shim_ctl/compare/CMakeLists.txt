# diff and check.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(shim_compare OBJECT ${sources})
shim_embed_text(shim_compare kRulesSchema rules.schema.json)
target_include_directories(shim_compare PRIVATE ..)
target_include_directories(shim_compare SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIRS})
target_link_libraries(shim_compare PRIVATE shim_process shim_units)
target_link_libraries(shim_ctl PRIVATE shim_compare)
