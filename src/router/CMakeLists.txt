mayfly_library(router mayfly_command)
