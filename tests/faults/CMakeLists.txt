if(NOT TARGET papillon_reader)
  return()
endif()

add_library(faults_rig OBJECT allocator.c holdings.c interception.c plan.c privacy.c trial.c
  with_set.c work.c)
string(FIND "${PAPILLON_SANITIZE}" address place_of_asan)
target_compile_definitions(faults_rig PUBLIC PAPILLON_ENGINE=$<BOOL:${PAPILLON_ENGINE}>
  UNDER_ASAN=$<NOT:$<EQUAL:${place_of_asan},-1>>)
target_include_directories(faults_rig PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(faults_rig PUBLIC Threads::Threads)
target_link_options(faults_rig INTERFACE LINKER:-z,now)
# A sanitizer allocates before it is ready to check anything.
set_source_files_properties(allocator.c trial.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

# The reader comes as archives, as in the command: the targets would bring a second engine along.
function(faults_program name)
  add_executable(faults_${name} ${ARGN} plans.c with_regions.c)
  target_link_libraries(faults_${name} PRIVATE faults_rig papi $<TARGET_FILE:papillon_reader>
    $<TARGET_FILE:papillon_internal> ${JSON_C_LIBRARY})
  add_dependencies(faults_${name} papillon_reader)
  papillon_register_test(faults_${name} faults_${name})
endfunction()

faults_program(walk walk.c)

add_executable(faults_scripted_walk walk.c scripted_plans.c)
target_link_libraries(faults_scripted_walk PRIVATE faults_rig scripted_kernel)
target_link_options(faults_scripted_walk PRIVATE LINKER:--wrap=script_call,--wrap=replay_open)
papillon_add_entry_points(faults_scripted_walk 2)
papillon_register_test(faults_scripted_walk faults_scripted_walk)
