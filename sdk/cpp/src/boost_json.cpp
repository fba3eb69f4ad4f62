// Compiles Boost.JSON into the library, so that its users need no Boost.
#include <boost/json/src.hpp>
