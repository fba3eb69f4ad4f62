mayfly_library(engine mayfly_core)
