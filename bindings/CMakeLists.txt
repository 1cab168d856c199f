# pip builds through scikit-build-core, which sets SKBUILD.
if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  # A wheel cannot hold the links of a versioned library.
  set_property(TARGET tabwright_shared PROPERTY VERSION)
  set_property(TARGET tabwright_shared PROPERTY SOVERSION)
  install(TARGETS tabwright_shared LIBRARY DESTINATION tabwright)
  install(TARGETS tabwright RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()

# npm builds through node/install.cjs, which names the folder. Elsewhere the target is for linters.
find_path(TABWRIGHT_NODE_HEADERS node_api.h PATH_SUFFIXES node nodejs/src)
if(TABWRIGHT_NODE_HEADERS AND PROJECT_IS_TOP_LEVEL)
  add_library(tabwright_node MODULE EXCLUDE_FROM_ALL node/addon.c node/worker.c)
  set_target_properties(tabwright_node PROPERTIES OUTPUT_NAME tabwright PREFIX "" SUFFIX .node)
  target_compile_definitions(tabwright_node PRIVATE NAPI_VERSION=8)
  # Last in the search, since Node's folder also has headers of its own OpenSSL and zlib.
  target_compile_options(tabwright_node PRIVATE -idirafter ${TABWRIGHT_NODE_HEADERS})
  target_compile_options(tabwright_node PRIVATE -Wno-missing-prototypes) # NAPI_MODULE_INIT lacks one
  target_link_libraries(tabwright_node PRIVATE tabwright_static)
  if(APPLE)
    # Node's functions come from the program that loads the addon.
    target_link_options(tabwright_node PRIVATE LINKER:-undefined,dynamic_lookup)
  else()
    # nodelete: the libraries behind it do not survive being unloaded when a worker thread ends.
    target_link_options(tabwright_node PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
  endif()
endif()
