// A command in a container, as `kubectl exec` runs it but with no input. The controller needs the right kMayExec.
#pragma once

#include <string>
#include <vector>

#include "reckon/http.h"
#include "reckon/result.h"

namespace reckon {

struct PodCommand {
  std::string ns;
  std::string pod;
  std::string container;
  std::vector<std::string> command;  // No shell reads it.
};

// Send it on a transport from AnswererContext::connect_for_exec.
HttpRequest exec_request(const PodCommand& command);

struct ExecResult {
  std::string output;
  std::string errors;
  std::string failure;  // Empty if the command ended with status 0.
};

// An error means that it is not known how the command ended, or that it never ran.
Result<ExecResult> exec_result(const HttpResponse& response);

}  // namespace reckon
