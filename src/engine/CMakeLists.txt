mayfly_library(engine mayfly_base)
