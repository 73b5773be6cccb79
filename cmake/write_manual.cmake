# cmake -DRECKON=BINARY -DOUT=FOLDER -P write_manual.cmake
# Writes the man page and the completion script from the binary, so that they cannot drift from it.

function(ask result)
  execute_process(COMMAND ${RECKON} ${ARGN} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(add_section title text)
  string(REPLACE "\\" "\\e" text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(REPLACE "\n" "\n\\&" text "${text}")
  file(APPEND ${OUT}/reckon.1 ".SH ${title}\n.nf\n${text}\n.fi\n")
endfunction()

ask(version --version)
string(STRIP "${version}" version)
file(WRITE ${OUT}/reckon.1
  ".TH RECKON 1 \"\" \"${version}\"\n.SH NAME\nreckon \\- a Kubernetes operator that can show why it made every write\n")
ask(overview --help)
add_section(DESCRIPTION "${overview}")
string(REGEX MATCHALL "\n  [a-z-]+" commands "${overview}")
foreach(command IN LISTS commands)
  string(STRIP "${command}" command)
  ask(help ${command} --help)
  add_section("\"reckon ${command}\"" "${help}")
endforeach()
execute_process(COMMAND gzip -9nf ${OUT}/reckon.1 COMMAND_ERROR_IS_FATAL ANY)

ask(script completion bash)
file(WRITE ${OUT}/reckon.bash "${script}")
