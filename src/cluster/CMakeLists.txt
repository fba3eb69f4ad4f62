add_subdirectory(wire)
add_subdirectory(gateway)
# Valkey is not built with sanitizers, so it could not load such a module.
if(NOT MAYFLY_SANITIZE)
  add_subdirectory(module)
endif()
