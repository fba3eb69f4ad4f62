# Writes assets.cpp, which defines what api/dashboard/assets.h declares.
file(WRITE assets.cpp "#include \"api/dashboard/assets.h\"\n")

function(embed name path)
  file(SIZE ${path} size)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" escaped "${hex}")
  file(APPEND assets.cpp
       "const std::string_view mayfly::dashboard::${name}{\"${escaped}\", ${size}};\n")
endfunction()

embed(kPage ${SOURCE}/index.html)
embed(kIcon ${SOURCE}/icon.svg)
embed(kScript app.js)
embed(kStyles app.css)
