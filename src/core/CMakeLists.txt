target_sources(papillon_internal PRIVATE
  catalogue.c classic.c component.c counting.c counting_plain.c cpu_source.c describe_component.c
  describe_event.c devices.c event.c eventset.c geometry.c handles.c lanes.c lending.c library.c
  listing.c lock.c members.c natives.c options.c overflow.c overflow_signal.c profile.c rates.c
  scope.c thread.c user_events.c user_locks.c values.c visits.c)
