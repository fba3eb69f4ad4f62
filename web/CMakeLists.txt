# Bundles the dashboard, and embeds it as the library mayfly_web.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
set(bundle ${CMAKE_CURRENT_BINARY_DIR}/app.js ${CMAKE_CURRENT_BINARY_DIR}/app.css)

add_custom_command(
  OUTPUT ${bundle}
  COMMAND ${PROJECT_SOURCE_DIR}/node_modules/.bin/esbuild src/app.tsx --bundle --minify
          --format=esm --target=es2022 --log-level=warning --outdir=${CMAKE_CURRENT_BINARY_DIR}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${sources} tsconfig.json ${PROJECT_SOURCE_DIR}/package-lock.json
  COMMENT "Bundling the dashboard"
  VERBATIM)

add_custom_command(
  OUTPUT assets.cpp
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR} -P
          ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${bundle} embed.cmake index.html icon.svg
  VERBATIM)

add_library(mayfly_web STATIC assets.cpp)
target_include_directories(mayfly_web PRIVATE ${PROJECT_SOURCE_DIR}/src)
