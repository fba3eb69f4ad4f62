mayfly_library(core mayfly_base)
