mayfly_library(base Boost::json fmt::fmt)
