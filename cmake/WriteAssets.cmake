# Run at build time by tw_embed_assets().
set(source "#include \"base/asset.h\"\nconst tw_asset_entry ${TABLE}[] = {\n")
foreach(file IN LISTS FILES)
  file(RELATIVE_PATH path ${ROOT} ${file})
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND source "    {\"${path}\", \"${escaped}\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${source}    {0, 0},\n};\n")
