# Writes the source file behind replay/report/assets.h. Run with -DMARKUP, -DBUNDLE, -DCOPYRIGHT and -DOUT.
file(READ ${MARKUP} markup)
file(READ ${BUNDLE}/main.js script)
file(READ ${BUNDLE}/page.css styles)

# jsdiff's licence asks for its notice in every copy.
file(READ ${COPYRIGHT} copyright)
string(REGEX MATCH "Files: \\*\nCopyright:\n +([^\n]+)" holder "${copyright}")
set(holder ${CMAKE_MATCH_1})
string(REGEX MATCH "License: BSD-3-clause\n(( [^\n]*\n)+)" terms "${copyright}")
if(NOT holder OR NOT terms)
  message(FATAL_ERROR "${COPYRIGHT} lacks jsdiff's copyright or its BSD licence")
endif()

file(WRITE ${OUT} "#include \"replay/report/assets.h\"
std::string_view reckon::page_markup() { return R\"asset(${markup})asset\"; }
std::string_view reckon::page_styles() { return R\"asset(${styles})asset\"; }
std::string_view reckon::page_script() {
  return R\"asset(/* This includes jsdiff. Copyright ${holder}\n${terms}*/\n${script})asset\";
}
")
