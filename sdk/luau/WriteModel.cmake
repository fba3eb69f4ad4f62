# Writes FOLDER's scripts to MODEL in Roblox's XML format, laid out as Rojo would: init.luau is the
# ModuleScript "Mayfly", and the other files are its children.

function(open_script name path)
  file(READ ${path} source)
  string(REPLACE "]]>" "]]]]><![CDATA[>" source "${source}")
  file(APPEND ${MODEL}
       "<Item class=\"ModuleScript\" referent=\"RBX${name}\">\n<Properties>\n"
       "<string name=\"Name\">${name}</string>\n"
       "<ProtectedString name=\"Source\"><![CDATA[${source}]]></ProtectedString>\n</Properties>\n")
endfunction()

file(WRITE ${MODEL} "<roblox version=\"4\">\n")
open_script(Mayfly ${FOLDER}/init.luau)
file(GLOB children ${FOLDER}/*.luau)
list(REMOVE_ITEM children ${FOLDER}/init.luau)
foreach(path IN LISTS children)
  cmake_path(GET path STEM name)
  open_script(${name} ${path})
  file(APPEND ${MODEL} "</Item>\n")
endforeach()
file(APPEND ${MODEL} "</Item>\n</roblox>\n")
