# Also builds by itself, against an installed tabwright: cmake -S examples/c -B build/examples
cmake_minimum_required(VERSION 3.22)
project(tabwright_examples C)

if(NOT TARGET tabwright::shared)
  find_package(tabwright REQUIRED)
endif()
find_package(Threads REQUIRED)

foreach(example run_task custom_action drive_browser many_agents)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE tabwright::shared Threads::Threads)
endforeach()
