# Adds to `sources` a generated tw_asset_entry array with the text files that match the patterns.
function(tw_embed_assets sources table)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${patterns})
  set(output ${PROJECT_BINARY_DIR}/generated/${table}.c)
  set(script ${PROJECT_SOURCE_DIR}/cmake/WriteAssets.cmake)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DTABLE=${table} -DOUTPUT=${output}
            "-DFILES=${files}" -P ${script}
    DEPENDS ${files} ${script}
    VERBATIM)
  set(${sources} ${${sources}} ${output} PARENT_SCOPE)
endfunction()

# Adds to `sources` the generated tw_bundles array: see browser/bundle.h.
function(tw_embed_scripts sources)
  set(root ${PROJECT_SOURCE_DIR}/browser/scripts)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${root}/*.js)
  set(output ${PROJECT_BINARY_DIR}/generated/tw_bundles.c)
  set(script ${PROJECT_SOURCE_DIR}/cmake/WriteBundles.cmake)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${root} -DOUTPUT=${output} -P ${script}
    DEPENDS ${files} ${script}
    VERBATIM)
  set(${sources} ${${sources}} ${output} PARENT_SCOPE)
endfunction()
