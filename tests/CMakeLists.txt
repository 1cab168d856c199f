pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC tabwright_static PkgConfig::CMOCKA)
target_compile_definitions(test_support PUBLIC TW_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Each unit/FOLDER/test_NAME.c is a cmocka program, and the test FOLDER/NAME.
file(GLOB unit_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} unit/*/test_*.c)
foreach(source ${unit_tests})
  string(REGEX REPLACE "unit/(.*)/test_(.*)\\.c" "\\1/\\2" name ${source})
  string(REPLACE "/" "_" target test_${name})
  add_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${target})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endforeach()
