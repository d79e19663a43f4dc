if(NOT PAPILLON_ENGINE)
  papillon_register_test(engine sh -c "echo 'SKIP: engine: this build has no engine' && exit 77")
  return()
endif()

add_library(engine_test_support STATIC counting.c extensions.c sweep.c)
target_include_directories(engine_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(engine_test_support PUBLIC papi PkgConfig::CHECK)

# engine_test(NAME [FILE...]): the test engine_NAME, from NAME.c and the further files.
function(engine_test name)
  papillon_test(engine_${name} SOURCES ${name}.c ${ARGN} LIBRARIES engine_test_support)
  target_link_options(engine_${name} PRIVATE LINKER:-z,lazy)
endfunction()

engine_test(arithmetic_instructions snippet.c)
engine_test(branch_instructions snippet.c)
engine_test(memory_instructions snippet.c)
engine_test(boundaries)
engine_test(presets)
engine_test(data_caches)
engine_test(other_models)
engine_test(interrupted_loops)
engine_test(random_streams)
target_include_directories(engine_random_streams PRIVATE ${PROJECT_SOURCE_DIR}/bench)

# A sanitizer's own accesses would be counted in these, or they take too long to run twice.
if(PAPILLON_SANITIZE)
  return()
endif()

engine_test(large_counts)
engine_test(overflow)
add_library(engine_namesake_library SHARED namesake_library.c)
set_target_properties(engine_namesake_library PROPERTIES LIBRARY_OUTPUT_DIRECTORY .)
engine_test(namesakes)
target_link_libraries(engine_namesakes PRIVATE engine_namesake_library ${CMAKE_DL_LIBS})
engine_test(real_code stepper.c)
target_link_libraries(engine_real_code PRIVATE workloads)
set_tests_properties(engine_real_code PROPERTIES ENVIRONMENT OPENBLAS_NUM_THREADS=1)

# Unoptimised and lazily bound, as with a compiler that lacks the header's attribute noplt.
foreach(program empty_classic empty_event_set run_workload)
  add_executable(${program} programs/${program}.c)
  target_compile_options(${program} PRIVATE -O0 -Dnoplt=unused)
  target_link_options(${program} PRIVATE LINKER:-z,lazy)
  target_link_libraries(${program} PRIVATE papi)
endforeach()
find_program(MOLD ld.mold)
if(MOLD)
  add_executable(empty_by_mold programs/empty_event_set.c)
  target_link_options(empty_by_mold PRIVATE -fuse-ld=mold LINKER:-z,lazy)
  target_compile_definitions(empty_by_mold PRIVATE noplt=unused)
  target_link_libraries(empty_by_mold PRIVATE papi)
endif()
target_link_libraries(run_workload PRIVATE workloads)
papillon_register_test(engine_whole_programs python3 ${CMAKE_CURRENT_SOURCE_DIR}/whole_programs.py)

# example_test(NAME PATTERN): the example's output under the engine matches the pattern.
function(example_test name pattern)
  papillon_register_test(engine_example_${name} ${name})
  set_tests_properties(engine_example_${name} PROPERTIES
    ENVIRONMENT PAPILLON_SOURCE=engine PASS_REGULAR_EXPRESSION ${pattern})
endfunction()

example_test(count_region "14.392727 in [1-9][0-9][0-9][0-9][0-9][0-9][0-9]+ instructions")
example_test(list_events "PAPI_L1_DCM +modelled.*PAPI_TOT_INS +exact")
math(EXPR operations "2 * 512 * 512 * 512")
example_test(matrix_product "ops +${operations} +${operations} .*L1 data misses.*modelled.*Both")
