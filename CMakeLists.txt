cmake_minimum_required(VERSION 3.22)
project(tabwright VERSION 0.1.0 DESCRIPTION "A browser-automation agent runtime" LANGUAGES C)

option(TABWRIGHT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TABWRIGHT_INSTALL "Add the install and package rules" ${PROJECT_IS_TOP_LEVEL})
option(TABWRIGHT_WERROR "Treat warnings as errors" OFF)
set(TABWRIGHT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Dependencies.cmake)
include(cmake/Assets.cmake)
include(cmake/Tables.cmake)

add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-missing-field-initializers $<$<BOOL:${TABWRIGHT_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE TW_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
if(TABWRIGHT_SANITIZE)
  add_compile_options(-fsanitize=${TABWRIGHT_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TABWRIGHT_SANITIZE})
endif()

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS
     base/*.c llm/*.c browser/*.c prompts/*.c tools/*.c flow/*.c agent/*.c)
tw_embed_assets(library_sources tw_assets prompts/*.md llm/assets/* flow/assets/* agent/assets/*)
tw_embed_scripts(library_sources)
tw_table(library_sources tw_option_groups base/option.h tw_option_group tw_options base/options)
tw_table(library_sources tw_action_families tools/registry.h "tw_action[]" tw_actions tools/actions)

add_library(tabwright_objects OBJECT ${library_sources})
target_link_libraries(tabwright_objects PRIVATE ${TABWRIGHT_LIBRARIES})

add_library(tabwright_static STATIC $<TARGET_OBJECTS:tabwright_objects>)
add_library(tabwright_shared SHARED $<TARGET_OBJECTS:tabwright_objects>)
foreach(kind static shared)
  set_target_properties(tabwright_${kind} PROPERTIES OUTPUT_NAME tabwright EXPORT_NAME ${kind})
  target_include_directories(tabwright_${kind} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  add_library(tabwright::${kind} ALIAS tabwright_${kind})
endforeach()
set_target_properties(tabwright_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_libraries(tabwright_static PUBLIC ${TABWRIGHT_LIBRARIES})
target_link_libraries(tabwright_shared PRIVATE ${TABWRIGHT_LIBRARIES})

file(GLOB_RECURSE program_sources CONFIGURE_DEPENDS batch/*.c cli/*.c)
tw_embed_assets(program_sources tw_cli_assets cli/assets/*)
tw_table(program_sources tw_commands cli/command.h tw_command tw_command cli/commands)
add_executable(tabwright ${program_sources})
target_link_libraries(tabwright PRIVATE tabwright_static ${TABWRIGHT_SHEET_LIBRARIES})
if(TABWRIGHT_NATS_FOUND)
  target_link_libraries(tabwright PRIVATE PkgConfig::TABWRIGHT_NATS)
  target_compile_definitions(tabwright PRIVATE TW_HAVE_NATS)
endif()

if(TABWRIGHT_INSTALL)
  include(cmake/Install.cmake)
endif()

add_subdirectory(bindings)

if(TABWRIGHT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples/c)
endif()
