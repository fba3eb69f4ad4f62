mayfly_library(command mayfly_engine)
