find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# Optimising the tests would take longer than running them.
add_compile_options($<$<CONFIG:Release>:-O0>)

# One test program for each folder here, named after it: read/config/ is test_read_config. Each
# links the layer that it mirrors, so that it builds without the layers above.
file(GLOB_RECURSE test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(TRANSFORM test_files REPLACE "/[^/]*$" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)

foreach(folder IN LISTS folders)
  string(MAKE_C_IDENTIFIER test_${folder} program)
  string(REGEX MATCH "^[^/]*" layer ${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${program} ${sources})
  set_target_properties(${program} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(${program} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${program} PRIVATE gresly_${layer} GTest::gmock_main rapidcheck)
  add_test(NAME ${folder} COMMAND ${program} --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
endforeach()

# Requests are easier to read as Slurm's options than as values.
target_link_libraries(test_engine_job PRIVATE gresly_read)
