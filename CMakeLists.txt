cmake_minimum_required(VERSION 3.25)
project(gresly VERSION 0.1.0 DESCRIPTION "Slurm's GPU pipeline as one program that says why" LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

option(GRESLY_TESTS "Build the unit tests" OFF)
option(GRESLY_FUZZERS "Build the libFuzzer targets (needs Clang)" OFF)
option(GRESLY_BUNDLE_LIBRARIES "Install the shared libraries beside the program" OFF)

include(cmake/compiler.cmake)
add_subdirectory(src/gresly)
include(cmake/install.cmake)

if(GRESLY_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
if(GRESLY_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
