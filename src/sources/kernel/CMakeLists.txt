target_sources(papillon_internal PRIVATE
  alarms.c caller.c calls.c listing.c plan.c pmus.c refusal.c teams.c teams_open.c thread_list.c)
add_subdirectory(hardware)
add_subdirectory(software)
