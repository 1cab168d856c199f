# Adds to `sources` a generated table with a pointer for each file in `folder`, ending with NULL.
# The file NAME.c defines PREFIX_NAME, so a new command, option group or action family is
# one new file. A `type` that ends in [] means that each file defines an array.
function(tw_table sources table header type prefix folder)
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.c)
  string(REPLACE "[]" "" element "${type}")
  foreach(file ${files})
    get_filename_component(name ${file} NAME_WE)
    if(element STREQUAL type)
      string(APPEND declarations "extern const ${element} ${prefix}_${name};\n")
      string(APPEND entries "    &${prefix}_${name},\n")
    else()
      string(APPEND declarations "extern const ${element} ${prefix}_${name}[];\n")
      string(APPEND entries "    ${prefix}_${name},\n")
    endif()
  endforeach()
  set(output ${PROJECT_BINARY_DIR}/generated/${table}.c)
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT
       "#include \"@header@\"\n@declarations@const @element@ *const @table@[] = {\n@entries@    0,\n};\n")
  set(${sources} ${${sources}} ${output} PARENT_SCOPE)
endfunction()
