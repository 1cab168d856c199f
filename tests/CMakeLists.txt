pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC tabwright_static PkgConfig::CMOCKA)
target_compile_definitions(test_support PUBLIC TW_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Each KIND/FOLDER/test_NAME.c is a cmocka program, and the test FOLDER/NAME with the label KIND.
file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} unit/*/test_*.c
     browser/*/test_*.c)
add_custom_target(unit_tests)
foreach(source ${tests})
  string(REGEX MATCH "^[a-z]+" kind ${source})
  string(REGEX REPLACE "^[a-z]+/(.*)/test_(.*)\\.c" "\\1/\\2" name ${source})
  string(REPLACE "/" "_" target test_${name})
  add_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${target})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 LABELS ${kind})
  if(kind STREQUAL unit)
    add_dependencies(unit_tests ${target})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT TABWRIGHT_BROWSER=/unit-tests-have-no-browser)
  endif()
endforeach()

# batch/ is in no library.
target_sources(test_batch_throttle PRIVATE ../batch/throttle.c ../batch/listener.c)
target_sources(test_batch_number_format PRIVATE ../batch/xlsx/number_format.c ../batch/xlsx/date_format.c
                                                ../batch/xlsx/format_section.c)

# The rest replaces functions with --wrap, which Apple's linker lacks.
if(APPLE)
  return()
endif()

add_executable(failing_run faults/failing_run.c faults/failing_allocator.c)
target_link_libraries(failing_run PRIVATE tabwright_static)
foreach(function malloc calloc realloc strdup strndup realpath)
  target_link_options(failing_run PRIVATE LINKER:--wrap=${function})
endforeach()

# Only fuzz/run's build can link it. Other builds still list its sources for the linter.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.c ../batch/rows/*.c ../batch/xlsx/*.c ../batch/results/sheet.c)
add_executable(fuzzer EXCLUDE_FROM_ALL ${fuzz_sources})
target_link_libraries(fuzzer PRIVATE tabwright_static ${TABWRIGHT_SHEET_LIBRARIES})
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer LINKER:--wrap=tw_process_run
                    LINKER:--wrap=tw_input_add)
