# Designated initialisers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# The catalogue's switches have no default, so that a new refusal or symptom does not compile without its words.
add_compile_options(-Werror=switch)
# Clang 19 blames the caller for what libstdc++ 12 uses inside std::stable_sort. GCC still warns.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)

find_program(GRESLY_CCACHE ccache)
if(GRESLY_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With a base directory, another checkout of the same files finds them in the cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${GRESLY_CCACHE})
endif()

# The sources below a folder. A unity build compiles each of its folders as one unit, so that the
# standard headers are parsed once a folder.
function(gresly_sources result folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH parent)
    cmake_path(RELATIVE_PATH parent BASE_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${parent} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()
