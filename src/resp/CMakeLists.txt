mayfly_library(resp mayfly_base)
