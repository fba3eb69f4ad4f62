mayfly_library(base Boost::json fmt::fmt simdjson::simdjson)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS
                                                   MAYFLY_VERSION="${PROJECT_VERSION}")
